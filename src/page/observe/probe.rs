//! Runs the probe in a document and in the frames it shows, and joins what they saw in reading
//! order.
//!
//! All boxes and points that come out are in the tab's viewport.

use std::ops::Range;
use std::sync::Arc;

use futures_util::future::{BoxFuture, join_all};
use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;

use super::mask::secret_boxes;
use super::snapshot::{Line, MOST_MARKS, PageSnapshot};
use crate::browser::{Frame, Result};
use crate::page::driver::{DEEPEST_FRAME, FRAME_LIMIT, ProjectedPoints, TabDriver};
use crate::page::geometry::{Bounds, Point, rounded};
use crate::page::history::ProbedPage;
use crate::page::target::{FramePath, Target};
use crate::types::control_state::{ControlState, ScrollRoom};
use crate::types::mark::{Mark, MarkSource};
use crate::types::text::{one_line, quote};
use crate::types::traffic::SentRequest;

/// Each level of closed shadow roots takes another round.
const DEEPEST_CLOSED_ROOT: usize = 8;
/// A frame that shows fewer pixels either way is a tracker or a spacer.
const SMALLEST_FRAME: f64 = 4.0;

/// What shows of a document's viewport: left, top, right and bottom, as fractions.
type VisiblePart = [f64; 4];

/// What a document is probed for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// To be shown. The probe remembers its controls, and checks them against that before input.
    Snapshot,
    /// Only to be compared with what follows an action.
    Baseline,
}

/// The lines that one of a document's own frames gave, and the document in that frame.
struct FrameLines {
    document: u64,
    lines: Range<usize>,
}

/// The answer of `observe` in `injected/observe.js`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ProbedDocument {
    document: u64,
    pub url: String,
    title: String,
    status: u16,
    size: Point,
    scroll_room: Option<ScrollRoom>,
    pub busy: bool,
    drawn_areas: Vec<Bounds>,
    text_over_drawn_areas: Vec<Bounds>,
    /// Some elements may have closed shadow roots, which only the browser can open.
    has_unchecked_hosts: bool,
    lines: Vec<Item>,
    prose: String,
    /// All the text that is drawn, if the run has secrets.
    runs: Vec<String>,
    pub masks: Vec<Bounds>,
    /// The log of what actions have sent, as JSON text.
    sent: String,
    lingering: bool,
    own_changes: Vec<String>,
    history_length: usize,
    redirected: bool,
    /// The rest is gathered here, from this document and its frames.
    #[serde(skip)]
    frames: Vec<Frame>,
    #[serde(skip)]
    requests: Vec<SentRequest>,
    #[serde(skip)]
    lingering_frames: Vec<Frame>,
    #[serde(skip)]
    frame_lines: Vec<FrameLines>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Item {
    Text {
        text: String,
        /// See [`Line::pattern`].
        pattern: Option<String>,
    },
    Control(Box<Control>),
    Frame(FrameElement),
}

#[derive(Deserialize)]
struct Control {
    id: u64,
    role: String,
    name: String,
    state: ControlState,
    focused: bool,
    #[serde(rename = "pattern")]
    name_pattern: Option<String>,
    #[serde(rename = "box")]
    bounds: Bounds,
    /// Where a pointer reaches it.
    points: Vec<Point>,
    #[serde(skip)]
    path: Option<Arc<FramePath>>,
}

#[derive(Clone, Copy, Deserialize)]
struct FrameElement {
    id: u64,
    /// Where the frame's viewport lies, and the part of that which shows.
    content: Bounds,
    clip: Bounds,
}

pub(super) async fn probe_tab(driver: &TabDriver, purpose: Purpose) -> Result<ProbedDocument> {
    probe_document(driver, driver.top_path(), [0.0, 0.0, 1.0, 1.0], purpose).await
}

