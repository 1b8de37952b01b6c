//! Seeing and working a page, written once for every browser backend. Nothing here knows a model.
//!
//! [`Page`] holds the parts, each of which owns its state: `driver` reaches the browser, `observe`
//! takes snapshots, and `wait` waits. This file has only what takes several of them. `locate`,
//! `effect` and `actions` are functions over a `Page`, and nothing below them imports them.

pub(crate) mod actions;
mod cursors;
mod driver;
pub(crate) mod effect;
mod error;
mod geometry;
mod history;
pub(crate) mod locate;
mod observe;
mod probe_refusal;
pub(crate) mod query;
pub(crate) mod refusal;
mod repeats;
mod scripts;
mod target;
mod text_search;
mod wait;
pub(crate) mod way;

use std::sync::Arc;

pub(crate) use observe::{ListInView, PageSnapshot, defuse};
pub(crate) use scripts::{SCRIPTS, SCRIPTS_FOR_A_PERSON};
use serde_json::Value;
use url::Url;

use self::cursors::{DocumentCache, FindCursor, GivenFiles};
use self::driver::{PROMPTLY, TabDriver};
use self::error::{PageError, PageResult, refuse, unless_interrupted};
use self::history::{Arrival, History, ProbedPage, Trigger};
use self::observe::{Observer, RawSnapshot};
use self::refusal::Refusal;
use self::repeats::LastAction;
use self::target::Target;
use self::wait::{Actionable, Downloads, Requirement, Settled, Waiter};
use crate::browser::{Browser, BrowserError, Frame};
use crate::media::marks::Canvas;
use crate::media::vision::Detector;
use crate::policy::{Files, Policy};
use crate::types::address::{without_login, without_query};
use crate::types::data::Schema;
use crate::types::data::copied::Copied;
use crate::types::error::{Error, Result};
use crate::types::intercept::RequestInterceptor;
use crate::types::notice::{Notice, TabFailure, Unreadable};

const SNAPSHOT_TRIES: usize = 10;
/// A page that is still busy after this many is shown as it is.
const TRIES_WHILE_BUSY: usize = 2;

/// The page that is being worked on, in whichever of the browser's tabs is current.
pub(crate) struct Page {
    driver: TabDriver,
    observer: Observer,
    waiter: Waiter,
    downloads: Downloads,
    history: History,
    last_action: Option<LastAction>,
    /// Control or Meta is held down, with which a click takes a choice out.
    holds_command_key: bool,
    given_files: Option<GivenFiles>,
    find_cursor: FindCursor,
    document_cache: DocumentCache,
    /// The rows of the extraction that is under way.
    copied: Copied,
    /// What extracted values are converted for.
    pub schema: Option<Arc<Schema>>,
}

impl Page {
    /// The browser must have been opened with [`SCRIPTS`]. Whoever opened it closes it.
    pub(crate) fn new(
        browser: Arc<dyn Browser>,
        policy: Arc<Policy>,
        detector: Arc<Detector>,
        files: Files,
    ) -> Self {
        Self {
            driver: TabDriver::new(browser, policy),
            observer: Observer::new(detector),
            waiter: Waiter::default(),
            downloads: Downloads::new(files),
            history: History::default(),
            last_action: None,
            holds_command_key: false,
            given_files: None,
            find_cursor: FindCursor::default(),
            document_cache: DocumentCache::default(),
            copied: Copied::default(),
            schema: None,
        }
    }

    /// Opens the start page. One that cannot be reached is bad input.
    pub(crate) async fn open(&mut self, url: &Url) -> Result<()> {
        let shown = self.redact(&without_login(url.as_str()));
        self.history.trigger = Trigger::User;
        match self.go_to(url).await {
            Ok(()) | Err(PageError::Interrupted) => Ok(()),
            Err(PageError::Recoverable(refusal)) => {
                let notices = self.driver.notices.take(self.driver.state());
                let why = match notices
                    .iter()
                    .find(|notice| matches!(notice, Notice::Blocked(_)))
                {
                    Some(blocked) => blocked.to_string(),
                    None => format!("{refusal}. Check the address and the network"),
                };
                Err(Error::Input(format!(
                    "{shown} cannot be opened: {}",
                    self.redact(&why)
                )))
            }
            Err(PageError::TabFailed(why)) => {
                Err(Error::Browser(format!("{shown} cannot be used: {why}")))
            }
            Err(PageError::Fatal(error)) => Err(error),
        }
    }

    /// The address of the current tab, as it may be shown.
    pub(crate) fn url(&self) -> String {
        self.observer.url(&self.driver)
    }

    /// Where to come back to in another browser: the current page, unless opening its address could
    /// repeat what led to it, and then the last page before it of which that is not so.
    pub(crate) fn url_to_reopen(&self) -> String {
        match self.history.safe_url(self.driver.tab()) {
            Some(url) => self.redact(&without_login(url)),
            None => self.url(),
        }
    }

