//! A session's folder, with the socket of its background process and the lock that the process holds for as long as it lives.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use browse_url::{Error, internal};
use sha2::{Digest, Sha256};

/// How long a process gets to save its login and end.
const GRACE: Duration = Duration::from_secs(30);

pub struct Place {
    pub name: String,
    pub folder: PathBuf,
}

/// The process that holds a session, and the build that it runs.
pub struct Owner {
    pub process: u32,
    pub build: String,
}

/// It differs for each version, and for each time that the program was built or installed.
pub fn build() -> String {
    let file = std::env::current_exe()
        .and_then(|program| program.metadata())
        .and_then(|file| Ok((file.len(), file.modified()?)));
    format!("{} {file:?}", env!("CARGO_PKG_VERSION"))
}

fn sessions_folder() -> Result<PathBuf, Error> {
    internal::data_folder().map(|home| std::path::absolute(&home).unwrap_or(home).join("sessions"))
}

impl Place {
    /// Without a name, the session of the working folder.
    pub fn named(name: Option<&str>) -> Result<Self, Error> {
        let name = name.map_or_else(
            || {
                let folder = std::env::current_dir().unwrap_or_default();
                let plain: String = folder
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .chars()
                    .filter(char::is_ascii_alphanumeric)
                    .take(24)
                    .collect();
                format!(
                    "{plain}-{:.6x}",
                    Sha256::digest(folder.as_os_str().as_encoded_bytes())
                )
                .trim_start_matches('-')
                .into()
            },
            String::from,
        );
        internal::check_session_name(&name)?;
        Ok(Self {
            folder: sessions_folder()?.join(&name),
            name,
        })
    }

    pub fn all() -> Result<Vec<Self>, Error> {
        let entries = std::fs::read_dir(sessions_folder()?)
            .into_iter()
            .flatten()
            .flatten();
        let mut all: Vec<_> = entries
            .map(|entry| Self {
                name: entry.file_name().to_string_lossy().into(),
                folder: entry.path(),
            })
            .collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    pub fn failed(&self) -> impl Fn(io::Error) -> Error {
        |why| {
            Error::Browser(format!(
                "the session {} cannot be reached: {why}. `browse-url session kill-all` ends a hung one",
                self.name
            ))
        }
    }

    /// Waits for the lock on a file in the folder.
    pub fn lock(&self, name: &str) -> Result<File, Error> {
        internal::private_folder(&self.folder)?;
        let file = OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.folder.join(name))
            .map_err(self.failed())?;
        if wait_until(GRACE, || file.try_lock().is_ok()) {
            Ok(file)
        } else {
            Err(self.failed()(io::ErrorKind::TimedOut.into()))
        }
    }

    /// An id counts only while its lock is held, so it is never that of another program.
    pub fn owner(&self) -> Option<Owner> {
        File::open(self.folder.join("lock"))
            .ok()
            .filter(|file| file.try_lock_shared().is_err())?;
        let written = std::fs::read_to_string(self.folder.join("owner")).ok()?;
        let (process, build) = written.split_once(' ')?;
        Some(Owner {
            process: process.parse().ok().filter(|id| *id > 1)?,
            build: build.into(),
        })
    }

    /// Ends its process, and says whether there was one. Its browser goes with it.
    pub fn stop(&self, gently: bool) -> bool {
        let was_running = self.owner().is_some();
        for gently in [true, false].into_iter().skip(usize::from(!gently)) {
            if let Some(owner) = self.owner() {
                internal::end_process(owner.process, gently);
                wait_until(GRACE, || self.owner().is_none());
            }
        }
        was_running
    }
}

pub fn wait_until(limit: Duration, mut holds: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while began.elapsed() < limit {
        if holds() {
            return true;
        }
        std::thread::sleep(Duration::from_millis(4));
    }
    false
}
