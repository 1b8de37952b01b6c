//! A browser with its login and its limits, from opening to closing. Every way of using a browser goes through it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use crate::browser;
use crate::browser::{Browser, BrowserOptions, Launch};
use crate::media::vision::Detector;
use crate::page::{Page, SCRIPTS};
use crate::policy::{Files, Policy};
use crate::runtime::storage_state::StorageStateSync;
use crate::storage::runs::Journal;
use crate::sys::env::Env;
use crate::types::error::Result;
use crate::types::event::Reporter;

pub(crate) struct BrowserSession {
    pub browser: Arc<dyn Browser>,
    pub storage_state: StorageStateSync,
    pub policy: Arc<Policy>,
    detector: Arc<Detector>,
    pub reporter: Reporter,
    pub journal: Option<Journal>,
    /// The undeclared passwords that have been typed.
    pub passwords: Vec<String>,
}

impl BrowserSession {
    pub(crate) async fn open(
        options: &BrowserOptions,
        policy: Policy,
        start: &Url,
        env: &Env,
        reporter: &Reporter,
        time_limit: Option<Duration>,
    ) -> Result<Self> {
        options.check()?;
        let storage_state = StorageStateSync::open(options, start, env, reporter)?;
        let policy = Arc::new(policy);
        let detector = Detector::new(options.vision, options.detector.clone(), env).await?;
        let browser = browser::open(&Launch {
            options,
            env,
            reporter,
            scripts: SCRIPTS,
            interceptor: policy.clone(),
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
            passwords: Vec::new(),
        })
    }

    /// Loads the login, and then the start page.
    pub(crate) async fn arrive(&mut self, start: &Url, files: Files) -> Result<Page> {
        let mut page = self.enter(files).await?;
        page.open(start).await?;
        self.save_login(&page).await;
        Ok(page)
    }

    /// The same for the page at which a run stopped. The start page stands in for a blank one, and for one that only a form can lead to.
    pub(crate) async fn come_back(
        &mut self,
        last: &str,
        start: &Url,
        files: Files,
    ) -> Result<Page> {
        let mut page = self.enter(files).await?;
        let reached = match self.policy.destination(last, "").await {
            Ok(last) if last.scheme() != "about" => {
                page.open(&last).await.is_ok() && !page.observe(false).await?.is_an_error()
            }
            _ => false,
        };
        if !reached {
            page.open(start).await?;
        }
        Ok(page)
    }

    /// Loads the login, and leaves the tab blank.
    pub(crate) async fn enter(&mut self, files: Files) -> Result<Page> {
        let took_a_tab = self.storage_state.restore(&*self.browser).await?;
        let page = Page::new(
            self.browser.clone(),
            self.policy.clone(),
            self.detector.clone(),
            files,
        );
        if took_a_tab {
            page.come_forward().await;
        }
        Ok(page)
    }

    pub(crate) async fn save_login(&mut self, page: &Page) {
        self.storage_state.signed_in |= page.typed_a_password;
        if self.storage_state.save(&*self.browser, true).await {
            page.come_forward().await;
        }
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

    /// Uses the time that a model thinks to read IndexedDB, and never adds to it.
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

    /// False if the login could not be saved.
    pub(crate) async fn close(mut self) -> bool {
        let saved = self.storage_state.finish(&*self.browser).await;
        self.browser.close().await;
        self.browser
            .shared_state()
            .take_notes()
            .into_iter()
            .for_each(|note| self.reporter.notice(self.policy.secrets.redact(&note)));
        saved
    }
}
