//! What a session keeps in its folder, so that it can start again after its browser or its process
//! has ended.
//!
//! `session.json` is a stored format: a renamed field needs `#[serde(rename)]`. The files of a
//! newer version are neither replaced nor removed.

use std::io::ErrorKind;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::notices;
use crate::storage::profile::file::LoginFile;
use crate::storage::runs::RunStore;
use crate::sys::env::Env;
use crate::sys::{blocking, os};
use crate::types::error::{Error, Result};

const SESSION_FILE: &str = "session.json";
const LOGIN_FILE: &str = "login.json";
const VERSION: u32 = 1;
const LONGEST_NAME: usize = 64;
const IDLE_VARIABLE: &str = "BROWSE_URL_IDLE_SECONDS";
const DEFAULT_IDLE_LIMIT: Duration = Duration::from_secs(1800);
/// Mark numbers are reserved in blocks, so that the file is not written for each.
const NUMBER_BLOCK: u32 = 100;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedSession {
    version: u32,
    pub name: String,
    pub flags: Vec<String>,
    /// Its first address, by which the limits go.
    pub start_url: Option<String>,
    /// Its last address.
    pub url: String,
    /// No mark has had a higher number.
    pub(super) last_number: u32,
    #[serde(skip)]
    folder: PathBuf,
}

pub fn check_name(name: &str) -> Result<()> {
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphanumeric());
    let is_plain = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if starts_well && is_plain && name.len() <= LONGEST_NAME {
        return Ok(());
    }
    Err(Error::Input(format!(
        "a session's name has up to {LONGEST_NAME} letters, digits, dots, - and _"
    )))
}

/// How long a session may go without a command.
pub fn idle_limit() -> Result<Duration> {
    let Some(given) = Env::load()?.get(IDLE_VARIABLE) else {
        return Ok(DEFAULT_IDLE_LIMIT);
    };
    match given.parse::<NonZeroU32>() {
        Ok(seconds) => Ok(Duration::from_secs(seconds.get().into())),
        Err(_) => Err(Error::Input(format!(
            "{IDLE_VARIABLE} must be a number of seconds above 0"
        ))),
    }
}

/// Deletes what the store has of a session.
pub fn delete_runs(saved: &SavedSession) -> Result<()> {
    let store = RunStore::open()?;
    while let Some(run) = store.filed_under(&saved.key())? {
        store.delete(&run.run_id)?;
    }
    Ok(())
}

impl SavedSession {
    /// An empty one if the folder has none.
    pub fn read(folder: &Path, name: &str) -> Result<Self> {
        let file = folder.join(SESSION_FILE);
        let stored = if file.exists() {
            Self::read_file(&file)?
        } else {
            Self::default()
        };
        Ok(Self {
            version: VERSION,
            name: name.into(),
            folder: folder.into(),
            ..stored
        })
    }

    fn read_file(file: &Path) -> Result<Self> {
        check_version(file)?;
        serde_json::from_str(&os::read_text(file)?).map_err(|_| {
            Error::Input(format!(
                "{} is damaged: `browse-url session delete-data` removes it",
                file.display()
            ))
        })
    }

    /// Refuses a folder with a file that is, or may be, a newer version's.
    pub fn check_versions(folder: &Path) -> Result<()> {
        check_version(&folder.join(SESSION_FILE))?;
        LoginFile::own(folder.join(LOGIN_FILE), &Env::default()).check_removable()
    }

    /// Forgets its page and its login: both, or neither if one is a newer version's. What is
    /// returned still finds its runs.
    pub fn delete_files(folder: &Path) -> Result<Self> {
        Self::check_versions(folder)?;
        for name in [LOGIN_FILE, SESSION_FILE] {
            let file = folder.join(name);
            if let Err(why) = std::fs::remove_file(&file)
                && why.kind() != ErrorKind::NotFound
            {
                return Err(Error::file(&file)(why));
            }
        }
        Ok(Self {
            folder: folder.into(),
            ..Self::default()
        })
    }

    /// What the session in this folder has left to tell, once its process has ended.
    pub fn take_notices(folder: &Path) -> Vec<String> {
        notices::take(folder)
    }

    /// What its runs are filed under.
    pub(super) fn key(&self) -> String {
        format!("session {}", self.folder.display())
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn login_file(&self) -> PathBuf {
        self.folder.join(LOGIN_FILE)
    }

    /// Writes the file, if anything in it has changed.
    pub(super) async fn update(&mut self, url: String, last_number: u32) -> Result<()> {
        let reserved = last_number.next_multiple_of(NUMBER_BLOCK);
        if url == self.url && reserved == self.last_number {
            return Ok(());
        }
        self.url = url;
        self.last_number = reserved;
        let json = serde_json::to_vec(self).unwrap_or_default();
        let file = self.folder.join(SESSION_FILE);
        let replace = move || {
            check_version(&file)?;
            os::write_atomically(&file, &json)
        };
        blocking(replace).await
    }
}

/// Refuses a file that a newer browse-url wrote, and one of which that cannot be told. The version
/// is read by itself, since a newer file's other fields may have any shape.
fn check_version(file: &Path) -> Result<()> {
    let bytes = match std::fs::read(file) {
        Err(why) if why.kind() == ErrorKind::NotFound => return Ok(()),
        read => read.map_err(Error::file(file))?,
    };
    let stored: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let is_known = |version: &Value| version.as_u64().is_some_and(|it| it <= VERSION.into());
    if stored.get("version").is_none_or(is_known) {
        return Ok(());
    }
    Err(Error::Input(format!(
        "{} cannot be used, and was left as it is: \
         it was written by a newer browse-url; upgrade to use it",
        file.display()
    )))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_stored_session_keeps_every_field() {
        let stored: serde_json::Value =
            serde_json::from_str(include_str!("../../../tests/stored/session-1.json")).unwrap();
        let read: super::SavedSession = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(serde_json::json!(read), stored);
    }
}
