//! The steps of a recording, from the journal of a run.
//!
//! An action that failed is no step. One that a crash left in doubt is, unless it was done again.

use serde_json::Value;

use super::meaning::{Done, distil};
use super::placeholders::{names_in, password_number};
use crate::storage::runs::Entry;
use crate::types::journal::{Intent, JournalEntry, Placeholders};

/// These stand for the passwords in addresses, which are masked without being declared.
const ADDRESS_PASSWORDS: [&str; 2] = ["URL_PASSWORD", "PROXY_PASSWORD"];

/// The steps in the entries of a run, in order, from the entry at `first` on. They say what was meant
/// if `by_meaning`, and otherwise just what was done.
pub(crate) fn steps_from(entries: &[Entry], first: usize, by_meaning: bool) -> Vec<Value> {
    let steps = done_from(entries, first);
    match by_meaning {
        true => distil(steps),
        false => steps.into_iter().map(|done| done.step).collect(),
    }
}

fn done_from(entries: &[Entry], first: usize) -> Vec<Done> {
    let bare = |step| Done {
        step,
        circumstances: None,
    };
    let mut steps: Vec<Done> = Vec::new();
    let mut meanings = None;
    for (at, entry) in entries.iter().enumerate() {
        match &entry.event {
            JournalEntry::Placeholders(placeholders) => meanings = Some(placeholders),
            _ if at < first => {}
            JournalEntry::Acted(acted) if let Some(step) = &acted.recorded => {
                let joined = acted.by_person
                    && steps
                        .last_mut()
                        .is_some_and(|last| join_typing(&mut last.step, step));
                if !joined {
                    steps.push(Done {
                        step: mark_literal(step, meanings),
                        circumstances: acted.circumstances.as_deref().cloned(),
                    });
                }
            }
            JournalEntry::Intent(intent) if let Some(step) = &intent.recorded => {
                let later = &entries[at + 1..];
                let cut_short = matches!(conclusion(later), Some(JournalEntry::Resumed { .. }));
                if cut_short && !is_done_again(intent, later) {
                    steps.push(bare(mark_literal(step, meanings)));
                }
            }
            JournalEntry::Resumed { recorded } | JournalEntry::Follows { recorded, .. } => {
                steps.push(bare(recorded.clone()))
            }
            _ => {}
        }
    }
    steps
}

/// Marks a step that typed a `${NAME}` as it is written. A run that was stored without `meanings`
/// cannot tell.
fn mark_literal(step: &Value, meanings: Option<&Placeholders>) -> Value {
    let mut step = step.clone();
    let action = &step["action"];
    let types = action["type"] == "fill" || action["type"] == "type";
    let Some(meanings) = meanings.filter(|_| types) else {
        return step;
    };
    let text = action["text"].as_str().unwrap_or_default();
    let is_among = |names: &[String], name: &str| names.iter().any(|known| known == name);
    let is_text = |name: &str| {
        let may_be_password = password_number(name).is_some() || ADDRESS_PASSWORDS.contains(&name);
        is_among(&meanings.literal, name) || !may_be_password
    };
    // With a secret declared, a name in capitals is either filled in or refused.
    let is_literal = meanings.secrets.is_empty()
        && names_in(text).next().is_some()
        && names_in(text).all(is_text);
    if is_literal {
        step["literal"] = true.into();
    }
    step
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
        return before == more && names_in(more).any(|name| password_number(name).is_some());
    }
    // Keys that spell a name stay apart, or a replay would take them for a secret.
    let joined = format!("{before}{more}");
    if joined.contains("${") {
        return false;
    }
    last["action"]["text"] = joined.into();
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
