//! Which tab is current: a popup takes over, and its opener follows it.
//!
//! A tab keeps its number for the whole run, and no other tab ever gets it.

use std::sync::Arc;

use tokio::time::timeout;

use super::watchdog::PROMPTLY;
use crate::browser::{self, Browser, BrowserError, BrowserState, Dialog};
use crate::page::refusal::Refusal;
use crate::types::error::{Error, Result};
use crate::types::notice::{Notice, TabChange};

pub(in crate::page) struct Tabs {
    browser: Arc<dyn Browser>,
    current: String,
    /// Every tab that was ever open. Its place here is its number.
    known: Vec<KnownTab>,
    /// No other tab becomes current.
    is_pinned: bool,
}

struct KnownTab {
    id: String,
    opener: Option<String>,
}

/// The tab that should be current. None if no tab is left.
struct Successor {
    id: Option<String>,
    cause: TabChange,
}

impl Tabs {
    pub(super) fn new(browser: Arc<dyn Browser>) -> Self {
        let open = open_tabs(&*browser);
        Self {
            browser,
            current: open.first().cloned().unwrap_or_default(),
            known: open
                .into_iter()
                .map(|id| KnownTab { id, opener: None })
                .collect(),
            is_pinned: false,
        }
    }

    pub(super) fn pin(&mut self, id: String) {
        self.current = id;
        self.is_pinned = true;
    }

    pub(super) fn current(&self) -> &str {
        &self.current
    }

    pub(in crate::page) fn number(&self, id: &str) -> Option<usize> {
        let place = self.known.iter().position(|tab| tab.id == id)?;
        Some(place + 1)
    }

    /// The id of the open tab with this number.
    pub(in crate::page) fn numbered(&self, number: u64) -> Result<String, Refusal> {
        let open = open_tabs(&*self.browser);
        match open
            .iter()
            .find(|id| self.number(id) == Some(number as usize))
        {
            Some(id) => Ok(id.clone()),
            None => Err(Refusal::NoSuchTab {
                number,
                open: open.iter().filter_map(|id| self.number(id)).collect(),
            }),
        }
    }

    /// Makes another tab current if one should be, and says why.
    pub(super) async fn follow(&mut self) -> Result<Option<Notice>> {
        if self.is_pinned {
            return Ok(None);
        }
        let state = self.browser.shared_state().clone();
        let Some(Successor { id, cause }) = state.read(|state| self.successor(state)) else {
            return Ok(None);
        };
        match id {
            Some(id) => self.switch_to(id).await,
            None => self.open_blank().await?,
        }
        let number = self.number(&self.current).unwrap_or_default();
        Ok(Some(Notice::TabChanged { cause, number }))
    }

    /// Numbers the new tabs. None if the current tab stays so.
    fn successor(&mut self, state: &BrowserState) -> Option<Successor> {
        let mut newest = None;
        for tab in &state.tabs {
            if self.number(&tab.id).is_none() {
                let opener = tab.opener.as_ref().unwrap_or(&self.current);
                self.known.push(KnownTab {
                    id: tab.id.clone(),
                    opener: Some(opener.clone()),
                });
                newest = Some(tab.id.clone());
            }
        }
        let asking = state
            .tabs
            .iter()
            .find(|tab| tab.dialog.as_ref().is_some_and(Dialog::needs_decision));
        if let Some(asking) = asking {
            let successor = Successor {
                id: Some(asking.id.clone()),
                cause: TabChange::DialogElsewhere,
            };
            return (asking.id != self.current).then_some(successor);
        }
        if newest.is_some() {
            return Some(Successor {
                id: newest,
                cause: TabChange::Opened,
            });
        }
        if state.tab(&self.current).is_some() {
            return None;
        }
        let closed = self.known.iter().find(|tab| tab.id == self.current);
        let opener = closed.and_then(|tab| state.tab(tab.opener.as_ref()?));
        Some(Successor {
            id: opener.or(state.tabs.last()).map(|tab| tab.id.clone()),
            cause: TabChange::Closed,
        })
    }

    pub(in crate::page) async fn switch_to(&mut self, id: String) {
        self.current = id;
        self.bring_to_front().await;
    }

    /// A tab that has closed meanwhile is noticed by the next call.
    pub(in crate::page) async fn bring_to_front(&self) {
        let _ = promptly(self.browser.show_tab(&self.current)).await;
    }

    pub(in crate::page) async fn close(&self, id: &str) -> Result<()> {
        promptly(self.browser.close_tab(id)).await
    }

    /// Gives up the current tab for a blank one.
    pub(in crate::page) async fn replace_current(&mut self) -> Result<()> {
        let old = self.current.clone();
        self.open_blank().await?;
        // A tab that hangs may not close either, and does no harm where it is.
        let _ = self.close(&old).await;
        Ok(())
    }

    async fn open_blank(&mut self) -> Result<()> {
        self.current = promptly(self.browser.open_tab()).await?;
        self.known.push(KnownTab {
            id: self.current.clone(),
            opener: None,
        });
        Ok(())
    }
}

fn open_tabs(browser: &dyn Browser) -> Vec<String> {
    browser
        .shared_state()
        .read(|state| state.tabs.iter().map(|tab| tab.id.clone()).collect())
}

async fn promptly<T>(call: impl Future<Output = browser::Result<T>>) -> Result<T> {
    match timeout(PROMPTLY, call).await {
        Ok(Err(BrowserError::Timeout)) | Err(_) => {
            Err(Error::Browser("the browser stopped answering".into()))
        }
        Ok(result) => Ok(result?),
    }
}
