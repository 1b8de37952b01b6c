//! From `--model`, `--base-url` and the environment to a model.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use super::http::{Endpoint, HttpModel};
use super::provider::{DefaultModel, OLLAMA, PROVIDERS, Provider};
use super::{LocalServer, Model};
use crate::sys::env::Env;
use crate::sys::http::client_for;
use crate::types::error::{Error, Result};
use crate::types::reporter::Reporter;

const OLLAMA_TIMEOUT: Duration = Duration::from_secs(2);

const NO_MODEL: &str = "no model is set up. Set one of ANTHROPIC_API_KEY, OPENAI_API_KEY, \
    GEMINI_API_KEY or OPENROUTER_API_KEY in the environment or in .env; or run Ollama with a \
    vision model (`ollama pull qwen3-vl:8b`); or pass --model local. `browse-url demo` needs no \
    model";

/// A model that has been decided on, and not yet started.
#[expect(clippy::large_enum_variant, reason = "a run makes one or two")]
pub(crate) enum Choice {
    Served {
        label: String,
        endpoint: Endpoint,
    },
    /// The user's GGUF file, or else the default model.
    Local(Option<PathBuf>),
}

impl Choice {
    pub(crate) fn label(&self) -> String {
        match self {
            Self::Served { label, .. } => label.clone(),
            Self::Local(Some(file)) => format!("local/{}", file.display()),
            Self::Local(None) => "local".into(),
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
            Self::Local(file) => {
                let server = LocalServer::start(file, env, reporter).await?;
                (server.endpoint(), Some(server))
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
    base_url: Option<&str>,
    env: &Env,
) -> Result<Choice> {
    let Some(named) = named else {
        return choose_from_environment(base_url, env).await;
    };
    let (provider, model) = named.trim().split_once('/').unwrap_or((named.trim(), ""));
    if provider == "local" {
        let file = (!model.is_empty()).then(|| model.into());
        return Ok(Choice::Local(file));
    }
    if named.ends_with(".gguf") {
        return Ok(Choice::Local(Some(named.into())));
    }
    let provider = Provider::named(provider).ok_or_else(|| unknown_provider(named))?;
    choose_at(provider, model, base_url, env).await
}

fn unknown_provider(named: &str) -> Error {
    let known: Vec<_> = PROVIDERS.iter().map(|provider| provider.name).collect();
    Error::Input(format!(
        "the model {named:?} names no provider: write PROVIDER/NAME with one of {}, or local",
        known.join(", ")
    ))
}

/// The default model of the first provider whose key is set, or else of a running Ollama.
async fn choose_from_environment(base_url: Option<&str>, env: &Env) -> Result<Choice> {
    // Which key may be sent to that server is not ours to guess.
    if base_url.is_some() {
        return Err(Error::Input(
            "--base-url needs a model: add --model openai/NAME for a Chat Completions server"
                .into(),
        ));
    }
    let with_key = PROVIDERS
        .iter()
        .find(|provider| provider.needs_key && provider.key(env).is_some());
    match with_key {
        Some(provider) => choose_at(provider, "", None, env).await,
        None => choose_at(&OLLAMA, "", None, env)
            .await
            .map_err(|_| Error::Missing(NO_MODEL.into())),
    }
}

/// An empty `model` stands for the provider's default.
async fn choose_at(
    provider: &Provider,
    model: &str,
    base_url: Option<&str>,
    env: &Env,
) -> Result<Choice> {
    let mut endpoint = provider.endpoint(model, base_url, env)?;
    if endpoint.model.is_empty() {
        endpoint.model = default_model(provider, &endpoint.base_url).await?;
    }
    Ok(Choice::Served {
        label: format!("{}/{}", provider.name, endpoint.model),
        endpoint,
    })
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
