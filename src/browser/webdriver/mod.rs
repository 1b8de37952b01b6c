//! Browsers behind a WebDriver server, through thirtyfour: over BiDi where the browser has it, else
//! with classic commands.
//!
//! What differs between browsers stays in `capabilities` and `driver`.

mod actions;
mod bidi;
mod capabilities;
mod classic;
mod driver;
mod errors;
mod session;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use self::bidi::Bidi;
use self::capabilities::{GRID_DOWNLOADS, LocalBrowser};
use self::classic::Classic;
use self::driver::Driver;
use self::session::{QUIT_GRACE, Session};
use super::launch::StartError;
use super::locate::Installed;
use super::{Browser, BrowserError, BrowserKind, Launch};
use crate::sys::http::client_for;
use crate::sys::os::Scratch;
use crate::types::address;
use crate::types::error::{Error, Result};

const GRID_STATUS_TIMEOUT: Duration = Duration::from_secs(5);

/// Starts a driver on a free loopback port, and has it start its browser.
pub(super) async fn start(
    installed: &Installed,
    driver_program: &Path,
    launch: &Launch<'_>,
) -> Result<Arc<dyn Browser>, StartError> {
    let scratch = Scratch::new()?;
    let mut driver = Driver::spawn(driver_program, installed.kind, launch, &scratch).await?;
    let ready = driver.wait_until_ready().await;
    let local = LocalBrowser {
        program: &installed.program,
        scratch: scratch.path(),
    };
    let capabilities = capabilities::build(installed.kind, launch, Some(local))?;
    let open_session = async move {
        ready?;
        let server = driver.url.clone();
        Session::open(server, capabilities, driver.into_processes(), scratch).await
    };
    match open_session.await {
        Ok(session) => Ok(open_browser(session, launch).await?),
        Err(output) => {
            installed.check_driver_version(driver_program).await?;
            let error = driver::not_started(driver_program, &output);
            Err(StartError::classify(&output, error))
        }
    }
}

/// Asks a Grid for a browser.
pub(super) async fn connect(server: Url, launch: &Launch<'_>) -> Result<Arc<dyn Browser>> {
    let options = launch.options;
    let kind = options
        .kind
        .or_else(|| capabilities::kind_in(&options.capabilities))
        .unwrap_or(BrowserKind::Chrome);
    let service = address::service(&server);
    tracing::info!(service, %kind, backend = "webdriver", "connecting to browser");
    let mut capabilities = capabilities::build(kind, launch, None)?;
    if !options.capabilities.contains_key(GRID_DOWNLOADS) && lacks_downloads(&server).await {
        capabilities.shift_remove(GRID_DOWNLOADS);
    }
    let no_browser = |why| {
        Error::Input(format!(
            "{service} gave no browser: {why}. Check --webdriver-url, --browser and --capabilities"
        ))
    };
    let session = Session::open(server, capabilities, Vec::new(), Scratch::new()?)
        .await
        .map_err(no_browser)?;
    open_browser(session, launch).await
}

/// A Grid keeps a request waiting for minutes if it asks for downloads and no node has them.
async fn lacks_downloads(server: &Url) -> bool {
    let Ok(status) = server_status(server).await else {
        return false;
    };
    let lists_nodes = status.contains("\"stereotype\"");
    lists_nodes && !status.contains(GRID_DOWNLOADS)
}

async fn server_status(server: &Url) -> reqwest::Result<String> {
    let client = client_for(server).timeout(GRID_STATUS_TIMEOUT).build()?;
    let url = format!("{}/status", server.as_str().trim_end_matches('/'));
    client.get(url).send().await?.text().await
}

/// The session is closed if it is of no use.
async fn open_browser(session: Session, launch: &Launch<'_>) -> Result<Arc<dyn Browser>> {
    let session = Arc::new(session);
    let intercept = launch.interceptor.intercept_options();
    let needs_bidi = intercept.required || intercept.credentials || intercept.logins;
    if needs_bidi && !session.has_bidi() {
        session.close(QUIT_GRACE).await;
        return Err(Error::Input(
            "a browser without WebDriver BiDi cannot keep a login, hold to --allow-domain or \
             answer HTTP authentication: use --browser chromium or firefox"
                .into(),
        ));
    }
    let opened = open_backend(session.clone(), launch).await;
    if opened.is_err() {
        session.close(QUIT_GRACE).await;
    }
    Ok(opened?)
}

async fn open_backend(
    session: Arc<Session>,
    launch: &Launch<'_>,
) -> Result<Arc<dyn Browser>, BrowserError> {
    if session.has_bidi() {
        Ok(Arc::new(Bidi::open(session, launch).await?))
    } else {
        Ok(Arc::new(Classic::open(session, launch).await?))
    }
}
