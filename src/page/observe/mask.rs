//! Keeping secrets out of a snapshot: their places are blacked out of the screenshot, and their
//! names stand in its text.
//!
//! A new text field of [`PageSnapshot`] has to be added to [`redact_snapshot`].

use serde_json::json;

use super::snapshot::PageSnapshot;
use crate::browser::{Frame, Result};
use crate::page::driver::TabDriver;
use crate::page::geometry::Bounds;
use crate::policy::Secrets;

/// Each run that a secret touches, with the start and the end in it as JavaScript counts them.
fn touched(secrets: &Secrets, runs: &[String]) -> Vec<(usize, usize, usize)> {
    let all = runs.concat();
    let mut parts = Vec::new();
    let mut start = 0;
    let found = secrets.find(&all);
    for (number, run) in runs.iter().enumerate() {
        let units = |at: usize| {
            run[..at.clamp(start, start + run.len()) - start]
                .encode_utf16()
                .count()
        };
        let within = found
            .iter()
            .filter(|(at, _)| at.start < start + run.len() && at.end > start);
        parts.extend(within.map(|(at, _)| (number, units(at.start), units(at.end))));
        start += run.len();
    }
    parts
}

/// The boxes in which a document draws a secret. If it has changed too much to tell, the snapshot
/// fails.
pub(super) async fn secret_boxes(
    driver: &TabDriver,
    frame: &Frame,
    runs: &[String],
) -> Result<Vec<Bounds>> {
    let parts = touched(driver.secrets(), runs);
    if parts.is_empty() {
        return Ok(Vec::new());
    }
    driver
        .probe_unwatched(frame, "boxesOfRuns", json!({ "parts": parts }))
        .await
}

pub(super) fn redact_snapshot(snapshot: &mut PageSnapshot, secrets: &Secrets) {
    if secrets.is_empty() {
        return;
    }
    let mut texts = vec![&mut snapshot.url, &mut snapshot.title, &mut snapshot.prose];
    texts.extend(&mut snapshot.tabs);
    texts.extend(snapshot.requests.iter_mut().map(|request| &mut request.url));
    texts.extend(&mut snapshot.load_error);
    if let Some(dialog) = &mut snapshot.dialog {
        texts.extend([&mut dialog.message, &mut dialog.default_text]);
    }
    for line in &mut snapshot.lines {
        texts.extend([&mut line.words, &mut line.pattern]);
    }
    for mark in &mut snapshot.marks {
        texts.extend([&mut mark.name, &mut mark.state]);
    }
    for target in &mut snapshot.targets {
        texts.extend(target.state.hint.as_mut().map(|hint| &mut hint.text));
    }
    for text in texts {
        *text = secrets.redact(text);
    }
}

/// A secret that spans lines, as a key does, is in none of them whole.
pub(super) fn redact_across_lines(lines: Vec<&mut String>, secrets: &Secrets) {
    let joined = lines
        .iter()
        .map(|line| line.as_str())
        .collect::<Vec<_>>()
        .join("\n");
    let found = secrets.find(&joined);
    let mut start = 0;
    for line in lines {
        let end = start + line.len();
        // From the last, so that a replacement does not move the places before it.
        for (at, name) in found.iter().rev() {
            if at.start < end && at.end > start {
                line.replace_range(at.start.max(start) - start..at.end.min(end) - start, name);
            }
        }
        start = end + 1;
    }
}
