//! Structured data: how rows are copied from a page, what they become, and the schema that they must fit.

mod numbers;
mod schema;

pub(crate) use numbers::{NumberStyle, figures_in};
pub(crate) use schema::Schema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::types::text::{cut, quote};

const PROBLEMS_TOLD: usize = 5;
/// The rows' selector that makes the whole page one record.
const WHOLE_PAGE: &str = "body";

/// Which rows to copy, and which values of each. It is the `extract` action's JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Mapping {
    /// What is wanted, in words. Without `rows`, a model makes the rest of it.
    pub text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub rows: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
    /// The property of `data` that gets the rows, with dots for nesting. Without it, they are `data`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub into: String,
    /// Rows that are folded away count too.
    pub hidden: Option<bool>,
    pub follow: Option<bool>,
    /// The name of the control that shows further rows, if it is not an obvious one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub next: String,
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Field {
    pub name: String,
    pub selector: String,
    pub take: Take,
    pub attribute: String,
    #[serde(rename = "as")]
    pub kind: Kind,
    /// A list of every match, not the first.
    pub all: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Take {
    #[default]
    Text,
    Link,
    Attribute,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    #[default]
    String,
    Number,
    Boolean,
}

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
}

/// Sets the value at a dotted path. An empty path is the target itself.
fn put(target: &mut Value, path: &str, value: Value) {
    let place = path
        .split('.')
        .filter(|name| !name.is_empty())
        .fold(target, |at, name| {
            if !at.is_object() {
                *at = Map::new().into();
            }
            &mut at[name]
        });
    match (place, value) {
        (Value::Object(known), Value::Object(more)) => known.extend(more),
        (place, value) => *place = value,
    }
}

fn convert(text: &str, kind: Kind, style: &NumberStyle) -> Result<Value, &'static str> {
    match (kind, text.trim().to_lowercase().as_str()) {
        (Kind::String, _) => Ok(text.into()),
        (_, "" | "-" | "–" | "—" | "n/a") => Ok(Value::Null),
        (Kind::Number, _) => style.read(text),
        (Kind::Boolean, "true" | "yes" | "y" | "1" | "on" | "ja" | "oui" | "sí" | "✓" | "✔") => {
            Ok(true.into())
        }
        (Kind::Boolean, "false" | "no" | "n" | "0" | "off" | "nein" | "non" | "✗" | "✘") => {
            Ok(false.into())
        }
        (Kind::Boolean, _) => Err("is neither yes nor no"),
    }
}

impl Table {
    /// Adds a row of the page's texts: for each field a string, a list of them, or null.
    pub(crate) fn add(&mut self, texts: Vec<Value>, style: &NumberStyle) {
        let mut row = Value::Null;
        let number = self.rows.len() + 1;
        for (Field { name, kind, .. }, found) in self.mapping.fields.iter().zip(texts) {
            let mut one = |found: Value| match found
                .as_str()
                .map(|text| (text, convert(text, *kind, style)))
            {
                Some((text, Err(why))) => {
                    self.unconverted += 1;
                    let problem = || {
                        format!(
                            "row {number}, {name}: {} {why}, so it is null",
                            quote(&cut(text, 60))
                        )
                    };
                    self.report
                        .problems
                        .extend((self.unconverted <= PROBLEMS_TOLD).then(problem));
                    Value::Null
                }
                Some((_, Ok(value))) => value,
                None => Value::Null,
            };
            let value = match found {
                Value::Array(all) => all.into_iter().map(one).collect(),
                single => one(single),
            };
            put(&mut row, name, value);
        }
        self.rows.push(row);
        self.report.rows = number;
    }

    pub(crate) fn is_record(&self) -> bool {
        self.mapping.rows == WHOLE_PAGE
    }

    /// What a model is told: never all of the values.
    pub(crate) fn summary(&self) -> String {
        let Extraction {
            rows,
            complete,
            problems,
            ..
        } = &self.report;
        let sample = |row: Option<&Value>| {
            cut(&row.map(Value::to_string).unwrap_or_default(), 500).into_owned()
        };
        let last = if *rows > 1 {
            format!("; last: {}", sample(self.rows.last()))
        } else {
            String::new()
        };
        let more = if self.unconverted > PROBLEMS_TOLD {
            format!("; {} values in all are null that way", self.unconverted)
        } else {
            String::new()
        };
        let end = if *complete {
            "the end was reached"
        } else {
            "the end was NOT reached"
        };
        let problems = problems.iter();
        let problems: String = problems.map(|problem| format!("; {problem}")).collect();
        format!(
            "copied {rows} rows, and {end}{problems}{more}. First: {}{last}",
            sample(self.rows.first())
        )
    }
}

/// Keeps the table. It replaces one that took the same rows from the same page.
pub(crate) fn keep(tables: &mut Vec<Table>, table: Table) {
    let names = |table: &Table| {
        table
            .mapping
            .fields
            .iter()
            .map(|field| field.name.clone())
            .collect::<Vec<_>>()
    };
    tables.retain(|old| {
        old.mapping.into != table.mapping.into
            || (old.report.url != table.report.url && names(old) == names(&table))
    });
    tables.push(table);
}

/// The run's data: what the model wrote, with the copied rows in their places. Records of several pages make a list.
pub(crate) fn assemble(
    written: Option<Value>,
    tables: &[Table],
    schema: Option<&Schema>,
) -> Option<Value> {
    let mut data = written.unwrap_or_default();
    for table in tables {
        let into = &table.mapping.into;
        let alike = || {
            tables
                .iter()
                .filter(|other| other.mapping.into == table.mapping.into)
        };
        let alone = table.is_record()
            && alike().count() == 1
            && !schema.is_some_and(|schema| schema.wants_list_at(into));
        let rows = if alone {
            table.rows.first().cloned().unwrap_or_default()
        } else {
            alike().flat_map(|part| part.rows.clone()).collect()
        };
        put(&mut data, into, rows);
    }
    schema
        .into_iter()
        .for_each(|schema| schema.omit_forbidden_nulls(&mut data));
    Some(data).filter(|data| !data.is_null())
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
