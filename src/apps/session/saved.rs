//! What a session keeps in its folder, so that it can start again after its browser or its process has ended.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::storage::runs::RunStore;
use crate::sys::env::Env;
use crate::sys::os;
use crate::types::error::{Error, Result};

const FILE: &str = "session.json";
const VERSION: u32 = 1;
const IDLE_VARIABLE: &str = "BROWSE_URL_IDLE_SECONDS";
/// Numbers are set aside in blocks, so that the file is not written for each.
const BLOCK: u32 = 100;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedSession {
    version: u32,
    pub name: String,
    pub flags: Vec<String>,
    /// Its first address, by which the limits go, and its last.
    pub start_url: Option<String>,
    pub url: String,
    /// No mark has had a higher number.
    pub(super) last_number: u32,
    #[serde(skip)]
    folder: PathBuf,
}

pub fn check_name(name: &str) -> Result<()> {
    let plain = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        && name.starts_with(|c: char| c.is_ascii_alphanumeric());
    if plain && name.len() <= 64 {
        Ok(())
    } else {
        Err(Error::Input(
            "a session's name has up to 64 letters, digits, dots, - and _".into(),
        ))
    }
}

/// How long a session may go without a command.
pub fn idle_limit() -> Result<Duration> {
    let seconds = Env::load()?
        .get(IDLE_VARIABLE)
        .map_or(Some(1800), |seconds| {
            seconds.parse().ok().filter(|seconds| *seconds > 0)
        });
    seconds
        .map(|seconds: u32| Duration::from_secs(seconds.into()))
        .ok_or(Error::Input(format!(
            "{IDLE_VARIABLE} must be a number of seconds above 0"
        )))
}

/// Deletes what the store has of a session, and says how many runs that was.
pub fn delete_runs(saved: &SavedSession) -> Result<usize> {
    let store = RunStore::open()?;
    let mut count = 0;
    while let Some(run) = store.of_row(&saved.key())? {
        count += store.delete(&run.run_id).map(|_| 1)?;
    }
    Ok(count)
}

impl SavedSession {
    /// An empty one if the folder has none.
    pub fn read(folder: &Path, name: &str) -> Result<Self> {
        let file = folder.join(FILE);
        let saved = if file.exists() {
            serde_json::from_str(&os::read_text(&file)?).ok()
        } else {
            Some(Self::default())
        };
        let unusable = || {
            Error::Input(format!(
                "{} is damaged, or from a newer browse-url: `browse-url session delete-data` removes it",
                file.display()
            ))
        };
        Ok(Self {
            version: VERSION,
            name: name.into(),
            folder: folder.into(),
            ..saved
                .filter(|saved| saved.version <= VERSION)
                .ok_or_else(unusable)?
        })
    }

    /// Its page and its login go.
    pub fn forget(folder: &Path) -> Self {
        [FILE, "login.json"]
            .into_iter()
            .for_each(|file| drop(std::fs::remove_file(folder.join(file))));
        Self {
            folder: folder.into(),
            ..Self::default()
        }
    }

    /// What its runs are filed under.
    pub(super) fn key(&self) -> String {
        format!("session {}", self.folder.display())
    }

    pub(super) fn login_file(&self) -> PathBuf {
        self.folder.join("login.json")
    }

    pub(super) fn note(&mut self, url: String, last_number: u32) -> Result<()> {
        let set_aside = last_number.next_multiple_of(BLOCK);
        if (&url, set_aside) == (&self.url, self.last_number) {
            return Ok(());
        }
        self.url = url;
        self.last_number = set_aside;
        os::write_whole(
            &self.folder.join(FILE),
            &serde_json::to_vec(self).unwrap_or_default(),
        )
    }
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
