//! Fetching a file that a page shows, with the browser's login.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use url::Url;

use super::Page;
use super::survey::Or;
use super::watch::{Fault, Outcome, told};
use crate::browser::Frame;
use crate::media::document::LARGEST_FILE;
use crate::types::text::with_causes;

const LONGEST: Duration = Duration::from_secs(90);
const MOST_REDIRECTS: usize = 10;

impl Page {
    /// The bytes that the probe holds.
    pub(super) async fn take_held(&self, frame: &Frame) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::new();
        loop {
            let piece: String = self.ask(frame, "takeHeld", Value::Null).await?;
            if piece.is_empty()
                || BASE64_STANDARD.decode_vec(piece, &mut bytes).is_err()
                || bytes.len() > LARGEST_FILE
            {
                return Ok(bytes);
            }
        }
    }

    pub(super) async fn fetch(&self, frame: &Frame, url: &str) -> Outcome<Vec<u8>> {
        let url = Url::parse(url).map_err(|why| Fault::Told(why.to_string()))?;
        self.policy
            .may_fetch(&url, &self.real_url())
            .await
            .map_err(Fault::Told)?;
        let request = json!({ "url": url, "most": LARGEST_FILE, "ms": LONGEST.as_millis() as u64 });
        match (
            self.ask_patiently::<Option<Or<Value>>>(frame, "fetchFile", request)
                .await?,
            url.to_file_path(),
        ) {
            (Some(held), _) => held.given().map(|_| self.take_held(frame))?.await,
            (None, Ok(path)) if url.scheme() == "file" => super::read::file_bytes(&path),
            (None, _) => self.fetch_beside_the_browser(url).await,
        }
    }

    /// For a file of another site, which the page may show but not read.
    async fn fetch_beside_the_browser(&self, mut url: Url) -> Outcome<Vec<u8>> {
        let cookies = self
            .watched(self.browser.cookies())
            .await
            .unwrap_or_default();
        let failed = |why: reqwest::Error| Fault::Told(with_causes(&why.without_url()));
        for _ in 0..MOST_REDIRECTS {
            self.policy.may_fetch(&url, "").await.map_err(Fault::Told)?;
            let mut client = crate::sys::http::client_for(&url)
                .timeout(LONGEST)
                .redirect(reqwest::redirect::Policy::none());
            if let Some(proxy) = &self.policy.proxy {
                client = client.proxy(reqwest::Proxy::all(proxy.clone()).map_err(failed)?);
            }
            let sent: Vec<_> = cookies
                .iter()
                .filter(|cookie| cookie.goes_to(&url))
                .map(|cookie| format!("{}={}", cookie.name, cookie.value))
                .collect();
            let request = client
                .build()
                .map_err(failed)?
                .get(url.clone())
                .header("cookie", sent.join("; "));
            let mut response = request
                .send()
                .await
                .and_then(reqwest::Response::error_for_status)
                .map_err(failed)?;
            if let Some(next) = response
                .headers()
                .get("location")
                .and_then(|to| url.join(to.to_str().ok()?).ok())
            {
                url = next;
                continue;
            }
            let mut bytes = Vec::new();
            while let Some(chunk) = response.chunk().await.map_err(failed)? {
                bytes.extend_from_slice(&chunk);
                if bytes.len() > LARGEST_FILE {
                    return told(format!("it is larger than {} MB", LARGEST_FILE >> 20));
                }
            }
            return Ok(bytes);
        }
        told("it redirects without end")
    }
}
