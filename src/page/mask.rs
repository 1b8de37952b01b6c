//! Keeping secrets out of a look: their places are blacked out of the screenshot, and their names stand in its text.

use serde_json::json;

use super::Page;
use super::probe::{Bounds, Item, Seen};
use super::view::PageSnapshot;
use crate::browser::{Frame, Result};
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

impl Page {
    /// The boxes in which the document draws a secret. If it has changed too much to tell, the look fails.
    pub(super) async fn masks_in(&self, frame: &Frame, seen: &Seen) -> Result<Vec<Bounds>> {
        let parts = touched(&self.policy.secrets, &seen.runs);
        if parts.is_empty() {
            Ok(Vec::new())
        } else {
            self.call(frame, "boxesOfRuns", json!({ "parts": parts }))
                .await
        }
    }

    pub(super) fn redact_view(&self, view: &mut PageSnapshot) {
        let secrets = &self.policy.secrets;
        if secrets.is_empty() {
            return;
        }
        let dialog = view
            .dialog
            .iter_mut()
            .flat_map(|dialog| [&mut dialog.message, &mut dialog.default_text]);
        let lines = view
            .lines
            .iter_mut()
            .flat_map(|line| [&mut line.words, &mut line.steady]);
        let marks = view
            .marks
            .iter_mut()
            .flat_map(|mark| [&mut mark.name, &mut mark.state]);
        let rest = [&mut view.url, &mut view.title, &mut view.prose]
            .into_iter()
            .chain(&mut view.tabs)
            .chain(&mut view.load_error);
        dialog
            .chain(lines)
            .chain(marks)
            .chain(rest)
            .for_each(|text| *text = secrets.redact(text));
    }
}

impl Seen {
    /// A secret that spans lines, as a key does, is in none of them whole.
    pub(super) fn redact_across_lines(&mut self, secrets: &Secrets) {
        let mut texts: Vec<_> = self
            .lines
            .iter_mut()
            .filter_map(|line| {
                if let Item::Text { text, .. } = line {
                    Some(text)
                } else {
                    None
                }
            })
            .collect();
        let joined = texts
            .iter()
            .map(|text| text.as_str())
            .collect::<Vec<_>>()
            .join("\n");
        let found = secrets.find(&joined);
        let mut start = 0;
        for text in &mut texts {
            let end = start + text.len();
            for (at, name) in found
                .iter()
                .rev()
                .filter(|(at, _)| at.start < end && at.end > start)
            {
                text.replace_range(at.start.max(start) - start..at.end.min(end) - start, name);
            }
            start = end + 1;
        }
    }
}
