//! `extract`: copies the rows of a list or of a document's table, and the details behind them.
//!
//! A table is `complete` only if its end was seen. The rows so far are the page's, and not this
//! action's, so that they survive any later failure and a run that is stopped.

mod details;
mod documents;
mod list;
mod list_end;
mod pace;
mod side_tabs;
mod structures;

use crate::page::Page;
use crate::page::effect::Report;
use crate::page::error::{PageResult, refuse};
use crate::page::refusal::Refusal;
use crate::types::data::copied::Copied;
use crate::types::data::{Mapping, Table};

const MOST_FIELDS: usize = 100;
const MOST_ROWS: usize = 100_000;
/// How many rows' pages are described for a mapping of their details.
const SURVEYED_ROWS: usize = 3;

/// What a mapping leaves open is described, so that it can be named: the rows, or else the fields of
/// their details.
pub(super) async fn extract(page: &mut Page, mapping: &Mapping) -> PageResult<Report> {
    let is_of_document = !mapping.file.is_empty() || page.last_snapshot().is_pdf;
    if mapping.rows.is_empty() {
        return match is_of_document {
            true => documents::describe(page, mapping).await,
            false => structures::find(page).await,
        };
    }
    if mapping.fields.is_empty() || mapping.all_fields().count() > MOST_FIELDS {
        return refuse(Refusal::FieldCount { most: MOST_FIELDS });
    }
    page.copied = Copied::new(mapping, page.url());
    let report = match is_of_document {
        true => documents::copy(page)
            .await
            .map(|unfinished| finish(page, unfinished)),
        false => from_list(page, mapping).await,
    };
    page.copied = Copied::default();
    report
}

async fn from_list(page: &mut Page, mapping: &Mapping) -> PageResult<Report> {
    if mapping.details.is_some() && mapping.details().is_none() {
        page.copied.mapping.follow = Some(false);
        let links = list::copy(page).await?.links.into_iter().flatten();
        return details::describe(page, links.take(SURVEYED_ROWS).collect()).await;
    }
    let list = list::copy(page).await?;
    let mut unfinished = list.unfinished.map(|why| why.to_string());
    if let Some(wanted) = mapping.details() {
        let stopped = details::join(page, wanted, list.links).await?;
        unfinished = unfinished.or(stopped.map(|why| why.to_string()));
    }
    Ok(finish(page, unfinished))
}

fn finish(page: &Page, unfinished: Option<String>) -> Report {
    let table = page.copied.to_table(page.schema.as_deref(), unfinished);
    Report::Extracted(Box::new(table))
}

fn row_limit(mapping: &Mapping) -> usize {
    let asked = mapping.limit.filter(|limit| *limit > 0);
    asked.unwrap_or(MOST_ROWS).min(MOST_ROWS)
}

impl Page {
    /// The rows of an extraction that the end of the run has cut short.
    pub(crate) fn interrupted_table(&self) -> Option<Table> {
        let why = "the run ended while the rows were copied".to_owned();
        let has_rows = !self.copied.rows.is_empty();
        has_rows.then(|| self.copied.to_table(self.schema.as_deref(), Some(why)))
    }
}
