//! Finding the JSON object in a reply that has words, fences or thinking around it.

use serde_json::Value;

use crate::types::text::mend_surrogates;

const MAX_DEPTH: usize = 64;
const MAX_CANDIDATES: usize = 50;

/// Why the text from a `{` on is no object.
#[derive(Debug, thiserror::Error)]
enum SyntaxError {
    #[error("its JSON is not complete")]
    Incomplete,
    #[error("it is not valid JSON: {0}")]
    Invalid(json5::Error),
}

/// The last whole object that has the field `key`. The error is told to the model.
pub(crate) fn extract_json_object(reply: &str, key: &str) -> Result<Value, String> {
    let reply = mend_surrogates(reply);
    if let Ok(whole) = serde_json::from_str::<Value>(&reply)
        && whole.get(key).is_some()
    {
        return Ok(whole);
    }
    let mut rest = after_thinking(&reply);
    let mut found = None;
    let mut first_error = None;
    for _ in 0..MAX_CANDIDATES {
        let Some(start) = rest.find('{') else { break };
        rest = &rest[start..];
        match parse_leading_object(rest) {
            Ok((object, after)) => {
                if object.get(key).is_some() {
                    found = Some(object);
                }
                rest = after;
            }
            Err(error) => {
                first_error.get_or_insert(error);
                rest = &rest[1..];
            }
        }
    }
    found.ok_or_else(|| match first_error {
        Some(error) => error.to_string(),
        None => format!("it holds no JSON object with the field \"{key}\""),
    })
}

/// The reply without the thinking before it, which may hold drafts.
fn after_thinking(reply: &str) -> &str {
    // Thinking ends before the reply starts, so a tag inside the reply's own strings is not its
    // end.
    if reply.trim_start().starts_with(['{', '`']) {
        return reply;
    }
    ["</think>", "</thinking>"]
        .iter()
        .find_map(|tag| reply.split_once(tag))
        .map_or(reply, |(_, after)| after)
}

/// The object that `text` starts with, and the text after it.
fn parse_leading_object(text: &str) -> Result<(Value, &str), SyntaxError> {
    let length = length_of_object(text).ok_or(SyntaxError::Incomplete)?;
    let (source, after) = text.split_at(length);
    let object = json5::from_str(source).map_err(SyntaxError::Invalid)?;
    Ok((object, after))
}

/// The length of the object that `text` starts with, if it closes.
fn length_of_object(text: &str) -> Option<usize> {
    let mut depth = 0;
    let mut open_quote = None;
    let mut escaped = false;
    for (at, byte) in text.bytes().enumerate() {
        match (open_quote, byte) {
            (Some(_), _) if escaped => escaped = false,
            (Some(_), b'\\') => escaped = true,
            (Some(quote), _) if quote == byte => open_quote = None,
            (None, b'"' | b'\'') => open_quote = Some(byte),
            (None, b'{' | b'[') if depth == MAX_DEPTH => return None,
            (None, b'{' | b'[') => depth += 1,
            (None, b'}' | b']') if depth == 1 => return Some(at + 1),
            (None, b'}' | b']') => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::extract_json_object;

    #[test]
    fn finds_the_object_among_words() {
        for reply in [
            "{\"a\": \"}</think>\"}",
            "```json\n{\"a\": \"}</think>\",}\n```",
            "<think>{\"a\": 1} or {this}</think> It's {here: \n{'a': '}</think>'} {\"b\": 2}",
        ] {
            assert_eq!(
                extract_json_object(reply, "a"),
                Ok(json!({ "a": "}</think>" })),
                "{reply}"
            );
        }
    }

    #[test]
    fn says_what_is_wrong() {
        assert!(
            extract_json_object("{\"a\": [{\"b\": 1}, {\"c", "a")
                .unwrap_err()
                .contains("not complete")
        );
        assert!(
            extract_json_object("Sorry.", "a")
                .unwrap_err()
                .contains("no JSON object")
        );
        assert!(extract_json_object(&"{\"a\":[".repeat(100_000), "a").is_err());
    }

    #[test]
    fn no_cut_of_a_reply_is_taken_for_a_whole_one() {
        let reply = json!({ "notes": "é \"{[", "a": [{ "x": "}" }, { "y": [1, 2] }] }).to_string();
        for (end, _) in reply.char_indices() {
            assert!(
                extract_json_object(&reply[..end], "a").is_err(),
                "{}",
                &reply[..end]
            );
        }
    }
}
