//! Chat Completions, which most servers speak.

use serde_json::{Value, json};

use super::{
    NamedSchema, StopReason, WireFormat, WireReply, WireRequest, cached_instructions, count,
    data_url, join_field, parts_of_type, stated_cost,
};
use crate::llm::Tokens;
use crate::llm::failure::message_of;

pub(in crate::llm) struct Chat {
    /// The field for the output limit.
    limit_name: &'static str,
    /// The field to try if the server refuses that one.
    other_limit_name: &'static str,
    takes_cache_breakpoints: bool,
}

impl Chat {
    /// For servers other than OpenAI's, which may know nothing but `max_tokens`.
    pub(in crate::llm) const COMPATIBLE: Self = Self {
        limit_name: "max_tokens",
        other_limit_name: "max_completion_tokens",
        takes_cache_breakpoints: false,
    };

    /// For OpenAI's own models, which refuse `max_tokens`.
    pub(in crate::llm) const OPENAI: Self = Self {
        limit_name: "max_completion_tokens",
        other_limit_name: "max_tokens",
        takes_cache_breakpoints: true,
    };
}

impl WireFormat for Chat {
    fn path(&self) -> &'static str {
        "/chat/completions"
    }

    fn body(&self, request: &WireRequest) -> Value {
        let content = match request.image {
            Some(image) => json!([
                { "type": "text", "text": request.text },
                { "type": "image_url", "image_url": { "url": data_url(image) } },
            ]),
            None => request.text.into(),
        };
        let mut body = json!({
            "model": request.model,
            "messages": [
                { "role": "system", "content": request.system },
                { "role": "user", "content": content },
            ],
        });
        if request.cache_breakpoint && self.takes_cache_breakpoints {
            body["messages"][0]["content"] = cached_instructions(&mut body, "text", request.system);
        }
        if let Some(effort) = request.effort {
            body["reasoning_effort"] = effort.into();
        }
        let limit_name = if request.use_other_limit_name {
            self.other_limit_name
        } else {
            self.limit_name
        };
        body[limit_name] = request.output_limit.into();
        if let Some(NamedSchema { name, schema }) = request.schema {
            body["response_format"] = json!({
                "type": "json_schema",
                "json_schema": { "name": name, "strict": true, "schema": schema },
            });
        }
        body
    }

    fn parse(&self, response: &Value) -> WireReply {
        let content = &response["choices"][0]["message"]["content"];
        let text = match content.as_str() {
            Some(text) => text.into(),
            None => join_field(parts_of_type(content, "text"), "text"),
        };
        let usage = &response["usage"];
        let details = &usage["prompt_tokens_details"];
        let input = count(&usage["prompt_tokens"]);
        // Gemini counts its thinking in the total alone.
        let beyond_input = count(&usage["total_tokens"]).saturating_sub(input);
        WireReply {
            text,
            tokens: Tokens {
                input,
                output: count(&usage["completion_tokens"]).max(beyond_input),
                cached: count(&details["cached_tokens"]),
                cost: stated_cost(usage).into(),
            },
            cache_written: count(&details["cache_write_tokens"]),
            stop_reason: stop_reason(response),
        }
    }
}

fn stop_reason(response: &Value) -> StopReason {
    let choice = &response["choices"][0];
    if let Some(refusal) = choice["message"]["refusal"].as_str()
        && !refusal.is_empty()
    {
        return StopReason::Refused(refusal.into());
    }
    match choice["finish_reason"].as_str() {
        // Gemini adds its cause, as in `content_filter: PROHIBITED_CONTENT`.
        Some(reason) if let Some(cause) = reason.strip_prefix("content_filter") => {
            StopReason::content_filter(cause)
        }
        Some("length") => StopReason::CutOff,
        Some("error") => {
            StopReason::Failed(message_of(&choice["error"]).unwrap_or("the model failed".into()))
        }
        _ if !response["choices"].is_array() => StopReason::WrongFormat,
        _ => StopReason::Finished,
    }
}
