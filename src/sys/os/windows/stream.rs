//! Opening pipes and devices. No path names a descriptor here.

use std::fs::File;
use std::io;
use std::path::Path;

pub(in crate::sys::os) fn descriptor_at(_path: &Path) -> Option<u32> {
    None
}

pub(in crate::sys::os) fn is_input(_descriptor: &Path) -> bool {
    false
}

pub(in crate::sys::os) fn open(path: &Path) -> io::Result<File> {
    File::options().write(true).open(path)
}

pub(in crate::sys::os) fn open_descriptor(path: &Path, _number: u32) -> io::Result<File> {
    open(path)
}
