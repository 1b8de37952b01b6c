//! An action to and from JSON, and in words.
//!
//! All of it works on the JSON form, so a new action needs nothing here.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Action;
use crate::types::text::{cut, quote, without_nulls};

/// Arguments that are too long, or say too little, to be part of a description.
pub(super) const UNDESCRIBED: &[&str] = &[
    "citations",
    "data",
    "fields",
    "hidden",
    "follow",
    "into",
    "next",
    "limit",
    "language",
    "details",
];

/// Each mark's field, and those of the point that can take its place.
const POINT_FIELDS: [(&str, &str, &str); 2] = [("mark", "x", "y"), ("to", "to_x", "to_y")];

/// Why some JSON is no action.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ActionParseError {
    /// It lacks only its mark. Each caller has its own word for that, such as "target".
    #[error("missing field `mark`")]
    MissingMark,
    #[error(transparent)]
    Malformed(serde_json::Error),
}

impl Action {
    pub(crate) fn from_json(fields: Map<String, Value>) -> Result<Self, ActionParseError> {
        let mut json = Value::Object(fields);
        let error = match Self::deserialize(&json) {
            Ok(action) => return Ok(action),
            Err(error) => error,
        };
        if json.get("mark").is_some() {
            return Err(ActionParseError::Malformed(error));
        }
        // serde names the missing field only in its message, so the same is tried with a mark.
        json["mark"] = 1.into();
        Err(match Self::deserialize(&json) {
            Ok(_) => ActionParseError::MissingMark,
            Err(error) => ActionParseError::Malformed(error),
        })
    }

    /// Its JSON, without the fields that were left out.
    pub(crate) fn to_json(&self) -> Value {
        without_nulls(serde_json::to_value(self).unwrap_or_default())
    }

    /// The marks that it names: its own, and then the one that it drags to.
    pub(crate) fn marks(&self) -> impl Iterator<Item = u64> + use<> {
        let json = self.to_json();
        let marks = ["mark", "to"].map(|field| json[field].as_u64());
        marks.into_iter().flatten().filter(|mark| *mark > 0)
    }

    /// The point at which it acts, and the one at which a drag ends, where it has no marks for them.
    pub(crate) fn points(&self) -> [Option<(f64, f64)>; 2] {
        let json = self.to_json();
        let is_drawn_by_hand = json["via"].as_array().is_some_and(|via| !via.is_empty());
        POINT_FIELDS.map(|(mark, x, y)| {
            let is_used = json[mark].as_u64().unwrap_or_default() == 0
                && !is_drawn_by_hand
                && !self.spec().only_looks;
            json[x].as_f64().zip(json[y].as_f64()).filter(|_| is_used)
        })
    }

    /// The same action, with those of its [`points`](Self::points) replaced that are given.
    pub(crate) fn with_points(&self, points: [Option<(f64, f64)>; 2]) -> Self {
        let mut json = self.to_json();
        for ((_, x, y), point) in POINT_FIELDS.into_iter().zip(points) {
            if let Some(point) = point {
                (json[x], json[y]) = (point.0.into(), point.1.into());
            }
        }
        Self::deserialize(&json).unwrap_or_else(|_| self.clone())
    }

    /// The action in words. Numbers hold for one snapshot only, so each mark is replaced by what
    /// `name_of` calls it.
    pub(crate) fn describe(&self, name_of: impl Fn(u64) -> String) -> String {
        let json = self.to_json();
        let arguments = json.as_object().into_iter().flatten();
        let words: Vec<_> = arguments
            .filter_map(|(name, value)| describe_argument(name, value, &name_of))
            .collect();
        words.join(" ")
    }
}

fn describe_argument(
    name: &str,
    value: &Value,
    name_of: &impl Fn(u64) -> String,
) -> Option<String> {
    match (name, value) {
        ("type" | "direction" | "what", Value::String(word)) => Some(word.clone()),
        ("mark", _) => value.as_u64().filter(|mark| *mark > 0).map(name_of),
        ("to", _) => value.as_u64().map(|mark| format!("to {}", name_of(mark))),
        _ if UNDESCRIBED.contains(&name) => None,
        ("page" | "query" | "file", _) if value == 0 || value == "" => None,
        ("via", Value::Array(points)) => Some(format!("via {} points", points.len())),
        (_, Value::String(text)) => Some(quote(&cut(text, 200))),
        (_, Value::Number(number)) => number.as_f64().map(|number| format!("{name}={number}")),
        _ => Some(format!("{name}={value}")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use strum::IntoEnumIterator;

    use super::*;
    use crate::types::action::{ActionKind, FieldType};

    fn parse(json: Value) -> Result<Action, ActionParseError> {
        Action::from_json(json.as_object().unwrap().clone())
    }

    #[test]
    fn a_missing_mark_is_told_from_other_faults() {
        assert!(matches!(
            parse(json!({ "type": "click" })),
            Err(ActionParseError::MissingMark)
        ));
        for malformed in [
            json!({ "type": "click", "mark": "top" }),
            json!({ "type": "fill", "mark": 2 }),
            json!({ "type": "jump" }),
        ] {
            assert!(matches!(
                parse(malformed),
                Err(ActionParseError::Malformed(_))
            ));
        }
    }

    /// What a model writes under the spec's schema must be an action of that kind, with every
    /// choice.
    #[test]
    fn each_spec_asks_for_what_its_variant_reads() {
        for kind in ActionKind::iter() {
            for choice in 0..8 {
                let mut json = json!({ "type": kind.name() });
                for field in kind.spec().fields {
                    json[field.name] = match field.value {
                        FieldType::Integer | FieldType::MarkOrName => json!(1),
                        FieldType::Boolean => json!(true),
                        FieldType::Choice(names) => json!(names[choice % names.len()]),
                        FieldType::Points | FieldType::Citations | FieldType::Texts => json!([]),
                        FieldType::Text | FieldType::Data | FieldType::CustomName => json!("x"),
                    };
                }
                let action = parse(json)
                    .unwrap_or_else(|why| panic!("the fields of {kind:?} in its spec: {why}"));
                assert_eq!(action.kind(), kind);
            }
        }
    }
}
