//! Writing a run's data to a file, in the format that the file's extension names.

mod xlsx;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::sys::os;
use crate::types::error::{Error, Result};
use crate::types::outcome::Outcome;
use crate::types::text::one_line;

pub(crate) const EXTENSIONS: &[&str] =
    &["json", "jsonl", "ndjson", "csv", "md", "markdown", "xlsx"];
const SOURCE_COLUMN: &str = "source_url";
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
const MARKDOWN_SYNTAX: &str = "\\|`*_[]<>&~#";

#[derive(Clone, Copy)]
enum Format {
    Json,
    JsonLines,
    Csv,
    Markdown,
    Workbook,
}

impl Format {
    /// For one of the [`EXTENSIONS`].
    fn of(extension: &str) -> Self {
        match extension {
            "json" => Self::Json,
            "jsonl" | "ndjson" => Self::JsonLines,
            "csv" => Self::Csv,
            "xlsx" => Self::Workbook,
            _ => Self::Markdown,
        }
    }

    /// `sources` has the address of each row, or nothing.
    fn render(self, data: &Value, sources: &[&str]) -> Result<Vec<u8>> {
        let grid = || Grid::of(data).with_sources(sources);
        Ok(match self {
            Self::Json => format!("{data:#}\n").into_bytes(),
            Self::JsonLines => json_lines(data).into_bytes(),
            Self::Csv => grid().lines(spreadsheet_cell).flat_map(csv_line).collect(),
            Self::Markdown => markdown(data).into_bytes(),
            Self::Workbook => xlsx::workbook(&grid()).map_err(|why| {
                Error::Input(format!(
                    "the data does not fit a workbook: {why} Write it as .csv"
                ))
            })?,
        })
    }
}

impl Outcome {
    /// Writes `data`, or else the answer and its citations, as JSON, JSON Lines, CSV, Markdown or
    /// xlsx, by the file's extension. A pipe or a device is written to, as JSON unless its name has
    /// one of those extensions.
    ///
    /// # Errors
    /// If the extension is another, or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let format = Format::of(os::output_kind("--output", path, EXTENSIONS)?);
        let cited_answer = json!({ "answer": self.answer, "citations": self.citations });
        let answer = match format {
            Format::Json | Format::Markdown => cited_answer,
            // In a list, or else the citations would be taken for the rows.
            Format::JsonLines => json!([cited_answer]),
            Format::Csv | Format::Workbook => json!({ "answer": self.answer }),
        };
        let data = self.data.as_ref().unwrap_or(&answer);
        os::write_atomically(path, &format.render(data, &self.mixed_sources())?)
    }

    /// For a run that is not done: writes the rows that it has, whether or not they fit the schema.
    /// `rows.csv` stays as it is, and they go to `rows.partial.csv`.
    ///
    /// Returns that file. None if there are no rows, or if the path is a pipe or a device, whose
    /// reader could not tell that they are a part.
    ///
    /// # Errors
    /// As [`save`](Self::save).
    pub fn save_partial(&self, path: impl AsRef<Path>) -> Result<Option<PathBuf>, Error> {
        let path = path.as_ref();
        let extension = os::output_kind("--output", path, EXTENSIONS)?;
        let is_stream =
            path.starts_with("/dev") || path.metadata().is_ok_and(|file| !file.is_file());
        let Some(data) = self
            .data
            .as_ref()
            .or(self.misfit_data.as_ref())
            .filter(|_| !is_stream)
        else {
            return Ok(None);
        };
        let partial = path.with_extension(format!("partial.{extension}"));
        os::write_atomically(
            &partial,
            &Format::of(extension).render(data, &self.mixed_sources())?,
        )?;
        Ok(Some(partial))
    }

    /// The address of each row, if extractions at several addresses have made them.
    fn mixed_sources(&self) -> Vec<&str> {
        let starts: HashSet<_> = self
            .extractions
            .iter()
            .map(|extraction| &extraction.url)
            .collect();
        let all = self.extractions.iter().filter(|_| starts.len() > 1);
        all.flat_map(|extraction| extraction.row_urls()).collect()
    }
}

/// Data, seen as a list of rows.
struct Listing<'a> {
    rows: &'a [Value],
    /// The properties beside the one that holds the rows.
    others: Vec<(&'a String, &'a Value)>,
}

