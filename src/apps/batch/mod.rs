//! Many tasks at once, in one browser and under shared limits.
//!
//! The store says which rows are finished, so a batch that is started again goes on where it was.
//! A row that may have changed a site is never begun again unless the user asks for that.
//! A failure that every row would meet stops the batch, and leaves the other rows as they are.

mod disposition;
mod halt;
mod plan;
mod results;
mod round;
pub(crate) mod rows;
mod scheduler;
mod table;

use std::collections::VecDeque;
use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
pub use plan::{Item, Pattern};
pub use results::ResultFormat;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

pub(super) use self::disposition::Disposition;
use self::disposition::is_cut_short;
use self::halt::{CircuitBreaker, Worked};
use self::round::Round;
use self::scheduler::Scheduler;
use crate::llm::{LocalServer, Quota};
use crate::run::job::Job;
use crate::run::replay::Replay;
use crate::storage::runs::{Journal, RunStatus, RunStore};
use crate::sys::{blocking, lock};
use crate::types::error::{Error, ErrorKind, Result};
use crate::types::outcome::{Outcome, Problem, Status};
use crate::types::usage::Tokens;

/// A task that has no time limit of its own is taken to hang after this.
const LONGEST_TASK: Duration = Duration::from_secs(1800);
/// When the batch stops, the tasks under way get this long to end between two actions.
const HALT_GRACE: Duration = Duration::from_secs(10);
/// A browser that does not open may only have been unlucky, so there are at least two tries.
const FEWEST_BROWSER_TRIES: usize = 2;

pub struct Options {
    pub jobs: usize,
    /// The most tasks at once that start on one host.
    pub site_jobs: usize,
    pub token_budget: Option<u64>,
    /// Browsers to take turns with.
    pub cdp_urls: Vec<String>,
    /// Tasks that ended without being done are begun again.
    pub retry: bool,
    /// All tasks are begun again, unless an earlier restart is unfinished, which then goes on.
    pub restart: bool,
    pub flags: Vec<String>,
}

pub struct Batch {
    job: Job,
    pattern: Pattern,
    options: Options,
    quota: Arc<Quota>,
    store: Arc<Mutex<RunStore>>,
    items: Arc<[Item]>,
    round: Round,
    continues_restart: bool,
    _servers: Vec<LocalServer>,
    /// Keeps a second batch off the same file.
    _lock: File,
}

/// Takes the results of a batch as they come.
pub trait ResultSink {
    /// `stops_batch` is true of a failure that is told once for all rows, in [`Ended::halt`].
    fn add(
        &mut self,
        item: &Item,
        outcome: &Outcome,
        stops_batch: bool,
    ) -> impl Future<Output = Result<()>>;
}

/// What earlier runs of a batch have left.
pub struct Earlier {
    pub results: Vec<u8>,
    /// How many of those results are done.
    pub done: usize,
    /// The places of the rows that have no result.
    pub left: VecDeque<usize>,
}

/// How a batch ended.
pub struct Ended {
    pub not_begun: usize,
    /// The failure that stopped it, since no row can cure it.
    pub halt: Option<Problem>,
    /// Why no further row could begin, if a budget is spent.
    pub out_of_budget: Option<String>,
    /// By this command, without the rows that were finished earlier.
    pub used: Tokens,
}

