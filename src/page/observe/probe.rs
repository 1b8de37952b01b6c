//! Runs the probe in a document and in the frames it shows, and joins what they saw in reading
//! order.
//!
//! All boxes and points that come out are in the tab's viewport.

use std::sync::Arc;

use futures_util::future::{BoxFuture, join_all};
use serde_json::json;
use tokio::time::timeout;

use super::answer::{Control, FrameElement, FrameLines, Item, ProbedDocument, UnmarkedLine};
use super::mask::secret_boxes;
use super::snapshot::Layer;
use crate::browser::{Frame, Result};
use crate::page::driver::{DEEPEST_FRAME, FRAME_LIMIT, ProjectedPoints, TabDriver};
use crate::page::geometry::{Bounds, Point};
use crate::page::target::FramePath;
use crate::types::control_state::ScrollRoom;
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
        for event in &mut document.events {
            event.document = document.document;
        }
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
    let FrameElement {
        id, content, clip, ..
    } = element;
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
        let out_of_view = self.beyond.iter_mut().flat_map(|rest| &mut rest.lines);
        let out_of_view = out_of_view.filter_map(|line| match line {
            UnmarkedLine::Text { text } => Some(text),
            UnmarkedLine::Control { .. } => None,
        });
        texts.chain(out_of_view).collect()
    }

    /// Adds a line of our own.
    fn remark(&mut self, text: String) {
        self.lines.push(Item::Text {
            text,
            pattern: None,
            recorded: None,
            touched: false,
            layer: Layer::Page,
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
        // A frame in a dialog, or behind one, is so with all that it shows.
        if element.layer != Layer::Page {
            for item in &mut self.lines[first..] {
                match item {
                    Item::Text { layer, .. } => *layer = element.layer,
                    Item::Control(control) => control.layer = element.layer,
                    Item::Frame(_) => {}
                }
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
        self.events.extend(child.events);
        self.selection = self.selection.take().or(child.selection);
        self.restyled = self.restyled.take().or(child.restyled);
        self.dialog = self.dialog.or(child.dialog);
        for mut rest in child.beyond {
            rest.in_frame = true;
            self.beyond.push(rest);
        }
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
}
