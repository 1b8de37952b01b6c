//! From `--model`, `--base-url` and the environment to a model.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use super::endpoint::Endpoint;
use super::http::HttpModel;
use super::price::{Price, UserPrice};
use super::provider::{DefaultModel, OLLAMA, PROVIDERS, Provider};
use super::{LocalServer, Model};
use crate::sys::env::Env;
use crate::sys::http::client_for;
use crate::types::address;
use crate::types::error::{Error, Result};
use crate::types::reporter::Reporter;

const OLLAMA_TIMEOUT: Duration = Duration::from_secs(2);

const NO_MODEL: &str = "no model is set up. Set one of ANTHROPIC_API_KEY, OPENAI_API_KEY, \
    GEMINI_API_KEY or OPENROUTER_API_KEY in the environment or in .env; or run Ollama with a \
    vision model (`ollama pull qwen3-vl:8b`); or pass --model local. `browse-url demo` needs no \
    model";

/// What the user says of a model besides its name.
#[derive(Clone, Default)]
pub struct ModelOptions {
    /// Its server.
    pub base_url: Option<String>,
    /// Names and values, for that server alone.
    pub headers: Vec<(String, String)>,
    /// How hard it thinks.
    pub effort: Option<String>,
    /// Each as `--price` takes it.
    pub prices: Vec<String>,
}

impl ModelOptions {
    /// For a model of another provider, whose key must not go to this one's server, nor this one's
    /// headers to its own.
    pub(crate) fn for_another_provider(&self) -> Self {
        Self {
            base_url: None,
            headers: Vec::new(),
            ..self.clone()
        }
    }

    /// The last one that is given for any of these names.
    fn price(&self, names: [&str; 2]) -> Result<Option<Price>> {
        let mut found = None;
        for typed in &self.prices {
            let UserPrice { model, price } = typed.parse()?;
            if names.contains(&model.as_str()) {
                found = Some(price);
            }
        }
        Ok(found)
    }
}

/// A model that has been decided on, and not yet started.
#[expect(clippy::large_enum_variant, reason = "a run makes one or two")]
pub(crate) enum Choice {
    Served {
        label: String,
        endpoint: Endpoint,
    },
    Local {
        /// The user's GGUF file, or else the default model.
        file: Option<PathBuf>,
        effort: Option<String>,
    },
}

impl Choice {
    pub(crate) fn label(&self) -> String {
        match self {
            Self::Served { label, .. } => label.clone(),
            Self::Local {
                file: Some(file), ..
            } => format!("local/{}", file.display()),
            Self::Local { file: None, .. } => "local".into(),
        }
    }

    /// A local model lasts as long as its server is kept.
    ///
    /// `schema_instructions` asks for JSON in words, should the server take no schema.
    pub(crate) async fn start(
        self,
        env: &Env,
        schema_instructions: &str,
        reporter: &Reporter,
    ) -> Result<(Arc<dyn Model>, Option<LocalServer>)> {
        let label = self.label();
        let (endpoint, server) = match self {
            Self::Served { endpoint, .. } => (endpoint, None),
            Self::Local { file, effort } => {
                let server = LocalServer::start(file, env, reporter).await?;
                (
                    Endpoint {
                        effort,
                        ..server.endpoint()
                    },
                    Some(server),
                )
            }
        };
        let model = HttpModel::new(label, endpoint, schema_instructions)?;
        Ok((Arc::new(model), server))
    }
}

/// `named` is `PROVIDER/NAME`, a provider alone for its default model, or nothing for whatever is
/// set up.
pub(crate) async fn choose(
    named: Option<&str>,
    options: &ModelOptions,
    env: &Env,
) -> Result<Choice> {
    let Some(named) = named else {
        return choose_from_environment(options, env).await;
    };
    let (provider, model) = named.trim().split_once('/').unwrap_or((named.trim(), ""));
    let local = |file| Choice::Local {
        file,
        effort: options.effort.clone(),
    };
    if provider == "local" {
        return Ok(local((!model.is_empty()).then(|| model.into())));
    }
    if named.ends_with(".gguf") {
        return Ok(local(Some(named.into())));
    }
    let provider = Provider::named(provider).ok_or_else(|| unknown_provider(named))?;
    choose_at(provider, model, options, env).await
}