fn probe_document(
    driver: &TabDriver,
    path: FramePath,
    part: VisiblePart,
    purpose: Purpose,
) -> BoxFuture<'_, Result<ProbedDocument>> {
    Box::pin(async move {
        let has_secrets = !driver.secrets().is_empty();
        let mut document = observe(driver, &path.frame, part, purpose).await?;
        document.requests = SentRequest::read_log(&document.sent, document.document, &document.url);
        if document.lingering {
            document.lingering_frames.push(path.frame.clone());
        }
        let masks = secret_boxes(driver, &path.frame, &document.runs).await?;
        document.masks.extend(masks);

        let frames = document.lines.iter().filter_map(|item| match item {
            Item::Frame(element) => Some(timeout(
                FRAME_LIMIT,
                probe_frame(driver, &path, *element, purpose),
            )),
            _ => None,
        });
        let mut children = join_all(frames).await.into_iter();
        let path = Arc::new(path);
        for item in std::mem::take(&mut document.lines) {
            match item {
                Item::Text { .. } => document.lines.push(item),
                Item::Control(mut control) => {
                    control.path = Some(path.clone());
                    document.lines.push(Item::Control(control));
                }
                Item::Frame(element) => {
                    let child = children.next().and_then(|child| child.ok()?.ok());
                    document.add_frame(element, child, has_secrets);
                }
            }
        }
        Ok(document)
    })
}

/// One document without its frames, with its closed shadow roots opened.
async fn observe(
    driver: &TabDriver,
    frame: &Frame,
    part: VisiblePart,
    purpose: Purpose,
) -> Result<ProbedDocument> {
    let request = json!({
        "part": part,
        "runs": !driver.secrets().is_empty(),
        "baseline": purpose == Purpose::Baseline,
    });
    let observe = || driver.probe_unwatched::<ProbedDocument>(frame, "observe", request.clone());
    let mut document = observe().await?;
    for _ in 0..DEEPEST_CLOSED_ROOT {
        if !document.has_unchecked_hosts || !driver.browser.reveal_roots(frame).await? {
            break;
        }
        document = observe().await?;
    }
    Ok(document)
}

/// What a frame shows, in its owner's coordinates. None if it is too small to matter.
async fn probe_frame(
    driver: &TabDriver,
    owner: &FramePath,
    element: FrameElement,
    purpose: Purpose,
) -> Result<Option<ProbedDocument>> {
    let FrameElement { id, content, clip } = element;
    if clip[2] < SMALLEST_FRAME || clip[3] < SMALLEST_FRAME {
        return Ok(None);
    }
    if owner.depth() >= DEEPEST_FRAME {
        let mut document = ProbedDocument::default();
        document.remark(format!(
            "(a frame that is not read: frames over {DEEPEST_FRAME} deep are left out)"
        ));
        return Ok(Some(document));
    }
    let [x, y, width, height] = content;
    let part = [
        (clip[0] - x) / width,
        (clip[1] - y) / height,
        (clip[0] + clip[2] - x) / width,
        (clip[1] + clip[3] - y) / height,
    ];
    let path = driver.enter_frame(owner, id).await?;
    let frame = path.frame.clone();
    let mut document = probe_document(driver, path, part, purpose)
        .await
        .inspect_err(|_| driver.forget_frame(id))?;
    document.frames.push(frame);
    document.move_boxes_into(content);

    let points: Vec<_> = document
        .controls_mut()
        .flat_map(|control| control.points.clone())
        .collect();
    if !points.is_empty() {
        let request = json!({ "id": id, "size": document.size, "points": points });
        let projected: ProjectedPoints = driver
            .probe_unwatched(&owner.frame, "throughFrame", request)
            .await?;
        document.keep_reachable(projected.points);
    }
    Ok(Some(document))
}

impl ProbedDocument {
    fn controls_mut(&mut self) -> impl Iterator<Item = &mut Control> {
        self.lines.iter_mut().filter_map(|item| match item {
            Item::Control(control) => Some(&mut **control),
            _ => None,
        })
    }

    pub(super) fn texts_mut(&mut self) -> Vec<&mut String> {
        let texts = self.lines.iter_mut().filter_map(|item| match item {
            Item::Text { text, .. } => Some(text),
            _ => None,
        });
        texts.collect()
    }

    /// Adds a line of our own.
    fn remark(&mut self, text: String) {
        self.lines.push(Item::Text {
            text,
            pattern: None,
        });
    }

