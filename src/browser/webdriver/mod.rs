//! Browsers behind a WebDriver server, through thirtyfour: over BiDi where the browser has it, else with classic commands.

mod actions;
mod bidi;
mod capabilities;
mod classic;
mod cookies;
mod downloads;
mod events;
mod intercept;
mod session;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::process::Command;
use tokio::time::Instant;
use url::Url;

use self::session::Session;
use super::locate::{Installed, has_display};
use super::{Browser, BrowserKind, Launch};
use crate::sys::os;
use crate::sys::os::{Process, Scratch};
use crate::types::address;
use crate::types::error::{Error, Result};

const DOWNLOADS: &str = "se:downloadsEnabled";
const STATUS_LIMIT: Duration = Duration::from_secs(5);
const DRIVER_START: Duration = Duration::from_secs(20);

/// Starts a driver on a free loopback port, and has it start its browser.
pub(super) async fn start(
    installed: &Installed,
    driver: &Path,
    launch: &Launch<'_>,
) -> Result<Arc<dyn Browser>> {
    let cannot = |why: String| Error::Browser(format!("{} did not start: {why}", driver.display()));
    let scratch = Scratch::new()?;
    let port = os::free_port().map_err(|why| cannot(why.to_string()))?;
    let mut command = Command::new(driver);
    let mut processes = Vec::new();
    command
        .arg(format!("--port={port}"))
        .env("TMPDIR", scratch.path());
    match installed.kind {
        // Its default is one fixed port, which two runs cannot share.
        BrowserKind::Firefox => drop(command.arg("--websocket-port=0")),
        BrowserKind::Webkit if os::SYSTEM.needs_display => {
            // Its browser keeps files and downloads under the home folder.
            command
                .env("HOME", scratch.path())
                .env("XDG_CONFIG_HOME", scratch.path());
            command.envs(
                launch
                    .options
                    .locale
                    .iter()
                    .map(|locale| ("LC_ALL", format!("{}.UTF-8", locale.replace('-', "_")))),
            );
            if !launch.options.headed && (!has_display() || launch.env.program("Xvfb").is_some()) {
                let (screen, display) = virtual_screen(launch, &scratch).await?;
                command.env("DISPLAY", display).env("GDK_BACKEND", "x11");
                processes.push(screen);
            }
        }
        _ => {}
    }
    let mut process = Process::start(command, &scratch.path().join("driver.log"))
        .map_err(|why| cannot(why.to_string()))?;
    let server =
        Url::parse(&format!("http://127.0.0.1:{port}/")).map_err(|why| cannot(why.to_string()))?;
    let answered = process
        .wait_until_healthy(&format!("{server}status"), Instant::now() + DRIVER_START)
        .await;
    processes.insert(0, process);

    let wanted = capabilities::of(
        installed.kind,
        launch,
        Some((&installed.program, scratch.path())),
    )?;
    match async {
        answered?;
        Session::open(server, wanted, processes, scratch).await
    }
    .await
    {
        Ok(session) => over(session, launch).await,
        Err(why) => Err(installed
            .mismatch(driver)
            .await
            .map_or_else(|| cannot(why), Error::Missing)),
    }
}

/// A Grid keeps a request waiting for minutes if it asks for downloads and no node has them.
async fn lacks_downloads(server: &Url) -> bool {
    let status = async {
        let client = crate::sys::http::client_for(server)
            .timeout(STATUS_LIMIT)
            .build()?;
        client
            .get(format!("{}/status", server.as_str().trim_end_matches('/')))
            .send()
            .await?
            .text()
            .await
    };
    status
        .await
        .is_ok_and(|status| status.contains("\"stereotype\"") && !status.contains(DOWNLOADS))
}

/// Asks a Grid for a browser.
pub(super) async fn connect(server: Url, launch: &Launch<'_>) -> Result<Arc<dyn Browser>> {
    let options = launch.options;
    let named = options
        .capabilities
        .get("browserName")
        .and_then(|name| name.as_str())
        .map(capabilities::kind_named);
    let mut wanted = capabilities::of(
        options.kind.or(named).unwrap_or(BrowserKind::Chrome),
        launch,
        None,
    )?;
    if !options.capabilities.contains_key(DOWNLOADS) && lacks_downloads(&server).await {
        wanted.shift_remove(DOWNLOADS);
    }
    let service = address::service(&server);
    let cannot = |why| {
        Error::Input(format!(
            "{service} gave no browser: {why}. Check --webdriver-url, --browser and --capabilities"
        ))
    };
    over(
        Session::open(server, wanted, Vec::new(), Scratch::new()?)
            .await
            .map_err(cannot)?,
        launch,
    )
    .await
}

async fn over(session: Session, launch: &Launch<'_>) -> Result<Arc<dyn Browser>> {
    let session = Arc::new(session);
    let intercept_options = launch.interceptor.intercept_options();
    if !session.has_bidi()
        && (intercept_options.promised || intercept_options.credentials || intercept_options.logins)
    {
        session.close(Duration::from_secs(2)).await;
        let what = "keep a login, hold to --allow-domain or answer HTTP authentication";
        return Err(Error::Input(format!(
            "a browser without WebDriver BiDi cannot {what}: use --browser chromium or firefox"
        )));
    }
    let opened: super::Result<Arc<dyn Browser>> = match session.has_bidi() {
        true => bidi::Bidi::open(session.clone(), launch)
            .await
            .map(|browser| Arc::new(browser) as _),
        false => classic::Classic::open(session.clone(), launch)
            .await
            .map(|browser| Arc::new(browser) as _),
    };
    if opened.is_err() {
        session.close(Duration::from_secs(2)).await;
    }
    Ok(opened?)
}

/// An X server that nobody sees, with its `DISPLAY`.
async fn virtual_screen(launch: &Launch<'_>, scratch: &Scratch) -> Result<(Process, String)> {
    let missing = || {
        Error::Missing(
            "WebKit needs a display or Xvfb: run `browse-url setup --browser webkit`".into(),
        )
    };
    let mut command = Command::new(launch.env.program("Xvfb").ok_or_else(missing)?);
    let log = scratch.path().join("screen.log");
    let (width, height) = launch.options.viewport;
    // It picks a free display, and prints its number. Its socket is abstract, so that no file is left when it is killed.
    command.args([
        "-displayfd",
        "1",
        "-nolisten",
        "tcp",
        "-nolisten",
        "unix",
        "-screen",
        "0",
        &format!("{}x{}x24", width + 100, height + 200),
    ]);
    let screen = Process::start(command, &log)
        .map_err(|why| Error::Browser(format!("Xvfb did not start: {why}")))?;
    let deadline = Instant::now() + DRIVER_START;
    while Instant::now() < deadline {
        let printed = std::fs::read_to_string(&log).unwrap_or_default();
        if let Some(number) = printed
            .split_inclusive('\n')
            .find_map(|line| line.strip_suffix('\n')?.parse::<u32>().ok())
        {
            return Ok((screen, format!(":{number}")));
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Err(Error::Browser(format!(
        "Xvfb did not start: {}",
        screen.log_tail()
    )))
}
