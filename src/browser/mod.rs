//! The primitives that a browser backend offers. Clicking, filling, waiting and marking are written above them.

mod board;
mod cdp;
mod input;
pub(crate) mod locate;
mod options;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
pub(crate) use board::{Board, Dialog, DialogKind, Download, DownloadState, State, Tab};
pub(crate) use input::{Button, Input, Key};
pub use options::BrowserOptions;
use url::Url;

use crate::env::Env;
use crate::error::Error;

/// A document's place: a tab, or a frame in it. A tab's own frame has the tab's id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    pub tab: String,
    pub id: String,
}

impl Frame {
    pub(crate) fn top(tab: &str) -> Self {
        Self { tab: tab.into(), id: tab.into() }
    }
}

/// What a backend puts into every document before the page's own scripts run.
#[derive(Clone)]
pub(crate) struct Scripts {
    /// Runs in an isolated world, and defines `__browseUrl`.
    pub probe: &'static str,
    /// Runs in the page's own world.
    pub tracker: &'static str,
}

/// Calls the probe, or yields null in a document that does not have it yet.
const CALL_PROBE: &str = "(method, request) => globalThis.__browseUrl ? __browseUrl.call(method, request) : null";

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum BrowserError {
    #[error("the browser is gone: {0}")]
    Gone(String),
    #[error("the browser did not answer in time")]
    Timeout,
    /// The document, frame or tab went away during the call.
    #[error("the page changed meanwhile")]
    Stale,
    #[error("{0}")]
    Refused(String),
}

impl From<BrowserError> for Error {
    fn from(error: BrowserError) -> Self {
        Self::Browser(error.to_string())
    }
}

pub(crate) type Result<T, E = BrowserError> = std::result::Result<T, E>;

/// Calls have a generous deadline of their own; callers add the tighter one that suits them.
#[async_trait]
pub(crate) trait Browser: Send + Sync {
    /// What the browser has reported: tabs, dialogs, downloads.
    fn board(&self) -> &Board;

    /// Starts loading `url`. How it goes shows on the board.
    async fn navigate(&self, tab: &str, url: &Url) -> Result<()>;
    /// Goes back (-1) or forward (1). False if the history ends here.
    async fn traverse(&self, tab: &str, delta: i64) -> Result<bool>;
    async fn reload(&self, tab: &str) -> Result<()>;
    async fn stop_loading(&self, tab: &str) -> Result<()>;

    /// Calls a method of the probe. The request and the result are JSON text.
    async fn call(&self, frame: &Frame, method: &str, request: &str) -> Result<String>;
    /// The frame shown by the element that the probe knows by this number.
    async fn child_frame(&self, frame: &Frame, element: u64) -> Result<Option<Frame>>;
    /// Hands the probe the closed shadow roots of the elements it suspects. True if there were any.
    async fn reveal_roots(&self, frame: &Frame) -> Result<bool>;
    async fn set_files(&self, frame: &Frame, element: u64, files: &[PathBuf]) -> Result<()>;

    /// Sends trusted input, in order.
    async fn input(&self, tab: &str, events: &[Input]) -> Result<()>;
    /// The viewport, as JPEG or PNG.
    async fn screenshot(&self, tab: &str) -> Result<Vec<u8>>;
    async fn answer_dialog(&self, tab: &str, accept: bool, text: Option<&str>) -> Result<()>;

    async fn open_tab(&self) -> Result<String>;
    async fn show_tab(&self, tab: &str) -> Result<()>;
    async fn close_tab(&self, tab: &str) -> Result<()>;

    /// Ends the browser, or lets go of one that is not ours.
    async fn close(&self);
}

/// Starts the browser that `options` ask for, with one blank tab.
pub(crate) async fn open(options: &BrowserOptions, env: &Env, scripts: Scripts) -> Result<Arc<dyn Browser>, Error> {
    options.check()?;
    let program = locate::browser(options, env)?;
    Ok(Arc::new(cdp::launch(&program, options, scripts).await?))
}
