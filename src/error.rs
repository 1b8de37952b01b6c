//! The errors that end a run or keep it from starting.

use std::path::{Path, PathBuf};

use crate::llm::ModelError;

/// Why a run could not start or could not go on. Each message names the cause and, where there is one, the fix.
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
        match self {
            Self::Input(_) => "input",
            Self::Missing(_) => "missing",
            Self::Browser(_) => "browser",
            Self::Model(_) => "model",
            Self::File { .. } => "file",
        }
    }

    pub(crate) fn file(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        let path = path.to_owned();
        |source| Self::File { path, source }
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
