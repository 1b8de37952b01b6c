//! The page layer's one way into the browser: calls to the probe and input, for the current tab.
//!
//! A call is watched unless its name says otherwise, so none can wait for ever. The driver knows
//! nothing of snapshots or actions.

mod frames;
mod notices;
mod tabs;
mod watchdog;

use std::sync::Arc;
use std::time::Duration;

pub(super) use frames::{DEEPEST_FRAME, FRAME_LIMIT, ProjectedPoints};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::timeout;
pub(super) use watchdog::PROMPTLY;

use self::frames::FrameCache;
use self::notices::Notices;
use self::tabs::Tabs;
use self::watchdog::{HANG, Watchdog};
use super::error::{PageResult, unless_interrupted};
use super::refusal::ProbeRefusal;
use super::target::FramePath;
use crate::browser::{
    self, Browser, BrowserError, Dialog, Frame, Input, LONGEST_PROBE_CALL, SharedBrowserState, Tab,
};
use crate::policy::{Policy, Secrets};
use crate::types::error::Result;
use crate::types::text::mend_surrogates;

/// A screenshot that was asked for just as the page changed process never comes.
const SCREENSHOT_AGAIN: Duration = Duration::from_secs(3);

pub(super) struct TabDriver {
    pub browser: Arc<dyn Browser>,
    pub policy: Arc<Policy>,
    pub tabs: Tabs,
    pub notices: Notices,
    frames: FrameCache,
}

/// An answer of the probe, or its reason for giving none.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum ProbeReply<T> {
    Refused { refusal: ProbeRefusal },
    Answered(T),
}

impl<T> ProbeReply<T> {
    pub(super) fn answer(self) -> PageResult<T> {
        match self {
            Self::Refused { refusal } => Err(refusal.into()),
            Self::Answered(answer) => Ok(answer),
        }
    }
}

impl TabDriver {
    pub(super) fn new(browser: Arc<dyn Browser>, policy: Arc<Policy>) -> Self {
        Self {
            tabs: Tabs::new(browser.clone()),
            notices: Notices::default(),
            frames: FrameCache::default(),
            browser,
            policy,
        }
    }

    /// One that stays in this tab, whatever others open or ask.
    pub(super) fn pinned_to(tab: String, browser: Arc<dyn Browser>, policy: Arc<Policy>) -> Self {
        let mut driver = Self::new(browser, policy);
        driver.tabs.pin(tab);
        driver
    }

    pub(super) fn state(&self) -> &SharedBrowserState {
        self.browser.shared_state()
    }

    pub(super) fn secrets(&self) -> &Secrets {
        &self.policy.secrets
    }

    /// The id of the current tab.
    pub(super) fn tab(&self) -> &str {
        self.tabs.current()
    }

    /// Reads what the browser has reported of the current tab. None if that has closed.
    pub(super) fn read_tab<T>(&self, read: impl FnOnce(&Tab) -> T) -> Option<T> {
        self.state().read(|state| state.tab(self.tab()).map(read))
    }

    pub(super) fn top_frame(&self) -> Frame {
        Frame::top(self.tab())
    }

    pub(super) fn top_path(&self) -> FramePath {
        FramePath::top(self.top_frame())
    }

    pub(super) fn is_navigating(&self) -> bool {
        self.read_tab(|tab| tab.navigating).unwrap_or(false)
    }

    /// The dialog that waits for a decision in the current tab.
    pub(super) fn open_dialog(&self) -> Option<Dialog> {
        let dialog = self.read_tab(|tab| tab.dialog.clone())?;
        dialog.filter(Dialog::needs_decision)
    }

    /// Goes to a tab that has opened, or leaves one that has closed. True if it did either.
    pub(super) async fn follow_tabs(&mut self) -> Result<bool> {
        let Some(notice) = self.tabs.follow().await? else {
            return Ok(false);
        };
        self.notices.add(notice);
        Ok(true)
    }

    fn watchdog(&self) -> Watchdog<'_> {
        Watchdog {
            browser: &*self.browser,
            tab: self.tab(),
            notices: &self.notices,
            writes: &self.policy.writes,
        }
    }

    pub(super) async fn watched<T>(
        &self,
        call: impl Future<Output = browser::Result<T>>,
    ) -> PageResult<T> {
        self.watchdog().watch(HANG, call).await
    }

    /// Calls a method of the probe in a frame.
    pub(super) async fn probe<T: DeserializeOwned>(
        &self,
        frame: &Frame,
        method: &str,
        request: Value,
    ) -> PageResult<T> {
        self.watched(self.probe_unwatched(frame, method, request))
            .await
    }

    /// The same, for work that grows with the whole document or with a file.
    pub(super) async fn probe_patiently<T: DeserializeOwned>(
        &self,
        frame: &Frame,
        method: &str,
        request: Value,
    ) -> PageResult<T> {
        // A page that hangs already is not waited for that long.
        self.probe::<Value>(frame, "ping", Value::Null).await?;
        let call = self.probe_unwatched(frame, method, request);
        self.watchdog().watch(LONGEST_PROBE_CALL, call).await
    }

    /// The same, for a frame that the work can do without. None if it fails or takes longer.
    pub(super) async fn probe_within<T: DeserializeOwned>(
        &self,
        limit: Duration,
        frame: &Frame,
        method: &str,
        request: Value,
    ) -> Option<T> {
        let call = self.probe_unwatched(frame, method, request);
        timeout(limit, call).await.ok()?.ok()
    }

    /// The same, for a caller that watches several calls as one.
    pub(super) async fn probe_unwatched<T: DeserializeOwned>(
        &self,
        frame: &Frame,
        method: &str,
        request: Value,
    ) -> browser::Result<T> {
        call_probe(&*self.browser, frame, method, request).await
    }

    /// Returns when the tab has drawn its next frame, or has moved on.
    pub(super) async fn next_frame(&self) -> PageResult<()> {
        let drawn = self
            .probe::<Value>(&self.top_frame(), "nextFrame", Value::Null)
            .await;
        unless_interrupted(drawn).map(drop)
    }

    /// Sends input to the current tab. Input that opens a dialog or closes the tab has arrived.
    pub(super) async fn send(&self, events: &[Input]) -> PageResult<()> {
        self.send_to(&self.top_frame(), events).await
    }

    /// The same, for input with text for the frame that has the focus.
    pub(super) async fn send_to(&self, focus: &Frame, events: &[Input]) -> PageResult<()> {
        let sent = self.watched(self.browser.input(focus, events)).await;
        unless_interrupted(sent).map(drop)
    }

    pub(super) async fn screenshot_unwatched(&self) -> browser::Result<Vec<u8>> {
        let again = async {
            tokio::time::sleep(SCREENSHOT_AGAIN).await;
            self.browser.screenshot(self.tab()).await
        };
        tokio::select! {
            first = self.browser.screenshot(self.tab()) => first,
            second = again => second,
        }
    }
}

/// Calls the probe, and reads its answer.
pub(super) async fn call_probe<T: DeserializeOwned>(
    browser: &dyn Browser,
    frame: &Frame,
    method: &str,
    request: Value,
) -> browser::Result<T> {
    // Only the method is logged: a request may hold a secret that is about to be typed.
    tracing::trace!(method, frame = frame.id, "calling the probe");
    let reply = browser.call(frame, method, &request.to_string()).await?;
    serde_json::from_str(&mend_surrogates(&reply))
        .map_err(|why| BrowserError::Refused(format!("the page gave an unreadable answer: {why}")))
}