    /// The current page's address, if [`Self::url_to_reopen`] leaves that page out.
    pub(crate) fn url_not_to_reopen(&self) -> Option<String> {
        let current = self.history.current(self.driver.tab())?;
        let is_left_out = current.hazard.is_some() || current.posted;
        is_left_out.then(|| self.redact(without_query(&without_login(&current.url))))
    }

    /// Tells the history where the current tab is. `document` is what the probe saw of it.
    fn follow_history(&mut self, document: Option<ProbedPage>) {
        let url = self.observer.real_url(&self.driver);
        let request = self
            .driver
            .read_tab(|tab| tab.page_request.clone())
            .flatten();
        self.history.arrive(&Arrival {
            tab: self.driver.tab(),
            url: &url,
            document,
            request: request.as_ref(),
        });
    }

    /// The text with each secret replaced by its name.
    pub(crate) fn redact(&self, text: &str) -> String {
        self.driver.secrets().redact(text)
    }

    /// What has happened besides actions since the last call, in words that may be shown.
    pub(crate) fn take_notices(&self) -> Vec<String> {
        let notices = self.driver.notices.take(self.driver.state());
        notices
            .iter()
            .map(|notice| self.redact(&notice.to_string()))
            .collect()
    }

    pub(crate) fn files(&self) -> &Files {
        &self.downloads.files
    }

    pub(crate) fn files_mut(&mut self) -> &mut Files {
        &mut self.downloads.files
    }

    /// For the very end: saves the downloads that have finished, and gives up the others.
    pub(crate) fn collect_downloads(&mut self) {
        self.downloads.collect(&self.driver);
    }

    /// Waits for the downloads that are still running, and saves them.
    pub(crate) async fn finish_downloads(&mut self) {
        self.downloads.finish(&self.driver).await;
    }

    /// For after a person has had the page: what they left in its fields is listed as passwords are.
    pub(crate) async fn conceal_typed(&mut self) -> Result<()> {
        self.take_snapshot(false).await?;
        let driver = &self.driver;
        let mut frames = self.last_snapshot().frames.clone();
        frames.push(driver.top_frame());
        for frame in &frames {
            driver
                .probe_within::<Value>(PROMPTLY, frame, "concealTyped", Value::Null)
                .await;
        }
        // What happened meanwhile may quote them.
        self.take_notices();
        self.take_snapshot(false).await
    }

    /// For after another tab was used, as saving a login may do.
    pub(crate) async fn bring_to_front(&self) {
        self.driver.tabs.bring_to_front().await;
    }

    /// The current tab as it is now. With `picture`, the snapshot has a screenshot.
    pub(crate) async fn snapshot(&mut self, picture: bool) -> Result<Arc<PageSnapshot>> {
        if !self.observer.is_fresh(picture) {
            let earlier = self.last_snapshot().clone();
            self.take_snapshot(picture).await?;
            repeats::notice_what_came_between(&self.driver, &earlier, self.last_snapshot());
        }
        Ok(self.last_snapshot().clone())
    }

    pub(crate) fn last_snapshot(&self) -> &Arc<PageSnapshot> {
        self.observer.last()
    }

    /// The highest number that a mark has had, if numbers are kept.
    pub(crate) fn last_number(&self) -> u32 {
        self.observer.last_number()
    }

    /// For changing how the next snapshots are taken.
    pub(crate) fn observer(&mut self) -> &mut Observer {
        &mut self.observer
    }

    /// Takes one even if the last is fresh. It fails only if the browser is gone.
    async fn take_snapshot(&mut self, picture: bool) -> Result<()> {
        self.driver.policy.writes.until_answered().await;
        // Boxed, since most work on a page ends here, and recovering from a failed tab nests
        // deeply.
        if let Some(cause) = Box::pin(self.try_snapshots(picture)).await? {
            // The model can still leave the page, as long as there is a browser.
            if let Some(why) = self.driver.state().read(|state| state.gone.clone()) {
                return Err(BrowserError::Gone(why).into());
            }
            self.driver.notices.add(Notice::Unreadable(cause));
            self.observer.adopt_unprobed(&self.driver, None);
        }
        self.follow_history(self.last_snapshot().probed);
        self.downloads.update(&self.driver).await;
        Ok(())
    }

