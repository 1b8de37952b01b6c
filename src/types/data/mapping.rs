//! What an extraction is to copy from a page.
//!
//! Models write this JSON and runs store it, so a field keeps its serialized name.

use serde::{Deserialize, Serialize};

/// Which rows to copy, and which values of each. It is the `extract` action's JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Mapping {
    /// What is wanted, in words. Without `rows`, a model makes the rest of it.
    pub text: String,
    /// The rows' selector.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub rows: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
    /// The property of `data` that gets the rows, with dots for nesting. Without it, they are
    /// `data`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub into: String,
    /// Rows that are folded away count too.
    pub hidden: Option<bool>,
    pub follow: Option<bool>,
    /// The name of the control that shows further rows, if it is not an obvious one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub next: String,
    pub limit: Option<usize>,
}

/// One value of each row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Field {
    /// With dots for nesting.
    pub name: String,
    pub selector: String,
    pub take: Take,
    pub attribute: String,
    #[serde(rename = "as")]
    pub value_type: ValueType,
    /// A list of every match, not the first.
    pub all: bool,
}

/// What of an element is the value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Take {
    #[default]
    Text,
    Link,
    Attribute,
}

/// What a value's text is converted to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ValueType {
    #[default]
    String,
    Number,
    Boolean,
}
