//! What a run reports as it goes, to whoever listens.
//!
//! All of it is public. Secrets are masked before an event is made.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::Stream;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::types::usage::Tokens;

/// Something that happened in a run. Its texts come from pages and models: escape them before you
/// show them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// Something that a person watching would want to know, such as a retry.
    #[non_exhaustive]
    Notice {
        /// One sentence.
        text: String,
    },
    /// A model's file is being downloaded.
    #[non_exhaustive]
    Downloading {
        /// The file's name.
        name: String,
        /// Bytes so far.
        done: u64,
        /// Bytes in all, if known.
        total: Option<u64>,
    },
    /// The planner wrote or revised the plan.
    #[non_exhaustive]
    Planned {
        /// The new plan.
        subgoals: Vec<Subgoal>,
        /// Why the last plan was given up; None for the first.
        trouble: Option<String>,
        /// What the call took.
        cost: Cost,
    },
    /// The web agent chose its next actions.
    #[non_exhaustive]
    Decided {
        /// The step's number, from 1.
        step: u32,
        /// Its notes so far.
        notes: String,
        /// The time spent drawing the marks and encoding the picture.
        drawing: Duration,
        /// What the call took.
        cost: Cost,
    },
    /// An action was carried out or refused.
    #[non_exhaustive]
    Acted {
        /// The step's number.
        step: u32,
        /// The action's JSON.
        action: Value,
        /// The action in words, with names in place of numbers.
        description: String,
        /// Whether it was carried out.
        ok: bool,
        /// What was observed afterwards.
        effect: String,
        /// Where its time went.
        phases: Phases,
        /// Whether a person did it, who had stepped in.
        by_person: bool,
        /// Whether code did it. The `run_code` action itself follows, when the code has ended.
        in_code: bool,
    },
    /// The planner checked an answer.
    #[non_exhaustive]
    Checked {
        /// Whether the answer stands.
        accepted: bool,
        /// The planner's reason.
        reason: String,
        /// What the call took.
        cost: Cost,
    },
}

impl Event {
    /// In words, for someone who follows the run from elsewhere.
    pub(crate) fn line(self) -> Option<String> {
        match self {
            Self::Notice { text } => Some(text),
            Self::Planned { subgoals, .. } => {
                let goals: Vec<_> = subgoals.iter().map(|part| part.goal.as_str()).collect();
                Some(format!("Plan: {}", goals.join("; ")))
            }
            Self::Acted {
                description,
                ok,
                effect,
                by_person,
                in_code,
                ..
            } => {
                let who = match (by_person, in_code) {
                    (true, _) => "You: ",
                    (false, true) => "Code: ",
                    (false, false) => "",
                };
                let verdict = if ok { "" } else { "failed: " };
                Some(format!("{who}{description} → {verdict}{effect}"))
            }
            Self::Checked {
                accepted, reason, ..
            } => {
                let verdict = if accepted { "accepted" } else { "sent back" };
                Some(format!("Answer {verdict}: {reason}"))
            }
            Self::Downloading { .. } | Self::Decided { .. } => None,
        }
    }
}

/// One part of a plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Subgoal {
    /// What is to be reached.
    pub goal: String,
    /// What a page will show once it is reached.
    pub evidence: String,
}

/// What a question to a model took, retries included.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Cost {
    /// The time until the answer.
    pub time: Duration,
    /// The tokens used.
    pub tokens: Tokens,
}

/// Where an action's time went.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Phases {
    /// Checking the control, sending input and reading it back.
    pub act: Duration,
    /// Waiting for what it caused.
    pub wait: Duration,
    /// Probing the page and taking the screenshot.
    pub look: Duration,
}

/// The events of one run, in order. The stream ends when the run does.
#[derive(Debug)]
pub struct Events(pub(super) mpsc::UnboundedReceiver<Event>);

impl Events {
    /// The next event, or None once the run has ended.
    pub async fn recv(&mut self) -> Option<Event> {
        self.0.recv().await
    }
}

impl Stream for Events {
    type Item = Event;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Event>> {
        self.0.poll_recv(context)
    }
}
