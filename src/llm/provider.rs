//! The table of model providers, and how a row of it becomes an [`Endpoint`].
//!
//! All that sets a provider apart is data in its row: no code asks for a provider's name. To add
//! one, add a row to [`PROVIDERS`]. If its API is of a new shape, add a format in `wire/` first.

use url::Url;

use super::cloud::{Cloud, Route};
use super::endpoint::Endpoint;
use super::wire::{Anthropic, Chat, Ollama, Responses, WireFormat};
use crate::sys::env::Env;
use crate::types::address;
use crate::types::error::{Error, Result};

/// In the order in which their keys are looked for.
pub(super) const PROVIDERS: &[Provider] = &[
    Provider {
        name: "anthropic",
        wire: &Anthropic::Direct,
        key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        custom_headers_variable: Some("ANTHROPIC_CUSTOM_HEADERS"),
        base_url_variable: Some("ANTHROPIC_BASE_URL"),
        default_base_url: Some("https://api.anthropic.com"),
        default_model: DefaultModel::Named("claude-sonnet-5-6"),
        transcription: Transcription::Unsupported,
        ..DEFAULTS
    },
    Provider {
        name: "openai",
        third_party_wire: Some(&Chat::COMPATIBLE),
        default_model: DefaultModel::Named("gpt-6.2-sol"),
        transcription: Transcription::ByDefault("gpt-transcribe"),
        ..RESPONSES
    },
    Provider {
        name: "gemini",
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        default_base_url: Some("https://generativelanguage.googleapis.com/v1beta/openai"),
        default_model: DefaultModel::Named("gemini-3.8-flash"),
        ..DEFAULTS
    },
    Provider {
        name: "openrouter",
        key_variables: &["OPENROUTER_API_KEY"],
        default_base_url: Some("https://openrouter.ai/api/v1"),
        default_model: DefaultModel::Named("google/gemini-3.8-flash"),
        ..DEFAULTS
    },
    Provider {
        name: "azure",
        wire: &Chat::OPENAI,
        key_variables: &["AZURE_OPENAI_API_KEY"],
        key_header: Some("api-key"),
        base_url_variable: Some("AZURE_OPENAI_ENDPOINT"),
        default_path: Some("/openai/v1"),
        cloud: Some(|_| Ok(Cloud::Entra)),
        ..DEFAULTS
    },
    Provider {
        name: "bedrock",
        key_variables: &["AWS_BEARER_TOKEN_BEDROCK"],
        base_url_variable: Some("ANTHROPIC_BEDROCK_BASE_URL"),
        cloud: Some(Cloud::bedrock),
        ..ON_A_CLOUD
    },
    Provider {
        name: "vertex",
        base_url_variable: Some("ANTHROPIC_VERTEX_BASE_URL"),
        cloud: Some(Cloud::vertex),
        ..ON_A_CLOUD
    },
    OLLAMA,
    RESPONSES,
];

/// It is tried when no other provider has a key.
pub(super) const OLLAMA: Provider = Provider {
    name: "ollama",
    wire: &Ollama,
    key_variables: &["OLLAMA_API_KEY"],
    needs_key: false,
    base_url_variable: Some("OLLAMA_HOST"),
    default_base_url: Some("http://127.0.0.1:11434"),
    bare_host_port: Some(11434),
    default_model: DefaultModel::FirstOllamaVisionModel,
    is_free_on_loopback: true,
    transcription: Transcription::Unsupported,
    ..DEFAULTS
};

/// OpenAI's Responses API, at any server.
const RESPONSES: Provider = Provider {
    name: "responses",
    wire: &Responses,
    key_variables: &["OPENAI_API_KEY"],
    header_variables: &[
        ("openai-organization", "OPENAI_ORG_ID"),
        ("openai-project", "OPENAI_PROJECT_ID"),
    ],
    custom_headers_variable: Some("OPENAI_CUSTOM_HEADERS"),
    base_url_variable: Some("OPENAI_BASE_URL"),
    default_base_url: Some("https://api.openai.com/v1"),
    ..DEFAULTS
};

/// Its variables may be set for other programs, so it is used only when it is named.
const ON_A_CLOUD: Provider = Provider {
    needs_key: false,
    transcription: Transcription::Unsupported,
    ..DEFAULTS
};

