//! A batch's results as they come: a line of JSON or of CSV for each row.

use serde_json::{Value, json};

use super::Item;
use crate::storage::output::{csv_line, spreadsheet_cell};
use crate::types::outcome::Outcome;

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

#[derive(Clone, Copy)]
pub enum Results {
    JsonLines,
    Csv,
}

impl Results {
    pub fn heading(self) -> Vec<u8> {
        if matches!(self, Self::Csv) {
            csv_line(COLUMNS.map(|(name, _)| name.to_owned()))
        } else {
            Vec::new()
        }
    }

    pub fn line(self, item: &Item, outcome: &Outcome) -> Vec<u8> {
        let mut result = json!({ "row": item.row, "id": item.id });
        if let (Value::Object(fields), Value::Object(more)) = (&mut result, json!(outcome)) {
            fields.extend(more);
        }
        match self {
            Self::JsonLines => format!("{result}\n").into_bytes(),
            Self::Csv => csv_line(COLUMNS.map(|(_, place)| {
                result
                    .pointer(place)
                    .map(spreadsheet_cell)
                    .unwrap_or_default()
            })),
        }
    }
}
