//! A table of a document, with its columns named by their headings.

use lazy_regex::regex_is_match;
use serde_json::Value;

/// How many rows of titles and notes may stand above the headings.
const MOST_TITLE_ROWS: usize = 20;
const MOST_HEADING_ROWS: usize = 3;

/// One column of one row. A cell that spans rows is in each of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Slot {
    #[default]
    Empty,
    /// A text, or a spreadsheet's number.
    Filled(Value),
    /// The cell on its left spans it.
    Spanned,
}

#[derive(Clone, Default)]
pub(crate) struct DocumentTable {
    /// The address or the name of its file.
    pub source: String,
    /// Such as `PDF page 3` or `sheet Sales`.
    pub place: String,
    /// The words above or below it.
    pub caption: String,
    pub columns: Vec<String>,
    /// Otherwise its columns are only numbered.
    pub has_headings: bool,
    /// Each has a value for every column: a text, a number or null.
    pub rows: Vec<Vec<Value>>,
    /// It ends at the foot of a page, and nothing on the next was taken for its rest.
    pub may_go_on: bool,
}

impl Slot {
    pub(super) fn of(text: &str) -> Self {
        match text.trim() {
            "" => Self::Empty,
            text => Self::Filled(text.into()),
        }
    }

    pub(super) fn text(&self) -> Option<String> {
        match self {
            Self::Filled(value) => Some(text_of(value)),
            Self::Empty | Self::Spanned => None,
        }
    }
}

pub(crate) fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Whether a cell holds a figure and no words.
pub(super) fn is_figure(text: &str) -> bool {
    regex_is_match!(r"^[^\p{L}]*\d[^\p{L}]*$", text)
}

fn filled(row: &[Slot]) -> usize {
    row.iter()
        .filter(|slot| matches!(slot, Slot::Filled(_)))
        .count()
}

/// Years and dates name columns, and other figures do not.
fn may_be_headings(row: &[Slot]) -> bool {
    let names_a_time = |text: &str| regex_is_match!(r"\b(19|20)\d\d\b", text);
    let mut texts = row.iter().filter_map(Slot::text);
    texts.all(|text| !is_figure(&text) || names_a_time(&text))
}

impl DocumentTable {
    /// Finds the headings among the first rows. What stands above them becomes the caption.
    pub(super) fn of(mut rows: Vec<Vec<Slot>>) -> Self {
        rows.retain(|row| filled(row) > 0);
        let width = rows.iter().map(Vec::len).max().unwrap_or_default();
        for row in &mut rows {
            row.resize(width, Slot::Empty);
        }
        let widest = rows.iter().map(|row| filled(row)).max().unwrap_or_default();
        let is_title = |row: &&Vec<Slot>| match filled(row) {
            1 => widest > 1 && !(row[0] == Slot::Empty && row.contains(&Slot::Spanned)),
            // As `Created: | 2024-05-01`.
            2 => widest > 4 && !row.contains(&Slot::Spanned),
            _ => false,
        };
        let titles = rows
            .iter()
            .take(MOST_TITLE_ROWS)
            .take_while(is_title)
            .count();
        let (titles, rows) = rows.split_at(titles);

        let mut heading_rows = 0;
        for row in rows
            .iter()
            .take(MOST_HEADING_ROWS)
            .take_while(|row| may_be_headings(row))
        {
            heading_rows += 1;
            if !row.contains(&Slot::Spanned) {
                break;
            }
        }
        let (headings, body) = rows.split_at(heading_rows);
        let value = |slot: &Slot| match slot {
            Slot::Filled(value) => value.clone(),
            Slot::Empty | Slot::Spanned => Value::Null,
        };
        let caption: Vec<_> = titles.iter().flatten().filter_map(Slot::text).collect();
        Self {
            caption: caption.join(" "),
            columns: column_names(headings, width),
            has_headings: heading_rows > 0,
            rows: body
                .iter()
                .map(|row| row.iter().map(value).collect())
                .collect(),
            ..Self::default()
        }
    }

    /// With the titles that stood above its headings.
    pub(super) fn markdown(&self) -> String {
        let line = |cells: Vec<String>| {
            let escape = |cell: &String| cell.replace('|', "\\|").replace(['\r', '\n'], " ");
            format!(
                "| {} |",
                cells.iter().map(escape).collect::<Vec<_>>().join(" | ")
            )
        };
        let mut lines = vec![
            line(self.columns.clone()),
            line(vec!["---".into(); self.columns.len()]),
        ];
        lines.extend(
            self.rows
                .iter()
                .map(|row| line(row.iter().map(text_of).collect())),
        );
        format!("{}\n\n{}", self.caption, lines.join("\n"))
            .trim()
            .into()
    }

    /// The place of the column with this name, in any case.
    pub(crate) fn column(&self, name: &str) -> Option<usize> {
        let exact = self.columns.iter().position(|column| column == name);
        let name = name.trim().to_lowercase();
        exact.or_else(|| {
            self.columns
                .iter()
                .position(|column| column.to_lowercase() == name)
        })
    }

    pub(super) fn redact(&mut self, redact: &impl Fn(&str) -> String) {
        let texts = self.rows.iter_mut().flatten();
        for value in texts.filter(|value| !value.is_null()) {
            // A secret may be all digits.
            let text = text_of(value);
            let masked = redact(&text);
            if masked != text {
                *value = masked.into();
            }
        }
        for text in
            self.columns
                .iter_mut()
                .chain([&mut self.caption, &mut self.place, &mut self.source])
        {
            *text = redact(text);
        }
    }
}

/// Each column's headings from the top down, as `Land / km`. No two names are the same.
fn column_names(headings: &[Vec<Slot>], width: usize) -> Vec<String> {
    let mut paths = vec![Vec::new(); width];
    for row in headings {
        let mut heading = None;
        for (slot, path) in row.iter().zip(&mut paths) {
            if *slot != Slot::Spanned {
                heading = slot.text();
            }
            path.extend(heading.clone());
            path.dedup();
        }
    }
    let mut names: Vec<String> = Vec::new();
    for (number, path) in (1..).zip(paths) {
        let name = path.join(" / ");
        names.push(match name.as_str() {
            "" => format!("column {number}"),
            _ if names.contains(&name) => format!("{name} ({number})"),
            _ => name,
        });
    }
    names
}
