//! Many tasks at once, in one browser and under shared limits.
//!
//! The store says which rows are finished, so a batch that is started again goes on where it was.
//! A row that may have changed a site is never begun again unless the user asks for that.

mod plan;
mod results;
pub(crate) mod rows;

use std::collections::{HashMap, VecDeque};
use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
pub use plan::{Item, Pattern};
pub use results::ResultFormat;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::llm::{LocalServer, Quota};
use crate::run::job::Job;
use crate::run::replay::Replay;
use crate::storage::runs::{Journal, Run, RunKind, RunStore};
use crate::types::error::{Error, ErrorKind, Result};
use crate::types::journal::JournalEntry;
use crate::types::outcome::{Outcome, Problem, Status};

/// A task that has no time limit of its own is taken to hang after this.
const LONGEST_TASK: Duration = Duration::from_secs(1800);

pub struct Options {
    pub jobs: usize,
    /// The most tasks at once that start on one host.
    pub site_jobs: usize,
    pub token_budget: Option<u64>,
    /// Browsers to take turns with.
    pub cdp_urls: Vec<String>,
    /// Tasks that ended without being done are begun again.
    pub retry: bool,
    /// All tasks are begun again.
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
    /// Keeps a second batch off the same file.
    _lock: File,
}

/// What is to become of a row.
enum Disposition {
    Finished(Box<Outcome>),
    Begin,
    Resume(Box<Run>),
}

/// Which row may start next, under the limits for all tasks and for each site.
struct Scheduler<'a> {
    items: &'a [Item],
    waiting: VecDeque<usize>,
    /// Each slot has its own browser, if there are several to take turns with.
    free_slots: Vec<usize>,
    running_at: HashMap<&'a str, usize>,
    site_jobs: usize,
}

impl<'a> Scheduler<'a> {
    fn start_next(&mut self) -> Option<(&'a Item, usize)> {
        let slot = *self.free_slots.last()?;
        let has_room = |item: &Item| {
            self.running_at
                .get(&*item.site)
                .is_none_or(|running| *running < self.site_jobs)
        };
        let next = self
            .waiting
            .iter()
            .position(|at| has_room(&self.items[*at]))?;
        let item = &self.items[self.waiting.remove(next)?];
        self.free_slots.pop();
        *self.running_at.entry(&item.site).or_default() += 1;
        Some((item, slot))
    }

    fn finish(&mut self, item: &'a Item, slot: usize) {
        self.free_slots.push(slot);
        self.running_at
            .entry(&item.site)
            .and_modify(|running| *running -= 1);
    }
}

