//! Telling apart what providers say when they refuse a request.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::ModelErrorKind as Kind;
use crate::types::text::{cut, one_line};

/// An error response, whatever its provider.
pub(super) struct Failure {
    pub status: u16,
    pub message: String,
    /// The whole body in lower case, for its codes.
    body: String,
    should_retry: Option<bool>,
    pub retry_after: Option<Duration>,
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

impl Failure {
    pub(super) fn new(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let json = json.get(0).unwrap_or(&json);
        let error = json.get("error").unwrap_or(json);
        let message = error["message"].as_str().or(error.as_str()).unwrap_or(body);
        let header = |name| headers.get(name)?.to_str().ok();
        let at_date = |date| {
            httpdate::parse_http_date(date)
                .ok()
                .map(|date| date.duration_since(SystemTime::now()).unwrap_or_default())
        };
        let in_body = || {
            error["details"]
                .as_array()?
                .iter()
                .find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
        };
        let retry_after = (header("retry-after-ms")
            .and_then(seconds)
            .map(|time| time / 1000))
        .or_else(|| header("retry-after").and_then(|text| seconds(text).or_else(|| at_date(text))))
        .or_else(in_body);
        // Some servers answer 200, and put the status in the body.
        let inner = error["code"]
            .as_u64()
            .and_then(|code| u16::try_from(code).ok());
        let status = if status == 200 {
            inner.unwrap_or(500)
        } else {
            status
        };
        let should_retry = header("x-should-retry").and_then(|text| text.parse().ok());
        Self {
            status,
            message: cut(&one_line(message), 300).into(),
            body: body.to_lowercase(),
            should_retry,
            retry_after,
        }
    }

    fn says(&self, signs: &[&str]) -> bool {
        signs.iter().any(|sign| self.body.contains(sign))
    }

    fn is_about_the_request(&self) -> bool {
        matches!(self.status, 400 | 404 | 415 | 422 | 500 | 501)
    }

    pub(super) fn rejects_schema(&self) -> bool {
        let signs = [
            "response_format",
            "json_schema",
            "schema",
            "output_config",
            "text.format",
            "structured output",
            "grammar",
            "invalid format",
        ];
        self.is_about_the_request() && self.says(&signs)
    }

    /// The server wants the output limit under its other name, or a lower one.
    pub(super) fn rejects_limit(&self) -> bool {
        self.is_about_the_request()
            && self.says(&["max_tokens", "max_completion_tokens", "max_output_tokens"])
    }

    pub(super) fn kind(&self, sent_image: bool) -> Kind {
        let blind = self.says(&["mmproj", "multimodal", "multi-modal", "vision"])
            || (self.says(&["image"])
                && self.says(&[
                    "support",
                    "unknown variant",
                    "not allowed",
                    "missing data",
                    "invalid content type",
                ]));
        let broke = self.says(&[
            "insufficient_quota",
            "credit_balance",
            "credit balance",
            "spend_limit",
            "billing_not_active",
        ]);
        let absent = self.says(&[
            "model_not_found",
            "not found",
            "not exist",
            "not a valid model",
            "unknown model",
            "invalid model",
        ]);
        match self.status {
            _ if broke || (self.status == 402 && self.retry_after.is_none()) => Kind::Billing,
            _ if self.should_retry == Some(true) => Kind::Busy,
            _ if sent_image && blind && self.is_about_the_request() => Kind::NoImages,
            400 | 403
                if self.says(&[
                    "content_filter",
                    "policy_violation",
                    "moderation",
                    "flagged",
                ]) =>
            {
                Kind::Refused
            }
            400 if self.says(&["api key", "api_key_invalid"]) => Kind::Key,
            401 | 403 => Kind::Key,
            400 | 413 | 500
                if self.says(&["context", "too long", "too large"])
                    && !self.says(&["deadline", "cancel"]) =>
            {
                Kind::CutOff
            }
            400 if absent && self.says(&["model"]) => Kind::UnknownModel,
            404 => Kind::UnknownModel,
            402 | 408 | 409 | 429 | 500.. if self.should_retry != Some(false) => Kind::Busy,
            _ => Kind::Other,
        }
    }
}