/// What a row need not spell out: a Chat Completions server that wants a key.
const DEFAULTS: Provider = Provider {
    name: "",
    wire: &Chat::COMPATIBLE,
    third_party_wire: None,
    key_variables: &[],
    needs_key: true,
    key_header: None,
    header_variables: &[],
    custom_headers_variable: None,
    cloud: None,
    is_free_on_loopback: false,
    base_url_variable: None,
    default_base_url: None,
    bare_host_port: None,
    default_path: None,
    default_model: DefaultModel::None,
    transcription: Transcription::IfConfigured,
};

pub(super) struct Provider {
    /// The `PROVIDER` of `--model PROVIDER/NAME`.
    pub name: &'static str,
    wire: &'static dyn WireFormat,
    /// The format to use in its place at a host that is not the provider's own.
    third_party_wire: Option<&'static dyn WireFormat>,
    /// The variables that may hold the key. The first that is set wins.
    key_variables: &'static [&'static str],
    /// Whether the provider's own host is of no use without a key.
    pub needs_key: bool,
    /// A header that carries the key, besides the one that the format sends.
    key_header: Option<&'static str>,
    /// Headers for the provider's own host, each with the variable that holds its value.
    header_variables: &'static [(&'static str, &'static str)],
    /// It holds further headers, a `Name: value` a line, as the provider's own SDK reads them.
    custom_headers_variable: Option<&'static str>,
    /// Reads the settings of the cloud whose login stands in for a missing key.
    cloud: Option<fn(&Env) -> Result<Cloud>>,
    /// On this machine its models cost nothing.
    pub is_free_on_loopback: bool,
    base_url_variable: Option<&'static str>,
    /// None if each customer has a host of their own.
    default_base_url: Option<&'static str>,
    /// If set, a base URL without a scheme means plain HTTP, at this port unless it names one.
    bare_host_port: Option<u16>,
    /// The path for a base URL that has none.
    default_path: Option<&'static str>,
    pub default_model: DefaultModel,
    transcription: Transcription,
}

/// The model that is meant when only the provider is named.
pub(super) enum DefaultModel {
    None,
    Named(&'static str),
    /// The server is asked which models it has.
    FirstOllamaVisionModel,
}

/// Whether the server turns speech into text, at OpenAI's `/audio/transcriptions`.
enum Transcription {
    Unsupported,
    /// With the model that `BROWSE_URL_TRANSCRIBER` names.
    IfConfigured,
    /// The same, or else with this model at the provider's own host.
    ByDefault(&'static str),
}

impl Provider {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        PROVIDERS
            .iter()
            .find(|provider| provider.name.eq_ignore_ascii_case(name))
    }

    /// The key, if one is set.
    pub(super) fn key(&self, env: &Env) -> Option<String> {
        env.get(self.key_variable(env))
    }

    /// The variable that holds the key, or else the one to suggest.
    fn key_variable(&self, env: &Env) -> &'static str {
        let variables = self.key_variables;
        let set = variables.iter().find(|name| env.get(name).is_some());
        set.or(variables.first()).copied().unwrap_or_default()
    }

    /// The settings that may go to its server. `base_url` is that of `--base-url`.
    pub(super) fn settings(&self, base_url: Option<&str>, env: &Env) -> Env {
        match (base_url, self.base_url_variable) {
            (None, Some(variable)) => env.for_address(variable),
            _ => env.clone(),
        }
    }

    /// Where `model` is, and how to speak to it. `env` is what [`settings`](Self::settings) gave.
    pub(super) fn endpoint(
        &self,
        model: &str,
        base_url: Option<&str>,
        env: &Env,
    ) -> Result<Endpoint> {
        let cloud = self.cloud.map(|read| read(env)).transpose()?;
        let base_url = self.base_url(base_url, cloud.as_ref(), env)?;
        let is_own_host = self.is_own_host(&base_url);
        let wire = match self.third_party_wire {
            Some(wire) if !is_own_host => wire,
            _ => self.wire,
        };
        let mut endpoint = Endpoint {
            key: self.key(env),
            key_variable: self.key_variable(env),
            headers: self.headers(is_own_host, env),
            transcriber: self.transcriber(is_own_host, env),
            ..Endpoint::new(wire, base_url, model)
        };
        match cloud.as_ref().and_then(|cloud| cloud.route(model)) {
            Some(Route::Messages { path }) => {
                endpoint.wire = &Anthropic::OnCloud;
                endpoint.path = Some(path);
            }
            Some(Route::Chat { path, model }) => {
                endpoint.path = Some(path);
                endpoint.model = model;
            }
            None => {}
        }
        if endpoint.key.is_some() {
            return Ok(endpoint);
        }
        // The machine's login is a credential of the environment's too.
        endpoint.sign_in = cloud.filter(|_| !env.is_for_address_in_dotenv());
        if endpoint.sign_in.is_none() && is_own_host && self.needs_key {
            return Err(Error::Missing(format!(
                "{} needs a key: set {} in the environment or in .env",
                self.name, endpoint.key_variable
            )));
        }
        Ok(endpoint)
    }

