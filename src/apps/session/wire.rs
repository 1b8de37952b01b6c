//! An answer on its way from a session's background process to a client of the same build.

use std::io;

use serde::{Deserialize, Serialize};

use super::reply::Reply;
use crate::types::error::{Error, ModelError, ModelErrorKind};

impl Reply {
    pub fn encode(answer: Result<Self, Error>) -> Vec<u8> {
        serde_json::to_vec(&answer.map_err(RemoteError::from)).unwrap_or_default()
    }

    /// None if the text is no whole answer.
    pub fn decode(text: &str) -> Option<Result<Self, Error>> {
        let answer: Result<Self, RemoteError> = serde_json::from_str(text).ok()?;
        Some(answer.map_err(Error::from))
    }
}

/// An error arrives with the kind and the message that it had.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum RemoteError {
    Input { message: String },
    Missing { message: String },
    Browser { message: String },
    Model { message: String },
    File { path: String, cause: String },
}

impl From<Error> for RemoteError {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(message) => Self::Input { message },
            Error::Missing(message) => Self::Missing { message },
            Error::Browser(message) => Self::Browser { message },
            Error::Model(error) => Self::Model {
                message: error.message,
            },
            Error::File { path, source } => Self::File {
                path: path.display().to_string(),
                cause: source.to_string(),
            },
        }
    }
}

impl From<RemoteError> for Error {
    fn from(error: RemoteError) -> Self {
        match error {
            RemoteError::Input { message } => Self::Input(message),
            RemoteError::Missing { message } => Self::Missing(message),
            RemoteError::Browser { message } => Self::Browser(message),
            RemoteError::Model { message } => {
                Self::Model(ModelError::new(ModelErrorKind::Other, message))
            }
            RemoteError::File { path, cause } => Self::File {
                path: path.into(),
                source: io::Error::other(cause),
            },
        }
    }
}
