//! The way from a job to its outcome.
//!
//! However a run ends, its browser is closed and its journal gets an end.

use std::borrow::Cow;
use std::sync::Arc;

use super::Job;
use super::follow_up::EarlierRun;
use super::launch::{Launched, Resources};
use super::wind_up::{Finish, log_downloads, wind_up};
use crate::agent::{self, Agent, Ending, VideoAnswer};
use crate::browser::BrowserOptions;
use crate::run::observation::{Observation, observe_within};
use crate::run::player::{Findings, Player};
use crate::storage::runs::Journal;
use crate::types::address::without_query;
use crate::types::error::{Error, Result};
use crate::types::outcome::{Outcome, Status};

fn no_model() -> Error {
    Error::Input("this needs a model: pass --model".into())
}

impl Job {
    /// Runs the job. Dropping the future stops the browser too.
    ///
    /// # Errors
    /// Only if the run could not start, before any model was asked. A later failure is an outcome,
    /// with what was found.
    pub async fn run(mut self) -> Result<Outcome> {
        if self.record && self.extras.journal.is_none() {
            self.extras.journal = Some(Journal::start_async(true, Vec::new()).await?);
        }
        self.report_to_journal();
        // A task that is cut short goes on with the login that it had.
        let resumable = self.browser.can_keep_logins() && self.extras.replay.is_none();
        self.browser.saved_login_file = match &self.extras.journal {
            Some(journal) if resumable => journal.login_file(),
            _ => None,
        };
        let earlier = self.take_earlier_run().await?;
        let mut resources = Resources::default();
        // Boxed, so that a caller's compiler need not look into a run to lay its future out.
        let mut outcome = Box::pin(self.run_with(&mut resources, earlier)).await;
        resources.close().await;
        if let Ok(outcome) = &mut outcome {
            self.reporter.mask_outcome(outcome);
            add_login_advice(outcome, &self.browser);
            tracing::info!(
                status = outcome.status.name(),
                steps = outcome.steps,
                "the run ended"
            );
        }
        if let Some(journal) = &self.extras.journal {
            self.end_journal(journal, &mut outcome).await;
        }
        outcome
    }

    /// Takes the task as a question about the video at the start URL, and answers it with no plan
    /// and no steps.
    ///
    /// # Errors
    /// [`Error::Input`] if the page has no video that can be read, as when it is protected;
    /// otherwise as the browser or the model fails.
    pub async fn ask_video(self) -> Result<VideoAnswer> {
        let mut resources = Resources::default();
        let asking = async {
            let Launched { page, callers, .. } = self.launch(&mut resources, None, None).await?;
            let mut web = callers.ok_or_else(no_model)?.web;
            let answer = agent::ask_video(page, &mut web, self.task.trim()).await?;
            answer.map_err(|why| Error::Input(why.to_string()))
        };
        let answer = tokio::select! {
            ending = self.stopped() => Err(Error::Input(ending.reason)),
            answer = asking => answer,
        };
        resources.close().await;
        answer
    }

    /// Looks at the start URL as [`observe`](crate::observe) does, within this job's limits. It
    /// needs no task and no model.
    ///
    /// # Errors
    /// If there is no browser, or the page cannot be opened or is closed by a limit.
    pub async fn observe(self) -> Result<Observation> {
        observe_within(&self.limits, &self.start_url, &self.browser).await
    }

    pub(super) fn report_to_journal(&mut self) {
        if let Some(journal) = &self.extras.journal {
            self.reporter.journal = Some(Arc::new(journal.clone()));
        }
    }

