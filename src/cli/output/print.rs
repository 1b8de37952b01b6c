//! Writing to the terminal.
//!
//! Text from pages and models never reaches it as control codes, and a closed pipe is no error.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const PLAIN: Style = Style::new();

/// The result, on stdout.
pub fn out(text: &str) {
    let _ = writeln!(std::io::stdout(), "{}", strip_control_codes(text));
}

/// The result as JSON, on stdout.
pub fn json(value: &impl Serialize) {
    let json = serde_json::to_string_pretty(value).unwrap_or_default();
    let _ = writeln!(std::io::stdout(), "{json}");
}

/// A line for a program, on stdout, as it is.
pub fn raw_line(line: &str) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// A line of progress, on stderr. It has colours only on a terminal, and never with `NO_COLOR`.
pub fn line(parts: &[(Style, &str)]) {
    let mut line = String::new();
    for (style, text) in parts {
        let text = strip_control_codes(text).replace('\n', " ");
        line.push_str(&format!("{style}{text}{style:#}"));
    }
    let _ = writeln!(anstream::stderr(), "{line}");
}

pub fn note(message: &str) {
    line(&[(DIM, message)]);
}

pub fn warning(message: &str) {
    line(&[(WARN, message)]);
}

pub fn error(message: &str) {
    line(&[(BAD.bold(), "error: "), (PLAIN, message)]);
}

fn strip_control_codes(text: &str) -> String {
    text.chars()
        .filter(|c| !c.is_control() || matches!(c, '\n' | '\t'))
        .collect()
}
