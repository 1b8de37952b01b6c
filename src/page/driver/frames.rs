//! Reaching the frames of a tab: entering one, asking all, and carrying points out of one.
//!
//! A frame that fails or is slow is left out. Only the tab's own frame can fail a call.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::TabDriver;
use crate::browser::{self, BrowserError, Frame};
use crate::page::error::PageResult;
use crate::page::geometry::{Bounds, Point};
use crate::page::refusal::{Cover, Refusal};
use crate::page::target::{FramePath, Target};
use crate::sys::lock;
use crate::types::control_state::ControlState;

/// A frame that takes longer is left out, so that a hung advertisement does not hold up the page.
pub(in crate::page) const FRAME_LIMIT: Duration = Duration::from_secs(3);
pub(in crate::page) const DEEPEST_FRAME: usize = 8;
const MOST_FRAMES: usize = 50;
const MOST_CACHED: usize = 1000;

/// The frame that each frame element shows, since finding that out takes round trips.
#[derive(Default)]
pub(super) struct FrameCache(Mutex<HashMap<u64, Frame>>);

/// Points of a frame as its owner sees them.
#[derive(Deserialize)]
pub(in crate::page) struct ProjectedPoints {
    /// One that is covered there is None.
    pub points: Vec<Option<Point>>,
    /// Of the owner's viewport.
    pub size: Point,
    pub cover: Cover,
}

/// An element that was brought into view, and that the probe now remembers as a control.
#[derive(Deserialize)]
pub(in crate::page) struct Pinned {
    /// The control's, if the element is only its label.
    id: u64,
    pub role: String,
    pub name: String,
    pub state: ControlState,
    #[serde(rename = "box")]
    pub bounds: Bounds,
    /// It had to be scrolled to.
    pub scrolls: bool,
}

#[derive(Deserialize)]
struct FrameAnswer<T> {
    found: T,
    /// The frame elements in that frame.
    frames: Vec<u64>,
}

impl TabDriver {
    /// The path to the frame that an element shows. The caller supplies the deadline.
    pub(in crate::page) async fn enter_frame(
        &self,
        owner: &FramePath,
        element: u64,
    ) -> browser::Result<FramePath> {
        let cached = lock(&self.frames.0).get(&element).cloned();
        let frame = match cached {
            Some(frame) => frame,
            None => self
                .browser
                .child_frame(&owner.frame, element)
                .await?
                .ok_or(BrowserError::Stale)?,
        };
        let mut cache = lock(&self.frames.0);
        if cache.len() > MOST_CACHED {
            cache.clear();
        }
        cache.insert(element, frame.clone());
        Ok(owner.child(element, frame))
    }

    /// For an element that was moved, and so shows a new frame.
    pub(in crate::page) fn forget_frame(&self, element: u64) {
        lock(&self.frames.0).remove(&element);
    }

    /// The paths to those of the elements' frames that can be entered.
    pub(in crate::page) async fn child_frames(
        &self,
        owner: &FramePath,
        elements: &[u64],
    ) -> Vec<FramePath> {
        let mut children = Vec::new();
        if owner.depth() >= DEEPEST_FRAME {
            return children;
        }
        for element in elements {
            if let Ok(Ok(child)) = timeout(FRAME_LIMIT, self.enter_frame(owner, *element)).await {
                children.push(child);
            }
        }
        children
    }

    /// Calls a method of the probe in every frame, in view or not. The tab's own answer comes
    /// first.
    pub(in crate::page) async fn probe_all_frames<T: DeserializeOwned>(
        &self,
        method: &str,
        request: Value,
    ) -> PageResult<Vec<(FramePath, T)>> {
        let request = json!({ "method": method, "request": request });
        let mut answers = Vec::new();
        let mut queue = VecDeque::from([self.top_path()]);
        while answers.len() < MOST_FRAMES
            && let Some(path) = queue.pop_front()
        {
            let answer = if path.depth() == 0 {
                Some(
                    self.probe_patiently(&path.frame, "callAndListFrames", request.clone())
                        .await?,
                )
            } else {
                self.probe_within(
                    FRAME_LIMIT * 3,
                    &path.frame,
                    "callAndListFrames",
                    request.clone(),
                )
                .await
            };
            let Some(FrameAnswer { found, mut frames }) = answer else {
                continue;
            };
            frames.truncate(MOST_FRAMES);
            queue.extend(self.child_frames(&path, &frames).await);
            answers.push((path, found));
        }
        Ok(answers)
    }

    /// Scrolls the documents around a frame so that it is in view.
    pub(in crate::page) async fn scroll_to_frame(&self, path: &FramePath) -> PageResult<()> {
        for (owner, element) in path.owners.iter().rev() {
            self.probe::<Value>(owner, "showFrame", json!({ "id": element }))
                .await?;
        }
        Ok(())
    }

    /// Brings an element that has no mark into view, as a target for any action.
    pub(in crate::page) async fn pin(
        &self,
        path: &FramePath,
        element: u64,
    ) -> PageResult<(Target, Pinned)> {
        self.scroll_to_frame(path).await?;
        let pinned: Option<Pinned> = self
            .probe(&path.frame, "pin", json!({ "id": element }))
            .await?;
        let pinned = pinned.ok_or(Refusal::ControlLeft)?;
        let target = Target {
            path: Arc::new(path.clone()),
            element: pinned.id,
            name: pinned.name.clone(),
            state: pinned.state.clone(),
            signature: None,
            drawn: None,
        };
        Ok((target, pinned))
    }

    /// Points of a frame whose viewport has this size, as they lie in the tab's viewport.
    pub(in crate::page) async fn project(
        &self,
        path: &FramePath,
        points: Vec<Option<Point>>,
        size: Point,
    ) -> PageResult<ProjectedPoints> {
        let mut projected = ProjectedPoints {
            points,
            size,
            cover: Cover::default(),
        };
        for (owner, element) in path.owners.iter().rev() {
            let request =
                json!({ "id": element, "size": projected.size, "points": projected.points });
            projected = self.probe(owner, "throughFrame", request).await?;
            if projected.points.iter().all(Option::is_none) {
                break;
            }
        }
        Ok(projected)
    }
}
