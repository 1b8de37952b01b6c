//! `extract` without a selector: the repeated structures of a page, for a model to choose from.

use std::fmt;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::page::Page;
use crate::page::effect::Report;
use crate::page::error::PageResult;
use crate::types::text::quote;

const STRUCTURES_SHOWN: usize = 8;

/// Elements that are alike, such as the rows of a table or the cards of a list.
#[derive(Deserialize)]
pub(super) struct Structure {
    selector: String,
    /// Higher for one that is more likely to be the page's data.
    worth: f64,
    rows: usize,
    hidden: usize,
    /// How many of the rows the columns were found in.
    sampled: usize,
    columns: Vec<Column>,
}

#[derive(Deserialize)]
struct Column {
    /// Its heading or its label, or empty.
    column: String,
    selector: String,
    caption: String,
    /// How many of the sampled rows have it.
    rows: usize,
    /// Some of its values, for each way to take one.
    samples: Map<String, Value>,
}

pub(super) async fn find(page: &Page) -> PageResult<Report> {
    let frames = page
        .driver
        .probe_all_frames::<Vec<Structure>>("findStructures", Value::Null)
        .await?;
    let structures = frames.into_iter().flat_map(|(_, found)| found);
    let (mut whole_pages, mut repeated): (Vec<_>, Vec<_>) =
        structures.partition(Structure::is_whole_page);
    repeated.sort_by(|a, b| b.worth.total_cmp(&a.worth));
    repeated.truncate(STRUCTURES_SHOWN);
    repeated.extend(whole_pages.pop());
    let described: Vec<_> = repeated.iter().map(ToString::to_string).collect();
    Ok(Report::Structures(page.redact(&described.join("\n"))))
}

impl Structure {
    /// One description of two pages that are alike, with a sample from each.
    pub(super) fn merged(mut self, other: Self) -> Self {
        self.sampled += other.sampled;
        for column in other.columns {
            let is_same = |known: &&mut Column| {
                known.column == column.column && known.selector == column.selector
            };
            let Some(known) = self.columns.iter_mut().find(is_same) else {
                self.columns.push(column);
                continue;
            };
            known.rows += column.rows;
            for (source, values) in column.samples {
                if let (Some(Value::Array(samples)), Value::Array(more)) =
                    (known.samples.get_mut(&source), values)
                {
                    samples.extend(more);
                    samples.dedup();
                }
            }
        }
        self
    }

    fn is_whole_page(&self) -> bool {
        self.selector == "body"
    }
}

impl fmt::Display for Structure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "rows {}: ", quote(&self.selector))?;
        if self.is_whole_page() {
            out.write_str("the whole page as one record")?;
        } else {
            write!(out, "{} rows here", self.rows)?;
            if self.hidden > 0 {
                write!(out, ", {} of them hidden or folded away", self.hidden)?;
            }
        }
        for column in &self.columns {
            let (name, selector) = (quote(&column.column), quote(&column.selector));
            match (column.column.is_empty(), column.selector.is_empty()) {
                (true, _) => write!(out, "\n  {selector}")?,
                (false, true) => write!(out, "\n  column {name}")?,
                (false, false) => write!(out, "\n  column {name}, selector {selector}")?,
            }
            if !column.caption.is_empty() {
                write!(out, " under {}", quote(&column.caption))?;
            }
            if column.rows < self.sampled {
                write!(
                    out,
                    " (in {} of {} sampled rows)",
                    column.rows, self.sampled
                )?;
            }
            let samples: Vec<_> = column
                .samples
                .iter()
                .map(|(name, values)| format!("{name} {values}"))
                .collect();
            write!(out, ": {}", samples.join(", "))?;
        }
        Ok(())
    }
}
