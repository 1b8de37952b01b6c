//! From what the web agent wants extracted to copied rows.
//!
//! A model maps the fields to selectors, and mends the mapping if the rows do not fit. It never
//! writes a value: code copies those.

use super::caller::{ModelCaller, Question, deserialize};
use super::prompts::Variables;
use super::schemas;
use crate::page::effect::{ActionResult, Report};
use crate::page::refusal::Refusal;
use crate::page::{Page, PageSnapshot, actions, defuse};
use crate::types::action::Action;
use crate::types::data::{self, Details, Mapping, Schema, Table};
use crate::types::error::Result;

const MOST_MAPPINGS: usize = 3;
/// How many rows' pages a mapping of their details is tried on.
const TRIED_DETAILS: usize = 3;

pub(super) struct Mapper<'a> {
    pub web: &'a mut ModelCaller,
    pub page: &'a mut Page,
    pub shown: &'a PageSnapshot,
    pub schema: Option<&'a Schema>,
    pub task: &'a str,
    /// What the web agent asked for: its words, its file, and whether it replaces earlier rows.
    pub wanted: &'a Mapping,
    pub screenshots: bool,
}

/// An `extract` that was carried out.
struct Attempt {
    action: Action,
    result: ActionResult,
    /// Why its mapping should be changed, if it should.
    misfit: Option<String>,
}

