//! The clouds whose models are reached with a company's login: their addresses, and signing in.
//!
//! Each login is left to its cloud's own crate, behind a Cargo feature.

#[cfg(feature = "bedrock")]
mod aws;
#[cfg(feature = "entra")]
mod entra;
#[cfg(feature = "vertex")]
mod google;

use async_trait::async_trait;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::sys::env::Env;
use crate::types::error::{Error, Result};

/// A model's name is one segment of a path, though an ARN has slashes.
const SEGMENT: &AsciiSet = &CONTROLS.add(b'/').add(b'%');

#[derive(Clone, Debug)]
pub(super) enum Cloud {
    Bedrock { region: String },
    Vertex { project: String, region: String },
    Entra,
}

/// Adds a login's proof to a request, renewing it when it is due. An error is in its crate's words.
#[async_trait]
pub(super) trait Signer: Send + Sync {
    async fn sign(&self, request: &mut reqwest::Request) -> Result<(), String>;
}

/// How a cloud reaches one of its models, where that is not its provider's usual way.
pub(super) enum Route {
    /// Anthropic's format, with the model in this path.
    Messages { path: String },
    /// Chat Completions at this path, for the model of this name.
    Chat { path: String, model: String },
}

/// The first of these variables that is set. It becomes a part of an address.
fn setting(env: &Env, variables: [&str; 2]) -> Result<Option<String>> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
    match variables
        .iter()
        .find_map(|name| Some((name, env.get(name)?)))
    {
        Some((name, value)) if !value.chars().all(is_plain) => Err(Error::Input(format!(
            "{name} may hold only letters, digits and hyphens"
        ))),
        found => Ok(found.map(|(_, value)| value)),
    }
}

impl Cloud {
    pub(super) fn bedrock(env: &Env) -> Result<Self> {
        let region = setting(env, ["AWS_REGION", "AWS_DEFAULT_REGION"])?.ok_or_else(|| {
            Error::Missing("bedrock needs a region: set AWS_REGION in the environment".into())
        })?;
        Ok(Self::Bedrock { region })
    }

    pub(super) fn vertex(env: &Env) -> Result<Self> {
        let project = setting(env, ["ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"])?;
        let region = setting(env, ["CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION"])?;
        Ok(Self::Vertex {
            project: project.ok_or_else(|| {
                Error::Missing(
                    "vertex needs a project: set GOOGLE_CLOUD_PROJECT in the environment".into(),
                )
            })?,
            region: region.unwrap_or("global".into()),
        })
    }

    /// None if each customer has a host of their own.
    pub(super) fn base_url(&self) -> Option<String> {
        Some(match self {
            Self::Bedrock { region } => format!("https://bedrock-runtime.{region}.amazonaws.com"),
            Self::Vertex { region, .. } => match region.as_str() {
                "global" => "https://aiplatform.googleapis.com".into(),
                "us" | "eu" => format!("https://aiplatform.{region}.rep.googleapis.com"),
                _ => format!("https://{region}-aiplatform.googleapis.com"),
            },
            Self::Entra => return None,
        })
    }

    pub(super) fn route(&self, model: &str) -> Option<Route> {
        let segment = utf8_percent_encode(model, SEGMENT);
        match self {
            Self::Bedrock { .. } => Some(Route::Messages {
                path: format!("/model/{segment}/invoke"),
            }),
            Self::Vertex { project, region } => {
                let place = format!("/v1/projects/{project}/locations/{region}");
                if model.starts_with("claude") {
                    let path = format!("{place}/publishers/anthropic/models/{segment}:rawPredict");
                    return Some(Route::Messages { path });
                }
                let publisher = if model.contains('/') { "" } else { "google/" };
                Some(Route::Chat {
                    path: format!("{place}/endpoints/openapi/chat/completions"),
                    model: format!("{publisher}{model}"),
                })
            }
            Self::Entra => None,
        }
    }

    /// How a user gets a login, or mends one.
    pub(super) fn advice(&self) -> &'static str {
        match self {
            Self::Bedrock { .. } => {
                "run `aws sso login`, or set AWS_PROFILE, AWS_ACCESS_KEY_ID or \
                 AWS_BEARER_TOKEN_BEDROCK"
            }
            Self::Vertex { .. } => {
                "run `gcloud auth application-default login`, or set \
                 GOOGLE_APPLICATION_CREDENTIALS"
            }
            Self::Entra => "run `az login`, or set AZURE_OPENAI_API_KEY",
        }
    }

    /// It asks no one yet: credentials are looked for when the first request is signed.
    pub(super) fn signer(&self) -> Result<Box<dyn Signer>> {
        let not_built = |feature: &str, otherwise: &str| {
            Err(Error::Missing(format!(
                "this build cannot sign in to that cloud: {otherwise}use a release, or build with \
                 `--features {feature}`"
            )))
        };
        match self {
            #[cfg(feature = "bedrock")]
            Self::Bedrock { region } => Ok(Box::new(aws::SigV4::new(region))),
            #[cfg(feature = "vertex")]
            Self::Vertex { .. } => Ok(Box::<google::DefaultCredentials>::default()),
            #[cfg(feature = "entra")]
            Self::Entra => Ok(Box::<entra::Entra>::default()),
            #[allow(unreachable_patterns, reason = "a build may have every feature")]
            lacking => match lacking {
                Self::Bedrock { .. } => not_built("bedrock", "set AWS_BEARER_TOKEN_BEDROCK, "),
                Self::Vertex { .. } => not_built("vertex", ""),
                Self::Entra => not_built("entra", "set AZURE_OPENAI_API_KEY, "),
            },
        }
    }
}

#[cfg(any(feature = "vertex", feature = "entra"))]
fn add_bearer(request: &mut reqwest::Request, token: &str) -> Result<(), String> {
    let bearer = format!("Bearer {token}");
    crate::sys::http::insert_header(request.headers_mut(), "authorization", &bearer)
        .ok_or_else(|| "its token cannot be sent".into())
}
