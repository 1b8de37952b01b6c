//! What there is to tell of code that has run, in bounded size.

use std::fmt;

use serde_json::Value;

use crate::types::text::{cut, quote};

/// In characters: the most of its output that an effect holds.
const OUTPUT_IN_EFFECT: usize = 1_200;
const WRITES_NAMED: usize = 25;

/// All its texts have their secrets masked.
#[derive(Debug, Default)]
pub(crate) struct CodeReport {
    /// Why it did not run to its end.
    pub stop: Option<CodeStop>,
    /// Null if it returned nothing.
    pub returned: Value,
    /// What it logged, and then what it returned.
    pub output: String,
    pub actions: usize,
    /// Those of them that may have changed something, in words.
    pub writes: Vec<String>,
    /// The writes that were left out, since they were done before the run was stopped.
    pub skipped: Vec<String>,
    /// The last action, with its effect.
    pub last_action: Option<String>,
    /// Messages, downloads and the like that came meanwhile.
    pub notices: Vec<String>,
    /// The errors that it caught by itself: how many, and the first.
    pub caught: Option<(usize, String)>,
    /// It has read a page or the copied rows.
    pub has_read: bool,
    /// The rows that it emitted, and how many the run's data has by now.
    pub emitted: Vec<Value>,
    pub emitted_in_all: usize,
}

#[derive(Debug)]
pub(crate) struct CodeStop {
    /// Its number from 1, and its text.
    pub line: Option<(usize, String)>,
    pub cause: String,
}

impl CodeReport {
    /// Whether the effect holds only the start of the output.
    pub(crate) fn is_output_cut(&self) -> bool {
        self.output.chars().count() > OUTPUT_IN_EFFECT
    }
}

fn first_of(items: &[String], most: usize) -> String {
    let named: Vec<_> = items.iter().take(most).map(|item| cut(item, 90)).collect();
    match items.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

impl fmt::Display for CodeReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        match &self.stop {
            Some(CodeStop {
                line: Some((number, text)),
                cause,
            }) => parts.push(format!(
                "stopped at line {number}, {}: {cause}",
                quote(text)
            )),
            Some(CodeStop { cause, .. }) => parts.push(format!("stopped: {cause}")),
            None => {}
        }
        if !self.output.is_empty() {
            parts.push(format!("output: {}", cut(&self.output, OUTPUT_IN_EFFECT)));
        }
        if let Some(last) = self.emitted.last() {
            parts.push(format!(
                "it emitted {} rows, and the user's data is now {} emitted rows; the last: {}",
                self.emitted.len(),
                self.emitted_in_all,
                cut(&last.to_string(), 300)
            ));
        }
        parts.push(format!("it did {} actions", self.actions));
        if !self.writes.is_empty() {
            let (count, named) = (self.writes.len(), first_of(&self.writes, WRITES_NAMED));
            parts.push(format!("{count} may have changed something: {named}"));
        }
        if !self.skipped.is_empty() {
            let (count, named) = (self.skipped.len(), first_of(&self.skipped, WRITES_NAMED));
            parts.push(format!(
                "{count} were NOT DONE, since they were done or begun before the run was stopped: \
                 {named}"
            ));
        }
        if let Some((count, first)) = &self.caught {
            parts.push(format!(
                "it caught {count} errors, first: {}",
                cut(first, 200)
            ));
        }
        parts.extend(self.notices.iter().cloned());
        parts.extend(
            self.last_action
                .iter()
                .map(|last| format!("the last: {}", cut(last, 300))),
        );
        out.write_str(&parts.join("; "))
    }
}
