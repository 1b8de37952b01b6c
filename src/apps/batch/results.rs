//! A batch's results as they come: a line of JSON or of CSV for each row.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::Item;
use crate::storage::output::{csv_line, flatten, spreadsheet_cell};
use crate::sys::os;
use crate::types::error::{Error, Result};
use crate::types::outcome::Outcome;

/// Each CSV column's heading, and the JSON pointer to its value in a result.
const COLUMNS: [(&str, &str); 11] = [
    ("row", "/row"),
    ("id", "/id"),
    ("status", "/status"),
    ("answer", "/answer"),
    ("data", "/data"),
    ("error", "/error/message"),
    ("final_url", "/final_url"),
    ("steps", "/steps"),
    ("input_tokens", "/usage/input_tokens"),
    ("output_tokens", "/usage/output_tokens"),
    ("run_id", "/run_id"),
];

/// With more, the data is no record, and stays in its own column alone.
const MOST_FIELD_COLUMNS: usize = 500;

/// The format of the results.
#[derive(Clone, Copy)]
pub enum ResultFormat {
    JsonLines,
    Csv,
}

impl ResultFormat {
    pub fn heading(self) -> Vec<u8> {
        match self {
            Self::JsonLines => Vec::new(),
            Self::Csv => csv_line(COLUMNS.map(|(heading, _)| heading.to_owned())),
        }
    }

    pub fn line(self, item: &Item, outcome: &Outcome) -> Vec<u8> {
        let result = result_json(item, outcome);
        match self {
            Self::JsonLines => format!("{result}\n").into_bytes(),
            Self::Csv => csv_line(COLUMNS.map(|(_, pointer)| {
                let value = result.pointer(pointer);
                value.map(spreadsheet_cell).unwrap_or_default()
            })),
        }
    }

    /// For a file that has all its results. A CSV gets a column for each field of their data, which
    /// are known only now. A pipe or a device cannot be written again, and stays as it is.
    pub fn finish(self, file: &Path) -> Result<()> {
        if matches!(self, Self::JsonLines) || !file.is_file() || file.starts_with("/dev") {
            return Ok(());
        }
        let unreadable =
            |why| Error::Input(format!("{} cannot be read back: {why}", file.display()));
        let records: Result<Vec<_>, _> =
            csv::Reader::from_path(file).and_then(|reader| reader.into_records().collect());
        match with_field_columns(&records.map_err(unreadable)?) {
            Some(flat) => os::write_atomically(file, &flat),
            None => Ok(()),
        }
    }
}

/// None if no result has fields.
fn with_field_columns(records: &[csv::StringRecord]) -> Option<Vec<u8>> {
    let data_column = COLUMNS.iter().position(|(heading, _)| *heading == "data")?;
    let fields_of = |record: &csv::StringRecord| {
        let mut fields = Map::new();
        let data: Value = serde_json::from_str(&record[data_column]).unwrap_or_default();
        match data
            .as_array()
            .map_or(std::slice::from_ref(&data), Vec::as_slice)
        {
            [only] if only.is_object() => flatten("", only, &mut fields),
            _ => {}
        }
        fields
    };
    let all: Vec<_> = records.iter().map(fields_of).collect();
    // A map serves as a set that keeps its order.
    let names: Map<_, _> = all
        .iter()
        .flat_map(Map::keys)
        .map(|name| (name.clone(), Value::Null))
        .collect();
    if !(1..=MOST_FIELD_COLUMNS).contains(&names.len()) {
        return None;
    }
    let own_headings = COLUMNS.map(|(heading, _)| heading.to_owned());
    let heading_of = |name: &String| match own_headings.contains(name) {
        true => format!("data.{name}"),
        false => spreadsheet_cell(&json!(name)),
    };
    let mut flat = csv_line(
        own_headings
            .iter()
            .cloned()
            .chain(names.keys().map(heading_of)),
    );
    for (record, fields) in records.iter().zip(&all) {
        let cells = names
            .keys()
            .map(|name| fields.get(name).map(spreadsheet_cell).unwrap_or_default());
        flat.extend(csv_line(record.iter().map(String::from).chain(cells)));
    }
    Some(flat)
}

/// The outcome's JSON, with the row's number and id first.
fn result_json(item: &Item, outcome: &Outcome) -> Value {
    let mut result = Map::new();
    result.insert("row".into(), json!(item.row));
    result.insert("id".into(), json!(item.id));
    if let Value::Object(fields) = json!(outcome) {
        result.extend(fields);
    }
    result.into()
}
