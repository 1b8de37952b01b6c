//! The types of the actions' arguments.
//!
//! They are read leniently, because a model that is held to no schema writes `"[12]"` for 12.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// Which way `scroll` goes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Direction {
    Up,
    Down,
    Left,
    Right,
    Top,
    Bottom,
}

impl Direction {
    pub(super) const NAMES: &[&str] = &["down", "up", "left", "right", "top", "bottom"];
}

/// What `capture` saves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CaptureArea {
    #[default]
    Viewport,
    Page,
    Mark,
    Pdf,
}

impl CaptureArea {
    pub(super) const NAMES: &[&str] = &["viewport", "page", "mark", "pdf"];
}

/// What `expect` asserts of its text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Claim {
    #[default]
    Text,
    NoText,
    Url,
    Value,
    State,
}

impl Claim {
    pub(super) const NAMES: &[&str] = &["text", "no_text", "url", "value", "state"];
}

/// A passage that the web agent cites, not yet checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Quote {
    pub url: String,
    pub quote: String,
}

/// A whole number, which models without a schema also write as `"12"` or `"[12]"`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Number(pub u64);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = Value::deserialize(deserializer)?;
        let whole = given
            .as_f64()
            .filter(|number| *number >= 0.0 && number.fract() == 0.0)
            .map(|number| number as u64);
        let written = || given.as_str()?.trim_matches(['[', ']', ' ']).parse().ok();
        whole
            .or_else(written)
            .map(Self)
            .ok_or_else(|| serde::de::Error::custom(format!("{given} is not a whole number")))
    }
}

/// Text, which models without a schema also give as a number, or as a list when it is an answer.
pub(crate) fn lenient_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    })
}

/// A list, which may be null when it is empty.
pub(super) fn nullable_list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
