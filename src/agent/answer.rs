//! The checks that an answer passes before the user gets it: the schema, its quotes, the user's own, and the planner's.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::{Agent, Ending, evidence, planner};
use crate::page::defuse;
use crate::types::action::Quote;
use crate::types::data;
use crate::types::data::Table;
use crate::types::error::Result;
use crate::types::event::{Cost, Event};
use crate::types::outcome::{Answer, Citation, Evidence, Status};
use crate::types::text::{cut, one_line, quote};

/// How often an answer may be sent back.
const MOST_REJECTIONS: u32 = 2;
const LONGEST_GUARD: Duration = Duration::from_secs(600);

/// A check of the user's own. Its error is the correction.
pub(crate) type Guard = Arc<dyn Fn(Answer) -> BoxFuture<'static, Result<(), String>> + Send + Sync>;

impl Agent<'_> {
    pub(super) async fn check(
        &mut self,
        text: String,
        quotes: Vec<Quote>,
        written: Option<Value>,
    ) -> Result<Option<Ending>> {
        self.page.finish_downloads().await;
        let mut briefing = self.brief().await?;
        let written = written.and_then(|written| self.parsed(written));
        let claims = format!(
            "{text}\n{}",
            written
                .as_ref()
                .map(|data| data.to_string().replace(',', ", "))
                .unwrap_or_default()
        );
        let (citations, unsupported_figures) =
            evidence::weigh(&claims, quotes, &self.sources, &self.tables);
        let data = data::assemble(written, &self.tables, self.rules.schema.as_deref());
        let mut answer = Answer {
            text,
            data,
            citations,
            unsupported_figures,
        };

        let missed: Vec<_> = answer
            .citations
            .iter()
            .filter(|citation| citation.evidence == Evidence::None)
            .map(tell)
            .collect();
        if !missed.is_empty()
            && self.budget_spent().is_none()
            && !std::mem::replace(&mut self.progress.quotes_sent_back, true)
        {
            let advice = "Copy each quote exactly from its page, or leave it out, and correct the answer if it rested on it";
            self.send_back(
                &answer,
                "code",
                &format!("{} {advice}", missed.join(" ")),
                Cost::default(),
            );
            return Ok(None);
        }
        let misfit = self
            .rules
            .schema
            .as_ref()
            .and_then(|schema| schema.faults(answer.data.as_ref().unwrap_or(&Value::Null), ""));
        let (judge, objection, cost) = match (misfit, &mut answer) {
            (Some(faults), answer) => {
                answer.data = None;
                (
                    "code",
                    Some(format!("the data does not fit the schema: {faults}")),
                    Cost::default(),
                )
            }
            (None, answer) if let Some(correction) = self.guards_object(answer).await => {
                ("the user's check", Some(correction), Cost::default())
            }
            (None, answer) => {
                let image = briefing.image.take();
                let shown = defuse(&cut(&answer.text, 20_000));
                let cited = defuse(&grounds(answer, &self.tables));
                let (check, cost) = planner::check(
                    &mut self.planner,
                    &briefing.with(&[("answer", &shown), ("citations", &cited)]),
                    image,
                )
                .await?;
                if check.accept {
                    self.reporter.send(Event::Checked {
                        accepted: true,
                        reason: check.reason.clone(),
                        cost,
                    });
                }
                (
                    "the planner",
                    Some(check.reason).filter(|_| !check.accept),
                    cost,
                )
            }
        };
        objection
            .iter()
            .for_each(|why| self.send_back(&answer, judge, why, cost));
        self.offered = Some(answer);
        self.progress.rejections += u32::from(objection.is_some());
        Ok(match objection {
            None => Some(Ending(Status::Done, String::new())),
            Some(why)
                if self.progress.rejections > MOST_REJECTIONS || self.budget_spent().is_some() =>
            {
                Some(Ending(
                    Status::CheckFailed,
                    format!("the answer was not accepted: {why}"),
                ))
            }
            Some(_) => None,
        })
    }

    fn send_back(&mut self, answer: &Answer, judge: &str, why: &str, cost: Cost) {
        self.reporter.send(Event::Checked {
            accepted: false,
            reason: why.into(),
            cost,
        });
        self.memory.record(
            self.progress.steps,
            &format!(
                "done {} -> SENT BACK by {judge}: {why}",
                quote(&cut(&answer.text, 300))
            ),
        );
    }

    /// A strict reply can hold free JSON only as text.
    fn parsed(&self, written: Value) -> Option<Value> {
        match written
            .as_str()
            .filter(|_| self.rules.schema.is_some())
            .map(str::trim)
        {
            Some("") => None,
            Some(json) => Some(serde_json::from_str(json).unwrap_or(written)),
            None => Some(written),
        }
    }

    async fn guards_object(&self, answer: &Answer) -> Option<String> {
        for guard in &self.rules.guards {
            let verdict = tokio::time::timeout(LONGEST_GUARD, guard(answer.clone())).await;
            if let Err(correction) =
                verdict.unwrap_or(Err("the check took more than 10 minutes".into()))
            {
                return Some(self.session.policy.secrets.redact(&correction));
            }
        }
        None
    }
}

/// What code found out about the answer, for the planner.
fn grounds(answer: &Answer, tables: &[Table]) -> String {
    let mut lines: Vec<_> = answer.citations.iter().map(tell).collect();
    lines.extend(lines.is_empty().then(|| "(none)".into()));
    let figures = &answer.unsupported_figures;
    lines.extend(
        (!figures.is_empty())
            .then(|| format!("Figures that are in no source: {}", figures.join("; "))),
    );
    lines.extend(
        tables
            .iter()
            .map(|table| format!("Code {}", table.summary())),
    );
    lines.extend(answer.data.as_ref().map(|data| {
        format!(
            "The user also gets this data: {}",
            cut(&data.to_string(), 1500)
        )
    }));
    lines.join("\n")
}

fn tell(citation: &Citation) -> String {
    let verdict = match citation.evidence {
        Evidence::Text => "FOUND on",
        Evidence::Derived => "is a CORRECT calculation with figures of",
        Evidence::Pixels => "cannot be checked by code, being from pictures of",
        Evidence::None => "NOT FOUND in the text seen on",
    };
    format!(
        "- {} {verdict} {}",
        quote(&cut(&citation.quote, 500)),
        cut(&one_line(&citation.url), 200)
    )
}