    async fn run_with(
        &self,
        resources: &mut Resources,
        earlier: Option<EarlierRun>,
    ) -> Result<Outcome> {
        let mut stopped = std::pin::pin!(self.stopped());
        let last_page = earlier
            .as_ref()
            .and_then(|earlier| earlier.last_page.as_deref());
        let Launched {
            session,
            page,
            callers,
            rules,
            task,
            resumption,
        } = tokio::select! {
            biased;
            ending = &mut stopped => return Ok(Outcome::with_status(ending.status, ending.reason)),
            launched = Box::pin(self.launch(resources, last_page, earlier.as_ref())) => launched?,
        };
        let logging = log_downloads(session, page);
        let mut stopped = std::pin::pin!(async {
            tokio::select! {
                biased;
                never = logging => never,
                ending = stopped => ending,
            }
        });
        let settings = self.settings;
        if let Some(replay) = &self.extras.replay {
            let mut player = Player {
                session,
                page,
                callers,
                settings,
                rules,
                found: Findings::default(),
            };
            let finish = unless_stopped(&mut stopped, Box::pin(player.run(replay))).await;
            let ending = wind_up(finish, player.session, player.page, stopped).await;
            return Ok(player.outcome(ending));
        }
        let callers = callers.ok_or_else(no_model)?;
        let mut agent = Agent::new(session, page, callers, &task, settings, rules);
        agent.human = self.extras.human.clone();
        if let Some(resumption) = resumption {
            agent.resume(resumption, self.extras.answer.as_deref());
        }
        if let Some(earlier) = earlier {
            agent.follow(earlier.run);
        }
        let finish = unless_stopped(&mut stopped, Box::pin(agent.run())).await;
        if matches!(&finish, Finish::ByItself(Ok(ending)) if ending.status == Status::Done) {
            agent.look_back().await;
        }
        let ending = wind_up(finish, agent.session, agent.page, stopped).await;
        Ok(agent.outcome(ending))
    }

    /// Ends when the run is cancelled, or its time is up.
    async fn stopped(&self) -> Ending {
        let time = self.timeout.unwrap_or(self.longest);
        if tokio::time::timeout(time, self.cancel.cancelled())
            .await
            .is_ok()
        {
            return Ending::new(Status::Interrupted, "the run was interrupted");
        }
        let seconds = time.as_secs_f64();
        Ending::new(
            Status::OutOfBudget,
            format!("the time of {seconds} s ran out; raise --timeout to go further"),
        )
    }

    /// It also gives the outcome the journal's id.
    async fn end_journal(&self, journal: &Journal, outcome: &mut Result<Outcome>) {
        match outcome {
            Ok(outcome) => {
                outcome.run_id = journal.id.clone();
                if let Err(why) = journal.finish(outcome).await {
                    self.reporter
                        .notice(format!("the end of the run was not recorded: {why}"));
                }
            }
            Err(error) if journal.resumed || matches!(error, Error::Missing(_)) => {
                journal.abandon().await
            }
            // A site that is down at night has to show in the list of runs.
            Err(error) => {
                let failed = Outcome {
                    run_id: journal.id.clone(),
                    ..Outcome::failed(error)
                };
                let _ = journal.finish(&failed).await;
            }
        }
    }
}

async fn unless_stopped(
    stopped: impl Future<Output = Ending>,
    work: impl Future<Output = Result<Ending>>,
) -> Finish {
    tokio::select! {
        biased;
        ending = stopped => Finish::Stopped(ending),
        ending = work => Finish::ByItself(ending),
    }
}

/// Tells a run that needs a login the commands that get it one.
fn add_login_advice(outcome: &mut Outcome, browser: &BrowserOptions) {
    let (Status::NeedsLogin, Some(problem)) = (outcome.status, &mut outcome.error) else {
        return;
    };
    let page = without_query(outcome.final_url.as_deref().unwrap_or_default());
    let (flag, place) = login_flag(browser);
    let sign_in = shlex::try_join(["browse-url", "login", page, flag, &place]).unwrap_or_default();
    let again = shlex::try_join([flag, &place]).unwrap_or_default();
    let cause = problem.message.trim_end_matches('.');
    problem.message = format!("{cause}. Sign in with `{sign_in}`, then run the task with {again}");
}

/// The flag, with its value, that says where these options keep a login.
fn login_flag(browser: &BrowserOptions) -> (&'static str, Cow<'_, str>) {
    match (&browser.user_data_dir, &browser.profile, &browser.cookies) {
        (Some(folder), _, _) => ("--user-data-dir", folder.to_string_lossy()),
        (None, Some(profile), _) => ("--profile", profile.into()),
        (None, None, Some(file)) => ("--cookies", file.to_string_lossy()),
        (None, None, None) => ("--profile", "default".into()),
    }
}
