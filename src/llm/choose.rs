//! From `--model`, `--base-url` and the environment to a model.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use super::http::{Endpoint, HttpModel};
use super::wire::{Anthropic, CHAT, Chat, Llama, Ollama, Responses, Wire};
use super::{LocalServer, Model};
use crate::sys::env::Env;
use crate::types::address;
use crate::types::error::{Error, Result};
use crate::types::event::Reporter;

struct Provider {
    name: &'static str,
    wire: &'static dyn Wire,
    keys: &'static [&'static str],
    base_variable: &'static str,
    base: &'static str,
    default_model: &'static str,
}

const AZURE_CHAT: &Chat = &Chat {
    new_limit_name: true,
};

/// In the order in which their keys are looked for.
#[rustfmt::skip]
const PROVIDERS: &[Provider] = &[
    Provider { name: "anthropic", wire: &Anthropic, keys: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        base_variable: "ANTHROPIC_BASE_URL", base: "https://api.anthropic.com", default_model: "claude-sonnet-5-6" },
    Provider { name: "openai", wire: &Responses, keys: &["OPENAI_API_KEY"],
        base_variable: "OPENAI_BASE_URL", base: "https://api.openai.com/v1", default_model: "gpt-6.2-sol" },
    Provider { name: "gemini", wire: CHAT, keys: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        base_variable: "", base: "https://generativelanguage.googleapis.com/v1beta/openai", default_model: "gemini-3.8-flash" },
    Provider { name: "openrouter", wire: CHAT, keys: &["OPENROUTER_API_KEY"],
        base_variable: "", base: "https://openrouter.ai/api/v1", default_model: "google/gemini-3.8-flash" },
    Provider { name: "azure", wire: AZURE_CHAT, keys: &["AZURE_OPENAI_API_KEY"],
        base_variable: "AZURE_OPENAI_ENDPOINT", base: "", default_model: "" },
    Provider { name: "ollama", wire: &Ollama, keys: &["OLLAMA_API_KEY"],
        base_variable: "OLLAMA_HOST", base: "http://127.0.0.1:11434", default_model: "" },
    Provider { name: "responses", wire: &Responses, keys: &["OPENAI_API_KEY"],
        base_variable: "OPENAI_BASE_URL", base: "https://api.openai.com/v1", default_model: "" },
];

const NO_MODEL: &str = "no model is set up. Set one of ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY \
    in the environment or in .env; or run Ollama with a vision model (`ollama pull qwen3-vl:8b`); or pass --model local. \
    `browse-url demo` needs no model";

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
            Self::Local(file) => file
                .as_ref()
                .map_or("local".into(), |file| format!("local/{}", file.display())),
        }
    }

    /// A local model lasts as long as its server is kept.
    pub(crate) async fn start(
        self,
        env: &Env,
        plain_words: &str,
        reporter: &Reporter,
    ) -> Result<(Arc<dyn Model>, Option<LocalServer>)> {
        let (endpoint, server) = match self {
            Self::Served { endpoint, .. } => (endpoint, None),
            Self::Local(file) => {
                let server = LocalServer::start(file, env, reporter).await?;
                let base = server.base.clone();
                let key = Some(server.key.clone());
                (
                    Endpoint {
                        wire: &Llama,
                        base,
                        name: "the local model".into(),
                        key,
                        key_variable: "LLAMA_API_KEY",
                        headers: Vec::new(),
                        transcriber: None,
                    },
                    Some(server),
                )
            }
        };
        Ok((Arc::new(HttpModel::new(endpoint, plain_words)?), server))
    }
}

/// `named` is `PROVIDER/NAME`, a provider alone for its default model, or nothing for whatever is set up.
pub(crate) async fn choose(
    named: Option<&str>,
    base_url: Option<&str>,
    env: &Env,
) -> Result<Choice> {
    let Some(named) = named else {
        return whatever_is_set_up(base_url, env).await;
    };
    let (provider, name) = named.trim().split_once('/').unwrap_or((named.trim(), ""));
    if provider == "local" || named.ends_with(".gguf") {
        let file = if provider == "local" { name } else { named };
        return Ok(Choice::Local(
            Some(PathBuf::from(file)).filter(|_| !file.is_empty()),
        ));
    }
    let Some(provider) = PROVIDERS
        .iter()
        .find(|known| known.name.eq_ignore_ascii_case(provider))
    else {
        let known = PROVIDERS
            .iter()
            .map(|known| known.name)
            .collect::<Vec<_>>()
            .join(", ");
        return Err(Error::Input(format!(
            "the model {named:?} names no provider: write PROVIDER/NAME with one of {known}, or local"
        )));
    };
    let mut endpoint = provider.endpoint(name, base_url, env)?;
    if endpoint.name.is_empty() && provider.name == "ollama" {
        endpoint.name = ollama_vision_model(&endpoint.base)
            .await
            .unwrap_or_default();
    }
    if endpoint.name.is_empty() {
        return Err(Error::Input(format!(
            "{0} has no default model: write --model {0}/NAME",
            provider.name
        )));
    }
    Ok(Choice::Served {
        label: format!("{}/{}", provider.name, endpoint.name),
        endpoint,
    })
}

