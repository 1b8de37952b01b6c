//! Recorded text as source code that reads the same in TypeScript and in Python.
//!
//! The text comes from pages and models, so it reaches a statement only through [`literal`].

use std::collections::BTreeSet;

use lazy_regex::regex_replace_all;

use super::step::Reason;
use crate::browser::Key;
use crate::types::expected_effect::ExpectedEffect;
use crate::types::locator::Locator;
use crate::types::text::{quote, without_ages};

/// A string literal, with invisible characters written as escapes.
pub(super) fn literal(text: &str) -> String {
    let mut literal = String::new();
    for c in quote(text).chars() {
        if is_invisible(c) {
            literal.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            literal.push(c);
        }
    }
    literal
}

/// Control characters, line separators, bidirectional controls and the byte order mark.
fn is_invisible(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// The literal of a regular expression that finds this text.
pub(super) fn text_pattern(text: &str) -> String {
    literal(&escape_regex(text))
}

/// The literal of a regular expression for a name with counts, ages or icons in it. None if the
/// name is the same every week and to every tool.
pub(super) fn name_pattern(locator: &Locator) -> Option<String> {
    let name = &locator.attributes.name;
    let steady = locator.attributes.steady_name();
    if steady.is_empty() || (steady == *name && !locator.decorated) {
        return None;
    }
    let pattern = if without_ages(name) != *name {
        let words: Vec<_> = steady.split(' ').map(escape_regex).collect();
        format!("^.*{}.*$", words.join(".*"))
    } else {
        let any_count = |word: &str| match steady.contains(word) {
            true => escape_regex(word),
            false => regex_replace_all!(r"\d+", &escape_regex(word), r"\d+").into(),
        };
        let words: Vec<_> = name.split(' ').map(any_count).collect();
        format!(r"^\W*{}\W*$", words.join(r"\s*"))
    };
    Some(literal(&pattern))
}

/// The literal of a regular expression for a URL with this path, whatever ids it has.
pub(super) fn path_pattern(path: &str) -> String {
    let segments = path.trim_end_matches('/').split('/');
    let segments: Vec<_> = segments.map(segment_pattern).collect();
    literal(&format!("//[^/]*{}/?([?#]|$)", segments.join("/")))
}

/// The same for `METHOD URL` of a request on one of these routes.
pub(super) fn routes_pattern(routes: &[String]) -> String {
    let pattern = |route: &String| {
        let (method, path) = route.split_once(' ')?;
        let segment = |part| {
            if part == "#" {
                "[^/]+".into()
            } else {
                escape_regex(part)
            }
        };
        let segments: Vec<_> = path.split('/').map(segment).collect();
        Some(format!(
            "^{} .*{}([?]|$)",
            escape_regex(method),
            segments.join("/")
        ))
    };
    let patterns: BTreeSet<_> = routes.iter().filter_map(pattern).collect();
    literal(&Vec::from_iter(patterns).join("|"))
}

fn segment_pattern(segment: &str) -> String {
    let may_be_encoded = segment.contains(|c: char| !c.is_ascii_graphic());
    if ExpectedEffect::varies(segment) || may_be_encoded {
        "[^/]+".into()
    } else {
        escape_regex(segment)
    }
}

fn escape_regex(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if r"\^$.|?*+()[]{}".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// The `KeyboardEvent.key` of each key in a chord.
pub(super) fn key_names(chord: &str) -> Result<Vec<String>, Reason> {
    let keys = Key::chord(chord).map_err(|_| "it names no key")?;
    Ok(keys.into_iter().map(|key| key.key).collect())
}
