//! The queue: accepting a run, doing it in its turn, and going on with it after a restart.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use axum::http::StatusCode;
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::failure::Failure;
use super::ledger::{Accepted, Ledger};
use super::request::RunRequest;
use crate::apps::batch::Disposition;
use crate::run::job::Job;
use crate::runtime::human::{LiveView, Terminal};
use crate::storage::runs::{Journal, RunStatus, RunStore};
use crate::sys::env::Env;
use crate::sys::{blocking, lock};
use crate::types::error::{Error, Result};
use crate::types::outcome::{Outcome, Status, new_run_id};

/// A run that has no time limit of its own is taken to hang after this.
const LONGEST_RUN: Duration = Duration::from_secs(3600);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(30);
/// Where the live views are served.
pub(super) const LIVE_PATH: &str = "/live";

#[derive(Clone, Copy)]
pub struct Capacity {
    /// How many runs go at once.
    pub jobs: usize,
    /// How many more may wait.
    pub queue: usize,
}

/// A run that has not ended.
pub(super) struct Active {
    pub view: Arc<LiveView>,
    pub has_begun: AtomicBool,
    cancel: CancellationToken,
}

pub struct Runner {
    template: Job,
    /// The flags to store with each run.
    flags: Vec<String>,
    capacity: Capacity,
    /// Each run has a folder of its own in it.
    download_dir: PathBuf,
    ledger: Mutex<Ledger>,
    active: Mutex<HashMap<String, Arc<Active>>>,
    turns: Semaphore,
    stop: CancellationToken,
    tasks: TaskTracker,
}

/// Puts the agent's questions into a run's live view, where the API finds them too.
struct Caller(Arc<LiveView>);

#[async_trait]
impl Terminal for Caller {
    async fn ask(&self, words: &str) -> Option<String> {
        self.0.ask(words).await
    }
}

impl Runner {
    /// Refuses options that cannot be used, and a data folder that another server has.
    pub fn new(template: Job, flags: Vec<String>, capacity: Capacity) -> Result<Self> {
        let (template, download_dir) = template.for_callers(LONGEST_RUN)?;
        let ledger = Ledger::open(&Env::load()?.home()?)?;
        let store = RunStore::open_to_record()?;
        ledger.prune(|id| !matches!(store.by_id(id), Ok(None)))?;
        Ok(Self {
            template,
            flags,
            capacity,
            download_dir,
            ledger: ledger.into(),
            active: Mutex::default(),
            turns: Semaphore::new(capacity.jobs),
            stop: CancellationToken::new(),
            tasks: TaskTracker::new(),
        })
    }

    /// Queues what an earlier server has left.
    pub(super) async fn start(self) -> Result<Arc<Self>> {
        let runner = Arc::new(self);
        for accepted in runner.with_ledger(Ledger::unfinished).await? {
            runner.enqueue(
                accepted.id,
                accepted.request.unwrap_or_default(),
                accepted.is_cancelled,
            );
        }
        Ok(runner)
    }

    pub(super) async fn shut_down(&self) {
        self.stop.cancel();
        self.tasks.close();
        let _ = tokio::time::timeout(SHUTDOWN_TIMEOUT, self.tasks.wait()).await;
    }