impl Mapper<'_> {
    /// Returns the action as it was carried out in the end.
    pub(super) async fn extract(&mut self) -> Result<(Action, ActionResult)> {
        let survey = Action::Extract(Box::new(self.wanted.clone()));
        let result = actions::act(self.page, &survey, self.shown, false).await?;
        let Some(Report::Structures(structures)) = result.report() else {
            return Ok((survey, result));
        };
        let first_page = self
            .page
            .url_not_to_reopen()
            .is_none()
            .then(|| self.page.url());
        let mut failures = Vec::new();
        loop {
            let mapping = self
                .ask_for_mapping(&self.wanted.text, structures, &failures)
                .await?;
            let Attempt {
                action,
                result,
                misfit,
            } = self.try_mapping(&mapping, failures.is_empty()).await?;
            let Some(misfit) = misfit else {
                return Ok((action, result));
            };
            failures.push(format!(
                "{} failed: {misfit}",
                serde_json::to_string(&mapping).unwrap_or_default()
            ));
            let turned =
                matches!(result.report(), Some(Report::Extracted(table)) if table.turned_pages);
            let stranded = turned && !self.return_to(first_page.as_deref()).await?;
            if stranded || failures.len() == MOST_MAPPINGS {
                return Ok((
                    action,
                    result.overruled(Refusal::RowsDiscarded {
                        misfit,
                        pages_turned: stranded,
                    }),
                ));
            }
        }
    }

    /// A mapping is tried on the rows that are there before any page is turned.
    async fn try_mapping(&mut self, mapping: &Mapping, is_first: bool) -> Result<Attempt> {
        let trial = Mapping {
            follow: Some(false),
            details: None,
            ..mapping.clone()
        };
        // A schema may want what only the details bring.
        let schema = self.schema.filter(|_| mapping.details.is_none());
        let tried = self.try_out(trial, schema, is_first).await?;
        if tried.misfit.is_some() {
            return Ok(tried);
        }
        if mapping.details.is_some() {
            return self.try_details(mapping).await;
        }
        let (action, result) = self.act(mapping.clone(), self.screenshots).await?;
        let misfit = match result.report() {
            Some(Report::Extracted(table)) => {
                schema.and_then(|schema| schema_misfit(table, schema))
            }
            _ => Some(result.text.clone()),
        };
        Ok(Attempt {
            action,
            result,
            misfit,
        })
    }

    /// Maps the fields of the rows' own pages, and then copies all. Those rows are kept even if some
    /// do not fit, since reading every page again would not mend them.
    async fn try_details(&mut self, list: &Mapping) -> Result<Attempt> {
        let (action, result) = self.act(list.clone(), false).await?;
        let Some(Report::Structures(structures)) = result.report() else {
            let misfit = Some(result.text.clone());
            return Ok(Attempt {
                action,
                result,
                misfit,
            });
        };
        let known: Vec<_> = list
            .fields
            .iter()
            .map(|field| field.name.as_str())
            .collect();
        let wanted = format!(
            "{}\nThis is the page of a single row, so `rows` is `body`. Name only the fields that it \
             adds to these of the list: {}",
            self.wanted.text,
            known.join(", ")
        );
        let mut failures = Vec::new();
        loop {
            let record = self.ask_for_mapping(&wanted, structures, &failures).await?;
            let mut mapping = list.clone();
            let details: &mut Details = mapping.details.get_or_insert_default();
            details.fields = record.fields;
            details
                .fields
                .retain(|field| !known.contains(&field.name.as_str()));
            let fields = serde_json::json!(details.fields);
            mapping.details.take_if(|details| details.fields.is_empty());
            let trial = Mapping {
                follow: Some(false),
                limit: Some(TRIED_DETAILS),
                ..mapping.clone()
            };
            let tried = self
                .try_out(trial, self.schema, failures.is_empty())
                .await?;
            match &tried.misfit {
                // The fault may lie in the mapping of the list.
                Some(_) if failures.len() + 2 == MOST_MAPPINGS => return Ok(tried),
                Some(misfit) => failures.push(format!("{fields} failed: {misfit}")),
                None => {
                    let (action, result) = self.act(mapping, self.screenshots).await?;
                    return Ok(Attempt {
                        action,
                        result,
                        misfit: None,
                    });
                }
            }
        }
    }

    /// A field that matches nothing is sent back only the first time, since it may really be empty.
    async fn try_out(
        &mut self,
        trial: Mapping,
        schema: Option<&Schema>,
        is_first: bool,
    ) -> Result<Attempt> {
        let (action, result) = self.act(trial, false).await?;
        let misfit = match result.report() {
            Some(Report::Extracted(table)) if table.unconverted >= table.rows.len().max(2) => {
                Some(format!(
                    "most values cannot be converted: {}",
                    value_problems(table).join("; ")
                ))
            }
            Some(Report::Extracted(table)) if is_first && !table.unmatched.is_empty() => {
                Some(value_problems(table).join("; "))
            }
            Some(Report::Extracted(table)) => {
                schema.and_then(|schema| schema_misfit(table, schema))
            }
            _ => Some(result.text.clone()),
        };
        Ok(Attempt {
            action,
            result,
            misfit,
        })
    }

    async fn act(&mut self, mapping: Mapping, picture: bool) -> Result<(Action, ActionResult)> {
        let action = Action::Extract(Box::new(mapping));
        let result = actions::act(self.page, &action, self.shown, picture).await?;
        Ok((action, result))
    }

    /// False for a list whose first page has no address, or one that is not safe to load again, and so cannot be begun again by
    /// code.
    async fn return_to(&mut self, url: Option<&str>) -> Result<bool> {
        let Some(url) = url.filter(|url| self.page.url() != *url) else {
            return Ok(false);
        };
        let navigate = Action::Navigate { url: url.into() };
        Ok(actions::act(self.page, &navigate, self.shown, false)
            .await?
            .is_ok())
    }

    async fn ask_for_mapping(
        &mut self,
        wanted: &str,
        structures: &str,
        failures: &[String],
    ) -> Result<Mapping> {
        let schema = match self.schema {
            Some(schema) => schema.json.to_string(),
            None => "(none: name the fields as the task does)".into(),
        };
        let tried = if failures.is_empty() {
            "(none)".into()
        } else {
            failures.join("\n")
        };
        let question = Question {
            system_prompt: "mapper",
            user_prompt: "mapping",
            variables: Variables::default()
                .with("task", self.task)
                .with("wanted", defuse(wanted))
                .with("schema", schema)
                .with("structures", defuse(structures))
                .with("tried", defuse(tried.trim())),
            image: None,
            schema: schemas::mapping(),
            required_field: "rows",
        };
        let read = |reply| {
            let mapping: Mapping = deserialize(reply)?;
            if mapping.rows.trim().is_empty() {
                return Err("\"rows\" must be a selector".into());
            }
            Ok(mapping)
        };
        let (mapping, _) = self.web.ask(question, read).await?;
        Ok(Mapping {
            text: self.wanted.text.clone(),
            file: self.wanted.file.clone(),
            replace: self.wanted.replace,
            details: mapping
                .details
                .filter(|details| !details.link.trim().is_empty()),
            ..mapping
        })
    }
}

/// The first problem of an incomplete table says why it is so, and the others are about its values.
fn value_problems(table: &Table) -> &[String] {
    &table.report.problems[usize::from(!table.report.complete)..]
}

fn schema_misfit(table: &Table, schema: &Schema) -> Option<String> {
    let into = &table.mapping.into;
    let is_object_at_root = into.is_empty() && schema.json.get("properties").is_some();
    let wants_other_shape = schema.wants_list_at("") || is_object_at_root;
    if !table.is_record() && !schema.wants_list_at(into) && wants_other_shape {
        return Some("the schema has no list where `into` points".into());
    }
    // What the rows cannot bring, such as a summary beside them, is checked with the answer.
    let names = into.split('.').filter(|name| !name.is_empty());
    let pointer: String = names.map(|name| format!("/{name}")).collect();
    let data = data::assemble(None, std::slice::from_ref(table), Some(schema))?;
    let mut problems = vec![schema.violations(&data, &format!("{pointer}/"))?];
    problems.extend_from_slice(value_problems(table));
    Some(problems.join("; "))
}
