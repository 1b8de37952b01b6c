//! Many tasks at once, in one browser and under shared limits. The store says which are finished.

mod plan;
mod results;
pub(crate) mod rows;

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
pub use plan::{Item, Pattern};
pub use results::Results;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::llm::{LocalServer, Quota};
use crate::run::job::Job;
use crate::run::replay::Replay;
use crate::storage::runs::{Journal, Run, RunStore};
use crate::types::error::{Error, Result};
use crate::types::outcome::{Outcome, Status};

/// A task that has no time limit of its own is taken to hang after this.
const LONGEST_TASK: Duration = Duration::from_secs(1800);

pub struct Options {
    pub jobs: usize,
    /// The most tasks at once that start on one host.
    pub site_jobs: usize,
    pub token_budget: Option<u64>,
    /// Browsers to take turns with.
    pub cdp_urls: Vec<String>,
    /// Tasks that ended without being done are begun again, or all are.
    pub retry: bool,
    pub restart: bool,
    pub flags: Vec<String>,
}

pub struct Batch {
    job: Job,
    pattern: Pattern,
    options: Options,
    quota: Arc<Quota>,
    store: RunStore,
    items: Vec<Item>,
    _servers: Vec<LocalServer>,
    _lock: std::fs::File,
}

/// What is to become of a row.
enum Fate {
    Finished(Box<Outcome>),
    Begin,
    Resume(Box<Run>),
}

impl Batch {
    /// Refuses a bad row before anything starts.
    pub async fn new(file: &Path, job: Job, pattern: Pattern, options: Options) -> Result<Self> {
        let items = pattern.items(file, &job).await?;
        let store = RunStore::open()?;
        let _lock = std::fs::File::open(file).map_err(Error::file(file))?;
        if matches!(_lock.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
            return Err(Error::Input(format!(
                "another batch is working on {}: wait for it, or stop it",
                file.display()
            )));
        }
        let quota = Arc::new(Quota::new(options.token_budget));
        let (job, _servers) = job
            .shared(quota.clone(), LONGEST_TASK, pattern.recording.is_some())
            .await?;
        Ok(Self {
            job,
            pattern,
            options,
            quota,
            store,
            items,
            _servers,
            _lock,
        })
    }

    pub fn count(&self) -> usize {
        self.items.len()
    }

    fn fate(&self, item: &Item, retry: bool) -> Result<Fate> {
        let Some(run) = self.store.of_row(&item.key)? else {
            return Ok(Fate::Begin);
        };
        let outcome = run
            .outcome
            .as_ref()
            .and_then(|outcome| Outcome::deserialize(outcome).ok());
        let cut_short = outcome.as_ref().is_none_or(|outcome| {
            matches!(
                outcome.status,
                Status::Interrupted | Status::Failed | Status::OutOfBudget
            )
        });
        Ok(match outcome {
            Some(outcome) if outcome.status == Status::Done || !(cut_short || retry) => {
                Fate::Finished(outcome.into())
            }
            _ if run.kind == "task" && cut_short => Fate::Resume(run.into()),
            _ if retry || !self.may_have_acted(&run)? => Fate::Begin,
            // With no model to look at the site, only the user can say whether it is safe to do again.
            _ => {
                let why = "it was cut short after it had begun to act, so it is not repeated: check the site, then pass --retry";
                Fate::Finished(
                    Outcome {
                        run_id: run.run_id,
                        ..Outcome::unstarted(Status::NeedsInput, "needs_input", why.into())
                    }
                    .into(),
                )
            }
        })
    }

    fn may_have_acted(&self, run: &Run) -> Result<bool> {
        let harmless = [
            "fill", "scroll", "find", "hover", "wait", "read", "capture", "expect", "extract",
        ];
        Ok(self
            .store
            .load(&run.run_id, false)?
            .events("intent")
            .any(|intent| !harmless.iter().any(|kind| intent["type"] == *kind)))
    }

