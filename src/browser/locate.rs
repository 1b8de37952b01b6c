//! Finding an installed browser and its driver.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Backend, BrowserKind as Kind, BrowserOptions};
use crate::sys::env::Env;
use crate::sys::os::SYSTEM;
use crate::types::error::{Error, Result};

/// A browser on this machine.
pub(crate) struct Installed {
    pub kind: Kind,
    pub program: PathBuf,
}

fn programs(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Chromium => SYSTEM.chromium,
        Kind::Chrome => SYSTEM.chrome,
        Kind::Edge => SYSTEM.edge,
        Kind::Firefox => SYSTEM.firefox,
        Kind::Webkit => SYSTEM.webkit,
    }
}

pub(crate) fn browser(options: &BrowserOptions, env: &Env) -> Result<Installed> {
    if let Some(path) = &options.path {
        let missing = |_| {
            Error::Input(format!(
                "{} is not a program: give --browser-path the browser's executable",
                path.display()
            ))
        };
        let is_firefox = path
            .file_name()
            .is_some_and(|name| name.to_string_lossy().to_lowercase().contains("firefox"));
        let kind = options.kind.unwrap_or(if is_firefox {
            Kind::Firefox
        } else {
            Kind::Chromium
        });
        return Ok(Installed {
            kind,
            program: which::which(path).map_err(missing)?,
        });
    }
    let kinds = match (options.kind, options.backend) {
        (Some(kind), _) => vec![kind],
        (None, Some(Backend::Cdp)) => vec![Kind::Chromium, Kind::Chrome, Kind::Edge],
        (None, _) => vec![Kind::Chromium, Kind::Chrome, Kind::Edge, Kind::Firefox],
    };
    let find = |kind: Kind| {
        programs(kind)
            .iter()
            .find_map(|name| env.program(name))
            .map(|program| Installed { kind, program })
    };
    let (what, flag) = options
        .kind
        .map_or(("browser".into(), String::new()), |kind| {
            (kind.to_string(), format!(" --browser {kind}"))
        });
    let missing = || {
        Error::Missing(format!(
            "no {what} was found: run `browse-url setup{flag}`, or name one with --browser-path"
        ))
    };
    kinds.into_iter().find_map(find).ok_or_else(missing)
}

impl Installed {
    /// Its driver, or None if it is driven over CDP.
    pub(crate) fn driver(&self, options: &BrowserOptions, env: &Env) -> Result<Option<PathBuf>> {
        let name = match self.kind {
            _ if self.kind.speaks_cdp() && options.backend != Some(Backend::WebDriver) => {
                return Ok(None);
            }
            Kind::Chromium | Kind::Chrome => "chromedriver",
            Kind::Edge => "msedgedriver",
            Kind::Firefox => "geckodriver",
            Kind::Webkit if SYSTEM.has_safari => "safaridriver",
            Kind::Webkit => "WebKitWebDriver",
        };
        let missing = || {
            Error::Missing(format!(
                "{name} was not found: run `browse-url setup --browser {} --backend webdriver`",
                self.kind
            ))
        };
        env.program(name).map(Some).ok_or_else(missing)
    }

    /// Chromium's drivers work only with the browser of their own major version.
    pub(crate) async fn mismatch(&self, driver: &Path) -> Option<String> {
        let (ours, theirs) = self
            .kind
            .speaks_cdp()
            .then(async || tokio::join!(major_version(&self.program), major_version(driver)))?
            .await;
        let (ours, theirs) = ours.zip(theirs).filter(|(ours, theirs)| ours != theirs)?;
        let browser = self.program.display();
        let driver = driver.display();
        Some(format!(
            "{browser} is version {ours}, and {driver} is for version {theirs}: install the driver for {ours}, or use --backend cdp"
        ))
    }
}

async fn major_version(program: &Path) -> Option<u32> {
    let mut command = tokio::process::Command::new(program);
    let output = tokio::time::timeout(
        Duration::from_secs(10),
        command.arg("--version").kill_on_drop(true).output(),
    )
    .await
    .ok()?
    .ok()?;
    String::from_utf8_lossy(&output.stdout)
        .split_whitespace()
        .find_map(|word| word.split_once('.')?.0.parse().ok())
}

pub(crate) fn has_display() -> bool {
    let set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !SYSTEM.needs_display || set("DISPLAY") || set("WAYLAND_DISPLAY")
}
