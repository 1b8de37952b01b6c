//! Rows as they were copied, all texts, and their way into a [`Table`] of values.
//!
//! A text that cannot be converted becomes null and is reported; it is never guessed at.

use std::sync::Arc;

use serde_json::Value;

use super::dotted_path;
use super::mapping::{Field, Mapping, Take, ValueType};
use super::schema::{Format, Schema};
use super::table::{Extraction, Table};
use super::totals;
pub(crate) use super::totals::RowPlace;
use super::values::Converter;
use crate::types::text::{cut, quote, without_invisible};

const MOST_PROBLEMS_REPORTED: usize = 5;
const LONGEST_QUOTED_VALUE: usize = 60;

/// The page or the file that values are from.
pub(crate) struct Origin {
    pub url: String,
    /// A tag such as `de-CH`, or empty.
    pub language: String,
}

/// For each field a text, a list of them, or null. A spreadsheet's cell may be a number already.
#[derive(Clone)]
pub(crate) struct Cells {
    pub texts: Vec<Value>,
    pub origin: Arc<Origin>,
}

/// What came of the page that a row links to.
#[derive(Clone, Default)]
pub(crate) enum DetailPage {
    #[default]
    NotOpened,
    NoLink,
    Read(Cells),
    /// With the reason, in words.
    Failed(String),
}

pub(crate) struct CopiedRow {
    pub cells: Cells,
    /// None outside a table.
    pub place: Option<RowPlace>,
    pub details: DetailPage,
}

/// An extraction's rows so far.
#[derive(Default)]
pub(crate) struct Copied {
    pub mapping: Mapping,
    /// Where it began.
    pub url: String,
    pub rows: Vec<CopiedRow>,
    /// The rows at the start have left the page.
    pub turned_pages: bool,
    /// As [`Table::named_fields`].
    pub named_fields: Vec<Field>,
    /// What is to be said of all its values.
    pub caveat: Option<&'static str>,
}

/// A row on its way.
#[derive(Default)]
struct ConvertedRow {
    value: Value,
    /// The value of each field that is a number.
    numbers: Vec<Option<f64>>,
    unconverted: Vec<String>,
}

/// One field in all rows.
struct Column<'a> {
    field: &'a Field,
    converter: Converter,
    format: Option<Format>,
    /// For texts whose page declares no language.
    assumed_language: &'a str,
}

impl Copied {
    pub(crate) fn new(mapping: &Mapping, url: String) -> Self {
        Self {
            mapping: mapping.clone(),
            url,
            ..Self::default()
        }
    }

    /// `unfinished` says why the end of the list was not reached, if it was not.
    pub(crate) fn to_table(&self, schema: Option<&Schema>, unfinished: Option<String>) -> Table {
        let mut table = Table {
            mapping: self.mapping.clone(),
            turned_pages: self.turned_pages,
            named_fields: self.named_fields.clone(),
            report: Extraction {
                url: self.url.clone(),
                ..Extraction::default()
            },
            ..Table::default()
        };
        let (converted, mut remarks) = self.convert(schema, &mut table.unmatched);
        let places = self.rows.iter().map(|row| row.place.as_ref());
        let kinds = totals::classify(places.zip(converted.iter().map(|row| &row.numbers[..])));

        let mut row_problems = Vec::new();
        let mut lacking_details = 0;
        for ((copied, row), kind) in self.rows.iter().zip(converted).zip(kinds) {
            if kind == totals::RowKind::Total {
                table.report.totals.push(row.value);
                continue;
            }
            table.push(row.value, &copied.cells.origin.url);
            let number = table.rows.len();
            if kind == totals::RowKind::MaybeTotal {
                remarks.push(format!(
                    "row {number} is named like a total, and may be no data"
                ));
            }
            table.unconverted += row.unconverted.len();
            let unconverted = row.unconverted.iter();
            row_problems
                .extend(unconverted.map(|why| format!("row {number}, {why}, so it is null")));
            let why_no_details = match &copied.details {
                DetailPage::NoLink => Some("it has no link"),
                DetailPage::Failed(why) => Some(why.as_str()),
                DetailPage::NotOpened | DetailPage::Read(_) => None,
            };
            row_problems
                .extend(why_no_details.map(|why| format!("row {number} has no details: {why}")));
            let lacks_them = matches!(
                copied.details,
                DetailPage::NotOpened | DetailPage::Failed(_)
            );
            lacking_details += usize::from(lacks_them && self.mapping.details().is_some());
        }

        let unread = (lacking_details > 0)
            .then(|| format!("the pages of {lacking_details} rows were not read"));
        let report = &mut table.report;
        report.complete = unfinished.is_none() && unread.is_none();
        report.problems.extend(unfinished.into_iter().chain(unread));
        report.problems.extend(self.caveat.map(String::from));
        report.problems.extend(first_few(remarks));
        report.problems.extend(first_few(row_problems));
        table
    }

