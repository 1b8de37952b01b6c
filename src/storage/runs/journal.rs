//! Writing one run as it happens. A thread of its own commits each entry, so the run waits only where it must.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use rusqlite::{OptionalExtension, params};
use serde_json::Value;
use tokio::sync::oneshot;

use super::{RUNNING, Run, RunStore, UNRECORDED, database, json, now};
use crate::policy::Secrets;
use crate::sys::env::Env;
use crate::sys::os;
use crate::types::error::{Error, Result};
use crate::types::event::Record;
use crate::types::outcome::{Outcome, Status, new_run_id};

const LOGIN: &str = "login.json";
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// Replacing a shorter password everywhere would leave little to read.
const SHORTEST_HIDDEN: usize = 4;

type Order = Box<dyn FnOnce(&mut Writer) + Send>;

/// A handle on the record of one run.
#[derive(Clone)]
pub struct Journal {
    pub(crate) id: String,
    pub(crate) resumed: bool,
    folder: Option<PathBuf>,
    flags: Arc<[String]>,
    batch_key: Option<String>,
    orders: mpsc::Sender<Order>,
}

struct Writer {
    store: RunStore,
    id: String,
    /// It is held for as long as the run goes on.
    lock: Option<File>,
    hidden: Secrets,
    fault: Option<Error>,
}

/// What a replay works from has its passwords taken out already.
fn hide(value: &mut Value, passwords: &Secrets) {
    match value {
        _ if passwords.is_empty() => {}
        Value::String(text) => *text = passwords.redact(text),
        Value::Array(items) => items.iter_mut().for_each(|item| hide(item, passwords)),
        Value::Object(fields) => {
            let open = fields.iter_mut().filter(|(name, _)| {
                !["recorded", "event", "type", "status"].contains(&name.as_str())
            });
            open.for_each(|(_, field)| hide(field, passwords));
        }
        _ => {}
    }
}

impl Writer {
    fn text(&self, mut value: Value) -> String {
        hide(&mut value, &self.hidden);
        value.to_string()
    }

    fn hide_in_what_is_written(&self) -> rusqlite::Result<()> {
        let connection = &self.store.connection;
        let mut rows = connection.prepare("SELECT number, body FROM entries WHERE run = ?")?;
        let bodies: Vec<(i64, Value)> = rows
            .query_map([&self.id], |row| Ok((row.get(0)?, json(row, 1)?)))?
            .collect::<Result<_, _>>()?;
        for (number, body) in bodies {
            connection.execute(
                "UPDATE entries SET body = ?1 WHERE number = ?2 AND body != ?1",
                params![self.text(body), number],
            )?;
        }
        let read = |row: &rusqlite::Row| Ok((row.get::<_, String>(0)?, json(row, 1)?));
        let (task, state) = connection.query_row(
            "SELECT task, state FROM runs WHERE id = ?",
            [&self.id],
            read,
        )?;
        connection.execute(
            "UPDATE runs SET task = ?, state = ? WHERE id = ?",
            [&self.hidden.redact(&task), &self.text(state), &self.id],
        )?;
        database::forget(connection)
    }
}

/// Someone who only asks whether it is held holds it for a moment.
fn take_lock(folder: &std::path::Path, id: &str) -> Result<File> {
    os::private_folder(folder)?;
    let lock = File::create(folder.join("lock")).map_err(Error::file(folder))?;
    let taken = (0..20).any(|_| {
        lock.try_lock()
            .inspect_err(|_| std::thread::sleep(Duration::from_millis(10)))
            .is_ok()
    });
    if taken {
        Ok(lock)
    } else {
        Err(Error::Input(format!("the run {id} is still going on")))
    }
}

impl Journal {
    /// For a new run. Unless it is to `last`, its record goes with this process.
    pub fn start(last: bool, flags: Vec<String>) -> Result<Self> {
        let store = if last {
            RunStore::open()?
        } else {
            RunStore::temporary()?
        };
        store.prune(&Env::load()?)?;
        Ok(Self::over(store, new_run_id(), flags, None))
    }

