//! The checks that an answer passes before the user gets it: its quotes, the schema, the user's
//! own, and the planner's.
//!
//! They come in that order, so that no model is paid to check what code can refuse.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::briefing::Briefing;
use super::{Agent, Ending, evidence, planner};
use crate::types::action::Quote;
use crate::types::data::{self, Table};
use crate::types::error::Result;
use crate::types::event::{Cost, Event};
use crate::types::outcome::{Answer, Citation, Evidence, Status};
use crate::types::text::{cut, one_line, quote};

/// How often an answer may be sent back.
const MOST_REJECTIONS: u32 = 2;
const LONGEST_USER_CHECK: Duration = Duration::from_secs(600);
const WRITTEN_AHEAD: &str = "\nThe agent wrote this BEFORE the last step's actions ran, and has not seen \
    their result. Accept only if their effects or the last page show each thing that it claims.";
const QUOTE_ADVICE: &str = "Copy each quote exactly from its page, or leave it out, and correct \
    the answer if it rested on it";

/// A check of the user's own. Its error is the correction.
pub(crate) type AnswerCheck =
    Arc<dyn Fn(Answer) -> BoxFuture<'static, Result<(), String>> + Send + Sync>;

/// The arguments of `done`.
pub(super) struct Proposal {
    pub text: String,
    pub quotes: Vec<Quote>,
    pub data: Option<Value>,
    /// It was written before the last actions were done.
    pub is_ahead: bool,
}

struct Rejection {
    judge: Judge,
    reason: String,
    cost: Cost,
}

#[derive(derive_more::Display)]
enum Judge {
    #[display("code")]
    Code,
    #[display("the user's check")]
    User,
    #[display("the planner")]
    Planner,
}

impl Rejection {
    /// One that took no model.
    fn by(judge: Judge, reason: String) -> Self {
        Self {
            judge,
            reason,
            cost: Cost::default(),
        }
    }
}

