//! Linux and macOS.

pub(super) mod process;
pub(super) mod socket;

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

/// A file that is made with these options is readable by its owner alone.
pub fn private_file() -> OpenOptions {
    OpenOptions::new().mode(0o600).clone()
}

pub(super) fn private_folders() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(0o700);
    builder
}

pub(super) fn private_temporary_folder(prefix: &str) -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new()
        .prefix(prefix)
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .tempdir()
}

/// What to lock in order to hold a folder.
pub(crate) fn folder_lock(folder: &Path) -> io::Result<File> {
    File::open(folder)
}
