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
use serde_json::{Value, json};
use url::Url;

use super::Tokens;

pub(in crate::llm) trait WireFormat: Send + Sync {
    /// What follows the base URL.
    fn path(&self) -> &'static str;

    /// The JSON to post.
    fn body(&self, request: &WireRequest) -> Value;

    /// Reads the JSON of a successful response.
    fn parse(&self, response: &Value) -> WireReply;

    /// The headers of every request, with their names in lower case.
    fn headers(&self, key: Option<Key>) -> Vec<(&'static str, String)> {
        key.map(|key| bearer(key.text)).into_iter().collect()
    }
}

#[derive(Clone, Copy)]
pub(in crate::llm) struct Key<'a> {
    pub text: &'a str,
    /// Its variable calls it a token.
    pub is_token: bool,
    /// Where it goes.
    pub server: &'a Url,
}

pub(in crate::llm) struct WireReply {
    pub text: String,
    /// With their cost, if the provider gave it.
    pub tokens: Tokens,
    /// How many of the input tokens were written to the provider's cache.
    pub cache_written: u64,
    pub stop_reason: StopReason,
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
    /// How hard the model is to think, in the provider's word for it.
    pub effort: Option<&'a str>,
    /// The end of the instructions is marked for OpenAI's cache.
    pub cache_breakpoint: bool,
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
    /// The provider found that the reply does not fit its schema.
    OffSchema,
    /// Worth another try.
    Failed(String),
    /// The reply is not of this format at all.
    WrongFormat,
}

impl StopReason {
    /// `cause` is empty unless the provider names one.
    fn content_filter(cause: &str) -> Self {
        Self::Refused(format!("a content filter stopped it{cause}"))
    }
}

/// Has OpenAI cache the instructions, which are the part `text_type`, and nothing after them.
fn cached_instructions(body: &mut Value, text_type: &str, instructions: &str) -> Value {
    let explicit = json!({ "mode": "explicit" });
    body["prompt_cache_options"] = explicit.clone();
    json!([{ "type": text_type, "text": instructions, "prompt_cache_breakpoint": explicit }])
}

/// What OpenRouter says that a call cost. With the user's own key, `cost` is only its fee.
fn stated_cost(usage: &Value) -> Option<f64> {
    let upstream = match usage["is_byok"].as_bool() {
        Some(true) => usage["cost_details"]["upstream_inference_cost"].as_f64()?,
        _ => 0.0,
    };
    Some(usage["cost"].as_f64()? + upstream)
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
