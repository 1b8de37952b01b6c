//! Small helpers for text that came from a page, a model or a server.

use std::borrow::Cow;

use serde_json::Value;

/// At most `most` characters; a cut ends in an ellipsis.
pub(crate) fn cut(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most.saturating_sub(1)) {
        Some((end, _)) if text[end..].chars().nth(1).is_some() => {
            format!("{}…", &text[..end]).into()
        }
        _ => text.into(),
    }
}

/// The words of `text` on one line, without control characters.
pub(crate) fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// The text without the characters that draw nothing and can spell words: tags, and rows of
/// variation selectors or of zero-width marks. One such mark belongs to its emoji or its script.
pub(crate) fn without_invisible(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let invisible = lazy_regex::regex!(
        r"[\u{e0000}-\u{e007f}]+|[\u{200b}-\u{200f}\u{2060}-\u{2064}\u{fe00}-\u{fe0f}\u{feff}\u{e0100}-\u{e01ef}]{3,}"
    );
    invisible.replace_all(text, "")
}

/// A file's text without the Markdown fence that it was copied with, if it has one.
pub(crate) fn unfenced(text: &str) -> &str {
    let fenced = lazy_regex::regex_captures!(r"(?s)^\s*```\w*[ \r]*\n(.*\n)```\s*$", text);
    fenced.map_or(text, |(_, inside)| inside)
}

/// JSON as people type it, which may have comments, single quotes or a comma at the end.
///
/// # Errors
/// Those of strict JSON, which name a line and a column.
pub fn typed_json(text: &str) -> serde_json::Result<Value> {
    let text = unfenced(text);
    serde_json::from_str(text).or_else(|why| json5::from_str(text).map_err(|_| why))
}

/// `text` as a JSON string, so that quotes and line breaks in it stay inside it.
pub(crate) fn quote(text: &str) -> String {
    Value::from(text).to_string()
}

/// The text with `#` for each word that has a digit, since figures and ids change from run to run.
pub(crate) fn shape(text: &str) -> String {
    let masked = |word: &'_ str| {
        if word.contains(char::is_numeric) {
            "#".to_owned()
        } else {
            word.to_owned()
        }
    };
    text.split_whitespace()
        .map(masked)
        .collect::<Vec<_>>()
        .join(" ")
}

/// The text without what says how long ago something was, such as `2 days ago` or `now`.
pub(crate) fn without_ages(text: &str) -> String {
    let ages = lazy_regex::regex!(
        r"(?ix) \b(?: (?: (?:about|over|almost|less\ than)\ )? (?: (?:\d+|an?|a\ few) \s? (?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|month|year|[smhdwy]) s? \.? ,? \s? )+ ago
            | (?:just\ )? now | yesterday | today | (?:last|this)\ (?:week|month|year)
            | vor\ (?:\d+|eine[mr])\ \w+ | gerade\ eben | gestern | heute | il\ y\ a\ \w+\ \w+ | hace\ \w+\ \w+ )\b"
    );
    one_line(&ages.replace_all(text, " "))
}

/// The object without its null fields, which protocols and files want left out.
pub(crate) fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

/// Changes each string in it, however deep.
pub(crate) fn change_texts(value: &mut Value, change: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| change_texts(item, change)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|field| change_texts(field, change)),
        _ => {}
    }
}

/// An error with its causes, which is where an HTTP client says what went wrong.
pub(crate) fn with_causes(error: &dyn std::error::Error) -> String {
    let mut parts: Vec<_> = std::iter::successors(Some(error), |e| e.source())
        .map(ToString::to_string)
        .collect();
    parts.dedup_by(|next, last| last.contains(next.as_str()));
    parts.join(": ")
}

/// Replaces each escaped half of a surrogate pair, which JavaScript writes and serde_json rejects.
pub(crate) fn mend_surrogates(json: &str) -> Cow<'_, str> {
    if !json.contains("\\ud") && !json.contains("\\uD") {
        return json.into();
    }
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        mended.push_str(&rest[..at]);
        rest = &rest[at..];
        let (length, keep) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, true),
            (Some(0xD800..=0xDFFF), _) => (6, false),
            _ => (1 + rest[1..].chars().next().map_or(0, char::len_utf8), true),
        };
        mended.push_str(if keep { &rest[..length] } else { "\\ufffd" });
        rest = &rest[length..];
    }
    (mended + rest).into()
}

/// The texts and numbers in some JSON, at any depth, each on a line.
pub(crate) fn texts_in<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    let text_of = |value: &Value| match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => texts_in(items),
        Value::Object(fields) => texts_in(fields.values()),
        other => other.to_string(),
    };
    values
        .into_iter()
        .map(text_of)
        .collect::<Vec<_>>()
        .join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_by_characters() {
        assert_eq!(cut("äöüß", 4), "äöüß");
        assert_eq!(cut("äöüßx", 4), "äöü…");
    }

    #[test]
    fn mends_lone_halves_and_nothing_else() {
        let read = |json| serde_json::from_str::<String>(&mend_surrogates(json)).unwrap();
        assert_eq!(read(r#""a\ud83c b\udf89""#), "a\u{fffd} b\u{fffd}");
        assert_eq!(read(r#""\ud83c\ud83c\udf89""#), "\u{fffd}🎉");
        assert_eq!(read(r#""C:\\ud83c""#), r"C:\ud83c");
    }
}
