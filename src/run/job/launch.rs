//! From a job's options to a browser on its start page, with the models ready.
//!
//! Every option is checked before anything starts. Tasks, replays and sessions all start here.

use std::sync::Arc;

use url::Url;

use super::Job;
use super::follow_up::EarlierRun;
use super::passwords::Recalled;
use super::wind_up::report_downloads;
use crate::agent::{Callers, CustomAction, Prompts, Resumption, Rules};
use crate::llm::LocalServer;
use crate::page::Page;
use crate::policy::{Files, Policy};
use crate::run::start::{self, SearchEngine};
use crate::runtime::browser_session::{BrowserSession, policy_for};
use crate::storage::profile::notes::SiteNotes;
use crate::storage::runs::RunKind;
use crate::sys::env::Env;
use crate::types::address;
use crate::types::data::Schema;
use crate::types::error::{Error, Result};
use crate::types::intercept::RequestInterceptor;
use crate::types::journal::JournalEntry;

const LONGEST_TASK: usize = 100_000;

/// What has to be ended. Each part is put here as soon as it is there, so that it is ended however
/// the run ends.
#[derive(Default)]
pub(super) struct Resources {
    pub session: Option<BrowserSession>,
    pub page: Option<Page>,
    servers: Vec<LocalServer>,
}

impl Resources {
    pub(super) async fn close(self) {
        if let Some(session) = self.session {
            if let Some(mut page) = self.page {
                report_downloads(&session, &mut page);
            }
            session.close().await;
        }
    }
}

pub(super) struct Launched<'a> {
    pub session: &'a mut BrowserSession,
    pub page: &'a mut Page,
    /// A replay or a session may need none.
    pub callers: Option<Callers>,
    pub rules: Rules,
    /// For a resumed run, with the passwords that were given again.
    pub task: String,
    pub resumption: Option<Resumption>,
}

/// The options, checked and resolved.
struct Resolved {
    env: Env,
    start: Url,
    rules: Rules,
    prompts: Arc<Prompts>,
    files: Files,
    policy: Policy,
    needs_model: bool,
}

impl Job {
    fn kind(&self) -> RunKind {
        if self.browser.is_named_session {
            RunKind::Session
        } else if self.extras.replay.is_some() {
            RunKind::Replay
        } else {
            RunKind::Task
        }
    }

    pub(super) fn check_task(&self) -> Result<()> {
        if !(1..=LONGEST_TASK).contains(&self.task.trim().chars().count()) {
            return Err(Error::Input(format!(
                "the task must have from 1 to {LONGEST_TASK} characters: say what is to be done"
            )));
        }
        CustomAction::check(&self.rules.actions)
    }

    /// The job's own, or else its recording's.
    fn data_schema(&self) -> Option<&serde_json::Value> {
        let recorded = || self.extras.replay.as_ref()?.recording().schema.as_ref();
        self.schema.as_ref().or_else(recorded)
    }

    /// The first page. One that the user has not surely chosen gets no secret by default.
    pub(crate) fn start(&self) -> Result<Url> {
        if !self.start_url.trim().is_empty() || self.kind() != RunKind::Task {
            return start::typed(&self.start_url);
        }
        let named = start::addresses_in(&self.task);
        if named.is_empty() || named.iter().any(|url| url.host() != named[0].host()) {
            self.check_hosts_of_secrets()?;
        }
        match (named.first(), &self.limits.domains[..], &self.search_engine) {
            (Some(url), ..) => Ok(url.clone()),
            (None, [allowed, ..], None) => address::start(allowed.trim_start_matches("*.")),
            (None, _, engine) => SearchEngine::new(engine.as_deref())?.home(),
        }
    }

    /// All that the user has said of the task.
    fn users_words(&self) -> String {
        let mut words = vec![self.task.as_str(), &self.start_url];
        if let Some(replay) = &self.extras.replay {
            words.extend(replay.recording().variables.values().map(String::as_str));
        }
        words.join(" ")
    }

    /// How the web agent can search. The default engine is not offered to a run with a start of its
    /// own, whose task may be private.
    async fn search_pattern(&self, start: &Url, policy: &Policy) -> Result<Option<String>> {
        let engine = SearchEngine::new(self.search_engine.as_deref())?;
        let home = engine.home()?;
        let is_wanted = self.search_engine.is_some() || home == *start;
        let is_open = is_wanted && policy.judge(home.as_str()).await.is_ok();
        Ok(is_open.then(|| engine.pattern()))
    }

    /// A task does without notes that cannot be read, and leaves their file alone.
    fn site_notes(&self, env: &Env) -> Option<SiteNotes> {
        let is_wanted = self.memory && self.kind() == RunKind::Task;
        let profile = self.browser.profile.as_ref().filter(|_| is_wanted)?;
        SiteNotes::load(profile, env)
            .inspect_err(|why| self.reporter.notice(why.to_string()))
            .ok()
    }

