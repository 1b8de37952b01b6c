//! Finding an installed browser.

use std::path::PathBuf;

use super::BrowserOptions;
use crate::env::Env;
use crate::error::{Error, Result};

const CHROMIUMS: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

pub(crate) fn browser(options: &BrowserOptions, env: &Env) -> Result<PathBuf> {
    if let Some(path) = &options.path {
        let missing = || Error::Input(format!("{} is not a program: give --browser-path the browser's executable", path.display()));
        return which::which(path).map_err(|_| missing());
    }
    let missing = || Error::Missing("no browser was found: run `browse-url setup`, or name one with --browser-path".into());
    CHROMIUMS.iter().find_map(|name| env.program(name)).ok_or_else(missing)
}

pub(crate) fn has_display() -> bool {
    let set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || set("DISPLAY") || set("WAYLAND_DISPLAY")
}
