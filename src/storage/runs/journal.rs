//! Writing one run as it happens.
//!
//! A thread of its own commits each entry, in order, so the run waits only where it must.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::oneshot;

use super::database::Failure;
use super::folder::RunFolder;
use super::run::{Run, RunKind, RunStatus};
use super::writer::{RunHeader, Writer};
use super::{RunStore, database};
use crate::policy::Secrets;
use crate::sys::blocking;
use crate::sys::env::Env;
use crate::types::address::without_login;
use crate::types::error::{Error, Result};
use crate::types::journal::{JournalEntry, Wishes};
use crate::types::outcome::{Outcome, Status, new_run_id};
use crate::types::reporter::JournalSink;

const LONGEST_WAIT: Duration = Duration::from_secs(120);

type WriterTask = Box<dyn FnOnce(&mut Writer) + Send>;

/// A handle on the record of one run.
#[derive(Clone)]
pub struct Journal {
    pub(crate) id: String,
    pub(crate) resumed: bool,
    folder: Option<RunFolder>,
    flags: Arc<[String]>,
    key: Option<String>,
    tasks: mpsc::Sender<WriterTask>,
}

impl Journal {
    /// For a new run. Unless it is to `last`, its record goes with this process.
    ///
    /// It may wait for a lock: async code calls [`start_async`](Self::start_async).
    pub fn start(last: bool, flags: Vec<String>) -> Result<Self> {
        Self::start_under(new_run_id(), last, flags)
    }

    /// For a new run that was given its id when it was queued.
    pub(crate) async fn start_as(id: String, flags: Vec<String>) -> Result<Self> {
        blocking(move || Self::start_under(id, true, flags)).await
    }

    fn start_under(id: String, last: bool, flags: Vec<String>) -> Result<Self> {
        let store = if last {
            RunStore::open_to_record()?
        } else {
            RunStore::temporary()?
        };
        store.prune(&Env::load()?)?;
        Ok(Self::spawn(store, id, flags, None))
    }

    /// [`start`](Self::start), off the async threads.
    pub async fn start_async(last: bool, flags: Vec<String>) -> Result<Self> {
        blocking(move || Self::start(last, flags)).await
    }

    /// [`resume`](Self::resume), off the async threads.
    pub async fn resume_async(run: Run, flags: Vec<String>) -> Result<Self> {
        blocking(move || Self::resume(&run, flags)).await
    }

    /// For going on with a run, which no one else then can. It may wait for a lock.
    pub fn resume(run: &Run, flags: Vec<String>) -> Result<Self> {
        let store = RunStore::open_to_record()?;
        let id = &run.run_id;
        if run.kind != RunKind::Task {
            return Err(Error::Input(format!(
                "the run {id} is a {}, and only a task can be resumed",
                run.kind
            )));
        }
        store.refuse_foreign(run)?;
        let folder = store.folder(id);
        let lock = match &folder {
            Some(folder) if !run.is_done() => Some(folder.take_lock(id)?),
            _ => None,
        };
        // Whoever held the lock may have finished it meanwhile.
        let noted = folder.and_then(|folder| folder.noted_end());
        let is_noted_done = matches!(noted, Some((RunStatus::Ended(Status::Done), _)));
        if is_noted_done || store.find(id)?.is_done() {
            return Err(Error::Input(format!(
                "the run {id} is done: `browse-url replay {id}` does it again"
            )));
        }
        Ok(Self::spawn(store, id.clone(), flags, lock))
    }

    /// Only a resumed run has its `lock` already.
    fn spawn(store: RunStore, id: String, flags: Vec<String>, lock: Option<File>) -> Self {
        let (tasks, queue) = mpsc::channel::<WriterTask>();
        let journal = Self {
            folder: store.folder(&id),
            resumed: lock.is_some(),
            id: id.clone(),
            flags: flags.into(),
            key: None,
            tasks,
        };
        let mut writer = Writer::new(store, id, lock);
        std::thread::spawn(move || {
            for task in queue {
                task(&mut writer);
            }
        });
        journal
    }

