//! How a run ended, in the form that `--json` prints.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::Serialize;
use serde_json::Value;

use crate::error::Error;
use crate::llm::Tokens;

/// The result of a run. Only with [`Status::Done`] is `answer` an answer; otherwise it is what was noted on the way.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// Names this run. Later ones sort after earlier ones.
    pub run_id: String,
    /// How it ended.
    pub status: Status,
    /// The answer, or what was found before the run ended.
    pub answer: Option<String>,
    /// Structured data that the web agent gave with its answer.
    pub data: Option<Value>,
    /// The passages that the answer rests on.
    pub citations: Vec<Citation>,
    /// The address of the last page.
    pub final_url: Option<String>,
    /// How many decisions the web agent made.
    pub steps: u32,
    /// How often the plan was revised.
    pub replans: u32,
    /// The tokens used.
    pub usage: Usage,
    /// The files that were downloaded.
    pub downloads: Vec<PathBuf>,
    /// Why the run is not done; None if it is.
    pub error: Option<Problem>,
}

/// The ways in which a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// The web agent answered, and the planner accepted the answer.
    Done,
    /// The agents found no way to do the task.
    GaveUp,
    /// The run made no progress, and new plans did not help.
    Stalled,
    /// The steps, the tokens or the time ran out.
    OutOfBudget,
    /// The task needs something that only the user can tell.
    NeedsInput,
    /// The task needs a sign-in that the agent has no means to make.
    NeedsLogin,
    /// The planner did not accept the answer.
    CheckFailed,
    /// The browser or the model failed.
    Failed,
    /// The run was cancelled.
    Interrupted,
}

impl Status {
    /// Its name in JSON, such as `out_of_budget`.
    pub fn name(self) -> String {
        serde_json::to_value(self).ok().and_then(|name| name.as_str().map(String::from)).unwrap_or_default()
    }
}

/// Why a run is not done.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// [`Error::kind`] for a failed run, and otherwise the status's name.
    pub kind: String,
    /// The cause and, where there is one, the fix.
    pub message: String,
}

/// A passage that an answer rests on.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Citation {
    /// The page that it is said to be from.
    pub url: String,
    /// Its words.
    pub quote: String,
    /// True only if code found these words on that page during the run.
    pub verified: bool,
    /// What supports it.
    pub evidence: Evidence,
}

/// What supports a citation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Evidence {
    /// The words are in the page's text.
    Text,
    /// Nothing that code could check.
    None,
}

/// The tokens of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// Of both agents.
    #[serde(flatten)]
    pub total: Tokens,
    /// Of the planner.
    pub planner: Tokens,
    /// Of the web agent.
    pub web_agent: Tokens,
}

impl Outcome {
    /// The outcome of a run that ended before its first step.
    pub(crate) fn unstarted(status: Status, kind: &str, message: String) -> Self {
        let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        Self {
            run_id: format!("{seconds:011x}-{:06x}", fastrand::u32(..1 << 24)),
            status,
            answer: None,
            data: None,
            citations: Vec::new(),
            final_url: None,
            steps: 0,
            replans: 0,
            usage: Usage::default(),
            downloads: Vec::new(),
            error: Some(Problem { kind: kind.into(), message }),
        }
    }
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        Self::unstarted(Status::Failed, error.kind(), error.to_string())
    }
}
