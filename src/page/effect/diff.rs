//! Comparing the snapshots before and after an action.
//!
//! What the page changes by itself, as a clock or a feed does, is no difference, and hides none.

use std::collections::HashMap;

use super::change::{ContentChange, PageChange, Unchanged};
use crate::media::vision::changed_area;
use crate::page::observe::{Layer, Line, PageSnapshot, is_container};
use crate::types::action::Detail;
use crate::types::control_state::AssertedState;
use crate::types::mark::{Mark, MarkSource};
use crate::types::traffic::{SentRequest, Traffic};

/// A page that scrolled by more pixels shows other lines for that reason alone.
pub(super) const LEAST_SCROLL: u64 = 40;
/// A control that moved by fewer pixels may only have made room for a border or a scroll bar.
const LEAST_MOVE: u32 = 20;

pub(in crate::page) struct Comparison<'a> {
    pub before: &'a PageSnapshot,
    pub after: &'a PageSnapshot,
    pub detail: Detail,
    /// A control whose new state the action has reported already.
    pub read_back: Option<&'a Mark>,
    /// What the action sent.
    pub sent: &'a [SentRequest],
    /// None for an action that waits for just what the page does by itself.
    pub restless_frames: Option<Vec<usize>>,
}

/// The screenshot, if at this detail it counts.
pub(in crate::page) fn pixels_of(snapshot: &PageSnapshot, detail: Detail) -> Option<&[u8]> {
    let draws =
        || snapshot.has_drawn_areas() || snapshot.marks.iter().any(|mark| mark.role == "canvas");
    let counts = detail == Detail::Pixels || (detail == Detail::LinesAndPixels && draws());
    snapshot.screenshot.as_deref().filter(|_| counts)
}

impl<'a> Comparison<'a> {
    pub(in crate::page) fn change(&self) -> PageChange {
        if let Some(change) = self.page_change().or_else(|| self.change_within()) {
            return change;
        }
        if self.sent.is_empty() {
            PageChange::None(self.unchanged())
        } else {
            PageChange::OnlySent(Traffic(self.sent.to_vec()))
        }
    }

    /// Whether a line of either snapshot came or went by the page's own doing.
    pub(super) fn is_pages_own(&self, line: &Line, snapshot: &PageSnapshot) -> bool {
        let Some(restless_frames) = &self.restless_frames else {
            return false;
        };
        if self.before.document != self.after.document {
            return false;
        }
        if let Some(frame) = line.frame
            && restless_frames.contains(&frame)
            && self.before.frame_documents.get(frame) != self.after.frame_documents.get(frame)
        {
            return true;
        }
        if self.after.own_changes.is_empty() {
            return false;
        }
        let mark = line.mark.and_then(|id| snapshot.mark(id.into()));
        let text: String = mark
            .map_or(&line.words, |mark| &mark.name)
            .split_whitespace()
            .collect();
        !text.is_empty() && self.after.own_changes.iter().any(|own| own.contains(&text))
    }

