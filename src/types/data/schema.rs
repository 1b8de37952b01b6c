//! The user's JSON Schema for a run's data.

use jsonschema::Validator;
use serde_json::Value;

use crate::types::error::{Error, Result};
use crate::types::text::cut;

/// In characters, since the models are shown it.
const LARGEST: usize = 50_000;
const FAULTS_TOLD: usize = 5;

pub(crate) struct Schema {
    pub json: Value,
    validator: Validator,
}

impl Schema {
    /// A `$ref` to another file or address is refused, never fetched.
    pub(crate) fn new(json: &Value) -> Result<Self> {
        let refuse = |why: &str| Error::Input(format!("the schema cannot be used: {why}"));
        let keywords = [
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
        if !keywords.iter().any(|keyword| json.get(keyword).is_some()) {
            return Err(refuse(
                "it says nothing of the data. Write a JSON Schema, such as {\"type\": \"array\", \"items\": …}, not an example",
            ));
        }
        if json.to_string().len() > LARGEST {
            return Err(refuse("it is longer than 50,000 characters"));
        }
        let validator = jsonschema::validator_for(json).map_err(|why| {
            refuse(&format!(
                "at {:?}, {}",
                why.instance_path().to_string(),
                cut(&why.to_string(), 300)
            ))
        })?;
        Ok(Self {
            json: json.clone(),
            validator,
        })
    }

    /// What is wrong with the data at places whose JSON pointer starts with `under`. None if nothing is.
    pub(crate) fn faults(&self, data: &Value, under: &str) -> Option<String> {
        let faults = self
            .validator
            .iter_errors(data)
            .filter(|fault| fault.instance_path().as_str().starts_with(under));
        let tell = |fault: jsonschema::ValidationError| {
            let what = if fault.instance().is_array() || fault.instance().is_object() {
                fault.masked().to_string()
            } else {
                fault.to_string()
            };
            format!("at data{}: {}", fault.instance_path(), cut(&what, 200))
        };
        Some(
            faults
                .take(FAULTS_TOLD)
                .map(tell)
                .collect::<Vec<_>>()
                .join("; "),
        )
        .filter(|told| !told.is_empty())
    }

    /// A missing value is null. Where the schema has no place for null, its property is left out instead.
    pub(super) fn omit_forbidden_nulls(&self, data: &mut Value) {
        let nulls = self
            .validator
            .iter_errors(data)
            .filter(|fault| fault.instance().is_null())
            .map(|fault| fault.instance_path().to_string());
        for pointer in nulls.collect::<Vec<_>>() {
            if let Some((parent, name)) = pointer.rsplit_once('/')
                && let Some(object) = data.pointer_mut(parent).and_then(Value::as_object_mut)
            {
                object.shift_remove(&name.replace("~1", "/").replace("~0", "~"));
            }
        }
    }

    /// Whether the schema declares a list at this dotted path.
    pub(crate) fn wants_list_at(&self, path: &str) -> bool {
        let part = path
            .split('.')
            .filter(|name| !name.is_empty())
            .fold(self.resolved(&self.json), |at, name| {
                self.resolved(&at["properties"][name])
            });
        part["type"] == "array" || part["type"][0] == "array"
    }

    fn resolved<'a>(&'a self, part: &'a Value) -> &'a Value {
        part["$ref"]
            .as_str()
            .and_then(|target| self.json.pointer(target.strip_prefix('#')?))
            .unwrap_or(part)
    }
}
