//! A tab at one moment: its text and controls in view, and its screenshot.
//!
//! `marks[i]` stands for `targets[i]`. A mark's number holds for its own snapshot alone.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde::Deserialize;

use crate::browser::{Dialog, Frame};
use crate::media::marks::{Canvas, PictureError};
use crate::page::geometry::{Bounds, centre, contains};
use crate::page::history::ProbedPage;
use crate::page::target::{DrawnControl, FramePath, Target};
use crate::types::action::TargetKey;
use crate::types::control_state::{ControlState, ScrollRoom};
use crate::types::error::{Error, Result};
use crate::types::mark::{Mark, MarkSource};
use crate::types::page_event::PageEvent;
use crate::types::text::quote;
use crate::types::traffic::SentRequest;
use crate::types::wall::Wall;

pub(super) const MOST_MARKS: usize = 400;
/// Marks of these roles hold controls, and are none themselves.
const CONTAINER_ROLES: &[&str] = &["canvas", "scrollable", "video", "droptarget"];

#[derive(Clone, Default)]
pub(crate) struct PageSnapshot {
    pub url: String,
    pub title: String,
    pub marks: Vec<Mark>,
    pub(in crate::page) targets: Vec<Target>,
    pub(in crate::page) tab: String,
    /// Differs for each document, even at the same address.
    pub(in crate::page) document: u64,
    /// Of the HTTP response.
    pub status: u16,
    /// Of the viewport.
    pub size: (u32, u32),
    pub(in crate::page) scroll_room: ScrollRoom,
    /// The text and the controls in view, in reading order.
    pub(in crate::page) lines: Vec<Line>,
    /// The text in view as it runs, through the controls in it.
    pub(super) prose: String,
    /// The frames in view, without the tab's own.
    pub(in crate::page) frames: Vec<Frame>,
    /// A label for each open tab.
    pub(in crate::page) tabs: Vec<String>,
    pub dialog: Option<Dialog>,
    pub(in crate::page) load_error: Option<String>,
    pub(in crate::page) loading: bool,
    /// Where something draws without elements, as a canvas does.
    pub(super) drawn_areas: Vec<Bounds>,
    /// Where the document's text lies on top of those.
    pub(super) text_over_drawn_areas: Vec<Bounds>,
    /// How many controls in view were left out of the marks.
    pub(super) unmarked: usize,
    pub(in crate::page) screenshot: Option<Arc<[u8]>>,
    pub(super) marked_jpeg: tokio::sync::OnceCell<Option<Vec<u8>>>,
    /// Where the screenshot shows a secret.
    pub(in crate::page) masks: Vec<Bounds>,
    /// None if the tab was not asked, as under a dialog.
    pub(in crate::page) probed: Option<ProbedPage>,
    /// The last requests that actions have caused in the documents in view.
    pub(in crate::page) requests: Vec<SentRequest>,
    /// The frames in which the last action still has a timer or a request under way.
    pub(in crate::page) lingering_frames: Vec<Frame>,
    /// Text without its spaces that the page has added or removed by itself since it was last probed.
    pub(in crate::page) own_changes: Vec<String>,
    /// The document in each of the tab's own frames in view, in order; 0 if it could not be read.
    pub(in crate::page) frame_documents: Vec<u64>,
    /// The last messages, copies and declined prompts of the documents in view.
    pub(in crate::page) events: Vec<PageEvent>,
    /// The text that is selected in view.
    pub(in crate::page) selection: Option<String>,
    /// How the last action changed the classes of its control.
    pub(in crate::page) restyled: Option<ClassChange>,
    /// The element of the dialog that is drawn in the page, as opposed to the browser's own.
    pub(in crate::page) page_dialog: Option<u64>,
    pub(super) out_of_view: Vec<OutOfView>,
    pub list: Option<ListInView>,
    pub wall: Option<Wall>,
    /// The tab's document is a PDF in the browser's viewer.
    pub(in crate::page) is_pdf: bool,
    /// The same for as long as the tab stays at one entry of its history.
    pub(super) history_entry: String,
}