    /// The lines of `snapshot` that `other` lacks, without those that the page changed by itself.
    pub(super) fn caused_lines(
        &self,
        snapshot: &'a PageSnapshot,
        other: &PageSnapshot,
    ) -> Vec<&'a Line> {
        let mut lines = lines_only_in(snapshot, other);
        // A control that a dialog covers turns into text, which is no news.
        lines.retain(|line| line.layer != Layer::Behind && !self.is_pages_own(line, snapshot));
        lines
    }

    /// Of the dialog or the address, which matter more than any line.
    fn page_change(&self) -> Option<PageChange> {
        let Self { before, after, .. } = *self;
        if let Some(dialog) = &after.dialog
            && before.dialog != after.dialog
        {
            return Some(PageChange::DialogOpened {
                message: dialog.message.clone(),
            });
        }
        if let Some((page, fragment)) = after.url.split_once('#')
            && before.document == after.document
            && before.url != after.url
            && before.url.split('#').next() == Some(page)
        {
            return Some(PageChange::Anchor {
                fragment: fragment.into(),
                content: self.content_change(),
            });
        }
        if before.url != after.url && after.continues(before) {
            return Some(PageChange::Readdressed {
                url: after.url.clone(),
                content: self.content_change(),
            });
        }
        if before.url != after.url || before.tab != after.tab {
            return Some(PageChange::Navigated {
                url: after.url.clone(),
                title: after.title.clone(),
                error_status: error_status(after),
                load_error: after.load_error.clone(),
            });
        }
        match (&before.load_error, &after.load_error) {
            (None, Some(why)) => Some(PageChange::LoadFailed { why: why.clone() }),
            _ => None,
        }
    }

    /// At the same address.
    fn change_within(&self) -> Option<PageChange> {
        let Self { before, after, .. } = *self;
        // A snapshot that was taken under a dialog has no lines to compare.
        let content = if self.detail == Detail::PageOnly || before.has_dialog() {
            None
        } else {
            self.content_change()
        };
        if before.document != after.document {
            return Some(PageChange::Reloaded {
                error_status: error_status(after),
                content,
            });
        }
        let restyled = || {
            let classes = after
                .restyled
                .clone()
                .filter(|_| self.detail != Detail::PageOnly)?;
            Some(PageChange::Content(ContentChange::Restyled(classes)))
        };
        content
            .map(PageChange::Content)
            .or_else(|| self.repainted_area().map(PageChange::Repainted))
            .or_else(restyled)
    }

    fn content_change(&self) -> Option<ContentChange> {
        let Self { before, after, .. } = *self;
        let mut came = unreported(self.caused_lines(after, before), after, self.read_back);
        came.sort_by_key(|line| self.rank(line));
        if let Some(change) = self.change_of_view(&came) {
            return Some(change);
        }
        let went = unreported(self.caused_lines(before, after), before, self.read_back);
        let same_lines =
            || lines_only_in(after, before).is_empty() && lines_only_in(before, after).is_empty();
        if !came.is_empty() {
            Some(ContentChange::Appeared(came))
        } else if !went.is_empty() {
            Some(ContentChange::Disappeared(went))
        } else if !in_same_order(before, after) && same_lines() {
            Some(ContentChange::Reordered)
        } else if controls_moved(before, after) && same_lines() {
            Some(ContentChange::ControlsMoved)
        } else if before.title != after.title {
            Some(ContentChange::Retitled(after.title.clone()))
        } else if before.selection != after.selection && after.selection.is_some() {
            Some(ContentChange::Selected)
        } else {
            None
        }
    }

    /// A dialog or a scroll brings other lines into view, of which most are no news.
    fn change_of_view(&self, came: &[Line]) -> Option<ContentChange> {
        let Self { before, after, .. } = *self;
        if before.document != after.document {
            return None;
        }
        // One that is rendered anew is another element with the same heading.
        let is_same = after.page_dialog == before.page_dialog
            || dialog_heading(after).is_some_and(|heading| dialog_heading(before) == Some(heading));
        if after.page_dialog.is_some() && !is_same {
            let lines = after
                .lines
                .iter()
                .filter(|line| line.layer == Layer::Dialog);
            return Some(ContentChange::DialogOpened(lines.cloned().collect()));
        }
        let is_news = |line: &&Line| line.touched || self.is_new_state(line);
        let came = came.iter().filter(is_news).cloned().collect();
        if before.page_dialog.is_some() && after.page_dialog.is_none() {
            return Some(ContentChange::DialogClosed(came));
        }
        let pixels = after.scroll_room.above.abs_diff(before.scroll_room.above);
        (pixels > LEAST_SCROLL).then_some(ContentChange::Scrolled { pixels, came })
    }

    /// Whether a line that came is that of a control which was there before.
    fn is_new_state(&self, line: &Line) -> bool {
        let control = line.mark.and_then(|id| self.after.control(id.into()));
        control.is_some_and(|(mark, target)| {
            let mut earlier = self.before.targets.iter();
            !is_container(mark) && earlier.any(|was| was.element == target.element)
        })
    }

    /// The lines that came are told in this order: a field's error, a control's new state, the rest.
    fn rank(&self, line: &Line) -> u8 {
        let control = line.mark.and_then(|id| self.after.control(id.into()));
        match control {
            Some((_, target)) if target.state.is(AssertedState::Invalid) => 0,
            _ if self.is_new_state(line) => 1,
            _ => 2,
        }
    }

    fn repainted_area(&self) -> Option<[u32; 4]> {
        if pixels_of(self.before, self.detail)? == pixels_of(self.after, self.detail)? {
            return None;
        }
        let before = self.before.canvas().ok()??;
        let after = self.after.canvas().ok()??;
        changed_area(&before.0, &after.0)
    }

    fn unchanged(&self) -> Unchanged {
        let own_lines = |snapshot: &'a PageSnapshot, other| {
            let lines = lines_only_in(snapshot, other).into_iter();
            lines.filter(move |line| self.is_pages_own(line, snapshot))
        };
        let came: Vec<_> = own_lines(self.after, self.before).cloned().collect();
        if self.after.loading {
            Unchanged::StillLoading
        } else if !came.is_empty() || own_lines(self.before, self.after).next().is_some() {
            Unchanged::Restless(came)
        } else if self.detail == Detail::Pixels && self.before.screenshot.is_some() {
            Unchanged::ListingAndPicture
        } else {
            Unchanged::Listing
        }
    }
}

