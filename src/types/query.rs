//! A way to name elements as Playwright's locators do: by role, text, label or CSS, step by step.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::types::text::quote;

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub(crate) struct Query {
    pub steps: Vec<QueryStep>,
    /// As its author wrote it.
    pub words: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum QueryStep {
    /// One of the matches in all frames. A negative index counts from the end.
    Nth { index: i64 },
    /// From frame elements to their documents.
    Frame,
    /// What each document works out by itself: `QueryStep` in `injected/finders.js`.
    #[serde(untagged)]
    InDocument(Value),
}

impl Query {
    /// A control as a listing names it, or as a model expects that one will.
    pub(crate) fn by_name(role: &str, name: &str) -> Self {
        let step = json!({ "kind": "foreseen", "role": role, "name": name });
        Self {
            steps: vec![QueryStep::InDocument(step)],
            words: format!("{role} {}", quote(name)),
        }
    }
}

/// What can be read of an element: a key of `PROPERTY_READERS` in `injected/properties.js`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Property {
    InnerText,
    TextContent,
    Markup,
    Attribute,
    InputValue,
    Visible,
    Enabled,
    Editable,
    Checked,
    /// The first words of its row.
    #[serde(skip_deserializing)]
    RowLead,
    /// Its role and name.
    #[serde(skip_deserializing)]
    Summary,
    /// Gives it the focus, and says whether it took it.
    #[serde(skip_deserializing)]
    Focus,
}

/// A state that can be waited for.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ElementState {
    Attached,
    Detached,
    Visible,
    Hidden,
}
