//! Disk space that is set aside while there is some, for what must work when there is none.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::files::folder_of;
use super::system::{allocate, file_size_limit, free_space, private_file};

/// A file of zeros, which may not exist.
pub(crate) struct Reserve(PathBuf);

impl Reserve {
    pub(crate) fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub(crate) fn size(&self) -> u64 {
        self.0.metadata().map_or(0, |file| file.len())
    }

    fn open(&self) -> io::Result<File> {
        let mut options = private_file();
        options.read(true).write(true).create(true).open(&self.0)
    }

    /// Grows to `most` bytes, or to one of so many `shares` of the free space if that is less.
    /// Work goes on without a reserve, so a failure is no error.
    pub(crate) fn fill(&self, most: u64, shares: u64) {
        let held = self.size();
        let share = free_space(folder_of(&self.0)).map_or(most, |free| (free + held) / shares);
        let wanted = most.min(share).min(file_size_limit());
        if wanted > held {
            let _ = self.open().and_then(|file| allocate(&file, wanted));
        }
    }

    /// Gives up to so many bytes back to the disk.
    pub(crate) fn release(&self, bytes: u64) {
        let _ = match self.size().saturating_sub(bytes) {
            0 => std::fs::remove_file(&self.0),
            kept => self.open().and_then(|file| file.set_len(kept)),
        };
    }

    /// Writes into the space that is held, and past it only if that is too small. Zeros may follow
    /// the bytes.
    pub(crate) fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let mut file = self.open()?;
        match file.write_all(bytes) {
            // A limit on the size of files refuses even a write in place, but not one to memory.
            Err(why) if why.kind() == io::ErrorKind::FileTooLarge => write_mapped(&file, bytes),
            written => written,
        }
    }

    pub(crate) fn rename(&self, to: &Path) -> io::Result<()> {
        std::fs::rename(&self.0, to)
    }
}

fn write_mapped(file: &File, bytes: &[u8]) -> io::Result<()> {
    // SAFETY: a reserve is written only by the run that holds the lock of its private folder, so
    // no one changes the file while it is mapped.
    let mut mapped = unsafe { memmap2::MmapMut::map_mut(file)? };
    let start = mapped.get_mut(..bytes.len());
    start
        .ok_or(io::ErrorKind::FileTooLarge)?
        .copy_from_slice(bytes);
    mapped.flush()
}