/// The largest list in view.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ListInView {
    /// How many rows it has in the page.
    pub rows: usize,
    /// The indexes of the first and the last row that the listing has.
    pub first: usize,
    pub last: usize,
    /// It has a next page, or rows that are not drawn.
    pub goes_on: bool,
}

/// Where a line lies while a dialog is open in the page.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::page) enum Layer {
    #[default]
    Page,
    Dialog,
    /// Under a modal dialog's backdrop.
    Behind,
}

#[derive(Clone, Deserialize)]
pub(in crate::page) struct ClassChange {
    pub gained: String,
    pub lost: String,
}

/// All that a short page or pane has on one side of what it shows.
#[derive(Clone)]
pub(super) struct OutOfView {
    pub area: Area,
    pub side: Side,
    pub lines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Area {
    Page,
    Frame,
    /// With the index of its mark.
    Pane(usize),
}

#[derive(Clone, Copy, PartialEq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(super) enum Side {
    Above,
    Below,
}

/// A line of the listing.
#[derive(Clone, Default)]
pub(in crate::page) struct Line {
    /// Its text, or a mark's role, name and state.
    pub words: String,
    /// The same, with `#` for each figure that changes by itself, as a clock's do.
    pub pattern: String,
    /// The same as recordings store it.
    pub recorded: String,
    /// For a mark whose name others have too: its row or heading.
    pub place: String,
    pub mark: Option<u32>,
    pub focused: bool,
    /// The last action added or changed its element.
    pub touched: bool,
    pub layer: Layer,
    /// The place in [`PageSnapshot::frame_documents`] of the frame that it is in.
    pub frame: Option<usize>,
}

impl Line {
    /// Whether it has a figure that is known to change by itself.
    pub(in crate::page) fn ticks(&self) -> bool {
        self.pattern != self.words
    }

    /// Whether `other` is this line from before it was known to tick: the same, but for a figure at
    /// each `#`.
    pub(in crate::page) fn ticks_as(&self, other: &Self) -> bool {
        self.ticks() && !other.ticks() && strip_pattern(&other.words, &self.pattern) == Some("")
    }
}

/// What is left of `words` after a start that fits `pattern`.
fn strip_pattern<'a>(words: &'a str, pattern: &str) -> Option<&'a str> {
    let mut fixed_parts = pattern.split('#');
    let mut rest = words.strip_prefix(fixed_parts.next()?)?;
    for fixed in fixed_parts {
        let figure = rest
            .split(|c: char| !c.is_ascii_digit() && !":.,".contains(c))
            .next()?;
        let figure = figure.trim_end_matches([':', '.', ',']);
        if figure.is_empty() {
            return None;
        }
        rest = rest[figure.len()..].strip_prefix(fixed)?;
    }
    Some(rest)
}

pub(in crate::page) fn is_container(mark: &Mark) -> bool {
    CONTAINER_ROLES.contains(&mark.role.as_str())
}

