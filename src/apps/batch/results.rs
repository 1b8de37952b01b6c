//! A batch's results as they come: a line of JSON or of CSV for each row.

use serde_json::{Map, Value, json};

use super::Item;
use crate::storage::output::{csv_line, spreadsheet_cell};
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
