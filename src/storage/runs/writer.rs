//! The writing side of a journal, which lives on a thread of its own.
//!
//! All that it writes has the run's undeclared passwords taken out.

use std::fs::File;

use rusqlite::{OptionalExtension, Row, params};
use serde_json::Value;

use super::database::Failure;
use super::folder::RunFolder;
use super::run::{RunKind, RunStatus};
use super::{RunStore, database, json, now};
use crate::policy::Secrets;
use crate::types::error::{Error, Result};
use crate::types::journal::JournalEntry;
use crate::types::outcome::Status;

/// Replacing a shorter password everywhere would leave little to read.
const SHORTEST_HIDDEN: usize = 4;
/// A recorded step has its passwords taken out already. The others are our own words, which a
/// password may equal.
const UNREDACTED_KEYS: [&str; 4] = ["recorded", "event", "type", "status"];
/// What a file system may need for a file besides its bytes.
const FILE_OVERHEAD: u64 = 16 << 10;

pub(super) struct Writer {
    pub store: RunStore,
    pub id: String,
    /// It is held for as long as the run goes on.
    pub lock: Option<File>,
    /// Whether it is one of a batch or a session.
    is_keyed: bool,
    hidden: Secrets,
    /// The first failure that no one has been told of.
    pub failure: Option<Error>,
}

/// What is stored of a run when it begins, with its secrets masked.
pub(super) struct RunHeader {
    pub kind: RunKind,
    pub task: String,
    pub start_url: String,
    pub flags: Vec<String>,
    pub key: Option<String>,
}

fn hide(value: &mut Value, passwords: &Secrets) {
    match value {
        Value::String(text) => *text = passwords.redact(text),
        Value::Array(items) => items.iter_mut().for_each(|item| hide(item, passwords)),
        Value::Object(fields) => {
            for (name, field) in fields {
                if !UNREDACTED_KEYS.contains(&name.as_str()) {
                    hide(field, passwords);
                }
            }
        }
        _ => {}
    }
}

impl Writer {
    pub(super) fn new(store: RunStore, id: String, lock: Option<File>) -> Self {
        Self {
            store,
            id,
            lock,
            is_keyed: false,
            hidden: Secrets::default(),
            failure: None,
        }
    }

    fn folder(&self) -> Option<RunFolder> {
        self.store.folder(&self.id)
    }

    /// JSON as it is stored.
    fn text(&self, mut value: Value) -> String {
        if !self.hidden.is_empty() {
            hide(&mut value, &self.hidden);
        }
        value.to_string()
    }

    fn execute(&self, statement: &str, values: impl rusqlite::Params) -> Result<(), Failure> {
        self.store.change(statement, values)
    }

    /// A run that is resumed keeps its row.
    pub(super) fn begin(&mut self, run: RunHeader) -> Result<()> {
        self.is_keyed = run.key.is_some();
        let is_new = self.lock.is_none();
        if is_new && let Some(folder) = self.folder() {
            self.lock = Some(folder.take_lock(&self.id)?);
        }
        let insert =
            "INSERT INTO runs (id, kind, started, batch_key, task, start_url, status, flags)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE
            SET status = excluded.status, flags = excluded.flags, ended = NULL, outcome = NULL";
        let flags = Value::from(run.flags).to_string();
        let values = params![
            self.id,
            run.kind,
            now(),
            run.key,
            run.task,
            run.start_url,
            RunStatus::Running,
            flags
        ];
        let inserted = self.execute(insert, values).map_err(self.store.failed());
        match self.folder() {
            Some(folder) if inserted.is_ok() => {
                folder.forget_end();
                folder.reserve_room();
            }
            // Nothing would ever remove a folder that has no row.
            Some(folder) if is_new => {
                folder.remove();
                self.lock = None;
            }
            Some(_) | None => {}
        }
        inserted
    }

