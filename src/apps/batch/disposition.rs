//! What is to become of a row, by what the store has of it.
//!
//! Everything here waits for the database, so it is called off the async threads.

use serde::Deserialize;

use crate::storage::runs::{Run, RunKind, RunStatus, RunStore};
use crate::types::error::Result;
use crate::types::journal::JournalEntry;
use crate::types::outcome::{Outcome, Status};

/// With no model to look at the site, only the user can say whether it is safe to do again.
const MAY_HAVE_ACTED: &str = "it was cut short after it had begun to act, so it is not repeated: \
    check the site, then start it anew; for a batch, pass --retry, and no --restart";
const FOREIGN: &str = "a newer browse-url stored its run, which is left as it is: upgrade";
const OUTCOME_LOST: &str = "it ended while the disk was full, and its result could not be kept";

pub(in crate::apps) enum Disposition {
    Finished(Box<Outcome>),
    Begin,
    Resume(Box<Run>),
}

/// Whether a run that ended so has more to do.
pub(super) fn is_cut_short(status: Status) -> bool {
    matches!(
        status,
        Status::Interrupted | Status::Failed | Status::OutOfBudget
    )
}

impl Disposition {
    /// `last` is the row's newest run.
    pub(in crate::apps) fn of(last: Option<Run>, store: &RunStore, retry: bool) -> Result<Self> {
        let Some(run) = last else {
            return Ok(Self::Begin);
        };
        let finished = match run.status {
            RunStatus::Ended(status) if !is_cut_short(status) => Some(status),
            RunStatus::Ended(_) | RunStatus::Running | RunStatus::Unknown(_) => None,
        };
        let stored = run.outcome.as_ref();
        let outcome = stored.and_then(|outcome| Outcome::deserialize(outcome).ok());
        Ok(match (finished, outcome) {
            (Some(status), Some(outcome)) if status == Status::Done || !retry => {
                Self::Finished(outcome.into())
            }
            _ if store.is_foreign(&run) => Self::left_as(run, Status::NeedsInput, FOREIGN),
            (Some(status), None) if status == Status::Done || !retry => {
                Self::left_as(run, status, OUTCOME_LOST)
            }
            (None, _) if run.kind == RunKind::Task => Self::Resume(run.into()),
            _ if retry || !may_have_acted(&run, store)? => Self::Begin,
            _ => Self::left_as(run, Status::NeedsInput, MAY_HAVE_ACTED),
        })
    }

    fn left_as(run: Run, status: Status, why: &str) -> Self {
        let outcome = Outcome {
            run_id: run.run_id,
            ..Outcome::with_status(status, why.into())
        };
        Self::Finished(outcome.into())
    }
}

/// An entry that cannot be read may be an intent too.
fn may_have_acted(run: &Run, store: &RunStore) -> Result<bool> {
    let run = store.load(&run.run_id, false)?;
    Ok(run.events().any(|event| match event {
        JournalEntry::Intent(intent) => !intent.is_safe_to_repeat(),
        other => matches!(other, JournalEntry::Unknown),
    }))
}