    /// Converts column by column. Returns the rows, and what is to be said of whole columns.
    fn convert(
        &self,
        schema: Option<&Schema>,
        unmatched: &mut Vec<String>,
    ) -> (Vec<ConvertedRow>, Vec<String>) {
        let own: Vec<_> = self.rows.iter().map(|row| Some(&row.cells)).collect();
        let of_details: Vec<_> = self.rows.iter().map(CopiedRow::detail_cells).collect();
        let detail_fields = self
            .mapping
            .details()
            .map_or(&[][..], |details| &details.fields);

        let mut rows: Vec<_> = self.rows.iter().map(|_| ConvertedRow::default()).collect();
        let mut remarks = Vec::new();
        for (fields, cells) in [(&self.mapping.fields[..], own), (detail_fields, of_details)] {
            for (index, field) in fields.iter().enumerate() {
                let mut column = Column::new(field, &self.mapping, schema);
                let name = quote(&field.name);
                let mut texts = cells
                    .iter()
                    .flatten()
                    .map(|cells| &cells.texts[index])
                    .peekable();
                if texts.peek().is_some() && texts.all(is_empty) && field.take != Take::Source {
                    remarks.push(format!(
                        "the field {name} matches nothing that is shown, so it is null in every row"
                    ));
                    unmatched.push(field.name.clone());
                }
                column.fill(&mut rows, &cells, index);
                if let Some(units) = column.converter.mixed_units() {
                    let units = quote(&cut(&units.join(", "), LONGEST_QUOTED_VALUE));
                    remarks.push(format!("the numbers of {name} were in different units, which they have lost: {units}"));
                }
            }
        }
        (rows, remarks)
    }
}

impl CopiedRow {
    fn detail_cells(&self) -> Option<&Cells> {
        match &self.details {
            DetailPage::Read(cells) => Some(cells),
            _ => None,
        }
    }
}

pub(crate) fn is_empty(texts: &Value) -> bool {
    texts.is_null() || texts.as_array().is_some_and(Vec::is_empty)
}

fn first_few(mut problems: Vec<String>) -> Vec<String> {
    let more = problems.len().saturating_sub(MOST_PROBLEMS_REPORTED);
    if more > 0 {
        problems.truncate(MOST_PROBLEMS_REPORTED);
        problems.push(format!("and {more} more like these"));
    }
    problems
}

impl<'a> Column<'a> {
    /// What the schema wants counts where the mapping asks only for text.
    fn new(field: &'a Field, mapping: &'a Mapping, schema: Option<&Schema>) -> Self {
        let property = schema.map(|schema| schema.property_of_rows(&mapping.into, &field.name));
        let value_type = match (
            field.value_type,
            property.and_then(|property| property.value_type()),
        ) {
            (ValueType::String | ValueType::Date | ValueType::DateTime, Some(wanted)) => wanted,
            (asked, _) => asked,
        };
        Self {
            field,
            converter: Converter::to(value_type),
            format: property.and_then(|property| property.format()),
            assumed_language: &mapping.language,
        }
    }

    fn language_of<'o>(&self, origin: &'o Origin) -> &'o str
    where
        'a: 'o,
    {
        match origin.language.as_str() {
            "" => self.assumed_language,
            declared => declared,
        }
    }

    /// Gives each row its value. The column is the one at `index` of the cells.
    fn fill(&mut self, rows: &mut [ConvertedRow], cells: &[Option<&Cells>], index: usize) {
        for Cells { texts, origin } in cells.iter().flatten() {
            let found = &texts[index];
            let all = found
                .as_array()
                .map_or(std::slice::from_ref(found), Vec::as_slice);
            for text in all.iter().filter_map(Value::as_str) {
                self.converter.learn(text, self.language_of(origin));
            }
        }
        for (row, cells) in rows.iter_mut().zip(cells) {
            let value = match cells {
                None => Value::Null,
                Some(cells) if self.field.take == Take::Source => cells.origin.url.clone().into(),
                Some(cells) => {
                    self.convert(&cells.texts[index], &cells.origin, &mut row.unconverted)
                }
            };
            row.numbers.push(value.as_f64());
            dotted_path::set(&mut row.value, &self.field.name, value);
        }
    }

    fn convert(&mut self, found: &Value, origin: &Origin, problems: &mut Vec<String>) -> Value {
        let text = match found {
            Value::Null => return Value::Null,
            Value::Array(all) => {
                return all
                    .iter()
                    .map(|one| self.convert(one, origin, problems))
                    .collect();
            }
            Value::Number(_) if self.converter.value_type == ValueType::Number => {
                return found.clone();
            }
            Value::String(text) => without_invisible(text).into_owned(),
            other => other.to_string(),
        };
        let why = match (
            self.converter.convert(&text, self.language_of(origin)),
            &self.format,
        ) {
            (Ok(value), Some(format)) if !format.is_held_by(&value) => {
                format!("is not in the schema's format {}", format.name)
            }
            (Ok(value), _) => return value,
            (Err(why), _) => why.to_string(),
        };
        let text = quote(&cut(&text, LONGEST_QUOTED_VALUE));
        problems.push(format!("{}: {text} {why}", self.field.name));
        Value::Null
    }
}
