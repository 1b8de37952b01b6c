//! The rows that one extraction has copied.
//!
//! Runs store a table, so a field keeps its serialized name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::mapping::{Field, Mapping};
use crate::types::text::cut;

const LONGEST_SAMPLE_ROW: usize = 500;
/// The rows' selector that makes the whole page one record.
pub(crate) const WHOLE_PAGE: &str = "body";

/// How one extraction went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Extraction {
    /// The page that it began on.
    pub url: String,
    /// How many rows it copied.
    pub rows: usize,
    /// Whether it reached the end of the list.
    pub complete: bool,
    /// Why it did not, the fields that matched nothing, and the values that could not be converted
    /// and are null.
    pub problems: Vec<String>,
    /// Where its rows are from, in their order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<RowSource>,
    /// The table's total rows, which are not among the others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub totals: Vec<Value>,
}

/// Rows that follow each other, and are from one address.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RowSource {
    /// The page, or the name of the download.
    pub url: String,
    /// How many rows.
    pub rows: usize,
}

impl Extraction {
    /// The address of each row, in their order.
    pub fn row_urls(&self) -> impl Iterator<Item = &str> {
        let sources = self.sources.iter();
        let known =
            sources.flat_map(|source| std::iter::repeat_n(source.url.as_str(), source.rows));
        // An extraction that was stored without sources has only its first page.
        known
            .chain(std::iter::repeat(self.url.as_str()))
            .take(self.rows)
    }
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
    /// The names of the fields that matched nothing in any row.
    #[serde(skip)]
    pub unmatched: Vec<String>,
    /// The mapping's own fields, with the name of a column in the place of each position.
    #[serde(skip)]
    pub named_fields: Vec<Field>,
}

impl Table {
    pub(super) fn push(&mut self, row: Value, url: &str) {
        match self.report.sources.last_mut() {
            Some(source) if source.url == url => source.rows += 1,
            _ => self.report.sources.push(RowSource {
                url: url.into(),
                rows: 1,
            }),
        }
        self.rows.push(row);
        self.report.rows = self.rows.len();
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
        if let totals @ [.., last] = &self.report.totals[..] {
            let (count, last) = (totals.len(), sample(Some(last)));
            summary.push_str(&format!(
                "; {count} total rows are set apart, the last {last}"
            ));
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
