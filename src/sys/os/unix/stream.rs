//! Opening pipes, devices and descriptors so that no write to them waits.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;

/// The folder that lists a process's own descriptors. On Linux it is a link into `/proc`.
const DESCRIPTORS: [&str; 2] = ["/dev/fd", "/proc/self/fd"];
const STDOUT: u32 = 1;
const STDERR: u32 = 2;

/// The number of the descriptor that the path names, without following it.
pub(in crate::sys::os) fn descriptor_at(path: &Path) -> Option<u32> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let folder = path.parent()?.canonicalize().ok()?;
    let is_folder = |known: &&str| Path::new(known).canonicalize().is_ok_and(|it| it == folder);
    DESCRIPTORS.iter().any(is_folder).then_some(number)
}

/// Whether a descriptor was opened only to be read.
pub(in crate::sys::os) fn is_input(descriptor: &Path) -> bool {
    descriptor
        .symlink_metadata()
        .is_ok_and(|link| link.permissions().readonly())
}

fn is_pipe(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.file_type().is_fifo())
}

/// The error is `WouldBlock` for a pipe that has no reader yet.
pub(in crate::sys::os) fn open(path: &Path) -> io::Result<File> {
    let opened = File::options()
        .append(true)
        .custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY)
        .open(path);
    match opened {
        Err(why) if why.raw_os_error() == Some(libc::ENXIO) && is_pipe(path) => {
            Err(io::ErrorKind::WouldBlock.into())
        }
        opened => opened,
    }
}

/// Stdout and stderr are shared, so that a file behind them keeps one position and a socket works.
/// A pipe is opened anew where it can be, since only then can it be kept from blocking.
pub(in crate::sys::os) fn open_descriptor(path: &Path, number: u32) -> io::Result<File> {
    let shared = match number {
        STDOUT => io::stdout().as_fd().try_clone_to_owned()?,
        STDERR => io::stderr().as_fd().try_clone_to_owned()?,
        _ if is_input(&Path::new(DESCRIPTORS[0]).join(number.to_string())) => {
            return Err(io::Error::other("it is open only for reading"));
        }
        _ => return open(path),
    };
    if is_pipe(path)
        && let Ok(file) = open(path)
    {
        return Ok(file);
    }
    Ok(shared.into())
}
