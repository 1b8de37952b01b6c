//! A run's folder: its lock, the login of a run that can be resumed or followed up, and an end that the database
//! had no room for.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::run::RunStatus;
use crate::storage::profile::is_of_another_version;
use crate::sys::os::{self, Reserve};
use crate::types::error::{Error, Result};
use crate::types::outcome::Status;

const LOCK_FILE: &str = "lock";
const LOGIN_FILE: &str = "login.json";
/// Room for the outcome, which is held while the run goes on.
const RESERVE_FILE: &str = "reserve";
const RESERVE_BYTES: u64 = 256 << 10;
/// Many runs go on at once, so each takes only a small share of a disk that is nearly full.
const RESERVE_SHARES: u64 = 16;
/// An end that a full disk keeps out of the database is left as a file with the status after this
/// in its name. It holds the outcome, if there was room for that.
const UNRECORDED: &str = "ended-";
const LOCK_TRIES: usize = 20;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

#[derive(Clone)]
pub(super) struct RunFolder(PathBuf);

impl RunFolder {
    pub(super) fn of(home: &Path, id: &str) -> Self {
        Self(home.join("runs").join(id))
    }

    pub(super) fn login_file(&self) -> PathBuf {
        self.0.join(LOGIN_FILE)
    }

    fn names(&self) -> impl Iterator<Item = String> + use<> {
        let entries = self.0.read_dir().into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
    }

    /// Someone who only asks whether it is held holds it for a moment, so it is tried for a while.
    pub(super) fn take_lock(&self, id: &str) -> Result<File> {
        os::private_folder(&self.0)?;
        let lock = File::create(self.0.join(LOCK_FILE)).map_err(Error::file(&self.0))?;
        for _ in 0..LOCK_TRIES {
            if lock.try_lock().is_ok() {
                return Ok(lock);
            }
            std::thread::sleep(LOCK_PAUSE);
        }
        Err(Error::Input(format!("the run {id} is still going on")))
    }

    pub(super) fn is_locked(&self) -> bool {
        File::open(self.0.join(LOCK_FILE)).is_ok_and(|lock| lock.try_lock_shared().is_err())
    }

    fn reserve(&self) -> Reserve {
        Reserve::at(self.0.join(RESERVE_FILE))
    }

    pub(super) fn reserve_room(&self) {
        self.reserve().fill(RESERVE_BYTES, RESERVE_SHARES);
    }

    pub(super) fn release_room(&self) {
        self.reserve().release(u64::MAX);
    }

    /// Keeps an end that the database did not take. `make_room` is asked for what the run's own
    /// reserve lacks.
    pub(super) fn note_end(&self, status: Status, outcome: &str, make_room: impl FnOnce(u64)) {
        self.forget_end();
        let reserve = self.reserve();
        let needed = outcome.len() as u64;
        if needed > reserve.size() {
            make_room(needed);
        }
        // Half an outcome is no JSON, and so is read as none.
        let _ = reserve.write(outcome.as_bytes());
        let _ = reserve.rename(&self.0.join(format!("{UNRECORDED}{}", status.name())));
        if status == Status::Done {
            let _ = std::fs::remove_file(self.login_file());
        }
    }

    /// The status and the outcome that [`note_end`](Self::note_end) kept.
    pub(super) fn noted_end(&self) -> Option<(RunStatus, Option<Value>)> {
        let name = self.names().find(|name| name.starts_with(UNRECORDED))?;
        let status = RunStatus::named(name.strip_prefix(UNRECORDED)?);
        let padded = std::fs::read_to_string(self.0.join(&name)).unwrap_or_default();
        let outcome = serde_json::from_str(padded.trim_end_matches('\0')).ok();
        Some((status, outcome))
    }

    pub(super) fn forget_end(&self) {
        for name in self.names().filter(|name| name.starts_with(UNRECORDED)) {
            let _ = std::fs::remove_file(self.0.join(name));
        }
    }

    /// Whether it holds something that this version does not write. Hidden files are drafts, or
    /// the system's own.
    pub(super) fn is_foreign(&self) -> bool {
        let is_ours = |name: String| {
            [LOCK_FILE, LOGIN_FILE, RESERVE_FILE].contains(&name.as_str())
                || name.starts_with(UNRECORDED)
                || name.starts_with('.')
        };
        !self.names().all(is_ours) || is_of_another_version(&self.login_file())
    }

    pub(super) fn remove(&self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}