impl Batch {
    /// Refuses a bad row before anything starts.
    pub async fn new(file: &Path, job: Job, pattern: Pattern, options: Options) -> Result<Self> {
        let items: Arc<[Item]> = pattern.items(file, &job).await?.into();
        let store = blocking(RunStore::open_to_record).await?;
        let lock = File::open(file).map_err(Error::file(file))?;
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(Error::Input(format!(
                "another batch is working on {}: wait for it, or stop it",
                file.display()
            )));
        }
        let quota = Arc::new(job.batch_quota(options.token_budget));
        let replays = pattern.recording.is_some();
        let (job, servers) = job.shared(quota.clone(), LONGEST_TASK, replays).await?;
        let path = file.to_owned();
        let round = blocking(move || Round::of(&path)).await?;
        let mut batch = Self {
            job,
            pattern,
            options,
            quota,
            store: Arc::new(store.into()),
            continues_restart: round.is_open_for(&items),
            items,
            round,
            _servers: servers,
            _lock: lock,
        };
        if batch.options.restart {
            batch.restart().await?;
        }
        Ok(batch)
    }

    async fn restart(&mut self) -> Result<()> {
        // Going on with a restart repeats nothing of its own round.
        self.options.retry = false;
        let mut round = self.round.clone();
        let items = self.items.clone();
        self.round = self
            .with_store(move |store| round.restart(&items, store).map(|()| round))
            .await?;
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.items.len()
    }

    /// Whether an earlier `--restart` was left unfinished, so that this goes on with it.
    pub fn continues_restart(&self) -> bool {
        self.continues_restart
    }

    async fn with_store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&RunStore) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.store.clone();
        blocking(move || work(&lock(&store))).await
    }

    /// Returns the results that stand from earlier runs of this batch, in this format and after
    /// its heading.
    pub async fn earlier(&self, format: ResultFormat) -> Result<Earlier> {
        let items = self.items.clone();
        let retry = self.options.retry;
        self.with_store(move |store| {
            let mut earlier = Earlier {
                results: format.heading(),
                done: 0,
                left: VecDeque::new(),
            };
            for (at, item) in items.iter().enumerate() {
                match Disposition::of(store.filed_under(&item.key)?, store, retry)? {
                    Disposition::Finished(outcome) => {
                        earlier.results.extend(format.line(item, &outcome));
                        earlier.done += usize::from(outcome.status == Status::Done);
                    }
                    Disposition::Begin | Disposition::Resume(_) => earlier.left.push_back(at),
                }
            }
            Ok(earlier)
        })
        .await
    }

    /// One try at a row, in the browser of this slot.
    async fn attempt(
        &self,
        item: &Item,
        retry: bool,
        slot: usize,
        stop: &CancellationToken,
    ) -> Result<Worked> {
        let key = item.key.clone();
        let (disposition, failed_before) = self
            .with_store(move |store| {
                let last = store.filed_under(&key)?;
                let status = last.as_ref().map(|run| &run.status);
                let failed_before = status == Some(&RunStatus::Ended(Status::Failed));
                Ok((Disposition::of(last, store, retry)?, failed_before))
            })
            .await?;
        let flags = self.options.flags.clone();
        let journal = match disposition {
            Disposition::Finished(outcome) => return Ok(Worked::from(*outcome)),
            Disposition::Begin => {
                let journal = Journal::start_async(true, flags).await?;
                journal.under(item.key.clone())
            }
            Disposition::Resume(run) => Journal::resume_async(*run, flags).await?,
        };
        let no_browser = Arc::new(OnceLock::new());
        let mut job = self.job_for(item, slot, stop)?;
        job.extras.journal = Some(journal);
        job.extras.no_browser = no_browser.clone();
        // On a task of its own, a panic costs only this row.
        let ran = tokio::spawn(job.run())
            .await
            .map_err(|why| Error::Browser(format!("the task broke down: {why}")))?;
        Ok(Worked {
            outcome: ran.unwrap_or_else(Outcome::from),
            had_no_browser: no_browser.get().is_some(),
            failed_before,
        })
    }

    fn job_for(&self, item: &Item, slot: usize, stop: &CancellationToken) -> Result<Job> {
        let urls = &self.options.cdp_urls;
        let cdp_url = urls.get(slot % urls.len().max(1)).cloned();
        let mut job = self
            .job
            .with_task(&item.task, &item.start_url)
            .in_browser(cdp_url, stop.child_token());
        if let Some(recording) = &self.pattern.recording {
            let values = item
                .values
                .iter()
                .map(|(name, value)| (name.as_str(), value.as_str()));
            job.extras.replay = Some(Replay::new(recording.clone(), values)?);
        }
        Ok(job)
    }

    fn lost_its_browser(&self, outcome: &Outcome) -> bool {
        match outcome.error.as_ref().and_then(Problem::error_kind) {
            Some(ErrorKind::Browser) => true,
            // A remote browser that cannot be reached looks like a wrong address.
            Some(ErrorKind::Input) => outcome.steps == 0 && self.job.browser_options().is_remote(),
            _ => false,
        }
    }

    /// A task whose browser is lost goes on once in another. One that gets no browser tries each
    /// that there is.
    async fn work(&self, item: &Item, mut slot: usize, stop: &CancellationToken) -> Worked {
        let mut browser_tries = self.options.cdp_urls.len().max(FEWEST_BROWSER_TRIES);
        let mut may_lose_browser = true;
        let mut retry = self.options.retry;
        loop {
            let attempted = self.attempt(item, retry, slot, stop).await;
            let worked = attempted.unwrap_or_else(|why| Outcome::from(why).into());
            let goes_on = if worked.had_no_browser {
                browser_tries -= 1;
                browser_tries > 0
            } else {
                // `--retry` allows one more beginning, which this row has had.
                retry = false;
                self.lost_its_browser(&worked.outcome) && std::mem::take(&mut may_lose_browser)
            };
            if !goes_on || stop.is_cancelled() {
                return worked;
            }
            slot += 1;
        }
    }

    /// Stops the tasks under way after a while. A replay that is cut short cannot go on, so those
    /// are left to end.
    fn wind_down(&self, stop: &CancellationToken) -> Option<AbortOnDropHandle<()>> {
        if self.pattern.recording.is_some() {
            return None;
        }
        let stop = stop.clone();
        Some(AbortOnDropHandle::new(tokio::spawn(async move {
            tokio::time::sleep(HALT_GRACE).await;
            stop.cancel();
        })))
    }

    /// Does the rows at these places, and hands on each result as it comes.
    pub async fn run(
        &self,
        left: VecDeque<usize>,
        interrupt: &CancellationToken,
        results: &mut impl ResultSink,
    ) -> Result<Ended> {
        let stop = &interrupt.child_token();
        let options = &self.options;
        let mut scheduler = Scheduler::new(&self.items, left, options.jobs, options.site_jobs);
        let mut running = FuturesUnordered::new();
        let mut breaker = CircuitBreaker::default();
        let mut halt = None;
        let mut written = Ok(());
        let mut winding_down = None;
        let mut any_cut_short = false;
        let is_stopped = || stop.is_cancelled() || self.quota.why_spent().is_some();
        loop {
            while winding_down.is_none()
                && !is_stopped()
                && let Some((item, slot)) = scheduler.start_next()
            {
                running.push(async move { (item, slot, self.work(item, slot, stop).await) });
            }
            let Some((item, slot, worked)) = running.next().await else {
                break;
            };
            scheduler.finish(item, slot);
            let stops_batch = breaker.trips_on(&worked);
            let outcome = worked.outcome;
            any_cut_short |= is_cut_short(outcome.status);
            if written.is_ok() {
                written = results.add(item, &outcome, stops_batch).await;
            }
            if stops_batch {
                halt = halt.or(outcome.error);
            }
            if stops_batch || written.is_err() {
                winding_down.get_or_insert_with(|| self.wind_down(stop));
            }
        }
        written?;

        // A row that fails by itself does not hold the round open, or no later one would begin.
        let not_begun = scheduler.not_begun();
        let was_stopped = halt.is_some() || is_stopped();
        if not_begun == 0 && !(was_stopped && any_cut_short) {
            let round = self.round.clone();
            let items = self.items.clone();
            blocking(move || round.end(&items)).await?;
        }
        Ok(Ended {
            not_begun,
            halt,
            out_of_budget: self.quota.why_spent(),
            used: self.quota.used(),
        })
    }
}
