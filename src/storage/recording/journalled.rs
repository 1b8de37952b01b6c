//! The steps of a recording, from the journal of a run.
//!
//! An action that failed is no step. One that a crash left in doubt is, unless it was done again.

use serde_json::Value;

use crate::storage::runs::Entry;
use crate::types::journal::{Intent, JournalEntry};

/// The steps in the entries of a run, in order.
pub(crate) fn steps_in(entries: &[Entry]) -> Vec<Value> {
    let mut steps = Vec::new();
    for (at, entry) in entries.iter().enumerate() {
        match &entry.event {
            JournalEntry::Acted(acted) if let Some(step) = &acted.recorded => {
                let joined =
                    acted.by_person && steps.last_mut().is_some_and(|last| join_typing(last, step));
                if !joined {
                    steps.push(step.clone());
                }
            }
            JournalEntry::Intent(intent) if let Some(step) = &intent.recorded => {
                let later = &entries[at + 1..];
                let cut_short = matches!(conclusion(later), Some(JournalEntry::Resumed { .. }));
                if cut_short && !is_done_again(intent, later) {
                    steps.push(step.clone());
                }
            }
            JournalEntry::Resumed { recorded } => steps.push(recorded.clone()),
            _ => {}
        }
    }
    steps
}

/// The entry that shows what became of the intent just before these.
fn conclusion(later: &[Entry]) -> Option<&JournalEntry> {
    let mut events = later.iter().map(|entry| &entry.event);
    events.find(|event| {
        matches!(
            event,
            JournalEntry::Intent(_) | JournalEntry::Acted(_) | JournalEntry::Resumed { .. }
        )
    })
}

fn is_done_again(intent: &Intent, later: &[Entry]) -> bool {
    later.iter().enumerate().any(|(at, entry)| {
        matches!(&entry.event, JournalEntry::Intent(again) if again.is_same_as(intent))
            && matches!(conclusion(&later[at + 1..]), Some(JournalEntry::Acted(acted)) if acted.ok)
    })
}

/// A person's keys come one by one, and make one step. False if these two are not such keys.
fn join_typing(last: &mut Value, next: &Value) -> bool {
    let (Some(before), Some(more)) = (typed_text(last), typed_text(next)) else {
        return false;
    };
    // Each key of a password is recorded as the password's name.
    if before.contains("${") || more.contains("${") {
        return before == more;
    }
    last["action"]["text"] = format!("{before}{more}").into();
    true
}

fn typed_text(step: &Value) -> Option<&str> {
    let action = &step["action"];
    if action["type"] == "type" {
        action["text"].as_str()
    } else {
        None
    }
}
