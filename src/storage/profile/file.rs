//! A file that keeps a login.
//!
//! Runs can share one: each save merges a run's changes into what the file holds at that moment.

use std::fmt::Display;
use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use url::Url;

use super::cipher::{self, Cipher, CipherError, KEY_VARIABLE};
use super::formats::{Contents, Document};
use super::state::Change;
use crate::sys::env::Env;
use crate::sys::os;
use crate::types::error::{Error, Result};

const LARGEST_FILE_MB: u64 = 256;
const LONGEST_NAME: usize = 64;
const LONGEST_NAME_BYTES: usize = 200;
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
const LOCK_RETRY: Duration = Duration::from_millis(5);

pub(crate) struct LoginFile {
    pub path: PathBuf,
    /// Our own files have an envelope; the user's keep their format.
    cipher: Option<Cipher>,
    site: Option<Url>,
}

/// What a save does with a value that another run has changed meanwhile.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnConflict {
    KeepTheirs,
    /// Replaces it, but never removes it.
    Overwrite,
}

pub(crate) fn profiles_folder(env: &Env) -> Result<PathBuf> {
    Ok(env.home()?.join("profiles"))
}

fn is_profile_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || "-_.@+".contains(c);
    name.starts_with(char::is_alphanumeric)
        && name.chars().all(is_allowed)
        && name.chars().count() <= LONGEST_NAME
        && name.len() <= LONGEST_NAME_BYTES
}

impl LoginFile {
    pub(crate) fn profile(name: &str, env: &Env) -> Result<Self> {
        if !is_profile_name(name) {
            return Err(Error::Input(format!(
                "{name:?} cannot name a profile: \
                 use up to {LONGEST_NAME} letters, digits, dots, - and _"
            )));
        }
        let path = profiles_folder(env)?.join(format!("{name}.json"));
        Ok(Self::own(path, env))
    }

    /// A file in our own format.
    pub(crate) fn own(path: PathBuf, env: &Env) -> Self {
        Self {
            path,
            cipher: Some(Cipher::new(env.exact(KEY_VARIABLE))),
            site: None,
        }
    }

    /// A cookie file of the user's. `site` owns its cookies that name no domain.
    pub(crate) fn cookie_file(path: &Path, site: Option<&Url>) -> Self {
        Self {
            path: path.into(),
            cipher: None,
            site: site.cloned(),
        }
    }

    /// A file that is not there is an empty one.
    pub(crate) fn read(&self) -> Result<Document> {
        let mut bytes = self.read_bytes()?;
        if let Some(cipher) = &self.cipher {
            bytes = cipher.open(bytes).map_err(|why| self.unusable(why))?;
        } else if cipher::is_newer_profile(&bytes) {
            return Err(self.unusable(CipherError::NewerFormat));
        }
        Document::parse(&bytes, self.site.as_ref()).map_err(|why| self.unusable(why))
    }

    fn read_bytes(&self) -> Result<Vec<u8>> {
        match self.path.metadata() {
            Err(why) if why.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Ok(file) if !file.is_file() || file.len() > LARGEST_FILE_MB << 20 => {
                Err(self.unusable(format!("it must be a file of at most {LARGEST_FILE_MB} MB")))
            }
            _ => std::fs::read(&self.path).map_err(|why| self.unusable(why)),
        }
    }

    /// Refuses a file that a newer browse-url wrote, and one of which that cannot be told. A
    /// damaged one may go.
    pub(crate) fn check_removable(&self) -> Result<()> {
        if cipher::is_newer(&self.read_bytes()?) {
            return Err(self.unusable(CipherError::NewerFormat));
        }
        Ok(())
    }

    /// Making a missing file shows at once whether its place can be written to.
    pub(crate) fn read_or_create(&self) -> Result<Contents> {
        let contents = self.read()?.contents();
        if !self.path.exists() {
            os::private_folder(os::folder_of(&self.path))?;
            self.save(&[], OnConflict::KeepTheirs)?;
        }
        Ok(contents)
    }

    /// False if the format has no place for one of the changes.
    pub(crate) fn save(&self, changes: &[Change], on_conflict: OnConflict) -> Result<bool> {
        let _lock = lock_beside(&self.path)?;
        let mut document = self.read()?;
        let before = document.render();
        let on_disk = document.contents().state;
        let overwrites =
            |change: &Change| on_conflict == OnConflict::Overwrite && !change.is_removal();
        let accepted: Vec<_> = changes
            .iter()
            .filter(|change| !on_disk.conflicts_with(change) || overwrites(change))
            .collect();
        let all_fit = document.apply(&accepted);
        let after = document.render();
        if after != before || !self.path.exists() {
            self.write(after)?;
        }
        Ok(all_fit)
    }

    fn write(&self, mut bytes: Vec<u8>) -> Result<()> {
        if let Some(cipher) = &self.cipher {
            bytes = cipher.seal(&bytes).map_err(|why| self.unusable(why))?;
        }
        os::sweep_drafts(os::folder_of(&self.path));
        os::write_atomically(&self.path, &bytes)
    }

    fn unusable(&self, why: impl Display) -> Error {
        unusable(&self.path, why)
    }
}

/// The lock is on the folder, since the file is replaced. The system drops it when its holder ends,
/// so none is ever stale.
pub(super) fn lock_beside(file: &Path) -> Result<File> {
    let real_path = file.canonicalize().ok();
    let real_folder = real_path.as_deref().and_then(Path::parent);
    let folder = real_folder.unwrap_or(os::folder_of(file));
    let lock = os::folder_lock(folder).map_err(Error::file(folder))?;
    let began = Instant::now();
    while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
        if began.elapsed() > LOCK_TIMEOUT {
            return Err(unusable(file, "another program keeps its folder locked"));
        }
        std::thread::sleep(LOCK_RETRY);
    }
    Ok(lock)
}

fn unusable(file: &Path, why: impl Display) -> Error {
    Error::Input(format!(
        "{} cannot be used, and was left as it is: {why}",
        file.display()
    ))
}
