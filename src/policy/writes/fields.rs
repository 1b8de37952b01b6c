//! The fields of a request's body, for a person to read.

use lazy_regex::{regex, regex_is_match};
use serde_json::Value;

use crate::types::intercept::Outgoing;
use crate::types::text::cut;

const MOST_FIELDS: usize = 40;
const LONGEST_VALUE: usize = 300;

type Fields = Vec<(String, String)>;

/// `mask` takes the secrets out of a text, which must happen before it is cut.
pub(super) fn fields_of(request: &Outgoing, mask: impl Fn(&str) -> String) -> Fields {
    let mut fields = parse(
        request.body.as_deref().unwrap_or_default(),
        &request.content_type,
    );
    // What says something comes first, so that a form's blank fields do not crowd it out.
    fields.sort_by_key(|(_, value)| value.is_empty());
    let left_out = fields.len().saturating_sub(MOST_FIELDS);
    fields.truncate(MOST_FIELDS);
    for (name, value) in &mut fields {
        let is_credential = regex_is_match!(
            r"(?i)pass(word|wd|code|phrase)|^p(ass|wd?)$|secret|token|csrf|\botp\b|cvv|cvc",
            name
        );
        *value = if is_credential && !value.is_empty() {
            "(masked)".into()
        } else {
            cut(&mask(value), LONGEST_VALUE).into()
        };
        *name = cut(&mask(name), LONGEST_VALUE).into();
    }
    if left_out > 0 {
        fields.push(("…".into(), format!("{left_out} more fields")));
    }
    fields
}

/// Whether a field of the request has this text in it.
pub(super) fn carries(request: &Outgoing, text: &str) -> bool {
    let fields = parse(
        request.body.as_deref().unwrap_or_default(),
        &request.content_type,
    );
    let first_line = text.lines().next().unwrap_or(text);
    fields.iter().any(|(_, value)| value.contains(first_line))
}

fn parse(body: &str, content_type: &str) -> Fields {
    if body.is_empty() {
        return Fields::new();
    }
    if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(body) {
        return leaves(String::new(), &json);
    }
    if content_type.contains("x-www-form-urlencoded") {
        return url::form_urlencoded::parse(body.as_bytes())
            .into_owned()
            .collect();
    }
    match content_type.split_once("boundary=") {
        Some((_, boundary)) => body
            .split(&format!("\r\n--{boundary}"))
            .filter_map(form_part)
            .collect(),
        None => vec![("body".into(), body.into())],
    }
}

/// Each with its dotted path.
fn leaves(path: String, json: &Value) -> Fields {
    let below = |name: &str, inner| leaves(format!("{path}.{name}"), inner);
    let leaf = |value: String| vec![(path.trim_start_matches('.').into(), value)];
    match json {
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(name, inner)| below(name, inner))
            .collect(),
        Value::Array(items) => (0..)
            .zip(items)
            .flat_map(|(at, inner)| below(&at.to_string(), inner))
            .collect(),
        Value::String(text) => leaf(text.clone()),
        other => leaf(other.to_string()),
    }
}

/// A file stands as its name.
fn form_part(part: &str) -> Option<(String, String)> {
    let (headers, content) = part.split_once("\r\n\r\n")?;
    let names = regex!(r#"; name="([^"]*)"(?:; filename="([^"]*)")?"#).captures(headers)?;
    let value = names.get(2).map_or(content, |file| file.as_str());
    Some((names[1].into(), value.into()))
}
