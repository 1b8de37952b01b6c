//! One look at a tab.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Instant;

use serde::Deserialize;

use crate::browser::{Dialog, Frame};
use crate::media::marks::{Canvas, PictureError};
use crate::types::error::{Error, Result};
use crate::types::mark::{Mark, MarkSource};
use crate::types::text::quote;

#[derive(Clone, Default)]
pub(crate) struct PageSnapshot {
    pub url: String,
    pub title: String,
    pub marks: Vec<Mark>,
    pub(super) tab: String,
    /// Differs for each document, even at the same address.
    pub(super) document: u64,
    pub(super) status: u16,
    pub(super) size: (u32, u32),
    pub(super) extent: Extent,
    pub(super) lines: Vec<Line>,
    pub(super) prose: String,
    /// What each mark stands for.
    pub(super) targets: Vec<Target>,
    /// The frames in view, without the tab's own.
    pub(super) frames: Vec<Frame>,
    pub(super) tabs: Vec<String>,
    pub(super) dialog: Option<Dialog>,
    pub(super) load_error: Option<String>,
    pub(super) loading: bool,
    /// Where something draws without elements, as a canvas does.
    pub(super) blind: Vec<[f64; 4]>,
    /// Where the document's text lies on top of that.
    pub(super) captions: Vec<[f64; 4]>,
    /// How many controls in view were left out of the marks.
    pub(super) unmarked: usize,
    pub(super) screenshot: Option<Arc<[u8]>>,
    pub(super) marked: tokio::sync::OnceCell<Option<Vec<u8>>>,
    /// Where the screenshot shows a secret.
    pub(super) masks: Vec<[f64; 4]>,
    pub(super) taken: Option<Instant>,
}

/// How many pixels of the page lie beyond each edge.
#[derive(Clone, Copy, Default, PartialEq, Hash, Deserialize)]
pub(super) struct Extent {
    pub above: u64,
    pub below: u64,
    pub left: u64,
    pub right: u64,
}

#[derive(Clone)]
pub(super) struct Line {
    /// Its text, or a mark's role, name and state.
    pub words: String,
    /// The same, without what changes by itself.
    pub steady: String,
    pub mark: Option<u32>,
    pub focused: bool,
}

impl Line {
    /// Whether `other` is this line from before it was known to tick: the same, but for a figure at each `#`.
    pub(super) fn ticks_as(&self, other: &Self) -> bool {
        let mut parts = self.steady.split('#');
        let start = parts
            .next()
            .and_then(|first| other.words.strip_prefix(first));
        let rest = parts.fold(start, |rest, part| {
            let figure = rest?
                .split(|c: char| !c.is_ascii_digit() && !":.,".contains(c))
                .next()?
                .trim_end_matches([':', '.', ',']);
            rest?[figure.len()..]
                .strip_prefix(part)
                .filter(|_| !figure.is_empty())
        });
        rest == Some("") && self.steady != self.words && other.steady == other.words
    }
}

/// A frame, and the way to it: each enclosing frame with the element that shows the next, outermost first.
#[derive(Clone)]
pub(super) struct Place {
    pub frame: Frame,
    pub owners: Vec<(Frame, u64)>,
}

impl Place {
    pub(super) fn top(frame: Frame) -> Self {
        Self {
            frame,
            owners: Vec::new(),
        }
    }

    pub(super) fn inner(&self, element: u64, frame: Frame) -> Self {
        Self {
            frame,
            owners: self
                .owners
                .iter()
                .cloned()
                .chain([(self.frame.clone(), element)])
                .collect(),
        }
    }
}

#[derive(Clone)]
pub(super) struct Target {
    pub place: Arc<Place>,
    pub element: u64,
    pub name: String,
    /// For a control that is only drawn, and has no element.
    pub spot: Option<super::spots::Spot>,
}