impl PageSnapshot {
    /// Equal for two snapshots that show the same, clocks and tickers aside.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.url.hash(&mut hasher);
        self.scroll_room.above.hash(&mut hasher);
        self.scroll_room.left.hash(&mut hasher);
        self.dialog
            .as_ref()
            .map(|dialog| &dialog.message)
            .hash(&mut hasher);
        self.selection.hash(&mut hasher);
        for line in &self.lines {
            line.pattern.hash(&mut hasher);
        }
        hasher.finish()
    }

    /// What a person reads in it: the text, the title, and the controls' values. A control's name is
    /// among them only as far as it is on the screen.
    pub(crate) fn words(&self) -> String {
        let mut words = vec![self.prose.as_str(), &self.title];
        let texts = self.lines.iter().filter(|line| line.mark.is_none());
        words.extend(texts.map(|line| line.words.as_str()));
        for (mark, target) in self.marks.iter().zip(&self.targets) {
            if target.state.has_value() {
                words.push(&mark.state);
            }
        }
        for rest in &self.out_of_view {
            words.extend(rest.lines.iter().map(String::as_str));
        }
        words.join("\n")
    }

    /// All of the page's that a model may be told: also its address, its controls' names and its
    /// messages.
    pub(super) fn all_text(&self) -> String {
        let path = self.url.splitn(4, '/').nth(3).unwrap_or_default();
        let mut texts = vec![self.words(), path.into()];
        texts.extend(self.marks.iter().map(|mark| mark.name.clone()));
        texts.extend(self.events.iter().map(|event| event.text.clone()));
        texts.extend(self.dialog.iter().map(|dialog| dialog.message.clone()));
        texts.join("\n")
    }

    pub(in crate::page) fn control(&self, number: u64) -> Option<(&Mark, &Target)> {
        self.marks
            .iter()
            .zip(&self.targets)
            .find(|(mark, _)| u64::from(mark.id) == number)
    }

    pub(crate) fn mark(&self, number: u64) -> Option<&Mark> {
        self.control(number).map(|(mark, _)| mark)
    }

    pub(crate) fn is_password_field(&self, number: u64) -> bool {
        self.control(number)
            .is_some_and(|(_, target)| target.state.is_password())
    }

    /// Whether the detector found this mark, so that it has no element.
    pub(crate) fn is_drawn(&self, number: u64) -> bool {
        self.mark(number)
            .is_some_and(|mark| mark.source == MarkSource::Vision)
    }

    pub(in crate::page) fn focused(&self) -> Option<&Mark> {
        let line = self.lines.iter().find(|line| line.focused)?;
        self.mark(line.mark?.into())
    }

    /// The smallest control at a point, unless it only holds others.
    pub(crate) fn mark_at(&self, point: (i32, i32)) -> Option<&Mark> {
        let under = self
            .marks
            .iter()
            .filter(|mark| !is_container(mark) && contains(mark.bounds, point));
        under.min_by_key(|mark| mark.bounds[2] * mark.bounds[3])
    }

    /// A mark in words that outlast its number.
    pub(crate) fn name_of(&self, number: u64) -> String {
        let Some((mark, target)) = self.control(number) else {
            return format!("mark {number}");
        };
        let (x, y) = centre(mark.bounds);
        if mark.source == MarkSource::Vision {
            return format!("the drawn control at={x},{y}");
        }
        if !mark.name.is_empty() {
            return format!("{} {}", mark.role, quote(&mark.name));
        }
        let hint = target
            .state
            .hint
            .as_ref()
            .and_then(|hint| hint.text.split(' ').next());
        let hint = hint.map(|word| format!("hint={word} ")).unwrap_or_default();
        format!("{} \"\" {hint}at={x},{y}", mark.role)
    }

    /// What tells a mark from others, for longer than its number does.
    pub(crate) fn key_of(&self, number: u64) -> Option<TargetKey> {
        let mark = self.mark(number)?;
        Some(TargetKey {
            role: mark.role.clone(),
            name: mark.name.clone(),
            centre: mark.name.is_empty().then(|| centre(mark.bounds)),
        })
    }

    pub(in crate::page) fn has_drawn_areas(&self) -> bool {
        !self.drawn_areas.is_empty()
    }

    pub(crate) fn is_http_error(&self) -> bool {
        self.status >= 400
    }

    pub(crate) fn has_dialog(&self) -> bool {
        self.dialog.is_some()
    }

    pub(crate) fn has_other_tabs(&self) -> bool {
        self.tabs.len() > 1
    }

    /// Whether both show the same document at the same address.
    pub(in crate::page) fn is_same_page(&self, other: &Self) -> bool {
        self.tab == other.tab && self.document == other.document && self.url == other.url
    }

    /// Whether it shows the page of an `earlier` one, whose address may have been rewritten in place,
    /// as an editor's is at its first save. A router that swaps the content makes another page.
    pub(in crate::page) fn continues(&self, earlier: &Self) -> bool {
        if self.is_same_page(earlier) {
            return true;
        }
        let is_same_entry = self.tab == earlier.tab
            && self.document == earlier.document
            && self.history_entry == earlier.history_entry;
        let stays = |was: &&Target| self.targets.iter().any(|is| is.element == was.element);
        is_same_entry && earlier.targets.iter().filter(stays).count() * 2 > earlier.targets.len()
    }

    /// The events that are in this snapshot, and were not in an `earlier` one.
    pub(in crate::page) fn events_since<'a>(
        &'a self,
        earlier: &'a Self,
    ) -> impl Iterator<Item = &'a PageEvent> {
        let is_new = |event: &&PageEvent| !earlier.events.iter().any(|known| known.is(event));
        self.events.iter().filter(is_new)
    }

    /// Whether this is the tab's document, or that of one of its own frames in view.
    pub(in crate::page) fn shows_document(&self, document: u64) -> bool {
        self.document == document || self.frame_documents.contains(&document)
    }

    /// The requests that are in this snapshot, and were not in an `earlier` one.
    pub(in crate::page) fn requests_since(&self, earlier: &Self) -> Vec<SentRequest> {
        let is_new =
            |request: &&SentRequest| !earlier.requests.iter().any(|known| known.is(request));
        self.requests.iter().filter(is_new).cloned().collect()
    }

    /// The number for the next mark that is added.
    pub(in crate::page) fn next_number(&self) -> u32 {
        self.marks.len() as u32 + 1
    }

    pub(in crate::page) fn add_mark(&mut self, mark: Mark, target: Target) {
        self.marks.push(mark);
        self.targets.push(target);
    }

    pub(in crate::page) fn add_drawn_mark(&mut self, drawn: DrawnControl, top: FramePath) {
        let [.., width, height] = drawn.bounds;
        let (x, y) = centre(drawn.bounds);
        let mark = Mark {
            id: self.next_number(),
            role: "control".into(),
            name: String::new(),
            state: format!("at={x},{y} size={width}x{height} source: vision"),
            bounds: drawn.bounds,
            source: MarkSource::Vision,
        };
        let target = Target {
            path: Arc::new(top),
            element: 0,
            name: String::new(),
            state: ControlState::default(),
            signature: None,
            drawn: Some(drawn),
        };
        self.add_mark(mark, target);
    }

    /// The screenshot with its secrets blacked out. None if there is no screenshot.
    pub(in crate::page) fn canvas(&self) -> Result<Option<Canvas>, PictureError> {
        let Some(screenshot) = &self.screenshot else {
            return Ok(None);
        };
        let mut canvas = Canvas::decode(screenshot, self.size)?;
        canvas.black_out(&self.masks);
        Ok(Some(canvas))
    }

    /// The screenshot with its marks, encoded off the runtime's threads. None while a dialog is
    /// open.
    pub(crate) async fn picture(
        self: &Arc<Self>,
        encode: fn(&Canvas) -> Result<Vec<u8>, PictureError>,
    ) -> Result<Option<Vec<u8>>> {
        let snapshot = self.clone();
        let draw = move || {
            let Some(mut canvas) = snapshot.canvas()? else {
                return Ok(None);
            };
            canvas.draw_marks(&snapshot.marks);
            encode(&canvas).map(Some)
        };
        let drawn = tokio::task::spawn_blocking(draw)
            .await
            .map_err(|why| Error::Browser(format!("the marks could not be drawn: {why}")))?;
        drawn.map_err(|why| Error::Browser(why.to_string()))
    }

    /// The same as JPEG, drawn once however many are shown it.
    pub(crate) async fn jpeg(self: &Arc<Self>) -> Result<Option<Vec<u8>>> {
        self.marked_jpeg
            .get_or_try_init(|| self.picture(Canvas::jpeg))
            .await
            .cloned()
    }
}
