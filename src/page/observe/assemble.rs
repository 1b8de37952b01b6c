//! From the probe's answer to a snapshot: numbering the controls, and writing each line.

use std::collections::HashMap;

use super::answer::{Control, Item, ProbedDocument, ProbedRest, UnmarkedLine};
use super::snapshot::{Area, Line, MOST_MARKS, OutOfView, PageSnapshot};
use crate::page::geometry::rounded;
use crate::page::history::ProbedPage;
use crate::page::target::Target;
use crate::types::mark::{Mark, MarkSource};
use crate::types::text::{one_line, quote};

/// More controls of one role and size than this are the cells of a grid, such as a heat map.
const MOST_ALIKE: usize = 100;
/// So many of those keep their marks however full the page is.
const CELLS_MARKED: usize = 10;

impl ProbedDocument {
    /// Numbers the controls. The snapshot is not masked yet.
    pub(super) fn into_snapshot(self, tab: &str) -> PageSnapshot {
        let mut snapshot = PageSnapshot {
            tab: tab.into(),
            document: self.document,
            url: self.url,
            title: self.title,
            status: self.status,
            size: (self.size.0 as u32, self.size.1 as u32),
            scroll_room: self.scroll_room.unwrap_or_default(),
            drawn_areas: self.drawn_areas,
            text_over_drawn_areas: self.text_over_drawn_areas,
            frames: self.frames,
            masks: self.masks,
            prose: self.prose,
            requests: self.requests,
            lingering_frames: self.lingering_frames,
            own_changes: self.own_changes,
            frame_documents: self
                .frame_lines
                .iter()
                .map(|frame| frame.document)
                .collect(),
            events: self.events,
            selection: self.selection,
            restyled: self.restyled,
            page_dialog: self.dialog,
            list: self.list,
            wall: self.wall,
            is_pdf: self.is_pdf,
            history_entry: self.history_entry,
            probed: Some(ProbedPage {
                id: self.document,
                history_length: self.history_length,
                redirected: self.redirected,
            }),
            ..PageSnapshot::default()
        };
        let mut quotas = cell_quotas(&self.lines);
        for (at, item) in self.lines.into_iter().enumerate() {
            let frame = self
                .frame_lines
                .iter()
                .position(|frame| frame.lines.contains(&at));
            match item {
                Item::Text {
                    text,
                    pattern,
                    recorded,
                    touched,
                    layer,
                } => {
                    let words = one_line(&text);
                    snapshot.lines.push(Line {
                        pattern: pattern.unwrap_or_else(|| words.clone()),
                        recorded: one_line(recorded.as_ref().unwrap_or(&text)),
                        words,
                        touched,
                        layer,
                        frame,
                        ..Line::default()
                    });
                }
                Item::Control(control) => {
                    let quota = quotas.get_mut(&control.likeness());
                    if snapshot.marks.len() == MOST_MARKS || quota.as_deref() == Some(&0) {
                        snapshot.unmarked += 1;
                        continue;
                    }
                    if let Some(quota) = quota {
                        *quota -= 1;
                    }
                    control.add_to(&mut snapshot, frame);
                }
                Item::Frame(_) => {}
            }
        }
        for rest in self.beyond {
            let rest = rest.in_words(&snapshot);
            snapshot.out_of_view.extend(rest);
        }
        snapshot
    }
}

/// What the cells of one grid share.
#[derive(PartialEq, Eq, Hash)]
struct Likeness {
    role: String,
    is_named: bool,
    size: (i32, i32),
}

/// How many marks each grid of like cells may have, so that the other controls get theirs.
fn cell_quotas(items: &[Item]) -> HashMap<Likeness, usize> {
    let mut counts: HashMap<Likeness, usize> = HashMap::new();
    for item in items {
        if let Item::Control(control) = item {
            *counts.entry(control.likeness()).or_default() += 1;
        }
    }
    let others: usize = counts.values().filter(|count| **count <= MOST_ALIKE).sum();
    counts.retain(|_, count| *count > MOST_ALIKE);
    let share = MOST_MARKS.saturating_sub(others) / counts.len().max(1);
    for (likeness, quota) in &mut counts {
        // Numbers on cells with no name say nothing, and hide the picture.
        *quota = if likeness.is_named { share } else { 0 }.max(CELLS_MARKED);
    }
    counts
}

fn control_words(role: &str, name: &str, state: &str) -> String {
    format!("{role} {} {state}", quote(name))
        .trim_end()
        .to_owned()
}

impl Control {
    fn likeness(&self) -> Likeness {
        let [.., width, height] = rounded(self.bounds);
        Likeness {
            role: self.role.clone(),
            is_named: !self.name.is_empty(),
            size: (width, height),
        }
    }

    fn add_to(self, snapshot: &mut PageSnapshot, frame: Option<usize>) {
        let Some(path) = self.path else { return };
        let id = snapshot.next_number();
        let state = self.state.to_string();
        let name_pattern = self.name_pattern.as_ref().unwrap_or(&self.name);
        let recorded_name = self.recorded_name.as_ref().unwrap_or(&self.name);
        snapshot.lines.push(Line {
            words: control_words(&self.role, &self.name, &state),
            pattern: control_words(&self.role, name_pattern, &state),
            recorded: control_words(&self.role, recorded_name, &self.state.recorded()),
            place: self.place,
            mark: Some(id),
            focused: self.focused,
            touched: self.touched,
            layer: self.layer,
            frame,
        });
        let target = Target {
            path,
            element: self.id,
            name: self.name.clone(),
            state: self.state,
            signature: self.signature,
            drawn: None,
        };
        let mark = Mark {
            id,
            role: self.role,
            name: self.name,
            state,
            bounds: rounded(self.bounds),
            source: MarkSource::Dom,
        };
        snapshot.add_mark(mark, target);
    }
}

impl ProbedRest {
    /// None for a pane that has no mark.
    fn in_words(self, snapshot: &PageSnapshot) -> Option<OutOfView> {
        let area = match self.pane {
            Some(pane) => {
                let mut targets = snapshot.targets.iter();
                Area::Pane(targets.position(|target| target.element == pane)?)
            }
            None if self.in_frame => Area::Frame,
            None => Area::Page,
        };
        let words = |line| match line {
            UnmarkedLine::Text { text } => one_line(&text),
            UnmarkedLine::Control { role, name, state } => {
                control_words(&role, &name, &state.to_string())
            }
        };
        Some(OutOfView {
            area,
            side: self.side,
            lines: self.lines.into_iter().map(words).collect(),
        })
    }
}
