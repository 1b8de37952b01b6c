//! Opening the database, and bringing its schema up to date.
//!
//! A database of a later version is never changed, even if it becomes one while it is open.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

use crate::sys::os::{self, Reserve};
use crate::types::error::{Error, Result};

pub(super) const FILE: &str = "runs.sqlite";
const LOG_FILE: &str = "runs.sqlite-wal";
/// Deleting a run takes space before it gives any. This holds enough to empty the log, which is
/// kept to about a megabyte, and then to delete a screenshot.
const RESERVE_FILE: &str = "runs.reserve";
const RESERVE_BYTES: u64 = 4 << 20;
const RESERVE_SHARES: u64 = 3;
/// Even to read, SQLite has to write an index of its log.
const ROOM_TO_OPEN: u64 = 64 << 10;
const NO_RECORD: &str = "A single task can also run with --no-record";
const BUSY_LIMIT: Duration = Duration::from_secs(30);

/// Each brings the schema to its place in the list, counted from 1, which `user_version` holds. A
/// released one never changes.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE runs (
        id TEXT PRIMARY KEY,
        kind TEXT NOT NULL,
        started INTEGER NOT NULL,
        ended INTEGER,
        batch_key TEXT,
        task TEXT NOT NULL,
        start_url TEXT NOT NULL,
        status TEXT NOT NULL,
        flags TEXT NOT NULL,
        outcome TEXT,
        state TEXT
    );
    CREATE INDEX runs_by_start ON runs (started);
    CREATE INDEX runs_by_batch_key ON runs (batch_key);
    CREATE TABLE entries (
        number INTEGER PRIMARY KEY,
        run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
        body TEXT NOT NULL,
        picture BLOB
    );
    CREATE INDEX entries_by_run ON entries (run);"];

/// Why the database was not read or changed.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("it was written by a newer browse-url, and was left as it is")]
    Newer,
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
}

impl Failure {
    fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Newer => None,
            Self::Sqlite(error) => error.sqlite_error_code(),
        }
    }

    /// SQLite tells a full disk as such only in some of its writes.
    pub(super) fn is_no_room(&self) -> bool {
        matches!(
            self.code(),
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure)
        )
    }

    pub(super) fn explain(&self, path: &Path) -> Error {
        if matches!(self, Self::Newer) {
            return Error::Input(format!(
                "{} was written by a newer browse-url, and was left as it is: \
                 upgrade. {NO_RECORD}",
                path.display()
            ));
        }
        let advice = match self.code() {
            Some(ErrorCode::DiskFull) => {
                "the disk is full. Free some space, as `browse-url runs delete` does \
                 (a batch repeats a row whose run is deleted)"
                    .into()
            }
            Some(ErrorCode::SystemIoFailure) => {
                "it cannot be written, and the disk may be full. Free some space".into()
            }
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                "it is damaged, and was left as it is. Move it away".into()
            }
            Some(ErrorCode::DatabaseBusy) => {
                "another program keeps it locked. End that program".into()
            }
            _ => format!("{self}. Mend that"),
        };
        Error::file(path)(io::Error::other(format!("{advice}. {NO_RECORD}")))
    }
}

pub(super) fn no_room_to_delete(path: &Path) -> Error {
    let why = "there is no room even to delete from it. Free a few megabytes of other files first";
    Error::file(path)(io::Error::other(why))
}

pub(super) fn reserve(home: &Path) -> Reserve {
    Reserve::at(home.join(RESERVE_FILE))
}

pub(super) fn fill_reserve(home: &Path) {
    reserve(home).fill(RESERVE_BYTES, RESERVE_SHARES);
}

/// Frees so many bytes of the reserve, but leaves half of it for deleting.
pub(super) fn make_room(home: &Path, bytes: u64) {
    let reserve = reserve(home);
    reserve.release(bytes.min(reserve.size() / 2));
}

fn version(connection: &Connection) -> rusqlite::Result<usize> {
    connection
        .pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))
        .map(|version| version as usize)
}

fn prepare(connection: &mut Connection) -> rusqlite::Result<()> {
    if version(connection)? < MIGRATIONS.len() {
        connection.execute_batch("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL")?;
        let change = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for (reached, migration) in (1u32..).zip(MIGRATIONS).skip(version(&change)?) {
            change.execute_batch(migration)?;
            change.pragma_update(None, "user_version", reached)?;
        }
        change.commit()?;
    }
    // A commit outlasts its process, without a wait for the disk at every step.
    connection.execute_batch(
        "PRAGMA synchronous = NORMAL;
        PRAGMA foreign_keys = ON;
        PRAGMA secure_delete = ON;
        PRAGMA wal_autocheckpoint = 256;
        PRAGMA cache_size = -512",
    )
}

/// Whether the reserve may be drawn on to open the database.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// Runs that keep failing on a full disk would use it up.
    Record,
    /// To list, show and delete runs.
    Manage,
}

pub(super) fn open(home: &Path, purpose: Purpose) -> Result<Connection> {
    let path = home.join(FILE);
    os::private_folder(home)?;
    // SQLite gives its other files the permissions of this one. It is not opened if it exists,
    // since closing it would drop SQLite's locks.
    match os::private_file().write(true).create_new(true).open(&path) {
        Err(why) if why.kind() != io::ErrorKind::AlreadyExists => {
            return Err(Error::file(&path)(why));
        }
        _ => {}
    }
    let connected = match connect(home) {
        Err(why) if why.is_no_room() && purpose == Purpose::Manage => {
            make_room(home, ROOM_TO_OPEN);
            connect(home)
        }
        connected => connected,
    };
    connected.map_err(|why| why.explain(&path))
}

fn connect(home: &Path) -> Result<Connection, Failure> {
    let mut connection = Connection::open(home.join(FILE))?;
    connection.busy_timeout(BUSY_LIMIT)?;
    if version(&connection)? > MIGRATIONS.len() {
        let log = home.join(LOG_FILE).metadata();
        if log.is_ok_and(|log| log.len() > 0) {
            leave_log_alone(&connection)?;
        }
        return Err(Failure::Newer);
    }
    let began = Instant::now();
    loop {
        match prepare(&mut connection) {
            // Changing the journal's mode does not wait for others by itself.
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && began.elapsed() < BUSY_LIMIT =>
            {
                std::thread::sleep(Duration::from_millis(fastrand::u64(2..20)));
            }
            prepared => return Ok(prepared.map(|()| connection)?),
        }
    }
}

/// The last connection to close would otherwise move the log into the database.
fn leave_log_alone(connection: &Connection) -> rusqlite::Result<bool> {
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
}

/// Every change goes through here, and is committed whole or not at all.
pub(super) fn change(
    connection: &Connection,
    work: impl FnOnce(&Connection) -> rusqlite::Result<()>,
) -> Result<(), Failure> {
    let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    if version(&transaction)? > MIGRATIONS.len() {
        leave_log_alone(connection)?;
        return Err(Failure::Newer);
    }
    work(&transaction)?;
    Ok(transaction.commit()?)
}

/// It lives in a file that has no name, so nothing is left however the process ends.
pub(super) fn temporary() -> Result<Connection> {
    let opened = Connection::open("")
        .and_then(|mut connection| prepare(&mut connection).map(|()| connection));
    opened.map_err(|error| Failure::from(error).explain(&std::env::temp_dir()))
}

/// Empties the log, which still holds what was deleted or replaced.
pub(super) fn truncate_wal(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
}
