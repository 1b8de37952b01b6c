//! How a run ended, in the form that `--json` prints.
//!
//! All of it is public and stored: a field may be added, and none renamed or taken out.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::types::data::Extraction;
use crate::types::error::{Error, ErrorKind, ModelErrorKind};
use crate::types::usage::Usage;

/// The result of a run. Only with [`Status::Done`] is `answer` an answer; otherwise it is what was
/// noted on the way.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Outcome {
    /// Names this run. Later ones sort after earlier ones.
    pub run_id: String,
    /// How it ended.
    pub status: Status,
    /// The answer, or what was found before the run ended.
    pub answer: Option<String>,
    /// The rows that were copied, with what the web agent added. With a schema, it fits that
    /// schema or is None.
    pub data: Option<Value>,
    /// The passages that the answer rests on.
    pub citations: Vec<Citation>,
    /// The answer's figures that are in no source, and that no checked calculation gives.
    pub unsupported_figures: Vec<String>,
    /// How each extraction behind `data` went.
    pub extractions: Vec<Extraction>,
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
    /// How the model failed, if that ended the run. It is neither printed nor stored.
    #[serde(skip)]
    pub(crate) model_error: Option<ModelErrorKind>,
    /// The rows that were copied, if they are not `data` since they do not fit the schema. It is
    /// neither printed nor stored.
    #[serde(skip)]
    pub(crate) misfit_data: Option<Value>,
}

/// An answer that the web agent offers, as a [check of your own](crate::Job::check) gets it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// Its words.
    pub text: String,
    /// As [`Outcome::data`]. It fits the schema, if there is one.
    pub data: Option<Value>,
    /// As [`Outcome::citations`].
    pub citations: Vec<Citation>,
    /// As [`Outcome::unsupported_figures`].
    pub unsupported_figures: Vec<String>,
}

/// The ways in which a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
    /// The answer was not accepted, or an assertion was false.
    CheckFailed,
    /// The browser or the model failed.
    Failed,
    /// The run was cancelled.
    Interrupted,
}

impl Status {
    /// Its name in JSON, such as `out_of_budget`.
    pub fn name(self) -> String {
        serde_json::to_value(self)
            .ok()
            .and_then(|name| name.as_str().map(String::from))
            .unwrap_or_default()
    }
}

/// Why a run is not done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Problem {
    /// [`Error::kind`] for a failed run, and otherwise the status's name.
    pub kind: String,
    /// The cause and, where there is one, the fix.
    pub message: String,
}

impl Problem {
    /// None unless the run failed with an error.
    pub(crate) fn error_kind(&self) -> Option<ErrorKind> {
        self.kind.parse().ok()
    }
}

/// A passage that an answer rests on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Citation {
    /// The page that it is said to be from.
    pub url: String,
    /// Its words.
    pub quote: String,
    /// True only if code found these words on that page during the run, or did the calculation
    /// again.
    pub verified: bool,
    /// What supports it.
    pub evidence: Evidence,
    /// The sentence that the words are a part of, if they were found on the page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// An address that opens the page at the words, if they were found on a web page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
}

/// What supports a citation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Evidence {
    /// The words are in the page's text.
    Text,
    /// Nothing that code could check.
    None,
    /// It is a calculation, with figures that the run saw.
    Derived,
    /// It is from a video, a scan or a canvas, which only a model can read.
    Pixels,
}

/// The time comes first, so that ids sort by it.
pub(crate) fn new_run_id() -> String {
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    format!("{:011x}-{:06x}", now.as_millis(), fastrand::u32(..1 << 24))
}

impl Outcome {
    /// `data` as the type that was given to [`Job::schema_of`](crate::Job::schema_of).
    ///
    /// # Errors
    /// If there is no data, or it is not of that type.
    pub fn data_as<T: serde::de::DeserializeOwned>(&self) -> Result<T, Error> {
        let why = self
            .error
            .as_ref()
            .map_or("the run gave none", |problem| &problem.message);
        let data = self
            .data
            .as_ref()
            .ok_or_else(|| Error::Input(format!("there is no data: {why}")))?;
        T::deserialize(data)
            .map_err(|why| Error::Input(format!("the data is not of that type: {why}")))
    }

    /// The outcome of a run that ended, without an error, before its first step.
    pub(crate) fn with_status(status: Status, message: String) -> Self {
        Self::empty(status, &status.name(), message)
    }

    /// What is known of a run that has not ended. Its status means nothing.
    pub(crate) fn pending(run_id: &str) -> Self {
        Self {
            run_id: run_id.into(),
            error: None,
            ..Self::empty(Status::Interrupted, "", String::new())
        }
    }

    fn empty(status: Status, kind: &str, message: String) -> Self {
        Self {
            run_id: new_run_id(),
            status,
            answer: None,
            data: None,
            citations: Vec::new(),
            unsupported_figures: Vec::new(),
            extractions: Vec::new(),
            final_url: None,
            steps: 0,
            replans: 0,
            usage: Usage::default(),
            downloads: Vec::new(),
            error: Some(Problem {
                kind: kind.into(),
                message,
            }),
            model_error: None,
            misfit_data: None,
        }
    }

    pub(crate) fn failed(error: &Error) -> Self {
        let mut outcome = Self::empty(Status::Failed, error.kind(), error.to_string());
        if let Error::Model(failure) = error {
            outcome.model_error = Some(failure.kind);
        }
        outcome
    }
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        Self::failed(&error)
    }
}
