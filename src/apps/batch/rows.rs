//! The rows of a batch file: JSON Lines, or CSV as spreadsheets save it.

use std::collections::BTreeMap;
use std::path::Path;

use csv::{Reader, ReaderBuilder, StringRecord, Trim};
use serde_json::Value;

use crate::storage::output::cell_text;
use crate::sys::{encoding, os};
use crate::types::error::{Error, Result};

const LARGEST_FILE_MB: u64 = 100;
const MOST_ROWS: usize = 100_000;
/// Of two that give as many columns, the later one wins.
const DELIMITERS: [u8; 3] = [b'\t', b';', b','];

pub(crate) struct Row {
    /// As an editor or a spreadsheet counts it.
    pub number: usize,
    pub cells: BTreeMap<String, String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ParseError {
    #[error("it is not text; save it as CSV or JSON Lines")]
    NotText,
    #[error("it has no rows; a CSV file needs headings and a row under them")]
    NoRows,
    #[error("it has over {MOST_ROWS} rows; split it")]
    TooManyRows,
    #[error("row {row} is no JSON object")]
    NotAnObject { row: usize },
    #[error("row {row} is not JSON from column {column} on; write one object on each line")]
    InvalidJson { row: usize, column: usize },
    #[error("row {row} cannot be read: {why}")]
    InvalidCsv { row: usize, why: csv::Error },
    #[error("two columns are called {0}")]
    DuplicateColumn(String),
    #[error(
        "row {row} has {cells} cells under {headings} headings; the headings must come first, \
         and a cell that holds the separator must be in quotes"
    )]
    TooManyCells {
        row: usize,
        cells: usize,
        headings: usize,
    },
    #[error("a quote in row {row} is never closed")]
    UnclosedQuote { row: usize },
}

pub(super) fn read(path: &Path) -> Result<Vec<Row>> {
    let bytes = os::read_bytes(path, LARGEST_FILE_MB)?;
    parse(&bytes).map_err(|why| Error::Input(format!("{} cannot be used: {why}", path.display())))
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Vec<Row>, ParseError> {
    let text = encoding::decode(bytes).ok_or(ParseError::NotText)?.text;
    let rows = if text.trim_start().starts_with(['{', '[']) {
        parse_json_lines(&text)?
    } else {
        parse_csv(&text)?
    };
    if rows.is_empty() {
        return Err(ParseError::NoRows);
    }
    if rows.len() > MOST_ROWS {
        return Err(ParseError::TooManyRows);
    }
    Ok(rows)
}

/// A column's heading as a variable's name: `Start URL` is `start_url`.
pub(super) fn column(heading: &str) -> String {
    heading
        .to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_")
}

fn parse_json_lines(text: &str) -> Result<Vec<Row>, ParseError> {
    (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty())
        .take(MOST_ROWS + 1)
        .map(|(number, line)| parse_json_line(number, line))
        .collect()
}

fn parse_json_line(number: usize, line: &str) -> Result<Row, ParseError> {
    let value = serde_json::from_str(line).map_err(|why| ParseError::InvalidJson {
        row: number,
        column: why.column(),
    })?;
    let Value::Object(fields) = value else {
        return Err(ParseError::NotAnObject { row: number });
    };
    let cells = fields
        .iter()
        .map(|(name, value)| (column(name), cell_text(value)))
        .collect();
    Ok(Row { number, cells })
}

fn parse_csv(text: &str) -> Result<Vec<Row>, ParseError> {
    let (named_delimiter, text) = split_sep_line(text);
    let delimiter = named_delimiter.unwrap_or_else(|| guess_delimiter(text));
    let mut headings = Vec::new();
    let mut rows = Vec::new();
    let mut last_record = None;
    for (number, record) in (1..).zip(csv_reader(text, delimiter).into_records()) {
        let record = record.map_err(|why| ParseError::InvalidCsv { row: number, why })?;
        let width = filled_width(&record);
        if headings.is_empty() {
            headings = parse_headings(&record, width)?;
        } else if width > headings.len() {
            return Err(ParseError::TooManyCells {
                row: number,
                cells: width,
                headings: headings.len(),
            });
        } else if width > 0 && rows.len() <= MOST_ROWS {
            let padded = record.iter().chain(std::iter::repeat("")).map(String::from);
            let cells = headings.iter().cloned().zip(padded).collect();
            rows.push(Row { number, cells });
        }
        last_record = record.position().map(|start| (number, start.byte()));
    }
    if let Some((row, start)) = last_record
        && has_unclosed_quote(&text[start as usize..])
    {
        return Err(ParseError::UnclosedQuote { row });
    }
    Ok(rows)
}

/// Excel may name its delimiter on a first line, as `sep=;`.
fn split_sep_line(text: &str) -> (Option<u8>, &str) {
    let after_sep = text.strip_prefix("sep=");
    match after_sep.and_then(|rest| rest.split_once('\n')) {
        Some((delimiter, rest)) => (delimiter.bytes().next(), rest),
        None => (None, text),
    }
}

/// Excel uses that of the user's country. The one that gives the most headings is taken.
fn guess_delimiter(text: &str) -> u8 {
    let headings_with = |delimiter: &u8| match csv_reader(text, *delimiter).records().next() {
        Some(Ok(headings)) => headings.len(),
        Some(Err(_)) | None => 0,
    };
    let best = DELIMITERS.into_iter().max_by_key(headings_with);
    best.unwrap_or(b',')
}

fn csv_reader(text: &str, delimiter: u8) -> Reader<&[u8]> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_bytes())
}

/// The number of cells, without the empty ones at the end.
fn filled_width(record: &StringRecord) -> usize {
    let cells = record.iter().rev();
    record.len() - cells.take_while(|cell| cell.trim().is_empty()).count()
}

fn parse_headings(record: &StringRecord, width: usize) -> Result<Vec<String>, ParseError> {
    let headings: Vec<_> = record.iter().take(width).map(column).collect();
    for (index, name) in headings.iter().enumerate() {
        if !name.is_empty() && headings[index + 1..].contains(name) {
            return Err(ParseError::DuplicateColumn(name.clone()));
        }
    }
    Ok(headings)
}

/// The reader takes a quote that is never closed as running to the end of the file.
fn has_unclosed_quote(last_record: &str) -> bool {
    let quotes = last_record.matches('"').count();
    quotes % 2 == 1 && last_record.trim().contains(['\n', '\r'])
}
