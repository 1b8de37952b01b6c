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
struct Structure {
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
            write!(out, "\n  {}", quote(&column.selector))?;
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
