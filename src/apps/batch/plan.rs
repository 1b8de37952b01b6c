//! From a batch file's rows to its tasks, each checked before any starts.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

use super::rows;
use super::rows::{Row, column};
use crate::run::job::Job;
use crate::run::start;
use crate::storage::recording::Recording;
use crate::storage::recording::variables::{fill_text, names_in};
use crate::sys::blocking;
use crate::types::error::{Error, Result};

/// What all rows have in common. `{{column}}` in the texts stands for a row's cell.
#[derive(Default)]
pub struct Pattern {
    pub task: Option<String>,
    pub start_url: Option<String>,
    pub recording: Option<Recording>,
}

/// The task of one row.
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

type Cells = BTreeMap<String, String>;

#[derive(Debug, thiserror::Error)]
enum BadRow {
    #[error("it has no column {name:?}, only {}", columns.join(", "))]
    NoColumn { name: String, columns: Vec<String> },
    #[error("it has no start_url; add that column, or pass --start-url")]
    NoStartUrl,
    #[error("it has no task; add that column, or pass --task or --recording")]
    NoTask,
    #[error("none of its columns is a variable of the recording, which has {}", .0.join(", "))]
    NoVariable(Vec<String>),
    #[error(
        "the variable {variable} has no column, and the column {column} is no variable; rename \
         that column, or take it out"
    )]
    MisnamedColumn { variable: String, column: String },
    #[error(transparent)]
    Other(#[from] Error),
}

/// The cell of a column, unless it is blank.
fn cell(cells: &Cells, name: &str) -> Option<String> {
    cells
        .get(name)
        .filter(|cell| !cell.trim().is_empty())
        .cloned()
}

/// The cell for each `{{name}}` in the template.
fn values_for(template: &str, cells: &Cells) -> Result<Cells, BadRow> {
    let value = |name: &str| match cells.get(&column(name)) {
        Some(cell) => Ok((name.to_owned(), cell.clone())),
        None => Err(BadRow::NoColumn {
            name: name.into(),
            columns: cells.keys().cloned().collect(),
        }),
    };
    names_in(template).map(value).collect()
}

fn fill_task(template: &str, cells: &Cells) -> Result<String, BadRow> {
    Ok(fill_text(template, &values_for(template, cells)?))
}

/// A cell is one piece of the address, and is escaped, unless the address starts with it.
fn fill_address(template: &str, cells: &Cells) -> Result<String, BadRow> {
    let leading = template
        .strip_prefix("{{")
        .and_then(|rest| rest.split("}}").next())
        .map(str::trim);
    let mut values = values_for(template, cells)?;
    for (name, value) in &mut values {
        if leading != Some(name) {
            *value = utf8_percent_encode(value, NON_ALPHANUMERIC).to_string();
        }
    }
    Ok(fill_text(template, &values))
}

impl Pattern {
    fn item(&self, Row { number, cells, .. }: &Row) -> Result<Item, BadRow> {
        let task = match (&self.task, &self.recording) {
            (Some(template), _) => Some(fill_task(template, cells)?),
            (None, Some(recording)) => Some(recording.task.clone()),
            (None, None) => cell(cells, "task"),
        };
        let url = self
            .start_url_of(cells)?
            .as_deref()
            .map(start::typed)
            .transpose()?;
        let values = match &self.recording {
            Some(recording) => self.variables_of(recording, cells)?,
            None => Cells::new(),
        };
        Ok(Item {
            row: *number,
            id: cell(cells, "id"),
            task: task.ok_or(BadRow::NoTask)?,
            site: String::new(),
            start_url: url.map(String::from).unwrap_or_default(),
            values,
            key: String::new(),
        })
    }

