//! A session's folder, with the socket of its background process and the lock that the process
//! holds for as long as it lives.
//!
//! A process id counts only while that lock is held, so it is never that of another program.

use std::fmt::Display;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use browse_url::{Error, internal};
use sha2::{Digest, Sha256};

/// The background process holds this lock.
const OWNER_LOCK: &str = "lock";
/// A client holds this one while it starts the process.
const START_LOCK: &str = "starting";
/// The id and the build of the background process.
const OWNER_FILE: &str = "owner";
/// How long a process gets to finish its downloads, save its login and end.
const GRACE_PERIOD: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(4);
/// How many characters of the working folder's name go into a session's default name.
const LONGEST_NAME_PREFIX: usize = 24;

pub struct SessionFolder {
    pub name: String,
    pub path: PathBuf,
}

/// The process that holds a session, and the build that it runs.
pub struct Owner {
    pub pid: u32,
    pub build: String,
}

/// This process's hold on a session.
pub struct Ownership<'a> {
    folder: &'a SessionFolder,
    _lock: File,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    /// The process gets time to save its login before it is killed.
    Gently,
    AtOnce,
}

impl SessionFolder {
    /// Without a name, the session of the working folder.
    pub fn named(name: Option<&str>) -> Result<Self, Error> {
        let name = name.map_or_else(default_name, String::from);
        internal::check_session_name(&name)?;
        let path = sessions_folder()?.join(&name);
        Ok(Self { name, path })
    }

    pub fn all() -> Result<Vec<Self>, Error> {
        let Ok(entries) = fs::read_dir(sessions_folder()?) else {
            return Ok(Vec::new());
        };
        let mut all: Vec<_> = entries
            .flatten()
            .filter(|entry| entry.path().is_dir())
            .map(|entry| Self {
                name: entry.file_name().to_string_lossy().into(),
                path: entry.path(),
            })
            .collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    pub fn unreachable(&self, why: impl Display) -> Error {
        Error::Browser(format!(
            "the session {} cannot be reached: {why}. \
             `browse-url session kill-all` ends a hung one",
            self.name
        ))
    }

    pub fn lock_for_start(&self) -> Result<File, Error> {
        self.lock(START_LOCK)
    }

    pub fn take_ownership(&self) -> Result<Ownership<'_>, Error> {
        let lock = self.lock(OWNER_LOCK)?;
        let owner = format!("{} {}", std::process::id(), build_id());
        fs::write(self.path.join(OWNER_FILE), owner).map_err(|why| self.unreachable(why))?;
        Ok(Ownership {
            folder: self,
            _lock: lock,
        })
    }

    pub fn owner(&self) -> Option<Owner> {
        let lock = File::open(self.path.join(OWNER_LOCK)).ok()?;
        if lock.try_lock_shared().is_ok() {
            return None;
        }
        let written = fs::read_to_string(self.path.join(OWNER_FILE)).ok()?;
        let (pid, build) = written.split_once(' ')?;
        // A signal to 0 would reach a whole group, and 1 is the system's first process.
        let pid = pid.parse().ok().filter(|pid| *pid > 1)?;
        Some(Owner {
            pid,
            build: build.into(),
        })
    }

    /// Ends its process, and says whether there was one. Its browser goes with it.
    pub fn stop(&self, how: Stop) -> bool {
        let was_running = self.owner().is_some();
        if how == Stop::Gently {
            self.signal_and_wait(Stop::Gently);
        }
        self.signal_and_wait(Stop::AtOnce);
        was_running
    }

    fn signal_and_wait(&self, how: Stop) {
        if let Some(owner) = self.owner() {
            internal::end_process(owner.pid, how == Stop::Gently);
            wait_until(GRACE_PERIOD, || self.owner().is_none());
        }
    }

    /// Waits for the lock on a file in the folder.
    fn lock(&self, name: &str) -> Result<File, Error> {
        internal::private_folder(&self.path)?;
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.path.join(name))
            .map_err(|why| self.unreachable(why))?;
        if !wait_until(GRACE_PERIOD, || file.try_lock().is_ok()) {
            return Err(self.unreachable(io::Error::from(io::ErrorKind::TimedOut)));
        }
        Ok(file)
    }
}

impl Ownership<'_> {
    /// The id goes before the lock, since a later holder of the lock must never seem to have it.
    pub fn release(self) -> Result<(), Error> {
        let file = self.folder.path.join(OWNER_FILE);
        fs::remove_file(file).map_err(|why| self.folder.unreachable(why))
    }
}

/// It differs for each version, and for each time that the program was built or installed.
pub fn build_id() -> String {
    let size_and_time = std::env::current_exe()
        .and_then(|program| program.metadata())
        .and_then(|file| Ok((file.len(), file.modified()?)));
    format!("{} {size_and_time:?}", env!("CARGO_PKG_VERSION"))
}

/// Blocks until the condition holds, and says whether it did in time.
pub fn wait_until(limit: Duration, mut holds: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while began.elapsed() < limit {
        if holds() {
            return true;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    false
}

fn sessions_folder() -> Result<PathBuf, Error> {
    let home = internal::data_folder()?;
    Ok(std::path::absolute(&home).unwrap_or(home).join("sessions"))
}

/// The working folder's name, with a hash of its whole path.
fn default_name() -> String {
    let folder = std::env::current_dir().unwrap_or_default();
    let hash = Sha256::digest(folder.as_os_str().as_encoded_bytes());
    let prefix: String = folder
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .take(LONGEST_NAME_PREFIX)
        .collect();
    if prefix.is_empty() {
        format!("{hash:.6x}")
    } else {
        format!("{prefix}-{hash:.6x}")
    }
}
