//! What a headless browser says of itself: that it is the desktop browser which it is.
//!
//! Nothing is forged. Its version and system are the real ones, and `navigator.webdriver` stays true.

use super::BrowserKind;
use super::locate::Installed;
use crate::sys::os::SYSTEM;

/// What the window's tabs and address bar add to the viewport, in pixels.
pub(super) const TOOLBAR_HEIGHT: u32 = 140;
const COMMON_SCREEN: (u32, u32) = (1920, 1080);

/// A screen on which the window fits.
pub(super) fn screen_for((width, height): (u32, u32)) -> (u32, u32) {
    (
        COMMON_SCREEN.0.max(width),
        COMMON_SCREEN.1.max(height + TOOLBAR_HEIGHT),
    )
}

/// What this Chromium sends when it has a window. None for another browser, which sends the same
/// either way, or if its version cannot be told.
pub(super) async fn user_agent(installed: &Installed) -> Option<String> {
    if !installed.kind.speaks_cdp() {
        return None;
    }
    // Chromium has frozen all of it but the major version.
    let version = format!("{}.0.0.0", installed.major_version().await?);
    let platform = SYSTEM.user_agent_platform;
    let mut agent = format!(
        "Mozilla/5.0 ({platform}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{version} Safari/537.36"
    );
    if installed.kind == BrowserKind::Edge {
        agent += &format!(" Edg/{version}");
    }
    Some(agent)
}
