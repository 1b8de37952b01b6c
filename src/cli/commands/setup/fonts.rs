//! Fonts for the widely used scripts and for emoji, without which a screenshot shows empty boxes.

use std::time::Duration;

use browse_url::internal;
use tokio::process::Command;

const LISTING_TIMEOUT: Duration = Duration::from_secs(30);
/// Each with a character of it, as fontconfig takes one.
const SCRIPTS: [(&str, &str); 9] = [
    ("Chinese", "6c49"),
    ("Japanese", "3042"),
    ("Korean", "d55c"),
    ("Arabic", "0639"),
    ("Hindi", "0939"),
    ("Bengali", "09ac"),
    ("Tamil", "0ba4"),
    ("Thai", "0e17"),
    ("emoji", "1f6d2"),
];

/// Those that no font of this machine has. macOS and Windows bring them all.
pub async fn missing() -> Vec<&'static str> {
    let mut missing = Vec::new();
    for (script, character) in SCRIPTS {
        if internal::SYSTEM.may_lack_fonts && !has_font_for(character).await {
            missing.push(script);
        }
    }
    missing
}

async fn has_font_for(character: &str) -> bool {
    let mut command = Command::new("fc-list");
    command
        .arg("--quiet")
        .arg(format!(":charset={character}"))
        .kill_on_drop(true);
    let listed = tokio::time::timeout(LISTING_TIMEOUT, command.status()).await;
    matches!(listed, Ok(Ok(status)) if status.success())
}
