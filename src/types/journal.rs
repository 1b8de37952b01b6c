//! The entries of a run's journal. `--events` prints those that stand for an [`Event`].
//!
//! Their JSON is stored and released: a kind or a field may be added, and none renamed. `event`
//! stays the first key, by which the store finds an entry without parsing it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::types::action::{ActionKey, ActionKind};
use crate::types::circumstances::{Circumstances, GoalCheck};
use crate::types::data::Table;
use crate::types::event::{Event, Subgoal};
use crate::types::record_key::RecordKey;
use crate::types::usage::Tokens;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum JournalEntry {
    Notice {
        text: String,
    },
    Planned {
        subgoals: Vec<Subgoal>,
        /// Why the plan was revised. None for the first.
        trouble: Option<String>,
        ms: u64,
        tokens: Tokens,
    },
    /// The files that the task's words ask for, as the planner read them.
    Wishes(Wishes),
    /// One call of a model. The entry's picture is the one that was sent.
    Request {
        name: String,
        sent: String,
        answered: String,
    },
    Decided {
        step: u32,
        notes: String,
        ms: u64,
        tokens: Tokens,
    },
    Intent(Intent),
    Acted(Acted),
    /// Text that the run has seen, against which quotes are checked.
    Source {
        url: String,
        text: String,
    },
    Table(CopiedTable),
    /// Text that supports a figure but no quote, such as the user's words.
    Figures {
        text: String,
    },
    /// An address whose content a model was shown as pictures.
    Pictured {
        url: String,
    },
    /// A row that code has added to the run's data.
    Emitted {
        url: String,
        row: Value,
    },
    /// The rows that code had emitted were dropped.
    EmittedCleared,
    /// What code made of what it read, which supports a figure as derived.
    Computed(Computation),
    Download(DownloadEntry),
    Placeholders(Placeholders),
    /// What code found to hold of the last page when the task was done.
    Goal {
        checks: Vec<GoalCheck>,
    },
    /// The schema that the run's data has to fit.
    Schema {
        schema: Value,
    },
    /// The run that this one follows up.
    Follows {
        run: String,
        /// The step that opens the page on which that run ended.
        recorded: Value,
    },
    /// The host of the page on which the next action may type a password.
    Typing {
        host: String,
    },
    Checked {
        accepted: bool,
        reason: String,
        ms: u64,
        tokens: Tokens,
    },
    /// `recorded` is the step that opens the page at which the run went on.
    Resumed {
        recorded: Value,
    },
    /// One that this version cannot read. The store keeps its JSON as it is.
    #[default]
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Wishes {
    /// The name of a script's format, or `none`.
    pub script: Option<String>,
    /// A report's extension, or `none`.
    pub report: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CopiedTable {
    pub(crate) table: Table,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Computation {
    pub(crate) url: String,
    pub(crate) code: String,
    pub(crate) output: String,
}

/// What each `${NAME}` means, from this start or resumption of the run on.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Placeholders {
    /// The names of the declared secrets.
    pub(crate) secrets: Vec<String>,
    /// The names in the task that stand for nothing, as in a shell script.
    pub(crate) literal: Vec<String>,
}

/// That a download began, or how it ended. One that has only the first was lost with its process.
#[derive(Clone, Serialize, Deserialize)]
pub struct DownloadEntry {
    /// No other download of the run has it.
    pub(crate) id: String,
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) status: DownloadStatus,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(crate) enum DownloadStatus {
    Begun,
    Saved { path: String },
    Lost,
}

/// An action that is about to be done. One that no [`Acted`] follows may or may not have been.
#[derive(Clone, Serialize, Deserialize)]
pub struct Intent {
    pub(crate) step: u32,
    #[serde(rename = "type")]
    pub(crate) kind: StoredKind,
    /// None for typed text, which may turn out to be a password.
    pub(crate) description: Option<String>,
    /// The step for a recording, with what the listing says of its controls. None as above, and
    /// for an action that only looks.
    pub(crate) recorded: Option<Value>,
    /// There when `recorded` is, but for runs from before this field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) key: Option<ActionKey>,
    /// For an action of code that must not be done twice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) record: Option<RecordKey>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum StoredKind {
    Known(ActionKind),
    /// An action of a later version, of which nothing may be assumed.
    Unknown(String),
}

impl Intent {
    pub(crate) fn is_safe_to_repeat(&self) -> bool {
        matches!(self.kind, StoredKind::Known(kind) if kind.spec().safe_to_repeat)
    }

    /// Whether both are the same action on the same controls.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        match (&self.key, &other.key) {
            (Some(key), Some(other)) => key == other,
            // A run that was stored without keys has only its words.
            _ => self.description == other.description,
        }
    }
}