impl<'a> Listing<'a> {
    /// The list that the data is, or the one list of objects that it holds; otherwise the data is
    /// one row.
    fn of(data: &'a Value) -> Self {
        let only = |rows| Self {
            rows,
            others: Vec::new(),
        };
        if let Value::Array(rows) = data {
            return only(rows);
        }
        let properties = data.as_object().into_iter().flatten();
        let (tables, others): (Vec<_>, Vec<_>) =
            properties.partition(|(_, value)| is_list_of_objects(value));
        match tables[..] {
            [(_, Value::Array(rows))] => Self { rows, others },
            _ => only(std::slice::from_ref(data)),
        }
    }
}

fn is_list_of_objects(value: &Value) -> bool {
    value
        .as_array()
        .is_some_and(|rows| rows.iter().all(Value::is_object))
}

/// Data as a table of texts, with dotted names for what is nested.
pub(crate) struct Grid {
    pub names: Vec<String>,
    rows: Vec<Map<String, Value>>,
}

impl Grid {
    pub(crate) fn of(data: &Value) -> Self {
        // A map serves as a set that keeps its order.
        let mut names = Map::new();
        let mut rows = Vec::new();
        for value in Listing::of(data).rows {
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

    /// With a last column for the rows' addresses, if there is one for each and they lack it.
    fn with_sources(mut self, sources: &[&str]) -> Self {
        let is_new = !self.names.iter().any(|name| name == SOURCE_COLUMN);
        if is_new && sources.len() == self.rows.len() && !sources.is_empty() {
            self.names.push(SOURCE_COLUMN.into());
            for (row, url) in self.rows.iter_mut().zip(sources) {
                row.insert(SOURCE_COLUMN.into(), json!(url));
            }
        }
        self
    }

    /// The names, and then each row.
    pub(crate) fn lines(&self, cell: fn(&Value) -> String) -> impl Iterator<Item = Vec<String>> {
        let heading = self.names.iter().map(|name| cell(&json!(name))).collect();
        let rows = self.rows.iter().map(move |row| {
            let text_under = |name| row.get(name).map(cell).unwrap_or_default();
            self.names.iter().map(text_under).collect()
        });
        std::iter::once(heading).chain(rows)
    }
}

pub(crate) fn flatten(path: &str, value: &Value, row: &mut Map<String, Value>) {
    let Value::Object(fields) = value else {
        let name = if path.is_empty() { "value" } else { path };
        row.insert(name.into(), value.clone());
        return;
    };
    for (name, inner) in fields {
        flatten(format!("{path}.{name}").trim_start_matches('.'), inner, row);
    }
}

pub(crate) fn cell_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A spreadsheet runs text that starts like a formula, unless an apostrophe comes first. Numbers
/// stay numbers.
pub(crate) fn spreadsheet_cell(value: &Value) -> String {
    let text = cell_text(value);
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(FORMULA_STARTS);
    if is_formula && !value.is_number() {
        format!("'{text}")
    } else {
        text
    }
}

pub(crate) fn csv_line(cells: impl IntoIterator<Item = String>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    if writer.write_record(cells).is_err() {
        return Vec::new();
    }
    writer.into_inner().unwrap_or_default()
}

fn json_lines(data: &Value) -> String {
    let rows = Listing::of(data).rows;
    rows.iter().map(|row| format!("{row}\n")).collect()
}

fn markdown(data: &Value) -> String {
    let mut text = String::new();
    for (name, value) in Listing::of(data).others {
        let name = markdown_cell(&json!(name));
        text.push_str(&format!("**{name}:** {}\n\n", markdown_cell(value)));
    }
    let grid = Grid::of(data);
    let mut lines: Vec<_> = grid.lines(markdown_cell).collect();
    lines.insert(1, vec!["---".into(); grid.names.len()]);
    for cells in lines {
        text.push_str(&format!("| {} |\n", cells.join(" | ")));
    }
    text
}

fn markdown_cell(value: &Value) -> String {
    let mut escaped = String::new();
    for c in one_line(&cell_text(value)).chars() {
        if MARKDOWN_SYNTAX.contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
