//! The user's JSON Schema for a run's data.

use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use super::dotted_path;
use crate::types::error::{Error, Result};
use crate::types::text::cut;

/// In characters, since the models are shown it.
const LONGEST_SCHEMA: usize = 50_000;
const LONGEST_SCHEMA_ERROR: usize = 300;
const MOST_FAULTS_REPORTED: usize = 5;
const LONGEST_FAULT: usize = 200;
/// A schema with none of these accepts anything, and is most likely an example of the data.
const DESCRIBING_KEYWORDS: &[&str] = &[
    "type",
    "properties",
    "items",
    "$ref",
    "anyOf",
    "oneOf",
    "allOf",
    "enum",
    "const",
];

pub(crate) struct Schema {
    pub json: Value,
    validator: Validator,
}

impl Schema {
    /// A `$ref` to another file or address is refused, never fetched.
    pub(crate) fn new(json: &Value) -> Result<Self> {
        let unusable = |why: &str| Error::Input(format!("the schema cannot be used: {why}"));
        let has = |keyword| json.get(keyword).is_some();
        if !DESCRIBING_KEYWORDS.iter().any(has) {
            return Err(unusable(
                "it says nothing of the data. Write a JSON Schema, \
                 such as {\"type\": \"array\", \"items\": …}, not an example",
            ));
        }
        if json.to_string().len() > LONGEST_SCHEMA {
            return Err(unusable("it is longer than 50,000 characters"));
        }
        let validator = jsonschema::validator_for(json).map_err(|why| {
            let pointer = why.instance_path().to_string();
            let why = why.to_string();
            let why = cut(&why, LONGEST_SCHEMA_ERROR);
            unusable(&format!("at {pointer:?}, {why}"))
        })?;
        Ok(Self {
            json: json.clone(),
            validator,
        })
    }

    /// What is wrong with the data where its JSON pointer starts with `under`. None if nothing is.
    pub(crate) fn violations(&self, data: &Value, under: &str) -> Option<String> {
        let faults: Vec<_> = self
            .validator
            .iter_errors(data)
            .filter(|fault| fault.instance_path().as_str().starts_with(under))
            .take(MOST_FAULTS_REPORTED)
            .map(describe)
            .collect();
        (!faults.is_empty()).then(|| faults.join("; "))
    }

    /// A missing value is null. Where the schema has no place for null, its property is left out.
    pub(super) fn omit_forbidden_nulls(&self, data: &mut Value) {
        let pointers: Vec<_> = self
            .validator
            .iter_errors(data)
            .filter(|fault| fault.instance().is_null())
            .map(|fault| fault.instance_path().to_string())
            .collect();
        for pointer in pointers {
            if let Some((parent, escaped_name)) = pointer.rsplit_once('/')
                && let Some(Value::Object(fields)) = data.pointer_mut(parent)
            {
                fields.shift_remove(&escaped_name.replace("~1", "/").replace("~0", "~"));
            }
        }
    }

    /// Whether the schema declares a list at this dotted path.
    pub(crate) fn wants_list_at(&self, path: &str) -> bool {
        let mut subschema = self.follow_ref(&self.json);
        for name in dotted_path::names(path) {
            subschema = self.follow_ref(&subschema["properties"][name]);
        }
        subschema["type"] == "array" || subschema["type"][0] == "array"
    }

    fn follow_ref<'a>(&'a self, subschema: &'a Value) -> &'a Value {
        subschema["$ref"]
            .as_str()
            .and_then(|target| self.json.pointer(target.strip_prefix('#')?))
            .unwrap_or(subschema)
    }
}

fn describe(fault: ValidationError) -> String {
    // The message would start with the whole list or object, and be cut before the reason.
    let message = if fault.instance().is_array() || fault.instance().is_object() {
        fault.masked().to_string()
    } else {
        fault.to_string()
    };
    let pointer = fault.instance_path();
    format!("at data{pointer}: {}", cut(&message, LONGEST_FAULT))
}
