//! Runs the probe in a document and in the frames it shows, and joins what they saw in reading order.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;

use super::Page;
use super::view::{Extent, Place};
use crate::browser::{BrowserError, Frame, Result};
use crate::sys::lock;

/// A frame that takes longer is left out, so that a hung advertisement does not hold up the page.
pub(super) const FRAME_LIMIT: Duration = Duration::from_secs(3);
pub(super) const DEEPEST_FRAME: usize = 8;

pub(super) type Point = (f64, f64);
/// `[x, y, width, height]`
pub(super) type Bounds = [f64; 4];

#[derive(Default, Deserialize)]
pub(super) struct Seen {
    pub document: u64,
    pub url: String,
    pub title: String,
    pub status: u16,
    pub size: Point,
    pub extent: Option<Extent>,
    pub busy: bool,
    pub blind: Vec<Bounds>,
    pub captions: Vec<Bounds>,
    suspects: bool,
    pub lines: Vec<Item>,
    /// The text in view as it runs, through the controls in it.
    pub prose: String,
    /// All the text that is drawn, if the run has secrets.
    pub runs: Vec<String>,
    pub masks: Vec<Bounds>,
    #[serde(skip)]
    pub frames: Vec<Frame>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Item {
    Text {
        text: String,
        steady: Option<String>,
    },
    Control(Control),
    Frame {
        id: u64,
        content: Bounds,
        clip: Bounds,
    },
}

#[derive(Deserialize)]
pub(super) struct Control {
    pub id: u64,
    pub role: String,
    pub name: String,
    pub state: String,
    pub focused: bool,
    pub steady: Option<String>,
    #[serde(rename = "box")]
    pub bounds: Bounds,
    points: Vec<Point>,
    #[serde(skip)]
    pub place: Option<Arc<Place>>,
}

/// Points of a frame as its owner sees them. One that is covered there is None.
#[derive(Deserialize)]
pub(super) struct Carried {
    pub points: Vec<Option<Point>>,
    pub size: Point,
    pub cover: String,
}

impl Page {
    /// `part` is what shows of this document's viewport: left, top, right and bottom, as fractions.
    pub(super) fn probe(&self, place: Place, part: [f64; 4]) -> BoxFuture<'_, Result<Seen>> {
        Box::pin(async move {
            let observe = || {
                self.call::<Seen>(
                    &place.frame,
                    "observe",
                    json!({ "part": part, "runs": !self.policy.secrets.is_empty() }),
                )
            };
            let mut seen = observe().await?;
            for _nested in 0..8 {
                if !seen.suspects || !self.browser.reveal_roots(&place.frame).await? {
                    break;
                }
                seen = observe().await?;
            }
            let secrets = self.masks_in(&place.frame, &seen).await?;
            seen.masks.extend(secrets);
            let inner = seen.lines.iter().filter_map(|line| match *line {
                Item::Frame { id, content, clip } => Some(timeout(
                    FRAME_LIMIT,
                    self.probe_frame(&place, id, content, clip),
                )),
                _ => None,
            });
            let mut inner = join_all(inner).await.into_iter();
            let place = Arc::new(place);
            for line in std::mem::take(&mut seen.lines) {
                match line {
                    Item::Text { .. } => seen.lines.push(line),
                    Item::Control(control) => seen.lines.push(Item::Control(Control {
                        place: Some(place.clone()),
                        ..control
                    })),
                    Item::Frame { clip, .. } => {
                        let child = inner.next().and_then(|child| child.ok()?.ok());
                        // What cannot be read may show anything.
                        seen.masks.extend(
                            (child.is_none() && !self.policy.secrets.is_empty()).then_some(clip),
                        );
                        seen.blind.extend(child.is_none().then_some(clip));
                        seen.take_in(child);
                    }
                }
            }
            Ok(seen)
        })
    }

