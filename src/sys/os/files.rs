//! Reading text as editors save it, and the folders, names and drafts of files to be written.

use std::fs::{DirEntry, File};
use std::io;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::types::error::{Error, Result};

const DRAFT_PREFIX: &str = ".browse-url-draft";
const LARGEST_TEXT_MB: u64 = 16;
/// A draft that has not been written to for this long was left by a run that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

/// Refuses more than so many megabytes, from a pipe or a device too.
pub(crate) fn read_bytes(path: &Path, megabytes: u64) -> Result<Vec<u8>> {
    let max_bytes = megabytes << 20;
    let unusable = || {
        Error::Input(format!(
            "{} cannot be used: it must be a file of at most {megabytes} MB",
            path.display()
        ))
    };
    if let Ok(metadata) = path.metadata()
        && (metadata.is_dir() || metadata.len() > max_bytes)
    {
        return Err(unusable());
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(max_bytes + 1).read_to_end(&mut bytes))
        .map_err(Error::file(path))?;
    if bytes.len() as u64 > max_bytes {
        return Err(unusable());
    }
    Ok(bytes)
}

/// For settings, schemas and prompts.
pub fn read_text(path: &Path) -> Result<String> {
    read_text_within(path, LARGEST_TEXT_MB)
}

/// Reads UTF-8, or UTF-16 with a byte order mark.
pub(crate) fn read_text_within(path: &Path, megabytes: u64) -> Result<String> {
    let bytes = read_bytes(path, megabytes)?;
    crate::sys::encoding::decode_unicode(&bytes).ok_or_else(|| {
        let path = path.display();
        Error::Input(format!("{path} is not UTF-8 text: save it as UTF-8"))
    })
}

/// A file that is to get its name once it is whole.
pub(crate) fn draft_in(folder: &Path) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .tempfile_in(folder)
}

/// Makes a folder that only its owner can enter.
pub fn private_folder(folder: &Path) -> Result<()> {
    super::system::private_folders()
        .recursive(true)
        .create(folder)
        .map_err(Error::file(folder))
}

/// The path, or else the first of `name-2.ext`, `name-3.ext` and so on that no file has.
pub fn free_name(stem: &Path, extension: &str) -> PathBuf {
    let stem = stem.display();
    let numbered = |copy| match copy {
        1 => PathBuf::from(format!("{stem}.{extension}")),
        _ => PathBuf::from(format!("{stem}-{copy}.{extension}")),
    };
    (1..)
        .map(numbered)
        .find(|name| name.symlink_metadata().is_err())
        .unwrap_or_default()
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Removes the drafts that killed runs have left in a folder.
pub(crate) fn sweep_drafts(folder: &Path) {
    for entry in entries(folder) {
        let name = entry.file_name();
        if name.to_string_lossy().starts_with(DRAFT_PREFIX) && is_abandoned(&entry) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

fn is_abandoned(draft: &DirEntry) -> bool {
    let modified = draft.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
}

/// The entries of a folder that can be read. One that cannot be listed has none.
pub(super) fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten()
}
