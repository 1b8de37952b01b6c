//! What a file holds, whatever its format: its text in pages, and its tables.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::archive::{Archive, checked_archive, is_zip};
use super::error::DocumentError;
use super::table::{DocumentTable, Slot};
use super::{docx, pdf, sheets};
use crate::sys::encoding::decode;

#[derive(Default)]
pub(super) struct Content {
    pub sections: Vec<Section>,
    pub tables: Vec<DocumentTable>,
}

/// A page of a PDF, or a text of any length.
pub(super) struct Section {
    pub source: String,
    pub text: String,
    /// The PDF, and the page's index in it.
    pub pdf: Option<(Arc<Vec<u8>>, usize)>,
    /// It is a picture, with next to no text.
    pub scanned: bool,
}

/// The formats that are zip files.
#[derive(PartialEq)]
enum Package {
    Workbook,
    Word,
    Archive,
}

impl Section {
    pub(super) fn of_text(source: &str, text: String) -> Self {
        Self {
            source: source.into(),
            text,
            pdf: None,
            scanned: false,
        }
    }
}

fn package_of(archive: &Archive<'_>) -> Package {
    let has = |name| archive.index_for_name(name).is_some();
    if has("xl/workbook.xml") {
        Package::Workbook
    } else if has("word/document.xml") {
        Package::Word
    } else {
        Package::Archive
    }
}

impl Content {
    pub(super) fn of(
        source: &str,
        bytes: Vec<u8>,
        cancel: &CancellationToken,
    ) -> Result<Self, DocumentError> {
        let mut content = Self::default();
        if is_zip(&bytes) {
            let archive = checked_archive(&bytes)?;
            if package_of(&archive) == Package::Archive {
                content.add_archive(source, archive, cancel)?;
                return Ok(content);
            }
        }
        content.add_file(source, bytes, cancel)?;
        Ok(content)
    }

    fn add_file(
        &mut self,
        source: &str,
        bytes: Vec<u8>,
        cancel: &CancellationToken,
    ) -> Result<(), DocumentError> {
        let tables = if is_zip(&bytes) {
            let (text, tables) = match package_of(&checked_archive(&bytes)?) {
                Package::Workbook => sheets::read(&bytes)?,
                Package::Word => docx::read(&bytes)?,
                Package::Archive => return Err(DocumentError::NestedArchive),
            };
            self.sections.push(Section::of_text(source, text));
            tables
        } else if pdf::is_pdf(&bytes) {
            let bytes = Arc::new(bytes);
            let (pages, tables) = pdf::read(bytes.clone(), cancel)?;
            self.sections
                .extend(pages.into_iter().enumerate().map(|(index, page)| Section {
                    pdf: Some((bytes.clone(), index)),
                    scanned: page.scanned,
                    ..Section::of_text(source, page.text)
                }));
            tables
        } else {
            let text = decode(&bytes).ok_or(DocumentError::UnknownFormat)?.text;
            let tables = separated_values(source, &text).into_iter().collect();
            self.sections.push(Section::of_text(source, text));
            tables
        };
        self.tables
            .extend(tables.into_iter().map(|table| DocumentTable {
                source: source.into(),
                ..table
            }));
        Ok(())
    }

    /// A list of the files, and then each that can be read. Nothing is written to disk.
    fn add_archive(
        &mut self,
        source: &str,
        mut archive: Archive<'_>,
        cancel: &CancellationToken,
    ) -> Result<(), DocumentError> {
        let mut listing = Vec::new();
        for index in (0..archive.len()).take_while(|_| !cancel.is_cancelled()) {
            let mut entry = archive.by_index(index).map_err(DocumentError::broken)?;
            let name = entry.name().map_err(DocumentError::broken)?.to_string();
            if entry.is_dir() || name.starts_with("__MACOSX/") {
                continue;
            }
            let mut bytes = Vec::new();
            entry
                .read_to_end(&mut bytes)
                .map_err(DocumentError::broken)?;
            let line = format!("- {name} ({} bytes)", bytes.len());
            listing.push(
                match self.add_file(&format!("{source}/{name}"), bytes, cancel) {
                    Ok(()) => line,
                    Err(why) => format!("{line} is not read: {why}"),
                },
            );
        }
        self.sections
            .insert(0, Section::of_text(source, listing.join("\n")));
        Ok(())
    }
}

/// The table of a file that is named as CSV or TSV.
fn separated_values(name: &str, text: &str) -> Option<DocumentTable> {
    let extension = Path::new(name).extension()?.to_ascii_lowercase();
    if extension != "csv" && extension != "tsv" {
        return None;
    }
    let records = crate::sys::csv_text::records(text);
    let rows = records.map(|record| Some(record.ok()?.iter().map(Slot::of).collect()));
    Some(DocumentTable::of(rows.collect::<Option<_>>()?))
}
