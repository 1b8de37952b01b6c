//! What a backend is given to start a browser with, and how that can fail.

use std::sync::Arc;
use std::time::Duration;

use super::BrowserOptions;
use crate::sys::env::Env;
use crate::types::error::Error;
use crate::types::intercept::RequestInterceptor;
use crate::types::reporter::Reporter;

/// How Chromium says at its start that it cannot have its sandbox.
const NO_SANDBOX_PHRASES: [&str; 3] = [
    "No usable sandbox",
    "Failed to move to new namespace",
    "SUID sandbox helper binary",
];

/// All that it takes to get a browser.
#[derive(Clone)]
pub(crate) struct Launch<'a> {
    pub options: &'a BrowserOptions,
    pub env: &'a Env,
    pub reporter: &'a Reporter,
    pub scripts: Scripts,
    pub interceptor: Arc<dyn RequestInterceptor>,
    /// What a headless Chromium of ours sends, unless the user names another.
    pub desktop_user_agent: Option<String>,
    /// How long the run may take, if the user has said so.
    pub time_limit: Option<Duration>,
}

/// What a backend puts into every document before the page's own scripts run.
#[derive(Clone)]
pub(crate) struct Scripts {
    /// Runs in an isolated world, and defines `__browseUrl`.
    pub probe: &'static str,
    /// Runs in the page's own world.
    pub tracker: &'static str,
}

/// Why a browser on this machine did not start.
pub(super) enum StartError {
    /// Containers and some distributions deny an ordinary user the namespaces that Chromium's
    /// sandbox needs.
    NoSandbox(Error),
    Other(Error),
}

impl StartError {
    /// `output` is what the browser or its driver said, and `error` is what we make of it.
    pub(super) fn classify(output: &str, error: Error) -> Self {
        let mentions = |phrase: &&str| output.contains(phrase);
        if NO_SANDBOX_PHRASES.iter().any(mentions) {
            Self::NoSandbox(error)
        } else {
            Self::Other(error)
        }
    }
}

impl From<Error> for StartError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<StartError> for Error {
    fn from(error: StartError) -> Self {
        match error {
            StartError::NoSandbox(error) | StartError::Other(error) => error,
        }
    }
}
