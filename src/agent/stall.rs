//! Detects that a run has stopped making progress.
//!
//! Only what was observed counts, never what a model says.

use std::collections::{HashMap, HashSet};

use crate::types::action::{ActionKey, ActionKind};

const REPEATS: u32 = 3;
/// Waiting on an unchanged page is often right.
const REPEATED_WAITS: u32 = 5;
const FAILURES: u32 = 4;
/// Going back through known pages is normal for a while.
const STEPS_WITH_NOTHING_NEW: u32 = 8;

#[derive(derive_more::Display)]
pub(super) enum Stall {
    #[display("{action} was tried {times} times and led to nothing new (last effect: {effect})")]
    Repeats {
        action: String,
        times: u32,
        effect: String,
    },
    #[display("{FAILURES} actions in a row failed (the last, {action}: {effect})")]
    Failures { action: String, effect: String },
    #[display(
        "{STEPS_WITH_NOTHING_NEW} steps in a row showed nothing that had not been seen before"
    )]
    NothingNew,
}

/// An action and what came of it.
pub(super) struct Observed<'a> {
    pub key: ActionKey,
    pub ok: bool,
    /// Of the page afterwards.
    pub fingerprint: u64,
    /// Only for the words of a [`Stall`].
    pub description: &'a str,
    pub effect: &'a str,
}

#[derive(Default)]
pub(super) struct StallDetector {
    /// The fingerprint of every state that the page has been in.
    seen: HashSet<u64>,
    /// How often each action has led to each state since the last new state.
    repeats: HashMap<(ActionKey, u64), u32>,
    failures_in_a_row: u32,
    steps_with_nothing_new: u32,
    step_showed_something_new: bool,
    stall: Option<Stall>,
}

impl StallDetector {
    pub(super) fn add(&mut self, observed: Observed<'_>) {
        // A failed action that changed the page, as by scrolling to a covered control, is no
        // progress.
        if self.seen.insert(observed.fingerprint) && observed.ok {
            self.step_showed_something_new = true;
            self.repeats.clear();
        }
        self.failures_in_a_row = if observed.ok {
            0
        } else {
            self.failures_in_a_row + 1
        };
        let limit = if observed.key.kind == ActionKind::Wait {
            REPEATED_WAITS
        } else {
            REPEATS
        };
        let times = self
            .repeats
            .entry((observed.key, observed.fingerprint))
            .or_default();
        *times += 1;

        let action = observed.description.into();
        let effect = observed.effect.into();
        if *times >= limit {
            self.stall = Some(Stall::Repeats {
                action,
                times: *times,
                effect,
            });
        } else if self.failures_in_a_row >= FAILURES {
            self.stall = Some(Stall::Failures { action, effect });
        }
    }

    /// Ends a step, and says how the run has stalled, if it has.
    pub(super) fn end_step(&mut self) -> Option<Stall> {
        if std::mem::take(&mut self.step_showed_something_new) {
            self.steps_with_nothing_new = 0;
        } else {
            self.steps_with_nothing_new += 1;
        }
        let stale = self.steps_with_nothing_new >= STEPS_WITH_NOTHING_NEW;
        self.stall.take().or(stale.then_some(Stall::NothingNew))
    }

    /// A new plan, or a word from the user, gets a fresh start, though what was seen stays seen.
    pub(super) fn reset(&mut self) {
        *self = Self {
            seen: std::mem::take(&mut self.seen),
            ..Self::default()
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::action::{Action, Number, TargetKey};

    fn click(name: impl ToString) -> ActionKey {
        let target = TargetKey {
            role: "button".into(),
            name: name.to_string(),
            centre: None,
        };
        Action::Click { mark: Number(1) }.key(|_| Some(target.clone()))
    }

    /// The step at which a stall is found. Each has an action, whether it worked, and the page's
    /// fingerprint.
    fn stalls_at(step: impl Fn(u64) -> (ActionKey, bool, u64)) -> Option<usize> {
        let mut stalls = StallDetector::default();
        let at = (0..50).map(step).position(|(key, ok, fingerprint)| {
            stalls.add(Observed {
                key,
                ok,
                fingerprint,
                description: "",
                effect: "",
            });
            stalls.end_step().is_some()
        });
        at.map(|at| at + 1)
    }

    #[test]
    fn finds_repeats_cycles_and_errors() {
        assert_eq!(stalls_at(|_| (click("Pay"), true, 1)), Some(3));
        assert_eq!(stalls_at(|n| (click("Pay"), true, n % 2)), Some(6));
        assert_eq!(stalls_at(|n| (click(n), false, n)), Some(4));
        assert_eq!(stalls_at(|n| (click(n), true, 1)), Some(9));
    }

    #[test]
    fn waiting_may_be_repeated_more_often() {
        let wait = Action::Wait {
            ms: None,
            text: None,
        };
        assert_eq!(stalls_at(|_| (wait.key(|_| None), true, 1)), Some(5));
    }

    #[test]
    fn paging_and_returning_to_a_list_are_progress() {
        assert_eq!(stalls_at(|n| (click("Next"), true, n)), None);
        let open_and_return = |n| match n % 2 {
            0 => (click(n), true, n),
            _ => (Action::Back.key(|_| None), true, 99),
        };
        assert_eq!(stalls_at(open_and_return), None);
    }
}