    fn headers(&self, is_own_host: bool, env: &Env) -> Vec<(String, String)> {
        let mut headers = Vec::new();
        for (header, variable) in self.header_variables.iter().filter(|_| is_own_host) {
            headers.extend(env.get(variable).map(|value| (header.to_string(), value)));
        }
        headers.extend(self.key_header.map(String::from).zip(self.key(env)));
        let custom = self.custom_headers_variable.and_then(|name| env.get(name));
        for line in custom.unwrap_or_default().lines() {
            headers.extend(
                line.split_once(':')
                    .map(|(name, value)| (name.into(), value.into())),
            );
        }
        headers
    }

    fn transcriber(&self, is_own_host: bool, env: &Env) -> Option<String> {
        let configured = env.get("BROWSE_URL_TRANSCRIBER");
        match self.transcription {
            Transcription::Unsupported => None,
            Transcription::ByDefault(model) if is_own_host => configured.or(Some(model.into())),
            Transcription::ByDefault(_) | Transcription::IfConfigured => configured,
        }
    }

    /// False for a server that only imitates the provider's API. A region has a host below the
    /// provider's, as `eu.api.openai.com` is.
    fn is_own_host(&self, base_url: &Url) -> bool {
        let Some(own) = self.default_base_url.and_then(|own| Url::parse(own).ok()) else {
            return true;
        };
        let above = base_url.domain().and_then(|host| host.split_once('.'));
        own.host() == base_url.host() || above.is_some_and(|(_, host)| Some(host) == own.domain())
    }

    fn base_url(&self, given: Option<&str>, cloud: Option<&Cloud>, env: &Env) -> Result<Url> {
        let variable = self.base_url_variable.unwrap_or_default();
        let text = given
            .map(String::from)
            .or_else(|| env.get(self.base_url_variable?))
            .or_else(|| self.default_base_url.map(String::from))
            .or_else(|| cloud?.base_url())
            .unwrap_or_default();
        if text.is_empty() {
            return Err(Error::Missing(format!(
                "{} needs an address: set {variable} or pass --base-url",
                self.name
            )));
        }
        let source = if given.is_some() {
            "--base-url"
        } else {
            variable
        };
        self.parse_base_url(&text).ok_or_else(|| {
            Error::Input(format!(
                "{source} is not a web address: write it like http://localhost:8000/v1"
            ))
        })
    }

    fn parse_base_url(&self, text: &str) -> Option<Url> {
        let is_bare_host = self.bare_host_port.is_some() && !text.contains("://");
        let scheme = if is_bare_host { "http://" } else { "" };
        let mut url = address::parse(&format!("{scheme}{text}")).ok()?;
        if !matches!(url.scheme(), "http" | "https") {
            return None;
        }
        if is_bare_host && url.port().is_none() {
            let _ = url.set_port(self.bare_host_port);
        }
        if let Some(path) = self.default_path
            && url.path() == "/"
        {
            url.set_path(path);
        }
        Some(url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_regional_host_is_the_provider_s_own() {
        let openai = Provider::named("openai").unwrap();
        let is_own = |host| openai.is_own_host(&format!("https://{host}/v1").parse().unwrap());
        assert!(
            ["api.openai.com", "eu.api.openai.com", "jp.api.openai.com"]
                .into_iter()
                .all(is_own)
        );
        assert!(
            !["api.openai.com.example", "myapi.openai.com"]
                .into_iter()
                .any(is_own)
        );
    }
}
