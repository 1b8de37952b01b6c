//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{
    NamedSchema, StopReason, WireFormat, WireRequest, bearer, count, join_field, parts_of_type,
};
use crate::llm::{Reply, Tokens};

const API_VERSION: &str = "2026-10-21";

pub(in crate::llm) struct Anthropic;

impl WireFormat for Anthropic {
    fn path(&self) -> &'static str {
        "/v1/messages"
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let mut headers = Vec::new();
        match key {
            Some(key) if key.starts_with("sk-ant-api") => headers.push(("x-api-key", key.into())),
            Some(token) => headers.push(bearer(token)),
            None => {}
        }
        headers.push(("anthropic-version", API_VERSION.into()));
        headers
    }

    fn body(&self, request: &WireRequest) -> Value {
        let mut content = vec![json!({ "type": "text", "text": request.text })];
        if let Some(image) = request.image {
            content.push(json!({
                "type": "image",
                "source": { "type": "base64", "media_type": "image/jpeg", "data": image },
            }));
        }
        // The cache mark ends the fixed text. After the screenshot, each step would pay for a
        // write that is never read.
        let system = json!([{
            "type": "text",
            "text": request.system,
            "cache_control": { "type": "ephemeral" },
        }]);
        let mut body = json!({
            "model": request.model,
            "max_tokens": request.output_limit,
            "system": system,
            "messages": [{ "role": "user", "content": content }],
        });
        if let Some(NamedSchema { schema, .. }) = request.schema {
            body["output_config"] =
                json!({ "format": { "type": "json_schema", "schema": schema } });
        }
        body
    }

    fn parse(&self, response: &Value) -> (Reply, StopReason) {
        let reply = Reply {
            text: join_field(parts_of_type(&response["content"], "text"), "text"),
            tokens: tokens(&response["usage"]),
        };
        (reply, stop_reason(response))
    }
}

/// Its `input_tokens` leaves out what was read from the cache or written to it.
fn tokens(usage: &Value) -> Tokens {
    let cached = count(&usage["cache_read_input_tokens"]);
    let input = count(&usage["input_tokens"])
        .saturating_add(cached)
        .saturating_add(count(&usage["cache_creation_input_tokens"]));
    Tokens {
        input,
        output: count(&usage["output_tokens"]),
        cached,
    }
}

fn stop_reason(response: &Value) -> StopReason {
    match response["stop_reason"].as_str().unwrap_or_default() {
        "max_tokens" | "model_context_window_exceeded" => StopReason::CutOff,
        "refusal" => {
            let explanation = response["stop_details"]["explanation"].as_str();
            StopReason::Refused(explanation.unwrap_or("no reason was given").into())
        }
        "schema_enforcement_failed" => {
            StopReason::Failed("the reply did not keep to its schema".into())
        }
        _ if !response["content"].is_array() => StopReason::WrongFormat,
        _ => StopReason::Finished,
    }
}
