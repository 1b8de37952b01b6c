//! Extracting from a table of a PDF, a workbook, a Word document or a CSV file.

use std::sync::Arc;

use serde_json::{Value, json};

use super::list::Unfinished;
use super::row_limit;
use crate::media::document::{DocumentTable, best_passages, text_of};
use crate::page::Page;
use crate::page::actions::read::document_of;
use crate::page::effect::Report;
use crate::page::error::{PageResult, refuse};
use crate::page::refusal::{ProbeRefusal, Refusal};
use crate::types::data::copied::{Cells, CopiedRow, Origin, RowPlace};
use crate::types::data::{Field, Mapping, Take};
use crate::types::text::{cut, quote};

const TABLES_SHOWN: usize = 10;
const SAMPLES_PER_COLUMN: usize = 2;
const LONGEST_SAMPLE: usize = 60;
/// So many rows of each table are searched for the words of what is wanted.
const ROWS_SEARCHED: usize = 30;
const MAY_GO_ON: &str =
    "the table ends at the foot of a page, so it may go on without its headings";

/// What `rows` is for the table at this index.
fn name_of(index: usize) -> String {
    format!("table {}", index + 1)
}

/// The tables that fit what is wanted best.
pub(super) async fn describe(page: &mut Page, mapping: &Mapping) -> PageResult<Report> {
    let document = document_of(page, &mapping.file).await?;
    let tables = &document.tables;
    if tables.is_empty() {
        return refuse(Refusal::NoTables);
    }
    let words_of = |table: &DocumentTable| {
        let cells: Vec<_> = table
            .rows
            .iter()
            .take(ROWS_SEARCHED)
            .flatten()
            .map(text_of)
            .collect();
        let heading = format!(
            "{} {} {}",
            table.place,
            table.caption,
            table.columns.join(" ")
        );
        format!("{heading}\n\n{}", cells.join(" "))
    };
    let texts: Vec<_> = tables.iter().map(words_of).collect();
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    let matching = best_passages(&texts, &mapping.text)
        .into_iter()
        .map(|(index, _)| index);
    let mut shown = Vec::new();
    for index in matching.chain(0..tables.len()) {
        if shown.len() < TABLES_SHOWN && !shown.contains(&index) {
            shown.push(index);
        }
    }
    let mut described: Vec<_> = shown
        .iter()
        .map(|index| description(*index, &tables[*index]))
        .collect();
    if tables.len() > shown.len() {
        described.push(format!(
            "({} more tables fit the words less)",
            tables.len() - shown.len()
        ));
    }
    Ok(Report::Structures(described.join("\n")))
}

fn description(index: usize, table: &DocumentTable) -> String {
    let place = [table.source.as_str(), &table.place].join(" ");
    let mut text = format!(
        "rows {}: {} rows in {}",
        quote(&name_of(index)),
        table.rows.len(),
        place.trim()
    );
    if !table.caption.is_empty() {
        text += &format!(", beside {}", quote(&cut(&table.caption, 200)));
    }
    for (at, name) in table.columns.iter().enumerate() {
        let values = table
            .rows
            .iter()
            .map(|row| &row[at])
            .filter(|value| !value.is_null());
        let sample = |value| cut(&text_of(value), LONGEST_SAMPLE).into_owned();
        let samples: Vec<_> = values.take(SAMPLES_PER_COLUMN).map(sample).collect();
        text += &format!("\n  column {}: text {}", quote(name), json!(samples));
    }
    text
}

/// Copies the table that the page's mapping names. Returns why not all of it, if so.
pub(super) async fn copy(page: &mut Page) -> PageResult<Option<String>> {
    let mapping = page.copied.mapping.clone();
    let document = document_of(page, &mapping.file).await?;
    let mut tables = document.tables.iter().enumerate();
    let Some((_, table)) = tables.find(|(index, _)| name_of(*index) == mapping.rows.trim()) else {
        return refuse(Refusal::NoRows(mapping.rows));
    };
    let column_of = |field: &Field| match table.column(&field.column) {
        None if field.take != Take::Source => Err(ProbeRefusal::NoSuchColumn {
            name: field.column.clone(),
            columns: table.columns.clone(),
        }),
        found => Ok(found),
    };
    let columns: Vec<_> = mapping
        .fields
        .iter()
        .map(column_of)
        .collect::<Result<_, _>>()?;
    let origin = Arc::new(Origin {
        url: table.source.clone(),
        language: String::new(),
    });
    let limit = row_limit(&mapping);
    for (number, row) in (1..).zip(&table.rows).take(limit) {
        let value_in = |column: &Option<usize>| column.map_or(Value::Null, |at| row[at].clone());
        let texts: Vec<_> = columns.iter().map(value_in).collect();
        if texts.iter().all(Value::is_null) {
            continue;
        }
        let label = row.iter().find(|value| !value.is_null());
        page.copied.rows.push(CopiedRow {
            cells: Cells {
                texts,
                origin: origin.clone(),
            },
            place: Some(RowPlace {
                label: label.map(text_of).unwrap_or_default(),
                in_footer: false,
                is_last: number == table.rows.len(),
            }),
            details: Default::default(),
        });
    }
    if page.copied.rows.is_empty() {
        return refuse(Refusal::EmptyRows);
    }
    page.copied.url.clone_from(&table.source);
    page.copied.mapping.details = None;
    page.copied.caveat = table.may_go_on.then_some(MAY_GO_ON);
    Ok((table.rows.len() > limit).then(|| Unfinished::RowLimit(limit).to_string()))
}
