//! The rows that one extraction has copied.
//!
//! Runs store a table, so a field keeps its serialized name. A text that cannot be converted
//! becomes null and is reported; it is never guessed at.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::dotted_path;
use super::mapping::{Field, Mapping, ValueType};
use super::numbers::{NumberError, NumberStyle};
use crate::types::text::{cut, quote};

const MOST_PROBLEMS_REPORTED: usize = 5;
const LONGEST_QUOTED_VALUE: usize = 60;
const LONGEST_SAMPLE_ROW: usize = 500;
/// The rows' selector that makes the whole page one record.
pub(super) const WHOLE_PAGE: &str = "body";
const NULL_WORDS: &[&str] = &["", "-", "–", "—", "n/a"];
const TRUE_WORDS: &[&str] = &["true", "yes", "y", "1", "on", "ja", "oui", "sí", "✓", "✔"];
const FALSE_WORDS: &[&str] = &["false", "no", "n", "0", "off", "nein", "non", "✗", "✘"];

/// How one extraction went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Extraction {
    /// The page that it began on.
    pub url: String,
    /// How many rows it copied.
    pub rows: usize,
    /// Whether it reached the end of the list.
    pub complete: bool,
    /// Why it did not, and the values that could not be converted and are null.
    pub problems: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Table {
    pub mapping: Mapping,
    pub rows: Vec<Value>,
    pub report: Extraction,
    /// How many values could not be converted.
    pub unconverted: usize,
    /// The rows at the start have left the page.
    pub turned_pages: bool,
    /// Code has made its rows, and no extraction.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub emitted: bool,
}

impl Table {
    /// Adds a row of the page's texts: for each field a string, a list of them, or null.
    pub(crate) fn add(&mut self, texts: Vec<Value>, style: &NumberStyle) {
        let number = self.rows.len() + 1;
        let mut row = Value::Null;
        let mut problems = Vec::new();
        for (field, found) in self.mapping.fields.iter().zip(texts) {
            let value = convert_field(field, found, style, &mut problems);
            dotted_path::set(&mut row, &field.name, value);
        }
        for problem in problems {
            self.unconverted += 1;
            if self.unconverted <= MOST_PROBLEMS_REPORTED {
                let problem = format!("row {number}, {problem}, so it is null");
                self.report.problems.push(problem);
            }
        }
        self.rows.push(row);
        self.report.rows = number;
    }

    /// Whether the whole page is its one row.
    pub(crate) fn is_record(&self) -> bool {
        self.mapping.rows == WHOLE_PAGE
    }

    /// What a model is told: never all of the values.
    pub(crate) fn summary(&self) -> String {
        let end = if self.report.complete {
            "the end was reached"
        } else {
            "the end was NOT reached"
        };
        let mut summary = if self.emitted {
            format!("emitted {} rows", self.report.rows)
        } else {
            format!("copied {} rows, and {end}", self.report.rows)
        };
        for problem in &self.report.problems {
            summary.push_str(&format!("; {problem}"));
        }
        if self.unconverted > MOST_PROBLEMS_REPORTED {
            let count = self.unconverted;
            summary.push_str(&format!("; {count} values in all are null that way"));
        }
        summary.push_str(&format!(". First: {}", sample(self.rows.first())));
        if self.report.rows > 1 {
            summary.push_str(&format!("; last: {}", sample(self.rows.last())));
        }
        summary
    }
}

fn sample(row: Option<&Value>) -> String {
    let json = row.map(Value::to_string).unwrap_or_default();
    cut(&json, LONGEST_SAMPLE_ROW).into_owned()
}

/// Converts a field's text, or each in its list. One that cannot be converted adds to `problems`.
fn convert_field(
    field: &Field,
    found: Value,
    style: &NumberStyle,
    problems: &mut Vec<String>,
) -> Value {
    let mut convert_one = |found: Value| {
        let Value::String(text) = found else {
            return Value::Null;
        };
        match convert(&text, field.value_type, style) {
            Ok(value) => value,
            Err(why) => {
                let text = quote(&cut(&text, LONGEST_QUOTED_VALUE));
                problems.push(format!("{}: {text} {why}", field.name));
                Value::Null
            }
        }
    };
    match found {
        Value::Array(all) => all.into_iter().map(convert_one).collect(),
        single => convert_one(single),
    }
}

/// Each completes a sentence about the text.
#[derive(Debug, thiserror::Error)]
enum ConversionError {
    #[error(transparent)]
    Number(#[from] NumberError),
    #[error("is neither yes nor no")]
    NotBoolean,
}

fn convert(
    text: &str,
    value_type: ValueType,
    style: &NumberStyle,
) -> Result<Value, ConversionError> {
    let word = text.trim().to_lowercase();
    let is_among = |words: &[&str]| words.contains(&word.as_str());
    match value_type {
        ValueType::String => Ok(text.into()),
        ValueType::Number | ValueType::Boolean if is_among(NULL_WORDS) => Ok(Value::Null),
        ValueType::Number => Ok(style.parse(text)?),
        ValueType::Boolean if is_among(TRUE_WORDS) => Ok(true.into()),
        ValueType::Boolean if is_among(FALSE_WORDS) => Ok(false.into()),
        ValueType::Boolean => Err(ConversionError::NotBoolean),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_stored_table_keeps_every_field() {
        let stored: serde_json::Value =
            serde_json::from_str(include_str!("../../../tests/stored/table-1.json")).unwrap();
        let read: super::Table = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(serde_json::json!(read), stored);
    }
}
