//! What the web agent would see at an address, with no model.

use futures_util::FutureExt;
use serde::Serialize;

use crate::browser::BrowserOptions;
use crate::media::marks::Canvas;
use crate::policy::{Files, Policy};
use crate::runtime::browser_session::BrowserSession;
use crate::sys::env::Env;
use crate::types::error::Result;
use crate::types::event::{Event, Reporter};
use crate::types::mark::Mark;

/// One look at a page.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Observation {
    /// The page's address, after any redirects.
    pub url: String,
    /// Its title.
    pub title: String,
    /// The listing: the text in view in reading order, with each mark on a line of its own.
    pub text: String,
    /// The controls in view.
    pub marks: Vec<Mark>,
    /// What else happened, such as an alert, or that the detector could not be loaded.
    pub notices: Vec<String>,
    /// The marked screenshot as PNG. There is none while a dialog blocks the page.
    #[serde(skip)]
    pub png: Option<Vec<u8>>,
}

/// Opens `url` and looks at it as the web agent would.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), browse_url::Error> {
/// let mut browser = browse_url::BrowserOptions::default();
/// browser.viewport = (800, 600);
/// let seen = browse_url::observe("about:blank", &browser).await?;
/// assert!(seen.text.contains("View: 800x600") && seen.marks.is_empty());
/// # Ok(()) }
/// ```
///
/// # Errors
/// If there is no browser, or the page cannot be opened.
pub async fn observe(url: &str, browser: &BrowserOptions) -> Result<Observation> {
    let url = crate::types::address::start(url)?;
    let env = Env::load()?;
    let mut reporter = Reporter::default();
    let mut events = reporter.listen();
    let policy = Policy::for_a_person(&url, browser, &env).await?;
    let mut session = BrowserSession::open(browser, policy, &url, &env, &reporter, None).await?;
    let look = async {
        let mut page = session.arrive(&url, Files::default()).await?;
        let view = page.observe(true).await?;
        let png = view.picture(Canvas::png).await?;
        Ok(Observation {
            url: view.url.clone(),
            title: view.title.clone(),
            text: view.listing(),
            marks: view.marks.clone(),
            notices: std::iter::from_fn(|| events.recv().now_or_never().flatten())
                .filter_map(Event::line)
                .chain(page.take_notices())
                .collect(),
            png,
        })
    };
    let observation = look.await;
    session.close().await;
    observation
}
