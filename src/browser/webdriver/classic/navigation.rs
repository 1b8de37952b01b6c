//! Loading pages, and finding out when they have come.
//!
//! The drivers' own waiting for pages blocks every command on a page that never finishes loading,
//! so we poll. A document that is to be replaced has `window.__leaving` set, and a new one has not.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::Classic;
use crate::browser::{Browser, BrowserError, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(15);
const PAGE_TIMEOUT: Duration = Duration::from_secs(25);
/// How often we look for a change before we take it that the history ends here.
const HISTORY_POLLS: usize = 40;

const MARK_LEAVING: &str =
    "window.__leaving = true; addEventListener('hashchange', () => window.__leaving = false)";
const HAS_ARRIVED: &str = "return !window.__leaving && document.readyState !== 'loading'";
/// Yields false if the document was still marked.
const UNMARK_LEAVING: &str =
    "const stayed = window.__leaving; window.__leaving = false; return !stayed";
/// Keeps the blank page that a tab starts on out of its history. Yields true if it navigated.
const REPLACE_BLANK: &str = "return location.href === 'about:blank' && /^http/.test(arguments[0]) \
    && !location.replace(arguments[0])";
/// A browser's own error page has had no response, and says why.
const LOAD_ERROR: &str = "return /^(http|about:blank$)/.test(location.href) \
    && !performance.getEntriesByType('navigation')[0]?.transferSize \
    && !document.doctype && !document.title && document.body?.childElementCount === 0 \
    && (document.body.textContent.slice(0, 200) \
    || location.href === 'about:blank' && /^http/.test(arguments[0]) && 'the browser refused it') \
    || null";
/// Yields something else at each entry of the history.
const HISTORY_POSITION: &str =
    "return [location.href, performance.timeOrigin, history.state, window.__leaving]";

impl Classic {
    /// Sends a command that loads a page, and waits for the page. `tab` must be the current one.
    pub(super) async fn load(&self, tab: &str, command: &str, body: Value) -> Result<()> {
        self.execute(MARK_LEAVING, json!([])).await?;
        self.set_loading(true);
        self.shared_state().write_tab(tab, |tab| {
            tab.unseen = true;
            tab.load_error = None;
        });
        let url = body["url"].clone();
        let replaced_blank = self.execute(REPLACE_BLANK, json!([url])).await? == true;
        if !replaced_blank {
            self.post(command, body).await?;
        }
        let load_error = if self.wait_for_page(PAGE_TIMEOUT).await? {
            let why = self.execute(LOAD_ERROR, json!([url])).await?;
            why.as_str().map(String::from)
        } else {
            Some(format!("no page came in {} s", PAGE_TIMEOUT.as_secs()))
        };
        self.shared_state()
            .write_tab(tab, |tab| tab.load_error = load_error);
        Ok(())
    }

    /// False if the document that said it was leaving is still there in the end.
    pub(super) async fn wait_for_page(&self, timeout: Duration) -> Result<bool> {
        let deadline = Instant::now() + timeout;
        while Instant::now() < deadline {
            match self.execute(HAS_ARRIVED, json!([])).await {
                Ok(Value::Bool(true)) => return Ok(true),
                Err(BrowserError::Stale) if self.has_dialog_or_is_closed().await => {
                    return Err(BrowserError::Stale);
                }
                Err(gone @ BrowserError::Gone(_)) => return Err(gone),
                Ok(_) | Err(_) => tokio::time::sleep(POLL_INTERVAL).await,
            }
        }
        Ok(self.execute(UNMARK_LEAVING, json!([])).await? == true)
    }

    async fn has_dialog_or_is_closed(&self) -> bool {
        self.get("alert/text").await.is_ok() || self.get("window").await.is_err()
    }

    /// Sends `back` or `forward`. False if the tab stays where it is.
    pub(super) async fn move_in_history(&self, tab: &str, command: &str) -> Result<bool> {
        let position = || self.in_tab(tab, self.execute(HISTORY_POSITION, json!([])));
        let before = position().await?;
        self.in_tab(tab, self.post(command, json!({}))).await?;
        for _ in 0..HISTORY_POLLS {
            let has_stayed = position().await.is_ok_and(|position| position == before);
            if !has_stayed {
                return Ok(true);
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(false)
    }
}
