//! The runs that the server has accepted, in `serve.sqlite`. What they did is in the store of runs.
//!
//! A run is committed here before its caller hears of it. Every method waits for the disk.

use std::fs::File;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension, Row, params};

use crate::sys::env::KEPT_DAYS;
use crate::sys::os;
use crate::types::error::{Error, Result};

const FILE: &str = "serve.sqlite";
const LOCK_FILE: &str = "serve.lock";
const VERSION: u32 = 1;
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS accepted (
        id TEXT PRIMARY KEY,
        accepted INTEGER NOT NULL DEFAULT (unixepoch()),
        idempotency_key TEXT UNIQUE,
        request_hash TEXT NOT NULL,
        -- Null once the run has ended, since a task may hold a password.
        request TEXT,
        is_cancelled INTEGER NOT NULL DEFAULT 0,
        -- Only for a run whose end the store of runs does not have.
        outcome TEXT
    )";

pub(super) struct Ledger {
    connection: Connection,
    file: PathBuf,
    /// Two servers would each do the runs that are left.
    _lock: File,
}

pub(super) struct Accepted {
    pub id: String,
    pub request_hash: String,
    /// None once it has ended.
    pub request: Option<String>,
    pub is_cancelled: bool,
    pub outcome: Option<String>,
}

impl Accepted {
    fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            request_hash: row.get("request_hash")?,
            request: row.get("request")?,
            is_cancelled: row.get("is_cancelled")?,
            outcome: row.get("outcome")?,
        })
    }
}

fn failed(file: &Path) -> impl FnOnce(rusqlite::Error) -> Error {
    let in_file = Error::file(file);
    |why| in_file(std::io::Error::other(why))
}

impl Ledger {
    pub(super) fn open(home: &Path) -> Result<Self> {
        os::private_folder(home)?;
        let lock_file = home.join(LOCK_FILE);
        let lock = File::create(&lock_file).map_err(Error::file(&lock_file))?;
        lock.try_lock().map_err(|_| {
            Error::Input(
                "another server uses this data folder: stop it, or set BROWSE_URL_HOME".into(),
            )
        })?;
        let file = home.join(FILE);
        let connection = Connection::open(&file).map_err(failed(&file))?;
        let version: u32 = connection
            .pragma_query_value(None, "user_version", |row| row.get(0))
            .map_err(failed(&file))?;
        if version > VERSION {
            return Err(Error::Input(format!(
                "{} was written by a newer browse-url, and was left as it is: upgrade",
                file.display()
            )));
        }
        let setup = format!("PRAGMA secure_delete = ON; {SCHEMA}; PRAGMA user_version = {VERSION}");
        connection.execute_batch(&setup).map_err(failed(&file))?;
        Ok(Self {
            connection,
            file,
            _lock: lock,
        })
    }

    fn change(&self, statement: &str, values: impl rusqlite::Params) -> Result<()> {
        self.connection
            .execute(statement, values)
            .map(drop)
            .map_err(failed(&self.file))
    }

    fn find(&self, column: &str, value: &str) -> Result<Option<Accepted>> {
        let select = format!("SELECT * FROM accepted WHERE {column} = ?");
        let found = self.connection.query_row(&select, [value], Accepted::read);
        found.optional().map_err(failed(&self.file))
    }

    fn select(&self, condition: &str) -> Result<Vec<Accepted>> {
        let query = || {
            let mut statement = self
                .connection
                .prepare(&format!("SELECT * FROM accepted {condition}"))?;
            statement
                .query_map([], Accepted::read)?
                .collect::<Result<_, _>>()
        };
        query().map_err(failed(&self.file))
    }

    pub(super) fn by_id(&self, id: &str) -> Result<Option<Accepted>> {
        self.find("id", id)
    }

    pub(super) fn by_key(&self, idempotency_key: &str) -> Result<Option<Accepted>> {
        self.find("idempotency_key", idempotency_key)
    }

    /// The oldest first.
    pub(super) fn unfinished(&self) -> Result<Vec<Accepted>> {
        self.select("WHERE request NOTNULL ORDER BY rowid")
    }

    pub(super) fn newest(&self, most: usize) -> Result<Vec<Accepted>> {
        self.select(&format!("ORDER BY rowid DESC LIMIT {most}"))
    }

    pub(super) fn accept(
        &self,
        id: &str,
        idempotency_key: Option<&str>,
        hash: &str,
        request: &str,
    ) -> Result<()> {
        self.change(
            "INSERT INTO accepted (id, idempotency_key, request_hash, request) VALUES (?, ?, ?, ?)",
            params![id, idempotency_key, hash, request],
        )
    }

    pub(super) fn cancel(&self, id: &str) -> Result<()> {
        self.change("UPDATE accepted SET is_cancelled = 1 WHERE id = ?", [id])
    }

    pub(super) fn end(&self, id: &str, outcome: Option<&str>) -> Result<()> {
        self.change(
            "UPDATE accepted SET request = NULL, outcome = ? WHERE id = ?",
            params![outcome, id],
        )
    }

    /// Forgets the old runs for which `is_stored` is false, as after the store has pruned them.
    pub(super) fn prune(&self, is_stored: impl Fn(&str) -> bool) -> Result<()> {
        let old =
            format!("WHERE request ISNULL AND accepted < unixepoch('now', '-{KEPT_DAYS} days')");
        let gone = self
            .select(&old)?
            .into_iter()
            .filter(|run| !is_stored(&run.id));
        gone.into_iter()
            .try_for_each(|run| self.change("DELETE FROM accepted WHERE id = ?", [run.id]))
    }
}
