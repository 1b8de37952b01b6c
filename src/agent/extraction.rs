//! From what the web agent wants extracted to copied rows: a model maps the fields, and mends the mapping if the rows do not fit.

use super::caller::Question;
use super::{Agent, schemas};
use crate::page::{ActionOutput, ActionResult, PageSnapshot, defuse};
use crate::types::action::Action;
use crate::types::data;
use crate::types::data::{Mapping, Table};
use crate::types::error::Result;

const MOST_MAPPINGS: usize = 3;

impl Agent<'_> {
    /// Returns the action as it was carried out in the end.
    pub(super) async fn extract(
        &mut self,
        wanted: &str,
        shown: &PageSnapshot,
    ) -> Result<(Action, ActionResult)> {
        let mut action = Action::Extract(Mapping {
            text: wanted.into(),
            ..Mapping::default()
        });
        let mut effect = self.page.act(&action, shown, false).await?;
        let Some(ActionOutput::Structures(structures)) = effect.found.take() else {
            return Ok((action, effect));
        };
        let start = self.page.url();
        let mut tried = String::new();
        for _ in 0..MOST_MAPPINGS {
            let mapping = Mapping {
                text: wanted.into(),
                ..self.ask_for_mapping(wanted, &structures, &tried).await?
            };
            // A mapping is tried on the rows that are there before any page is turned.
            action = Action::Extract(Mapping {
                follow: Some(false),
                ..mapping.clone()
            });
            effect = self.page.act(&action, shown, false).await?;
            let mut misfit = self.misfit(&effect, true);
            if misfit.is_none() {
                action = Action::Extract(mapping.clone());
                effect = self
                    .page
                    .act(&action, shown, self.settings.screenshots)
                    .await?;
                misfit = self.misfit(&effect, false);
            }
            let Some(misfit) = misfit else {
                return Ok((action, effect));
            };
            tried += &format!(
                "\n{} failed: {misfit}",
                serde_json::to_string(&mapping).unwrap_or_default()
            );
            let turned = matches!(effect.found.take(), Some(ActionOutput::Table(table)) if table.turned_pages);
            effect.ok = false;
            effect.text = format!("no rows were kept: {misfit}");
            // A list that has no address for its first page cannot be begun again by code.
            if turned
                && (self.page.url() == start
                    || !self
                        .page
                        .act(&Action::Navigate { url: start.clone() }, shown, false)
                        .await?
                        .ok)
            {
                effect.text +=
                    ". Go back to the list's first page, and extract again with this in mind";
                break;
            }
        }
        Ok((action, effect))
    }

    async fn ask_for_mapping(
        &mut self,
        wanted: &str,
        structures: &str,
        tried: &str,
    ) -> Result<Mapping> {
        let schema = self.rules.schema.as_ref().map_or(
            "(none: name the fields as the task does)".into(),
            |schema| schema.json.to_string(),
        );
        let structures = defuse(structures);
        let tried = defuse(if tried.is_empty() {
            "(none)"
        } else {
            tried.trim()
        });
        let values = [
            ("task", &*self.memory.task),
            ("wanted", &defuse(wanted)),
            ("schema", &schema),
            ("structures", &structures),
            ("tried", &tried),
        ];
        let question = Question {
            role: "mapper",
            name: "mapping",
            values: &values,
            image: None,
            schema: schemas::mapping(),
            key: "rows",
        };
        let read = |reply| match serde_json::from_value::<Mapping>(reply) {
            Ok(mapping) if mapping.rows.trim().is_empty() => {
                Err("\"rows\" must be a selector".into())
            }
            other => other.map_err(|why| why.to_string()),
        };
        Ok(self.web.ask(question, read).await?.0)
    }

    /// Why the mapping should be changed, if it should.
    fn misfit(&self, effect: &ActionResult, trial: bool) -> Option<String> {
        let Some(ActionOutput::Table(table)) = &effect.found else {
            return Some(effect.text.clone());
        };
        let Table {
            mapping,
            rows,
            report,
            unconverted,
            ..
        } = &**table;
        if trial && *unconverted >= rows.len().max(2) {
            return Some(format!(
                "most values cannot be converted: {}",
                report.problems[usize::from(!report.complete)..].join("; ")
            ));
        }
        let schema = self.rules.schema.as_deref()?;
        let list = schema.wants_list_at(&mapping.into);
        if !list
            && !table.is_record()
            && (schema.wants_list_at("")
                || schema
                    .json
                    .get("properties")
                    .is_some_and(|_| mapping.into.is_empty()))
        {
            return Some("the schema has no list where `into` points".into());
        }
        // What the rows cannot bring, such as a summary beside them, is checked with the answer.
        let pointer: String = mapping
            .into
            .split('.')
            .filter(|name| !name.is_empty())
            .map(|name| format!("/{name}"))
            .collect();
        let faults = schema.faults(
            &data::assemble(None, std::slice::from_ref(table), Some(schema))?,
            &format!("{pointer}/"),
        )?;
        Some(
            report
                .problems
                .iter()
                .skip(usize::from(!report.complete))
                .fold(faults, |all, problem| format!("{all}; {problem}")),
        )
    }
}