    /// None if the task is to find its own. A column with an address under another name is more likely
    /// misnamed than unused.
    fn start_url_of(&self, cells: &Cells) -> Result<Option<String>, BadRow> {
        let from_flag = self
            .start_url
            .as_ref()
            .map(|template| fill_address(template, cells))
            .transpose()?;
        let fallback = match &self.recording {
            // A column named `url` may then be one of its variables.
            Some(recording) => Some(recording.start_url.clone()),
            None => cell(cells, "url"),
        };
        let url = cell(cells, "start_url").or(from_flag).or(fallback);
        let in_task = |name: &str| {
            name == "task"
                || self
                    .task
                    .iter()
                    .flat_map(|task| names_in(task))
                    .any(|used| column(used) == name)
        };
        let has_stray_address = cells
            .iter()
            .any(|(name, cell)| !in_task(name) && !start::addresses_in(cell).is_empty());
        let has_empty_column = cells.contains_key("start_url") || cells.contains_key("url");
        match url {
            None if has_stray_address || has_empty_column => Err(BadRow::NoStartUrl),
            url => Ok(url),
        }
    }

    /// The row's values for a recording. A misspelt column would replay the recorded value without
    /// a word, so it is refused.
    fn variables_of(&self, recording: &Recording, cells: &Cells) -> Result<Cells, BadRow> {
        let variables = || recording.variables.keys();
        let values: Cells = variables()
            .filter_map(|name| Some((name.clone(), cells.get(&column(name))?.clone())))
            .collect();
        let moves_start = self.start_url.is_some() || cell(cells, "start_url").is_some();
        if values.is_empty() && !moves_start {
            return Err(BadRow::NoVariable(
                recording.names().map(String::from).collect(),
            ));
        }
        let mut used: HashSet<_> = ["", "id", "start_url"].map(String::from).into();
        used.extend(variables().map(|name| column(name)));
        used.extend(
            self.start_url
                .iter()
                .flat_map(|url| names_in(url))
                .map(column),
        );
        if let Some(variable) = variables().find(|name| !values.contains_key(*name))
            && let Some(column) = cells.keys().find(|name| !used.contains(*name))
        {
            return Err(BadRow::MisnamedColumn {
                variable: variable.clone(),
                column: column.clone(),
            });
        }
        Ok(values)
    }

    pub async fn items(&self, file: &Path, job: &Job) -> Result<Vec<Item>> {
        job.check_options()?;
        let whole_path = file.canonicalize().unwrap_or(file.into());
        let mut items = Vec::new();
        let mut copies: HashMap<String, u32> = HashMap::new();
        let mut sites = HashSet::new();
        let path = file.to_owned();
        for row in blocking(move || rows::read(&path)).await? {
            if row.is_total {
                continue;
            }
            let refuse = |why: BadRow| {
                Error::Input(format!(
                    "row {} of {} cannot be used: {why}",
                    row.number,
                    file.display()
                ))
            };
            let mut item = self.item(&row).map_err(refuse)?;
            let job = job.with_task(&item.task, &item.start_url);
            let start = job.start().map_err(|why| refuse(why.into()))?;
            item.site = start.host_str().unwrap_or_default().into();
            let is_new_site = sites.insert(item.site.clone());
            let checked = job.check_start(self.recording.as_ref(), is_new_site).await;
            checked.map_err(|why| refuse(why.into()))?;

            // Equal rows are each done, so they are numbered.
            let hash = item.hash(&whole_path);
            let earlier_copies = copies.entry(hash.clone()).or_default();
            item.key = format!("{hash} {earlier_copies}");
            *earlier_copies += 1;
            items.push(item);
        }
        Ok(items)
    }
}

impl Item {
    /// It is stored with the row's run, so what goes into it must not change.
    fn hash(&self, file: &Path) -> String {
        let identity = (
            file.to_string_lossy(),
            &self.id,
            &self.task,
            &self.start_url,
            &self.values,
        );
        let json = serde_json::to_vec(&identity).unwrap_or_default();
        format!("{:x}", Sha256::digest(json))
    }
}
