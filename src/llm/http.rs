//! A model behind an HTTP API, in any of the wire formats.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::multipart::{Form, Part};
use serde_json::Value;
use url::Url;

use super::failure::Failure;
use super::wire::{Call, Stop, Wire};
use super::{Model, ModelError, ModelErrorKind as Kind, Reply, Request};
use crate::types::address;
use crate::types::error::{Error, Result};
use crate::types::text::{cut, mend_surrogates, one_line, with_causes};

/// Thinking counts against it.
const OUTPUT_LIMIT: u32 = 16_000;
const LOWER_OUTPUT_LIMIT: u32 = 4_000;
const HOSTED_DEADLINE: Duration = Duration::from_secs(300);
/// A model on this machine may have no GPU.
const LOCAL_DEADLINE: Duration = Duration::from_secs(1200);
const LARGEST_REPLY: usize = 16 << 20;

/// Where a model is, and how to speak to it.
#[derive(Clone)]
pub(crate) struct Endpoint {
    pub(super) wire: &'static dyn Wire,
    pub(super) base: Url,
    pub(super) name: String,
    pub(super) key: Option<String>,
    /// The variable that the key comes from.
    pub(super) key_variable: &'static str,
    pub(super) headers: Vec<(&'static str, String)>,
    /// The model that turns speech into text at the same server.
    pub(super) transcriber: Option<String>,
}

pub(super) struct HttpModel {
    endpoint: Endpoint,
    url: Url,
    client: reqwest::Client,
    /// How to ask for a reply in words, for a server that takes no schema.
    plain_words: String,
    schema_rejected: AtomicBool,
    limit_rejected: AtomicBool,
}

impl HttpModel {
    pub(super) fn new(endpoint: Endpoint, plain_words: &str) -> Result<Self> {
        let mut headers = HeaderMap::new();
        for (name, value) in endpoint
            .wire
            .headers(endpoint.key.as_deref())
            .into_iter()
            .chain(endpoint.headers.clone())
        {
            let invalid = |_| {
                Error::Input(format!(
                    "{} holds a character that no key has: copy the key again",
                    endpoint.key_variable
                ))
            };
            let mut value = HeaderValue::from_str(&value).map_err(invalid)?;
            value.set_sensitive(true);
            headers.insert(HeaderName::from_static(name), value);
        }
        let deadline = if address::is_loopback(&endpoint.base) {
            LOCAL_DEADLINE
        } else {
            HOSTED_DEADLINE
        };
        // A redirect would carry the key to wherever it points.
        let client = crate::sys::http::client_for(&endpoint.base)
            .default_headers(headers)
            .timeout(deadline)
            .redirect(reqwest::redirect::Policy::none());
        let client = client.build().map_err(|why| {
            Error::Input(format!("no HTTP client can be made: {}", with_causes(&why)))
        })?;
        let mut url = endpoint.base.clone();
        let path = endpoint.wire.path();
        let base = endpoint
            .base
            .path()
            .trim_end_matches('/')
            .trim_end_matches(path);
        url.set_path(&format!(
            "{}{path}",
            if path.starts_with("/v1/") || path.starts_with("/api/") {
                base.trim_end_matches("/v1")
            } else {
                base
            }
        ));
        Ok(Self {
            endpoint,
            url,
            client,
            plain_words: plain_words.into(),
            schema_rejected: false.into(),
            limit_rejected: false.into(),
        })
    }

    fn body(&self, request: &Request) -> Value {
        let plain = self.schema_rejected.load(Ordering::Relaxed);
        let modest = self.limit_rejected.load(Ordering::Relaxed);
        let system = if plain {
            format!(
                "{}\n\n{}\n{}",
                request.system, self.plain_words, request.schema
            )
        } else {
            request.system.clone()
        };
        self.endpoint.wire.body(&Call {
            model: &self.endpoint.name,
            system: &system,
            text: &request.text,
            image: request
                .image
                .as_ref()
                .map(|jpeg| BASE64_STANDARD.encode(jpeg)),
            schema: (!plain).then_some((request.schema_name.as_str(), &request.schema)),
            limit: if modest {
                LOWER_OUTPUT_LIMIT
            } else {
                OUTPUT_LIMIT
            },
            other_limit_name: modest,
        })
    }

