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
    /// A download whose tables are meant, in place of the page.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub file: String,
    /// The rows' selector, or the name of a document's table.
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
    /// The tag of the language to read numbers and dates in, where the page declares none.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub language: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Details>,
    /// The rows of earlier extractions for the same property are dropped, and not added to.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub replace: bool,
}

/// Fields that lie on the page that each row links to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Details {
    /// The link's selector within the row.
    pub link: String,
    /// Their selectors hold for that whole page.
    pub fields: Vec<Field>,
    /// How many pages are open at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tabs: Option<usize>,
}

impl Mapping {
    /// None if it has none, or names no fields for them yet.
    pub(crate) fn details(&self) -> Option<&Details> {
        self.details
            .as_ref()
            .filter(|details| !details.fields.is_empty())
    }

    /// Its own fields, each in the column and with the selector that is given for it, if any.
    pub(crate) fn fields_in(&self, columns: Vec<Option<(String, String)>>) -> Vec<Field> {
        let mut fields = self.fields.clone();
        for (field, place) in fields.iter_mut().zip(columns) {
            if let Some(place) = place {
                (field.column, field.selector) = place;
            }
        }
        fields
    }

    /// The rows' own, and then those of their details.
    pub(crate) fn all_fields(&self) -> impl Iterator<Item = &Field> {
        let of_details = self.details.iter().flat_map(|details| &details.fields);
        self.fields.iter().chain(of_details)
    }
}

/// One value of each row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Field {
    /// With dots for nesting.
    pub name: String,
    /// The heading of a table's column, or the label of a value. `selector` then holds within that
    /// cell.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub column: String,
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
    /// The address of the page that the row is on.
    Source,
}

/// What a value's text is converted to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ValueType {
    #[default]
    String,
    Number,
    Boolean,
    Date,
    DateTime,
}
