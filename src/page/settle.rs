//! Waiting for what an action caused: navigation, requests, short timers and animations. Never for a fixed time.

use std::time::Duration;

use futures_util::future::{join, join_all};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use super::Page;
use super::probe::FRAME_LIMIT;
use super::watch::{Fault, Outcome, unless_interrupted};
use crate::browser::{BrowserState, Frame};

/// The longest wait for one document.
const CAP: Duration = Duration::from_secs(6);
/// The longest wait for one script, style sheet or frame.
const LONGEST_LOAD: Duration = Duration::from_secs(3);
/// Redirects by script, and waves of loads that start further loads.
const MOST_ROUNDS: usize = 8;

/// What the frame that was acted in saw of the action.
#[derive(Default, Deserialize)]
pub(super) struct Settled {
    pub verdict: Option<Verdict>,
    /// The file input whose chooser would have opened.
    pub chooser: Option<u64>,
    /// A link to save a file was clicked.
    download: bool,
    unfinished: bool,
}

#[derive(Deserialize)]
pub(super) struct Verdict {
    /// None if no pointer event reached the document.
    pub landed: Option<bool>,
    pub cover: String,
}

impl Page {
    /// The frames besides `main` that may react to an action.
    fn other_frames(&self, main: &Frame) -> Vec<Frame> {
        let visible = self
            .view
            .frames
            .iter()
            .filter(|frame| frame.tab == self.tabs.current)
            .cloned();
        std::iter::once(self.top())
            .chain(visible)
            .filter(|frame| frame != main)
            .collect()
    }

    /// Tells the frames besides `main` that an action begins, so that they follow what it causes.
    pub(super) async fn begin_beside(&self, main: &Frame) {
        let frames = self.other_frames(main);
        join_all(
            frames
                .iter()
                .map(|frame| timeout(FRAME_LIMIT, self.call::<Value>(frame, "begin", Value::Null))),
        )
        .await;
    }

    pub(super) async fn begin(&self) -> Outcome<()> {
        let top = self.top();
        join(
            self.ask::<Value>(&top, "begin", Value::Null),
            self.begin_beside(&top),
        )
        .await
        .0
        .map(drop)
    }

    pub(super) async fn settle(&mut self, acted_in: Option<&Frame>) -> Outcome<Settled> {
        let began = Instant::now();
        let settled = self.settle_rounds(acted_in).await;
        self.waited += began.elapsed();
        settled
    }

    async fn settle_rounds(&mut self, acted_in: Option<&Frame>) -> Outcome<Settled> {
        let mut first = None;
        let mut deadline = Instant::now() + CAP;
        self.overdue = true;
        for round in 0..MOST_ROUNDS {
            if self.is_navigating() {
                let arrived = |state: &BrowserState| {
                    state
                        .tab(&self.tabs.current)
                        .filter(|tab| !tab.navigating)
                        .map(|_| Ok(()))
                };
                unless_interrupted(
                    self.watched(self.browser.shared_state().until(arrived))
                        .await,
                )?;
                deadline = Instant::now() + CAP;
            }
            let main = acted_in
                .filter(|_| round == 0)
                .cloned()
                .unwrap_or_else(|| self.top());
            let settled = self.settle_frames(&main, deadline).await?;
            let unfinished = settled.as_ref().is_some_and(|settled| settled.unfinished);
            let again =
                settled.is_none() || self.await_loads(deadline).await || self.is_navigating();
            first.get_or_insert(settled.unwrap_or_default());
            let moved = self.follow_tabs().await.map_err(Fault::Fatal)?;
            if self.open_dialog().is_some()
                || !(again || moved)
                || (Instant::now() >= deadline && !self.is_navigating())
            {
                self.overdue = unfinished || Instant::now() >= deadline;
                break;
            }
        }
        let first = first.unwrap_or_default();
        self.await_downloads(first.download).await;
        Ok(first)
    }

    /// None if the document went away meanwhile.
    async fn settle_frames(&self, main: &Frame, deadline: Instant) -> Outcome<Option<Settled>> {
        let left = deadline.saturating_duration_since(Instant::now());
        let request = json!({ "capMs": left.as_millis() as u64 });
        let others = self.other_frames(main);
        let others = others.iter().map(|frame| {
            timeout(
                left + Duration::from_millis(500),
                self.call::<Value>(frame, "settle", request.clone()),
            )
        });
        let all = async {
            join(self.call(main, "settle", request.clone()), join_all(others))
                .await
                .0
        };
        unless_interrupted(self.watched(all).await)
    }

    /// True if there were loads to wait for.
    async fn await_loads(&self, deadline: Instant) -> bool {
        let patience = |state: &BrowserState| {
            let loads = state
                .tab(&self.tabs.current)
                .filter(|tab| tab.dialog.is_none())?
                .loads
                .values();
            loads
                .map(|began| *began + LONGEST_LOAD)
                .max()
                .filter(|until| *until > Instant::now())
        };
        let Some(until) = self.browser.shared_state().read(patience) else {
            return false;
        };
        let _ = timeout_at(
            until.min(deadline),
            self.browser
                .shared_state()
                .until(|state| patience(state).is_none().then_some(())),
        )
        .await;
        true
    }
}