    pub(super) async fn enter(&self, place: &Place, element: u64) -> Result<Place> {
        let known = lock(&self.frames).get(&element).cloned();
        let frame = match known {
            Some(frame) => frame,
            None => self
                .browser
                .child_frame(&place.frame, element)
                .await?
                .ok_or(BrowserError::Stale)?,
        };
        let mut frames = lock(&self.frames);
        if frames.len() > 1000 {
            frames.clear();
        }
        frames.insert(element, frame.clone());
        Ok(place.inner(element, frame))
    }

    /// What a frame shows, in its owner's coordinates. None if it is too small to matter.
    async fn probe_frame(
        &self,
        owner: &Place,
        element: u64,
        content: Bounds,
        clip: Bounds,
    ) -> Result<Option<Seen>> {
        if clip[2] < 4.0 || clip[3] < 4.0 {
            return Ok(None);
        }
        if owner.owners.len() >= DEEPEST_FRAME {
            let mut seen = Seen::default();
            seen.note(format!(
                "(a frame that is not read: frames over {DEEPEST_FRAME} deep are left out)"
            ));
            return Ok(Some(seen));
        }
        let [x, y, width, height] = content;
        let part = [
            (clip[0] - x) / width,
            (clip[1] - y) / height,
            (clip[0] + clip[2] - x) / width,
            (clip[1] + clip[3] - y) / height,
        ];
        let place = self.enter(owner, element).await?;
        let frame = place.frame.clone();
        // An element that was moved shows a new frame.
        let mut seen = self
            .probe(place, part)
            .await
            .inspect_err(|_| drop(lock(&self.frames).remove(&element)))?;
        seen.frames.push(frame);

        let scale = (width / seen.size.0.max(1.0), height / seen.size.1.max(1.0));
        let outward = |[left, top, across, down]: Bounds| {
            [
                x + left * scale.0,
                y + top * scale.1,
                across * scale.0,
                down * scale.1,
            ]
        };
        seen.masks = seen.masks.into_iter().map(outward).collect();
        seen.blind = seen.blind.into_iter().map(outward).collect();
        seen.captions = seen.captions.into_iter().map(outward).collect();
        let points: Vec<_> = seen
            .controls()
            .flat_map(|control| control.points.clone())
            .collect();
        if !points.is_empty() {
            let request = json!({ "id": element, "size": seen.size, "points": points });
            let mut carried = self
                .call::<Carried>(&owner.frame, "throughFrame", request)
                .await?
                .points
                .into_iter();
            for control in seen.controls() {
                control.points = carried
                    .by_ref()
                    .take(control.points.len())
                    .flatten()
                    .collect();
                control.bounds = outward(control.bounds);
            }
            seen.lines.retain(
                |line| !matches!(line, Item::Control(control) if control.points.is_empty()),
            );
        }
        Ok(Some(seen))
    }
}

impl Seen {
    fn controls(&mut self) -> impl Iterator<Item = &mut Control> {
        self.lines.iter_mut().filter_map(|line| {
            if let Item::Control(control) = line {
                Some(control)
            } else {
                None
            }
        })
    }

    fn note(&mut self, text: String) {
        self.lines.push(Item::Text { text, steady: None });
    }

    /// Adds a frame's lines, or says that it could not be read.
    fn take_in(&mut self, frame: Option<Option<Self>>) {
        match frame {
            None => self.note("(a frame that could not be read)".into()),
            Some(None) => {}
            Some(Some(child)) => {
                self.lines.extend(child.lines);
                self.prose.extend(["\n", &child.prose]);
                if let Some(Extent { above, below, .. }) = child
                    .extent
                    .filter(|extent| extent.above + extent.below > 0)
                {
                    self.note(format!(
                        "(this frame scrolls: {above}px above, {below}px below)"
                    ));
                }
                self.masks.extend(child.masks);
                self.frames.extend(child.frames);
                self.blind.extend(child.blind);
                self.captions.extend(child.captions);
                self.busy |= child.busy;
            }
        }
    }
}
