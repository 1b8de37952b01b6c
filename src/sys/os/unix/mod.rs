//! Linux and macOS.

pub(super) mod process;
pub(super) mod socket;

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

const PRIVATE_FILE_MODE: u32 = 0o600;
const PRIVATE_FOLDER_MODE: u32 = 0o700;

/// A file that is made with these options is readable by its owner alone.
pub fn private_file() -> OpenOptions {
    OpenOptions::new().mode(PRIVATE_FILE_MODE).clone()
}

pub(super) fn private_folders() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(PRIVATE_FOLDER_MODE);
    builder
}

pub(super) fn private_temporary_folder(prefix: &str) -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new()
        .prefix(prefix)
        .permissions(PermissionsExt::from_mode(PRIVATE_FOLDER_MODE))
        .tempdir()
}

/// What to lock in order to hold a folder.
pub(crate) fn folder_lock(folder: &Path) -> io::Result<File> {
    File::open(folder)
}
