//! A page or a file as text in numbered pages, and the part of it that one `read` gives.

mod passages;
mod pdf;

use std::sync::Arc;

pub(crate) use passages::best_passages;

use crate::types::text::{cut, quote};

/// The characters that one `read` gives.
const PAGE: usize = 12_000;
/// A page of a PDF is never split, so that its number holds.
const LONGEST_PDF_PAGE: usize = 30_000;
pub(crate) const LARGEST_FILE: usize = 100 << 20;

#[derive(Default)]
pub(crate) struct Document {
    pages: Vec<Leaf>,
}

struct Leaf {
    /// The address or the name of what it is from.
    source: String,
    text: String,
    /// The PDF, and the page's index in it.
    pdf: Option<(Arc<Vec<u8>>, usize)>,
    /// It is a picture, with next to no text.
    scanned: bool,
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
        self.parts
            .iter()
            .map(
                |Part {
                     source,
                     place,
                     text,
                 }| format!("--- {source}, {place} ---\n{text}"),
            )
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}

/// Text in the encoding that it turns out to have. None if the bytes are not text.
pub(crate) fn decode(bytes: &[u8]) -> Option<String> {
    let start = &bytes[..bytes.len().min(4096)];
    let zeros = |parity| {
        start
            .iter()
            .skip(parity)
            .step_by(2)
            .filter(|byte| **byte == 0)
            .count()
    };
    let encoding = match (encoding_rs::Encoding::for_bom(bytes), zeros(0), zeros(1)) {
        (Some((marked, _)), ..) => marked,
        (_, 0, 0) => {
            let mut detector =
                chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Allow);
            detector.feed(bytes, true);
            detector.guess(None, chardetng::Utf8Detection::Allow)
        }
        (_, even, odd) if odd > start.len() / 4 && even < odd / 8 => encoding_rs::UTF_16LE,
        (_, even, odd) if even > start.len() / 4 && odd < even / 8 => encoding_rs::UTF_16BE,
        _ => return None,
    };
    Some(encoding.decode(bytes).0.into_owned())
}

impl Document {
    pub(crate) fn add_text(&mut self, source: &str, text: &str) {
        let leaves = passages::split(text, PAGE).into_iter().map(|text| Leaf {
            source: source.into(),
            text,
            pdf: None,
            scanned: false,
        });
        self.pages.extend(leaves);
    }

    /// Adds a PDF or a text file, with `redact` applied to its text. The error is told to the model.
    pub(crate) async fn add_file(
        &mut self,
        source: &str,
        bytes: Vec<u8>,
        redact: impl Fn(&str) -> String,
    ) -> Result<(), String> {
        if !bytes[..bytes.len().min(1024)]
            .windows(5)
            .any(|start| start == b"%PDF-")
        {
            self.add_text(
                source,
                &redact(&decode(&bytes).ok_or("it is neither a PDF nor text")?),
            );
            return Ok(());
        }
        let bytes = Arc::new(bytes);
        for (index, pdf::PageText { text, scanned }) in
            pdf::texts(bytes.clone()).await?.into_iter().enumerate()
        {
            self.pages.push(Leaf {
                source: source.into(),
                text: redact(&text),
                pdf: Some((bytes.clone(), index)),
                scanned,
            });
        }
        Ok(())
    }

    pub(crate) fn has_pdf(&self) -> bool {
        self.pages.iter().any(|leaf| leaf.pdf.is_some())
    }

    fn part(&self, at: usize, text: &str) -> Part {
        let leaf = &self.pages[at];
        let place = match leaf.pdf {
            Some((_, index)) if index == at => format!("PDF page {}", index + 1),
            Some((_, index)) => format!("page {} (PDF page {})", at + 1, index + 1),
            None => format!("page {}", at + 1),
        };
        Part {
            source: leaf.source.clone(),
            place,
            text: text.into(),
        }
    }

    /// From page `number` on, as many pages as fit.
    pub(crate) async fn read(&self, number: usize) -> Result<Reading, String> {
        let first = number.max(1) - 1;
        let count = self.pages.len();
        if count == 0 {
            return Err("there is no text to read".into());
        }
        if first >= count {
            return Err(format!("there is no page {number}; the last is {count}"));
        }
        let mut reading = Reading::default();
        let mut room = PAGE;
        for (at, leaf) in self.pages.iter().enumerate().skip(first) {
            let length = leaf.text.chars().count() + 100;
            if at > first && length > room {
                break;
            }
            room = room.saturating_sub(length);
            if let Some((bytes, index)) = leaf.pdf.clone().filter(|_| leaf.scanned) {
                reading.picture = Some(pdf::picture(bytes, index).await?);
                reading.parts.push(self.part(
                    at,
                    &format!(
                        "(a scanned page: this step's picture shows it)\n{}",
                        leaf.text
                    ),
                ));
                break;
            }
            reading
                .parts
                .push(self.part(at, &cut(&leaf.text, LONGEST_PDF_PAGE)));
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
    pub(crate) fn search(&self, query: &str, batch: usize) -> Result<Reading, String> {
        let texts: Vec<_> = self.pages.iter().map(|leaf| leaf.text.as_str()).collect();
        let found = best_passages(&texts, query);
        let each = PAGE / passages::PASSAGE;
        let skipped = batch.saturating_sub(1).saturating_mul(each);
        let parts: Vec<_> = found
            .iter()
            .skip(skipped)
            .take(each)
            .map(|(at, text)| self.part(*at, text))
            .collect();
        let scans = self.pages.iter().filter(|leaf| leaf.scanned).count();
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
                summary
            } else {
                format!("{summary}, and none is left; leave page at 0")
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

#[cfg(test)]
mod tests {
    #[test]
    fn text_is_read_in_its_real_encoding() {
        let german = "Größe;Preis\nGemüsebrühe für zwölf Gäste;3 €\n";
        let japanese = "名前,値段\nこれは日本語のテキストです,三百円\n";
        let wide: Vec<_> = german.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (bytes, text) in [
            (encoding_rs::WINDOWS_1252.encode(german).0.to_vec(), german),
            (encoding_rs::SHIFT_JIS.encode(japanese).0.to_vec(), japanese),
            ([b"\xff\xfe", &wide[..]].concat(), german),
            (wide, german),
        ] {
            assert_eq!(super::decode(&bytes).as_deref(), Some(text));
        }
        assert_eq!(super::decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0"), None);
    }
}
