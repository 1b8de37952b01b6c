//! Arguments of `session` as fields of the JSON that its background process takes.

use std::path::{Path, PathBuf};

use browse_url::internal::Arguments;
use serde_json::{Value, json};

use super::values::position;

enum Target<'a> {
    Mark(u64),
    Position(f64, f64),
    Selector(&'a str),
}

impl<'a> Target<'a> {
    fn parse(text: &'a str) -> Self {
        if let Ok(mark) = text.trim_matches(['[', ']']).parse() {
            Self::Mark(mark)
        } else if let Ok((x, y)) = position(text) {
            Self::Position(x, y)
        } else {
            Self::Selector(text)
        }
    }
}

/// The fields that name what is acted on.
pub fn target_fields(target: Option<&str>) -> Value {
    match target.map(Target::parse) {
        None => json!({}),
        Some(Target::Mark(mark)) => json!({ "mark": mark }),
        Some(Target::Position(x, y)) => json!({ "x": x, "y": y }),
        Some(Target::Selector(selector)) => json!({ "selector": selector }),
    }
}

/// The fields that name where a drag ends.
pub fn destination_fields(target: &str) -> Value {
    match Target::parse(target) {
        Target::Mark(mark) => json!({ "to": mark }),
        Target::Position(x, y) => json!({ "to_x": x, "to_y": y }),
        Target::Selector(selector) => json!({ "to_selector": selector }),
    }
}

/// The fields of all the objects. Of two with one name, the later wins.
pub fn merge(objects: impl IntoIterator<Item = Value>) -> Arguments {
    let mut merged = Arguments::new();
    for object in objects {
        if let Value::Object(fields) = object {
            merged.extend(fields);
        }
    }
    merged
}

/// The background process has another working folder.
pub fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}
