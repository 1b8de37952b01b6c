//! A model behind an HTTP API, in any of the wire formats.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::multipart::{Form, Part};
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use url::Url;

use super::cloud::Signer;
use super::endpoint::Endpoint;
use super::failure::{ErrorResponse, excerpt};
use super::fallback::{Fallback, Fallbacks, Learned};
use super::family::takes_cache_breakpoints;
use super::wire::{NamedSchema, StopReason, WireReply, WireRequest};
use super::{Model, ModelError, ModelErrorKind as Kind, Reply, Request};
use crate::types::address;
use crate::types::error::Result;
use crate::types::text::{cut, mend_surrogates, one_line, with_causes};

/// In tokens. Thinking counts against it.
const OUTPUT_LIMIT: u32 = 16_000;
const LOWER_OUTPUT_LIMIT: u32 = 4_000;
const MAX_REPLY_BYTES: usize = 16 << 20;
/// How much is shown of a reply that is not JSON.
const NOT_JSON_EXCERPT_CHARS: usize = 100;
const SIGN_IN_TIMEOUT: Duration = Duration::from_secs(60);
const TOO_MANY_REQUESTS: u16 = 429;
/// LiteLLM's proxy gives a call's cost in this header, and 0 for a model that it has no price for.
const GATEWAY_COST: &str = "x-litellm-response-cost";

pub(super) struct HttpModel {
    /// Its name in the log.
    label: String,
    endpoint: Endpoint,
    url: Url,
    client: reqwest::Client,
    signer: Option<Box<dyn Signer>>,
    /// Asks for JSON in words, for a server that takes no schema.
    schema_instructions: String,
    fallbacks: Learned,
}

