//! Asking a model for a reply of a given shape, and telling it back when the reply is broken.

use std::sync::Arc;
use std::time::Instant;

use serde_json::{Value, json};

use super::prompts::Prompts;
use crate::llm::{Client, ModelError, ModelErrorKind, Request, Tokens, object_in};
use crate::types::error::Result;
use crate::types::event::Cost;
use crate::types::text::{cut, one_line};

const ATTEMPTS: usize = 4;

#[derive(Clone)]
pub(crate) struct ModelCaller {
    pub client: Client,
    pub prompts: Arc<Prompts>,
    pub tokens: Tokens,
}

pub(super) struct Question<'a> {
    /// The prompt with the instructions.
    pub role: &'static str,
    /// The prompt with the variables, which also names the schema.
    pub name: &'static str,
    pub values: &'a [(&'a str, &'a str)],
    pub image: Option<Vec<u8>>,
    pub schema: Value,
    /// A field that the reply must have.
    pub key: &'static str,
}

impl ModelCaller {
    pub(super) async fn ask<T>(
        &mut self,
        question: Question<'_>,
        read: impl Fn(Value) -> Result<T, String>,
    ) -> Result<(T, Cost)> {
        let Question {
            role,
            name,
            values,
            image,
            schema,
            key,
        } = question;
        let text = self.prompts.render(name, values)?;
        let mut request = Request {
            system: self.prompts.render(role, values)?,
            text: text.clone(),
            image,
            schema_name: name.into(),
            schema,
        };
        let began = Instant::now();
        let mut tokens = Tokens::default();
        let mut problem = String::new();
        for _ in 0..ATTEMPTS {
            let reply = self.client.complete(&request).await?;
            let entry = || {
                (
                    json!({ "event": "request", "name": name, "sent": request.text, "answered": reply.text }),
                    request.image.clone(),
                )
            };
            self.client.reporter.keep(entry);
            tokens.add(reply.tokens);
            self.tokens.add(reply.tokens);
            problem = match object_in(&reply.text, key).and_then(&read) {
                Ok(value) => {
                    return Ok((
                        value,
                        Cost {
                            time: began.elapsed(),
                            tokens,
                        },
                    ));
                }
                Err(problem) => cut(&one_line(&problem), 600).into(),
            };
            self.client
                .reporter
                .notice(format!("the model's reply could not be used: {problem}"));
            request.text = format!(
                "{text}\n\n{}",
                self.prompts
                    .render("broken_reply", &[("problem", &problem)])?
            );
        }
        let message = format!(
            "the model gave {ATTEMPTS} unusable replies in a row ({problem}): choose a more capable --model"
        );
        Err(ModelError::new(ModelErrorKind::BadReply, message).into())
    }
}
