//! The calls that code can make, as `prelude/host.js` writes them. They are all its powers.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

use crate::page::query::Cardinality;
use crate::types::action::{Action, ActionKind};
use crate::types::query::{ElementState, Property, Query};
use crate::types::text::mend_surrogates;

const USUAL_PATIENCE: Duration = Duration::from_secs(5);
const MOST_PATIENCE: Duration = Duration::from_secs(60);
const LARGEST_CALL_MB: usize = 4;

#[derive(Deserialize)]
pub(super) struct Request {
    /// The engine's trace, which has the line.
    #[serde(default)]
    pub stack: String,
    /// In milliseconds.
    timeout: Option<f64>,
    #[serde(flatten)]
    pub call: Call,
}

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "camelCase")]
pub(super) enum Call {
    Act(ActCall),
    Read {
        query: Query,
        property: Property,
        /// Of an attribute.
        #[serde(default)]
        name: String,
        of: Cardinality,
    },
    Count {
        query: Query,
    },
    WaitFor {
        query: Query,
        state: ElementState,
    },
    Focus {
        query: Query,
    },
    Show {
        query: Query,
    },
    Url,
    Title,
    Responses,
    Tables,
    Emit {
        row: Value,
    },
    ClearEmitted,
    Log {
        text: String,
    },
    ParseUrl {
        url: String,
        base: Option<String>,
    },
}

#[derive(Deserialize)]
pub(super) struct ActCall {
    action: Map<String, Value>,
    /// They stand for its marks.
    #[serde(default)]
    pub targets: Vec<Query>,
    /// What gets the focus first, for keys.
    pub focus: Option<Query>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum BadCall {
    #[error("one call may hold {LARGEST_CALL_MB} MB")]
    TooLarge,
    #[error("an argument is wrong: {0}")]
    Malformed(String),
    #[error("code cannot do `{}`", .0.name())]
    NotForCode(ActionKind),
}

impl Request {
    pub(super) fn parse(json: &str) -> Result<Self, BadCall> {
        if json.len() > LARGEST_CALL_MB << 20 {
            return Err(BadCall::TooLarge);
        }
        serde_json::from_str(&mend_surrogates(json))
            .map_err(|why| BadCall::Malformed(why.to_string()))
    }

    /// How long an element may be waited for.
    pub(super) fn patience(&self) -> Duration {
        let asked = self
            .timeout
            .and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok());
        asked.unwrap_or(USUAL_PATIENCE).min(MOST_PATIENCE)
    }
}

impl ActCall {
    /// Its marks count the targets from 1.
    pub(super) fn action(&self) -> Result<Action, BadCall> {
        let mut fields = self.action.clone();
        for (number, field) in (1..).zip(["mark", "to"]) {
            fields.shift_remove(field);
            if number <= self.targets.len() {
                fields.insert(field.into(), number.into());
            }
        }
        let action =
            Action::from_json(fields).map_err(|why| BadCall::Malformed(why.to_string()))?;
        if action.spec().for_code {
            Ok(action)
        } else {
            Err(BadCall::NotForCode(action.kind()))
        }
    }
}

/// The members of JavaScript's `URL`, and its query's pairs.
pub(super) fn parse_url(url: &str, base: Option<&str>) -> Result<Value, url::ParseError> {
    let url = match base {
        Some(base) => Url::parse(base)?.join(url)?,
        None => Url::parse(url)?,
    };
    Ok(json!({
        "href": url.as_str(),
        "origin": url.origin().ascii_serialization(),
        "protocol": url::quirks::protocol(&url),
        "host": url::quirks::host(&url),
        "hostname": url::quirks::hostname(&url),
        "port": url::quirks::port(&url),
        "pathname": url.path(),
        "search": url::quirks::search(&url),
        "hash": url::quirks::hash(&url),
        "query": url.query_pairs().collect::<Vec<_>>(),
    }))
}
