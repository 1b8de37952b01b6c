//! The runs that are kept: one SQLite database, which many processes write at once.
//!
//! What a released version stored must open whole. `tests/stored/` pins that.

mod database;
mod delete;
mod folder;
mod journal;
mod run;
mod writer;

use std::path::PathBuf;

pub use journal::Journal;
pub use run::{Entry, Run, RunKind, RunStatus};
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Deserialize;
use serde_json::Value;

use self::database::{Failure, Purpose};
use self::folder::RunFolder;
use crate::sys::blocking;
use crate::sys::env::Env;
use crate::types::error::{Error, Result};
use crate::types::outcome::{Outcome, Status};

const COLUMNS: &str = "id, kind, started, ended, task, start_url, status, flags, outcome";

pub struct RunStore {
    connection: Connection,
    /// None for a store that lasts no longer than its process.
    home: Option<PathBuf>,
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// A column of JSON text. One that is empty or broken is null.
fn json(row: &Row, column: &str) -> rusqlite::Result<Value> {
    let text: Option<String> = row.get(column)?;
    Ok(text
        .and_then(|text| serde_json::from_str(&text).ok())
        .unwrap_or_default())
}

/// Text that is no JSON is kept as a string, so that it is not taken for no outcome.
fn stored_outcome(text: String) -> Value {
    serde_json::from_str(&text).unwrap_or(Value::String(text))
}

impl RunStore {
    /// It may wait for a lock, as may every method of a store.
    pub fn open() -> Result<Self> {
        Self::open_for(Purpose::Manage)
    }

    /// It never draws on the space that is kept for deleting.
    pub(crate) fn open_to_record() -> Result<Self> {
        Self::open_for(Purpose::Record)
    }

    /// Does this with the store off the async threads.
    pub async fn with<T: Send + 'static>(
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        blocking(|| work(&Self::open()?)).await
    }

    fn open_for(purpose: Purpose) -> Result<Self> {
        let home = Env::load()?.home()?;
        let connection = database::open(&home, purpose)?;
        if purpose == Purpose::Record {
            database::fill_reserve(&home);
        }
        Ok(Self {
            connection,
            home: Some(home),
        })
    }

    fn temporary() -> Result<Self> {
        Ok(Self {
            connection: database::temporary()?,
            home: None,
        })
    }

    fn path(&self) -> PathBuf {
        self.home
            .as_ref()
            .map_or_else(std::env::temp_dir, |home| home.join(database::FILE))
    }

    fn failed<E: Into<Failure>>(&self) -> impl Fn(E) -> Error + use<E> {
        let path = self.path();
        move |error| error.into().explain(&path)
    }

    fn change(&self, statement: &str, values: impl rusqlite::Params) -> Result<(), Failure> {
        database::change(&self.connection, |connection| {
            connection.execute(statement, values).map(drop)
        })
    }

    fn folder(&self, id: &str) -> Option<RunFolder> {
        self.home.as_ref().map(|home| RunFolder::of(home, id))
    }

    /// The file in which a run has kept its login, if it still has one.
    pub(crate) fn login_of(&self, id: &str) -> Option<PathBuf> {
        Some(self.folder(id)?.login_file()).filter(|file| file.exists())
    }

    /// How a run ended that the database still has as running. None if it does go on.
    fn unrecorded_end(&self, id: &str) -> Option<(RunStatus, Option<Value>)> {
        let folder = self.folder(id).filter(|folder| !folder.is_locked())?;
        let killed = (RunStatus::Ended(Status::Interrupted), None);
        Some(folder.noted_end().unwrap_or(killed))
    }

    /// Whether the run has something in its row or its folder that this version does not write.
    pub(crate) fn is_foreign(&self, run: &Run) -> bool {
        let id = &run.run_id;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
        let outcome = run.outcome.as_ref();
        id.is_empty()
            || !id.chars().all(is_plain)
            || matches!(run.kind, RunKind::Unknown(_))
            || matches!(run.status, RunStatus::Unknown(_))
            || outcome.is_some_and(|outcome| Outcome::deserialize(outcome).is_err())
            || self.folder(id).is_some_and(|folder| folder.is_foreign())
    }

    fn refuse_foreign(&self, run: &Run) -> Result<()> {
        if !self.is_foreign(run) {
            return Ok(());
        }
        Err(Error::Input(format!(
            "the run {} was stored by a newer browse-url, and was left as it is: upgrade",
            run.run_id
        )))
    }