    /// Tries again for as long as the page moves meanwhile. Returns why no try worked, if none did.
    async fn try_snapshots(&mut self, picture: bool) -> Result<Option<Unreadable>> {
        // A page that fails a second time is given up for a blank tab.
        let mut may_reload = true;
        let mut cause = Unreadable::KeepsChanging;
        for tries in 0..SNAPSHOT_TRIES {
            let changed_tab = self.driver.follow_tabs().await?;
            // Whatever else goes wrong while waiting goes wrong again below.
            if (changed_tab || tries > 0)
                && let Err(PageError::TabFailed(failure)) = self.settle(None).await
            {
                self.replace_tab(failure, std::mem::take(&mut may_reload))
                    .await?;
            }
            if let Some(dialog) = self.driver.open_dialog() {
                self.observer.adopt_unprobed(&self.driver, Some(dialog));
                return Ok(None);
            }
            let loading = self.waiter.timed_out();
            match RawSnapshot::take(&self.driver, picture).await {
                Ok(raw) if raw.is_busy() && !loading && tries < TRIES_WHILE_BUSY => {}
                Ok(raw) => {
                    // Not every browser can stop a request, so what came of one is at least kept
                    // from the model.
                    if let Err(denial) = self.driver.policy.judge(raw.url()).await {
                        return Ok(Some(Unreadable::Denied(denial)));
                    }
                    self.observer.adopt(&self.driver, raw, loading).await;
                    return Ok(None);
                }
                Err(PageError::Interrupted) => {}
                Err(PageError::Recoverable(refusal)) => {
                    cause = Unreadable::Refused(refusal.to_string())
                }
                Err(PageError::TabFailed(failure)) => {
                    self.replace_tab(failure, std::mem::take(&mut may_reload))
                        .await?
                }
                Err(PageError::Fatal(error)) => return Err(error),
            }
        }
        Ok(Some(cause))
    }

    /// The viewport now, with its secrets blacked out and no marks.
    async fn unmarked_picture(&mut self) -> PageResult<Canvas> {
        self.take_snapshot(true).await?;
        Ok(self.last_snapshot().canvas()?.ok_or(Refusal::NotDrawable)?)
    }

    /// Tells the page that input is coming. [`actionable`](Self::actionable) does so too.
    async fn begin_action(&self) -> PageResult<()> {
        wait::begin_action(&self.driver, self.last_snapshot()).await
    }

    /// Waits until the control can take input.
    async fn actionable(
        &self,
        target: &Target,
        requirement: Requirement,
    ) -> PageResult<Actionable> {
        wait::await_actionable(&self.driver, self.last_snapshot(), target, requirement).await
    }

    /// Waits for what input has caused. Returns what the frame `acted_in`, or else the tab's own,
    /// saw.
    async fn settle(&mut self, acted_in: Option<&Frame>) -> PageResult<Settled> {
        self.waiter
            .settle(
                &mut self.driver,
                self.observer.last(),
                &self.downloads,
                acted_in,
            )
            .await
    }

    /// Loads an address, which the caller has had judged.
    async fn go_to(&mut self, url: &Url) -> PageResult<()> {
        let driver = &self.driver;
        driver
            .state()
            .write_tab(driver.tab(), |tab| tab.load_error = None);
        unless_interrupted(
            driver
                .watched(driver.browser.navigate(driver.tab(), url))
                .await,
        )?;
        self.await_load().await
    }

    /// Waits for the page that was asked for, and refuses one that did not load.
    async fn await_load(&mut self) -> PageResult<()> {
        self.settle(None).await?;
        match self.driver.read_tab(|tab| tab.load_error.clone()).flatten() {
            Some(why) => refuse(Refusal::LoadFailed(why)),
            None => Ok(()),
        }
    }

    /// Gives up a failed tab for a new one, which with `reload` loads the last page that is safe to load.
    async fn replace_tab(&mut self, mut failure: TabFailure, reload: bool) -> Result<()> {
        // The tab may have come to a page that no snapshot has shown.
        self.follow_history(None);
        let lost = self.observer.real_url(&self.driver);
        let safe = self.history.safe_url(self.driver.tab()).unwrap_or(&lost);
        let url = Url::parse(safe);
        if reload && let Some(url) = self.url_not_to_reopen() {
            self.driver.notices.add(Notice::NotReopened(url));
        }
        self.history.trigger = Trigger::User;
        // What ended a tab's process may have ended the spare one too, which the first new tab
        // gets.
        let tries = if failure == TabFailure::Crashed { 2 } else { 1 };
        tracing::warn!(%failure, "replacing the tab");
        if reload && let Ok(url) = url {
            for _ in 0..tries {
                self.driver.tabs.replace_current().await?;
                self.driver.notices.add(Notice::TabReopened(failure));
                failure = match self.go_to(&url).await {
                    Err(PageError::Fatal(error)) => return Err(error),
                    Err(PageError::TabFailed(again)) => again,
                    _ => return Ok(()),
                };
            }
        }
        self.driver.tabs.replace_current().await?;
        self.driver.notices.add(Notice::TabBlanked(failure));
        Ok(())
    }

    /// Recovers from what can be recovered from. The outer error ends the run, and the inner one is
    /// for the model.
    async fn recover<T>(&mut self, result: PageResult<T>) -> Result<Result<T, Refusal>> {
        Ok(match result {
            Ok(value) => Ok(value),
            Err(PageError::Recoverable(refusal)) => Err(refusal),
            Err(PageError::Interrupted) => Err(Refusal::Interrupted),
            Err(PageError::TabFailed(failure)) => {
                self.replace_tab(failure, true).await?;
                Err(Refusal::OutcomeUnknown)
            }
            Err(PageError::Fatal(error)) => return Err(error),
        })
    }
}
