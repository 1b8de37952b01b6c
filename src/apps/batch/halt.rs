//! Telling a row's own failure from one that every row would meet.

use crate::types::error::{ErrorKind, ModelErrorKind};
use crate::types::outcome::{Outcome, Problem};

/// After so many suspect failures on end, the cause is taken to be common to all rows.
const LONGEST_STREAK: usize = 3;

/// How the work on a row ended.
pub(super) struct Worked {
    pub outcome: Outcome,
    /// None of the browsers that it tried could be opened.
    pub had_no_browser: bool,
    pub failed_before: bool,
}

impl From<Outcome> for Worked {
    fn from(outcome: Outcome) -> Self {
        Self {
            outcome,
            had_no_browser: false,
            failed_before: false,
        }
    }
}

/// Whose fault a failure is.
enum Fault {
    /// That of this row, if there is any.
    Row,
    /// A provider that is down looks the same as one that chokes on this row's page.
    Suspect,
    Common,
}

impl Fault {
    fn of(worked: &Worked) -> Self {
        if worked.had_no_browser {
            return Self::Common;
        }
        let problem = worked.outcome.error.as_ref();
        match problem.and_then(Problem::error_kind) {
            // All rows use the same programs, and the same store, profile and folders.
            Some(ErrorKind::Missing | ErrorKind::File) => Self::Common,
            Some(ErrorKind::Model) => worked.outcome.model_error.map_or(Self::Row, Self::of_model),
            Some(ErrorKind::Input | ErrorKind::Browser) | None => Self::Row,
        }
    }

    fn of_model(kind: ModelErrorKind) -> Self {
        use ModelErrorKind as Kind;
        match kind {
            Kind::Key | Kind::Billing | Kind::UnknownModel | Kind::NoImages => Self::Common,
            Kind::Busy | Kind::Unreachable | Kind::Other => Self::Suspect,
            Kind::Refused | Kind::CutOff | Kind::BadReply => Self::Row,
        }
    }
}

/// Watches the rows as they end.
#[derive(Default)]
pub(super) struct CircuitBreaker {
    streak: usize,
}

impl CircuitBreaker {
    /// Whether this failure is one that stops the batch.
    pub(super) fn trips_on(&mut self, worked: &Worked) -> bool {
        match Fault::of(worked) {
            Fault::Common => true,
            // A few rows that always fail would otherwise stop the batch each time it goes on.
            Fault::Suspect if worked.failed_before => false,
            Fault::Suspect => {
                self.streak += 1;
                self.streak >= LONGEST_STREAK
            }
            Fault::Row => {
                self.streak = 0;
                false
            }
        }
    }
}
