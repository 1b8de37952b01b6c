//! A job's models: their options, and choosing and starting them.

use std::sync::Arc;

use super::{Job, ModelSource};
use crate::agent::{Callers, ModelCaller, Prompts, Variables};
use crate::llm::{self, Client, LocalServer, Model, Quota, Sight};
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
    /// The model, as `PROVIDER/NAME`. Without one, the provider whose key is in the environment is
    /// used.
    pub fn model(self, name: impl Into<String>) -> Self {
        Self {
            model: Some(ModelSource::Named(name.into())),
            ..self
        }
    }

    /// Another model for the planner.
    pub fn planner_model(self, name: impl Into<String>) -> Self {
        Self {
            planner_model: Some(ModelSource::Named(name.into())),
            ..self
        }
    }

    /// A model of your own.
    pub fn custom_model(self, model: Arc<dyn Model>) -> Self {
        Self {
            model: Some(ModelSource::Own(model)),
            ..self
        }
    }

    /// A model of your own for the planner.
    pub fn custom_planner_model(self, model: Arc<dyn Model>) -> Self {
        Self {
            planner_model: Some(ModelSource::Own(model)),
            ..self
        }
    }

    /// The server of the model, and of a planner's model from the same provider.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.model_options.base_url = Some(url.into());
        self
    }

    /// A header for each request to that server, as gateways ask for.
    pub fn model_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.model_options.headers.push((name.into(), value.into()));
        self
    }

    /// How hard the models think, in the provider's word, such as `low` or `high`.
    pub fn reasoning_effort(mut self, effort: impl Into<String>) -> Self {
        self.model_options.effort = Some(effort.into());
        self
    }

    /// A model's price in US dollars for a million tokens, as `MODEL=INPUT/OUTPUT`, perhaps followed
    /// by `/CACHE_READ/CACHE_WRITE`. It counts where the provider does not say what a call cost.
    pub fn price(mut self, price: impl Into<String>) -> Self {
        self.model_options.prices.push(price.into());
        self
    }

    /// No further step begins once this many US dollars are spent, or if the price is unknown.
    pub fn cost_budget(self, dollars: f64) -> Self {
        Self {
            cost_budget: Some(dollars),
            ..self
        }
    }

    /// Whether the web agent points on a grid from 0 to 1000, and not in pixels. By default that
    /// follows from the model's name.
    pub fn grid_points(self, grid: bool) -> Self {
        Self {
            grid_points: Some(grid),
            ..self
        }
    }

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
        let own_quota = || Some(Arc::new(Quota::new(None, Some(self.cost_budget?))));
        let quota = self.quota.clone().or_else(own_quota);
        let caller = |model: Arc<dyn Model>| ModelCaller {
            sight: self.sight_of(&*model),
            client: Client {
                model,
                reporter: self.reporter.clone(),
                quota: quota.clone(),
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

    fn sight_of(&self, model: &dyn Model) -> Sight {
        if !self.settings.screenshots {
            return Sight::default();
        }
        let mut sight = Sight::of(model.name());
        sight.uses_grid = self.grid_points.unwrap_or(sight.uses_grid);
        sight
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
        let mut options = self.job.model_options.clone();
        if provider(source) != provider(self.job.model.as_ref()) {
            options = options.for_another_provider();
        }
        let choice = llm::choose(name, &options, self.env).await?;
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