/// What a server answered.
enum ApiResponse {
    Success {
        json: Value,
        gateway_cost: Option<f64>,
    },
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
            signer: endpoint
                .sign_in
                .as_ref()
                .map(|cloud| cloud.signer())
                .transpose()?,
            endpoint,
            schema_instructions: schema_instructions.into(),
            fallbacks: Learned::default(),
        })
    }

    fn body(&self, request: &Request, fallbacks: &Fallbacks) -> Value {
        let model = &self.endpoint.model;
        let image = request.image.as_ref();
        let image = image.map(|jpeg| BASE64_STANDARD.encode(jpeg));
        let mut wire_request = WireRequest {
            model,
            system: &request.system,
            text: &request.text,
            image: image.as_deref(),
            schema: Some(NamedSchema {
                name: &request.schema_name,
                schema: &request.schema,
            }),
            output_limit: OUTPUT_LIMIT,
            use_other_limit_name: fallbacks.contains(&Fallback::OtherLimitName),
            effort: self.endpoint.effort.as_deref(),
            cache_breakpoint: takes_cache_breakpoints(model)
                && !fallbacks.contains(&Fallback::NoCacheBreakpoint),
        };
        let system_with_schema;
        if fallbacks.contains(&Fallback::SchemaInWords) {
            system_with_schema = format!(
                "{}\n\n{}\n{}",
                request.system, self.schema_instructions, request.schema
            );
            wire_request.system = &system_with_schema;
            wire_request.schema = None;
        }
        if fallbacks.contains(&Fallback::LowerLimit) {
            wire_request.output_limit = LOWER_OUTPUT_LIMIT;
        }
        self.endpoint.wire.body(&wire_request)
    }

    async fn signed(&self, request: RequestBuilder) -> Result<reqwest::Request, ModelError> {
        let mut request = request.build().map_err(|why| self.unreachable(why))?;
        if let Some(signer) = &self.signer {
            let signing = tokio::time::timeout(SIGN_IN_TIMEOUT, signer.sign(&mut request));
            let signed = signing.await.unwrap_or(Err("no answer in a minute".into()));
            signed.map_err(|why| self.error(Kind::Key, &excerpt(&why)))?;
        }
        Ok(request)
    }

    async fn send(&self, request: RequestBuilder) -> Result<ApiResponse, ModelError> {
        let request = self.signed(request).await?;
        let signed_headers = request.headers().clone();
        let started = Instant::now();
        let response = self.client.execute(request).await;
        let mut response = response.map_err(|why| self.unreachable(why))?;
        let text = self.read_body(&mut response).await?;
        let status = response.status();
        tracing::debug!(
            model = self.label,
            service = address::service(&self.url),
            status = status.as_u16(),
            ms = started.elapsed().as_millis(),
            "model response"
        );
        let error_text = || self.endpoint.redact_headers(&text, &signed_headers);
        if status.is_success() {
            let json: Value = serde_json::from_str(&mend_surrogates(&text))
                .map_err(|_| self.not_json(&error_text()))?;
            if json["error"].is_null() {
                let gateway_cost = gateway_cost(&response);
                return Ok(ApiResponse::Success { json, gateway_cost });
            }
        }
        let error = ErrorResponse::new(status.as_u16(), response.headers(), &error_text());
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

    fn reply_from(&self, json: &Value, gateway_cost: Option<f64>) -> Result<Reply, ModelError> {
        let WireReply {
            text,
            mut tokens,
            cache_written,
            stop_reason,
        } = self.endpoint.wire.parse(json);
        let by_price = || self.endpoint.price?.of(tokens, cache_written).dollars();
        tokens.cost = tokens.cost_usd().or(gateway_cost).or_else(by_price).into();
        let error = match stop_reason {
            StopReason::Finished => return Ok(Reply { text, tokens }),
            StopReason::CutOff => {
                self.error(Kind::CutOff, &format!("after {} tokens", tokens.output))
            }
            StopReason::Refused(why) => self.error(Kind::Refused, &excerpt(&why)),
            StopReason::OffSchema => {
                ModelError::new(Kind::BadReply, "it did not keep to its schema")
            }
            StopReason::Failed(why) => self.error(Kind::Busy, &excerpt(&why)),
            StopReason::WrongFormat => {
                let detail = "its JSON is not of this API; check --model and --base-url";
                self.error(Kind::Other, detail)
            }
        };
        // A failure that counts no tokens is not billed.
        let tokens = if tokens.total() > 0 {
            tokens
        } else {
            error.tokens
        };
        Err(ModelError { tokens, ..error })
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
            is_rate_limit: response.status == TOO_MANY_REQUESTS,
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
            Kind::Key if let Some(cloud) = &self.endpoint.sign_in => {
                format!(
                    "signing in to {service} failed ({detail}): {}",
                    cloud.advice()
                )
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

fn gateway_cost(response: &Response) -> Option<f64> {
    let stated = response.headers().get(GATEWAY_COST)?.to_str().ok()?;
    stated.parse().ok().filter(|dollars| *dollars > 0.0)
}

#[async_trait]
impl Model for HttpModel {
    fn name(&self) -> &str {
        &self.endpoint.model
    }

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
            ApiResponse::Success { json, .. } => json["text"]
                .as_str()
                .map(String::from)
                .ok_or_else(|| self.error(Kind::Other, "it holds no transcript")),
            ApiResponse::Error(error) => Err(self.api_error(&error, error.kind(false))),
        }
    }

    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        loop {
            let fallbacks = self.fallbacks.current();
            let body = self.body(request, &fallbacks);
            let error = match self
                .send(self.client.post(self.url.clone()).json(&body))
                .await?
            {
                ApiResponse::Success { json, gateway_cost } => {
                    return self.reply_from(&json, gateway_cost);
                }
                ApiResponse::Error(error) => error,
            };
            if self.endpoint.effort.is_some() && error.rejects_effort() {
                let mut refusal = self.api_error(&error, Kind::Other);
                refusal.message += ": choose another --reasoning-effort, or drop it";
                return Err(refusal);
            }
            let kind = error.kind(request.image.is_some());
            if kind == Kind::NoImages || !self.fallbacks.take_up(&error.cures(), &fallbacks) {
                return Err(self.api_error(&error, kind));
            }
        }
    }
}
