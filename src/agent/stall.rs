//! Detects that a run has stopped making progress. Only what was observed counts, never what a model says.

use std::collections::{HashMap, HashSet};

const REPEATS: u32 = 3;
/// Waiting on an unchanged page is often right.
const REPEATED_WAITS: u32 = 5;
const FAILURES: u32 = 4;
/// Going back through known pages is normal for a while.
const STEPS_WITH_NOTHING_NEW: u32 = 8;

#[derive(Default)]
pub(super) struct Stalls {
    /// Every state that the page has been in.
    seen: HashSet<u64>,
    /// How often each action has led to each state since the last new state.
    repeats: HashMap<(String, u64), u32>,
    failures: u32,
    stale_steps: u32,
    fresh: bool,
    found: Option<String>,
}

impl Stalls {
    /// Takes in an action, in words, with the state that it led to.
    pub(super) fn acted(&mut self, action: &str, effect: &str, ok: bool, state: u64) {
        // A failed action that changed the page, as by scrolling to a covered control, is no progress.
        if self.seen.insert(state) && ok {
            self.fresh = true;
            self.repeats.clear();
        }
        self.failures = if ok { 0 } else { self.failures + 1 };
        let count = self.repeats.entry((action.into(), state)).or_default();
        *count += 1;
        if *count
            >= if action.starts_with("wait") {
                REPEATED_WAITS
            } else {
                REPEATS
            }
        {
            self.found = Some(format!(
                "{action} was tried {count} times and led to nothing new (last effect: {effect})"
            ));
        } else if self.failures >= FAILURES {
            self.found = Some(format!(
                "{FAILURES} actions in a row failed (the last, {action}: {effect})"
            ));
        }
    }

    /// Ends a step, and says how the run has stalled, if it has.
    pub(super) fn end_step(&mut self) -> Option<String> {
        self.stale_steps = if std::mem::take(&mut self.fresh) {
            0
        } else {
            self.stale_steps + 1
        };
        let stale = || {
            format!(
                "{STEPS_WITH_NOTHING_NEW} steps in a row showed nothing that had not been seen before"
            )
        };
        self.found
            .take()
            .or_else(|| (self.stale_steps >= STEPS_WITH_NOTHING_NEW).then(stale))
    }

    /// A new plan gets a fresh start, though what was seen stays seen.
    pub(super) fn forgive(&mut self) {
        *self = Self {
            seen: std::mem::take(&mut self.seen),
            ..Self::default()
        };
    }
}

#[cfg(test)]
mod tests {
    use super::Stalls;

    /// The step at which a stall is found.
    fn stalls_at(steps: impl IntoIterator<Item = (String, bool, u64)>) -> Option<usize> {
        let mut stalls = Stalls::default();
        let at = steps.into_iter().position(|(action, ok, state)| {
            stalls.acted(&action, "", ok, state);
            stalls.end_step().is_some()
        });
        at.map(|at| at + 1)
    }

    #[test]
    fn finds_repeats_cycles_and_errors() {
        assert_eq!(
            stalls_at((0..50).map(|_| ("click".into(), true, 1))),
            Some(3)
        );
        assert_eq!(
            stalls_at((0..50).map(|n| ("click".into(), true, n % 2))),
            Some(6)
        );
        assert_eq!(
            stalls_at((0..50).map(|n| (format!("click {n}"), false, n))),
            Some(4)
        );
        assert_eq!(
            stalls_at((0..50).map(|n| (format!("click {n}"), true, 1))),
            Some(9)
        );
    }

    #[test]
    fn paging_and_returning_to_a_list_are_progress() {
        assert_eq!(
            stalls_at((0..50).map(|n| ("click Next".into(), true, n))),
            None
        );
        assert_eq!(
            stalls_at((0..50).map(|n| if n % 2 == 0 {
                (format!("click {n}"), true, n)
            } else {
                ("back".into(), true, 99)
            })),
            None
        );
    }
}
