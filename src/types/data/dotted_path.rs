//! Paths into JSON, such as `price.amount`. An empty path is the value itself.

use serde_json::{Map, Value};

pub(super) fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split('.').filter(|name| !name.is_empty())
}

/// Makes the objects on the way. An object is merged into one that is there already.
pub(super) fn set(root: &mut Value, path: &str, value: Value) {
    let mut place = root;
    for name in names(path) {
        if !place.is_object() {
            *place = Map::new().into();
        }
        place = &mut place[name];
    }
    match (place, value) {
        (Value::Object(existing), Value::Object(fields)) => existing.extend(fields),
        (place, value) => *place = value,
    }
}
