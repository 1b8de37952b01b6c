//! Opening a zip file within limits.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::error::DocumentError;

/// What a zip file, and so an xlsx or a docx, may unpack to.
const LARGEST_UNPACKED_MB: u64 = 500;
const MOST_ARCHIVED_FILES: usize = 1000;

pub(super) type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub(crate) fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// Opens a zip file, once it is known to be within the limits. The sizes that it declares may be
/// false, so it is unpacked to count.
pub(super) fn checked_archive(bytes: &[u8]) -> Result<Archive<'_>, DocumentError> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(DocumentError::broken)?;
    if archive.len() > MOST_ARCHIVED_FILES {
        return Err(DocumentError::TooManyFiles {
            most: MOST_ARCHIVED_FILES,
        });
    }
    let mut room = LARGEST_UNPACKED_MB << 20;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(DocumentError::broken)?;
        let size = std::io::copy(&mut entry.take(room + 1), &mut std::io::sink());
        room = room
            .checked_sub(size.map_err(DocumentError::broken)?)
            .ok_or(DocumentError::UnpacksTooLarge {
                megabytes: LARGEST_UNPACKED_MB,
            })?;
    }
    Ok(archive)
}
