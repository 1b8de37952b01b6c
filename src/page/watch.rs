//! Every call into the browser, watched for what would keep it from ever returning: dialogs, crashes and hangs.

use std::cmp::Ordering;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout};

use super::Page;
use crate::browser;
use crate::browser::{BrowserError, BrowserState, DialogKind, Frame, Input};
use crate::types::error::Error;
use crate::types::text::{cut, mend_surrogates, one_line, quote};

/// A page that answers nothing for this long is hung.
const HANG: Duration = Duration::from_secs(12);
/// The same, for work that grows with the whole document or with a file.
const LONG_WORK: Duration = Duration::from_secs(110);
/// How long a server may take to start sending a page.
const SLOWEST_SERVER: Duration = Duration::from_secs(30);
/// The limit of what the browser does without the page's help.
pub(super) const PROMPTLY: Duration = Duration::from_secs(5);

pub(super) const CRASHED: &str = "the tab crashed";
pub(super) const ALERT: &str = "an alert said ";

pub(super) enum Fault {
    /// The action failed, for a reason that the model is told.
    Told(String),
    /// The document or the tab went away, or a dialog waits for an answer.
    Interrupted,
    /// The tab has to be replaced.
    Hung(&'static str),
    Fatal(Error),
}

pub(super) type Outcome<T> = Result<T, Fault>;

impl From<BrowserError> for Fault {
    fn from(error: BrowserError) -> Self {
        match error {
            BrowserError::Stale => Self::Interrupted,
            BrowserError::Timeout => Self::Hung("the page stopped answering"),
            BrowserError::Refused(why) => Self::Told(cut(&one_line(&why), 300).into()),
            BrowserError::Gone(_) => Self::Fatal(error.into()),
        }
    }
}

pub(super) fn told<T>(why: impl Into<String>) -> Outcome<T> {
    Err(Fault::Told(why.into()))
}

/// For what follows input: that the page moved on is no fault.
pub(super) fn unless_interrupted<T>(outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Err(Fault::Interrupted) => Ok(None),
        other => other.map(Some),
    }
}

/// The tab with a dialog that needs no decision, or the fault that ends the call.
fn alarm(state: &BrowserState, current: &str) -> Option<Outcome<String>> {
    if let Some(why) = &state.gone {
        return Some(Err(BrowserError::Gone(why.clone()).into()));
    }
    if let Some((tab, dialog)) = state
        .tabs
        .iter()
        .find_map(|tab| Some((tab, tab.dialog.as_ref()?)))
    {
        return Some(if dialog.needs_decision() {
            Err(Fault::Interrupted)
        } else {
            Ok(tab.id.clone())
        });
    }
    match state.tab(current) {
        None => Some(Err(Fault::Interrupted)),
        Some(tab) => tab.crashed.then_some(Err(Fault::Hung(CRASHED))),
    }
}

impl Page {
    pub(super) async fn watched<T>(
        &self,
        call: impl Future<Output = browser::Result<T>>,
    ) -> Outcome<T> {
        self.watched_for(HANG, call).await
    }

    async fn watched_for<T>(
        &self,
        patience: Duration,
        call: impl Future<Output = browser::Result<T>>,
    ) -> Outcome<T> {
        let shared_state = self.browser.shared_state();
        let current = &self.tabs.current;
        let began = Instant::now();
        let mut deadline = began + patience;
        let mut call = std::pin::pin!(call);
        loop {
            tokio::select! {
                biased;
                () = sleep_until(deadline) => {
                    // Calls are held back while a page is on its way, and while a huge one is laid out.
                    let loading = shared_state.read(|state| state.tab(current).is_some_and(|tab| tab.navigating || tab.unseen));
                    deadline = match deadline.cmp(&(began + SLOWEST_SERVER)) {
                        Ordering::Less if loading => began + SLOWEST_SERVER,
                        Ordering::Equal if self.is_navigating() => self.stop_loading().await + PROMPTLY,
                        _ => return Err(BrowserError::Timeout.into()),
                    };
                }
                tab = shared_state.until(|state| alarm(state, current)) => self.accept_dialog(&tab?).await,
                result = &mut call => return Ok(result?),
            }
        }
    }

    pub(super) fn is_navigating(&self) -> bool {
        self.browser.shared_state().read(|state| {
            state
                .tab(&self.tabs.current)
                .is_some_and(|tab| tab.navigating)
        })
    }

    async fn stop_loading(&self) -> Instant {
        let _ = timeout(PROMPTLY, self.browser.stop_loading(&self.tabs.current)).await;
        let why = format!("the server sent nothing in {} s", SLOWEST_SERVER.as_secs());
        self.browser
            .shared_state()
            .write_tab(&self.tabs.current, |tab| {
                (tab.navigating, tab.load_error) = (false, Some(why))
            });
        Instant::now()
    }

    async fn accept_dialog(&self, tab: &str) {
        // Taking it off the board keeps a second watcher from answering the dialog that comes next.
        let mut taken = None;
        self.browser
            .shared_state()
            .write_tab(tab, |tab| taken = tab.dialog.take());
        let Some(dialog) = taken else { return };
        self.notice(match dialog.kind {
            DialogKind::BeforeUnload => {
                "the page warned that changes may be lost, and was left".into()
            }
            _ => format!("{ALERT}{}", quote(&cut(&dialog.message, 500))),
        });
        let _ = timeout(PROMPTLY, self.browser.answer_dialog(tab, true, None)).await;
    }

    /// Calls the probe, unwatched.
    pub(super) async fn call<T: DeserializeOwned>(
        &self,
        frame: &Frame,
        method: &str,
        request: Value,
    ) -> browser::Result<T> {
        let reply = self
            .browser
            .call(frame, method, &request.to_string())
            .await?;
        serde_json::from_str(&mend_surrogates(&reply)).map_err(|why| {
            BrowserError::Refused(format!("the page gave an unreadable answer: {why}"))
        })
    }

    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        frame: &Frame,
        method: &str,
        request: Value,
    ) -> Outcome<T> {
        self.watched(self.call(frame, method, request)).await
    }

    pub(super) async fn ask_patiently<T: DeserializeOwned>(
        &self,
        frame: &Frame,
        method: &str,
        request: Value,
    ) -> Outcome<T> {
        self.watched_for(LONG_WORK, self.call(frame, method, request))
            .await
    }

    /// Sends input to the current tab. Input that opens a dialog or closes the tab has arrived.
    pub(super) async fn send(&self, events: &[Input]) -> Outcome<()> {
        self.send_to(&self.top(), events).await
    }

    /// The same, for input with text for the frame that has the focus.
    pub(super) async fn send_to(&self, focus: &Frame, events: &[Input]) -> Outcome<()> {
        unless_interrupted(self.watched(self.browser.input(focus, events)).await).map(drop)
    }
}
