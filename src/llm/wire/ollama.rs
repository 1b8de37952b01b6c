//! Ollama's own API, the only one of its APIs that can set the size of the context.

use serde_json::{Value, json};

use super::{Call, Reply, Stop, Wire, tokens};

/// Its default of 4,096 is too small for one step. A change would load the model again.
const CONTEXT: u32 = 32_768;

pub(in crate::llm) struct Ollama;

impl Wire for Ollama {
    fn path(&self) -> &'static str {
        "/api/chat"
    }

    fn body(&self, call: &Call) -> Value {
        let mut user = json!({ "role": "user", "content": call.text });
        if let Some(image) = &call.image {
            user["images"] = json!([image]);
        }
        // Left to itself, it drops what does not fit and answers anyway.
        let mut body = json!({
            "model": call.model, "messages": [{ "role": "system", "content": call.system }, user], "stream": false,
            "truncate": false, "shift": false, "options": { "num_ctx": CONTEXT, "num_predict": call.limit },
        });
        if let Some((_, schema)) = call.schema {
            body["format"] = schema.clone();
        }
        body
    }

    fn read(&self, reply: &Value) -> (Reply, Stop) {
        let text = reply["message"]["content"].as_str();
        let stop = match text {
            _ if reply["done_reason"] == "length" => Stop::CutOff,
            Some(_) => Stop::Finished,
            None => Stop::Foreign,
        };
        (
            Reply {
                text: text.unwrap_or_default().into(),
                tokens: tokens(
                    &reply["prompt_eval_count"],
                    &reply["eval_count"],
                    &Value::Null,
                ),
            },
            stop,
        )
    }
}