async fn whatever_is_set_up(base_url: Option<&str>, env: &Env) -> Result<Choice> {
    // Which key may be sent to that server is not ours to guess.
    if base_url.is_some() {
        return Err(Error::Input(
            "--base-url needs a model: add --model openai/NAME for a Chat Completions server"
                .into(),
        ));
    }
    let has_key = |provider: &&Provider| provider.name != "ollama" && provider.key(env).is_some();
    match PROVIDERS.iter().find(has_key) {
        Some(provider) => Box::pin(choose(Some(provider.name), None, env)).await,
        None => Box::pin(choose(Some("ollama"), None, env))
            .await
            .map_err(|_| Error::Missing(NO_MODEL.into())),
    }
}

impl Provider {
    fn key(&self, env: &Env) -> Option<(&'static str, String)> {
        self.keys
            .iter()
            .find_map(|variable| Some((*variable, env.get(variable)?)))
    }

    fn base(&self, given: Option<&str>, env: &Env) -> Result<Url> {
        let typed = given
            .map(String::from)
            .or_else(|| env.get(self.base_variable))
            .unwrap_or(self.base.into());
        if typed.is_empty() {
            return Err(Error::Missing(format!(
                "{} needs an address: set {} or pass --base-url",
                self.name, self.base_variable
            )));
        }
        let bare_ollama_host = self.name == "ollama" && !typed.contains("://");
        let parsed = address::parse(&if bare_ollama_host {
            format!("http://{typed}")
        } else {
            typed
        });
        let source = if given.is_some() {
            "--base-url"
        } else {
            self.base_variable
        };
        let web = parsed
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut base = web.ok_or_else(|| {
            Error::Input(format!(
                "{source} is not a web address: write it like http://localhost:8000/v1"
            ))
        })?;
        if bare_ollama_host && base.port().is_none() {
            let _ = base.set_port(Some(11434));
        }
        if self.name == "azure" && base.path() == "/" {
            base.set_path("/openai/v1");
        }
        Ok(base)
    }

    fn endpoint(&self, name: &str, base_url: Option<&str>, env: &Env) -> Result<Endpoint> {
        let base = self.base(base_url, env)?;
        let official = self.name == "azure"
            || Url::parse(self.base).is_ok_and(|usual| usual.host() == base.host());
        let (key_variable, key) = self
            .key(env)
            .map_or((self.keys[0], None), |(variable, key)| {
                (variable, Some(key))
            });
        if key.is_none() && official && self.name != "ollama" {
            return Err(Error::Missing(format!(
                "{} needs a key: set {key_variable} in the environment or in .env",
                self.name
            )));
        }
        let headers = match self.name {
            "openai" | "responses" if official => {
                vec![
                    ("openai-organization", env.get("OPENAI_ORG_ID")),
                    ("openai-project", env.get("OPENAI_PROJECT_ID")),
                ]
            }
            "azure" => vec![("api-key", key.clone())],
            _ => Vec::new(),
        };
        let headers = headers
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect();
        let transcriber = env
            .get("BROWSE_URL_TRANSCRIBER")
            .or((self.name == "openai" && official).then(|| "gpt-transcribe".into()));
        let transcriber = transcriber.filter(|_| !matches!(self.name, "anthropic" | "ollama"));
        let wire = if self.name == "openai" && !official {
            CHAT
        } else {
            self.wire
        };
        Ok(Endpoint {
            wire,
            base,
            name: if name.is_empty() {
                self.default_model
            } else {
                name
            }
            .into(),
            key,
            key_variable,
            headers,
            transcriber,
        })
    }
}

/// The first model of a running Ollama that can see.
async fn ollama_vision_model(base: &Url) -> Option<String> {
    let client = crate::sys::http::client_for(base)
        .timeout(Duration::from_secs(2))
        .build()
        .ok()?;
    let tags: Value = client
        .get(base.join("/api/tags").ok()?)
        .send()
        .await
        .ok()?
        .json()
        .await
        .ok()?;
    for name in tags["models"]
        .as_array()?
        .iter()
        .filter_map(|model| model["name"].as_str())
    {
        let shown: Value = client
            .post(base.join("/api/show").ok()?)
            .json(&json!({ "model": name }))
            .send()
            .await
            .ok()?
            .json()
            .await
            .ok()?;
        if shown["capabilities"]
            .as_array()
            .is_some_and(|abilities| abilities.iter().any(|ability| ability == "vision"))
        {
            return Some(name.into());
        }
    }
    None
}
