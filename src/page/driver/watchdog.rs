//! Watches a call into the browser for what would keep it from ever returning: dialogs, crashes and
//! hangs.
//!
//! A dialog that needs no decision is accepted here, and becomes a notice.

use std::cmp::Ordering;
use std::time::Duration;

use tokio::time::{Instant, sleep_until, timeout};

use super::notices::Notices;
use crate::browser::{self, Browser, BrowserError, BrowserState, DialogKind, Tab};
use crate::page::error::{PageError, PageResult};
use crate::policy::WriteGuard;
use crate::types::notice::{AlertMessage, Notice, TabFailure};

/// A page that answers nothing for this long is hung.
pub(super) const HANG: Duration = Duration::from_secs(12);
/// How long a server may take to start sending a page.
const SLOWEST_SERVER: Duration = Duration::from_secs(30);
/// The limit of what the browser does without the page's help.
pub(in crate::page) const PROMPTLY: Duration = Duration::from_secs(5);

pub(super) struct Watchdog<'a> {
    pub browser: &'a dyn Browser,
    /// The tab that the call is for.
    pub tab: &'a str,
    pub notices: &'a Notices,
    pub writes: &'a WriteGuard,
}

impl Watchdog<'_> {
    pub(super) async fn watch<T>(
        &self,
        patience: Duration,
        call: impl Future<Output = browser::Result<T>>,
    ) -> PageResult<T> {
        let state = self.browser.shared_state();
        let asked = self.writes.questions();
        let mut began = Instant::now();
        let mut deadline = began + patience;
        let mut call = std::pin::pin!(call);
        loop {
            tokio::select! {
                biased;
                // A page may stand still for as long as its request is held.
                () = self.writes.until_asking() => {
                    self.writes.until_answered().await;
                    began = Instant::now();
                    deadline = began + patience;
                }
                () = sleep_until(deadline) => deadline = self.extend(deadline, began).await?,
                tab = state.until(|state| self.alarm(state)) => self.accept_dialog(&tab?).await,
                result = &mut call => return match result {
                    Err(BrowserError::Timeout) if self.writes.questions() != asked => Err(PageError::Interrupted),
                    result => Ok(result?),
                },
            }
        }
    }

    /// The deadline after one that has passed, if the page has an excuse.
    async fn extend(&self, deadline: Instant, began: Instant) -> PageResult<Instant> {
        let slowest = began + SLOWEST_SERVER;
        let tab_is = |test: fn(&Tab) -> bool| {
            self.browser
                .shared_state()
                .read(|state| state.tab(self.tab).is_some_and(test))
        };
        match deadline.cmp(&slowest) {
            // Calls are held back while a page is on its way, and while a huge one is laid out.
            Ordering::Less if tab_is(|tab| tab.navigating || tab.unseen) => Ok(slowest),
            Ordering::Equal if tab_is(|tab| tab.navigating) => {
                self.stop_loading().await;
                Ok(Instant::now() + PROMPTLY)
            }
            _ => Err(BrowserError::Timeout.into()),
        }
    }

    /// The tab with a dialog that needs no decision, or the error that ends the call.
    fn alarm(&self, state: &BrowserState) -> Option<PageResult<String>> {
        if let Some(why) = &state.gone {
            return Some(Err(BrowserError::Gone(why.clone()).into()));
        }
        for tab in &state.tabs {
            match &tab.dialog {
                Some(dialog) if dialog.needs_decision() => {
                    return Some(Err(PageError::Interrupted));
                }
                Some(_) => return Some(Ok(tab.id.clone())),
                None => {}
            }
        }
        match state.tab(self.tab) {
            None => Some(Err(PageError::Interrupted)),
            Some(tab) if tab.crashed => Some(Err(PageError::TabFailed(TabFailure::Crashed))),
            Some(_) => None,
        }
    }

    async fn stop_loading(&self) {
        let _ = timeout(PROMPTLY, self.browser.stop_loading(self.tab)).await;
        let why = format!("the server sent nothing in {} s", SLOWEST_SERVER.as_secs());
        self.browser.shared_state().write_tab(self.tab, |tab| {
            tab.navigating = false;
            tab.load_error = Some(why);
        });
    }

    async fn accept_dialog(&self, tab: &str) {
        // Taking it out of the state keeps a second watcher from answering the dialog that comes
        // next.
        let mut taken = None;
        self.browser
            .shared_state()
            .write_tab(tab, |tab| taken = tab.dialog.take());
        let Some(dialog) = taken else { return };
        self.notices.add(match dialog.kind {
            DialogKind::BeforeUnload => Notice::LeftUnsavedPage,
            _ => Notice::Alert(AlertMessage(dialog.message)),
        });
        let _ = timeout(PROMPTLY, self.browser.answer_dialog(tab, true, None)).await;
    }
}
