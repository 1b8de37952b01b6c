//! Downloading a model's files from a Hugging Face hub.
//!
//! All of them come from one commit, and each has the SHA-256 that the hub gives for it.

use std::path::Path;
use std::time::Duration;

use reqwest::Response;
use reqwest::redirect::Policy;
use url::Url;

use crate::sys::download::{DownloadError, download_verified, has_sha256};
use crate::sys::http::client_for;
use crate::types::reporter::Reporter;
use crate::types::text::with_causes;

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(60);
/// A repository that was renamed answers with a redirect.
const MOST_REDIRECTS: usize = 5;
const COMMIT_DIGITS: usize = 40;
const SHA256_DIGITS: usize = 64;

#[derive(Debug, thiserror::Error)]
pub(super) enum HubError {
    #[error("the hub's address cannot be used: {0}")]
    Address(#[from] url::ParseError),
    #[error("the hub cannot be asked for the model: {}", with_causes(.0))]
    Request(#[from] reqwest::Error),
    #[error("the hub names no commit and no SHA-256 for {0}, so it could not be checked")]
    Unverifiable(String),
    #[error(transparent)]
    Download(#[from] DownloadError),
}

/// What the hub says of a file.
struct Version {
    commit: String,
    sha256: String,
}

/// `repository` is the address of its page. A file that is there stays only if it is of the same
/// commit as those that are not.
pub(super) async fn download_missing(
    repository: &str,
    names: &[&str],
    folder: &Path,
    reporter: &Reporter,
) -> Result<(), HubError> {
    if names.iter().all(|name| folder.join(name).exists()) {
        return Ok(());
    }
    let mut pinned: Option<String> = None;
    for name in names {
        let address = |revision: &str| format!("{repository}/resolve/{revision}/{name}");
        let version = look_up(&address(pinned.as_deref().unwrap_or("main")))
            .await?
            .ok_or_else(|| HubError::Unverifiable((*name).into()))?;
        let commit = pinned.get_or_insert(version.commit);
        let file = folder.join(name);
        if !has_sha256(&file, &version.sha256).await {
            download_verified(&address(commit), &file, &version.sha256, reporter).await?;
        }
    }
    Ok(())
}

/// The headers are on the hub's own answer, and not on that of the storage that it redirects to.
async fn look_up(address: &str) -> Result<Option<Version>, HubError> {
    let mut url = Url::parse(address)?;
    for _ in 0..=MOST_REDIRECTS {
        let client = client_for(&url)
            .redirect(Policy::none())
            .timeout(LOOKUP_TIMEOUT)
            .build()?;
        let response = client.head(url.clone()).send().await?.error_for_status()?;
        if let Some(version) = version_in(&response) {
            return Ok(Some(version));
        }
        let Some(location) = header(&response, "location") else {
            break;
        };
        url = url.join(location)?;
    }
    Ok(None)
}

/// A mirror that serves the file itself gives the hash as its `ETag`.
fn version_in(response: &Response) -> Option<Version> {
    let etag = header(response, "x-linked-etag").or(header(response, "etag"))?;
    let sha256 = etag.trim_start_matches("W/").trim_matches('"');
    Some(Version {
        commit: hex(header(response, "x-repo-commit")?, COMMIT_DIGITS)?,
        sha256: hex(sha256, SHA256_DIGITS)?,
    })
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// Both go into an address or a file's name, so nothing else will do.
fn hex(text: &str, digits: usize) -> Option<String> {
    let is_hex = text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hex.then(|| text.to_ascii_lowercase())
}
