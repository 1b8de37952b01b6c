//! From a batch file's rows to its tasks, each checked before any starts.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

use super::rows;
use super::rows::{Row, column};
use crate::run::job::Job;
use crate::storage::recording::Recording;
use crate::storage::recording::variables::{fill_text, names_in};
use crate::types::error::{Error, Result};

/// What all rows have in common. `{{column}}` in the texts stands for a row's cell.
#[derive(Default)]
pub struct Pattern {
    pub task: Option<String>,
    pub start_url: Option<String>,
    pub recording: Option<Recording>,
}

#[derive(serde::Serialize)]
pub struct Item {
    pub row: usize,
    pub id: Option<String>,
    pub(super) task: String,
    pub(super) start_url: String,
    #[serde(skip)]
    pub(super) site: String,
    /// For a recording's variables.
    pub(super) values: BTreeMap<String, String>,
    /// It stays the same when other rows are added, removed or moved.
    #[serde(skip)]
    pub(super) key: String,
}

/// In an address, a cell is one piece of it, unless it is the start.
fn filled(
    template: &str,
    cells: &BTreeMap<String, String>,
    address: bool,
) -> Result<String, String> {
    let value = |name: &str| {
        let cell = cells.get(&column(name)).ok_or_else(|| {
            format!(
                "it has no column {name:?}, only {}",
                cells.keys().cloned().collect::<Vec<_>>().join(", ")
            )
        })?;
        let leads = template
            .strip_prefix("{{")
            .is_some_and(|rest| rest.split("}}").next().map(str::trim) == Some(name));
        Ok((
            name.to_owned(),
            if address && !leads {
                utf8_percent_encode(cell, NON_ALPHANUMERIC).to_string()
            } else {
                cell.clone()
            },
        ))
    };
    Ok(fill_text(
        template,
        &names_in(template)
            .map(value)
            .collect::<Result<_, String>>()?,
    ))
}

impl Pattern {
    fn item(&self, Row { number, cells }: &Row) -> Result<Item, String> {
        let cell = |names: &[&str]| {
            names
                .iter()
                .find_map(|name| cells.get(*name).filter(|cell| !cell.trim().is_empty()))
                .cloned()
        };
        let (recorded_task, recorded_url) = self
            .recording
            .as_ref()
            .map(|recording| (recording.task.clone(), recording.start_url.clone()))
            .unzip();
        let task = self
            .task
            .as_ref()
            .map(|task| filled(task, cells, false))
            .transpose()?
            .or(recorded_task)
            .or(cell(&["task"]));
        let url = self
            .start_url
            .as_ref()
            .map(|url| filled(url, cells, true))
            .transpose()?;
        let url = cell(&["start_url"])
            .or(url)
            .or(cell(&["url"]).filter(|_| self.recording.is_none()))
            .or(recorded_url);
        let url = crate::types::address::start(
            &url.ok_or("it has no start_url; add that column, or pass --start-url")?,
        )
        .map_err(|why| why.to_string())?;
        let names = self
            .recording
            .iter()
            .flat_map(|recording| recording.variables.keys());
        let values: BTreeMap<_, _> = names
            .filter_map(|name| Some((name.clone(), cells.get(&column(name))?.clone())))
            .collect();
        if let Some(recording) = self.recording.as_ref().filter(|_| {
            values.is_empty() && cell(&["start_url"]).or(self.start_url.clone()).is_none()
        }) {
            return Err(format!(
                "none of its columns is a variable of the recording, which has {}",
                recording.names().collect::<Vec<_>>().join(", ")
            ));
        }
        let variables = || {
            self.recording
                .iter()
                .flat_map(|recording| recording.variables.keys())
        };
        let is_used = |name: &&String| {
            ["", "id", "start_url"].contains(&name.as_str())
                || variables().any(|variable| column(variable) == **name)
        };
        let stray = cells.keys().filter(|name| !is_used(name)).find(|name| {
            !self
                .start_url
                .iter()
                .flat_map(|url| names_in(url))
                .any(|used| column(used) == **name)
        });
        if let Some((unset, stray)) = variables()
            .find(|name| !values.contains_key(*name))
            .zip(stray)
        {
            return Err(format!(
                "the variable {unset} has no column, and the column {stray} is no variable; rename that column, or take it out"
            ));
        }
        let task = task.ok_or("it has no task; add that column, or pass --task or --recording")?;
        Ok(Item {
            row: *number,
            id: cell(&["id"]),
            task,
            site: url.host_str().unwrap_or_default().into(),
            start_url: url.into(),
            values,
            key: String::new(),
        })
    }

    pub async fn items(&self, file: &Path, job: &Job) -> Result<Vec<Item>> {
        job.check_options()?;
        let place = file.canonicalize().unwrap_or(file.into());
        let mut items = Vec::new();
        let (mut copies, mut checked) =
            (HashMap::<_, u32>::new(), std::collections::HashSet::new());
        for row in rows::read(file)? {
            let refuse = |why: String| {
                Error::Input(format!(
                    "row {} of {} cannot be used: {why}",
                    row.number,
                    file.display()
                ))
            };
            let mut item = self.item(&row).map_err(refuse)?;
            let limits = checked.insert(item.site.clone());
            job.like(&item.task, &item.start_url)
                .check_start(self.recording.as_ref(), limits)
                .await
                .map_err(|why| refuse(why.to_string()))?;
            let hash = Sha256::digest(
                serde_json::to_vec(&(
                    place.to_string_lossy(),
                    &item.id,
                    &item.task,
                    &item.start_url,
                    &item.values,
                ))
                .unwrap_or_default(),
            );
            item.key = format!(
                "{hash:x} {}",
                copies
                    .entry(hash)
                    .and_modify(|copy| *copy += 1)
                    .or_default()
            );
            items.push(item);
        }
        Ok(items)
    }
}
