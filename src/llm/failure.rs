//! Telling apart what providers say when they refuse a request.
//!
//! They share no error codes, so the body is searched for phrases, which are all in lower case.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::ModelErrorKind as Kind;
use super::fallback::Fallback;
use crate::sys::http::{parse_seconds, retry_after};
use crate::types::text::{cut, one_line};

const MAX_MESSAGE_CHARS: usize = 500;

const ABOUT_SCHEMA: &[&str] = &[
    "response_format",
    "json_schema",
    "schema",
    "output_config",
    "text.format",
    "structured output",
    "grammar",
    "invalid format",
];
const ABOUT_OUTPUT_LIMIT: &[&str] = &["max_tokens", "max_completion_tokens", "max_output_tokens"];
const TOO_HIGH: &[&str] = &[
    "too large",
    "at most",
    "maximum",
    "exceed",
    "less than",
    "range",
];
/// `think` is Ollama's word.
const ABOUT_EFFORT: &[&str] = &["effort", "support thinking", "think value"];
const ABOUT_VISION: &[&str] = &["mmproj", "multimodal", "multi-modal", "vision"];
const UNSUPPORTED: &[&str] = &[
    "support",
    "unknown variant",
    "not allowed",
    "missing data",
    "invalid content type",
];
const OUT_OF_CREDIT: &[&str] = &[
    "insufficient_quota",
    "credit_balance",
    "credit balance",
    "spend_limit",
    "billing_not_active",
];
const NOT_FOUND: &[&str] = &[
    "model_not_found",
    "not found",
    "not exist",
    "not a valid model",
    "unknown model",
    "invalid model",
];
const MODERATED: &[&str] = &[
    "content_filter",
    "policy_violation",
    "moderation",
    "flagged",
];
const BAD_KEY: &[&str] = &["api key", "api_key_invalid"];
const TOO_LONG: &[&str] = &["context", "too long", "too large"];
/// Servers in Go speak of a "context" when a request times out or is cancelled.
const TIMED_OUT: &[&str] = &["deadline", "cancel"];

/// An error response, whatever its provider.
pub(super) struct ErrorResponse {
    pub status: u16,
    pub message: String,
    /// The whole body in lower case, for its codes.
    body: String,
    should_retry: Option<bool>,
    pub retry_after: Option<Duration>,
}

impl ErrorResponse {
    pub(super) fn new(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let error = error_in(&json);
        let message = message_of(error).unwrap_or_else(|| body.into());
        // Some servers answer 200, and put the status in the body.
        let status = match status {
            200 => status_in_body(error).unwrap_or(500),
            _ => status,
        };
        Self {
            status,
            message: excerpt(&message),
            body: body.to_lowercase(),
            should_retry: header(headers, "x-should-retry").and_then(|text| text.parse().ok()),
            retry_after: retry_after_header(headers).or_else(|| retry_delay_in_body(error)),
        }
    }

    /// The other ways to ask that could cure it, the likeliest first.
    pub(super) fn cures(&self) -> Vec<Fallback> {
        let mut cures = Vec::new();
        if !self.is_about_the_request() {
            return cures;
        }
        if self.mentions(&["prompt_cache"]) {
            cures.push(Fallback::NoCacheBreakpoint);
        }
        if self.mentions(ABOUT_SCHEMA) {
            cures.push(Fallback::SchemaInWords);
        }
        if self.mentions(ABOUT_OUTPUT_LIMIT) {
            let mut of_the_limit = [Fallback::OtherLimitName, Fallback::LowerLimit];
            if self.mentions(TOO_HIGH) {
                of_the_limit.reverse();
            }
            cures.extend(of_the_limit);
        }
        cures
    }

    pub(super) fn rejects_effort(&self) -> bool {
        self.is_about_the_request() && self.mentions(ABOUT_EFFORT)
    }

    pub(super) fn kind(&self, sent_image: bool) -> Kind {
        if self.mentions(OUT_OF_CREDIT) || (self.status == 402 && self.retry_after.is_none()) {
            return Kind::Billing;
        }
        if self.should_retry == Some(true) {
            return Kind::Busy;
        }
        if sent_image && self.rejects_images() {
            return Kind::NoImages;
        }
        match self.status {
            400 | 403 if self.mentions(MODERATED) => Kind::Refused,
            400 if self.mentions(BAD_KEY) => Kind::Key,
            401 | 403 => Kind::Key,
            400 | 413 | 500 if self.mentions(TOO_LONG) && !self.mentions(TIMED_OUT) => Kind::CutOff,
            400 if self.mentions(NOT_FOUND) && self.mentions(&["model"]) => Kind::UnknownModel,
            404 => Kind::UnknownModel,
            402 | 408 | 409 | 429 | 500.. if self.should_retry != Some(false) => Kind::Busy,
            _ => Kind::Other,
        }
    }

    fn rejects_images(&self) -> bool {
        let unsupported_image = self.mentions(&["image"]) && self.mentions(UNSUPPORTED);
        self.is_about_the_request() && (self.mentions(ABOUT_VISION) || unsupported_image)
    }

    fn is_about_the_request(&self) -> bool {
        matches!(self.status, 400 | 404 | 415 | 422 | 500 | 501)
    }

    fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.body.contains(phrase))
    }
}

/// An error's message. OpenRouter's own says little, and has that of the provider behind it apart.
pub(super) fn message_of(error: &Value) -> Option<String> {
    let mut message = error["message"].as_str().or(error.as_str())?.to_owned();
    let metadata = &error["metadata"];
    if let Some(provider) = metadata["provider_name"].as_str() {
        message += &format!("; {provider} says");
    }
    let raw = match &metadata["raw"] {
        Value::Null => return Some(message),
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into()),
        json => json.clone(),
    };
    let inner = message_of(error_in(&raw)).unwrap_or_else(|| raw.to_string());
    Some(format!("{message}: {inner}"))
}

/// Gemini wraps its error in a list, and some servers have none around the message.
fn error_in(body: &Value) -> &Value {
    let body = body.get(0).unwrap_or(body);
    body.get("error").unwrap_or(body)
}

/// A provider's words, short enough for a message of ours.
pub(super) fn excerpt(text: &str) -> String {
    cut(&one_line(text), MAX_MESSAGE_CHARS).into()
}

fn status_in_body(error: &Value) -> Option<u16> {
    error["code"].as_u64()?.try_into().ok()
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn retry_after_header(headers: &HeaderMap) -> Option<Duration> {
    if let Some(thousandfold) = header(headers, "retry-after-ms").and_then(parse_seconds) {
        return Some(thousandfold / 1000);
    }
    retry_after(header(headers, "retry-after")?)
}

/// Google's APIs give it as `"retryDelay": "12s"`.
fn retry_delay_in_body(error: &Value) -> Option<Duration> {
    error["details"].as_array()?.iter().find_map(|detail| {
        let delay = detail["retryDelay"].as_str()?;
        parse_seconds(delay.strip_suffix('s')?)
    })
}