    /// Files the run under a key, by which a batch or a session finds it again.
    pub(crate) fn under(self, key: String) -> Self {
        Self {
            key: Some(key),
            ..self
        }
    }

    /// Whether the record outlasts this process.
    pub fn lasts(&self) -> bool {
        self.folder.is_some()
    }

    pub(crate) fn login_file(&self) -> Option<PathBuf> {
        self.folder.as_ref().map(RunFolder::login_file)
    }

    /// Does not wait. A failure shows at the next [`flush`](Self::flush).
    fn write(&self, change: impl FnOnce(&mut Writer) -> Result<(), Failure> + Send + 'static) {
        let _ = self.tasks.send(Box::new(|writer| {
            if let Err(why) = change(writer) {
                let failure = writer.store.failed()(why);
                writer.failure.get_or_insert(failure);
            }
        }));
    }

    /// Waits for the writer to do all that came before, and then this.
    async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Writer) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, replied) = oneshot::channel();
        let _ = self.tasks.send(Box::new(|writer| {
            let _ = reply.send(work(writer));
        }));
        match tokio::time::timeout(LONGEST_WAIT, replied).await {
            Ok(Ok(result)) => result,
            _ => Err(Error::file(database::FILE.as_ref())(
                std::io::ErrorKind::TimedOut.into(),
            )),
        }
    }

    /// Returns once all that was written is committed.
    pub(crate) async fn flush(&self) -> Result<()> {
        self.call(|writer| writer.failure.take().map_or(Ok(()), Err))
            .await
    }

    /// The run as it stands.
    pub async fn read(&self, pictures: bool) -> Result<Run> {
        self.call(move |writer| writer.store.load(&writer.id, pictures))
            .await
    }

    /// The files that the task's words ask for.
    pub async fn wishes(&self) -> Wishes {
        match self.call(|writer| Ok(writer.last("wishes"))).await {
            Ok(Some(JournalEntry::Wishes(wishes))) => wishes,
            _ => Wishes::default(),
        }
    }

    pub(crate) async fn begin(
        &self,
        kind: RunKind,
        task: &str,
        start_url: &str,
        secrets: &Secrets,
    ) -> Result<()> {
        let header = RunHeader {
            kind,
            task: secrets.redact(task),
            start_url: secrets.redact(&without_login(start_url)),
            flags: self.flags.iter().map(|flag| secrets.redact(flag)).collect(),
            key: self.key.clone(),
        };
        self.call(|writer| writer.begin(header)).await
    }

    /// Replaces what a resumed run would go on from.
    pub(crate) fn set_state(&self, state: Value) {
        self.write(|writer| writer.set_state(state));
    }

    /// Takes a password that was not declared as a secret out of all that was and will be written.
    pub(crate) fn hide(&self, password: String, name: String) {
        self.write(move |writer| writer.hide(&password, &name));
    }

    pub(crate) async fn finish(&self, outcome: &Outcome) -> Result<()> {
        let status = outcome.status;
        let outcome = serde_json::to_value(outcome).unwrap_or_default();
        self.write(move |writer| writer.finish(status, outcome));
        self.flush().await
    }

    /// For a run that could not start. One that was resumed stays, to be resumed again.
    pub(crate) async fn abandon(&self) {
        let resumed = self.resumed;
        self.write(move |writer| {
            if let Some(folder) = writer.store.folder(&writer.id) {
                folder.release_room();
            }
            writer.lock = None;
            if resumed {
                Ok(())
            } else {
                writer.store.remove(&writer.id)
            }
        });
        let _ = self.flush().await;
    }
}

impl JournalSink for Journal {
    fn add(&self, entry: JournalEntry, picture: Option<Vec<u8>>) {
        let mut body = entry.to_json();
        body["time"] = format!("{:.3}", jiff::Timestamp::now()).into();
        self.write(|writer| writer.add(body, picture));
    }
}
