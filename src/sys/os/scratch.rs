//! Temporary folders that a later run removes if this one is killed.

use std::fs::File;
use std::path::Path;

use crate::types::error::{Error, Result};

const PREFIX: &str = "browse-url-tmp-";
const LOCK: &str = "in-use";

/// A folder that is in use for as long as its lock is held. The system drops the lock when the process ends.
pub(crate) struct Scratch {
    folder: tempfile::TempDir,
    _lock: File,
}

impl Scratch {
    pub(crate) fn new() -> Result<Self> {
        let create = || {
            let folder = super::system::private_temporary_folder(PREFIX)?;
            // The lock gets its name only once it is held, so that no sweep takes this folder for a stale one.
            let unnamed = tempfile::NamedTempFile::new_in(&folder)?;
            unnamed.as_file().lock()?;
            let _lock = unnamed
                .persist(folder.path().join(LOCK))
                .map_err(|error| error.error)?;
            Ok(Self { folder, _lock })
        };
        std::thread::spawn(sweep);
        create().map_err(Error::file(&std::env::temp_dir()))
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
    for entry in std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_name() != LOCK)
    {
        if std::fs::remove_dir_all(entry.path())
            .or_else(|_| std::fs::remove_file(entry.path()))
            .is_err()
        {
            return;
        }
    }
    let _ = std::fs::remove_dir_all(folder);
}

fn sweep() {
    for entry in std::fs::read_dir(std::env::temp_dir())
        .into_iter()
        .flatten()
        .flatten()
    {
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
