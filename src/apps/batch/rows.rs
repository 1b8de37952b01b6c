//! The rows of a batch file: JSON Lines, or CSV as spreadsheets save it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::storage::output::cell_text;
use crate::types::error::{Error, Result};

const LARGEST_FILE_MB: u64 = 100;
const MOST_ROWS: usize = 100_000;

pub(crate) struct Row {
    /// As an editor or a spreadsheet counts it.
    pub number: usize,
    pub cells: BTreeMap<String, String>,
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

fn json_lines(text: &str) -> Result<Vec<Row>, String> {
    let row = |(number, line): (usize, &str)| match serde_json::from_str(line) {
        Ok(Value::Object(fields)) => Ok(Row {
            number,
            cells: fields
                .iter()
                .map(|(name, value)| (column(name), cell_text(value)))
                .collect(),
        }),
        Ok(_) => Err(format!("row {number} is no JSON object")),
        Err(why) => Err(format!(
            "row {number} is not JSON from column {} on; write one object on each line",
            why.column()
        )),
    };
    (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty())
        .take(MOST_ROWS + 1)
        .map(row)
        .collect()
}

fn table(text: &str) -> Result<Vec<Row>, String> {
    // Excel names its separator on a first line, or else uses that of the user's country.
    let (named, text) = match text
        .strip_prefix("sep=")
        .and_then(|rest| rest.split_once('\n'))
    {
        Some((separator, rest)) => (separator.bytes().next(), rest),
        None => (None, text),
    };
    let reader = |separator| {
        csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .trim(csv::Trim::All)
            .from_reader(text.as_bytes())
    };
    let width = |separator: &u8| {
        reader(*separator)
            .records()
            .next()
            .and_then(Result::ok)
            .map_or(0, |headings| headings.len())
    };
    let mut headings = Vec::new();
    let mut rows = Vec::new();
    // The reader takes a quote that is never closed as running to the end of the file.
    let last = reader(named.or([b'\t', b';', b','].into_iter().max_by_key(width)).unwrap_or(b',')).into_records().zip(1..).try_fold(
        None,
        |_, (record, number)| {
            let record = record.map_err(|why| format!("row {number} cannot be read: {why}"))?;
            let filled = record.iter().collect::<Vec<_>>().iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1);
            if headings.is_empty() {
                headings = record.iter().take(filled).map(column).collect();
                if let Some(twice) =
                    headings.iter().find(|name| !name.is_empty() && headings.iter().filter(|other| other == name).count() > 1)
                {
                    return Err(format!("two columns are called {twice}"));
                }
            } else if filled > headings.len() {
                return Err(format!(
                    "row {number} has {filled} cells under {} headings; the headings must come first, and a cell that holds the separator must be in quotes",
                    headings.len()
                ));
            } else if filled > 0 && rows.len() <= MOST_ROWS {
                let cells = record.iter().map(String::from).chain(std::iter::repeat(String::new()));
                rows.push(Row { number, cells: headings.iter().cloned().zip(cells).collect() });
            }
            Ok(record.position().map(|place| (number, place.byte() as usize)))
        },
    )?;
    match last.map(|(number, start)| (number, &text[start..])) {
        Some((number, rest))
            if rest.matches('"').count() % 2 == 1 && rest.trim().contains(['\n', '\r']) =>
        {
            Err(format!("a quote in row {number} is never closed"))
        }
        _ => Ok(rows),
    }
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Vec<Row>, String> {
    let text = crate::media::document::decode(bytes)
        .ok_or("it is not text; save it as CSV or JSON Lines")?;
    match if text.trim_start().starts_with(['{', '[']) {
        json_lines(&text)
    } else {
        table(&text)
    }? {
        rows if rows.is_empty() => {
            Err("it has no rows; a CSV file needs headings and a row under them".into())
        }
        rows if rows.len() > MOST_ROWS => Err(format!("it has over {MOST_ROWS} rows; split it")),
        rows => Ok(rows),
    }
}

pub(super) fn read(path: &Path) -> Result<Vec<Row>> {
    parse(&crate::sys::os::read_bytes(path, LARGEST_FILE_MB)?)
        .map_err(|why| Error::Input(format!("{} cannot be used: {why}", path.display())))
}
