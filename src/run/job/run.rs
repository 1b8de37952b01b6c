//! The way from a job's options to its outcome.

use std::sync::Arc;
use std::time::Duration;

use super::{Job, Source};
use crate::agent::{Agent, Custom, Ending, ModelCaller, Prompts, Resumption, Rules, VideoAnswer};
use crate::browser::BrowserOptions;
use crate::llm;
use crate::llm::{Client, LocalServer, Model, Tokens};
use crate::page::Page;
use crate::policy::{Files, Policy};
use crate::run::replay::Player;
use crate::runtime::browser_session::BrowserSession;
use crate::storage::runs::Journal;
use crate::sys::env::Env;
use crate::types::data::Schema;
use crate::types::error::{Error, Result};
use crate::types::outcome::{Outcome, Status};

const LONGEST_TASK: usize = 100_000;

/// What has to be ended. Each part is put here as soon as it is there, so that it is ended however the run ends.
#[derive(Default)]
pub(super) struct Held {
    pub session: Option<BrowserSession>,
    pub page: Option<Page>,
    servers: Vec<LocalServer>,
}

pub(super) struct Ready<'a> {
    session: &'a mut BrowserSession,
    page: &'a mut Page,
    /// The planner's and the web agent's. A replay may need none.
    callers: Option<(ModelCaller, ModelCaller)>,
    rules: Rules,
    resumption: Option<Resumption>,
}

fn no_model() -> Error {
    Error::Input("this needs a model: pass --model".into())
}

impl Job {
    /// Runs the job. Dropping the future stops the browser too.
    ///
    /// # Errors
    /// Only if the run could not start, before any model was asked. A later failure is an outcome, with what was found.
    pub async fn run(mut self) -> Result<Outcome> {
        let own = (self.record && self.extras.journal.is_none())
            .then(|| Journal::start(true, Vec::new()))
            .transpose()?;
        self.extras.journal = self.extras.journal.take().or(own);
        self.report_to_journal();
        self.browser.kept_login = self
            .extras
            .journal
            .as_ref()
            .filter(|_| self.browser.can_keep_logins() && self.extras.replay.is_none())
            .and_then(Journal::login_file);
        let mut held = Held::default();
        let outcome = self
            .run_in(&mut held)
            .await
            .map(|outcome| self.with_login_command(outcome));
        if let Some(session) = held.session {
            session.close().await;
        }
        match (&self.extras.journal, outcome) {
            (None, outcome) => outcome,
            (Some(journal), Ok(outcome)) => {
                let outcome = Outcome {
                    run_id: journal.id.clone(),
                    ..outcome
                };
                journal
                    .finish(&outcome)
                    .await
                    .err()
                    .into_iter()
                    .for_each(|why| {
                        self.reporter
                            .notice(format!("the end of the run was not recorded: {why}"))
                    });
                Ok(outcome)
            }
            (Some(journal), Err(error)) => {
                // A site that is down at night has to show in the list of runs.
                if journal.resumed || matches!(error, Error::Missing(_)) {
                    journal.abandon().await;
                } else {
                    let _ = journal
                        .finish(&Outcome {
                            run_id: journal.id.clone(),
                            ..Outcome::failed(&error)
                        })
                        .await;
                }
                Err(error)
            }
        }
    }

    /// Takes the task as a question about the video at the start URL, and answers it with no plan and no steps.
    ///
    /// # Errors
    /// [`Error::Input`] if the page has no video that can be read, as when it is protected; otherwise as the browser or the model fails.
    pub async fn ask_video(self) -> Result<VideoAnswer> {
        let mut held = Held::default();
        let ask = async {
            let Ready { page, callers, .. } = self.open(&mut held, None).await?;
            crate::agent::ask_video(page, &mut callers.ok_or_else(no_model)?.1, self.task.trim())
                .await?
                .map_err(Error::Input)
        };
        let answer = tokio::select! {
            Ending(_, why) = self.stopped() => Err(Error::Input(why)),
            answer = ask => answer,
        };
        if let Some(session) = held.session {
            session.close().await;
        }
        answer
    }