    /// The reply's JSON, or the provider's refusal.
    async fn post(
        &self,
        request: reqwest::RequestBuilder,
    ) -> Result<Result<Value, Failure>, ModelError> {
        let unreachable =
            |why: reqwest::Error| self.error(Kind::Unreachable, &with_causes(&why.without_url()));
        let mut response = request.send().await.map_err(unreachable)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > LARGEST_REPLY {
                return Err(self.error(Kind::Other, "the reply is larger than 16 MB"));
            }
        }
        let status = response.status();
        let text = self.without_key(&String::from_utf8_lossy(&bytes));
        match serde_json::from_str::<Value>(&mend_surrogates(&text)) {
            Ok(json) if status.is_success() && json["error"].is_null() => Ok(Ok(json)),
            Err(_) if status.is_success() => Err(self.error(
                Kind::Other,
                &format!(
                    "it is not JSON; check --base-url: {}",
                    cut(&one_line(&text), 100)
                ),
            )),
            _ => Ok(Err(Failure::new(
                status.as_u16(),
                response.headers(),
                &text,
            ))),
        }
    }

    /// Servers quote the key that they refuse. A short one is a placeholder, and too likely to be a word.
    fn without_key(&self, text: &str) -> String {
        let keys = self
            .endpoint
            .key
            .as_deref()
            .into_iter()
            .chain(self.endpoint.base.password());
        keys.filter(|key| key.len() >= 8)
            .fold(text.into(), |text: String, key| text.replace(key, "[key]"))
    }

    fn refusal(&self, failure: &Failure, kind: Kind) -> ModelError {
        ModelError {
            retry_after: failure.retry_after,
            ..self.error(
                kind,
                &format!("HTTP {}: {}", failure.status, failure.message),
            )
        }
    }

    fn error(&self, kind: Kind, detail: &str) -> ModelError {
        let Endpoint {
            name, key_variable, ..
        } = &self.endpoint;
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
                "the account at {service} is out of credit ({detail}): add some, or choose another --model"
            ),
            Kind::UnknownModel => format!(
                "{service} does not know the model {name} ({detail}): check --model and --base-url"
            ),
            Kind::Refused => format!(
                "{name} refused to answer ({detail}): reword the task, or choose another --model"
            ),
            Kind::CutOff => format!(
                "the reply of {name} was cut off ({detail}): choose a model with a larger context and output limit"
            ),
            Kind::NoImages => format!(
                "{name} takes no images ({detail}): choose a vision model, or pass --no-screenshots"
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
        let mut url = self.url.clone();
        url.set_path(&format!(
            "{}/audio/transcriptions",
            self.url.path().trim_end_matches(self.endpoint.wire.path())
        ));
        let form = Form::new()
            .text(
                "model",
                self.endpoint.transcriber.clone().unwrap_or_default(),
            )
            .text("response_format", "json");
        match self
            .post(
                self.client
                    .post(url)
                    .multipart(form.part("file", Part::bytes(wave).file_name("sound.wav"))),
            )
            .await?
        {
            Ok(json) => json["text"]
                .as_str()
                .map(String::from)
                .ok_or_else(|| self.error(Kind::Other, "it holds no transcript")),
            Err(failure) => Err(self.refusal(&failure, failure.kind(false))),
        }
    }

    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        loop {
            let failure = match self
                .post(self.client.post(self.url.clone()).json(&self.body(request)))
                .await?
            {
                Err(failure) => failure,
                Ok(json) => {
                    let (reply, stop) = self.endpoint.wire.read(&json);
                    return match stop {
                        Stop::Finished => Ok(reply),
                        Stop::CutOff => Err(self.error(
                            Kind::CutOff,
                            &format!("after {} tokens", reply.tokens.output),
                        )),
                        Stop::Refused(why) => {
                            Err(self.error(Kind::Refused, &cut(&one_line(&why), 300)))
                        }
                        Stop::Failed(why) => {
                            Err(self.error(Kind::Busy, &cut(&one_line(&why), 300)))
                        }
                        Stop::Foreign => Err(self.error(
                            Kind::Other,
                            "its JSON is not of this API; check --model and --base-url",
                        )),
                    };
                }
            };
            // Each way of asking differently is tried once, and kept for the rest of the run.
            let kind = failure.kind(request.image.is_some());
            let first = |flag: &AtomicBool| !flag.swap(true, Ordering::Relaxed);
            let adapts = (failure.rejects_schema() && first(&self.schema_rejected))
                || (failure.rejects_limit() && first(&self.limit_rejected));
            if kind == Kind::NoImages || !adapts {
                return Err(self.refusal(&failure, kind));
            }
        }
    }
}
