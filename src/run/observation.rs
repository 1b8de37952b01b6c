//! What the web agent would see at an address, with no model.

use futures_util::FutureExt;
use serde::Serialize;

use crate::browser::BrowserOptions;
use crate::media::marks::Canvas;
use crate::policy::{Files, Limits};
use crate::run::start;
use crate::runtime::browser_session::{BrowserSession, policy_for};
use crate::sys::env::Env;
use crate::types::error::Result;
use crate::types::event::Event;
use crate::types::mark::Mark;
use crate::types::reporter::Reporter;
use crate::types::wall::Wall;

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
    observe_within(&Limits::none(), url, browser).await
}

pub(crate) async fn observe_within(
    limits: &Limits,
    url: &str,
    browser: &BrowserOptions,
) -> Result<Observation> {
    let url = start::typed(url)?;
    let env = Env::load()?;
    let mut reporter = Reporter::default();
    let mut events = reporter.listen();
    let policy = policy_for(limits, &url, browser, &env).await?;
    let mut session = BrowserSession::open(browser, policy, &url, &env, &reporter, None).await?;
    let observing = async {
        let mut page = session.open_page(&url, Files::default()).await?;
        let snapshot = page.snapshot(true).await?;
        let png = snapshot.picture(Canvas::png).await?;
        let events_so_far = std::iter::from_fn(|| events.recv().now_or_never().flatten());
        Ok(Observation {
            url: snapshot.url.clone(),
            title: snapshot.title.clone(),
            text: snapshot.listing(),
            marks: snapshot.marks.clone(),
            notices: events_so_far
                .filter_map(Event::line)
                .chain(page.take_notices())
                .chain(snapshot.wall.map(Wall::advice))
                .collect(),
            png,
        })
    };
    let observation = observing.await;
    session.close().await;
    observation
}
