//! What a run notes of an action besides the step itself, from which a recording learns what was meant.
//!
//! The journal stores it, and recordings store its parts, so a field keeps its serialized name.

use serde::{Deserialize, Serialize};

use crate::types::action::Claim;
use crate::types::data::Field;
use crate::types::text::quote;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Circumstances {
    /// The tab's address before the action, and after it.
    pub from: String,
    pub to: String,
    /// The route of each write that the site took, and of each that it refused or lost.
    pub sent: Vec<String>,
    pub refused: Vec<String>,
    /// It may have changed something on the site, as far as its requests and its words show.
    pub wrote: bool,
    /// Nothing was seen to follow from it.
    pub idle: bool,
    /// The page answered with an error or an alert.
    pub complained: bool,
    pub opened_dialog: bool,
    pub typed_password: bool,
    /// The state in which a click left a control that has two.
    pub sets: Option<Switch>,
    /// For the points of an action that has no marks: where it starts, and where a drag ends.
    pub at: Option<Anchor>,
    pub to_at: Option<Anchor>,
    /// Whether what was dragged lies in the column of its target. None if it is not in view.
    pub landed: Option<bool>,
    pub extraction: Option<Extracted>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Switch {
    Checked,
    Unchecked,
    Expanded,
    Collapsed,
}

/// A point, by the thing with a text in which it lies. `injected/anchors.js` has the same.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Anchor {
    pub selector: String,
    /// All of a line's text, or the first words of anything larger.
    pub text: String,
    /// In pixels from the nearer edge: the left and the top, or if negative the right and the bottom.
    pub x: f64,
    pub y: f64,
}

/// How an `extract` went.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Extracted {
    /// Its fields, with the name of a column in the place of each position.
    pub fields: Vec<Field>,
    pub complete: bool,
    pub turned_pages: bool,
    /// The names of the fields that were empty in every row.
    pub unmatched: Vec<String>,
}

/// Something that the last page shows if the task is done, and that code can check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, derive_more::Display)]
#[display("{} {}", serde_json::json!(what).as_str().unwrap_or_default(), quote(text))]
pub struct GoalCheck {
    pub(crate) what: Claim,
    pub(crate) text: String,
}
