//! A stored run, as `runs list` and `runs show` give it.
//!
//! A kind, a status or an entry that a later version wrote is kept as it is.

use std::fmt;

use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::types::journal::JournalEntry;
use crate::types::outcome::Status;

#[derive(Clone, Serialize)]
pub struct Run {
    pub run_id: String,
    pub kind: RunKind,
    pub started: String,
    pub seconds: Option<f64>,
    pub task: String,
    pub start_url: String,
    pub status: RunStatus,
    /// The options that it was given, as flags. One without a value may have held a credential.
    pub flags: Vec<String>,
    pub outcome: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<Entry>,
    /// What a resumed run goes on from.
    #[serde(skip)]
    pub(crate) state: Value,
}

/// Something that happened in a run.
#[derive(Clone, Serialize)]
pub struct Entry {
    /// As it is stored, with its time and with any field that this version does not know.
    #[serde(flatten)]
    pub(crate) stored: Value,
    #[serde(skip)]
    pub event: JournalEntry,
    #[serde(skip)]
    pub(crate) picture: Option<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RunKind {
    /// The agents did it.
    Task,
    Replay,
    /// A client steered it, command by command.
    Session,
    #[serde(untagged)]
    #[strum(default)]
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Running,
    #[serde(untagged)]
    Ended(Status),
    #[serde(untagged)]
    Unknown(String),
}

impl Run {
    pub fn events(&self) -> impl Iterator<Item = &JournalEntry> {
        self.entries.iter().map(|entry| &entry.event)
    }

    pub fn is_done(&self) -> bool {
        self.status == RunStatus::Ended(Status::Done)
    }
}

impl Entry {
    pub(super) fn new(stored: Value, picture: Option<Vec<u8>>) -> Self {
        Self {
            event: JournalEntry::deserialize(&stored).unwrap_or_default(),
            stored,
            picture,
        }
    }
}

impl RunStatus {
    pub(super) fn named(name: &str) -> Self {
        Self::deserialize(Value::from(name)).unwrap_or_else(|_| Self::Unknown(name.into()))
    }
}

impl fmt::Display for RunStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Running => formatter.pad("running"),
            Self::Ended(status) => formatter.pad(&status.name()),
            Self::Unknown(name) => formatter.pad(name),
        }
    }
}

impl ToSql for RunStatus {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        self.to_string().to_sql(parameter)
    }
}

impl FromSql for RunStatus {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str().map(Self::named)
    }
}

impl ToSql for RunKind {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        self.to_string().to_sql(parameter)
    }
}

impl FromSql for RunKind {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str().map(Self::from)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_a_later_version_wrote_is_given_back_as_it_is() {
        for name in ["running", "out_of_budget", "postponed"] {
            let status = RunStatus::named(name);
            assert_eq!(json!(status), name);
            assert_eq!(status.to_string(), name);
        }
        assert_eq!(RunStatus::named("done"), RunStatus::Ended(Status::Done));
        assert_eq!(json!(RunKind::from("follow_up")), "follow_up");

        let stored = json!({ "event": "approved", "by": "a person" });
        let entry = Entry::new(stored.clone(), None);
        assert!(matches!(entry.event, JournalEntry::Unknown));
        assert_eq!(json!(entry), stored);
    }
}
