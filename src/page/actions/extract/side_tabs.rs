//! Tabs beside the current one, in which the pages that rows link to are loaded and read.
//!
//! They have the run's login and its limits, get no input, and are closed however the work ends.

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::timeout;
use url::Url;

use crate::browser::{Browser, BrowserError, Dialog, Tab, Throttle};
use crate::page::driver::{PROMPTLY, ProbeReply, TabDriver};
use crate::page::error::{PageError, PageResult, refuse, unless_interrupted};
use crate::page::refusal::Refusal;
use crate::page::wait::Waiter;
use crate::policy::Policy;

/// How often a page may move on by itself, or ask something, before it is read.
const MOST_INTERRUPTIONS: usize = 5;
const LATE_CONTENT: Duration = Duration::from_secs(2);

/// Opens side tabs, and closes them with whatever they have opened.
pub(super) struct SideTabs {
    browser: Arc<dyn Browser>,
    policy: Arc<Policy>,
    /// The tabs that were there before. None once the others are closed.
    earlier: Option<Vec<String>>,
}

pub(super) struct SideTab {
    driver: TabDriver,
    waiter: Waiter,
}

impl SideTabs {
    pub(super) fn beside(driver: &TabDriver) -> Self {
        let earlier = driver
            .state()
            .read(|state| state.tabs.iter().map(|tab| tab.id.clone()).collect());
        Self {
            browser: driver.browser.clone(),
            policy: driver.policy.clone(),
            earlier: Some(earlier),
        }
    }

    pub(super) async fn open(&self) -> PageResult<SideTab> {
        // A browser that is busy with other tabs takes its time to start a process.
        let opening = timeout(PROMPTLY * 6, self.browser.open_tab());
        let id = opening.await.unwrap_or(Err(BrowserError::Timeout))?;
        Ok(SideTab {
            driver: TabDriver::pinned_to(id, self.browser.clone(), self.policy.clone()),
            waiter: Waiter::default(),
        })
    }

    /// Closes the windows that the pages have opened.
    pub(super) async fn close_popups(&self) {
        let earlier = self.earlier.as_deref().unwrap_or_default();
        close_tabs(&*self.browser, |tab| {
            tab.opener.is_some() && !earlier.contains(&tab.id)
        })
        .await;
    }

    pub(super) async fn close(mut self, driver: &TabDriver) {
        if let Some(earlier) = &self.earlier {
            close_tabs(&*self.browser, |tab| !earlier.contains(&tab.id)).await;
        }
        self.earlier = None;
        driver.tabs.bring_to_front().await;
    }
}

impl Drop for SideTabs {
    fn drop(&mut self) {
        let Some(earlier) = self.earlier.take() else {
            return;
        };
        let state = self.browser.shared_state();
        let is_new = |tab: &&Tab| !earlier.contains(&tab.id);
        // Known now, since the browser may get tabs of its user's before these are closed.
        let ours: Vec<_> = state.read(|state| {
            state
                .tabs
                .iter()
                .filter(is_new)
                .map(|tab| tab.id.clone())
                .collect()
        });
        let browser = self.browser.clone();
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move { close_tabs(&*browser, |tab| ours.contains(&tab.id)).await });
        }
    }
}

/// A tab that hangs may not close either, and does no harm where it is.
async fn close_tabs(browser: &dyn Browser, is_meant: impl Fn(&Tab) -> bool) {
    let ids: Vec<_> = browser.shared_state().read(|state| {
        state
            .tabs
            .iter()
            .filter(|tab| is_meant(tab))
            .map(|tab| tab.id.clone())
            .collect()
    });
    for id in ids {
        let _ = timeout(PROMPTLY, browser.close_tab(&id)).await;
    }
}

impl SideTab {
    /// Loads an address, which the caller has had judged, and waits until the page is quiet.
    pub(super) async fn load(&mut self, url: &Url) -> PageResult<()> {
        let without_fragment = |url: &str| url.split('#').next().map(String::from);
        let shown = self
            .driver
            .read_tab(|tab| without_fragment(&tab.url))
            .flatten();
        // Another fragment would load nothing, and leave the last row's values there for a while.
        if shown == without_fragment(url.as_str())
            && let Ok(blank) = Url::parse("about:blank")
        {
            self.navigate(&blank).await?;
        }
        self.navigate(url).await?;
        match self.driver.read_tab(|tab| tab.load_error.clone()).flatten() {
            Some(why) => refuse(Refusal::LoadFailed(why)),
            None => Ok(()),
        }
    }

    async fn navigate(&mut self, url: &Url) -> PageResult<()> {
        let driver = &self.driver;
        driver.state().write_tab(driver.tab(), |tab| {
            tab.load_error = None;
            tab.throttle = None;
        });
        unless_interrupted(
            driver
                .watched(driver.browser.navigate(driver.tab(), url))
                .await,
        )?;
        self.settle().await?;
        if self.waiter.timed_out() {
            self.waiter
                .linger(&self.driver, &[self.driver.top_frame()])
                .await;
            self.settle().await?;
        }
        Ok(())
    }

    async fn settle(&mut self) -> PageResult<()> {
        for _ in 0..MOST_INTERRUPTIONS {
            self.waiter.settle_alone(&mut self.driver).await?;
            if !self.dismiss_dialogs().await {
                break;
            }
        }
        Ok(())
    }

    /// For a page that shows nothing yet.
    pub(super) async fn await_change(&mut self) -> PageResult<()> {
        let request = json!({ "capMs": LATE_CONTENT.as_millis() as u64 });
        self.ask::<Value>("nextChange", request).await?;
        self.settle().await
    }

    /// A dialog in any tab holds up the calls into all. True if there was one.
    async fn dismiss_dialogs(&self) -> bool {
        let mut asking = Vec::new();
        self.driver.state().write(|state| {
            for tab in &mut state.tabs {
                asking.extend(
                    tab.dialog
                        .take_if(|dialog| Dialog::needs_decision(dialog))
                        .map(|_| tab.id.clone()),
                );
            }
        });
        for tab in &asking {
            let _ = timeout(
                PROMPTLY,
                self.driver.browser.answer_dialog(tab, false, None),
            )
            .await;
        }
        !asking.is_empty()
    }

    /// Calls the probe of the page, unless that page is forbidden.
    pub(super) async fn ask<T: DeserializeOwned>(
        &mut self,
        method: &str,
        request: Value,
    ) -> PageResult<T> {
        for _ in 0..MOST_INTERRUPTIONS {
            let top = self.driver.top_frame();
            let reply = self
                .driver
                .probe_patiently::<ProbeReply<T>>(&top, method, request.clone());
            match unless_interrupted(reply.await)? {
                Some(reply) => return reply.answer(),
                None => self.settle().await?,
            }
        }
        Err(PageError::Interrupted)
    }

    pub(super) fn is_still_loading(&self) -> bool {
        self.waiter.timed_out()
    }

    /// Whether the site has refused any of the page's requests as one too many.
    pub(super) fn throttle(&self) -> Option<Throttle> {
        self.driver.read_tab(|tab| tab.throttle).flatten()
    }

    pub(super) async fn close(self) {
        let _ = self.driver.tabs.close(self.driver.tab()).await;
    }
}
