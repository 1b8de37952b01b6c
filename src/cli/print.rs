//! Writing to the terminal. Text from pages and models never reaches it as control codes, and a closed pipe is no error.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const PLAIN: Style = Style::new();

fn harmless(text: &str) -> String {
    text.chars()
        .filter(|c| !c.is_control() || matches!(c, '\n' | '\t'))
        .collect()
}

/// The result, on stdout.
pub fn out(text: &str) {
    let _ = writeln!(std::io::stdout(), "{}", harmless(text));
}

pub fn json(value: &impl Serialize) {
    let _ = writeln!(
        std::io::stdout(),
        "{}",
        serde_json::to_string_pretty(value).unwrap_or_default()
    );
}

/// A line of progress, on stderr. It has colours only on a terminal, and never with `NO_COLOR`.
pub fn line(parts: &[(Style, &str)]) {
    let text: String = parts
        .iter()
        .map(|(style, text)| format!("{style}{}{style:#}", harmless(text).replace('\n', " ")))
        .collect();
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn problem(message: &str) {
    line(&[(BAD.bold(), "error: "), (PLAIN, message)]);
}
