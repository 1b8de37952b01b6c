//! A download in its folder, under a hidden name until it is whole.
//!
//! A draft with content is locked for as long as its process lives, so a sweep can tell one that
//! was left behind.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tempfile::{Builder, NamedTempFile};
use tokio_util::sync::CancellationToken;

use crate::sys::os::sweep_drafts;

/// It starts as that of every draft does, so that one whose lock says nothing is swept by its age.
const PREFIX: &str = ".browse-url-draft-download-";
/// The bytes that are copied between two checks for cancellation.
const CHUNK: u64 = 8 << 20;

/// Dropping it removes the file.
pub(super) struct Draft(pub NamedTempFile);

impl Draft {
    /// The staged file stays where it is.
    pub(super) fn of(staged: &Path, folder: &Path, cancel: &CancellationToken) -> io::Result<Self> {
        std::fs::create_dir_all(folder)?;
        let source = File::open(staged)?;
        let mut copy = Builder::new().prefix(PREFIX).tempfile_in(folder)?;
        if let Ok(link) = link_like(&copy, staged, folder) {
            return Ok(Self(link));
        }
        // A file system that has no locks refuses a sweep's too.
        let _ = copy.as_file().try_lock();
        while io::copy(&mut (&source).take(CHUNK), copy.as_file_mut())? > 0 {
            if cancel.is_cancelled() {
                return Err(io::ErrorKind::Interrupted.into());
            }
        }
        Ok(Self(copy))
    }
}

/// A hard link with the permissions that a copy would have. It fails across file systems.
fn link_like(copy: &NamedTempFile, staged: &Path, folder: &Path) -> io::Result<NamedTempFile> {
    let permissions = copy.as_file().metadata()?.permissions();
    Builder::new().prefix(PREFIX).make_in(folder, |path| {
        let file = File::open(staged)?;
        file.set_permissions(permissions.clone())?;
        file.try_lock()?;
        std::fs::hard_link(staged, path)?;
        Ok(file)
    })
}

pub(super) fn sweep(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if !entry.file_name().to_string_lossy().starts_with(PREFIX) {
            continue;
        }
        // An empty one may be about to be locked.
        let has_content = entry
            .metadata()
            .is_ok_and(|file| file.is_file() && file.len() > 0);
        if has_content && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
    sweep_drafts(folder);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_spares_a_draft_that_is_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let staged = folder.path().join("staged");
        let left = folder.path().join(format!("{PREFIX}left"));
        std::fs::write(&staged, "whole").unwrap();
        std::fs::write(&left, "half").unwrap();
        let draft = Draft::of(&staged, folder.path(), &CancellationToken::new()).unwrap();
        sweep(folder.path());
        assert_eq!(std::fs::read(draft.0.path()).unwrap(), b"whole");
        assert!(!left.exists());
    }
}