    /// Tells the results that stand from earlier runs of this batch, and returns the places of the other rows.
    pub fn earlier(&self, mut tell: impl FnMut(&Item, &Outcome)) -> Result<VecDeque<usize>> {
        let mut left = VecDeque::new();
        for (at, item) in self.items.iter().enumerate() {
            match if self.options.restart {
                Fate::Begin
            } else {
                self.fate(item, self.options.retry)?
            } {
                Fate::Finished(outcome) => tell(item, &outcome),
                _ => left.push_back(at),
            }
        }
        Ok(left)
    }

    async fn attempt(
        &self,
        item: &Item,
        fate: Fate,
        browser: usize,
        stop: &CancellationToken,
    ) -> Result<Outcome> {
        let journal = match fate {
            Fate::Finished(outcome) => return Ok(*outcome),
            Fate::Begin => {
                Journal::start(true, self.options.flags.clone())?.under(item.key.clone())
            }
            Fate::Resume(run) => Journal::resume(&run, self.options.flags.clone())?,
        };
        let urls = &self.options.cdp_urls;
        let mut job = self.job.like(&item.task, &item.start_url).at(
            urls.get(browser % urls.len().max(1)).cloned(),
            stop.child_token(),
        );
        let values = || {
            item.values
                .iter()
                .map(|(name, value)| (name.as_str(), value.as_str()))
        };
        job.extras.journal = Some(journal);
        job.extras.replay = self
            .pattern
            .recording
            .clone()
            .map(|recording| Replay::new(recording, values()))
            .transpose()?;
        tokio::spawn(job.run())
            .await
            .map_err(|why| Error::Browser(format!("the task broke down: {why}")))?
    }

    /// A task whose browser is lost goes on once in another.
    async fn work(&self, item: &Item, seat: usize, stop: &CancellationToken) -> Result<Outcome> {
        let fate = if self.options.restart {
            Fate::Begin
        } else {
            self.fate(item, self.options.retry)?
        };
        let outcome = self
            .attempt(item, fate, seat, stop)
            .await
            .unwrap_or_else(Outcome::from);
        let lost = |problem: &crate::types::outcome::Problem| {
            problem.kind == "browser"
                || (outcome.steps == 0
                    && self.job.browser_options().is_remote()
                    && problem.kind == "input")
        };
        if !outcome.error.as_ref().is_some_and(lost) || stop.is_cancelled() {
            return Ok(outcome);
        }
        let began = self
            .store
            .of_row(&item.key)?
            .is_some_and(|run| run.run_id == outcome.run_id || !self.options.restart);
        self.attempt(
            item,
            if began {
                self.fate(item, false)?
            } else {
                Fate::Begin
            },
            seat + 1,
            stop,
        )
        .await
    }

    /// Does the rows at these places, and tells each result as it comes. Returns how many were not begun.
    pub async fn run(
        &self,
        mut left: VecDeque<usize>,
        stop: &CancellationToken,
        mut tell: impl FnMut(&Item, &Outcome) -> Result<()>,
    ) -> Result<usize> {
        let (mut running, mut busy, mut seats) = (
            FuturesUnordered::new(),
            HashMap::<&str, usize>::new(),
            (0..self.options.jobs).rev().collect::<Vec<_>>(),
        );
        let mut fault = None;
        loop {
            while !stop.is_cancelled()
                && !self.quota.is_spent()
                && !seats.is_empty()
                && let Some(next) = left.iter().position(|at| {
                    busy.get(&*self.items[*at].site)
                        .is_none_or(|busy| *busy < self.options.site_jobs)
                })
                && let Some((item, seat)) =
                    left.remove(next).map(|at| &self.items[at]).zip(seats.pop())
            {
                *busy.entry(&item.site).or_default() += 1;
                running.push(async move {
                    (
                        item,
                        seat,
                        self.work(item, seat, stop)
                            .await
                            .unwrap_or_else(Outcome::from),
                    )
                });
            }
            let Some((item, seat, outcome)) = running.next().await else {
                return fault.map_or(Ok(left.len()), Err);
            };
            seats.push(seat);
            busy.entry(&item.site).and_modify(|busy| *busy -= 1);
            if let Err(why) = tell(item, &outcome) {
                fault.get_or_insert(why);
                stop.cancel();
            }
        }
    }
}
