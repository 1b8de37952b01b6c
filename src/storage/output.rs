//! Writing a run's data to a file, in the format that the file's extension names.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::sys::os;
use crate::types::error::{Error, Result};
use crate::types::outcome::Outcome;

pub(crate) const EXTENSIONS: &[&str] = &["json", "jsonl", "ndjson", "csv", "md", "markdown"];

/// Data as a table of texts, with dotted names for what is nested.
pub(crate) struct Grid {
    pub names: Vec<String>,
    rows: Vec<Map<String, Value>>,
}

/// The list that the data is or holds, with the properties beside it; otherwise the data as one row.
fn rows_of(data: &Value) -> (&[Value], Vec<(&String, &Value)>) {
    let is_table = |value: &&Value| {
        value
            .as_array()
            .is_some_and(|rows| rows.iter().all(Value::is_object))
    };
    let fields = data.as_object().into_iter().flatten();
    match (
        data.as_array(),
        &fields
            .clone()
            .map(|(_, value)| value)
            .filter(is_table)
            .collect::<Vec<_>>()[..],
    ) {
        (Some(rows), _) => (rows, Vec::new()),
        (_, [Value::Array(rows)]) => (rows, fields.filter(|(_, value)| !is_table(value)).collect()),
        _ => (std::slice::from_ref(data), Vec::new()),
    }
}

fn flatten(name: &str, value: &Value, row: &mut Map<String, Value>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(inner, value)| {
            flatten(
                format!("{name}.{inner}").trim_start_matches('.'),
                value,
                row,
            )
        }),
        _ => drop(row.insert(
            if name.is_empty() { "value" } else { name }.into(),
            value.clone(),
        )),
    }
}

pub(crate) fn cell_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A spreadsheet runs text that starts like a formula, unless an apostrophe comes first. Numbers stay numbers.
pub(crate) fn spreadsheet_cell(value: &Value) -> String {
    let text = cell_text(value);
    let formula = text.starts_with(['\t', '\r'])
        || text
            .trim_start()
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if formula && !value.is_number() {
        format!("'{text}")
    } else {
        text
    }
}

pub(crate) fn csv_line(cells: impl IntoIterator<Item = String>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer
        .write_record(cells)
        .ok()
        .and_then(|()| writer.into_inner().ok())
        .unwrap_or_default()
}

fn markdown_text(value: &Value) -> String {
    let escaped = |c: char| {
        if "\\|`*_[]<>&~#".contains(c) {
            format!("\\{c}")
        } else {
            c.into()
        }
    };
    crate::types::text::one_line(&cell_text(value))
        .chars()
        .map(escaped)
        .collect()
}

impl Grid {
    pub(crate) fn of(data: &Value) -> Self {
        let mut names = Map::new();
        let mut rows = Vec::new();
        for value in rows_of(data).0 {
            let mut row = Map::new();
            flatten("", value, &mut row);
            for name in row.keys() {
                names.entry(name).or_insert(Value::Null);
            }
            rows.push(row);
        }
        Self {
            names: names.into_iter().map(|(name, _)| name).collect(),
            rows,
        }
    }

    /// The names, and then each row.
    pub(crate) fn lines(&self, cell: fn(&Value) -> String) -> impl Iterator<Item = Vec<String>> {
        let names = self
            .names
            .iter()
            .map(|name| cell(&name.as_str().into()))
            .collect();
        std::iter::once(names).chain(self.rows.iter().map(move |row| {
            self.names
                .iter()
                .map(|name| row.get(name).map(cell).unwrap_or_default())
                .collect()
        }))
    }
}

fn markdown(data: &Value) -> String {
    let beside = rows_of(data).1.into_iter().map(|(name, value)| {
        format!(
            "**{}:** {}\n\n",
            markdown_text(&name.as_str().into()),
            markdown_text(value)
        )
    });
    let grid = Grid::of(data);
    let mut lines: Vec<_> = grid.lines(markdown_text).collect();
    lines.insert(1, vec!["---".into(); grid.names.len()]);
    beside
        .chain(
            lines
                .into_iter()
                .map(|cells| format!("| {} |\n", cells.join(" | "))),
        )
        .collect()
}

/// In the format of one of the [`EXTENSIONS`].
pub(crate) fn write(path: &Path, extension: &str, data: &Value) -> Result<()> {
    let bytes = match extension {
        "json" => format!("{data:#}\n").into_bytes(),
        "jsonl" | "ndjson" => rows_of(data)
            .0
            .iter()
            .map(|row| format!("{row}\n"))
            .collect::<String>()
            .into_bytes(),
        "csv" => Grid::of(data)
            .lines(spreadsheet_cell)
            .flat_map(csv_line)
            .collect(),
        _ => markdown(data).into_bytes(),
    };
    os::write_whole(path, &bytes)
}

impl Outcome {
    /// Writes `data`, or else the answer and its citations, as JSON, JSON Lines, CSV or Markdown, by the file's extension.
    ///
    /// # Errors
    /// If the extension is another, or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let extension = os::output_kind("--output", path.as_ref(), EXTENSIONS)?;
        let answer = match extension {
            "csv" => json!({ "answer": self.answer }),
            "jsonl" | "ndjson" => json!([{ "answer": self.answer, "citations": self.citations }]),
            _ => json!({ "answer": self.answer, "citations": self.citations }),
        };
        write(
            path.as_ref(),
            extension,
            self.data.as_ref().unwrap_or(&answer),
        )
    }
}