    /// From a row of [`COLUMNS`].
    fn read_run(&self, row: &Row) -> rusqlite::Result<Run> {
        let id: String = row.get("id")?;
        let started: i64 = row.get("started")?;
        let ended: Option<i64> = row.get("ended")?;
        let mut status = row.get("status")?;
        let mut outcome = row.get::<_, Option<String>>("outcome")?.map(stored_outcome);
        if status == RunStatus::Running
            && let Some(end) = self.unrecorded_end(&id)
        {
            (status, outcome) = end;
        }
        Ok(Run {
            run_id: id,
            kind: row.get("kind")?,
            started: format!(
                "{:.0}",
                jiff::Timestamp::from_millisecond(started).unwrap_or_default()
            ),
            seconds: ended.map(|ended| (ended - started) as f64 / 1000.0),
            task: row.get("task")?,
            start_url: row.get("start_url")?,
            status,
            flags: serde_json::from_value(json(row, "flags")?).unwrap_or_default(),
            outcome: outcome.filter(|outcome| !outcome.is_null()),
            entries: Vec::new(),
            state: Value::Null,
        })
    }

    fn select(&self, condition: &str, values: impl rusqlite::Params) -> Result<Vec<Run>> {
        let query = || {
            let mut statement = self
                .connection
                .prepare(&format!("SELECT {COLUMNS} FROM runs {condition}"))?;
            statement
                .query_map(values, |row| self.read_run(row))?
                .collect::<Result<_, _>>()
        };
        query().map_err(self.failed())
    }

    /// The newest first, without their outcomes.
    pub fn list(&self, most: u32) -> Result<Vec<Run>> {
        let mut runs = self.select("ORDER BY started DESC, id DESC LIMIT ?", [most])?;
        for run in &mut runs {
            run.outcome = None;
        }
        Ok(runs)
    }

    /// By its id, by a start of it that no other has, or as `last`.
    pub fn find(&self, name: &str) -> Result<Run> {
        let mut found = match name {
            "last" => self.select("ORDER BY started DESC, id DESC LIMIT 1", [])?,
            _ => self.select(
                "WHERE length(?1) > 0 AND substr(id, 1, length(?1)) = ?1 LIMIT 2",
                [name],
            )?,
        };
        match found.len() {
            1 => Ok(found.remove(0)),
            0 => Err(Error::Input(format!(
                "there is no run {name:?}: `browse-url runs list` shows those that are kept"
            ))),
            _ => Err(Error::Input(format!(
                "more than one run's id starts with {name:?}: give more of it"
            ))),
        }
    }

    /// Only by its whole id.
    pub(crate) fn by_id(&self, id: &str) -> Result<Option<Run>> {
        Ok(self.select("WHERE id = ?", [id])?.pop())
    }

    /// A run's entries as they are stored, without the first `skipped`.
    pub(crate) fn bodies_after(&self, id: &str, skipped: usize) -> Result<Vec<Value>> {
        let select = "SELECT body FROM entries WHERE run = ? ORDER BY number LIMIT -1 OFFSET ?";
        let query = || {
            let mut statement = self.connection.prepare(select)?;
            let bodies =
                statement.query_map(params![id, skipped as i64], |row| json(row, "body"))?;
            bodies.collect::<Result<_, _>>()
        };
        query().map_err(self.failed())
    }

    /// The newest run that is filed under this key.
    pub(crate) fn filed_under(&self, key: &str) -> Result<Option<Run>> {
        Ok(self
            .select("WHERE batch_key = ? ORDER BY started DESC LIMIT 1", [key])?
            .pop())
    }

    /// Takes the runs under these keys out of their batch, all or none of them. They stay in the
    /// store.
    pub(crate) fn unfile(&self, keys: &[String]) -> Result<()> {
        let mut ids = Vec::new();
        for key in keys {
            let runs = self.select("WHERE batch_key = ?", [key])?.into_iter();
            ids.extend(
                runs.filter(|run| !self.is_foreign(run))
                    .map(|run| run.run_id),
            );
        }
        let unfile_all = |connection: &Connection| {
            let mut update = connection.prepare("UPDATE runs SET batch_key = NULL WHERE id = ?")?;
            ids.iter().try_for_each(|id| update.execute([id]).map(drop))
        };
        database::change(&self.connection, unfile_all).map_err(self.failed())
    }

    /// The run with its entries and its state.
    pub fn load(&self, name: &str, pictures: bool) -> Result<Run> {
        let mut run = self.find(name)?;
        run.entries = self.entries(&run.run_id, pictures).map_err(self.failed())?;
        let select = "SELECT state FROM runs WHERE id = ?";
        let state = self
            .connection
            .query_row(select, [&run.run_id], |row| json(row, "state"));
        run.state = state.optional().map_err(self.failed())?.unwrap_or_default();
        Ok(run)
    }

    fn entries(&self, id: &str, pictures: bool) -> rusqlite::Result<Vec<Entry>> {
        let select = "SELECT body, iif(?, picture, NULL) AS picture FROM entries WHERE run = ? \
            ORDER BY number";
        let read = |row: &Row| Ok(Entry::new(json(row, "body")?, row.get("picture")?));
        self.connection
            .prepare(select)?
            .query_map(params![pictures, id], read)?
            .collect()
    }
}
