//! A job as the template of others: those of a batch, of an MCP server's clients, and a session's
//! browser.
//!
//! A job that is made from a template has all of its limits.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::launch::Resources;
use super::{Extras, Job, ModelSource};
use crate::agent::Prompts;
use crate::browser::BrowserOptions;
use crate::llm::{LocalServer, Quota};
use crate::page::Page;
use crate::policy::Files;
use crate::run::replay::Replay;
use crate::run::start::SearchEngine;
use crate::runtime::browser_session::{BrowserSession, policy_for};
use crate::storage::recording::Recording;
use crate::sys::env::Env;
use crate::types::data::Schema;
use crate::types::error::{Error, Result};

impl Job {
    /// Another task with the same options.
    pub(crate) fn with_task(&self, task: &str, start_url: &str) -> Self {
        Self {
            model: self.model.clone(),
            planner_model: self.planner_model.clone(),
            model_options: self.model_options.clone(),
            grid_points: self.grid_points,
            cost_budget: self.cost_budget,
            search_engine: self.search_engine.clone(),
            settings: self.settings,
            schema: self.schema.clone(),
            rules: self.rules.clone(),
            timeout: self.timeout,
            longest: self.longest,
            browser: self.browser.clone(),
            limits: self.limits.clone(),
            allowed_files: self.allowed_files.clone(),
            download_dir: self.download_dir.clone(),
            prompts: self.prompts.clone(),
            quota: self.quota.clone(),
            memory: self.memory,
            extras: Extras::default(),
            ..Self::new(task, start_url)
        }
    }

    pub(crate) fn browser_options(&self) -> &BrowserOptions {
        &self.browser
    }

    /// What the runs of a batch share, which has the job's budget of money for them all.
    pub(crate) fn batch_quota(&self, token_budget: Option<u64>) -> Quota {
        Quota::new(token_budget, self.cost_budget)
    }

    /// A client may lower the limit, and never raise it.
    pub(crate) fn within_steps(mut self, steps: Option<u64>) -> Self {
        if let Some(steps) = steps.and_then(|steps| u32::try_from(steps).ok()) {
            self.settings.max_steps = self.settings.max_steps.min(steps);
        }
        self
    }

    /// In this running browser, if one is named, and stopped by this token.
    pub(crate) fn in_browser(mut self, cdp_url: Option<String>, cancel: CancellationToken) -> Self {
        self.browser.cdp_url = cdp_url.or(self.browser.cdp_url);
        Self { cancel, ..self }
    }

    /// Whoever chooses the start URL must not thereby choose where a secret goes.
    pub(super) fn check_hosts_of_secrets(&self) -> Result<()> {
        match self
            .limits
            .secrets
            .iter()
            .position(|(_, declared)| !declared.contains('@'))
        {
            Some(at) => Err(Error::Input(format!(
                "secret number {} needs its host here, since the start URL is not yours to fix: \
                 write NAME@HOST",
                at + 1
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn check_for_clients(&self) -> Result<()> {
        self.check_hosts_of_secrets()
            .and_then(|()| self.check_options())
    }

    /// Those that do not depend on the task.
    pub(crate) fn check_options(&self) -> Result<()> {
        self.browser.check()?;
        SearchEngine::new(self.search_engine.as_deref())?;
        self.schema.as_ref().map(Schema::new).transpose()?;
        Files::new(&self.allowed_files, &self.download_dir).map(drop)
    }

    /// What would keep it from starting, as far as that is known without a browser.
    ///
    /// The limits are alike for one site, so a batch has them checked only for its first row there.
    pub(crate) async fn check_start(
        &self,
        recording: Option<&Recording>,
        with_limits: bool,
    ) -> Result<()> {
        if recording.is_none() {
            self.check_task()?;
        }
        if !with_limits {
            return Ok(());
        }
        let start = self.start()?;
        let policy = policy_for(&self.limits, &start, &self.browser, &Env::load()?).await?;
        if let Some(recording) = recording {
            Replay::new(recording.clone(), [])?.check(
                &policy.secrets,
                self.model.is_some(),
                self.browser.keeps_logins(),
            )?;
        }
        Ok(())
    }

    /// The job as a batch's: its models are started once, and those like it share them, a browser
    /// and the quota.
    pub(crate) async fn shared(
        mut self,
        quota: Arc<Quota>,
        longest: Duration,
        replays: bool,
    ) -> Result<(Self, Vec<LocalServer>)> {
        self.share_browser(longest)?;
        let prompts = Arc::new(Prompts::load(self.prompts.as_deref())?);
        let mut servers = Vec::new();
        if !replays || self.model.is_some() {
            let models = self.start_models(&Env::load()?, prompts).await?;
            self.planner_model = Some(ModelSource::Own(models.callers.planner.client.model));
            self.model = Some(ModelSource::Own(models.callers.web.client.model));
            servers = models.servers;
        }
        self.quota = Some(quota);
        Ok((self, servers))
    }

    /// The job as the HTTP server's, with the folder for downloads.
    pub(crate) fn for_callers(mut self, longest: Duration) -> Result<(Self, PathBuf)> {
        self.check_for_clients()?;
        self.share_browser(longest)?;
        self.limits.keep_private.get_or_insert(true);
        let download_dir = self.download_dir.clone();
        Ok((self, download_dir))
    }

    /// The jobs that are made from it run in one browser, each for at most `longest` by default.
    fn share_browser(&mut self, longest: Duration) -> Result<()> {
        if self.browser.user_data_dir.is_some() {
            return Err(Error::Input(
                "a --user-data-dir serves one task at a time: use --profile".into(),
            ));
        }
        self.browser.host = Some(Arc::default());
        self.longest = longest;
        Ok(())
    }

    /// A browser with no agents, at the start URL or at the page where it was `last`.
    pub(crate) async fn open_session(
        mut self,
        login: PathBuf,
        last: Option<&str>,
    ) -> Result<(BrowserSession, Page)> {
        self.report_to_journal();
        self.browser.is_named_session = true;
        self.browser.saved_login_file = self.browser.can_keep_logins().then_some(login);
        let mut resources = Resources::default();
        let launched = self.launch(&mut resources, last, None).await.map(drop);
        if launched.is_ok()
            && let Some(page) = resources.page.take()
            && let Some(session) = resources.session.take()
        {
            return Ok((session, page));
        }
        resources.close().await;
        if let Some(journal) = &self.extras.journal {
            journal.abandon().await;
        }
        launched?;
        Err(Error::Browser("the browser did not open".into()))
    }
}
