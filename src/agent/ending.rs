//! How a run ends, and the part of its outcome that needs no model.

use crate::page::Page;
use crate::runtime::browser_session::BrowserSession;
use crate::types::data::{self, Schema, Table};
use crate::types::error::Result;
use crate::types::outcome::{Outcome, Status};

pub(crate) struct Ending {
    pub status: Status,
    /// Empty for [`Status::Done`].
    pub reason: String,
}

impl Ending {
    pub(crate) fn new(status: Status, reason: impl Into<String>) -> Self {
        Self {
            status,
            reason: reason.into(),
        }
    }

    /// If a write has found nobody to approve it.
    pub(crate) fn for_want_of_approval(session: &BrowserSession) -> Option<Self> {
        let reason = session.policy.writes.unanswered()?;
        Some(Self::new(Status::NeedsInput, reason))
    }

    pub(crate) fn done() -> Self {
        Self::new(Status::Done, "")
    }
}

impl Outcome {
    /// What is known without a model: the ending, the page, the downloads and the copied rows.
    pub(crate) fn at_the_end(
        ending: Result<Ending>,
        page: &Page,
        tables: &[Table],
        schema: Option<&Schema>,
    ) -> Self {
        let mut outcome = match ending {
            Ok(ending) => Self::with_status(ending.status, ending.reason),
            Err(error) => Self::failed(&error),
        };
        if outcome.status == Status::Done {
            outcome.error = None;
        }
        if let Some(problem) = &mut outcome.error {
            problem.message = page.redact(&problem.message);
            let may_be_the_cause = !matches!(outcome.status, Status::Failed | Status::Interrupted);
            if let Some(wall) = page.last_snapshot().wall.filter(|_| may_be_the_cause) {
                let cause = problem.message.trim_end_matches('.');
                problem.message = format!("{cause}; {}", wall.advice());
            }
        }
        let mut tables = tables.to_vec();
        if let Some(table) = page.interrupted_table() {
            data::add_table(&mut tables, table);
        }
        match (data::assemble(None, &tables, schema), schema) {
            (Some(data), Some(schema)) if schema.violations(&data, "").is_some() => {
                outcome.misfit_data = Some(data)
            }
            (data, _) => outcome.data = data,
        }
        outcome.extractions = tables.iter().map(|table| table.report.clone()).collect();
        outcome.final_url = Some(page.url());
        outcome.downloads = page.files().downloads.clone();
        outcome
    }
}
