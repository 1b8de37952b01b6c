//! The primitives that a browser backend offers, and the backends: `cdp` and `webdriver`.
//!
//! Clicking, filling, waiting and marking are written once, above [`Browser`]. A backend sends
//! input, calls the probe, and reports tabs, dialogs and downloads in a [`SharedBrowserState`].
//! To add one, implement the trait in a new folder, and choose it in `open.rs`.
//!
//! A log line names a command by its method alone, and a service by its host, since parameters,
//! replies and URLs may hold secrets.

mod cdp;
mod cookie;
mod desktop;
mod input;
mod intercept;
mod json;
mod launch;
mod lease;
pub(crate) mod locate;
mod open;
mod options;
mod running;
mod state;
mod steel;
mod webdriver;

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
pub(crate) use cookie::{Cookie, CookieKey, SameSite};
pub(crate) use input::{Button, Input, Key};
pub(crate) use intercept::BLANK_PATH;
pub(crate) use launch::{Launch, Scripts};
pub(crate) use open::open;
pub use options::{Backend, BrowserKind, BrowserOptions};
pub(crate) use state::{
    ArrivedPdf, BrowserState, Dialog, DialogKind, Download, DownloadState, PageRequest,
    SharedBrowserState, Tab, Throttle, is_throttling,
};
use url::Url;

use crate::types::error::Error;

/// The longest that one call of the probe may work. Firefox needs minutes for the largest tables
/// on a busy machine.
pub(crate) const LONGEST_PROBE_CALL: Duration = Duration::from_mins(5);
/// Every backend's own limit on a command. It is the later one, so that the caller's decides.
const COMMAND_TIMEOUT: Duration = LONGEST_PROBE_CALL.saturating_add(Duration::from_secs(10));

/// A document's place: a tab, or a frame in it. A tab's own frame has the tab's id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    pub tab: String,
    pub id: String,
}

impl Frame {
    pub(crate) fn top(tab: &str) -> Self {
        Self {
            tab: tab.into(),
            id: tab.into(),
        }
    }

    /// Another frame of the same tab.
    fn in_same_tab(&self, id: impl Into<String>) -> Self {
        Self {
            tab: self.tab.clone(),
            id: id.into(),
        }
    }
}

/// A form in which a page is captured beyond its viewport.
#[derive(Clone, Copy)]
pub(crate) enum FullPageFormat {
    /// A PNG of this width and height, from the top.
    Picture(u32, u32),
    Pdf,
}

/// Calls the probe, or yields null in a document that does not have it yet.
const CALL_PROBE: &str =
    "(method, request) => globalThis.__browseUrl ? __browseUrl.call(method, request) : null";

/// Why a browser is gone, when no more is known.
const CLOSED_OR_CRASHED: &str = "it closed or crashed";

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

impl BrowserError {
    /// The probe threw an exception.
    fn probe_failed(exception: &str) -> Self {
        Self::Refused(format!("the page script failed: {exception}"))
    }

    /// The expression of [`Browser::evaluate`] threw an exception.
    fn script_threw(exception: &str) -> Self {
        Self::Refused(format!("the script threw {exception}"))
    }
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
    fn shared_state(&self) -> &SharedBrowserState;

    /// Starts loading `url`. How it goes shows in the shared state.
    async fn navigate(&self, tab: &str, url: &Url) -> Result<()>;
    /// Goes back (-1) or forward (1). False if the history ends here.
    async fn traverse(&self, tab: &str, delta: i64) -> Result<bool>;
    /// Whether going back to the answer of a form shows it from the cache or not at all, and never sends the form again.
    fn traverses_without_posting(&self) -> bool {
        false
    }
    async fn reload(&self, tab: &str) -> Result<()>;
    async fn stop_loading(&self, tab: &str) -> Result<()>;

    /// Calls a method of the probe. The request and the result are JSON text.
    async fn call(&self, frame: &Frame, method: &str, request: &str) -> Result<String>;
    /// The frame shown by the element that the probe knows by this number.
    async fn child_frame(&self, frame: &Frame, element: u64) -> Result<Option<Frame>>;
    /// Hands the probe the closed shadow roots of the elements it suspects. True if there were
    /// any.
    async fn reveal_roots(&self, frame: &Frame) -> Result<bool>;
    /// False if the browser cannot be given a path, so that the content has to go through the
    /// page.
    async fn set_files(&self, frame: &Frame, element: u64, files: &[PathBuf]) -> Result<bool>;

    /// Sends trusted input to a tab, in order. `focus` is its frame that text goes to.
    async fn input(&self, focus: &Frame, events: &[Input]) -> Result<()>;
    /// The viewport, as JPEG or PNG.
    async fn screenshot(&self, tab: &str) -> Result<Vec<u8>>;
    async fn full_page(&self, _tab: &str, _form: FullPageFormat) -> Result<Vec<u8>> {
        Err(BrowserError::Refused(
            "this browser can capture only the viewport".into(),
        ))
    }
    /// Runs an expression whose value is a text, or a promise of one, in the page's own world.
    async fn evaluate(&self, tab: &str, expression: &str) -> Result<String>;
    async fn resize(&self, tab: &str, size: (u32, u32)) -> Result<()>;

    async fn answer_dialog(&self, tab: &str, accept: bool, text: Option<&str>) -> Result<()>;

    /// Whether a call for one tab can go on while another tab loads.
    fn loads_tabs_at_once(&self) -> bool {
        true
    }
    async fn open_tab(&self) -> Result<String>;
    async fn show_tab(&self, tab: &str) -> Result<()>;
    async fn close_tab(&self, tab: &str) -> Result<()>;

    async fn cookies(&self) -> Result<Vec<Cookie>>;
    /// Sets each by itself, so that one that is refused does not lose the others.
    async fn set_cookies(&self, cookies: &[Cookie]) -> Result<()>;

    /// Ends the browser, or lets go of one that is not ours.
    async fn close(&self);
}
