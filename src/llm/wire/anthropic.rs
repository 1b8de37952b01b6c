//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Call, Reply, Stop, Wire, count, joined, parts, tokens};

pub(in crate::llm) struct Anthropic;

impl Wire for Anthropic {
    fn path(&self) -> &'static str {
        "/v1/messages"
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let key = key.map(|key| {
            if key.starts_with("sk-ant-api") {
                ("x-api-key", key.into())
            } else {
                ("authorization", format!("Bearer {key}"))
            }
        });
        key.into_iter()
            .chain([("anthropic-version", "2026-10-21".into())])
            .collect()
    }

    fn body(&self, call: &Call) -> Value {
        let mut content = vec![json!({ "type": "text", "text": call.text })];
        content.extend(
            call.image
                .iter()
                .map(|data| json!({ "type": "image", "source": { "type": "base64", "media_type": "image/jpeg", "data": data } })),
        );
        // The cache mark ends the fixed text. After the screenshot, each step would pay for a write that is never read.
        let system = json!([{ "type": "text", "text": call.system, "cache_control": { "type": "ephemeral" } }]);
        let mut body = json!({ "model": call.model, "max_tokens": call.limit, "system": system, "messages": [{ "role": "user", "content": content }] });
        if let Some((_, schema)) = call.schema {
            body["output_config"] =
                json!({ "format": { "type": "json_schema", "schema": schema } });
        }
        body
    }

    fn read(&self, reply: &Value) -> (Reply, Stop) {
        let usage = &reply["usage"];
        let mut tokens = tokens(
            &usage["input_tokens"],
            &usage["output_tokens"],
            &usage["cache_read_input_tokens"],
        );
        tokens.input = tokens
            .input
            .saturating_add(tokens.cached)
            .saturating_add(count(&usage["cache_creation_input_tokens"]));
        let stop = match reply["stop_reason"].as_str().unwrap_or_default() {
            "max_tokens" | "model_context_window_exceeded" => Stop::CutOff,
            "refusal" => Stop::Refused(
                reply["stop_details"]["explanation"]
                    .as_str()
                    .unwrap_or("no reason was given")
                    .into(),
            ),
            "schema_enforcement_failed" => {
                Stop::Failed("the reply did not keep to its schema".into())
            }
            _ if !reply["content"].is_array() => Stop::Foreign,
            _ => Stop::Finished,
        };
        (
            Reply {
                text: joined(parts(&reply["content"], "text"), "text"),
                tokens,
            },
            stop,
        )
    }
}