    /// An entry from before the run began has no place, and is left out.
    pub(super) fn add(&self, body: Value, picture: Option<Vec<u8>>) -> Result<(), Failure> {
        let insert =
            "INSERT INTO entries (run, body, picture) SELECT id, ?, ? FROM runs WHERE id = ?";
        self.execute(insert, params![self.text(body), picture, self.id])
    }

    /// The last entry whose `event` is this.
    pub(super) fn last(&self, event: &str) -> Option<JournalEntry> {
        let select = r#"SELECT body FROM entries
            WHERE run = ? AND body LIKE '{"event":"' || ? || '"%' ORDER BY number DESC"#;
        let body = self
            .store
            .connection
            .query_row(select, [&self.id, event], |row| json(row, "body"));
        serde_json::from_value(body.ok()?).ok()
    }

    pub(super) fn set_state(&self, state: Value) -> Result<(), Failure> {
        self.execute(
            "UPDATE runs SET state = ? WHERE id = ?",
            [&self.text(state), &self.id],
        )
    }

    /// Takes a password out of all that was and will be written.
    pub(super) fn hide(&mut self, password: &str, name: &str) -> Result<(), Failure> {
        if password.chars().count() < SHORTEST_HIDDEN {
            return Ok(());
        }
        self.hidden.hide(password, name);
        let connection = &self.store.connection;

        let mut select = connection.prepare("SELECT number, body FROM entries WHERE run = ?")?;
        let read = |row: &Row| Ok((row.get("number")?, json(row, "body")?));
        let bodies: Vec<(i64, Value)> = select
            .query_map([&self.id], read)?
            .collect::<Result<_, _>>()?;
        for (number, body) in bodies {
            self.execute(
                "UPDATE entries SET body = ?1 WHERE number = ?2 AND body != ?1",
                params![self.text(body), number],
            )?;
        }

        let read = |row: &Row| Ok((row.get::<_, String>("task")?, json(row, "state")?));
        let (task, state) = connection.query_row(
            "SELECT task, state FROM runs WHERE id = ?",
            [&self.id],
            read,
        )?;
        self.execute(
            "UPDATE runs SET task = ?, state = ? WHERE id = ?",
            [&self.hidden.redact(&task), &self.text(state), &self.id],
        )?;
        Ok(database::truncate_wal(connection)?)
    }

    /// A login is kept for a task that may be resumed or followed up. A batch's rows are too many to
    /// keep one for each that is done.
    pub(super) fn finish(&mut self, status: Status, outcome: Value) -> Result<(), Failure> {
        let outcome = self.text(outcome);
        let recorded = self.record_end(status, &outcome);
        if let Some(folder) = self.folder() {
            match &recorded {
                Ok(Some(RunKind::Task)) if status != Status::Done => folder.release_room(),
                Ok(Some(RunKind::Task)) if !self.is_keyed && folder.login_file().exists() => {
                    folder.release_room()
                }
                Ok(_) => folder.remove(),
                // Without a lock it never began, and so has no row that this would be the end of.
                Err(_) if self.lock.is_none() => {}
                Err(_) => folder.note_end(status, &outcome, |bytes| self.make_room(bytes)),
            }
        }
        self.lock = None;
        recorded.map(drop)
    }

    fn make_room(&self, bytes: u64) {
        if let Some(home) = &self.store.home {
            database::make_room(home, bytes + FILE_OVERHEAD);
        }
    }

    /// Returns the run's kind, if it had begun.
    fn record_end(&self, status: Status, outcome: &str) -> Result<Option<RunKind>, Failure> {
        // Not `RETURNING`, whose row comes before the commit and so hides a full disk.
        let update = "UPDATE runs SET status = ?, ended = ?, outcome = ? WHERE id = ?";
        self.execute(
            update,
            params![RunStatus::Ended(status), now(), outcome, self.id],
        )?;
        let select = "SELECT kind FROM runs WHERE id = ?";
        let connection = &self.store.connection;
        let kind = connection.query_row(select, [&self.id], |row| row.get("kind"));
        Ok(kind.optional()?)
    }
}
