//! Chat Completions to our own llama-server.
//!
//! It turns the schema into a grammar, so bounds in the schema keep a small model from repeating
//! itself without end.

use serde_json::Value;

use super::{Chat, WireFormat, WireReply, WireRequest};

const MAX_OUTPUT_TOKENS: u32 = 4000;
const MAX_ITEMS: u32 = 6;
const MAX_FIELDS: u32 = 30;
const MAX_SHORT_TEXT: u32 = 300;
const MAX_LONG_TEXT: u32 = 1000;

pub(in crate::llm) struct Llama;

impl WireFormat for Llama {
    fn path(&self) -> &'static str {
        Chat::COMPATIBLE.path()
    }

    fn body(&self, request: &WireRequest) -> Value {
        let mut body = Chat::COMPATIBLE.body(&WireRequest {
            output_limit: request.output_limit.min(MAX_OUTPUT_TOKENS),
            ..*request
        });
        if let Some(schema) = body.pointer_mut("/response_format/json_schema/schema") {
            add_bounds(schema, "");
        }
        body
    }

    fn parse(&self, response: &Value) -> WireReply {
        Chat::COMPATIBLE.parse(response)
    }
}

/// Limits the lists and the short texts. What the model types or answers stays free.
///
/// `property` is the name under which the schema stands, if any.
fn add_bounds(schema: &mut Value, property: &str) {
    match (schema["type"].as_str(), property) {
        (Some("array"), "citations") => schema["maxItems"] = MAX_ITEMS.into(),
        (Some("array"), "fields") => schema["maxItems"] = MAX_FIELDS.into(),
        (Some("array"), _) => {
            schema["minItems"] = 1.into();
            schema["maxItems"] = MAX_ITEMS.into();
        }
        (Some("string"), "goal" | "evidence" | "reason" | "quote" | "keys" | "option") => {
            schema["maxLength"] = MAX_SHORT_TEXT.into();
        }
        (Some("string"), "notes" | "url" | "path") => schema["maxLength"] = MAX_LONG_TEXT.into(),
        _ => {}
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        for (name, inner) in properties {
            add_bounds(inner, name);
        }
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        for choice in choices {
            add_bounds(choice, "");
        }
    }
    if let Some(items) = schema.get_mut("items") {
        add_bounds(items, "");
    }
}