    /// For going on with a run, which no one else then can.
    pub fn resume(run: &Run, flags: Vec<String>) -> Result<Self> {
        let store = RunStore::open()?;
        let id = &run.run_id;
        if run.kind != "task" {
            return Err(Error::Input(format!(
                "the run {id} is a {}, and only a task can be resumed",
                run.kind
            )));
        }
        let lock = store
            .folder(id)
            .filter(|_| run.status != "done")
            .map(|folder| take_lock(&folder, id))
            .transpose()?;
        if store.find(id)?.status == "done" {
            return Err(Error::Input(format!(
                "the run {id} is done: `browse-url replay {id}` does it again"
            )));
        }
        let _ = store
            .folder(id)
            .map(|folder| std::fs::remove_file(folder.join(format!("{UNRECORDED}{}", run.status))));
        Ok(Self::over(store, id.clone(), flags, lock))
    }

    fn over(store: RunStore, id: String, flags: Vec<String>, lock: Option<File>) -> Self {
        let (orders, queue) = mpsc::channel::<Order>();
        let journal = Self {
            folder: store.folder(&id),
            resumed: lock.is_some(),
            id: id.clone(),
            flags: flags.into(),
            batch_key: None,
            orders,
        };
        let mut writer = Writer {
            store,
            id,
            lock,
            hidden: Secrets::default(),
            fault: None,
        };
        std::thread::spawn(move || queue.into_iter().for_each(|order| order(&mut writer)));
        journal
    }

    /// Files the run under a key, by which a batch or a session finds it again.
    pub(crate) fn under(self, key: String) -> Self {
        Self {
            batch_key: Some(key),
            ..self
        }
    }

    /// Whether the record outlasts this process.
    pub fn lasts(&self) -> bool {
        self.folder.is_some()
    }

    pub(crate) fn login_file(&self) -> Option<PathBuf> {
        self.folder.as_ref().map(|folder| folder.join(LOGIN))
    }

    /// A failure shows at the next [`flush`](Self::flush).
    fn write(&self, change: impl FnOnce(&mut Writer) -> rusqlite::Result<usize> + Send + 'static) {
        let _ = self.orders.send(Box::new(|writer| {
            let fault = change(writer).err().map(writer.store.failed());
            writer.fault = writer.fault.take().or(fault);
        }));
    }

