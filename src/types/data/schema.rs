//! The user's JSON Schema for a run's data.

use jsonschema::{ValidationError, Validator};
use serde_json::{Value, json};

use super::dotted_path;
use super::mapping::ValueType;
use crate::types::error::{Error, Result};
use crate::types::text::cut;

/// In characters, since the models are shown it.
const LONGEST_SCHEMA: usize = 50_000;
const LONGEST_SCHEMA_ERROR: usize = 300;
/// References may form a loop.
const MOST_INDIRECTIONS: usize = 16;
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
        let validator = validator_for(json).map_err(|why| {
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
        has_type(self.under(&self.json, path), "array")
    }

    /// What it says of one value of a field, in the rows that go `into` that property.
    pub(super) fn property_of_rows(&self, into: &str, field: &str) -> Property<'_> {
        let row = self.item_of(self.under(&self.json, into));
        Property(self.item_of(self.under(row, field)))
    }

    fn under<'a>(&'a self, subschema: &'a Value, path: &str) -> &'a Value {
        dotted_path::names(path).fold(self.resolve(subschema), |parent, name| {
            self.resolve(&parent["properties"][name])
        })
    }

    /// The subschema itself, unless it is for a list.
    fn item_of<'a>(&'a self, subschema: &'a Value) -> &'a Value {
        subschema
            .get("items")
            .map_or(subschema, |items| self.resolve(items))
    }

    /// Follows references, and looks through a choice between one subschema and null.
    fn resolve<'a>(&'a self, subschema: &'a Value) -> &'a Value {
        let step = |subschema: &&'a Value| {
            if let Some(target) = subschema["$ref"].as_str() {
                return self.json.pointer(target.strip_prefix('#')?);
            }
            let choices = subschema["anyOf"]
                .as_array()
                .or(subschema["oneOf"].as_array())?;
            let mut others = choices.iter().filter(|choice| choice["type"] != "null");
            others.next().filter(|_| others.next().is_none())
        };
        let steps = std::iter::successors(Some(subschema), step);
        steps.take(MOST_INDIRECTIONS).last().unwrap_or(subschema)
    }
}

/// By default JSON Schema takes a `format` for a mere remark.
fn validator_for(json: &Value) -> Result<Validator, ValidationError<'static>> {
    jsonschema::options()
        .should_validate_formats(true)
        .build(json)
}

fn has_type(subschema: &Value, name: &str) -> bool {
    let types = &subschema["type"];
    types == name
        || types
            .as_array()
            .is_some_and(|types| types.contains(&name.into()))
}

/// The subschema of one value.
#[derive(Clone, Copy)]
pub(super) struct Property<'a>(&'a Value);

/// A `format` of the schema's, such as `email`.
pub(super) struct Format {
    pub name: String,
    validator: Validator,
}

impl Property<'_> {
    /// None if a text will do as it is.
    pub(super) fn value_type(self) -> Option<ValueType> {
        match self.0["format"].as_str() {
            Some("date") => Some(ValueType::Date),
            Some("date-time") => Some(ValueType::DateTime),
            _ if has_type(self.0, "string") => None,
            _ if has_type(self.0, "number") || has_type(self.0, "integer") => {
                Some(ValueType::Number)
            }
            _ => has_type(self.0, "boolean").then_some(ValueType::Boolean),
        }
    }

    pub(super) fn format(self) -> Option<Format> {
        let name = self.0["format"].as_str()?;
        Some(Format {
            name: name.into(),
            validator: validator_for(&json!({ "format": name })).ok()?,
        })
    }
}

impl Format {
    pub(super) fn is_held_by(&self, value: &Value) -> bool {
        self.validator.is_valid(value)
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
