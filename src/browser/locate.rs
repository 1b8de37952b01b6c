//! Finding an installed browser and its driver.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::process::Command;

use super::{Backend, BrowserKind as Kind, BrowserOptions};
use crate::sys::env::Env;
use crate::sys::os::SYSTEM;
use crate::types::error::{Error, Result};

const VERSION_TIMEOUT: Duration = Duration::from_secs(10);

/// A browser on this machine.
pub(crate) struct Installed {
    pub kind: Kind,
    pub program: PathBuf,
}

fn program_names(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Chromium => SYSTEM.chromium,
        Kind::Chrome => SYSTEM.chrome,
        Kind::Edge => SYSTEM.edge,
        Kind::Firefox => SYSTEM.firefox,
        Kind::Webkit => SYSTEM.webkit,
    }
}

fn driver_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Chromium | Kind::Chrome => "chromedriver",
        Kind::Edge => "msedgedriver",
        Kind::Firefox => "geckodriver",
        Kind::Webkit if SYSTEM.has_safari => "safaridriver",
        Kind::Webkit => "WebKitWebDriver",
    }
}

/// The browser that the options name, or else the first installed one that suits them.
pub(crate) fn browser(options: &BrowserOptions, env: &Env) -> Result<Installed> {
    if let Some(path) = &options.path {
        return browser_at(path, options.kind);
    }
    let candidates = match (options.kind, options.backend) {
        (Some(kind), _) => vec![kind],
        (None, Some(Backend::Cdp)) => vec![Kind::Chromium, Kind::Chrome, Kind::Edge],
        (None, Some(Backend::WebDriver) | None) => {
            vec![Kind::Chromium, Kind::Chrome, Kind::Edge, Kind::Firefox]
        }
    };
    for kind in candidates {
        let mut names = program_names(kind).iter();
        if let Some(program) = names.find_map(|name| env.program(name)) {
            return Ok(Installed { kind, program });
        }
    }
    Err(Error::Missing(match options.kind {
        Some(kind) => format!(
            "no {kind} was found: run `browse-url setup --browser {kind}`, \
             or name one with --browser-path"
        ),
        None => {
            "no browser was found: run `browse-url setup`, or name one with --browser-path".into()
        }
    }))
}

fn browser_at(path: &Path, kind: Option<Kind>) -> Result<Installed> {
    let program = which::which(path).map_err(|_| {
        Error::Input(format!(
            "{} is not a program: give --browser-path the browser's executable",
            path.display()
        ))
    })?;
    let kind = kind.unwrap_or_else(|| guess_kind(path));
    Ok(Installed { kind, program })
}

fn guess_kind(program: &Path) -> Kind {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    if name.to_lowercase().contains("firefox") {
        Kind::Firefox
    } else {
        Kind::Chromium
    }
}

impl Installed {
    /// Its driver, or None if it is driven over CDP.
    pub(crate) fn driver(&self, options: &BrowserOptions, env: &Env) -> Result<Option<PathBuf>> {
        let kind = self.kind;
        if kind.speaks_cdp() && options.backend != Some(Backend::WebDriver) {
            return Ok(None);
        }
        let name = driver_name(kind);
        let driver = env.program(name).ok_or_else(|| {
            Error::Missing(format!(
                "{name} was not found: run `browse-url setup --browser {kind} --backend webdriver`"
            ))
        })?;
        Ok(Some(driver))
    }

    pub(super) async fn major_version(&self) -> Option<u32> {
        if SYSTEM.prints_versions {
            return major_version(&self.program).await;
        }
        let beside = self.program.parent()?.read_dir().ok()?.flatten();
        beside
            .filter_map(|entry| major_of(entry.file_name().to_str()?))
            .max()
    }

    /// Chromium's drivers work only with the browser of their own major version. A version that
    /// cannot be told passes.
    pub(super) async fn check_driver_version(&self, driver: &Path) -> Result<()> {
        if !self.kind.speaks_cdp() {
            return Ok(());
        }
        let versions = tokio::join!(self.major_version(), major_version(driver));
        let (Some(browser_version), Some(driver_version)) = versions else {
            return Ok(());
        };
        if browser_version == driver_version {
            return Ok(());
        }
        Err(Error::Missing(format!(
            "{} is version {browser_version}, and {} is for version {driver_version}: \
             install the driver for {browser_version}, or use --backend cdp",
            self.program.display(),
            driver.display()
        )))
    }
}

async fn major_version(program: &Path) -> Option<u32> {
    let mut command = Command::new(program);
    command.arg("--version").kill_on_drop(true);
    let Ok(Ok(output)) = tokio::time::timeout(VERSION_TIMEOUT, command.output()).await else {
        return None;
    };
    String::from_utf8_lossy(&output.stdout)
        .split_whitespace()
        .find_map(major_of)
}

fn major_of(version: &str) -> Option<u32> {
    let (major, _) = version.split_once('.')?;
    major.parse().ok()
}

pub(crate) fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !SYSTEM.needs_display || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}