    async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&mut Writer) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, replied) = oneshot::channel();
        let _ = self
            .orders
            .send(Box::new(|writer| drop(reply.send(question(writer)))));
        let silent = || Error::file(database::FILE.as_ref())(std::io::ErrorKind::TimedOut.into());
        tokio::time::timeout(LONGEST_WAIT, replied)
            .await
            .ok()
            .and_then(Result::ok)
            .unwrap_or_else(|| Err(silent()))
    }

    /// Returns once all that was written is committed.
    pub(crate) async fn flush(&self) -> Result<()> {
        self.ask(|writer| writer.fault.take().map_or(Ok(()), Err))
            .await
    }

    /// The run as it stands.
    pub async fn read(&self, pictures: bool) -> Result<Run> {
        self.ask(move |writer| writer.store.load(&writer.id, pictures))
            .await
    }

    /// A field of the last entry of a kind.
    pub async fn last(&self, event: &'static str, field: &'static str) -> Option<String> {
        let select = "SELECT body ->> ? FROM entries WHERE run = ? AND body LIKE '{\"event\":\"' || ? || '\"%' ORDER BY number DESC";
        self.ask(move |writer| {
            Ok(writer
                .store
                .connection
                .query_row(select, [field, &writer.id, event], |row| row.get(0))
                .ok())
        })
        .await
        .ok()?
    }

    /// `redact` takes the secrets out of a text.
    pub(crate) async fn begin(
        &self,
        kind: &'static str,
        task: &str,
        start_url: &str,
        redact: impl Fn(&str) -> String,
    ) -> Result<()> {
        let task = redact(task);
        let url = redact(&crate::types::address::without_login(start_url));
        let key = self.batch_key.clone();
        let (flags, folder) = (
            self.flags
                .iter()
                .map(|flag| redact(flag))
                .collect::<Value>()
                .to_string(),
            self.folder.clone(),
        );
        self.ask(move |writer| {
            if let Some(folder) = folder.filter(|_| writer.lock.is_none()) {
                writer.lock = Some(take_lock(&folder, &writer.id)?);
            }
            let insert = "INSERT INTO runs (id, kind, started, batch_key, task, start_url, status, flags) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
                ON CONFLICT DO UPDATE SET status = excluded.status, flags = excluded.flags, ended = NULL, outcome = NULL";
            let values = params![writer.id, kind, now(), key, task, url, RUNNING, flags];
            writer.store.connection.execute(insert, values).map(drop).map_err(writer.store.failed())
        })
        .await
    }

    pub(crate) fn set_state(&self, state: Value) {
        self.write(|writer| {
            writer.store.connection.execute(
                "UPDATE runs SET state = ? WHERE id = ?",
                [&writer.text(state), &writer.id],
            )
        });
    }

    /// Takes a password that was not declared as a secret out of all that was and will be written.
    pub(crate) fn hide(&self, password: String, name: String) {
        self.write(move |writer| {
            if password.chars().count() < SHORTEST_HIDDEN {
                return Ok(0);
            }
            writer.hidden.hide(&password, &name);
            writer.hide_in_what_is_written().map(|()| 0)
        });
    }

    /// The login of a run that cannot be resumed goes with it.
    pub(crate) async fn finish(&self, outcome: &Outcome) -> Result<()> {
        let status = outcome.status;
        let outcome = serde_json::to_value(outcome).unwrap_or_default();
        let folder = self.folder.clone();
        self.write(move |writer| {
            let connection = &writer.store.connection;
            let values = (status.name(), now(), writer.text(outcome), &writer.id);
            // Not `RETURNING`, whose row comes before the commit and so hides a full disk.
            let kind = connection
                .execute(
                    "UPDATE runs SET status = ?, ended = ?, outcome = ? WHERE id = ?",
                    values,
                )
                .and_then(|_| {
                    connection
                        .query_row("SELECT kind FROM runs WHERE id = ?", [&writer.id], |row| {
                            row.get::<_, String>(0)
                        })
                        .optional()
                });
            match (&kind, folder) {
                (Err(_), Some(folder)) => {
                    let _ = File::create(folder.join(format!("{UNRECORDED}{}", status.name())));
                    let _ =
                        (status == Status::Done).then(|| std::fs::remove_file(folder.join(LOGIN)));
                }
                (Ok(kind), Some(folder))
                    if status == Status::Done || kind.as_deref() != Some("task") =>
                {
                    drop(std::fs::remove_dir_all(folder))
                }
                _ => {}
            }
            writer.lock = None;
            kind.map(|_| 0)
        });
        self.flush().await
    }

    /// For a run that could not start. One that was resumed stays, to be resumed again.
    pub(crate) async fn abandon(&self) {
        let fresh = !self.resumed;
        self.write(move |writer| {
            writer.lock = None;
            if fresh {
                writer.store.remove(&writer.id).map(|()| 0)
            } else {
                Ok(0)
            }
        });
        let _ = self.flush().await;
    }
}

impl Record for Journal {
    /// An entry from before the run began has no place, and is left out.
    fn add(&self, mut body: Value, picture: Option<Vec<u8>>) {
        body["time"] = format!("{:.3}", jiff::Timestamp::now()).into();
        let insert =
            "INSERT INTO entries (run, body, picture) SELECT id, ?, ? FROM runs WHERE id = ?";
        self.write(move |writer| {
            writer
                .store
                .connection
                .execute(insert, params![writer.text(body), picture, writer.id])
        });
    }
}
