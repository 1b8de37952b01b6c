//! Renting a browser from Steel, over its REST API.

use std::time::Duration;

use reqwest::Method;
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::{Value, json};
use url::Url;

use super::Launch;
use super::lease::Lease;
use super::options::service_url;
use crate::types::address;
use crate::types::error::{Error, Result};
use crate::types::text::{cut, one_line, with_causes};

/// Steel ends the session after this long, in case we are killed. It is the most that its smallest plan allows.
const USUAL_LIFE: Duration = Duration::from_secs(15 * 60);
const SPARE_LIFE: Duration = Duration::from_secs(60);
const DEADLINE: Duration = Duration::from_secs(60);

/// The browser's CDP address, and the lease that gives it back.
pub(super) async fn rent(launch: &Launch<'_>) -> Result<(Url, Lease)> {
    let Launch {
        options,
        env,
        reporter,
        ..
    } = launch;
    let own_base = env.get("STEEL_BASE_URL");
    let base = service_url(
        "STEEL_BASE_URL",
        own_base.as_deref().unwrap_or("https://api.steel.dev"),
        &["https", "http"],
    )?;
    let key = env.get("STEEL_API_KEY");
    let mut headers = HeaderMap::new();
    match key.as_deref().map(HeaderValue::from_str) {
        Some(Ok(key)) => drop(headers.insert("steel-api-key", key)),
        None if own_base.is_some() => {}
        _ => {
            return Err(Error::Missing(
                "--steel needs a key: set STEEL_API_KEY in the environment or in .env".into(),
            ));
        }
    }
    let at = |path: &str| {
        let mut url = base.clone();
        url.set_path(&format!(
            "{}/v1/sessions{path}",
            base.path().trim_end_matches('/')
        ));
        url
    };
    let release =
        |id: &str| Lease::new(Method::POST, at(&format!("/{id}/release")), headers.clone());
    let failed = |why: String| {
        let why = key.iter().fold(why, |why, key| why.replace(key, "[key]"));
        Error::Browser(format!(
            "Steel at {} gave no browser: {}",
            address::service(&base),
            cut(&one_line(&why), 300)
        ))
    };

    // We choose the id, so that the session is released even if we are stopped before its answer comes.
    let id = uuid::Uuid::new_v4().to_string();
    let mut lease = release(&id);
    let life = launch
        .time_limit
        .map_or(USUAL_LIFE, |limit| limit.saturating_add(SPARE_LIFE));
    let mut body = json!({ "sessionId": id, "timeout": life.as_millis() as u64, "dimensions": { "width": options.viewport.0, "height": options.viewport.1 } });
    if let Some(proxy) = options.proxy_url()? {
        body["proxyUrl"] = proxy.as_str().trim_end_matches('/').into();
    }
    let create = async {
        let client = crate::sys::http::client_for(&base)
            .timeout(DEADLINE)
            .default_headers(headers.clone())
            .build()?;
        let response = client.post(at("")).json(&body).send().await?;
        reqwest::Result::Ok((response.status(), response.text().await?))
    };
    let (status, text) = create
        .await
        .map_err(|why| failed(with_causes(&why.without_url())))?;
    let session: Value = serde_json::from_str(&text).unwrap_or_default();
    if let Some(other) = session["id"]
        .as_str()
        .filter(|given| *given != id && uuid::Uuid::parse_str(given).is_ok())
    {
        lease = release(other);
    }
    let Some(mut socket) = session["websocketUrl"]
        .as_str()
        .and_then(|url| Url::parse(url).ok())
        .filter(|_| status.is_success())
    else {
        let fix = if matches!(status.as_u16(), 401 | 403) {
            "check STEEL_API_KEY; "
        } else {
            ""
        };
        return Err(failed(format!("{fix}HTTP {}: {text}", status.as_u16())));
    };
    if let Some(key) = key
        .as_ref()
        .filter(|_| !socket.query_pairs().any(|(name, _)| name == "apiKey"))
    {
        socket.query_pairs_mut().append_pair("apiKey", key);
    }
    if let Some(view) = session["sessionViewerUrl"].as_str() {
        reporter.notice(format!(
            "watch the browser live at {}",
            key.iter()
                .fold(address::without_login(view), |view, key| view
                    .replace(key, "[key]"))
        ));
    }
    Ok((socket, lease))
}
