//! What goes over a session's socket: on each connection, one line of JSON and one answer.

use browse_url::internal::{self, Arguments, Group, Reply};
use browse_url::{Error, Problem};
use serde::{Deserialize, Serialize};

use crate::cli::args::flags::Flags;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub group: Group,
    pub command: Arguments,
    /// Those of `open`.
    pub flags: Flags,
}

/// A [`Problem`] as the client reads it.
#[derive(Deserialize)]
struct RemoteError {
    kind: RemoteErrorKind,
    message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum RemoteErrorKind {
    Browser,
    #[serde(other)]
    Other,
}

impl From<RemoteError> for Error {
    fn from(error: RemoteError) -> Self {
        match error.kind {
            RemoteErrorKind::Browser => Self::Browser(error.message),
            RemoteErrorKind::Other => Self::Input(error.message),
        }
    }
}

pub fn encode_answer(answer: Result<Reply, Error>) -> Vec<u8> {
    let answer: Result<Reply, Problem> = answer.map_err(|error| internal::problem(&error));
    serde_json::to_vec(&answer).unwrap_or_default()
}

/// None if the text is no whole answer.
pub fn decode_answer(text: &str) -> Option<Result<Reply, Error>> {
    let answer: Result<Reply, RemoteError> = serde_json::from_str(text).ok()?;
    Some(answer.map_err(Error::from))
}
