//! A page or a file as text in numbered pages, and the part of it that one `read` gives.

mod archive;
mod content;
mod docx;
mod error;
mod passages;
mod pdf;
mod sheets;
mod table;
mod worker;

use std::sync::Arc;

pub(crate) use archive::is_zip;
pub(crate) use error::DocumentError;
pub(crate) use passages::best_passages;
pub(crate) use sheets::sheets_of;
pub(crate) use table::{DocumentTable, text_of};
use tokio_util::sync::CancellationToken;

use self::content::{Content, Section};
use self::worker::{LONGEST, Unfinished, Workers, read_apart};
use crate::types::text::{cut, quote};

/// The characters that one `read` gives.
const READ_SIZE: usize = 12_000;
/// What the line above each page takes of those.
const HEADING_SIZE: usize = 100;
/// A page of a PDF is never split, so that its number holds.
const LONGEST_PDF_PAGE: usize = 30_000;
pub(crate) const LARGEST_FILE: usize = 100 << 20;

static SEARCHERS: Workers = Workers::new();

#[derive(Default)]
pub(crate) struct Document {
    pages: Vec<Section>,
    pub tables: Vec<DocumentTable>,
    /// It has a file that took parsing.
    is_parsed: bool,
}

/// What a model is shown of a document.
#[derive(Default)]
pub(crate) struct Reading {
    /// Which part of which document this is, in one line.
    pub summary: String,
    pub parts: Vec<Part>,
    /// A scanned page or an enlarged area, as JPEG.
    pub picture: Option<Vec<u8>>,
}

pub(crate) struct Part {
    pub source: String,
    /// Such as `PDF page 3`.
    pub place: String,
    pub text: String,
}

impl Reading {
    /// Whether it is more than a picture.
    pub(crate) fn has_words(&self) -> bool {
        self.parts.len() > usize::from(self.picture.is_some())
    }

    pub(crate) fn text(&self) -> String {
        let with_heading =
            |part: &Part| format!("--- {}, {} ---\n{}", part.source, part.place, part.text);
        let parts: Vec<_> = self.parts.iter().map(with_heading).collect();
        parts.join("\n\n")
    }
}

impl Document {
    pub(crate) fn add_text(&mut self, source: &str, text: &str) {
        let pages = passages::split(text, READ_SIZE).into_iter();
        self.pages
            .extend(pages.map(|text| Section::of_text(source, text)));
    }

    /// Adds a file of any known format, with `redact` applied to its text.
    pub(crate) async fn add_file(
        &mut self,
        source: &str,
        bytes: Vec<u8>,
        redact: impl Fn(&str) -> String,
    ) -> Result<(), DocumentError> {
        let name = source.to_owned();
        let content = read_apart(move |cancel| Content::of(&name, bytes, cancel)).await?;
        for mut section in content.sections {
            section.text = redact(&section.text);
            section.source = redact(&section.source);
            match section.pdf {
                Some(_) => self.pages.push(section),
                None => self.add_text(&section.source, &section.text),
            }
        }
        for mut table in content.tables {
            table.redact(&redact);
            self.tables.push(table);
        }
        self.is_parsed = true;
        Ok(())
    }

    pub(crate) fn is_parsed(&self) -> bool {
        self.is_parsed
    }

    fn part(&self, at: usize, text: &str) -> Part {
        let page = &self.pages[at];
        let place = match page.pdf {
            Some((_, index)) if index == at => format!("PDF page {}", index + 1),
            Some((_, index)) => format!("page {} (PDF page {})", at + 1, index + 1),
            None => format!("page {}", at + 1),
        };
        Part {
            source: page.source.clone(),
            place,
            text: text.into(),
        }
    }

    /// From page `number` on, as many pages as fit.
    pub(crate) async fn read(&self, number: usize) -> Result<Reading, DocumentError> {
        let first = number.max(1) - 1;
        let count = self.pages.len();
        if count == 0 {
            return Err(DocumentError::Empty);
        }
        if first >= count {
            return Err(DocumentError::NoSuchPage {
                number,
                last: count,
            });
        }
        let mut reading = Reading::default();
        let mut room = READ_SIZE;
        for (at, page) in self.pages.iter().enumerate().skip(first) {
            let length = page.text.chars().count() + HEADING_SIZE;
            if at > first && length > room {
                break;
            }
            room = room.saturating_sub(length);
            if let Some((bytes, index)) = page.pdf.clone().filter(|_| page.scanned) {
                reading.picture = Some(pdf::picture(bytes, index).await?);
                reading.parts.push(self.part(
                    at,
                    &format!(
                        "(a scanned page: this step's picture shows it)\n{}",
                        page.text
                    ),
                ));
                break;
            }
            reading
                .parts
                .push(self.part(at, &cut(&page.text, LONGEST_PDF_PAGE)));
        }
        let last = first + reading.parts.len();
        let pages = if last > first + 1 {
            format!("pages {} to {last}", first + 1)
        } else {
            format!("page {last}")
        };
        let next = if last < count {
            format!("; page={} goes on", last + 1)
        } else {
            String::new()
        };
        Ok(Reading {
            summary: format!("read {pages} of {count}{next}"),
            ..reading
        })
    }

    /// The passages that match best, the best first. `batch` 2 gives the next best.
    pub(crate) async fn search(
        self: Arc<Self>,
        query: String,
        batch: usize,
    ) -> Result<Reading, DocumentError> {
        let search = move |cancel: &CancellationToken| self.search_until(&query, batch, cancel);
        match SEARCHERS.run(search).await? {
            Ok(result) => result,
            Err(Unfinished::Panicked) => Err(DocumentError::BrokenSearch),
            Err(Unfinished::Late) => Err(DocumentError::SlowSearch {
                seconds: LONGEST.as_secs(),
            }),
        }
    }

    fn search_until(
        &self,
        query: &str,
        batch: usize,
        cancel: &CancellationToken,
    ) -> Result<Reading, DocumentError> {
        let texts: Vec<_> = self.pages.iter().map(|page| page.text.as_str()).collect();
        let found = passages::best_passages_until(&texts, query, cancel);
        let each = READ_SIZE / passages::PASSAGE;
        let skipped = batch.saturating_sub(1).saturating_mul(each);
        let parts: Vec<_> = found
            .iter()
            .skip(skipped)
            .take(each)
            .map(|(at, text)| self.part(*at, text))
            .collect();
        let scans = self.pages.iter().filter(|page| page.scanned).count();
        let unsearched = if scans > 0 {
            format!("; {scans} scanned pages cannot be searched, only read by number")
        } else {
            String::new()
        };
        let summary = format!(
            "{} passages in {} pages match {}{unsearched}",
            found.len(),
            self.pages.len(),
            quote(&cut(query, 100))
        );
        if parts.is_empty() {
            return Err(if found.is_empty() {
                DocumentError::NoMatch { summary }
            } else {
                DocumentError::NoFurtherMatch { summary }
            });
        }
        Ok(Reading {
            summary: format!(
                "{summary}; the best {} to {} were read",
                skipped + 1,
                skipped + parts.len()
            ),
            parts,
            picture: None,
        })
    }
}
