//! Ollama's own API, the only one of its APIs that can set the size of the context.

use serde_json::{Value, json};

use super::{NamedSchema, StopReason, WireFormat, WireReply, WireRequest, count};
use crate::llm::Tokens;

/// Its default of 4,096 is too small for one step. A change would load the model again.
const CONTEXT_TOKENS: u32 = 32_768;

pub(in crate::llm) struct Ollama;

impl WireFormat for Ollama {
    fn path(&self) -> &'static str {
        "/api/chat"
    }

    fn body(&self, request: &WireRequest) -> Value {
        let mut user = json!({ "role": "user", "content": request.text });
        if let Some(image) = request.image {
            user["images"] = json!([image]);
        }
        let mut body = json!({
            "model": request.model,
            "messages": [{ "role": "system", "content": request.system }, user],
            "stream": false,
            // Left to itself, it drops what does not fit and answers anyway.
            "truncate": false,
            "shift": false,
            "options": { "num_ctx": CONTEXT_TOKENS, "num_predict": request.output_limit },
        });
        if let Some(NamedSchema { schema, .. }) = request.schema {
            body["format"] = schema.clone();
        }
        match request.effort {
            Some("none") => body["think"] = false.into(),
            Some(effort) => body["think"] = effort.into(),
            None => {}
        }
        body
    }

    fn parse(&self, response: &Value) -> WireReply {
        let text = response["message"]["content"].as_str();
        let stop_reason = if response["done_reason"] == "length" {
            StopReason::CutOff
        } else if text.is_some() {
            StopReason::Finished
        } else {
            StopReason::WrongFormat
        };
        let input = count(&response["prompt_eval_count"]);
        WireReply {
            text: text.unwrap_or_default().into(),
            tokens: Tokens::unpriced(input, count(&response["eval_count"]), 0),
            cache_written: 0,
            stop_reason,
        }
    }
}
