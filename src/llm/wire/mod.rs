//! The shapes of each API's request and reply. No sampling settings are sent, since current models refuse them.

mod anthropic;
mod chat;
mod ollama;
mod responses;

pub(super) use anthropic::Anthropic;
pub(super) use chat::{Chat, Llama, PLAIN as CHAT};
pub(super) use ollama::Ollama;
pub(super) use responses::Responses;
use serde_json::Value;

use super::{Reply, Tokens};

pub(in crate::llm) struct Call<'a> {
    pub model: &'a str,
    pub system: &'a str,
    pub text: &'a str,
    /// A JPEG in base64.
    pub image: Option<String>,
    /// With its name.
    pub schema: Option<(&'a str, &'a Value)>,
    pub limit: u32,
    /// The server refused the limit's usual name.
    pub other_limit_name: bool,
}

pub(in crate::llm) enum Stop {
    Finished,
    CutOff,
    Refused(String),
    /// Worth another try.
    Failed(String),
    /// The reply is not of this format at all.
    Foreign,
}

pub(in crate::llm) trait Wire: Send + Sync {
    fn path(&self) -> &'static str;
    fn body(&self, call: &Call) -> Value;
    fn read(&self, reply: &Value) -> (Reply, Stop);

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        key.map(|key| ("authorization", format!("Bearer {key}")))
            .into_iter()
            .collect()
    }
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

fn tokens(input: &Value, output: &Value, cached: &Value) -> Tokens {
    Tokens {
        input: count(input),
        output: count(output),
        cached: count(cached),
    }
}

/// The parts of one type. Their order is not fixed, and thinking may come first.
fn parts<'a>(list: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter(move |part| part["type"] == kind)
}

fn joined<'a>(parts: impl Iterator<Item = &'a Value>, field: &str) -> String {
    parts.filter_map(|part| part[field].as_str()).collect()
}

fn data_url(image: &str) -> String {
    format!("data:image/jpeg;base64,{image}")
}
