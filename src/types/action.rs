//! What the web agent can ask for. The JSON form is part of the interface; see `docs/actions.md`.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::types::data::Mapping;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Action {
    Click {
        mark: Number,
    },
    DoubleClick {
        mark: Number,
    },
    RightClick {
        mark: Number,
    },
    Hover {
        mark: Number,
    },
    Check {
        mark: Number,
    },
    Uncheck {
        mark: Number,
    },
    ClickAt {
        x: f64,
        y: f64,
    },
    Fill {
        mark: Number,
        #[serde(deserialize_with = "words")]
        text: String,
    },
    Type {
        #[serde(deserialize_with = "words")]
        text: String,
    },
    Press {
        #[serde(alias = "key")]
        keys: String,
    },
    KeyDown {
        #[serde(alias = "key")]
        keys: String,
    },
    KeyUp {
        #[serde(alias = "key")]
        keys: String,
    },
    Select {
        mark: Number,
        #[serde(deserialize_with = "words")]
        option: String,
    },
    Upload {
        mark: Number,
        path: String,
    },
    Drag {
        mark: Option<Number>,
        to: Option<Number>,
        x: Option<f64>,
        y: Option<f64>,
        to_x: Option<f64>,
        to_y: Option<f64>,
        #[serde(
            default,
            deserialize_with = "points",
            skip_serializing_if = "Vec::is_empty"
        )]
        via: Vec<(f64, f64)>,
    },
    Scroll {
        direction: Direction,
        mark: Option<Number>,
    },
    Find {
        #[serde(deserialize_with = "words")]
        text: String,
    },
    Navigate {
        url: String,
    },
    Back,
    Forward,
    Reload,
    SwitchTab {
        tab: Number,
    },
    CloseTab {
        tab: Number,
    },
    Dialog {
        accept: bool,
        text: Option<String>,
    },
    Wait {
        ms: Option<Number>,
        text: Option<String>,
    },
    Read {
        page: Option<Number>,
        query: Option<String>,
        file: Option<String>,
    },
    Extract(Mapping),
    Zoom {
        x: f64,
        y: f64,
        to_x: f64,
        to_y: f64,
    },
    Capture {
        #[serde(default)]
        what: Extent,
        mark: Option<Number>,
    },
    AskVideo {
        #[serde(alias = "question")]
        text: String,
    },
    Expect {
        #[serde(default)]
        what: Claim,
        #[serde(deserialize_with = "words")]
        text: String,
        mark: Option<Number>,
    },
    Custom {
        name: String,
        #[serde(default)]
        input: Value,
    },
    AskUser {
        #[serde(alias = "question")]
        text: String,
    },
    Replan {
        #[serde(default)]
        reason: String,
    },
    GiveUp {
        #[serde(default)]
        reason: String,
        needs_login: Option<bool>,
    },
    Done {
        #[serde(deserialize_with = "words")]
        answer: String,
        citations: Option<Vec<Quote>>,
        data: Option<Value>,
    },
}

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

/// What `capture` saves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Extent {
    #[default]
    Viewport,
    Page,
    Mark,
    Pdf,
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
pub(crate) fn words<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    })
}

/// Positions, which may be null when there are none.
fn points<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(f64, f64)>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

impl Action {
    /// Its JSON, without the fields that were left out.
    pub(crate) fn to_json(&self) -> Value {
        crate::types::text::without_nulls(serde_json::to_value(self).unwrap_or_default())
    }

    /// The action in words, with each mark replaced by what `name_of` calls it, since numbers hold for one look only.
    pub(crate) fn describe(&self, name_of: impl Fn(u64) -> String) -> String {
        let json = self.to_json();
        let words = json
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(field, value)| match (field.as_str(), value) {
                ("type" | "direction" | "what", Value::String(word)) => Some(word.clone()),
                ("mark", _) => value.as_u64().filter(|mark| *mark > 0).map(&name_of),
                ("to", _) => value.as_u64().map(|mark| format!("to {}", name_of(mark))),
                (
                    "citations" | "data" | "fields" | "hidden" | "follow" | "into" | "next"
                    | "limit",
                    _,
                ) => None,
                ("page" | "query" | "file", _) if value == 0 || value == "" => None,
                ("via", Value::Array(points)) => Some(format!("via {} points", points.len())),
                (_, Value::String(text)) => Some(crate::types::text::quote(
                    &crate::types::text::cut(text, 200),
                )),
                (_, Value::Number(number)) => {
                    number.as_f64().map(|number| format!("{field}={number}"))
                }
                _ => Some(format!("{field}={value}")),
            });
        words.collect::<Vec<_>>().join(" ")
    }

    /// The marks that it names: its own, and then the one that it drags to.
    pub(crate) fn marks(&self) -> impl Iterator<Item = u64> + use<> {
        let json = self.to_json();
        ["mark", "to"]
            .map(|field| json[field].as_u64())
            .into_iter()
            .flatten()
            .filter(|mark| *mark > 0)
    }

    /// Whether it leaves the page alone and ends the reply.
    pub(crate) fn is_verdict(&self) -> bool {
        matches!(
            self,
            Self::Replan { .. } | Self::GiveUp { .. } | Self::Done { .. } | Self::AskUser { .. }
        )
    }

    /// Whether all that it does is look.
    pub(crate) fn only_looks(&self) -> bool {
        use Action::*;
        matches!(
            self,
            Scroll { .. }
                | Find { .. }
                | Hover { .. }
                | Wait { .. }
                | Read { .. }
                | Zoom { .. }
                | Capture { .. }
                | Expect { .. }
                | AskVideo { .. }
                | SwitchTab { .. }
        )
    }

    /// Whether it reads nothing back, so that only the page shows that it worked.
    pub(crate) fn is_judged_by_the_page(&self) -> bool {
        use Action::*;
        matches!(
            self,
            Click { .. }
                | DoubleClick { .. }
                | RightClick { .. }
                | ClickAt { .. }
                | Hover { .. }
                | Press { .. }
                | Drag { .. }
        )
    }
}
