//! The runs that are kept: one SQLite database, which many processes write at once.

mod database;
mod journal;

use std::fs::File;
use std::path::PathBuf;

pub use journal::Journal;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Serialize;
use serde_json::Value;

use crate::sys::env::Env;
use crate::types::error::{Error, Result};

const KEEP_VARIABLE: &str = "BROWSE_URL_KEEP_DAYS";
const KEPT_DAYS: u32 = 90;
const RUNNING: &str = "running";
/// An end that a full disk keeps out of the database is left as an empty file, with the status after this in its name.
const UNRECORDED: &str = "ended-";
const COLUMNS: &str = "id, kind, started, ended, task, start_url, status, flags, outcome";

/// A run as it is listed.
#[derive(Clone, Debug, Serialize)]
pub struct Run {
    pub run_id: String,
    /// `task`, `replay` or `session`.
    pub kind: String,
    pub started: String,
    pub seconds: Option<f64>,
    pub task: String,
    pub start_url: String,
    pub status: String,
    /// The options that it was given, as flags. One without a value may have held a credential.
    pub flags: Vec<String>,
    pub outcome: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<Entry>,
    /// What a resumed run goes on from.
    #[serde(skip)]
    pub(crate) state: Value,
}

/// Something that happened in a run. Its `event` says what.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    #[serde(flatten)]
    pub body: Value,
    #[serde(skip)]
    pub(crate) picture: Option<Vec<u8>>,
}

pub struct RunStore {
    connection: Connection,
    /// None for a store that lasts no longer than its process.
    home: Option<PathBuf>,
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

fn json(row: &Row, column: usize) -> rusqlite::Result<Value> {
    Ok(row
        .get::<_, Option<String>>(column)?
        .and_then(|text| serde_json::from_str(&text).ok())
        .unwrap_or_default())
}

impl Run {
    /// Its entries of one kind.
    pub(crate) fn events<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Value> {
        self.entries
            .iter()
            .map(|entry| &entry.body)
            .filter(move |body| body["event"] == kind)
    }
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

    fn unrecorded_end(&self, id: &str) -> Option<String> {
        self.folder(id)?
            .read_dir()
            .ok()?
            .flatten()
            .find_map(|file| Some(file.file_name().to_str()?.strip_prefix(UNRECORDED)?.into()))
    }

    fn select(&self, condition: &str, values: impl rusqlite::Params) -> Result<Vec<Run>> {
        let read = |row: &Row| {
            let (id, started, ended, status): (String, i64, Option<i64>, String) =
                (row.get(0)?, row.get(2)?, row.get(3)?, row.get(6)?);
            Ok(Run {
                status: if status == RUNNING && !self.is_running(&id) {
                    self.unrecorded_end(&id).unwrap_or("interrupted".into())
                } else {
                    status
                },
                run_id: id,
                kind: row.get(1)?,
                started: format!(
                    "{:.0}",
                    jiff::Timestamp::from_millisecond(started).unwrap_or_default()
                ),
                seconds: ended.map(|ended| (ended - started) as f64 / 1000.0),
                task: row.get(4)?,
                start_url: row.get(5)?,
                flags: serde_json::from_value(json(row, 7)?).unwrap_or_default(),
                outcome: Some(json(row, 8)?).filter(|outcome| !outcome.is_null()),
                entries: Vec::new(),
                state: Value::Null,
            })
        };
        let query = || {
            self.connection
                .prepare(&format!("SELECT {COLUMNS} FROM runs {condition}"))?
                .query_map(values, read)?
                .collect::<Result<_, _>>()
        };
        query().map_err(self.failed())
    }

    /// The newest first, without their outcomes.
    pub fn list(&self, most: u32) -> Result<Vec<Run>> {
        Ok(self
            .select("ORDER BY started DESC, id DESC LIMIT ?", [most])?
            .into_iter()
            .map(|run| Run {
                outcome: None,
                ..run
            })
            .collect())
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
    pub(crate) fn of_row(&self, key: &str) -> Result<Option<Run>> {
        Ok(self
            .select("WHERE batch_key = ? ORDER BY started DESC LIMIT 1", [key])?
            .pop())
    }

    /// The run with its entries.
    pub fn load(&self, name: &str, pictures: bool) -> Result<Run> {
        let mut run = self.find(name)?;
        let mut read = || {
            let mut entries = self.connection.prepare(
                "SELECT body, iif(?, picture, NULL) FROM entries WHERE run = ? ORDER BY number",
            )?;
            let rows = entries.query_map(params![pictures, run.run_id], |row| {
                Ok(Entry {
                    body: json(row, 0)?,
                    picture: row.get(1)?,
                })
            })?;
            run.entries = rows.collect::<Result<_, _>>()?;
            self.connection
                .query_row(
                    "SELECT state FROM runs WHERE id = ?",
                    [&run.run_id],
                    |row| json(row, 0),
                )
                .optional()
        };
        run.state = read().map_err(self.failed())?.unwrap_or_default();
        Ok(run)
    }

    /// Returns its whole id.
    pub fn delete(&self, name: &str) -> Result<String> {
        let Run { run_id, status, .. } = self.find(name)?;
        if status == RUNNING {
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
        self.folder(id)
            .into_iter()
            .for_each(|folder| drop(std::fs::remove_dir_all(folder)));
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
            params![days, now() - i64::from(days) * 86_400_000],
        )?;
        old.iter()
            .filter(|run| run.status != RUNNING)
            .try_for_each(|run| self.remove(&run.run_id))
            .map_err(self.failed())
    }
}