    pub(super) fn report_to_journal(&mut self) {
        self.reporter.record = self
            .extras
            .journal
            .clone()
            .map(|journal| Arc::new(journal) as _);
    }

    fn with_login_command(&self, mut outcome: Outcome) -> Outcome {
        if let Some(problem) = outcome
            .error
            .as_mut()
            .filter(|_| outcome.status == Status::NeedsLogin)
        {
            let page = outcome
                .final_url
                .as_deref()
                .unwrap_or_default()
                .split(['?', '#'])
                .next()
                .unwrap_or_default();
            let (flag, place) = match &self.browser {
                BrowserOptions {
                    user_data_dir: Some(folder),
                    ..
                } => ("--user-data-dir", folder.to_string_lossy()),
                BrowserOptions {
                    profile: None,
                    cookies: Some(file),
                    ..
                } => ("--cookies", file.to_string_lossy()),
                BrowserOptions { profile, .. } => {
                    ("--profile", profile.as_deref().unwrap_or("default").into())
                }
            };
            let [login, again] = [
                &["browse-url", "login", page, flag, &place][..],
                &[flag, &place],
            ]
            .map(|words| shlex::try_join(words.iter().copied()).unwrap_or_default());
            problem.message = format!(
                "{}. Sign in with `{login}`, then run the task with {again}",
                problem.message.trim_end_matches('.')
            );
        }
        outcome
    }

    async fn run_in(&self, held: &mut Held) -> Result<Outcome> {
        let mut stopped = std::pin::pin!(self.stopped());
        let Ready {
            session,
            page,
            callers,
            rules,
            resumption,
        } = tokio::select! {
            biased;
            Ending(status, why) = &mut stopped => return Ok(Outcome::unstarted(status, &status.name(), why)),
            ready = self.open(held, None) => ready?,
        };
        if let Some(replay) = &self.extras.replay {
            let mut player = Player {
                session,
                page,
                callers,
                settings: self.settings,
                rules,
                found: Default::default(),
            };
            let ending = unless(stopped, player.run(replay)).await;
            player.page.collect_downloads();
            return Ok(player.outcome(ending));
        }
        let mut agent = Agent::new(
            session,
            page,
            callers.ok_or_else(no_model)?,
            self.task.trim(),
            self.settings,
            rules,
        );
        agent.human = self.extras.human.clone();
        resumption
            .into_iter()
            .for_each(|resumption| agent.resume(resumption, self.extras.answer.as_deref()));
        let ending = unless(stopped, agent.run()).await;
        agent.page.collect_downloads();
        Ok(agent.outcome(ending))
    }

    async fn stopped(&self) -> Ending {
        let time = self.timeout.unwrap_or(Duration::MAX);
        match tokio::time::timeout(time, self.cancel.cancelled()).await {
            Ok(()) => Ending(Status::Interrupted, "the run was interrupted".into()),
            Err(_) => Ending(
                Status::OutOfBudget,
                format!(
                    "the time of {} s ran out; raise --timeout to go further",
                    time.as_secs_f64()
                ),
            ),
        }
    }

    pub(super) fn check_task(&self) -> Result<()> {
        if (1..=LONGEST_TASK).contains(&self.task.trim().chars().count()) {
            return Custom::check(&self.rules.actions);
        }
        Err(Error::Input(format!(
            "the task must have from 1 to {LONGEST_TASK} characters: say what is to be done"
        )))
    }

