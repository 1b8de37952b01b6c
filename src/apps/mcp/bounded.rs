//! Making JSON fit a client's context. What is left is still JSON, and says what it lacks.

use serde_json::{Value, json};

use crate::types::text::cut;

/// A text is not cut below this.
const SHORTEST_TEXT: usize = 200;

fn size_of(value: &Value) -> usize {
    value.to_string().len()
}

/// Shortens the largest lists and texts until the JSON has at most `room` bytes. Returns an entry for
/// each, with its JSON pointer and how many items or characters it has and had.
pub(super) fn shorten(value: &mut Value, room: usize) -> Vec<Value> {
    let mut cuts = Vec::new();
    shorten_at(value, room, "", &mut cuts);
    cuts
}

fn shorten_at(value: &mut Value, room: usize, pointer: &str, cuts: &mut Vec<Value>) {
    let mut excess = size_of(value).saturating_sub(room);
    if excess == 0 {
        return;
    }
    let note = |kept: usize, of: usize| json!({ "at": pointer, "kept": kept, "of": of });
    match value {
        Value::String(text) => {
            let length = text.chars().count();
            let kept = (length * room / (room + excess)).max(SHORTEST_TEXT);
            if kept < length {
                *text = cut(text, kept).into_owned();
                cuts.push(note(kept, length));
            }
        }
        Value::Array(items) => {
            let mut used = 0;
            let fits = |item: &&Value| {
                used += size_of(item) + 1;
                used < room
            };
            let kept = items.iter().take_while(fits).count().max(1);
            if kept < items.len() {
                cuts.push(note(kept, items.len()));
                items.truncate(kept);
            }
            if let [only] = &mut items[..] {
                shorten_at(only, room, &format!("{pointer}/0"), cuts);
            }
        }
        Value::Object(fields) => {
            let mut by_size: Vec<_> = fields
                .iter_mut()
                .map(|(name, field)| (size_of(field), name, field))
                .collect();
            by_size.sort_by_key(|(size, ..)| std::cmp::Reverse(*size));
            // Each keeps a share, so that one large field does not take all from the next.
            let least = room / (2 * by_size.len().max(1));
            for (size, name, field) in by_size {
                let name = name.replace('~', "~0").replace('/', "~1");
                shorten_at(
                    field,
                    size.saturating_sub(excess).max(least),
                    &format!("{pointer}/{name}"),
                    cuts,
                );
                excess = excess.saturating_sub(size.saturating_sub(size_of(field)));
            }
            let count = fields.len();
            // It has a great many small fields.
            if excess > 0 && !pointer.is_empty() {
                let mut used = 0;
                fields.retain(|name, field| {
                    used += name.len() + size_of(field) + r#""":,"#.len();
                    used <= room
                });
            }
            if fields.len() < count {
                cuts.push(note(fields.len(), count));
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, Value, json};

    #[test]
    fn any_shape_is_made_to_fit_and_says_what_it_lacks() {
        let rows: Vec<_> = (0..5000).map(|n| json!({ "n": n })).collect();
        let wide: Map<_, _> = (0..5000)
            .map(|n| (format!("key{n}"), Value::from(n)))
            .collect();
        for data in [
            json!(rows),
            json!({ "a": rows, "b": rows }),
            json!("é".repeat(50_000)),
            json!([wide]),
        ] {
            let mut result = json!({ "status": "done", "data": data });
            let cuts = super::shorten(&mut result, 4000);
            assert!((1000..4200).contains(&result.to_string().len()), "{result}");
            assert_eq!(result["status"], "done");
            assert!(cuts[0]["at"].as_str().unwrap().starts_with("/data"));
        }
    }
}
