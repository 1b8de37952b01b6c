//! Deleting runs, on a full disk too.
//!
//! A run's folder goes only after its row, since it may hold how the run ended. A run that this
//! version cannot read is never deleted.

use rusqlite::params;

use super::database::{self, Failure};
use super::{COLUMNS, Run, RunStatus, RunStore, now};
use crate::sys::env::{Env, KEEP_VARIABLE, KEPT_DAYS};
use crate::types::error::{Error, Result};
use crate::types::outcome::Status;

const DAY_MS: i64 = 86_400_000;
const LOGIN_KEPT_MS: i64 = DAY_MS;
/// So that the run that prunes starts soon.
const MOST_PRUNED: usize = 200;
const DELETE_RUN: &str = "DELETE FROM runs WHERE id = ?";

impl RunStore {
    /// Returns its whole id.
    pub fn delete(&self, name: &str) -> Result<String> {
        let run = self.find(name)?;
        let id = &run.run_id;
        if run.status == RunStatus::Running {
            return Err(Error::Input(format!(
                "the run {id} is still going on: stop it first"
            )));
        }
        self.refuse_foreign(&run)?;
        self.remove_for_good(id).map_err(|why| match why {
            why if why.is_no_room() => database::no_room_to_delete(&self.path()),
            why => self.failed()(why),
        })?;
        Ok(run.run_id)
    }

    /// Leaves nothing of the run in the log either.
    fn remove_for_good(&self, id: &str) -> Result<(), Failure> {
        let removed = self.remove(id).and_then(|()| self.remove_orphans());
        let (Err(why), Some(home)) = (&removed, &self.home) else {
            return removed;
        };
        if !why.is_no_room() {
            return removed;
        }
        database::reserve(home).release(u64::MAX);
        let removed = self.remove_in_pieces(id);
        database::fill_reserve(home);
        removed
    }

    pub(super) fn remove(&self, id: &str) -> Result<(), Failure> {
        self.change(DELETE_RUN, [id])?;
        if let Some(folder) = self.folder(id) {
            folder.remove();
        }
        Ok(())
    }

    /// Deleting writes as much to the log as it deletes. So the row goes alone, which ends the run
    /// in one small step, and its entries follow one by one.
    fn remove_in_pieces(&self, id: &str) -> Result<(), Failure> {
        // If the log cannot be emptied yet, it may still have room for the row.
        let _ = database::truncate_wal(&self.connection);
        self.connection.pragma_update(None, "foreign_keys", false)?;
        let removed = self.remove(id);
        self.connection.pragma_update(None, "foreign_keys", true)?;
        removed?;
        self.remove_orphans()
    }

    /// Removes the entries whose run is gone, and empties the log after each.
    fn remove_orphans(&self) -> Result<(), Failure> {
        let select = "SELECT number FROM entries WHERE run NOT IN (SELECT id FROM runs)";
        let mut orphans: Vec<i64> = self
            .connection
            .prepare(select)?
            .query_map([], |row| row.get("number"))?
            .collect::<Result<_, _>>()?;
        // The last are at the end of the file, where no page has to move.
        orphans.sort_unstable();
        for number in orphans.into_iter().rev() {
            let delete = "DELETE FROM entries
                WHERE number = ? AND NOT EXISTS (SELECT 1 FROM runs WHERE id = run)";
            self.change(delete, [number])?;
            let _ = database::truncate_wal(&self.connection);
        }
        Ok(database::truncate_wal(&self.connection)?)
    }

    /// Deletes the runs that are older than the user wants kept.
    pub(super) fn prune(&self, env: &Env) -> Result<()> {
        let days = env
            .get(KEEP_VARIABLE)
            .map_or(Ok(KEPT_DAYS), |days| days.parse());
        let days = days.map_err(|_| {
            Error::Input(format!(
                "{KEEP_VARIABLE} must be a number of days, or 0 to keep every run"
            ))
        })?;
        self.forget_old_logins().map_err(self.failed())?;
        let old = self.older_than(days).map_err(self.failed())?;
        old.iter()
            .try_for_each(|run| self.remove(&run.run_id))
            .map_err(self.failed())
    }

    /// A run that is done keeps its login only for a follow-up that comes soon.
    fn forget_old_logins(&self) -> rusqlite::Result<()> {
        let folders = self
            .home
            .iter()
            .filter_map(|home| home.join("runs").read_dir().ok());
        let mut is_old = self
            .connection
            .prepare("SELECT 1 FROM runs WHERE id = ? AND status = ? AND ended < ?")?;
        let done = RunStatus::Ended(Status::Done);
        for entry in folders.flatten().flatten() {
            let id = entry.file_name().to_string_lossy().into_owned();
            if is_old.exists(params![id, done, now() - LOGIN_KEPT_MS])?
                && let Some(folder) = self.folder(&id).filter(|folder| !folder.is_foreign())
            {
                folder.remove();
            }
        }
        Ok(())
    }

    /// Those that may be deleted. A row that cannot be read is passed over.
    fn older_than(&self, days: u32) -> rusqlite::Result<Vec<Run>> {
        let mut select = self.connection.prepare(&format!(
            "SELECT {COLUMNS} FROM runs
            WHERE ?1 > 0 AND started < ?2 AND coalesce(ended, started) < ?2"
        ))?;
        let values = params![days, now() - i64::from(days) * DAY_MS];
        let rows = select.query_map(values, |row| Ok(self.read_run(row).ok()))?;
        Ok(rows
            .map_while(Result::ok)
            .flatten()
            .filter(|run| run.status != RunStatus::Running && !self.is_foreign(run))
            .take(MOST_PRUNED)
            .collect())
    }
}
