//! Language models: one trait, one retry layer, and one file for each wire format.
//!
//! `choose` finds a row in the table of `provider`, which names a format in `wire`. `http` speaks
//! that format as a [`Model`], and `client` adds retries around any `Model`. A log line holds no
//! prompt, reply, header or error text of a server, since each may hold a secret.

mod choose;
mod client;
mod cloud;
mod endpoint;
mod failure;
mod fallback;
mod family;
mod http;
mod hub;
mod json;
mod local;
mod price;
mod provider;
mod quota;
mod wire;

use async_trait::async_trait;
pub use choose::ModelOptions;
pub(crate) use choose::{Choice, choose};
pub(crate) use client::Client;
pub(crate) use family::Sight;
pub(crate) use json::extract_json_object;
pub(crate) use local::{LocalServer, llama_server};
pub(crate) use quota::Quota;
use serde_json::Value;

pub(crate) use crate::types::error::{ModelError, ModelErrorKind};
pub(crate) use crate::types::usage::Tokens;

/// A language model. Implement it to use one that browse-url does not know; retries are added
/// around it.
#[async_trait]
pub trait Model: Send + Sync {
    /// Answers with JSON text that fits the request's schema.
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError>;

    /// The name that its maker gives it, such as `gemini-3.8-flash`. Its family decides how large a
    /// picture it is sent, and whether it points in pixels.
    fn name(&self) -> &str {
        ""
    }

    /// Whether [`transcribe`](Self::transcribe) is offered. Without it, a video's sound is left
    /// out.
    fn can_transcribe(&self) -> bool {
        false
    }

    /// The words in a WAVE file of at most 25 MB.
    async fn transcribe(&self, _wave: Vec<u8>) -> Result<String, ModelError> {
        Err(ModelError::new(
            ModelErrorKind::Other,
            "this model cannot transcribe",
        ))
    }
}

/// One question to a model. Each stands alone: there is no conversation to keep.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The instructions, which are the same in every request of one kind, so a provider can cache
    /// them.
    pub system: String,
    /// The task, the history and the page.
    pub text: String,
    /// The marked screenshot, an enlarged part of it, a scanned page or a video's frames, as JPEG.
    pub image: Option<Vec<u8>>,
    /// What is asked for: `plan`, `step`, `revision`, `check`, `mapping`, `video` or `trial`.
    /// Later releases may add more.
    pub schema_name: String,
    /// The JSON Schema of the reply.
    pub schema: Value,
}

/// A model's answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reply {
    /// The JSON, with or without words, fences or thinking around it.
    pub text: String,
    /// What the call cost.
    pub tokens: Tokens,
}

impl Reply {
    /// A reply of no tokens and an unknown price.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            tokens: Tokens::unpriced(0, 0, 0),
        }
    }

    /// The same reply with the tokens that it took.
    #[must_use]
    pub fn with_tokens(mut self, input: u64, output: u64) -> Self {
        self.tokens = Tokens {
            input,
            output,
            cached: 0,
            ..self.tokens
        };
        self
    }

    /// The same reply with its price in US dollars.
    #[must_use]
    pub fn with_cost(mut self, dollars: f64) -> Self {
        self.tokens.cost = Some(dollars).into();
        self
    }
}
