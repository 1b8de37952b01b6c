//! The errors that end a run or keep it from starting.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::types::usage::Tokens;

/// Why a run could not start or could not go on. Each message names the cause and, where there is
/// one, the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option, a URL or a file that was given cannot be used.
    #[error("{0}")]
    Input(String),
    /// A browser, a driver or a model has to be installed or chosen first.
    #[error("{0}")]
    Missing(String),
    /// The browser died, stopped answering, or cannot do what was asked.
    #[error("{0}")]
    Browser(String),
    /// The model gave no usable answer.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// A file could not be read or written.
    #[error("cannot use {}: {source}", path.display())]
    #[non_exhaustive]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
}

impl Error {
    /// The name under which `--json` reports it: `input`, `missing`, `browser`, `model` or `file`.
    pub fn kind(&self) -> &'static str {
        ErrorKind::from(self).into()
    }

    pub(crate) fn file(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        let path = path.to_owned();
        |source| Self::File { path, source }
    }
}

/// The variants of [`Error`] without their contents. Their names are released, as `error.kind`.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ErrorKind {
    Input,
    Missing,
    Browser,
    Model,
    File,
}

impl From<&Error> for ErrorKind {
    fn from(error: &Error) -> Self {
        match error {
            Error::Input(_) => Self::Input,
            Error::Missing(_) => Self::Missing,
            Error::Browser(_) => Self::Browser,
            Error::Model(_) => Self::Model,
            Error::File { .. } => Self::File,
        }
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model gave no answer.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct ModelError {
    /// What kind of failure it is, which decides whether the call is made again.
    pub kind: ModelErrorKind,
    /// The cause and, where there is one, the fix.
    pub message: String,
    /// How long the provider asked us to wait.
    pub retry_after: Option<Duration>,
    /// It is a limit on calls in a time, which waiting cures.
    pub(crate) is_rate_limit: bool,
    /// What the call cost, though it failed.
    pub(crate) tokens: Tokens,
}

impl ModelError {
    /// An error with no time to wait.
    pub fn new(kind: ModelErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            retry_after: None,
            is_rate_limit: false,
            tokens: Tokens::default(),
        }
    }
}

/// The kinds of [`ModelError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelErrorKind {
    /// A rate limit or a fault of the server. The call is made again.
    Busy,
    /// No connection, or no answer in time. The call is made again, fewer times.
    Unreachable,
    /// The key was refused.
    Key,
    /// The account has no credit left.
    Billing,
    /// The provider does not know the model.
    UnknownModel,
    /// The model, or a filter before it, declined.
    Refused,
    /// The reply, or the request, did not fit the model's limit.
    CutOff,
    /// The model takes no images.
    NoImages,
    /// The replies were not the JSON that was asked for.
    BadReply,
    /// Anything else.
    Other,
}
