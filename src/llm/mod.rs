//! Language models: one trait, one retry layer, and one file for each wire format.
//!
//! `choose` finds a row in the table of `provider`, which names a format in `wire`. `http` speaks
//! that format as a [`Model`], and `client` adds retries around any `Model`. A log line holds no
//! prompt, reply, header or error text of a server, since each may hold a secret.

mod choose;
mod client;
mod failure;
mod http;
mod hub;
mod json;
mod local;
mod provider;
mod quota;
mod wire;

use async_trait::async_trait;
pub(crate) use choose::{Choice, choose};
pub(crate) use client::Client;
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
    /// What is asked for: `plan`, `step`, `revision`, `check`, `mapping` or `video`. Later
    /// releases may add more.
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
    /// A reply that cost no tokens.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            tokens: Tokens::default(),
        }
    }

    /// The same reply with its cost.
    #[must_use]
    pub fn with_tokens(self, input: u64, output: u64) -> Self {
        Self {
            tokens: Tokens {
                input,
                output,
                cached: 0,
            },
            ..self
        }
    }
}
