//! A model behind an HTTP API, in any of the wire formats.
//!
//! The key goes to the endpoint alone: it follows no redirect, and is taken out of every reply.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::multipart::{Form, Part};
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use url::Url;

use super::failure::{ErrorResponse, excerpt};
use super::wire::{NamedSchema, StopReason, WireFormat, WireRequest};
use super::{Model, ModelError, ModelErrorKind as Kind, Reply, Request};
use crate::sys::http::client_for;
use crate::types::address;
use crate::types::error::{Error, Result};
use crate::types::text::{cut, mend_surrogates, one_line, with_causes};

/// In tokens. Thinking counts against it.
const OUTPUT_LIMIT: u32 = 16_000;
const LOWER_OUTPUT_LIMIT: u32 = 4_000;
const HOSTED_TIMEOUT: Duration = Duration::from_secs(300);
/// A model on this machine may have no GPU.
const LOCAL_TIMEOUT: Duration = Duration::from_secs(1200);
const MAX_REPLY_BYTES: usize = 16 << 20;
/// How much is shown of a reply that is not JSON.
const NOT_JSON_EXCERPT_CHARS: usize = 100;
/// A shorter key is a placeholder, and too likely to be a word.
const MIN_KEY_LENGTH: usize = 8;

/// Where a model is, and how to speak to it.
#[derive(Clone)]
pub(crate) struct Endpoint {
    pub(super) wire: &'static dyn WireFormat,
    pub(super) base_url: Url,
    pub(super) model: String,
    pub(super) key: Option<String>,
    /// The variable that the key comes from.
    pub(super) key_variable: &'static str,
    pub(super) headers: Vec<(&'static str, String)>,
    /// The model that turns speech into text at the same server.
    pub(super) transcriber: Option<String>,
}

impl Endpoint {
    /// The base URL with the format's path. Users often give a part of that path, or all of it.
    fn url(&self) -> Url {
        let path = self.wire.path();
        let mut prefix = self.base_url.path().trim_end_matches('/');
        prefix = prefix.trim_end_matches(path);
        if path.starts_with("/v1/") || path.starts_with("/api/") {
            prefix = prefix.trim_end_matches("/v1");
        }
        let mut url = self.base_url.clone();
        url.set_path(&format!("{prefix}{path}"));
        url
    }

    fn header_map(&self) -> Result<HeaderMap> {
        let invalid = |_| {
            Error::Input(format!(
                "{} holds a character that no key has: copy the key again",
                self.key_variable
            ))
        };
        let wire_headers = self.wire.headers(self.key.as_deref());
        let mut headers = HeaderMap::new();
        for (name, value) in wire_headers.iter().chain(&self.headers) {
            let mut value = HeaderValue::from_str(value).map_err(invalid)?;
            value.set_sensitive(true);
            headers.insert(HeaderName::from_static(name), value);
        }
        Ok(headers)
    }

    fn client(&self) -> Result<reqwest::Client> {
        let headers = self.header_map()?;
        let timeout = if address::is_loopback(&self.base_url) {
            LOCAL_TIMEOUT
        } else {
            HOSTED_TIMEOUT
        };
        client_for(&self.base_url)
            .default_headers(headers)
            .timeout(timeout)
            // A redirect would carry the key to wherever it points.
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .map_err(|why| {
                Error::Input(format!("no HTTP client can be made: {}", with_causes(&why)))
            })
    }

    /// Servers quote the key that they refuse.
    fn redact_key(&self, text: &str) -> String {
        let secrets = [self.key.as_deref(), self.base_url.password()];
        let mut text = text.to_owned();
        for secret in secrets.into_iter().flatten() {
            if secret.len() >= MIN_KEY_LENGTH {
                text = text.replace(secret, "[key]");
            }
        }
        text
    }
}

pub(super) struct HttpModel {
    /// Its name in the log.
    label: String,
    endpoint: Endpoint,
    url: Url,
    client: reqwest::Client,
    /// Asks for JSON in words, for a server that takes no schema.
    schema_instructions: String,
    schema_rejected: AtomicBool,
    output_limit_rejected: AtomicBool,
}

/// What a server answered.
enum ApiResponse {
    Success(Value),
    Error(ErrorResponse),
}

impl HttpModel {
    pub(super) fn new(
        label: String,
        endpoint: Endpoint,
        schema_instructions: &str,
    ) -> Result<Self> {
        Ok(Self {
            label,
            client: endpoint.client()?,
            url: endpoint.url(),
            endpoint,
            schema_instructions: schema_instructions.into(),
            schema_rejected: false.into(),
            output_limit_rejected: false.into(),
        })
    }

    fn body(&self, request: &Request) -> Value {
        let image = request.image.as_ref();
        let image = image.map(|jpeg| BASE64_STANDARD.encode(jpeg));
        let mut wire_request = WireRequest {
            model: &self.endpoint.model,
            system: &request.system,
            text: &request.text,
            image: image.as_deref(),
            schema: Some(NamedSchema {
                name: &request.schema_name,
                schema: &request.schema,
            }),
            output_limit: OUTPUT_LIMIT,
            use_other_limit_name: false,
        };
        let system_with_schema;
        if self.schema_rejected.load(Ordering::Relaxed) {
            system_with_schema = format!(
                "{}\n\n{}\n{}",
                request.system, self.schema_instructions, request.schema
            );
            wire_request.system = &system_with_schema;
            wire_request.schema = None;
        }
        if self.output_limit_rejected.load(Ordering::Relaxed) {
            wire_request.output_limit = LOWER_OUTPUT_LIMIT;
            wire_request.use_other_limit_name = true;
        }
        self.endpoint.wire.body(&wire_request)
    }

