//! Chat Completions, which most servers speak.

use serde_json::{Value, json};

use super::{Call, Reply, Stop, Wire, data_url, joined, parts, tokens};

/// Chat Completions to our own llama-server, whose grammar can keep a small model from repeating itself without end.
pub(in crate::llm) struct Llama;

impl Wire for Llama {
    fn path(&self) -> &'static str {
        PLAIN.path()
    }

    fn body(&self, call: &Call) -> Value {
        let mut body = PLAIN.body(&Call {
            limit: call.limit.min(4000),
            image: call.image.clone(),
            ..*call
        });
        body.pointer_mut("/response_format/json_schema/schema")
            .into_iter()
            .for_each(|schema| bound(schema, ""));
        body
    }

    fn read(&self, reply: &Value) -> (Reply, Stop) {
        PLAIN.read(reply)
    }
}

/// Limits the lists and the short texts. What the model types or answers stays free.
fn bound(schema: &mut Value, name: &str) {
    match (schema["type"].as_str(), name) {
        (Some("array"), "citations") => schema["maxItems"] = 6.into(),
        (Some("array"), "fields") => schema["maxItems"] = 30.into(),
        (Some("array"), _) => (schema["minItems"], schema["maxItems"]) = (1.into(), 6.into()),
        (Some("string"), "goal" | "evidence" | "reason" | "quote" | "keys" | "option") => {
            schema["maxLength"] = 300.into()
        }
        (Some("string"), "notes" | "url" | "path") => schema["maxLength"] = 1000.into(),
        _ => {}
    }
    for (keyword, inner) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(fields)) => fields
                .iter_mut()
                .for_each(|(name, field)| bound(field, name)),
            ("anyOf", Value::Array(choices)) => {
                choices.iter_mut().for_each(|choice| bound(choice, ""))
            }
            ("items", items) => bound(items, ""),
            _ => {}
        }
    }
}

pub(in crate::llm) const PLAIN: &Chat = &Chat {
    new_limit_name: false,
};

pub(in crate::llm) struct Chat {
    /// OpenAI's own models refuse `max_tokens`, while other servers may know nothing else.
    pub new_limit_name: bool,
}

impl Wire for Chat {
    fn path(&self) -> &'static str {
        "/chat/completions"
    }

    fn body(&self, call: &Call) -> Value {
        let content = match &call.image {
            Some(image) => {
                json!([{ "type": "text", "text": call.text }, { "type": "image_url", "image_url": { "url": data_url(image) } }])
            }
            None => call.text.into(),
        };
        let messages = json!([{ "role": "system", "content": call.system }, { "role": "user", "content": content }]);
        let limit = if self.new_limit_name != call.other_limit_name {
            "max_completion_tokens"
        } else {
            "max_tokens"
        };
        let mut body = json!({ "model": call.model, "messages": messages, limit: call.limit });
        if let Some((name, schema)) = call.schema {
            body["response_format"] = json!({ "type": "json_schema", "json_schema": { "name": name, "strict": true, "schema": schema } });
        }
        body
    }

    fn read(&self, reply: &Value) -> (Reply, Stop) {
        let choice = &reply["choices"][0];
        let usage = &reply["usage"];
        let content = &choice["message"]["content"];
        let stop = match (
            choice["message"]["refusal"]
                .as_str()
                .filter(|why| !why.is_empty()),
            choice["finish_reason"].as_str(),
        ) {
            (Some(why), _) => Stop::Refused(why.into()),
            (_, Some("content_filter")) => Stop::Refused("a content filter stopped it".into()),
            (_, Some("length")) => Stop::CutOff,
            (_, Some("error")) => Stop::Failed(
                choice["error"]["message"]
                    .as_str()
                    .unwrap_or("the model failed")
                    .into(),
            ),
            _ if !reply["choices"].is_array() => Stop::Foreign,
            _ => Stop::Finished,
        };
        let text = content
            .as_str()
            .map_or_else(|| joined(parts(content, "text"), "text"), String::from);
        let tokens = tokens(
            &usage["prompt_tokens"],
            &usage["completion_tokens"],
            &usage["prompt_tokens_details"]["cached_tokens"],
        );
        (Reply { text, tokens }, stop)
    }
}
