//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::{Call, Reply, Stop, Wire, data_url, joined, parts, tokens};

pub(in crate::llm) struct Responses;

impl Wire for Responses {
    fn path(&self) -> &'static str {
        "/responses"
    }

    fn body(&self, call: &Call) -> Value {
        let mut content = vec![json!({ "type": "input_text", "text": call.text })];
        content.extend(call.image.iter().map(|image| json!({ "type": "input_image", "image_url": data_url(image), "detail": "high" })));
        // Unless told not to, the provider keeps each request, and with it pictures of logged-in pages.
        let mut body = json!({
            "model": call.model, "instructions": call.system, "input": [{ "role": "user", "content": content }],
            "max_output_tokens": call.limit, "store": false,
        });
        if let Some((name, schema)) = call.schema {
            body["text"] = json!({ "format": { "type": "json_schema", "name": name, "strict": true, "schema": schema } });
        }
        body
    }

    fn read(&self, reply: &Value) -> (Reply, Stop) {
        let of_kind = |kind| {
            parts(&reply["output"], "message")
                .flat_map(move |message| parts(&message["content"], kind))
        };
        let refusal = joined(of_kind("refusal"), "refusal");
        let usage = &reply["usage"];
        let stop = match (
            reply["status"].as_str(),
            reply["incomplete_details"]["reason"].as_str(),
        ) {
            _ if !refusal.is_empty() => Stop::Refused(refusal),
            (_, Some("content_filter")) => Stop::Refused("a content filter stopped it".into()),
            (_, Some("max_output_tokens")) => Stop::CutOff,
            (Some(status @ ("incomplete" | "failed")), reason) => {
                Stop::Failed(reason.unwrap_or(status).into())
            }
            _ if !reply["output"].is_array() => Stop::Foreign,
            _ => Stop::Finished,
        };
        let tokens = tokens(
            &usage["input_tokens"],
            &usage["output_tokens"],
            &usage["input_tokens_details"]["cached_tokens"],
        );
        (
            Reply {
                text: joined(of_kind("output_text"), "text"),
                tokens,
            },
            stop,
        )
    }
}
