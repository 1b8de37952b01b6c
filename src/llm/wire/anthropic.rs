//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{
    Key, NamedSchema, StopReason, WireFormat, WireReply, WireRequest, bearer, count, join_field,
    parts_of_type,
};
use crate::llm::Tokens;

const API_VERSION: &str = "2026-10-21";

pub(in crate::llm) enum Anthropic {
    Direct,
    /// At Bedrock or Vertex, where the model is in the path and the version in the body.
    OnCloud,
}

impl WireFormat for Anthropic {
    fn path(&self) -> &'static str {
        "/v1/messages"
    }

    fn headers(&self, key: Option<Key>) -> Vec<(&'static str, String)> {
        let mut headers = key.map(key_headers).unwrap_or_default();
        if let Self::Direct = self {
            headers.push(("anthropic-version", API_VERSION.into()));
        }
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
            "max_tokens": request.output_limit,
            "system": system,
            "messages": [{ "role": "user", "content": content }],
        });
        match self {
            Self::Direct => body["model"] = request.model.into(),
            Self::OnCloud => body["anthropic_version"] = API_VERSION.into(),
        }
        if let Some(NamedSchema { schema, .. }) = request.schema {
            body["output_config"]["format"] = json!({ "type": "json_schema", "schema": schema });
        }
        if let Some(effort) = request.effort {
            body["output_config"]["effort"] = effort.into();
        }
        body
    }

    fn parse(&self, response: &Value) -> WireReply {
        let usage = &response["usage"];
        let cached = count(&usage["cache_read_input_tokens"]);
        let cache_written = count(&usage["cache_creation_input_tokens"]);
        // Its `input_tokens` leaves out what was read from the cache or written to it.
        let input = count(&usage["input_tokens"])
            .saturating_add(cached)
            .saturating_add(cache_written);
        WireReply {
            text: join_field(parts_of_type(&response["content"], "text"), "text"),
            tokens: Tokens::unpriced(input, count(&usage["output_tokens"]), cached),
            cache_written,
            stop_reason: stop_reason(response),
        }
    }
}

fn key_headers(key: Key) -> Vec<(&'static str, String)> {
    let api_key = ("x-api-key", key.text.into());
    if key.text.starts_with("sk-ant-api") {
        return vec![api_key];
    }
    // Anthropic's other keys and Entra's JWTs are tokens too.
    if key.is_token || key.text.starts_with("sk-ant-") || key.text.starts_with("eyJ") {
        return vec![bearer(key.text)];
    }
    let is_foundry = key
        .server
        .domain()
        .is_some_and(|host| host.ends_with(".azure.com"));
    if is_foundry {
        return vec![api_key];
    }
    // Some gateways read the one, and some the other.
    vec![api_key, bearer(key.text)]
}

fn stop_reason(response: &Value) -> StopReason {
    match response["stop_reason"].as_str().unwrap_or_default() {
        "max_tokens" | "model_context_window_exceeded" => StopReason::CutOff,
        "refusal" => {
            let explanation = response["stop_details"]["explanation"].as_str();
            StopReason::Refused(explanation.unwrap_or("no reason was given").into())
        }
        "schema_enforcement_failed" => StopReason::OffSchema,
        _ if !response["content"].is_array() => StopReason::WrongFormat,
        _ => StopReason::Finished,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn foundry_gets_a_key_as_a_key_and_a_token_as_a_bearer() {
        let server = &"https://shop.services.ai.azure.com/anthropic"
            .parse()
            .unwrap();
        let headers = |is_token| {
            key_headers(Key {
                text: "c0ffee",
                is_token,
                server,
            })
        };
        assert_eq!(headers(false), [("x-api-key", "c0ffee".into())]);
        assert_eq!(headers(true), [("authorization", "Bearer c0ffee".into())]);
    }
}
