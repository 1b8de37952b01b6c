//! Which tab is current: popups take over, their openers follow them, and a hung tab is replaced.

use tokio::time::timeout;
use url::Url;

use super::Page;
use super::watch::{CRASHED, Fault, Outcome, PROMPTLY, told};
use crate::browser;
use crate::browser::{BrowserError, BrowserState};
use crate::types::error::{Error, Result};

pub(super) struct Tabs {
    pub current: String,
    /// Every tab that was ever open, with its opener. Its place here is its number, so numbers are never reused.
    seen: Vec<(String, Option<String>)>,
}

impl Tabs {
    pub(super) fn new(state: &BrowserState) -> Self {
        let seen: Vec<_> = state
            .tabs
            .iter()
            .map(|tab| (tab.id.clone(), None))
            .collect();
        Self {
            current: seen.first().map(|(id, _)| id.clone()).unwrap_or_default(),
            seen,
        }
    }

    pub(super) fn number(&self, id: &str) -> Option<usize> {
        self.seen
            .iter()
            .position(|(seen, _)| seen == id)
            .map(|at| at + 1)
    }

    /// The tab that should be current now, if it is another, and why.
    fn successor(&mut self, state: &BrowserState) -> Option<(Option<String>, &'static str)> {
        let known = self.seen.len();
        let fresh: Vec<_> = state
            .tabs
            .iter()
            .filter(|tab| self.number(&tab.id).is_none())
            .collect();
        self.seen.extend(fresh.iter().map(|tab| {
            (
                tab.id.clone(),
                tab.opener.clone().or(Some(self.current.clone())),
            )
        }));
        if let Some(asking) = state.tabs.iter().find(|tab| {
            tab.dialog
                .as_ref()
                .is_some_and(|dialog| dialog.needs_decision())
        }) {
            return (asking.id != self.current)
                .then(|| (Some(asking.id.clone()), "a dialog opened in another tab"));
        }
        if let Some((newest, _)) = self.seen[known..].last() {
            return Some((Some(newest.clone()), "a new tab opened"));
        }
        if state.tab(&self.current).is_some() {
            return None;
        }
        let opener = self
            .seen
            .iter()
            .find(|(id, _)| *id == self.current)
            .and_then(|(_, opener)| state.tab(opener.as_ref()?));
        Some((
            opener.or(state.tabs.last()).map(|tab| tab.id.clone()),
            "the tab closed",
        ))
    }
}

async fn promptly<T>(call: impl Future<Output = browser::Result<T>>) -> Result<T> {
    match timeout(PROMPTLY, call).await {
        Ok(Err(BrowserError::Timeout)) | Err(_) => {
            Err(Error::Browser("the browser stopped answering".into()))
        }
        Ok(result) => Ok(result?),
    }
}

impl Page {
    /// True if another tab is now current.
    pub(super) async fn follow_tabs(&mut self) -> Result<bool> {
        let Some((next, why)) = self
            .browser
            .shared_state()
            .read(|state| self.tabs.successor(state))
        else {
            return Ok(false);
        };
        match next {
            Some(next) => self.make_current(next).await,
            None => self.open_blank_tab().await?,
        }
        self.notice(format!(
            "{why}; tab {} is now current",
            self.tabs.number(&self.tabs.current).unwrap_or_default()
        ));
        Ok(true)
    }

    async fn make_current(&mut self, id: String) {
        self.tabs.current = id;
        self.come_forward().await;
    }

    /// A tab that has closed meanwhile is noticed by the next call.
    pub(crate) async fn come_forward(&self) {
        let _ = promptly(self.browser.show_tab(&self.tabs.current)).await;
    }

    async fn open_blank_tab(&mut self) -> Result<()> {
        self.tabs.current = promptly(self.browser.open_tab()).await?;
        self.tabs.seen.push((self.tabs.current.clone(), None));
        Ok(())
    }

    /// Replaces the current tab with a new one, which loads the same address if `reload` is set.
    pub(super) async fn recover(&mut self, mut why: &'static str, reload: bool) -> Result<()> {
        let mut url = Url::parse(&self.real_url()).ok().filter(|_| reload);
        // What ended a tab's process may have ended the spare one too, which the first new tab gets.
        let mut second_try = why == CRASHED;
        loop {
            let old = self.tabs.current.clone();
            self.open_blank_tab().await?;
            let _ = promptly(self.browser.close_tab(&old)).await;
            let Some(address) = &url else {
                self.notice(format!(
                    "{why} again, so its tab was replaced with a blank one"
                ));
                return Ok(());
            };
            self.notice(format!(
                "{why}, so it was opened again in a new tab; what was typed into it is lost"
            ));
            why = match self.go_to(address).await {
                Err(Fault::Fatal(error)) => return Err(error),
                Err(Fault::Hung(why)) => why,
                _ => return Ok(()),
            };
            url = url.filter(|_| std::mem::take(&mut second_try));
        }
    }

    fn numbered(&self, number: u64) -> Outcome<String> {
        let open = self.browser.shared_state().read(|state| {
            state
                .tabs
                .iter()
                .map(|tab| tab.id.clone())
                .collect::<Vec<_>>()
        });
        let numbers: Vec<_> = open.iter().filter_map(|id| self.tabs.number(id)).collect();
        let found = open
            .into_iter()
            .find(|id| self.tabs.number(id).is_some_and(|its| its as u64 == number));
        found.map_or_else(
            || {
                told(format!(
                    "there is no tab {number}; the open tabs are {numbers:?}"
                ))
            },
            Ok,
        )
    }

    pub(super) async fn switch_tab(&mut self, number: u64) -> Outcome<String> {
        self.make_current(self.numbered(number)?).await;
        self.settle(None).await?;
        Ok(format!("tab {number} is now current"))
    }

    pub(super) async fn close_tab(&mut self, number: u64) -> Outcome<String> {
        let id = self.numbered(number)?;
        if self.browser.shared_state().read(|state| state.tabs.len()) == 1 {
            return told("the only tab cannot be closed");
        }
        promptly(self.browser.close_tab(&id))
            .await
            .map_err(Fault::Fatal)?;
        self.settle(None).await?;
        Ok(format!("closed tab {number}"))
    }
}
