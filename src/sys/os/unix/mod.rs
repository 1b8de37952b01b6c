//! Linux and macOS.

pub(super) mod process;
pub(super) mod socket;
pub(super) mod stream;

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{FallocateFlags, fallocate, statvfs};
use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};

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

/// In bytes, on the disk that holds the folder.
pub(super) fn free_space(folder: &Path) -> Option<u64> {
    let disk = statvfs(folder).ok()?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// The most bytes that this process may write to one file.
pub(super) fn file_size_limit() -> u64 {
    getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX)
}

/// Makes it a file of so many zeros, for which the disk has set space aside.
pub(super) fn allocate(file: &File, bytes: u64) -> io::Result<()> {
    match fallocate(file, FallocateFlags::empty(), 0, bytes) {
        Err(Errno::OPNOTSUPP) => file.write_all_at(&vec![0; bytes as usize], 0),
        allocated => Ok(allocated?),
    }
}
