//! A browser with its login and its limits, from opening to closing.
//!
//! Every way of using a browser goes through it, so that none is without a policy. Whoever opens
//! one must close it, which saves the login.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use url::Url;

use crate::browser;
use crate::browser::{Browser, BrowserError, BrowserOptions, Launch};
use crate::media::vision::Detector;
use crate::page::effect::{ActionResult, Report};
use crate::page::{Page, SCRIPTS, SCRIPTS_FOR_A_PERSON};
use crate::policy::{BrowserFacts, Files, Limits, Policy};
use crate::runtime::passwords::PasswordNames;
use crate::runtime::storage_state::StorageStateSync;
use crate::storage::runs::Journal;
use crate::sys::env::Env;
use crate::types::error::Result;
use crate::types::notice::Notice;
use crate::types::reporter::Reporter;
use crate::types::text::texts_in;

pub(crate) struct BrowserSession {
    pub browser: Arc<dyn Browser>,
    pub storage_state: StorageStateSync,
    pub policy: Arc<Policy>,
    detector: Arc<Detector>,
    pub reporter: Reporter,
    pub journal: Option<Journal>,
    pub(super) passwords: PasswordNames,
}

/// How a browser was found when it was closed.
pub(crate) struct Closed {
    /// If not, a notice has said why.
    pub login_saved: bool,
    /// Why it could no longer be used, if it had died or frozen.
    pub failure: Option<BrowserError>,
}

/// The policy for a browser with these options.
pub(crate) async fn policy_for(
    limits: &Limits,
    start: &Url,
    options: &BrowserOptions,
    env: &Env,
) -> Result<Policy> {
    let facts = BrowserFacts {
        proxy: options.proxy_url()?,
        rented: options.steel,
        has_own_logins: options.attach || options.cdp_url.is_some(),
        is_attached: options.attach,
        trusted_hosts: options.trusted_hosts.clone(),
        restores_logins: options.restores_logins(),
    };
    Policy::new(limits, start, facts, env).await
}

impl BrowserSession {
    /// For a browser that no model steers.
    pub(crate) async fn open_without_limits(
        options: &BrowserOptions,
        start: &Url,
        env: &Env,
        reporter: &Reporter,
        time_limit: Option<Duration>,
    ) -> Result<Self> {
        let policy = policy_for(&Limits::none(), start, options, env).await?;
        Self::open(options, policy, start, env, reporter, time_limit).await
    }

    pub(crate) async fn open(
        options: &BrowserOptions,
        policy: Policy,
        start: &Url,
        env: &Env,
        reporter: &Reporter,
        time_limit: Option<Duration>,
    ) -> Result<Self> {
        options.check()?;
        let storage_state = StorageStateSync::open(options, start, env, reporter).await?;
        let policy = Arc::new(policy);
        let detector = Detector::new(options.vision, options.detector.clone(), env).await?;
        let browser = browser::open(&Launch {
            options,
            env,
            reporter,
            scripts: if options.is_for_a_person {
                SCRIPTS_FOR_A_PERSON
            } else {
                SCRIPTS
            },
            interceptor: policy.clone(),
            desktop_user_agent: None,
            time_limit,
        })
        .await?;
        Ok(Self {
            browser,
            storage_state,
            policy,
            detector,
            reporter: reporter.clone(),
            journal: None,
            passwords: PasswordNames::default(),
        })
    }

    /// Loads the login, and then the start page.
    pub(crate) async fn open_page(&mut self, start: &Url, files: Files) -> Result<Page> {
        let mut page = self.blank_page(files).await?;
        page.open(start).await?;
        self.save_login(&page).await;
        Ok(page)
    }

    /// The same for the page at which a run stopped. The start page stands in for a blank one, and
    /// for one that only a form can lead to.
    pub(crate) async fn reopen_page(
        &mut self,
        last: &str,
        start: &Url,
        files: Files,
    ) -> Result<Page> {
        let mut page = self.blank_page(files).await?;
        let reached = match self.policy.destination(last, "").await {
            Ok(last) if last.scheme() != "about" => {
                page.open(&last).await.is_ok() && !page.snapshot(false).await?.is_http_error()
            }
            _ => false,
        };
        if !reached {
            page.open(start).await?;
        }
        Ok(page)
    }