    pub(super) async fn with_ledger<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Ledger) -> T + Send + 'static,
    ) -> T {
        let runner = self.clone();
        blocking(move || work(&lock(&runner.ledger))).await
    }

    pub(super) async fn accepted(self: &Arc<Self>, id: &str) -> Result<Accepted, Failure> {
        let id = id.to_owned();
        let found = self.with_ledger(move |ledger| ledger.by_id(&id)).await?;
        found.ok_or_else(|| Failure::not_found("run"))
    }

    pub(super) fn active(&self, id: &str) -> Option<Arc<Active>> {
        lock(&self.active).get(id).cloned()
    }

    /// The live view that this path is a part of.
    pub(super) fn view_at(&self, path: &str) -> Option<Arc<LiveView>> {
        let active = lock(&self.active);
        let mut views = active.values().map(|run| &run.view);
        views.find(|view| path.starts_with(&view.url)).cloned()
    }

    /// Returns the run's id.
    pub(super) async fn submit(
        self: &Arc<Self>,
        request: RunRequest,
        idempotency_key: Option<String>,
    ) -> Result<String, Failure> {
        if let Some(earlier) = &request.follow_up {
            self.accepted(earlier).await?;
        }
        drop(request.job(&self.template).await?);
        let request = json!(request).to_string();
        let runner = self.clone();
        // It runs to its end even if the caller hangs up, so what is committed is queued too.
        self.with_ledger(move |ledger| runner.accept(ledger, request, idempotency_key.as_deref()))
            .await
    }

    fn accept(
        self: &Arc<Self>,
        ledger: &Ledger,
        request: String,
        idempotency_key: Option<&str>,
    ) -> Result<String, Failure> {
        let hash = format!("{:x}", Sha256::digest(&request));
        if let Some(key) = idempotency_key
            && let Some(earlier) = ledger.by_key(key)?
        {
            if earlier.request_hash != hash {
                return Err(Failure::conflict(
                    "that Idempotency-Key was used for another request",
                ));
            }
            return Ok(earlier.id);
        }
        if lock(&self.active).len() >= self.capacity.jobs + self.capacity.queue {
            let message = "the queue is full: try again later, or raise the server's --queue";
            return Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, message));
        }
        let id = new_run_id();
        ledger.accept(&id, idempotency_key, &hash, &request)?;
        self.enqueue(id.clone(), request, false);
        Ok(id)
    }

    /// A run that has ended stays as it is.
    pub(super) async fn cancel(self: &Arc<Self>, id: &str) -> Result<(), Failure> {
        let id = self.accepted(id).await?.id;
        let Some(active) = self.active(&id) else {
            return Ok(());
        };
        self.with_ledger(move |ledger| ledger.cancel(&id).map(|()| active.cancel.cancel()))
            .await?;
        Ok(())
    }

    fn enqueue(self: &Arc<Self>, id: String, request: String, is_cancelled: bool) {
        let active = Arc::new(Active {
            view: LiveView::below(LIVE_PATH),
            has_begun: false.into(),
            cancel: self.stop.child_token(),
        });
        if is_cancelled {
            active.cancel.cancel();
        }
        lock(&self.active).insert(id.clone(), active.clone());
        self.tasks.spawn(self.clone().work(id, request, active));
    }

    async fn work(self: Arc<Self>, id: String, request: String, active: Arc<Active>) {
        let turn = active
            .cancel
            .run_until_cancelled(self.turns.acquire())
            .await;
        let outcome = match turn {
            // On a task of its own, a panic costs only this run.
            Some(_turn) => tokio::spawn(self.clone().run(id.clone(), request, active))
                .await
                .unwrap_or_else(|why| Err(Error::Browser(format!("the run broke down: {why}")))),
            None => Ok(Outcome::with_status(
                Status::Interrupted,
                "the run was cancelled".into(),
            )),
        };
        let outcome = outcome.unwrap_or_else(Outcome::from);
        if self.stop.is_cancelled() && outcome.status == Status::Interrupted {
            return;
        }
        let outcome = Outcome {
            run_id: id.clone(),
            ..outcome
        };
        if let Err(why) = self
            .with_ledger(move |ledger| record_end(ledger, &outcome))
            .await
        {
            tracing::warn!(%why, "the end of a run was not recorded");
        }
        lock(&self.active).remove(&id);
    }

    async fn run(
        self: Arc<Self>,
        id: String,
        request: String,
        active: Arc<Active>,
    ) -> Result<Outcome> {
        active.has_begun.store(true, Ordering::Relaxed);
        let request: RunRequest = serde_json::from_str(&request)
            .map_err(|why| Error::Input(format!("a newer browse-url accepted this run: {why}")))?;
        let (run_id, flags) = (id.clone(), self.flags.clone());
        let journal = match RunStore::with(move |store| disposition(store, &run_id)).await? {
            Disposition::Finished(outcome) => return Ok(*outcome),
            Disposition::Resume(run) => Journal::resume_async(*run, flags).await?,
            Disposition::Begin => Journal::start_as(id.clone(), flags).await?,
        };
        let mut job = request.job(&self.template).await?;
        job = job
            .in_browser(None, active.cancel.clone())
            .download_dir(self.download_dir.join(&id));
        job.extras.journal = Some(journal);
        job.extras.human.live_view = Some(active.view.clone());
        if request.interactive {
            let view = active.view.clone();
            job.extras.human.terminal = Some(Arc::new(Caller(view.clone())));
            job = job.with_approver(Arc::new(move |write| {
                let view = view.clone();
                Box::pin(async move { view.decide(&write).await })
            }));
        }
        let events = job.events();
        tokio::join!(job.run(), active.view.follow(events)).0
    }
}

/// Only a run that the server's own end cut short goes on.
fn disposition(store: &RunStore, id: &str) -> Result<Disposition> {
    let Some(run) = store.by_id(id)? else {
        return Ok(Disposition::Begin);
    };
    if run.status != RunStatus::Ended(Status::Interrupted)
        && let Some(Ok(outcome)) = run.outcome.clone().map(serde_json::from_value)
    {
        return Ok(Disposition::Finished(Box::new(outcome)));
    }
    let disposition = Disposition::of(Some(run), store, false)?;
    if matches!(disposition, Disposition::Begin) {
        store.delete(id)?;
    }
    Ok(disposition)
}

fn record_end(ledger: &Ledger, outcome: &Outcome) -> Result<()> {
    let stored = RunStore::open().and_then(|store| store.by_id(&outcome.run_id));
    let is_stored = matches!(stored, Ok(Some(run)) if run.outcome.is_some() && run.status == RunStatus::Ended(outcome.status));
    let own_copy = (!is_stored).then(|| json!(outcome).to_string());
    ledger.end(&outcome.run_id, own_copy.as_deref())
}
