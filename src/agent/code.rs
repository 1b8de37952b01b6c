//! The web agent's code: its actions are approved as the agent's own, and what it read is evidence.

use async_trait::async_trait;
use serde_json::Value;

use super::Agent;
use super::human::Approval;
use crate::media::document::{Part, Reading};
use crate::runtime::code::{self, CodeHost, Parts, Withheld};
use crate::runtime::perform::{ActionRequest, Performed};
use crate::types::code_report::CodeReport;
use crate::types::error::Result;
use crate::types::journal::{Computation, JournalEntry};
use crate::types::text::cut;

/// In characters: how much of the code, and of the rows that it emitted, is kept.
const LONGEST_SHOWN_CODE: usize = 4_000;
const LONGEST_KEPT_ROWS: usize = 200_000;

#[async_trait]
impl CodeHost for Agent<'_> {
    fn parts(&mut self) -> Parts<'_> {
        Parts {
            session: self.session,
            page: self.page,
            tables: &mut self.tables,
            schema: self.rules.schema.as_deref(),
        }
    }

    async fn perform(&mut self, request: ActionRequest<'_>) -> Result<Result<Performed, Withheld>> {
        if self.human.is_paused() {
            return Ok(Err(Withheld::Paused));
        }
        let action = match self.approval(request.action, request.shown).await {
            Approval::Given(action) => action,
            Approval::Withheld => return Ok(Err(Withheld::Declined)),
            Approval::NoOne(ending) => {
                self.ending_in_code = Some(ending);
                return Ok(Err(Withheld::Declined));
            }
        };
        let done = self.perform_one(request.approved_as(&action)).await?;
        self.save_state(None);
        self.coverage.look_at(self.page.last_snapshot());
        Ok(Ok(done))
    }

    fn add_reading(&mut self, url: &str, text: &str) {
        self.coverage.read_rows(url);
        if !text.is_empty() {
            self.add_source(url, text);
        }
    }
}

impl Agent<'_> {
    pub(super) async fn run_code(
        &mut self,
        request: ActionRequest<'_>,
        source: &str,
    ) -> Result<Performed> {
        self.save_state(None);
        let ledger = self.ledger.clone();
        let done = code::run_code(self, request, source, ledger).await?;
        if let Some(report) = done.result.code_report() {
            self.keep_computation(source, report);
            self.show_once(source, report);
        }
        Ok(done)
    }

    /// Code that has read nothing has computed nothing.
    fn keep_computation(&mut self, source: &str, report: &CodeReport) {
        if !report.has_read {
            return;
        }
        // With a line for each value, the numbers of a list are not read as one.
        let rows = format!("{:#}", Value::from(report.emitted.clone()));
        let returned = format!("{:#}", report.returned);
        let kept = [&returned, &rows].map(|text| cut(text, LONGEST_KEPT_ROWS));
        let computation = Computation {
            url: self.page.url(),
            code: source.into(),
            output: format!("{}\n{}", report.output, kept.join("\n")),
        };
        self.sources.computed.add(&computation);
        self.reporter.record(JournalEntry::Computed(computation));
    }

    /// The next step is shown what the effect has no room for: long output, and code to be mended.
    fn show_once(&mut self, source: &str, report: &CodeReport) {
        let part = |place: &str, text: &str| Part {
            source: "your code".into(),
            place: place.into(),
            text: text.into(),
        };
        let mut parts = Vec::new();
        if report.stop.is_some() {
            parts.push(part("as it ran", &cut(source, LONGEST_SHOWN_CODE)));
        }
        if report.is_output_cut() {
            parts.push(part("its whole output", &report.output));
        }
        if !parts.is_empty() {
            self.memory.code_shown = Some(Reading {
                parts,
                ..Reading::default()
            });
        }
    }
}