impl PageSnapshot {
    /// Equal for two looks that show the same, clocks and tickers aside.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (
            &self.url,
            self.extent.above,
            self.extent.left,
            self.dialog.as_ref().map(|dialog| &dialog.message),
        )
            .hash(&mut hasher);
        self.lines
            .iter()
            .for_each(|line| line.steady.hash(&mut hasher));
        hasher.finish()
    }

    /// What a person reads in it: the title, the text and the controls' names.
    pub(crate) fn words(&self) -> String {
        let lines = self.lines.iter().map(|line| {
            line.mark
                .and_then(|id| self.mark(id.into()))
                .map_or(&line.words, |mark| &mark.name)
        });
        let states = self
            .marks
            .iter()
            .map(|mark| &mark.state)
            .filter(|state| state.starts_with("value="));
        std::iter::once(&self.title)
            .chain(lines)
            .chain(states)
            .chain([&self.prose])
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub(super) fn control(&self, number: u64) -> Option<(&Mark, &Target)> {
        self.marks
            .iter()
            .zip(&self.targets)
            .find(|(mark, _)| u64::from(mark.id) == number)
    }

    pub(crate) fn mark(&self, number: u64) -> Option<&Mark> {
        self.control(number).map(|(mark, _)| mark)
    }

    pub(super) fn focused(&self) -> Option<&Mark> {
        self.mark(self.lines.iter().find(|line| line.focused)?.mark?.into())
    }

    /// The smallest control at a point, unless it only holds others.
    pub(crate) fn mark_at(&self, point: (i32, i32)) -> Option<&Mark> {
        let under = self.marks.iter().filter(|mark| {
            super::spots::is_control(mark) && super::spots::holds(mark.bounds, point)
        });
        under.min_by_key(|mark| mark.bounds[2] * mark.bounds[3])
    }

    /// A mark in words that outlast its number.
    pub(crate) fn name_of(&self, number: u64) -> String {
        self.mark(number).map_or_else(
            || format!("mark {number}"),
            |mark| match (mark.source, super::spots::centre(mark.bounds)) {
                (MarkSource::Vision, (x, y)) => format!("the drawn control at={x},{y}"),
                (MarkSource::Dom, (x, y)) if mark.name.is_empty() => {
                    let hint = mark
                        .state
                        .split(' ')
                        .find(|word| word.starts_with("hint="))
                        .map(|hint| hint.replace('"', "") + " ");
                    format!("{} \"\" {}at={x},{y}", mark.role, hint.unwrap_or_default())
                }
                (MarkSource::Dom, _) => format!("{} {}", mark.role, quote(&mark.name)),
            },
        )
    }

    pub(super) fn has_blind_parts(&self) -> bool {
        !self.blind.is_empty()
    }

    pub(crate) fn is_an_error(&self) -> bool {
        self.status >= 400
    }

    pub(crate) fn has_dialog(&self) -> bool {
        self.dialog.is_some()
    }

    pub(crate) fn has_other_tabs(&self) -> bool {
        self.tabs.len() > 1
    }

    /// The screenshot with its secrets blacked out.
    pub(super) fn canvas(&self) -> Option<Result<Canvas, PictureError>> {
        let mut canvas = Canvas::decode(self.screenshot.as_ref()?, self.size);
        canvas
            .iter_mut()
            .for_each(|canvas| canvas.black_out(&self.masks));
        Some(canvas)
    }

    /// The screenshot with its marks, encoded off the runtime's threads. None while a dialog is open.
    pub(crate) async fn picture(
        self: &Arc<Self>,
        encode: fn(&Canvas) -> Result<Vec<u8>, PictureError>,
    ) -> Result<Option<Vec<u8>>> {
        let view = self.clone();
        let draw = move || {
            let Some(mut canvas) = view.canvas().transpose()? else {
                return Ok(None);
            };
            canvas.draw_marks(&view.marks);
            encode(&canvas).map(Some)
        };
        let drawn = tokio::task::spawn_blocking(draw)
            .await
            .map_err(|why| Error::Browser(format!("the marks could not be drawn: {why}")))?;
        drawn.map_err(|why| Error::Browser(why.to_string()))
    }

    /// The same as JPEG, drawn once however many are shown it.
    pub(crate) async fn jpeg(self: &Arc<Self>) -> Result<Option<Vec<u8>>> {
        self.marked
            .get_or_try_init(|| self.picture(Canvas::jpeg))
            .await
            .cloned()
    }
}