    /// Changes how requests are made, if that could cure the error. True if it did.
    ///
    /// Each way of asking differently is tried once, and kept for the rest of the run.
    fn adapt_to(&self, error: &ErrorResponse) -> bool {
        if error.rejects_schema() && !self.schema_rejected.swap(true, Ordering::Relaxed) {
            return true;
        }
        error.rejects_output_limit() && !self.output_limit_rejected.swap(true, Ordering::Relaxed)
    }

    async fn send(&self, request: RequestBuilder) -> Result<ApiResponse, ModelError> {
        let started = Instant::now();
        let mut response = request.send().await.map_err(|why| self.unreachable(why))?;
        let text = self.read_body(&mut response).await?;
        let status = response.status();
        tracing::debug!(
            model = self.label,
            service = address::service(&self.url),
            status = status.as_u16(),
            ms = started.elapsed().as_millis(),
            "model response"
        );
        if status.is_success() {
            let json: Value =
                serde_json::from_str(&mend_surrogates(&text)).map_err(|_| self.not_json(&text))?;
            if json["error"].is_null() {
                return Ok(ApiResponse::Success(json));
            }
        }
        let error = ErrorResponse::new(status.as_u16(), response.headers(), &text);
        Ok(ApiResponse::Error(error))
    }

    async fn read_body(&self, response: &mut Response) -> Result<String, ModelError> {
        let unreachable = |why| self.unreachable(why);
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_REPLY_BYTES {
                return Err(self.error(Kind::Other, "the reply is larger than 16 MB"));
            }
        }
        Ok(self.endpoint.redact_key(&String::from_utf8_lossy(&bytes)))
    }

    fn reply_from(&self, json: &Value) -> Result<Reply, ModelError> {
        let (reply, stop_reason) = self.endpoint.wire.parse(json);
        match stop_reason {
            StopReason::Finished => Ok(reply),
            StopReason::CutOff => {
                let detail = format!("after {} tokens", reply.tokens.output);
                Err(self.error(Kind::CutOff, &detail))
            }
            StopReason::Refused(why) => Err(self.error(Kind::Refused, &excerpt(&why))),
            StopReason::Failed(why) => Err(self.error(Kind::Busy, &excerpt(&why))),
            StopReason::WrongFormat => {
                let detail = "its JSON is not of this API; check --model and --base-url";
                Err(self.error(Kind::Other, detail))
            }
        }
    }

    fn unreachable(&self, why: reqwest::Error) -> ModelError {
        self.error(Kind::Unreachable, &with_causes(&why.without_url()))
    }

    fn not_json(&self, text: &str) -> ModelError {
        let text = one_line(text);
        let start = cut(&text, NOT_JSON_EXCERPT_CHARS);
        let detail = format!("it is not JSON; check --base-url: {start}");
        self.error(Kind::Other, &detail)
    }

    fn api_error(&self, response: &ErrorResponse, kind: Kind) -> ModelError {
        let detail = format!("HTTP {}: {}", response.status, response.message);
        ModelError {
            retry_after: response.retry_after,
            ..self.error(kind, &detail)
        }
    }

    fn error(&self, kind: Kind, detail: &str) -> ModelError {
        let model = &self.endpoint.model;
        let key_variable = self.endpoint.key_variable;
        let service = address::service(&self.url);
        let message = match kind {
            Kind::Busy => format!("{service} is busy or failing ({detail})"),
            Kind::Unreachable => {
                format!("{service} cannot be reached ({detail}): check the network and --base-url")
            }
            Kind::Key => {
                format!("{service} refused the key ({detail}): set {key_variable} to a valid one")
            }
            Kind::Billing => format!(
                "the account at {service} is out of credit ({detail}): \
                 add some, or choose another --model"
            ),
            Kind::UnknownModel => format!(
                "{service} does not know the model {model} ({detail}): check --model and --base-url"
            ),
            Kind::Refused => format!(
                "{model} refused to answer ({detail}): reword the task, or choose another --model"
            ),
            Kind::CutOff => format!(
                "the reply of {model} was cut off ({detail}): \
                 choose a model with a larger context and output limit"
            ),
            Kind::NoImages => format!(
                "{model} takes no images ({detail}): \
                 choose a vision model, or pass --no-screenshots"
            ),
            Kind::BadReply | Kind::Other => format!("{service} gave no usable answer ({detail})"),
        };
        ModelError::new(kind, message)
    }
}

#[async_trait]
impl Model for HttpModel {
    fn can_transcribe(&self) -> bool {
        self.endpoint.transcriber.is_some()
    }

    async fn transcribe(&self, wave: Vec<u8>) -> Result<String, ModelError> {
        let prefix = self.url.path().trim_end_matches(self.endpoint.wire.path());
        let mut url = self.url.clone();
        url.set_path(&format!("{prefix}/audio/transcriptions"));
        let transcriber = self.endpoint.transcriber.clone().unwrap_or_default();
        let form = Form::new()
            .text("model", transcriber)
            .text("response_format", "json")
            .part("file", Part::bytes(wave).file_name("sound.wav"));
        match self.send(self.client.post(url).multipart(form)).await? {
            ApiResponse::Success(json) => json["text"]
                .as_str()
                .map(String::from)
                .ok_or_else(|| self.error(Kind::Other, "it holds no transcript")),
            ApiResponse::Error(error) => Err(self.api_error(&error, error.kind(false))),
        }
    }

    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        loop {
            let post = self.client.post(self.url.clone()).json(&self.body(request));
            let error = match self.send(post).await? {
                ApiResponse::Success(json) => return self.reply_from(&json),
                ApiResponse::Error(error) => error,
            };
            let kind = error.kind(request.image.is_some());
            let adapted = self.adapt_to(&error);
            if kind == Kind::NoImages || !adapted {
                return Err(self.api_error(&error, kind));
            }
        }
    }
}
