//! Finding the JSON object in a reply that has words, fences or thinking around it.

use serde_json::Value;

const DEEPEST: usize = 64;
const MOST_CANDIDATES: usize = 50;

/// The last whole object that has the field `key`. The error is told to the model.
pub(crate) fn object_in(reply: &str, key: &str) -> Result<Value, String> {
    let reply = crate::types::text::mend_surrogates(reply);
    let fits = |value: &Value| value.get(key).is_some();
    if let Some(whole) = serde_json::from_str(&reply).ok().filter(fits) {
        return Ok(whole);
    }
    // Thinking may hold drafts. It ends before the reply starts, so a tag inside the reply's own strings is not its end.
    let end_of_thinking = ["</think>", "</thinking>"]
        .iter()
        .find_map(|tag| reply.find(tag).map(|at| at + tag.len()));
    let starts_with_json = reply.trim_start().starts_with(['{', '`']);
    let mut rest = &reply[end_of_thinking.filter(|_| !starts_with_json).unwrap_or(0)..];
    let mut found = None;
    let mut trouble = None;
    for _ in 0..MOST_CANDIDATES {
        let Some(start) = rest.find('{') else { break };
        rest = &rest[start..];
        let parsed = length_of_object(rest)
            .map(|length| (length, json5::from_str::<Value>(&rest[..length])));
        let skip = match parsed {
            Some((length, Ok(value))) => {
                found = Some(value).filter(fits).or(found);
                length
            }
            Some((_, Err(why))) => {
                (
                    trouble.get_or_insert(format!("it is not valid JSON: {why}")),
                    1,
                )
                    .1
            }
            None => (trouble.get_or_insert("its JSON is not complete".into()), 1).1,
        };
        rest = &rest[skip..];
    }
    found.ok_or_else(|| {
        trouble.unwrap_or(format!("it holds no JSON object with the field \"{key}\""))
    })
}

/// The length of the object that `text` starts with, if it closes.
fn length_of_object(text: &str) -> Option<usize> {
    let mut depth = 0;
    let mut string = None;
    let mut escaped = false;
    for (at, byte) in text.bytes().enumerate() {
        match (string, byte) {
            (Some(_), _) if escaped => escaped = false,
            (Some(_), b'\\') => escaped = true,
            (Some(quote), _) if quote == byte => string = None,
            (None, b'"' | b'\'') => string = Some(byte),
            (None, b'{' | b'[') if depth == DEEPEST => return None,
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

    use super::object_in;

    #[test]
    fn finds_the_object_among_words() {
        for reply in [
            "{\"a\": \"}</think>\"}",
            "```json\n{\"a\": \"}</think>\",}\n```",
            "<think>{\"a\": 1} or {this}</think> It's {here: \n{'a': '}</think>'} {\"b\": 2}",
        ] {
            assert_eq!(
                object_in(reply, "a"),
                Ok(json!({ "a": "}</think>" })),
                "{reply}"
            );
        }
    }

    #[test]
    fn says_what_is_wrong() {
        assert!(
            object_in("{\"a\": [{\"b\": 1}, {\"c", "a")
                .unwrap_err()
                .contains("not complete")
        );
        assert!(
            object_in("Sorry.", "a")
                .unwrap_err()
                .contains("no JSON object")
        );
        assert!(object_in(&"{\"a\":[".repeat(100_000), "a").is_err());
    }

    #[test]
    fn no_cut_of_a_reply_is_taken_for_a_whole_one() {
        let reply = json!({ "notes": "é \"{[", "a": [{ "x": "}" }, { "y": [1, 2] }] }).to_string();
        for (end, _) in reply.char_indices() {
            assert!(object_in(&reply[..end], "a").is_err(), "{}", &reply[..end]);
        }
    }
}
