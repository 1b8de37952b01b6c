//! Reading the errors of drivers, which agree on little but some phrases.

use thirtyfour::error::{WebDriverError, WebDriverErrorInner as ErrorKind};

use crate::browser::{BrowserError, CLOSED_OR_CRASHED};
use crate::types::text::{cut, one_line};

const MAX_REFUSAL_CHARS: usize = 300;
const MAX_MESSAGE_CHARS: usize = 500;

/// How drivers say that a document, frame or tab went away under a command.
const STALE_PHRASES: &[&str] = &[
    "no such",
    "stale",
    "context",
    "unloaded",
    "navigated",
    "destroyed",
    "discarded",
    "not defined",
    "realm",
    "detached",
];
/// How they say that the whole browser did.
const GONE_PHRASES: &[&str] = &[
    "invalid session id",
    "session deleted",
    "not reachable",
    "disconnected",
    "websocket closed",
    "connection closed",
];

/// The error that a driver's code and message amount to.
pub(super) fn classify(text: &str) -> BrowserError {
    let lower = text.to_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    if mentions(GONE_PHRASES) {
        BrowserError::Gone(CLOSED_OR_CRASHED.into())
    } else if mentions(STALE_PHRASES) {
        BrowserError::Stale
    } else {
        BrowserError::Refused(cut(&one_line(text), MAX_REFUSAL_CHARS).into())
    }
}

pub(super) fn is_unreachable(error: &WebDriverError) -> bool {
    matches!(
        **error,
        ErrorKind::HttpError(_) | ErrorKind::RequestFailed(_)
    )
}

pub(super) fn is_timeout(error: &WebDriverError) -> bool {
    matches!(
        **error,
        ErrorKind::ScriptTimeout(_) | ErrorKind::WebDriverTimeout(_) | ErrorKind::Timeout(_)
    )
}

pub(super) fn is_open_dialog(error: &WebDriverError) -> bool {
    matches!(**error, ErrorKind::UnexpectedAlertOpen(_))
}

/// The driver's own words, without the server's address and the stack trace.
pub(super) fn driver_message(error: &WebDriverError) -> String {
    if is_unreachable(error) {
        return "the server cannot be reached".into();
    }
    let text = error.to_string();
    let headline = text.lines().next().unwrap_or_default();
    let details = text
        .split_once("Additional info:")
        .map_or(text.as_str(), |(_, info)| info);
    let details = details.split("Stacktrace").next().unwrap_or_default();
    let message = one_line(&format!("{headline} {details}"));
    cut(&message, MAX_MESSAGE_CHARS).into()
}
