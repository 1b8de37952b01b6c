//! What a run reports as it goes.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::Stream;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::types::usage::Tokens;

/// Something that happened in a run. Its texts come from pages and models: escape them before you show them.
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
        Some(match self {
            Self::Notice { text } => text,
            Self::Planned { subgoals, .. } => {
                format!(
                    "Plan: {}",
                    subgoals
                        .iter()
                        .map(|part| part.goal.as_str())
                        .collect::<Vec<_>>()
                        .join("; ")
                )
            }
            Self::Acted {
                description,
                ok,
                effect,
                by_person,
                ..
            } => {
                format!(
                    "{}{description} → {}{effect}",
                    if by_person { "You: " } else { "" },
                    if ok { "" } else { "failed: " }
                )
            }
            Self::Checked {
                accepted, reason, ..
            } => format!(
                "Answer {}: {reason}",
                if accepted { "accepted" } else { "sent back" }
            ),
            _ => return None,
        })
    }

    /// As `--events` and the store have it. None for what is only of passing interest.
    pub(crate) fn to_json(&self) -> Option<Value> {
        let ms = |time: &Duration| time.as_millis() as u64;
        Some(match self {
            Self::Downloading { .. } => return None,
            Self::Notice { text } => json!({ "event": "notice", "text": text }),
            Self::Planned {
                subgoals,
                trouble,
                cost,
            } => {
                json!({ "event": "planned", "subgoals": subgoals, "trouble": trouble, "ms": ms(&cost.time), "tokens": cost.tokens })
            }
            Self::Decided {
                step, notes, cost, ..
            } => {
                json!({ "event": "decided", "step": step, "notes": notes, "ms": ms(&cost.time), "tokens": cost.tokens })
            }
            Self::Acted {
                step,
                action,
                description,
                ok,
                effect,
                phases,
                by_person,
            } => json!({
                "event": "acted", "step": step, "action": action, "description": description, "ok": ok, "effect": effect,
                "by_person": by_person, "ms": ms(&(phases.act + phases.wait + phases.look)),
            }),
            Self::Checked {
                accepted,
                reason,
                cost,
            } => {
                json!({ "event": "checked", "accepted": accepted, "reason": reason, "ms": ms(&cost.time), "tokens": cost.tokens })
            }
        })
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
pub struct Events(mpsc::UnboundedReceiver<Event>);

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

/// Where a run is kept.
pub(crate) trait Record: Send + Sync {
    fn add(&self, entry: Value, picture: Option<Vec<u8>>);
}

/// Sends each event to every listener, and to the run's record if it has one.
#[derive(Clone, Default)]
pub(crate) struct Reporter {
    listeners: Vec<mpsc::UnboundedSender<Event>>,
    pub record: Option<Arc<dyn Record>>,
}

impl Reporter {
    pub(crate) fn listen(&mut self) -> Events {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.listeners.push(sender);
        Events(receiver)
    }

    pub(crate) fn send(&self, event: Event) {
        event
            .to_json()
            .into_iter()
            .for_each(|json| self.keep(|| (json, None)));
        self.tell(&event);
    }

    /// To the listeners alone.
    pub(crate) fn tell(&self, event: &Event) {
        for listener in &self.listeners {
            let _ = listener.send(event.clone());
        }
    }

    /// To the record alone: an entry, and its picture.
    pub(crate) fn keep(&self, entry: impl FnOnce() -> (Value, Option<Vec<u8>>)) {
        if let Some(record) = &self.record {
            let (body, picture) = entry();
            record.add(body, picture);
        }
    }

    pub(crate) fn notice(&self, text: String) {
        self.send(Event::Notice { text });
    }
}
