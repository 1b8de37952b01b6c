//! What a run asks in its live view, and what comes back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::types::write::{HeldWrite, WriteDecision};

/// What a run waits for an answer to: a write to approve, or else a question of the agent's.
#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct OpenQuestion {
    /// It keeps a late answer from being taken for that to the next question.
    pub number: u64,
    pub write: Option<HeldWrite>,
    pub text: Option<String>,
}

/// The answer to the open question.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct QuestionReply {
    /// The question's.
    #[schemars(range(max = u64::MAX))]
    pub number: u64,
    /// For a write. Without it, the write is refused.
    #[serde(default)]
    choice: Choice,
    /// The answer to the agent's question, or words for it on refusing a write.
    #[serde(default)]
    pub words: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Choice {
    Once,
    Always,
    #[default]
    Refuse,
}

impl QuestionReply {
    pub(super) fn decision(self) -> WriteDecision {
        match self.choice {
            Choice::Once => WriteDecision::Approve,
            Choice::Always => WriteDecision::ApproveKind,
            Choice::Refuse => WriteDecision::Refuse(self.words),
        }
    }
}
