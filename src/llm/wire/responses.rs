//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::{
    NamedSchema, StopReason, WireFormat, WireReply, WireRequest, cached_instructions, count,
    data_url, join_field, parts_of_type, stated_cost,
};
use crate::llm::Tokens;

pub(in crate::llm) struct Responses;

impl WireFormat for Responses {
    fn path(&self) -> &'static str {
        "/responses"
    }

    fn body(&self, request: &WireRequest) -> Value {
        let mut content = vec![json!({ "type": "input_text", "text": request.text })];
        if let Some(image) = request.image {
            let url = data_url(image);
            content.push(json!({ "type": "input_image", "image_url": url, "detail": "high" }));
        }
        let mut body = json!({
            "model": request.model,
            "max_output_tokens": request.output_limit,
            // Unless told not to, the provider keeps each request, and with it pictures of
            // logged-in pages.
            "store": false,
        });
        let question = json!({ "role": "user", "content": content });
        if request.cache_breakpoint {
            // The field `instructions` cannot carry a breakpoint.
            let instructions = cached_instructions(&mut body, "input_text", request.system);
            body["input"] = json!([{ "role": "developer", "content": instructions }, question]);
        } else {
            body["instructions"] = request.system.into();
            body["input"] = json!([question]);
        }
        if let Some(effort) = request.effort {
            body["reasoning"] = json!({ "effort": effort });
        }
        if let Some(NamedSchema { name, schema }) = request.schema {
            body["text"] = json!({
                "format": { "type": "json_schema", "name": name, "strict": true, "schema": schema },
            });
        }
        body
    }

    fn parse(&self, response: &Value) -> WireReply {
        let usage = &response["usage"];
        let details = &usage["input_tokens_details"];
        WireReply {
            text: join_field(message_parts(response, "output_text"), "text"),
            tokens: Tokens {
                input: count(&usage["input_tokens"]),
                output: count(&usage["output_tokens"]),
                cached: count(&details["cached_tokens"]),
                cost: stated_cost(usage).into(),
            },
            cache_written: count(&details["cache_write_tokens"]),
            stop_reason: stop_reason(response),
        }
    }
}

/// The parts of one type, from all messages of the output.
fn message_parts<'a>(response: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    parts_of_type(&response["output"], "message")
        .flat_map(move |message| parts_of_type(&message["content"], kind))
}

fn stop_reason(response: &Value) -> StopReason {
    let refusal = join_field(message_parts(response, "refusal"), "refusal");
    if !refusal.is_empty() {
        return StopReason::Refused(refusal);
    }
    let status = response["status"].as_str().unwrap_or_default();
    match response["incomplete_details"]["reason"].as_str() {
        Some("content_filter") => StopReason::content_filter(""),
        Some("max_output_tokens") => StopReason::CutOff,
        reason if matches!(status, "incomplete" | "failed") => {
            StopReason::Failed(reason.unwrap_or(status).into())
        }
        _ if !response["output"].is_array() => StopReason::WrongFormat,
        _ => StopReason::Finished,
    }
}
