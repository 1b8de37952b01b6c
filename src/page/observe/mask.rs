//! Keeping secrets out of a snapshot: their places are blacked out of the screenshot, and their
//! names stand in its text.
//!
//! A new text field of [`PageSnapshot`] has to be added to [`redact_snapshot`].

use std::ops::Range;

use serde_json::json;

use super::snapshot::PageSnapshot;
use crate::browser::{Frame, Result};
use crate::page::driver::TabDriver;
use crate::page::geometry::Bounds;
use crate::policy::Secrets;

/// The secrets that touch the bytes `part` of the text that they were found in, each with its place
/// within that part.
fn within<'a>(
    found: &'a [(Range<usize>, &'a str)],
    part: Range<usize>,
) -> impl Iterator<Item = (Range<usize>, &'a str)> {
    let Range { start, end } = part;
    let first = found.partition_point(|(at, _)| at.end <= start);
    found[first..]
        .iter()
        .take_while(move |(at, _)| at.start < end)
        .map(move |(at, name)| (at.start.max(start) - start..at.end.min(end) - start, *name))
}

/// Each run that a secret touches, with the start and the end in it as JavaScript counts them.
pub(in crate::page) fn touched(secrets: &Secrets, runs: &[String]) -> Vec<(usize, usize, usize)> {
    let found = secrets.find(&runs.concat());
    let mut parts = Vec::new();
    let mut start = 0;
    for (number, run) in runs.iter().enumerate() {
        let mut counted = 0;
        let mut units = 0;
        for (at, _) in within(&found, start..start + run.len()) {
            let from = units + run[counted..at.start].encode_utf16().count();
            counted = at.end;
            units = from + run[at].encode_utf16().count();
            parts.push((number, from, units));
        }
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
        texts.extend([&mut line.recorded, &mut line.place]);
    }
    for rest in &mut snapshot.out_of_view {
        texts.extend(&mut rest.lines);
    }
    texts.extend(snapshot.events.iter_mut().map(|event| &mut event.text));
    // A selection may be any part of a secret, and a part cannot be recognised.
    if !snapshot.masks.is_empty() {
        snapshot.selection.iter_mut().for_each(String::clear);
    }
    texts.extend(&mut snapshot.selection);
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
        let mut redacted = String::new();
        let mut copied = 0;
        for (at, name) in within(&found, start..end) {
            redacted.extend([&line[copied..at.start], name]);
            copied = at.end;
        }
        *line = redacted + &line[copied..];
        start = end + 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Work that grew with the square of these would never end in a test.
    #[test]
    fn many_secrets_in_many_lines_or_in_one_are_masked() {
        let mut secrets = Secrets::default();
        secrets.hide("4821", "PIN");
        let count = 100_000;
        let mut lines = vec!["é 4821 ".to_owned(); count];
        assert_eq!(touched(&secrets, &lines)[count - 1], (count - 1, 2, 6));
        assert_eq!(touched(&secrets, &[lines.concat()])[1], (0, 9, 13));
        redact_across_lines(lines.iter_mut().collect(), &secrets);
        assert!(lines.iter().all(|line| line == "é ${PIN} "));
    }
}
