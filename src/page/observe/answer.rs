//! What the probe answers for one document, before it is a snapshot.

use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;

use super::snapshot::{ClassChange, Layer, ListInView, Side};
use crate::browser::Frame;
use crate::page::geometry::{Bounds, Point};
use crate::page::target::FramePath;
use crate::types::control_state::{ControlState, ScrollRoom};
use crate::types::page_event::PageEvent;
use crate::types::traffic::SentRequest;
use crate::types::wall::Wall;

/// The lines that one of a document's own frames gave, and the document in that frame.
pub(super) struct FrameLines {
    pub document: u64,
    pub lines: Range<usize>,
}

/// The answer of `observe` in `injected/observe.js`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ProbedDocument {
    pub document: u64,
    pub url: String,
    pub title: String,
    pub status: u16,
    pub size: Point,
    pub scroll_room: Option<ScrollRoom>,
    pub busy: bool,
    pub drawn_areas: Vec<Bounds>,
    pub text_over_drawn_areas: Vec<Bounds>,
    /// Some elements may have closed shadow roots, which only the browser can open.
    pub has_unchecked_hosts: bool,
    pub lines: Vec<Item>,
    pub prose: String,
    /// All the text that is drawn, if the run has secrets.
    pub runs: Vec<String>,
    pub masks: Vec<Bounds>,
    /// The log of what actions have sent, as JSON text.
    pub sent: String,
    pub lingering: bool,
    pub own_changes: Vec<String>,
    pub events: Vec<PageEvent>,
    pub selection: Option<String>,
    pub restyled: Option<ClassChange>,
    /// The element of the dialog that is open in the page.
    pub dialog: Option<u64>,
    pub beyond: Vec<ProbedRest>,
    pub list: Option<ListInView>,
    pub wall: Option<Wall>,
    pub is_pdf: bool,
    pub history_entry: String,
    pub history_length: usize,
    pub redirected: bool,
    /// The rest is gathered here, from this document and its frames.
    #[serde(skip)]
    pub frames: Vec<Frame>,
    #[serde(skip)]
    pub requests: Vec<SentRequest>,
    #[serde(skip)]
    pub lingering_frames: Vec<Frame>,
    #[serde(skip)]
    pub frame_lines: Vec<FrameLines>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Item {
    Text {
        text: String,
        /// These are as in `Line`, and None where they are the same as the text.
        pattern: Option<String>,
        recorded: Option<String>,
        touched: bool,
        layer: Layer,
    },
    Control(Box<Control>),
    Frame(FrameElement),
}

#[derive(Deserialize)]
pub(super) struct Control {
    pub id: u64,
    pub role: String,
    pub name: String,
    pub state: ControlState,
    pub focused: bool,
    /// The name that a recording has for it, if that is another.
    #[serde(rename = "recorded")]
    pub recorded_name: Option<String>,
    #[serde(default)]
    pub place: String,
    pub signature: Option<u32>,
    pub touched: bool,
    pub layer: Layer,
    #[serde(rename = "pattern")]
    pub name_pattern: Option<String>,
    #[serde(rename = "box")]
    pub bounds: Bounds,
    /// Where a pointer reaches it.
    pub points: Vec<Point>,
    #[serde(skip)]
    pub path: Option<Arc<FramePath>>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct FrameElement {
    pub id: u64,
    pub layer: Layer,
    /// Where the frame's viewport lies, and the part of that which shows.
    pub content: Bounds,
    pub clip: Bounds,
}

/// A part of a short page or pane that is out of view.
#[derive(Deserialize)]
pub(super) struct ProbedRest {
    /// None for the document itself.
    pub pane: Option<u64>,
    pub side: Side,
    pub lines: Vec<UnmarkedLine>,
    #[serde(skip)]
    pub in_frame: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum UnmarkedLine {
    Text {
        text: String,
    },
    Control {
        role: String,
        name: String,
        state: Box<ControlState>,
    },
}
