//! Temporary folders that a later run removes if this one is killed.

use std::fs::File;
use std::io;
use std::path::Path;

use super::files::entries;
use crate::types::error::{Error, Result};

const PREFIX: &str = "browse-url-tmp-";
const LOCK: &str = "in-use";

/// A folder that is in use for as long as its lock is held. The system drops the lock when the
/// process ends.
pub(crate) struct Scratch {
    folder: tempfile::TempDir,
    _lock: File,
}

impl Scratch {
    pub(crate) fn new() -> Result<Self> {
        std::thread::spawn(remove_stale_folders);
        Self::create().map_err(Error::file(&std::env::temp_dir()))
    }

    fn create() -> io::Result<Self> {
        let folder = super::system::private_temporary_folder(PREFIX)?;
        // The lock gets its name only once it is held, so that no other run takes this folder for
        // a stale one.
        let unnamed = tempfile::NamedTempFile::new_in(&folder)?;
        unnamed.as_file().lock()?;
        let lock = unnamed
            .persist(folder.path().join(LOCK))
            .map_err(|error| error.error)?;
        Ok(Self {
            folder,
            _lock: lock,
        })
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Removes the folder now.
    pub(crate) fn remove(&self) {
        remove(self.path());
    }
}

/// The lock goes last, so that a removal that is cut short is taken up again.
fn remove(folder: &Path) {
    for entry in entries(folder).filter(|entry| entry.file_name() != LOCK) {
        let path = entry.path();
        let removed = std::fs::remove_dir_all(&path).or_else(|_| std::fs::remove_file(&path));
        if removed.is_err() {
            return;
        }
    }
    let _ = std::fs::remove_dir_all(folder);
}

fn remove_stale_folders() {
    for entry in entries(&std::env::temp_dir()) {
        let ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir());
        if ours
            && let Ok(lock) = File::open(entry.path().join(LOCK))
            && lock.try_lock().is_ok()
        {
            remove(&entry.path());
        }
    }
}
