//! Notices that outlive a session's process, for the command that ends it or starts it again.
//!
//! The file holds what would be left to tell if the process ended at that moment, since one that is
//! killed can write nothing.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::sys::{blocking, os};
use crate::types::error::Error;

/// A list of texts in JSON. Its format is in its name, so that no version takes another's.
const FILE: &str = "notices-1.json";
/// A full disk still takes an empty file, which stands for this.
const UNWRITTEN: &str = "what the session had to report could not be written, so its end may not \
    be recorded and a download may be lost; check that the disk has room";

pub(super) struct NoticeFile {
    path: PathBuf,
    written: Vec<String>,
}

impl NoticeFile {
    /// Also returns what an earlier process has left in it.
    pub(super) fn open(folder: &Path) -> (Self, Vec<String>) {
        let path = folder.join(FILE);
        let written = read(&path);
        let left = written.clone();
        (Self { path, written }, left)
    }

    pub(super) async fn write(&mut self, notices: Vec<String>) {
        if notices == self.written {
            return;
        }
        self.written.clone_from(&notices);
        let path = self.path.clone();
        let replace = move || {
            if notices.is_empty() {
                return fs::remove_file(&path).map_err(Error::file(&path));
            }
            let json = serde_json::to_vec(&notices).unwrap_or_default();
            if os::write_atomically(&path, &json).is_err() {
                File::create(&path).map_err(Error::file(&path))?;
            }
            Ok(())
        };
        // There is no one left to tell of this failure.
        let _ = blocking(replace).await;
    }
}

/// Removes the file, so that each is told once.
pub(super) fn take(folder: &Path) -> Vec<String> {
    let path = folder.join(FILE);
    let notices = read(&path);
    let _ = fs::remove_file(path);
    notices
}

fn read(path: &Path) -> Vec<String> {
    match fs::read(path) {
        Ok(bytes) => serde_json::from_slice(&bytes).unwrap_or_else(|_| vec![UNWRITTEN.into()]),
        Err(_) => Vec::new(),
    }
}