fn error_status(snapshot: &PageSnapshot) -> Option<u16> {
    snapshot.is_http_error().then_some(snapshot.status)
}

/// The lines without that of the control which was read back, unless that says more than its report.
fn unreported(lines: Vec<&Line>, snapshot: &PageSnapshot, read_back: Option<&Mark>) -> Vec<Line> {
    let is_reported = |line: &Line| {
        let (Some(read_back), Some(id)) = (read_back, line.mark) else {
            return false;
        };
        snapshot.control(id.into()).is_some_and(|(mark, target)| {
            mark.role == read_back.role
                && mark.name == read_back.name
                && !target.state.answers_typing()
        })
    };
    lines
        .into_iter()
        .filter(|line| !is_reported(line))
        .cloned()
        .collect()
}

fn in_same_order(before: &PageSnapshot, after: &PageSnapshot) -> bool {
    before.lines.iter().zip(&after.lines).all(|(was, is)| {
        was.pattern == is.pattern || was.words == is.words || was.ticks_as(is) || is.ticks_as(was)
    })
}

fn controls_moved(before: &PageSnapshot, after: &PageSnapshot) -> bool {
    before.marks.iter().zip(&after.marks).any(|(was, is)| {
        let distance = was.bounds[0].abs_diff(is.bounds[0]) + was.bounds[1].abs_diff(is.bounds[1]);
        was.source == MarkSource::Dom && distance > LEAST_MOVE
    })
}

/// The lines of `snapshot` that `other` lacks.
///
/// A line matches by its words or by its pattern, since a clock is not known for one at first.
pub(super) fn lines_only_in<'a>(snapshot: &'a PageSnapshot, other: &PageSnapshot) -> Vec<&'a Line> {
    let mut unmatched: HashMap<&str, usize> = HashMap::new();
    for line in &other.lines {
        *unmatched.entry(&line.pattern).or_default() += 1;
        if line.ticks() {
            *unmatched.entry(&line.words).or_default() += 1;
        }
    }
    let mut take = |text: &str| match unmatched.get_mut(text) {
        Some(count) if *count > 0 => {
            *count -= 1;
            true
        }
        _ => false,
    };
    let clocks: Vec<_> = other.lines.iter().filter(|line| line.ticks()).collect();
    let only_ticked = |line: &Line| {
        clocks.iter().any(|clock| clock.ticks_as(line))
            || (line.ticks() && other.lines.iter().any(|was| line.ticks_as(was)))
    };
    snapshot
        .lines
        .iter()
        .filter(|line| !take(&line.pattern) && !take(&line.words) && !only_ticked(line))
        .collect()
}

/// The first text of the dialog that is open.
fn dialog_heading(snapshot: &PageSnapshot) -> Option<&str> {
    snapshot.page_dialog?;
    let mut in_dialog = snapshot
        .lines
        .iter()
        .filter(|line| line.layer == Layer::Dialog);
    in_dialog
        .find(|line| line.mark.is_none())
        .map(|line| line.words.as_str())
}