/// An action that was carried out or refused.
#[derive(Clone, Serialize, Deserialize)]
pub struct Acted {
    pub step: u32,
    pub(crate) action: Value,
    pub description: String,
    pub ok: bool,
    pub effect: String,
    pub by_person: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_code: bool,
    /// For an action of code: it may have changed something on the site.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) wrote: bool,
    pub(crate) ms: u64,
    /// The step for a recording. None for an action that failed, unless it is an assertion that
    /// was false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) recorded: Option<Value>,
    /// There when `recorded` is, but for runs from before this field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) circumstances: Option<Box<Circumstances>>,
}

impl Acted {
    /// Whether it is an `expect` that was checked, true or false.
    pub fn is_assertion(&self) -> bool {
        self.recorded.is_some() && self.kind() == Some(ActionKind::Expect)
    }

    /// None for an action of a later version.
    pub(crate) fn kind(&self) -> Option<ActionKind> {
        ActionKind::deserialize(&self.action["type"]).ok()
    }
}

impl JournalEntry {
    /// None for an event that is only of passing interest.
    pub(crate) fn of(event: &Event) -> Option<Self> {
        let ms = |time: Duration| time.as_millis() as u64;
        Some(match event.clone() {
            Event::Downloading { .. } => return None,
            Event::Notice { text } => Self::Notice { text },
            Event::Planned {
                subgoals,
                trouble,
                cost,
            } => Self::Planned {
                subgoals,
                trouble,
                ms: ms(cost.time),
                tokens: cost.tokens,
            },
            Event::Decided {
                step, notes, cost, ..
            } => Self::Decided {
                step,
                notes,
                ms: ms(cost.time),
                tokens: cost.tokens,
            },
            Event::Acted {
                step,
                action,
                description,
                ok,
                effect,
                phases,
                by_person,
                in_code,
            } => Self::Acted(Acted {
                step,
                action,
                description,
                ok,
                effect,
                by_person,
                in_code,
                wrote: false,
                ms: ms(phases.act + phases.wait + phases.look),
                recorded: None,
                circumstances: None,
            }),
            Event::Checked {
                accepted,
                reason,
                cost,
            } => Self::Checked {
                accepted,
                reason,
                ms: ms(cost.time),
                tokens: cost.tokens,
            },
        })
    }

    pub(crate) fn to_json(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_stored_kind_is_read_and_written_back_as_it_was() {
        for line in include_str!("../../tests/stored/entries-1.jsonl").lines() {
            let entry: JournalEntry = serde_json::from_str(line).unwrap();
            // They were stored without a cost, which is therefore unknown.
            let written = entry.to_json().to_string();
            assert_eq!(written.replace(r#","cost_usd":null"#, ""), line);
        }
    }

    #[test]
    fn an_action_of_a_later_version_is_never_safe_to_repeat() {
        let intent = |kind| json!({ "event": "intent", "step": 1, "type": kind });
        for (kind, safe) in [("scroll", true), ("click", false), ("teleport", false)] {
            let Ok(JournalEntry::Intent(intent)) = JournalEntry::deserialize(intent(kind)) else {
                panic!("{kind} was not read");
            };
            assert_eq!(intent.is_safe_to_repeat(), safe, "{kind}");
        }
    }
}
