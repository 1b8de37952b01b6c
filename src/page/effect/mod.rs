//! What an action did: its own report, the notices meanwhile, and how the page changed.
//!
//! An effect is observed, never assumed. It is put into words once, in [`ActionResult::text`],
//! and no code reads those words.

mod change;
mod diff;
pub(crate) mod expected;
mod report;

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

pub(super) use change::PageChange;
pub(super) use diff::{Comparison, pixels_of};
pub(super) use report::Caret;
pub(crate) use report::{ControlName, Report};

use super::refusal::Refusal;
use crate::types::circumstances::Circumstances;
use crate::types::code_report::CodeReport;
use crate::types::event::Phases;
use crate::types::expected_effect::ExpectedEffect;
use crate::types::notice::Notice;
use crate::types::text::quote;
use crate::types::traffic::{SentRequest, Traffic};

pub(super) struct Effect {
    /// What the action itself read back, or why it failed.
    pub(super) outcome: Result<Report, Refusal>,
    pub(super) notices: Vec<Notice>,
    /// None for an action that leaves the page alone.
    pub(super) change: Option<PageChange>,
    /// What it sent that is worth telling whatever else changed.
    pub(super) sent: Traffic,
    /// The text that it has selected. It is empty if it may not be told.
    pub(super) selection: Option<String>,
}

impl Effect {
    /// Whether a change is told, given that other parts are.
    fn adds_to_the_rest(&self, change: &PageChange) -> bool {
        match change {
            PageChange::None(_) => false,
            // A field that asks for suggestions has said enough.
            PageChange::OnlySent(traffic) => {
                self.sent.0.is_empty() && traffic.0.iter().any(SentRequest::is_write)
            }
            _ => !change.opens_dialog(),
        }
    }
}

/// What matters most comes first, since the history cuts an older effect short.
impl fmt::Display for Effect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (urgent, other): (Vec<_>, Vec<_>) =
            self.notices.iter().partition(|notice| notice.is_urgent());
        let dialog = self.change.iter().filter(|change| change.opens_dialog());

        let mut parts = Vec::new();
        parts.extend(self.outcome.as_ref().err().map(ToString::to_string));
        parts.extend(urgent.iter().map(ToString::to_string));
        parts.extend(dialog.map(ToString::to_string));
        let place_of_sent = parts.len();
        parts.extend(self.outcome.as_ref().ok().map(ToString::to_string));
        parts.extend(self.selection.as_deref().map(|text| match text {
            "" => "some text is selected".into(),
            _ => format!("{} is selected", quote(text)),
        }));
        parts.extend(other.iter().map(ToString::to_string));
        let says_more = parts.iter().any(|part| !part.is_empty());
        match &self.change {
            Some(change @ (PageChange::None(_) | PageChange::OnlySent(_))) if !says_more => {
                return change.fmt(formatter);
            }
            Some(change) if self.adds_to_the_rest(change) => parts.push(change.to_string()),
            _ => {}
        }
        if !self.sent.0.is_empty() {
            parts.insert(place_of_sent, format!("it sent {}", self.sent));
        }
        parts.retain(|part| !part.is_empty());
        formatter.write_str(&parts.join("; "))
    }
}

/// What an action learns on its way that holds even if it then fails.
#[derive(Default)]
pub(crate) struct Trace {
    /// A password or a secret went into a field.
    pub typed_password: bool,
    /// The names of the secrets and passwords that were typed.
    pub typed_secrets: Vec<String>,
    /// The whole address that was asked for.
    pub address: Option<String>,
}

pub(crate) struct ActionResult {
    pub(super) effect: Effect,
    /// The effect in words, with secrets masked.
    pub text: String,
    pub trace: Trace,
    /// The marks of the snapshot before are of no use any more.
    pub page_changed: bool,
    /// It may have changed something on the site, as far as its requests and its words show.
    pub wrote: bool,
    /// Equal for equal states of the page.
    pub fingerprint: u64,
    pub phases: Phases,
    /// The part of the effect that a replay can look for again.
    pub expected: ExpectedEffect,
    pub circumstances: Circumstances,
}

impl ActionResult {
    /// Of an action that leaves the page alone. Its outcome must have its secrets masked.
    pub(crate) fn off_page(outcome: Result<Report, Refusal>) -> Self {
        let effect = Effect {
            outcome,
            notices: Vec::new(),
            change: None,
            sent: Traffic::default(),
            selection: None,
        };
        let text = effect.to_string();
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        Self {
            effect,
            text,
            trace: Trace::default(),
            page_changed: false,
            wrote: false,
            fingerprint: hasher.finish(),
            phases: Phases::default(),
            expected: ExpectedEffect::default(),
            circumstances: Circumstances::default(),
        }
    }

    /// The same action, judged a failure after all. The refusal must have its secrets masked.
    pub(crate) fn overruled(self, refusal: Refusal) -> Self {
        let Self { effect, text, .. } = Self::off_page(Err(refusal));
        Self {
            effect,
            text,
            ..self
        }
    }

    pub(crate) fn is_ok(&self) -> bool {
        self.effect.outcome.is_ok()
    }

    pub(crate) fn report(&self) -> Option<&Report> {
        self.effect.outcome.as_ref().ok()
    }

    /// Hands over the report with its data. The result stays a success, with the same text.
    pub(crate) fn take_report(&mut self) -> Option<Report> {
        let report = self.effect.outcome.as_mut().ok()?;
        Some(std::mem::replace(report, Report::Nothing))
    }

    /// What code has to tell, whether it ran to its end or not.
    pub(crate) fn code_report(&self) -> Option<&CodeReport> {
        match &self.effect.outcome {
            Ok(Report::Code(report)) | Err(Refusal::Code(report)) => Some(report),
            _ => None,
        }
    }

    /// Whether the site refused or lost something that it sent to change it.
    pub(crate) fn has_failed_write(&self) -> bool {
        let mut sent = self.effect.sent.0.iter();
        sent.any(|request| request.is_write() && request.has_failed())
    }

    /// What happened besides it. The words of each have yet to be masked.
    pub(crate) fn notices(&self) -> &[Notice] {
        &self.effect.notices
    }

    /// Whether it was not done since something lay over its control.
    pub(crate) fn was_covered(&self) -> bool {
        self.effect.outcome.as_ref().is_err_and(Refusal::is_cover)
    }

    /// Whether it was an assertion, and is false. One that is malformed fails as any action does.
    pub(crate) fn is_unmet(&self) -> bool {
        matches!(self.effect.outcome, Err(Refusal::Unmet(_)))
    }
}
