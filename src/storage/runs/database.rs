//! Opening the database, and bringing its schema up to date.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use crate::sys::os;
use crate::types::error::{Error, Result};

pub(super) const FILE: &str = "runs.sqlite";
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

pub(super) fn explain(path: &Path, error: &rusqlite::Error) -> Error {
    let advice = match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => {
            "the disk is full. Free some space, as `browse-url runs delete` does".into()
        }
        Some(ErrorCode::SystemIoFailure) => {
            "it cannot be written, and the disk may be full. Free some space".into()
        }
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            "it is damaged, and was left as it is. Move it away".into()
        }
        Some(ErrorCode::DatabaseBusy) => "another program keeps it locked. End that program".into(),
        _ => format!("{error}. Mend that"),
    };
    Error::file(path)(std::io::Error::other(format!(
        "{advice}, or pass --no-record"
    )))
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
        PRAGMA cache_size = -512",
    )
}

pub(super) fn open(home: &Path) -> Result<Connection> {
    let path = home.join(FILE);
    os::private_folder(home)?;
    // SQLite gives its other files the permissions of this one. It is not opened if it exists,
    // since closing it would drop SQLite's locks.
    match os::private_file().write(true).create_new(true).open(&path) {
        Err(why) if why.kind() != std::io::ErrorKind::AlreadyExists => {
            return Err(Error::file(&path)(why));
        }
        _ => {}
    }
    let failed = |error| explain(&path, &error);
    let mut connection = Connection::open(&path)
        .and_then(|opened| opened.busy_timeout(BUSY_LIMIT).map(|()| opened))
        .map_err(failed)?;
    if version(&connection).map_err(failed)? > MIGRATIONS.len() {
        let advice = "was written by a newer browse-url, and was left as it is: \
            upgrade, or pass --no-record";
        return Err(Error::Input(format!("{} {advice}", path.display())));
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
            prepared => return prepared.map(|()| connection).map_err(failed),
        }
    }
}

/// It lives in a file that has no name, so nothing is left however the process ends.
pub(super) fn temporary() -> Result<Connection> {
    let opened = Connection::open("")
        .and_then(|mut connection| prepare(&mut connection).map(|()| connection));
    opened.map_err(|error| explain(&std::env::temp_dir(), &error))
}

/// Empties the log, which still holds what was deleted or replaced.
pub(super) fn forget(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
}
