//! A driver's process on this machine, with the virtual display that WebKitGTK needs.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use tokio::process::Command;
use tokio::time::Instant;
use url::Url;

use crate::browser::desktop::screen_for;
use crate::browser::locate::has_display;
use crate::browser::{BrowserKind, Launch};
use crate::sys::os::{Process, SYSTEM, Scratch, free_port};
use crate::types::error::{Error, Result};

const START_TIMEOUT: Duration = Duration::from_secs(20);
const XVFB_POLL_INTERVAL: Duration = Duration::from_millis(20);
/// Room for the window around the viewport, in pixels.
const SCREEN_EXTRA_WIDTH: u32 = 100;
const SCREEN_EXTRA_HEIGHT: u32 = 200;

pub(super) struct Driver {
    pub url: Url,
    process: Process,
    xvfb: Option<Process>,
}

impl Driver {
    pub(super) async fn spawn(
        program: &Path,
        kind: BrowserKind,
        launch: &Launch<'_>,
        scratch: &Scratch,
    ) -> Result<Self> {
        let port = free_port().map_err(|why| not_started(program, why))?;
        let mut command = Command::new(program);
        command
            .arg(format!("--port={port}"))
            .env("TMPDIR", scratch.path());
        let mut xvfb = None;
        match kind {
            BrowserKind::Firefox => {
                // Its default is one fixed port, which two runs cannot share.
                command.arg("--websocket-port=0");
                let (width, height) = screen_for(launch.options.viewport);
                command.env("MOZ_HEADLESS_WIDTH", width.to_string());
                command.env("MOZ_HEADLESS_HEIGHT", height.to_string());
            }
            BrowserKind::Webkit if SYSTEM.needs_display => {
                xvfb = prepare_webkitgtk(&mut command, launch, scratch).await?;
            }
            BrowserKind::Chromium
            | BrowserKind::Chrome
            | BrowserKind::Edge
            | BrowserKind::Webkit => {}
        }
        let process = Process::start(command, &scratch.path().join("driver.log"))
            .map_err(|why| not_started(program, why))?;
        let url = Url::parse(&format!("http://127.0.0.1:{port}/"))
            .map_err(|why| not_started(program, why))?;
        Ok(Self { url, process, xvfb })
    }

    /// The error is what the driver printed.
    pub(super) async fn wait_until_ready(&mut self) -> Result<(), String> {
        let status_url = format!("{}status", self.url);
        let deadline = Instant::now() + START_TIMEOUT;
        self.process.wait_until_healthy(&status_url, deadline).await
    }

    /// In the order in which they are to be stopped.
    pub(super) fn into_processes(self) -> Vec<Process> {
        std::iter::once(self.process).chain(self.xvfb).collect()
    }
}

pub(super) fn not_started(program: &Path, why: impl Display) -> Error {
    Error::Browser(format!("{} did not start: {why}", program.display()))
}

/// Sets the driver's environment. Returns the Xvfb that its browser is to draw on, if any.
async fn prepare_webkitgtk(
    command: &mut Command,
    launch: &Launch<'_>,
    scratch: &Scratch,
) -> Result<Option<Process>> {
    // Its browser keeps files and downloads under the home folder.
    command
        .env("HOME", scratch.path())
        .env("XDG_CONFIG_HOME", scratch.path());
    if let Some(locale) = &launch.options.locale {
        command.env("LC_ALL", format!("{}.UTF-8", locale.replace('-', "_")));
    }
    if launch.options.headed {
        return Ok(None);
    }
    // It has no headless mode. Without Xvfb, its window shows on the user's display.
    let program = match launch.env.program("Xvfb") {
        Some(program) => program,
        None if has_display() => return Ok(None),
        None => {
            return Err(Error::Missing(
                "WebKit needs a display or Xvfb: run `browse-url setup --browser webkit`".into(),
            ));
        }
    };
    let (xvfb, display) = start_xvfb(&program, launch.options.viewport, scratch).await?;
    command.env("DISPLAY", display).env("GDK_BACKEND", "x11");
    Ok(Some(xvfb))
}

/// An X server that nobody sees, with its `DISPLAY`.
async fn start_xvfb(
    program: &Path,
    viewport: (u32, u32),
    scratch: &Scratch,
) -> Result<(Process, String)> {
    let failed = |why: String| Error::Browser(format!("Xvfb did not start: {why}"));
    let width = viewport.0 + SCREEN_EXTRA_WIDTH;
    let height = viewport.1 + SCREEN_EXTRA_HEIGHT;
    let mut command = Command::new(program);
    command
        // It picks a free display, and prints its number.
        .args(["-displayfd", "1"])
        // Its socket is abstract, so that no file is left when it is killed.
        .args(["-nolisten", "tcp", "-nolisten", "unix"])
        .args(["-screen", "0", &format!("{width}x{height}x24")]);
    let log = scratch.path().join("screen.log");
    let xvfb = Process::start(command, &log).map_err(|why| failed(why.to_string()))?;
    let deadline = Instant::now() + START_TIMEOUT;
    while Instant::now() < deadline {
        if let Some(number) = display_number(&log) {
            return Ok((xvfb, format!(":{number}")));
        }
        tokio::time::sleep(XVFB_POLL_INTERVAL).await;
    }
    Err(failed(xvfb.log_tail()))
}

/// Only a whole line counts, since more digits may follow.
fn display_number(log: &Path) -> Option<u32> {
    let printed = std::fs::read_to_string(log).ok()?;
    printed
        .split_inclusive('\n')
        .find_map(|line| line.strip_suffix('\n')?.parse().ok())
}