impl Batch {
    /// Refuses a bad row before anything starts.
    pub async fn new(file: &Path, job: Job, pattern: Pattern, options: Options) -> Result<Self> {
        let items = pattern.items(file, &job).await?;
        let store = RunStore::open()?;
        let lock = File::open(file).map_err(Error::file(file))?;
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(Error::Input(format!(
                "another batch is working on {}: wait for it, or stop it",
                file.display()
            )));
        }
        let quota = Arc::new(Quota::new(options.token_budget));
        let replays = pattern.recording.is_some();
        let (job, servers) = job.shared(quota.clone(), LONGEST_TASK, replays).await?;
        Ok(Self {
            job,
            pattern,
            options,
            quota,
            store,
            items,
            _servers: servers,
            _lock: lock,
        })
    }

    pub fn count(&self) -> usize {
        self.items.len()
    }

    /// As the user's options have it.
    fn disposition(&self, item: &Item) -> Result<Disposition> {
        if self.options.restart {
            return Ok(Disposition::Begin);
        }
        self.disposition_by_store(item, self.options.retry)
    }

    fn disposition_by_store(&self, item: &Item, retry: bool) -> Result<Disposition> {
        let Some(run) = self.store.filed_under(&item.key)? else {
            return Ok(Disposition::Begin);
        };
        let outcome = run
            .outcome
            .as_ref()
            .and_then(|outcome| Outcome::deserialize(outcome).ok());
        let status = outcome.as_ref().map(|outcome| outcome.status);
        let cut_short = matches!(
            status,
            None | Some(Status::Interrupted | Status::Failed | Status::OutOfBudget)
        );
        Ok(match outcome {
            Some(outcome) if outcome.status == Status::Done || !(cut_short || retry) => {
                Disposition::Finished(outcome.into())
            }
            _ if run.kind == RunKind::Task && cut_short => Disposition::Resume(run.into()),
            _ if retry || !self.may_have_acted(&run)? => Disposition::Begin,
            // With no model to look at the site, only the user can say whether it is safe to do
            // again.
            _ => {
                let why = "it was cut short after it had begun to act, so it is not repeated: \
                    check the site, then pass --retry";
                let outcome = Outcome {
                    run_id: run.run_id,
                    ..Outcome::unstarted(Status::NeedsInput, why.into())
                };
                Disposition::Finished(outcome.into())
            }
        })
    }

    fn may_have_acted(&self, run: &Run) -> Result<bool> {
        let run = self.store.load(&run.run_id, false)?;
        Ok(run.events().any(
            |event| matches!(event, JournalEntry::Intent(intent) if !intent.is_safe_to_repeat()),
        ))
    }

    /// Tells the results that stand from earlier runs of this batch, and returns the places of the
    /// other rows.
    pub fn earlier(&self, mut tell: impl FnMut(&Item, &Outcome)) -> Result<VecDeque<usize>> {
        let mut left = VecDeque::new();
        for (at, item) in self.items.iter().enumerate() {
            match self.disposition(item)? {
                Disposition::Finished(outcome) => tell(item, &outcome),
                Disposition::Begin | Disposition::Resume(_) => left.push_back(at),
            }
        }
        Ok(left)
    }

    async fn attempt(
        &self,
        item: &Item,
        disposition: Disposition,
        slot: usize,
        stop: &CancellationToken,
    ) -> Result<Outcome> {
        let flags = self.options.flags.clone();
        let journal = match disposition {
            Disposition::Finished(outcome) => return Ok(*outcome),
            Disposition::Begin => Journal::start(true, flags)?.under(item.key.clone()),
            Disposition::Resume(run) => Journal::resume(&run, flags)?,
        };
        let urls = &self.options.cdp_urls;
        let cdp_url = urls.get(slot % urls.len().max(1)).cloned();
        let mut job = self
            .job
            .with_task(&item.task, &item.start_url)
            .in_browser(cdp_url, stop.child_token());
        job.extras.journal = Some(journal);
        if let Some(recording) = &self.pattern.recording {
            let values = item
                .values
                .iter()
                .map(|(name, value)| (name.as_str(), value.as_str()));
            job.extras.replay = Some(Replay::new(recording.clone(), values)?);
        }
        // On a task of its own, a panic costs only this row.
        let running = tokio::spawn(job.run());
        running
            .await
            .map_err(|why| Error::Browser(format!("the task broke down: {why}")))?
    }

    fn lost_its_browser(&self, outcome: &Outcome) -> bool {
        match outcome.error.as_ref().and_then(Problem::error_kind) {
            Some(ErrorKind::Browser) => true,
            // A remote browser that cannot be reached looks like a wrong address.
            Some(ErrorKind::Input) => outcome.steps == 0 && self.job.browser_options().is_remote(),
            _ => false,
        }
    }

    /// A task whose browser is lost goes on once in another.
    async fn work(&self, item: &Item, slot: usize, stop: &CancellationToken) -> Result<Outcome> {
        let first = self
            .attempt(item, self.disposition(item)?, slot, stop)
            .await;
        let outcome = first.unwrap_or_else(Outcome::from);
        if !self.lost_its_browser(&outcome) || stop.is_cancelled() {
            return Ok(outcome);
        }
        // After `--restart`, a run from before it is none to go on with.
        let stored = self.store.filed_under(&item.key)?;
        let began = stored.is_some_and(|run| run.run_id == outcome.run_id || !self.options.restart);
        let disposition = if began {
            self.disposition_by_store(item, false)?
        } else {
            Disposition::Begin
        };
        self.attempt(item, disposition, slot + 1, stop).await
    }

    /// Does the rows at these places, and tells each result as it comes. Returns how many were not
    /// begun.
    pub async fn run(
        &self,
        left: VecDeque<usize>,
        stop: &CancellationToken,
        mut tell: impl FnMut(&Item, &Outcome) -> Result<()>,
    ) -> Result<usize> {
        let mut scheduler = Scheduler {
            items: &self.items,
            waiting: left,
            free_slots: (0..self.options.jobs).rev().collect(),
            running_at: HashMap::new(),
            site_jobs: self.options.site_jobs,
        };
        let mut running = FuturesUnordered::new();
        let mut failure = None;
        loop {
            while !stop.is_cancelled()
                && !self.quota.is_spent()
                && let Some((item, slot)) = scheduler.start_next()
            {
                running.push(async move {
                    let outcome = self.work(item, slot, stop).await;
                    (item, slot, outcome.unwrap_or_else(Outcome::from))
                });
            }
            let Some((item, slot, outcome)) = running.next().await else {
                return failure.map_or(Ok(scheduler.waiting.len()), Err);
            };
            scheduler.finish(item, slot);
            if let Err(why) = tell(item, &outcome) {
                failure.get_or_insert(why);
                stop.cancel();
            }
        }
    }
}
