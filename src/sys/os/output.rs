//! Writing to a path that the user has named.
//!
//! A file is replaced in one step, and is never seen half written. A pipe, a device or an open
//! descriptor such as `/dev/stdout` is a *stream*: it is written to and never replaced, and its
//! reader is waited for only so long.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::files::{draft_in, folder_of};
use super::system::{private_file, stream};
use crate::sys::blocking;
use crate::types::error::{Error, Result};

/// How long a stream may go without a reader, or without taking a byte.
const READER_TIMEOUT: Duration = Duration::from_secs(20);
const READER_POLL: Duration = Duration::from_millis(2);
/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Where a path leads.
enum Destination {
    /// It may not exist yet.
    File(PathBuf),
    /// A pipe, a device or a socket.
    Special,
    /// One of this process's open files, by its number.
    Descriptor(u32),
}

impl Destination {
    fn of(path: &Path) -> Self {
        let is_special = path
            .metadata()
            .is_ok_and(|found| !found.is_file() && !found.is_dir());
        let mut target = path.to_owned();
        for _ in 0..MOST_LINKS {
            // Even a plain file behind a descriptor stays, since whoever opened it writes on.
            if let Some(number) = stream::descriptor_at(&target)
                && (is_special || !stream::is_input(&target))
            {
                return Self::Descriptor(number);
            }
            let Ok(next) = target.read_link() else { break };
            target = folder_of(&target).join(next);
        }
        if is_special {
            Self::Special
        } else {
            Self::File(target)
        }
    }
}

/// Whether the path leads to a pipe, a device or an open descriptor.
pub fn is_stream(path: &Path) -> bool {
    !matches!(Destination::of(path), Destination::File(_))
}

/// Replaces a file in one step, by one that is readable by its owner alone. A link is followed,
/// and a stream is written to.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = match Destination::of(path) {
        Destination::File(target) => replace(&target, bytes),
        stream => open_to_append(path, stream).and_then(|file| write_all(&file, bytes)),
    };
    written.map_err(Error::file(path))
}

/// An output that is written piece by piece, off the async threads.
pub struct OutputFile(Arc<File>);

impl OutputFile {
    /// Keeps what a file holds.
    pub async fn append(path: &Path) -> io::Result<Self> {
        let path = path.to_owned();
        let file = blocking(move || open_to_append(&path, Destination::of(&path))).await?;
        Ok(Self(file.into()))
    }

    /// Replaces what a file holds by `start`. A pipe is opened only once, since its reader takes a
    /// close for the end.
    pub async fn replace(path: &Path, start: Vec<u8>) -> io::Result<Self> {
        let path = path.to_owned();
        blocking(move || {
            let destination = Destination::of(&path);
            let mut unwritten = &start[..];
            if let Destination::File(target) = &destination {
                replace(target, &start)?;
                unwritten = &[];
            }
            let file = open_to_append(&path, destination)?;
            write_all(&file, unwritten)?;
            Ok(Self(file.into()))
        })
        .await
    }

    pub async fn write(&self, bytes: Vec<u8>) -> io::Result<()> {
        let file = self.0.clone();
        blocking(move || write_all(&file, &bytes)).await
    }
}

fn replace(target: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = draft_in(folder_of(target))?;
    draft.write_all(bytes)?;
    draft.as_file().sync_data()?;
    draft.persist(target).map_err(|error| error.error)?;
    Ok(())
}

fn open_to_append(path: &Path, destination: Destination) -> io::Result<File> {
    match destination {
        Destination::File(target) => private_file().append(true).create(true).open(target),
        Destination::Special => once_read(|| stream::open(path)),
        Destination::Descriptor(number) => once_read(|| stream::open_descriptor(path, number)),
    }
}

fn write_all(mut file: &File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match once_read(|| file.write(bytes))? {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            written => bytes = &bytes[written..],
        }
    }
    Ok(())
}

/// Tries again for as long as it takes a reader to go on.
fn once_read<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
    let deadline = Instant::now() + READER_TIMEOUT;
    while Instant::now() < deadline {
        match attempt() {
            Err(why) if matches!(why.kind(), WouldBlock | Interrupted) => {
                std::thread::sleep(READER_POLL);
            }
            result => return result,
        }
    }
    let seconds = READER_TIMEOUT.as_secs();
    let why = format!("nothing has read from it for {seconds} s; start its reader first");
    Err(io::Error::new(TimedOut, why))
}

/// Which of the extensions an output has. With no extensions any name will do, and a stream that
/// has none of them gets the first.
///
/// It is checked before the work, so that none is lost.
pub fn output_kind(flag: &str, path: &Path, extensions: &[&'static str]) -> Result<&'static str> {
    let refuse =
        |why: String| Error::Input(format!("{flag} {} cannot be used: {why}", path.display()));
    let has_extension = |known: &&str| {
        path.extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case(known))
    };
    let named = extensions.iter().copied().find(has_extension);
    let Destination::File(target) = Destination::of(path) else {
        return Ok(named.or(extensions.first().copied()).unwrap_or_default());
    };
    if named.is_none() && !extensions.is_empty() {
        let choices = extensions.join(", .");
        return Err(refuse(format!("its name must end in .{choices}")));
    }
    if path.is_dir() {
        return Err(refuse("it is a folder".into()));
    }
    tempfile::tempfile_in(folder_of(&target)).map_err(|why| {
        refuse(format!(
            "name a file in a folder that exists and can be written to ({})",
            why.kind()
        ))
    })?;
    Ok(named.unwrap_or_default())
}
