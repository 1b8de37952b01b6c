//! Renting a browser from Steel, over its REST API.
//!
//! A session that may exist is always released, and no message holds the key.

use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use url::Url;
use uuid::Uuid;

use super::Launch;
use super::lease::Lease;
use super::options::service_url;
use crate::sys::env::Env;
use crate::sys::http::client_for;
use crate::types::address;
use crate::types::error::{Error, Result};
use crate::types::text::{cut, one_line, with_causes};

/// Steel ends the session after this long, in case we are killed. It is the most that its smallest
/// plan allows.
const DEFAULT_LIFETIME: Duration = Duration::from_secs(15 * 60);
/// How much longer than a run with a time limit its session lasts.
const LIFETIME_MARGIN: Duration = Duration::from_secs(60);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_ERROR_CHARS: usize = 300;

/// The browser's CDP address, and the lease that gives it back.
pub(super) async fn rent(launch: &Launch<'_>) -> Result<(Url, Lease)> {
    let api = Api::from_env(launch.env)?;
    // We choose the id, so that the session is released even if we are stopped before its answer
    // comes.
    let id = Uuid::new_v4().to_string();
    let mut lease = api.lease(&id);
    let (status, text) = api
        .create_session(&session_request(&id, launch)?)
        .await
        .map_err(|why| api.error(&with_causes(&why.without_url())))?;
    let session: Value = serde_json::from_str(&text).unwrap_or_default();
    if let Some(assigned) = session["id"].as_str()
        && assigned != id
        && Uuid::parse_str(assigned).is_ok()
    {
        lease = api.lease(assigned);
    }
    let socket = match session["websocketUrl"].as_str().map(Url::parse) {
        Some(Ok(socket)) if status.is_success() => api.with_key(socket),
        _ => return Err(api.http_error(status, &text, lifetime(launch.time_limit))),
    };
    if let Some(viewer) = session["sessionViewerUrl"].as_str() {
        let viewer = api.redact_key(&address::without_login(viewer));
        let notice = format!("watch the browser live at {viewer}");
        launch.reporter.notice(notice);
    }
    Ok((socket, lease))
}

/// It exceeds what every plan allows only if the user's own time limit does.
fn lifetime(time_limit: Option<Duration>) -> Duration {
    match time_limit {
        Some(limit) if limit > DEFAULT_LIFETIME => limit.saturating_add(LIFETIME_MARGIN),
        Some(limit) => DEFAULT_LIFETIME.min(limit + LIFETIME_MARGIN),
        None => DEFAULT_LIFETIME,
    }
}

fn session_request(id: &str, launch: &Launch) -> Result<Value> {
    let lifetime = lifetime(launch.time_limit);
    let (width, height) = launch.options.viewport;
    let mut body = json!({
        "sessionId": id,
        "timeout": lifetime.as_millis() as u64,
        "dimensions": { "width": width, "height": height },
    });
    if let Some(proxy) = launch.options.proxy_url()? {
        body["proxyUrl"] = proxy.as_str().trim_end_matches('/').into();
    }
    Ok(body)
}

struct Api {
    base_url: Url,
    key: Option<String>,
    headers: HeaderMap,
}

impl Api {
    fn from_env(env: &Env) -> Result<Self> {
        let env = env.for_address("STEEL_BASE_URL");
        let self_hosted = env.get("STEEL_BASE_URL");
        let base_url = self_hosted.as_deref().unwrap_or("https://api.steel.dev");
        let base_url = service_url("STEEL_BASE_URL", base_url, &["https", "http"])?;
        let key = env.get("STEEL_API_KEY");
        let mut headers = HeaderMap::new();
        match key.as_deref().map(HeaderValue::from_str) {
            Some(Ok(key)) => {
                headers.insert("steel-api-key", key);
            }
            None if self_hosted.is_some() => {}
            Some(Err(_)) | None => {
                return Err(Error::Missing(
                    "--steel needs a key: set STEEL_API_KEY in the environment or in .env".into(),
                ));
            }
        }
        Ok(Self {
            base_url,
            key,
            headers,
        })
    }

    fn sessions_url(&self, path: &str) -> Url {
        let prefix = self.base_url.path().trim_end_matches('/');
        let mut url = self.base_url.clone();
        url.set_path(&format!("{prefix}/v1/sessions{path}"));
        url
    }

    fn lease(&self, id: &str) -> Lease {
        let release = self.sessions_url(&format!("/{id}/release"));
        Lease::new(Method::POST, release, self.headers.clone())
    }

    async fn create_session(&self, body: &Value) -> reqwest::Result<(StatusCode, String)> {
        let client = client_for(&self.base_url)
            .timeout(REQUEST_TIMEOUT)
            .default_headers(self.headers.clone())
            .build()?;
        let response = client.post(self.sessions_url("")).json(body).send().await?;
        Ok((response.status(), response.text().await?))
    }

    fn with_key(&self, mut socket: Url) -> Url {
        let has_key = socket.query_pairs().any(|(name, _)| name == "apiKey");
        if !has_key && let Some(key) = &self.key {
            socket.query_pairs_mut().append_pair("apiKey", key);
        }
        socket
    }

    fn redact_key(&self, text: &str) -> String {
        match &self.key {
            Some(key) => text.replace(key, "[key]"),
            None => text.into(),
        }
    }

    fn http_error(&self, status: StatusCode, body: &str, lifetime: Duration) -> Error {
        let may_be_too_long = status.is_client_error() && lifetime > DEFAULT_LIFETIME;
        let fix = match status {
            _ if may_be_too_long && status != StatusCode::UNAUTHORIZED => {
                "a session may last 15 minutes, 1 hour or 24 hours, by plan, so lower --timeout; "
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "check STEEL_API_KEY; ",
            _ => "",
        };
        self.error(&format!("{fix}HTTP {}: {body}", status.as_u16()))
    }

    fn error(&self, why: &str) -> Error {
        Error::Browser(format!(
            "Steel at {} gave no browser: {}",
            address::service(&self.base_url),
            cut(&one_line(&self.redact_key(why)), MAX_ERROR_CHARS)
        ))
    }
}