    /// Turns this frame's boxes into its owner's, in which its viewport lies at `content`.
    fn move_boxes_into(&mut self, content: Bounds) {
        let [x, y, width, height] = content;
        let scale_x = width / self.size.0.max(1.0);
        let scale_y = height / self.size.1.max(1.0);
        let outward = |bounds: &mut Bounds| {
            let [left, top, across, down] = *bounds;
            *bounds = [
                x + left * scale_x,
                y + top * scale_y,
                across * scale_x,
                down * scale_y,
            ];
        };
        self.masks.iter_mut().for_each(outward);
        self.drawn_areas.iter_mut().for_each(outward);
        self.text_over_drawn_areas.iter_mut().for_each(outward);
        self.controls_mut()
            .for_each(|control| outward(&mut control.bounds));
    }

    /// Takes the controls' points as the owner sees them, in order, and drops the controls that it
    /// covers.
    fn keep_reachable(&mut self, projected: Vec<Option<Point>>) {
        let mut projected = projected.into_iter();
        for control in self.controls_mut() {
            control.points = projected
                .by_ref()
                .take(control.points.len())
                .flatten()
                .collect();
        }
        self.lines
            .retain(|item| !matches!(item, Item::Control(control) if control.points.is_empty()));
    }

    /// `child` is None if the frame could not be read, and holds None if it is too small to matter.
    fn add_frame(&mut self, element: FrameElement, child: Option<Option<Self>>, has_secrets: bool) {
        let first = self.lines.len();
        let mut document = 0;
        match child {
            Some(Some(child)) => {
                document = child.document;
                self.append(child);
            }
            Some(None) => {}
            None => {
                // What cannot be read may show anything.
                self.masks.extend(has_secrets.then_some(element.clip));
                self.drawn_areas.push(element.clip);
                self.remark("(a frame that could not be read)".into());
            }
        }
        self.frame_lines.push(FrameLines {
            document,
            lines: first..self.lines.len(),
        });
    }

    fn append(&mut self, child: Self) {
        self.requests.extend(child.requests);
        self.lingering_frames.extend(child.lingering_frames);
        self.own_changes.extend(child.own_changes);
        self.lines.extend(child.lines);
        self.prose.extend(["\n", &child.prose]);
        if let Some(ScrollRoom { above, below, .. }) = child.scroll_room
            && above + below > 0
        {
            self.remark(format!(
                "(this frame scrolls: {above}px above, {below}px below)"
            ));
        }
        self.masks.extend(child.masks);
        self.frames.extend(child.frames);
        self.drawn_areas.extend(child.drawn_areas);
        self.text_over_drawn_areas
            .extend(child.text_over_drawn_areas);
        self.busy |= child.busy;
    }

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
            probed: Some(ProbedPage {
                id: self.document,
                history_length: self.history_length,
                redirected: self.redirected,
            }),
            ..PageSnapshot::default()
        };
        for (at, item) in self.lines.into_iter().enumerate() {
            let frame = self
                .frame_lines
                .iter()
                .position(|frame| frame.lines.contains(&at));
            match item {
                Item::Text { text, pattern } => {
                    let words = one_line(&text);
                    let pattern = pattern.unwrap_or_else(|| words.clone());
                    snapshot.lines.push(Line {
                        words,
                        pattern,
                        mark: None,
                        focused: false,
                        frame,
                    });
                }
                Item::Control(_) if snapshot.marks.len() == MOST_MARKS => snapshot.unmarked += 1,
                Item::Control(control) => control.add_to(&mut snapshot, frame),
                Item::Frame(_) => {}
            }
        }
        snapshot
    }
}

impl Control {
    fn add_to(self, snapshot: &mut PageSnapshot, frame: Option<usize>) {
        let Some(path) = self.path else { return };
        let id = snapshot.next_number();
        let state = self.state.to_string();
        let line = |name: &str| {
            format!("{} {} {state}", self.role, quote(name))
                .trim_end()
                .to_owned()
        };
        snapshot.lines.push(Line {
            words: line(&self.name),
            pattern: line(self.name_pattern.as_ref().unwrap_or(&self.name)),
            mark: Some(id),
            focused: self.focused,
            frame,
        });
        let target = Target {
            path,
            element: self.id,
            name: self.name.clone(),
            state: self.state,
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
