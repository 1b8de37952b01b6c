//! The runs that are kept: one SQLite database, which many processes write at once.
//!
//! What a released version stored must open whole. `tests/stored/` pins that.

mod database;
mod journal;
mod run;
mod writer;

use std::fs::File;
use std::path::PathBuf;

pub use journal::Journal;
pub use run::{Entry, Run, RunKind, RunStatus};
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde_json::Value;

use crate::sys::env::Env;
use crate::types::error::{Error, Result};
use crate::types::outcome::Status;

const KEEP_VARIABLE: &str = "BROWSE_URL_KEEP_DAYS";
const KEPT_DAYS: u32 = 90;
const DAY_MS: i64 = 86_400_000;
/// An end that a full disk keeps out of the database is left as an empty file, with the status
/// after this in its name.
const UNRECORDED: &str = "ended-";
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

impl RunStore {
    pub fn open() -> Result<Self> {
        let home = Env::load()?.home()?;
        Ok(Self {
            connection: database::open(&home)?,
            home: Some(home),
        })
    }

    fn temporary() -> Result<Self> {
        Ok(Self {
            connection: database::temporary()?,
            home: None,
        })
    }

    fn failed(&self) -> impl Fn(rusqlite::Error) -> Error + use<> {
        let path = self
            .home
            .as_ref()
            .map_or_else(std::env::temp_dir, |home| home.join(database::FILE));
        move |error| database::explain(&path, &error)
    }

    /// It holds the lock of a run that is going on, and the login of one that can be resumed.
    fn folder(&self, id: &str) -> Option<PathBuf> {
        self.home.as_ref().map(|home| home.join("runs").join(id))
    }

    fn is_running(&self, id: &str) -> bool {
        self.folder(id).is_none_or(|folder| {
            File::open(folder.join("lock")).is_ok_and(|lock| lock.try_lock_shared().is_err())
        })
    }

    /// How a run ended that the database still has as running.
    fn unrecorded_end(&self, id: &str) -> RunStatus {
        let files = self.folder(id).and_then(|folder| folder.read_dir().ok());
        let noted = files.into_iter().flatten().flatten().find_map(|file| {
            let name = file.file_name();
            Some(RunStatus::named(name.to_str()?.strip_prefix(UNRECORDED)?))
        });
        noted.unwrap_or(RunStatus::Ended(Status::Interrupted))
    }

    /// From a row of [`COLUMNS`].
    fn read_run(&self, row: &Row) -> rusqlite::Result<Run> {
        let id: String = row.get("id")?;
        let started: i64 = row.get("started")?;
        let ended: Option<i64> = row.get("ended")?;
        let status = match row.get("status")? {
            RunStatus::Running if !self.is_running(&id) => self.unrecorded_end(&id),
            status => status,
        };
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
            outcome: Some(json(row, "outcome")?).filter(|outcome| !outcome.is_null()),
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

    /// The newest run that is filed under this key.
    pub(crate) fn filed_under(&self, key: &str) -> Result<Option<Run>> {
        Ok(self
            .select("WHERE batch_key = ? ORDER BY started DESC LIMIT 1", [key])?
            .pop())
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

    /// Returns its whole id.
    pub fn delete(&self, name: &str) -> Result<String> {
        let Run { run_id, status, .. } = self.find(name)?;
        if status == RunStatus::Running {
            return Err(Error::Input(format!(
                "the run {run_id} is still going on: stop it first"
            )));
        }
        self.remove(&run_id)
            .and_then(|()| database::forget(&self.connection))
            .map_err(self.failed())
            .map(|()| run_id)
    }

    fn remove(&self, id: &str) -> rusqlite::Result<()> {
        if let Some(folder) = self.folder(id) {
            // A run that is done has none.
            let _ = std::fs::remove_dir_all(folder);
        }
        self.connection
            .execute("DELETE FROM runs WHERE id = ?", [id])
            .map(drop)
    }

    /// Deletes the runs that are older than the user wants kept.
    fn prune(&self, env: &Env) -> Result<()> {
        let days = env
            .get(KEEP_VARIABLE)
            .map_or(Ok(KEPT_DAYS), |days| days.parse());
        let days = days.map_err(|_| {
            Error::Input(format!(
                "{KEEP_VARIABLE} must be a number of days, or 0 to keep every run"
            ))
        })?;
        let old = self.select(
            "WHERE ?1 > 0 AND started < ?2 AND coalesce(ended, started) < ?2 LIMIT 200",
            params![days, now() - i64::from(days) * DAY_MS],
        )?;
        old.iter()
            .filter(|run| run.status != RunStatus::Running)
            .try_for_each(|run| self.remove(&run.run_id))
            .map_err(self.failed())
    }
}
