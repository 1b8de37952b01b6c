//! Choosing and starting a job's models.

use std::sync::Arc;

use super::{Job, ModelSource};
use crate::agent::{Callers, ModelCaller, Prompts, Variables};
use crate::llm::{self, Client, LocalServer, Model};
use crate::sys::env::Env;
use crate::types::error::Result;
use crate::types::usage::Tokens;

pub(super) struct Models {
    pub callers: Callers,
    /// Each runs for as long as it is held.
    pub servers: Vec<LocalServer>,
}

/// The provider in a name such as `openai/gpt-5`.
fn provider(source: Option<&ModelSource>) -> Option<String> {
    match source? {
        ModelSource::Named(name) => name.split('/').next().map(str::to_lowercase),
        ModelSource::Own(_) => None,
    }
}

impl Job {
    /// The planner has the web agent's model unless it was given its own.
    pub(super) async fn start_models(&self, env: &Env, prompts: Arc<Prompts>) -> Result<Models> {
        let mut starter = Starter {
            job: self,
            env,
            plain_words: prompts.render("plain_words", &Variables::default())?,
            servers: Vec::new(),
        };
        let web = starter.start(self.model.as_ref(), "model").await?;
        let planner = match &self.planner_model {
            Some(source) => starter.start(Some(source), "planner's model").await?,
            None => web.clone(),
        };
        let caller = |model| ModelCaller {
            client: Client {
                model,
                reporter: self.reporter.clone(),
                quota: self.quota.clone(),
            },
            prompts: prompts.clone(),
            tokens: Tokens::default(),
        };
        Ok(Models {
            callers: Callers {
                planner: caller(planner),
                web: caller(web),
            },
            servers: starter.servers,
        })
    }
}

struct Starter<'a> {
    job: &'a Job,
    env: &'a Env,
    /// The prompt for an endpoint that takes no schema.
    plain_words: String,
    servers: Vec<LocalServer>,
}

impl Starter<'_> {
    /// Without a source, the model is that of the provider whose key is set. `role` names it to the
    /// user.
    async fn start(&mut self, source: Option<&ModelSource>, role: &str) -> Result<Arc<dyn Model>> {
        let name = match source {
            Some(ModelSource::Own(model)) => return Ok(model.clone()),
            Some(ModelSource::Named(name)) => Some(name.as_str()),
            None => None,
        };
        // Another provider's key must not go to this one's server.
        let same_provider = provider(source) == provider(self.job.model.as_ref());
        let base_url = if same_provider {
            self.job.base_url.as_deref()
        } else {
            None
        };
        let choice = llm::choose(name, base_url, self.env).await?;
        self.job
            .reporter
            .notice(format!("{role}: {}", choice.label()));
        let (model, server) = choice
            .start(self.env, &self.plain_words, &self.job.reporter)
            .await?;
        self.servers.extend(server);
        Ok(model)
    }
}
