//! Asking a model for a reply of a given shape, and telling it when the reply is broken.
//!
//! Every question from the agents to a model goes through here, and so into the journal and the count
//! of tokens.

use std::sync::Arc;
use std::time::Instant;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::prompts::{Prompts, Variables};
use crate::llm::{Client, Reply, Request, Sight, extract_json_object};
use crate::media::marks::Canvas;
use crate::sys::blocking;
use crate::types::error::{Error, ModelError, ModelErrorKind, Result};
use crate::types::event::Cost;
use crate::types::journal::JournalEntry;
use crate::types::text::{cut, one_line};
use crate::types::usage::{Tokens, Usage};

const ATTEMPTS: usize = 4;

/// The two agents' ways to their models.
#[derive(Clone)]
pub(crate) struct Callers {
    pub planner: ModelCaller,
    pub web: ModelCaller,
}

impl Callers {
    pub(crate) fn usage(&self) -> Usage {
        Usage::of(self.planner.tokens, self.web.tokens)
    }
}

#[derive(Clone)]
pub(crate) struct ModelCaller {
    pub client: Client,
    pub prompts: Arc<Prompts>,
    pub sight: Sight,
    /// Of all its calls so far.
    pub tokens: Tokens,
}

pub(super) struct Question {
    /// The prompt with the instructions.
    pub system_prompt: &'static str,
    /// The prompt with the variables, which also names the schema.
    pub user_prompt: &'static str,
    pub variables: Variables,
    pub image: Option<Vec<u8>>,
    pub schema: Value,
    /// A field that tells the reply from other JSON in a model's words.
    pub required_field: &'static str,
}

/// For a reply that needs no check beyond its type.
pub(super) fn deserialize<T: DeserializeOwned>(reply: Value) -> Result<T, String> {
    serde_json::from_value(reply).map_err(|why| why.to_string())
}

impl ModelCaller {
    /// An error of `read` goes back to the model, which then tries again.
    pub(super) async fn ask<T>(
        &mut self,
        question: Question,
        read: impl Fn(Value) -> Result<T, String>,
    ) -> Result<(T, Cost)> {
        let text = self
            .prompts
            .render(question.user_prompt, &question.variables)?;
        let mut request = Request {
            system: self
                .prompts
                .render(question.system_prompt, &question.variables)?,
            text: text.clone(),
            image: self.fit(question.image).await?,
            schema_name: question.user_prompt.into(),
            schema: question.schema,
        };
        let began = Instant::now();
        let mut tokens = Tokens::default();
        let mut problem = String::new();
        for attempt in 1..=ATTEMPTS {
            let answer = self.call(&request, &mut tokens).await;
            let why = match answer {
                Ok(reply) => {
                    match extract_json_object(&reply.text, question.required_field).and_then(&read)
                    {
                        Ok(value) => {
                            let time = began.elapsed();
                            return Ok((value, Cost { time, tokens }));
                        }
                        Err(why) => why,
                    }
                }
                // The provider has held a broken reply back, and advises sending the same again.
                Err(error) if error.kind == ModelErrorKind::BadReply && attempt == 1 => continue,
                Err(error) if error.kind == ModelErrorKind::BadReply => error.message,
                Err(error) => return Err(error.into()),
            };
            problem = cut(&one_line(&why), 600).into();
            self.client
                .reporter
                .notice(format!("the model's reply could not be used: {problem}"));
            let complaint = self.prompts.render(
                "broken_reply",
                &Variables::default().with("problem", &problem),
            )?;
            request.text = format!("{text}\n\n{complaint}");
        }
        let message = format!(
            "the model gave {ATTEMPTS} unusable replies in a row ({problem}): choose a more \
             capable --model"
        );
        Err(ModelError::new(ModelErrorKind::BadReply, message).into())
    }

    /// A provider would scale a larger picture down without a word, and the model's points with it.
    async fn fit(&self, picture: Option<Vec<u8>>) -> Result<Option<Vec<u8>>> {
        let Some(jpeg) = picture else {
            return Ok(None);
        };
        let sight = self.sight;
        let fitted = move || Canvas::resize_jpeg(jpeg, |size| sight.picture_size(size));
        blocking(move || {
            fitted()
                .map(Some)
                .map_err(|why| Error::Browser(why.to_string()))
        })
        .await
    }

    /// What it costs is added to `spent`, whether it fails or not.
    async fn call(&mut self, request: &Request, spent: &mut Tokens) -> Result<Reply, ModelError> {
        let answer = self.client.complete(request).await;
        let tokens = match &answer {
            Ok(reply) => reply.tokens,
            Err(error) => error.tokens,
        };
        spent.add(tokens);
        self.tokens.add(tokens);
        answer.inspect(|reply| self.record(request, reply))
    }

    fn record(&self, request: &Request, reply: &Reply) {
        tracing::info!(
            prompt = request.schema_name,
            characters = request.text.len(),
            picture = request.image.is_some(),
            tokens = reply.tokens.total(),
            "the model answered"
        );
        if let Some(journal) = &self.client.reporter.journal {
            let entry = JournalEntry::Request {
                name: request.schema_name.clone(),
                sent: request.text.clone(),
                answered: reply.text.clone(),
            };
            journal.add(entry, request.image.clone());
        }
    }
}