impl Agent<'_> {
    pub(super) async fn check(&mut self, proposal: Proposal) -> Result<Option<Ending>> {
        self.page.finish_downloads().await;
        let briefing = self.brief().await?;
        let is_ahead = proposal.is_ahead;
        let mut answer = self.weigh(proposal);
        if is_ahead {
            return self.check_ahead(answer, briefing).await;
        }
        // Quotes are sent back once, and that does not count as a rejection.
        if let Some(rejection) = check_quotes(&answer)
            && self.budget_spent().is_none()
            && !self.progress.quotes_sent_back
        {
            self.progress.quotes_sent_back = true;
            self.send_back(&answer, &rejection);
            return Ok(None);
        }
        let ending = match self.judge(&mut answer, briefing, "").await? {
            None => Some(Ending::done()),
            Some(rejection) => {
                self.send_back(&answer, &rejection);
                self.progress.rejections += 1;
                let is_last =
                    self.progress.rejections > MOST_REJECTIONS || self.budget_spent().is_some();
                let reason = format!("the answer was not accepted: {}", rejection.reason);
                is_last.then(|| Ending::new(Status::CheckFailed, reason))
            }
        };
        self.offered = Some(answer);
        Ok(ending)
    }

    /// An answer that was written ahead saves a step if it stands. If not, the web agent takes that
    /// step, and nothing is held against it.
    async fn check_ahead(
        &mut self,
        mut answer: Answer,
        briefing: Briefing,
    ) -> Result<Option<Ending>> {
        answer
            .citations
            .retain(|citation| citation.evidence != Evidence::None);
        match self.judge(&mut answer, briefing, WRITTEN_AHEAD).await? {
            None => {
                self.offered = Some(answer);
                Ok(Some(Ending::done()))
            }
            Some(rejection) => {
                self.send_back(&answer, &rejection);
                Ok(None)
            }
        }
    }

    /// The answer with the copied rows in its data, and with what supports it.
    fn weigh(&self, proposal: Proposal) -> Answer {
        let written = proposal.data.and_then(|data| self.parse_data(data));
        // With spaces, the numbers of a list are not read as one.
        let data_text = written
            .as_ref()
            .map(|data| data.to_string().replace(',', ", "));
        let claims = format!("{}\n{}", proposal.text, data_text.unwrap_or_default());
        let support = evidence::weigh(&claims, proposal.quotes, &self.sources, &self.tables);
        Answer {
            text: proposal.text,
            data: data::assemble(written, &self.tables, self.rules.schema.as_deref()),
            citations: support.citations,
            unsupported_figures: support.unsupported_figures,
        }
    }

    /// A strict reply can hold free JSON only as text.
    fn parse_data(&self, written: Value) -> Option<Value> {
        match written.as_str().map(str::trim) {
            _ if self.rules.schema.is_none() => Some(written),
            Some("") => None,
            Some(json) => Some(serde_json::from_str(json).unwrap_or(written)),
            None => Some(written),
        }
    }

    /// None if the answer stands. Data that does not fit the schema is taken out of it.
    async fn judge(
        &mut self,
        answer: &mut Answer,
        briefing: Briefing,
        caveat: &str,
    ) -> Result<Option<Rejection>> {
        if let Some(schema) = &self.rules.schema
            && let Some(faults) =
                schema.violations(answer.data.as_ref().unwrap_or(&Value::Null), "")
        {
            answer.data = None;
            return Ok(Some(Rejection::by(
                Judge::Code,
                format!("the data does not fit the schema: {faults}"),
            )));
        }
        if let Some(correction) = self.run_user_checks(answer).await {
            return Ok(Some(Rejection::by(Judge::User, correction)));
        }
        let text = cut(&answer.text, 20_000);
        let grounds = grounds(answer, &self.tables) + self.coverage.gaps().as_str() + caveat;
        let takes_notes = self.rules.site_notes.is_some();
        let (check, cost) = planner::check(
            &mut self.callers.planner,
            briefing,
            &text,
            &grounds,
            takes_notes,
        )
        .await?;
        if !check.accept {
            return Ok(Some(Rejection {
                judge: Judge::Planner,
                reason: check.reason,
                cost,
            }));
        }
        self.hindsight = check.hindsight;
        self.reporter.send(Event::Checked {
            accepted: true,
            reason: check.reason,
            cost,
        });
        Ok(None)
    }

    /// Returns the first correction.
    async fn run_user_checks(&self, answer: &Answer) -> Option<String> {
        for check in &self.rules.checks {
            match tokio::time::timeout(LONGEST_USER_CHECK, check(answer.clone())).await {
                Ok(Ok(())) => {}
                Ok(Err(correction)) => return Some(self.page.redact(&correction)),
                Err(_) => return Some("the check took more than 10 minutes".into()),
            }
        }
        None
    }

    fn send_back(
        &mut self,
        answer: &Answer,
        Rejection {
            judge,
            reason,
            cost,
        }: &Rejection,
    ) {
        self.reporter.send(Event::Checked {
            accepted: false,
            reason: reason.clone(),
            cost: *cost,
        });
        let text = quote(&cut(&answer.text, 300));
        self.remember(&format!("done {text} -> SENT BACK by {judge}: {reason}"));
    }
}

fn check_quotes(answer: &Answer) -> Option<Rejection> {
    let unfound = answer
        .citations
        .iter()
        .filter(|citation| citation.evidence == Evidence::None);
    let lines: Vec<_> = unfound.map(describe).collect();
    if lines.is_empty() {
        return None;
    }
    Some(Rejection::by(
        Judge::Code,
        format!("{} {QUOTE_ADVICE}", lines.join(" ")),
    ))
}

/// What code found out about the answer, for the planner.
fn grounds(answer: &Answer, tables: &[Table]) -> String {
    let mut lines: Vec<_> = answer.citations.iter().map(describe).collect();
    if lines.is_empty() {
        lines.push("(none)".into());
    }
    if !answer.unsupported_figures.is_empty() {
        lines.push(format!(
            "Figures that are in no source: {}",
            answer.unsupported_figures.join("; ")
        ));
    }
    for table in tables {
        lines.push(format!("Code {}", table.summary()));
    }
    if let Some(data) = &answer.data {
        lines.push(format!(
            "The user also gets this data: {}",
            cut(&data.to_string(), 1500)
        ));
    }
    lines.join("\n")
}

fn describe(citation: &Citation) -> String {
    let verdict = match citation.evidence {
        Evidence::Text => "FOUND on",
        Evidence::Derived => "is a CORRECT calculation, or the output of code, with figures of",
        Evidence::Pixels => "cannot be checked by code, being from pictures of",
        Evidence::None => "NOT FOUND in the text seen on",
    };
    let context = citation
        .context
        .as_ref()
        .filter(|context| context.len() > citation.quote.len() + 1);
    let context = context.map(|context| format!(", in {}", quote(&cut(context, 700))));
    format!(
        "- {} {verdict} {}{}",
        quote(&cut(&citation.quote, 500)),
        cut(&one_line(&citation.url), 200),
        context.unwrap_or_default()
    )
}
