//! What a command comes to: a reply, a refusal, or an error that ends the browser.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::page::refusal::Refusal;
use crate::types::denial::Denial;
use crate::types::error::Error;

const VALUES_CLOSED: &str =
    "cookie values are closed: the user can open them with --allow-cookie-values";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub ok: bool,
    /// What was observed, or why nothing was done and what to do next.
    pub effect: String,
    pub url: Option<String>,
    pub listing: Option<String>,
    pub marks: Value,
    pub data: Value,
    pub file: Option<PathBuf>,
    #[serde(skip)]
    pub image: Option<Vec<u8>>,
}

impl Reply {
    pub(crate) fn success() -> Self {
        Self {
            ok: true,
            ..Self::default()
        }
    }

    pub(crate) fn with_effect(effect: impl Into<String>) -> Self {
        Self {
            effect: effect.into(),
            ..Self::success()
        }
    }

    pub(crate) fn with_data(data: Value) -> Self {
        Self {
            data,
            ..Self::success()
        }
    }

    pub(crate) fn failure(reason: String) -> Self {
        Self {
            effect: reason,
            ..Self::default()
        }
    }
}

/// Why a command was not carried out. The client is told, and the session goes on.
#[derive(Debug, thiserror::Error)]
pub(super) enum CommandRefusal {
    #[error(
        "nothing was done: the browser had ended, and has opened its last page again. \
         Look, and choose anew"
    )]
    Restarted,
    #[error("name the controls by marks or by selectors, not by both")]
    MarksAndSelectors,
    #[error("mark {0} is not in the latest listing, so nothing was done; choose from the new one")]
    UnknownMark(u64),
    #[error("{0} is no action on the page")]
    NoPageAction(String),
    #[error("{action} cannot be done: {reason}")]
    MalformedAction { action: String, reason: String },
    #[error("eval is off: the user can allow it with --allow-eval")]
    EvalOff,
    #[error("give `width` and `height`, each from 200 to 4096")]
    BadSize,

    #[error("the action must be listing, screenshot, pdf, read or console")]
    UnknownCapture,
    #[error("a marked screenshot shows the viewport: leave out `full`, `mark` and `selector`")]
    MarkedBeyondViewport,
    #[error("the page cannot be drawn while a dialog is open")]
    DialogOpen,
    #[error("this browser does not report its console")]
    NoConsole,
    #[error("it could not be saved: {0}")]
    NotSaved(std::io::Error),

    #[error(
        "the action must be get, list, set, delete, clear, save or load, \
         and the area cookies, local or session"
    )]
    UnknownStorage,
    #[error("give the item's `name`")]
    NameMissing,
    #[error("name the `file` to load")]
    FileMissing,
    #[error("this page has no site: give `domain`")]
    DomainMissing,
    #[error("there is no item of that name; list them")]
    NoSuchItem,
    #[error("there is no cookie of that name; list them")]
    NoSuchCookie,
    #[error("the browser did not take the cookie; check its name, value, domain and expiry")]
    CookieRejected,
    #[error("{VALUES_CLOSED}")]
    CookieValuesClosed,
    #[error("the state holds cookie values, and {VALUES_CLOSED}")]
    StateClosed,

    #[error(transparent)]
    Page(Refusal),
    #[error(transparent)]
    Denied(Denial),
    /// In the words of the browser or the file system.
    #[error("{0}")]
    Other(String),
}

#[derive(Debug, thiserror::Error)]
pub(super) enum CommandError {
    #[error(transparent)]
    Refused(#[from] CommandRefusal),
    /// The browser was lost.
    #[error(transparent)]
    Fatal(#[from] Error),
}

impl From<Refusal> for CommandError {
    fn from(refusal: Refusal) -> Self {
        CommandRefusal::Page(refusal).into()
    }
}

pub(super) type CommandResult<T = Reply> = Result<T, CommandError>;