    async fn resolve(&self, recalled: &Recalled) -> Result<Resolved> {
        if self.kind() == RunKind::Task {
            self.check_task()?;
        }
        if self.settings.max_steps == 0 {
            return Err(Error::Input("--max-steps must be at least 1".into()));
        }
        if self
            .cost_budget
            .is_some_and(|dollars| !(dollars.is_finite() && dollars > 0.0))
        {
            return Err(Error::Input("--cost-budget must be above 0".into()));
        }
        let schema = self.data_schema().map(Schema::new).transpose()?;
        let mut rules = Rules {
            schema: schema.map(Arc::new),
            unfilled: recalled.unfilled.clone(),
            ..self.rules.clone()
        };
        let env = Env::load()?;
        let start = self.start()?;
        let prompts = Arc::new(Prompts::load(self.prompts.as_deref())?);
        let mut files = Files::new(&self.allowed_files, &self.download_dir)?;
        files.log.write_to(self.reporter.journal.clone());
        let policy = policy_for(&recalled.limits, &start, &self.browser, &env).await?;
        policy.privacy.hear(&self.users_words());
        rules.search = self.search_pattern(&start, &policy).await?;
        rules.site_notes = self.site_notes(&env).map(Arc::new);
        let needs_model = match &self.extras.replay {
            Some(replay) => replay.check(
                &policy.secrets,
                self.model.is_some() || replay.heal.is_some(),
                self.browser.keeps_logins(),
            )?,
            None => self.kind() == RunKind::Task,
        };
        Ok(Resolved {
            env,
            start,
            rules,
            prompts,
            files,
            policy,
            needs_model,
        })
    }

    /// What a resumed run goes on from.
    async fn resumption(&self) -> Result<Option<Resumption>> {
        match &self.extras.journal {
            Some(journal) if journal.resumed => Resumption::of(journal.read(false).await?),
            _ => Ok(None),
        }
    }

    /// Stores that the run has begun.
    async fn begin_journal(&self, start: &Url, policy: &Policy, recalled: &Recalled) -> Result<()> {
        let Some(journal) = &self.extras.journal else {
            return Ok(());
        };
        // Before this part has written anything that may hold one.
        for (name, password) in &recalled.passwords {
            journal.hide(password.clone(), name.clone());
        }
        let task = self.task.trim();
        journal
            .begin(self.kind(), task, start.as_str(), &policy.secrets)
            .await?;
        let placeholders = recalled.placeholders(self.kind() == RunKind::Task);
        self.reporter
            .record(JournalEntry::Placeholders(placeholders));
        if let Some(schema) = self.data_schema().cloned() {
            self.reporter.record(JournalEntry::Schema { schema });
        }
        Ok(())
    }

    /// Starts the browser and the models side by side. `last_page` is where a session or the `earlier`
    /// run was.
    pub(super) async fn launch<'a>(
        &self,
        resources: &'a mut Resources,
        last_page: Option<&str>,
        earlier: Option<&EarlierRun>,
    ) -> Result<Launched<'a>> {
        // Before anything is written, so that a run that cannot go on stays as it was.
        let mut resumption = self.resumption().await?;
        let recalled = self.recall_passwords(resumption.as_mut()).await?;
        let Resolved {
            env,
            start,
            rules,
            prompts,
            files,
            policy,
            needs_model,
        } = self.resolve(&recalled).await?;
        self.begin_journal(&start, &policy, &recalled).await?;
        self.inherit_login(earlier).await?;
        files.sweep_drafts().await;
        tracing::info!(
            kind = %self.kind(),
            site = address::service(&start),
            resumed = resumption.is_some(),
            "starting a run"
        );
        let browsing = async {
            let opening = BrowserSession::open(
                &self.browser,
                policy,
                &start,
                &env,
                &self.reporter,
                self.timeout,
            );
            let opened = opening.await;
            if opened.is_err() {
                self.extras.no_browser.get_or_init(|| ());
            }
            let session = resources.session.insert(opened?);
            session.journal = self.extras.journal.clone();
            session.reserve_password_names(&recalled.numbered);
            let page = match resumption.as_ref().map(Resumption::url).or(last_page) {
                Some(last) => session.reopen_page(last, &start, files).await?,
                None => session.open_page(&start, files).await?,
            };
            Ok((session, resources.page.insert(page)))
        };
        let starting_models = async {
            if !needs_model {
                return Ok(None);
            }
            self.start_models(&env, prompts).await.map(Some)
        };
        let (models, (session, page)) = tokio::try_join!(biased; starting_models, browsing)?;
        page.schema.clone_from(&rules.schema);
        let mut callers = None;
        if let Some(models) = models {
            resources.servers = models.servers;
            callers = Some(models.callers);
        }
        Ok(Launched {
            session,
            page,
            callers,
            rules,
            task: recalled.task,
            resumption,
        })
    }
}
