//! Which browser to use, and how.

use std::path::PathBuf;

use crate::error::{Error, Result};

const SIDES: std::ops::RangeInclusive<u32> = 200..=4096;

/// Which browser to use, and how. Start from `default()` and set the fields that differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BrowserOptions {
    /// The browser's program. Without it, an installed one is looked for.
    pub path: Option<PathBuf>,
    /// Whether to show the browser's window.
    pub headed: bool,
    /// Width and height of the page in CSS pixels, each from 200 to 4096.
    pub viewport: (u32, u32),
}

impl Default for BrowserOptions {
    fn default() -> Self {
        Self { path: None, headed: false, viewport: (1280, 720) }
    }
}

impl BrowserOptions {
    pub(crate) fn check(&self) -> Result<()> {
        let (width, height) = self.viewport;
        if !SIDES.contains(&width) || !SIDES.contains(&height) {
            return Err(Error::Input(format!("a viewport of {width}x{height} cannot be used: each side must be from 200 to 4096")));
        }
        if self.headed && !super::locate::has_display() {
            return Err(Error::Input("there is no display to show a window on: drop --headed, or run under xvfb-run".into()));
        }
        Ok(())
    }
}