    /// Loads the login, and leaves the tab blank.
    async fn blank_page(&mut self, files: Files) -> Result<Page> {
        let used_another_tab = self.storage_state.restore(&*self.browser).await?;
        if let Some(hosts) = self.storage_state.hosts_with_logins() {
            self.policy.privacy.signed_in(hosts);
        }
        let page = Page::new(
            self.browser.clone(),
            self.policy.clone(),
            self.detector.clone(),
            files,
        );
        if used_another_tab {
            page.bring_to_front().await;
        }
        Ok(page)
    }

    pub(crate) async fn save_login(&mut self, page: &Page) {
        if self.storage_state.save(&*self.browser, true).await {
            page.bring_to_front().await;
        }
    }

    /// A password was typed on this page, or a person has had it.
    pub(crate) fn note_sign_in(&mut self, page: &Page) {
        self.storage_state.signed_in = true;
        self.policy.privacy.signed_in_at(&page.url());
    }

    /// Tells the guard what an action has read, and the user where it has taken private text.
    pub(super) fn guard_what_was_read(&self, page: &Page, result: &ActionResult) {
        self.policy.writes.end_action();
        let privacy = &self.policy.privacy;
        match result.report() {
            Some(Report::Read(reading)) => privacy.read(&page.url(), || reading.text()),
            Some(Report::Extracted(table)) => {
                privacy.read(&table.report.url, || texts_in(&table.rows))
            }
            Some(Report::Structures(structures)) => {
                privacy.read(&page.url(), || json!(structures).to_string())
            }
            _ => {}
        }
        for notice in result.notices() {
            if let Notice::Alert(message) = notice {
                privacy.read(&page.url(), || &message.0);
            }
        }
        for notice in privacy.take_notices() {
            self.reporter.notice(page.redact(&notice));
        }
    }

    /// For after a pause, in which the browser may have lost its cookies. It gets them back.
    pub(crate) async fn check_login(&mut self) {
        self.storage_state.check_cookies(&*self.browser).await;
    }

    /// The login as a file in Playwright's format.
    pub(crate) async fn export_state(&mut self) -> Result<Vec<u8>> {
        self.storage_state.export(&*self.browser).await
    }

    /// Adds a file's cookies and storage to the login. `page` owns the cookies that name no site.
    pub(crate) async fn import_state(&mut self, file: &Path, page: &str) -> Result<()> {
        self.storage_state
            .import(&*self.browser, file, Url::parse(page).ok().as_ref())
            .await
    }

    /// Uses the time that a model thinks to read IndexedDB, and never waits for that.
    pub(crate) async fn while_waiting_for<T>(&mut self, answer: impl Future<Output = T>) -> T {
        let meanwhile = async {
            self.storage_state.read_databases(&*self.browser).await;
            std::future::pending().await
        };
        tokio::select! {
            biased;
            answer = answer => answer,
            never = meanwhile => never,
        }
    }

    /// Why the browser has ended by itself, if it has.
    pub(crate) fn gone(&self) -> Option<BrowserError> {
        let why = self.browser.shared_state().read(|state| state.gone.clone());
        why.map(BrowserError::Gone)
    }

    pub(crate) async fn close(mut self) -> Closed {
        let login_saved = self.storage_state.finish(&*self.browser).await;
        self.end_browser(login_saved).await
    }

    /// For a browser that has failed, and so is not waited for.
    pub(crate) async fn close_failed(mut self) -> Closed {
        let login_saved = self.storage_state.finish_briefly(&*self.browser).await;
        self.end_browser(login_saved).await
    }

    async fn end_browser(self, login_saved: bool) -> Closed {
        let failure = match self.storage_state.read_failure() {
            Some(BrowserError::Timeout) => Some(BrowserError::Timeout),
            _ => self.gone(),
        };
        self.browser.close().await;
        for notice in self.browser.shared_state().take_notices() {
            self.reporter
                .notice(self.policy.secrets.redact(&notice.to_string()));
        }
        Closed {
            login_saved,
            failure,
        }
    }
}