    /// Checks the options, and then starts the browser and the models side by side. `last` is the page at which a session was.
    pub(super) async fn open<'a>(
        &self,
        held: &'a mut Held,
        last: Option<&str>,
    ) -> Result<Ready<'a>> {
        let replay = self.extras.replay.as_ref();
        let journal = self.extras.journal.as_ref();
        let kind = if self.browser.session {
            "session"
        } else if replay.is_some() {
            "replay"
        } else {
            "task"
        };
        if kind == "task" {
            self.check_task()?;
        }
        if self.settings.max_steps == 0 {
            return Err(Error::Input("--max-steps must be at least 1".into()));
        }
        let rules = Rules {
            schema: self
                .schema
                .as_ref()
                .map(Schema::new)
                .transpose()?
                .map(Arc::new),
            ..self.rules.clone()
        };
        let env = Env::load()?;
        let url = crate::types::address::start(&self.start_url)?;
        let prompts = Arc::new(Prompts::load(self.prompts.as_deref())?);
        let files = Files::new(&self.allowed_files, &self.download_dir)?;
        let policy = Policy::new(&self.limits, &url, &self.browser, &env).await?;
        let needs_model = replay.map_or(Ok(kind == "task"), |replay| {
            replay.check(
                &policy.secrets,
                self.model.is_some() || replay.heal.is_some(),
            )
        })?;
        let mut resumption = None;
        if let Some(journal) = journal {
            journal
                .begin(kind, self.task.trim(), url.as_str(), |text| {
                    policy.secrets.redact(text)
                })
                .await?;
            resumption = if journal.resumed {
                Resumption::of(journal.read(false).await?)
            } else {
                None
            };
        }
        let browsing = async {
            let session = held.session.insert(
                BrowserSession::open(
                    &self.browser,
                    policy,
                    &url,
                    &env,
                    &self.reporter,
                    self.timeout,
                )
                .await?,
            );
            session.journal = journal.cloned();
            let page = match resumption.as_ref().map(Resumption::url).or(last) {
                Some(last) => session.come_back(last, &url, files).await?,
                None => session.arrive(&url, files).await?,
            };
            Ok((session, held.page.insert(page)))
        };
        let models = async {
            if needs_model {
                self.callers(&env, prompts).await.map(Some)
            } else {
                Ok(None)
            }
        };
        let (models, (session, page)) = tokio::try_join!(biased; models, browsing)?;
        let (callers, servers) = models.unzip();
        held.servers = servers.unwrap_or_default();
        Ok(Ready {
            session,
            page,
            callers,
            rules,
            resumption,
        })
    }

    /// The planner's and the web agent's, with the local servers that they need.
    pub(super) async fn callers(
        &self,
        env: &Env,
        prompts: Arc<Prompts>,
    ) -> Result<((ModelCaller, ModelCaller), Vec<LocalServer>)> {
        let plain_words = prompts.render("plain_words", &[])?;
        let mut servers = Vec::new();
        let provider = |source: &Option<Source>| match source {
            Some(Source::Named(name)) => name.split('/').next().map(str::to_lowercase),
            _ => None,
        };
        let mut models = Vec::new();
        for (source, role) in [
            (&self.model, "model"),
            (&self.planner_model, "planner's model"),
        ] {
            let base_url = self
                .base_url
                .as_deref()
                .filter(|_| provider(source) == provider(&self.model));
            let choice = match source {
                Some(Source::Own(model)) => {
                    models.push(model.clone());
                    continue;
                }
                Some(Source::Named(name)) => llm::choose(Some(name), base_url, env).await?,
                None if models.is_empty() => llm::choose(None, base_url, env).await?,
                None => continue,
            };
            self.reporter.notice(format!("{role}: {}", choice.label()));
            let (model, server) = choice.start(env, &plain_words, &self.reporter).await?;
            models.push(model);
            servers.extend(server);
        }
        let caller = |model: &Arc<dyn Model>| {
            let client = Client {
                model: model.clone(),
                reporter: self.reporter.clone(),
                quota: self.quota.clone(),
            };
            ModelCaller {
                client,
                prompts: prompts.clone(),
                tokens: Tokens::default(),
            }
        };
        Ok((
            (caller(&models[models.len() - 1]), caller(&models[0])),
            servers,
        ))
    }
}

async fn unless(
    stopped: impl Future<Output = Ending>,
    work: impl Future<Output = Result<Ending>>,
) -> Result<Ending> {
    tokio::select! {
        biased;
        ending = stopped => Ok(ending),
        ending = work => ending,
    }
}
