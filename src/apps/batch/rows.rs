//! The rows of a batch file: JSON, JSON Lines, or a table as spreadsheets save it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::table::{self, Record};
use crate::media::document::{DocumentError, is_zip, sheets_of};
use crate::storage::output::cell_text;
use crate::sys::{csv_text, encoding, os};
use crate::types::error::{Error, Result};
use crate::types::text::{typed_json, unfenced};

const LARGEST_FILE_MB: u64 = 100;
const MOST_ROWS: usize = 100_000;

pub(crate) struct Row {
    /// As an editor or a spreadsheet counts it.
    pub number: usize,
    pub cells: BTreeMap<String, String>,
    /// It sums up the others, and is no task.
    pub is_total: bool,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ParseError {
    #[error("it is not text; save it as CSV, xlsx or JSON")]
    NotText,
    #[error("{0}; save it as CSV, xlsx or JSON")]
    Workbook(#[from] DocumentError),
    #[error("its sheets {} all have rows; keep one, or hide the others", .0.join(", "))]
    SeveralSheets(Vec<String>),
    #[error("it is not JSON from line {}, column {} on", .0.line(), .0.column())]
    InvalidArray(serde_json::Error),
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
    let rows = if is_zip(bytes) {
        rows_of(workbook_records(bytes)?)?
    } else {
        let text = encoding::decode(bytes).ok_or(ParseError::NotText)?.text;
        let text = unfenced(&text);
        let first_line = text.lines().map(str::trim).find(|line| !is_comment(line));
        match first_line.and_then(|line| line.chars().next()) {
            Some('{') => parse_json_lines(text)?,
            Some('[') => parse_json_array(text)?,
            _ => rows_of(csv_records(text)?)?,
        }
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

fn is_comment(line: &str) -> bool {
    line.is_empty() || line.starts_with("//") || line.starts_with('#')
}

fn parse_json_lines(text: &str) -> Result<Vec<Row>, ParseError> {
    (1..)
        .zip(lazy_regex::regex!(r"\r\n?|\n").split(text))
        .filter(|(_, line)| !is_comment(line.trim()))
        .take(MOST_ROWS + 1)
        .map(|(number, line)| parse_json_line(number, line))
        .collect()
}

fn parse_json_line(number: usize, line: &str) -> Result<Row, ParseError> {
    let value = typed_json(line.trim_end().trim_end_matches(',')).map_err(|why| {
        ParseError::InvalidJson {
            row: number,
            column: why.column(),
        }
    })?;
    json_row(number, &value)
}

fn parse_json_array(text: &str) -> Result<Vec<Row>, ParseError> {
    let array = typed_json(text).map_err(ParseError::InvalidArray)?;
    let items = array.as_array().into_iter().flatten();
    (1..)
        .zip(items)
        .map(|(number, item)| json_row(number, item))
        .collect()
}

fn json_row(number: usize, value: &Value) -> Result<Row, ParseError> {
    let fields = value
        .as_object()
        .ok_or(ParseError::NotAnObject { row: number })?;
    let cells = fields
        .iter()
        .map(|(name, value)| (column(name), cell_text(value)));
    Ok(Row {
        number,
        cells: cells.collect(),
        is_total: false,
    })
}

fn csv_records(text: &str) -> Result<Vec<Record>, ParseError> {
    let mut records = Vec::new();
    let mut last_start = 0;
    for (number, record) in (1..).zip(csv_text::records(text)) {
        let record = record.map_err(|why| ParseError::InvalidCsv { row: number, why })?;
        last_start = record.position().map_or(0, |start| start.byte() as usize);
        records.push(Record::new(
            number,
            record.iter().map(String::from).collect(),
        ));
        if records.len() > MOST_ROWS * 2 {
            return Err(ParseError::TooManyRows);
        }
    }
    let (_, text) = csv_text::split_sep_line(text);
    match text.get(last_start..).is_some_and(has_unclosed_quote) {
        true => Err(ParseError::UnclosedQuote { row: records.len() }),
        false => Ok(records),
    }
}

/// Those of the one sheet that has more than a note.
fn workbook_records(bytes: &[u8]) -> Result<Vec<Record>, ParseError> {
    let mut sheets = sheets_of(bytes)?;
    sheets.retain(|sheet| sheet.texts().nth(1).is_some());
    match &sheets[..] {
        [] => Err(ParseError::NoRows),
        [only] => Ok(only
            .texts()
            .map(|(number, cells)| Record::new(number, cells))
            .collect()),
        _ => Err(ParseError::SeveralSheets(
            sheets.into_iter().map(|sheet| sheet.name).collect(),
        )),
    }
}

fn rows_of(mut records: Vec<Record>) -> Result<Vec<Row>, ParseError> {
    records.retain(|record| !record.cells.is_empty());
    let Some((heading_row, body)) = records[table::title_rows(&records)..].split_first() else {
        return Ok(Vec::new());
    };
    let headings: Vec<_> = heading_row
        .cells
        .iter()
        .map(|heading| column(heading))
        .collect();
    for (index, name) in headings.iter().enumerate() {
        if !name.is_empty() && headings[index + 1..].contains(name) {
            return Err(ParseError::DuplicateColumn(name.clone()));
        }
    }
    let mut rows = Vec::new();
    // An export that was made page by page repeats its headings.
    for (at, record) in body
        .iter()
        .enumerate()
        .filter(|(_, record)| record.cells != heading_row.cells)
    {
        if at == 0 && record.holds_only_units() {
            continue;
        }
        let is_total = table::is_total(record, &body[..at], at + 1 == body.len());
        if record.cells.len() > headings.len() && !is_total {
            return Err(ParseError::TooManyCells {
                row: record.number,
                cells: record.cells.len(),
                headings: headings.len(),
            });
        }
        let padded = record
            .cells
            .iter()
            .cloned()
            .chain(std::iter::repeat(String::new()));
        rows.push(Row {
            number: record.number,
            cells: headings.iter().cloned().zip(padded).collect(),
            is_total,
        });
    }
    Ok(rows)
}

/// The reader takes a quote that is never closed as running to the end of the file.
fn has_unclosed_quote(last_record: &str) -> bool {
    let quotes = last_record.matches('"').count();
    quotes % 2 == 1 && last_record.trim().contains(['\n', '\r'])
}