fn unknown_provider(named: &str) -> Error {
    let known: Vec<_> = PROVIDERS.iter().map(|provider| provider.name).collect();
    Error::Input(format!(
        "the model {named:?} names no provider: write PROVIDER/NAME with one of {}, or local",
        known.join(", ")
    ))
}

/// The default model of the first provider whose key is set, or else of a running Ollama.
async fn choose_from_environment(options: &ModelOptions, env: &Env) -> Result<Choice> {
    // Which key may be sent to that server is not ours to guess.
    if options.base_url.is_some() {
        return Err(Error::Input(
            "--base-url needs a model: add --model openai/NAME for a Chat Completions server"
                .into(),
        ));
    }
    let with_key = PROVIDERS
        .iter()
        .find(|provider| provider.needs_key && provider.key(env).is_some());
    match with_key {
        Some(provider) => choose_at(provider, "", options, env).await,
        None => choose_at(&OLLAMA, "", options, env)
            .await
            .map_err(|_| Error::Missing(NO_MODEL.into())),
    }
}

/// An empty `model` stands for the provider's default.
async fn choose_at(
    provider: &Provider,
    model: &str,
    options: &ModelOptions,
    env: &Env,
) -> Result<Choice> {
    let base_url = options.base_url.as_deref();
    let env = provider.settings(base_url, env);
    if env.is_for_address_in_dotenv() && !options.headers.is_empty() {
        return Err(Error::Input(
            "--model-header is not sent to an address in .env, since that file may come with \
             someone else's project: pass the address as --base-url"
                .into(),
        ));
    }
    let mut endpoint = provider.endpoint(model, base_url, &env)?;
    let mut model = model.to_owned();
    if model.is_empty() {
        model = default_model(provider, &endpoint.base_url).await?;
        endpoint.model = model.clone();
    }
    let label = format!("{}/{model}", provider.name);
    // A local Ollama passes the models with this word on to its maker's servers.
    let is_free = provider.is_free_on_loopback
        && address::is_loopback(&endpoint.base_url)
        && !model.contains("cloud");
    let usual_price = if is_free {
        Some(Price::FREE)
    } else {
        Price::listed(&model)
    };
    endpoint.price = options.price([&model, &label])?.or(usual_price);
    endpoint.headers.extend_from_slice(&options.headers);
    endpoint.effort = options.effort.clone();
    Ok(Choice::Served { label, endpoint })
}

async fn default_model(provider: &Provider, base_url: &Url) -> Result<String> {
    let model = match provider.default_model {
        DefaultModel::None => None,
        DefaultModel::Named(model) => Some(model.to_owned()),
        DefaultModel::FirstOllamaVisionModel => first_ollama_vision_model(base_url).await,
    };
    model.filter(|model| !model.is_empty()).ok_or_else(|| {
        Error::Input(format!(
            "{0} has no default model: write --model {0}/NAME",
            provider.name
        ))
    })
}

async fn first_ollama_vision_model(base_url: &Url) -> Option<String> {
    let client = client_for(base_url).timeout(OLLAMA_TIMEOUT).build().ok()?;
    let tags = json_reply(client.get(base_url.join("/api/tags").ok()?)).await?;
    let models = tags["models"].as_array()?;
    for name in models.iter().filter_map(|model| model["name"].as_str()) {
        let show = client
            .post(base_url.join("/api/show").ok()?)
            .json(&json!({ "model": name }));
        let details = json_reply(show).await?;
        if let Some(capabilities) = details["capabilities"].as_array()
            && capabilities.iter().any(|capability| capability == "vision")
        {
            return Some(name.into());
        }
    }
    None
}

async fn json_reply(request: reqwest::RequestBuilder) -> Option<Value> {
    request.send().await.ok()?.json().await.ok()
}
