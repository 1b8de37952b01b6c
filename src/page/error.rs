//! The ways in which work on a page fails, sorted by who has to deal with each.

use super::refusal::{ProbeRefusal, Refusal};
use crate::browser::BrowserError;
use crate::media::document::DocumentError;
use crate::media::marks::PictureError;
use crate::types::denial::Denial;
use crate::types::error::Error;
use crate::types::notice::TabFailure;
use crate::types::text::{cut, one_line};

pub(super) enum PageError {
    /// The model is told, and chooses what to do next.
    Recoverable(Refusal),
    /// The document or the tab went away, or a dialog waits for an answer.
    Interrupted,
    /// The tab has to be replaced.
    TabFailed(TabFailure),
    /// The run ends.
    Fatal(Error),
}

pub(super) type PageResult<T> = Result<T, PageError>;

pub(super) fn refuse<T>(refusal: Refusal) -> PageResult<T> {
    Err(PageError::Recoverable(refusal))
}

/// For what follows input, where a page that moves on has done nothing wrong.
pub(super) fn unless_interrupted<T>(result: PageResult<T>) -> PageResult<Option<T>> {
    match result {
        Err(PageError::Interrupted) => Ok(None),
        other => other.map(Some),
    }
}

impl From<BrowserError> for PageError {
    fn from(error: BrowserError) -> Self {
        match error {
            BrowserError::Stale => Self::Interrupted,
            BrowserError::Timeout => Self::TabFailed(TabFailure::Unresponsive),
            BrowserError::Refused(why) => Refusal::foreign(cut(&one_line(&why), 300)).into(),
            BrowserError::Gone(_) => Self::Fatal(error.into()),
        }
    }
}

impl From<Error> for PageError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<Refusal> for PageError {
    fn from(refusal: Refusal) -> Self {
        Self::Recoverable(refusal)
    }
}

impl From<ProbeRefusal> for PageError {
    fn from(refusal: ProbeRefusal) -> Self {
        Refusal::Probe(refusal).into()
    }
}

impl From<Denial> for PageError {
    fn from(denial: Denial) -> Self {
        Refusal::Denied(denial).into()
    }
}

impl From<DocumentError> for PageError {
    fn from(error: DocumentError) -> Self {
        Refusal::Document(error).into()
    }
}

impl From<PictureError> for PageError {
    fn from(error: PictureError) -> Self {
        Refusal::foreign(error).into()
    }
}
