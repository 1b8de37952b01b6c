//! The shapes of each API's request and reply, one file for each.
//!
//! A format does no I/O, and sends no sampling settings, since current models refuse them. To add
//! one, implement [`WireFormat`] in a new file, and name it in a row of `llm/provider.rs`.

mod anthropic;
mod chat;
mod llama;
mod ollama;
mod responses;

pub(super) use anthropic::Anthropic;
pub(super) use chat::Chat;
pub(super) use llama::Llama;
pub(super) use ollama::Ollama;
pub(super) use responses::Responses;
use serde_json::Value;

use super::Reply;

pub(in crate::llm) trait WireFormat: Send + Sync {
    /// What follows the base URL.
    fn path(&self) -> &'static str;

    /// The JSON to post.
    fn body(&self, request: &WireRequest) -> Value;

    /// Reads the JSON of a successful response.
    fn parse(&self, response: &Value) -> (Reply, StopReason);

    /// The headers of every request, with their names in lower case.
    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        key.map(bearer).into_iter().collect()
    }
}

/// What goes into a request's body.
#[derive(Clone, Copy)]
pub(in crate::llm) struct WireRequest<'a> {
    pub model: &'a str,
    pub system: &'a str,
    pub text: &'a str,
    /// A JPEG in base64.
    pub image: Option<&'a str>,
    /// None for a server that takes no schema.
    pub schema: Option<NamedSchema<'a>>,
    /// In tokens.
    pub output_limit: u32,
    /// The server refused the limit's usual name.
    pub use_other_limit_name: bool,
}

#[derive(Clone, Copy)]
pub(in crate::llm) struct NamedSchema<'a> {
    pub name: &'a str,
    pub schema: &'a Value,
}

pub(in crate::llm) enum StopReason {
    Finished,
    CutOff,
    Refused(String),
    /// Worth another try.
    Failed(String),
    /// The reply is not of this format at all.
    WrongFormat,
}

impl StopReason {
    fn content_filter() -> Self {
        Self::Refused("a content filter stopped it".into())
    }
}

fn bearer(key: &str) -> (&'static str, String) {
    ("authorization", format!("Bearer {key}"))
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// The parts of one type. Their order is not fixed, and thinking may come first.
fn parts_of_type<'a>(list: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter(move |part| part["type"] == kind)
}

fn join_field<'a>(parts: impl Iterator<Item = &'a Value>, field: &str) -> String {
    parts.filter_map(|part| part[field].as_str()).collect()
}

fn data_url(image: &str) -> String {
    format!("data:image/jpeg;base64,{image}")
}
