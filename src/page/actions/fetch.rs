//! Fetching a file that a page shows, with the browser's login.
//!
//! The policy judges the address, and each one that it redirects to. A page cannot do that, so a
//! file that redirects to another origin is fetched from here.

use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Response;
use serde_json::{Value, json};
use url::Url;

use crate::browser::{Cookie, Frame};
use crate::media::document::LARGEST_FILE;
use crate::page::Page;
use crate::page::driver::{ProbeReply, TabDriver};
use crate::page::error::{PageError, PageResult, refuse};
use crate::page::refusal::{ProbeRefusal, Refusal};
use crate::policy::Policy;
use crate::sys::http::client_for;
use crate::types::intercept::RequestInterceptor;
use crate::types::text::with_causes;

const LONGEST: Duration = Duration::from_secs(90);
const MOST_REDIRECTS: usize = 10;
const TOO_LARGE: ProbeRefusal = ProbeRefusal::TooLarge {
    megabytes: LARGEST_FILE >> 20,
};

pub(super) fn file_bytes(path: &Path) -> PageResult<Vec<u8>> {
    if path
        .metadata()
        .is_ok_and(|file| file.len() > LARGEST_FILE as u64)
    {
        return Err(TOO_LARGE.into());
    }
    Ok(std::fs::read(path).map_err(Refusal::foreign)?)
}

/// The bytes that the probe has fetched or recorded, which it hands over in pieces.
pub(super) async fn take_bytes(driver: &TabDriver, frame: &Frame) -> PageResult<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() <= LARGEST_FILE {
        let piece: String = driver.probe(frame, "takeHeld", Value::Null).await?;
        if piece.is_empty() || BASE64_STANDARD.decode_vec(piece, &mut bytes).is_err() {
            break;
        }
    }
    Ok(bytes)
}

/// The address of a file that the page shows, if the policy lets us fetch it.
pub(super) async fn fetchable(page: &Page, url: &str) -> PageResult<Url> {
    let driver = &page.driver;
    let url = Url::parse(url).map_err(Refusal::foreign)?;
    driver
        .policy
        .may_fetch(&url, &page.observer.real_url(driver))
        .await?;
    Ok(url)
}

/// A PDF that the page shows: as it arrived, if the browser has kept that, and else fetched again.
pub(super) async fn shown_pdf(page: &Page, frame: &Frame, url: &str) -> PageResult<Vec<u8>> {
    if let Some(pdf) = page.driver.state().read(|state| state.arrived_pdf(url)) {
        return Ok(pdf.bytes.clone());
    }
    if page.last_snapshot().is_pdf && page.url_not_to_reopen().is_some() {
        return refuse(Refusal::PdfNotKept);
    }
    fetch(page, frame, url).await
}

/// Has the frame fetch it, which brings its login, and else fetches it from here.
pub(super) async fn fetch(page: &Page, frame: &Frame, url: &str) -> PageResult<Vec<u8>> {
    let driver = &page.driver;
    let url = fetchable(page, url).await?;
    let request = json!({
        "url": url,
        "most": LARGEST_FILE,
        "ms": LONGEST.as_millis() as u64,
        "anyRedirect": !driver.policy.limits_sites(),
    });
    let reply: Option<ProbeReply<Value>> =
        driver.probe_patiently(frame, "fetchFile", request).await?;
    if let Some(reply) = reply {
        reply.answer()?;
        return take_bytes(driver, frame).await;
    }
    match url.to_file_path() {
        Ok(path) if url.scheme() == "file" => file_bytes(&path),
        _ => fetch_directly(driver, url).await,
    }
}

/// For a file of another site, which the page may show but not read.
async fn fetch_directly(driver: &TabDriver, mut url: Url) -> PageResult<Vec<u8>> {
    let cookies = driver
        .watched(driver.browser.cookies())
        .await
        .unwrap_or_default();
    for _ in 0..MOST_REDIRECTS {
        driver.policy.may_fetch(&url, "").await?;
        let response = get(&url, &cookies, &driver.policy)
            .await
            .map_err(http_failure)?;
        let location = response.headers().get("location");
        match location.and_then(|to| url.join(to.to_str().ok()?).ok()) {
            Some(next) => url = next,
            None => return body(response).await,
        }
    }
    refuse(Refusal::RedirectLoop)
}

/// One request, which follows no redirect.
async fn get(url: &Url, cookies: &[Cookie], policy: &Policy) -> reqwest::Result<Response> {
    let mut client = client_for(url)
        .timeout(LONGEST)
        .tls_danger_accept_invalid_certs(policy.trusts_certificate(url.as_str()))
        .redirect(reqwest::redirect::Policy::none());
    if let Some(proxy) = &policy.proxy {
        client = client.proxy(reqwest::Proxy::all(proxy.clone())?);
    }
    let pairs: Vec<_> = cookies
        .iter()
        .filter(|cookie| cookie.goes_to(url))
        .map(|cookie| format!("{}={}", cookie.name, cookie.value))
        .collect();
    let request = client
        .build()?
        .get(url.clone())
        .header("cookie", pairs.join("; "));
    request.send().await?.error_for_status()
}

async fn body(mut response: Response) -> PageResult<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(http_failure)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > LARGEST_FILE {
            return Err(TOO_LARGE.into());
        }
    }
    Ok(bytes)
}

fn http_failure(error: reqwest::Error) -> PageError {
    Refusal::Foreign(with_causes(&error.without_url())).into()
}
