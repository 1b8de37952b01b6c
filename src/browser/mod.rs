//! The primitives that a browser backend offers. Clicking, filling, waiting and marking are written above them.

mod cdp;
mod cookie;
mod input;
mod intercept;
mod lease;
pub(crate) mod locate;
mod options;
mod state;
mod steel;
mod webdriver;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
pub(crate) use cookie::{Cookie, CookieKey, SameSite};
pub(crate) use input::{Button, Input, Key};
pub(crate) use intercept::BLANK_PATH;
pub use options::{Backend, BrowserKind, BrowserOptions};
pub(crate) use state::{
    BrowserState, Dialog, DialogKind, Download, DownloadState, SharedBrowserState, Tab,
};
use url::Url;

use crate::sys::env::Env;
use crate::types::error::Error;
use crate::types::event::Reporter;
use crate::types::intercept::RequestInterceptor;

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
}

/// What a backend puts into every document before the page's own scripts run.
#[derive(Clone)]
pub(crate) struct Scripts {
    /// Runs in an isolated world, and defines `__browseUrl`.
    pub probe: &'static str,
    /// Runs in the page's own world.
    pub tracker: &'static str,
}

/// A form in which a page is captured beyond its viewport.
#[derive(Clone, Copy)]
pub(crate) enum Whole {
    /// A PNG of this width and height, from the top.
    Picture(u32, u32),
    Pdf,
}

/// The bytes of a screenshot or a PDF, which every protocol sends in base64.
fn decoded(data: &serde_json::Value) -> Result<Vec<u8>> {
    BASE64_STANDARD
        .decode(data.as_str().unwrap_or_default())
        .map_err(|error| BrowserError::Refused(error.to_string()))
}

/// Calls the probe, or yields null in a document that does not have it yet.
const CALL_PROBE: &str =
    "(method, request) => globalThis.__browseUrl ? __browseUrl.call(method, request) : null";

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
    fn shared_state(&self) -> &SharedBrowserState;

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
    /// False if the browser cannot be given a path, so that the content has to go through the page.
    async fn set_files(&self, frame: &Frame, element: u64, files: &[PathBuf]) -> Result<bool>;

    /// Sends trusted input to a tab, in order. `focus` is its frame that text goes to.
    async fn input(&self, focus: &Frame, events: &[Input]) -> Result<()>;
    /// The viewport, as JPEG or PNG.
    async fn screenshot(&self, tab: &str) -> Result<Vec<u8>>;
    async fn whole_page(&self, _tab: &str, _form: Whole) -> Result<Vec<u8>> {
        Err(BrowserError::Refused(
            "this browser can capture only the viewport".into(),
        ))
    }
    /// Runs an expression whose value is a text, or a promise of one, in the page's own world.
    async fn evaluate(&self, tab: &str, expression: &str) -> Result<String>;
    async fn resize(&self, tab: &str, size: (u32, u32)) -> Result<()>;

    async fn answer_dialog(&self, tab: &str, accept: bool, text: Option<&str>) -> Result<()>;

    async fn open_tab(&self) -> Result<String>;
    async fn show_tab(&self, tab: &str) -> Result<()>;
    async fn close_tab(&self, tab: &str) -> Result<()>;

    async fn cookies(&self) -> Result<Vec<Cookie>>;
    /// Sets each by itself, so that one that is refused does not lose the others.
    async fn set_cookies(&self, cookies: &[Cookie]) -> Result<()>;

    /// Ends the browser, or lets go of one that is not ours.
    async fn close(&self);
}

/// How Chromium says at its start that it cannot have its sandbox.
const NO_SANDBOX: [&str; 3] = [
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
    /// How long the run may take, if that is known.
    pub time_limit: Option<std::time::Duration>,
}

/// Gets the browser that the options ask for, with one blank tab.
pub(crate) async fn open(launch: &Launch<'_>) -> Result<Arc<dyn Browser>, Error> {
    let options = launch.options;
    if options.steel {
        let (url, lease) = steel::rent(launch).await?;
        return Ok(Arc::new(cdp::attach(url, Some(lease), launch).await?));
    }
    if let Some(url) = &options.cdp_url {
        return Ok(Arc::new(
            cdp::attach(
                options::service_url("--cdp-url", url, &["ws", "wss", "http", "https"])?,
                None,
                launch,
            )
            .await?,
        ));
    }
    if let Some(url) = &options.webdriver_url {
        return webdriver::connect(
            options::service_url("--webdriver-url", url, &["http", "https"])?,
            launch,
        )
        .await;
    }
    let installed = locate::browser(options, launch.env)?;
    if options.kind.is_none() && options.path.is_none() && installed.kind == BrowserKind::Firefox {
        launch
            .reporter
            .notice("no Chromium was found, so Firefox is used".into());
    }
    match start(&installed, launch).await {
        // Containers and some distributions deny an ordinary user the namespaces that it needs.
        Err(Error::Browser(why)) if NO_SANDBOX.iter().any(|sign| why.contains(sign)) => {
            launch.reporter.notice("this system allows Chromium no sandbox, so it runs WITHOUT one; see docs/security.md".into());
            let options = &BrowserOptions {
                args: [&options.args[..], &["--no-sandbox".into()]].concat(),
                ..options.clone()
            };
            start(
                &installed,
                &Launch {
                    options,
                    ..launch.clone()
                },
            )
            .await
        }
        started => started,
    }
}

async fn start(
    installed: &locate::Installed,
    launch: &Launch<'_>,
) -> Result<Arc<dyn Browser>, Error> {
    match installed.driver(launch.options, launch.env)? {
        Some(driver) => webdriver::start(installed, &driver, launch).await,
        None if let Some(host) = &launch.options.host => {
            Ok(Arc::new(host.admit(&installed.program, launch).await?))
        }
        None => Ok(Arc::new(cdp::launch(&installed.program, launch).await?)),
    }
}
