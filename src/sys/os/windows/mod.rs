//! Windows.
//!
//! Files and folders take their permissions from the folder around them, which in a user's profile
//! admits that user alone.

pub(super) mod process;
pub(super) mod socket;

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::path::Path;

pub fn private_file() -> OpenOptions {
    OpenOptions::new()
}

pub(super) fn private_folders() -> DirBuilder {
    DirBuilder::new()
}

pub(super) fn private_temporary_folder(prefix: &str) -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix(prefix).tempdir()
}

/// A folder cannot be locked itself.
pub(crate) fn folder_lock(folder: &Path) -> io::Result<File> {
    OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(false)
        .open(folder.join(".browse-url.lock"))
}
