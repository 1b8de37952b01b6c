//! Windows.
//!
//! Files and folders take their permissions from the folder around them, which in a user's profile
//! admits that user alone.

pub(super) mod process;
pub(super) mod socket;
pub(super) mod stream;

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

/// It is not known here.
pub(super) fn free_space(_folder: &Path) -> Option<u64> {
    None
}

pub(super) fn file_size_limit() -> u64 {
    u64::MAX
}

/// A file that is not marked as sparse takes up its whole length.
pub(super) fn allocate(file: &File, bytes: u64) -> io::Result<()> {
    file.set_len(bytes)
}
