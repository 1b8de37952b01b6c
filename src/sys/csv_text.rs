//! CSV as spreadsheets save it, with the delimiter of their user's country.

use csv::{ReaderBuilder, StringRecord, Trim};

/// Of two that fit as well, the later one wins.
const DELIMITERS: [u8; 4] = [b'|', b'\t', b';', b','];
/// How many records tell the delimiter. Titles may stand above the headings.
const SAMPLE_RECORDS: usize = 50;

/// Every record, headings and titles too, with its cells trimmed.
pub(crate) fn records(text: &str) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let (named_delimiter, text) = split_sep_line(text);
    records_with(
        text,
        named_delimiter.unwrap_or_else(|| guess_delimiter(text)),
    )
}

/// Excel may name its delimiter on a first line, as `sep=;`.
pub(crate) fn split_sep_line(text: &str) -> (Option<u8>, &str) {
    let after_sep = text.strip_prefix("sep=");
    match after_sep.and_then(|rest| rest.split_once('\n')) {
        Some((delimiter, rest)) => (delimiter.bytes().next(), rest),
        None => (None, text),
    }
}

/// The one that splits the most records into equally many cells.
fn guess_delimiter(text: &str) -> u8 {
    let fit = |delimiter: &u8| {
        let sample = records_with(text, *delimiter)
            .take(SAMPLE_RECORDS)
            .flatten();
        let widths: Vec<_> = sample
            .map(|record| record.len())
            .filter(|width| *width > 1)
            .collect();
        let rows_as_wide = |width: &usize| {
            (
                widths.iter().filter(|other| *other == width).count(),
                *width,
            )
        };
        widths.iter().map(rows_as_wide).max().unwrap_or_default()
    };
    DELIMITERS.into_iter().max_by_key(fit).unwrap_or(b',')
}

fn records_with(text: &str, delimiter: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_bytes())
        .into_records()
}
