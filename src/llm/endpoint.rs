//! Where a model is, and how to speak to it.
//!
//! The key goes to the endpoint alone: it follows no redirect, and is taken out of every reply.

use std::time::Duration;

use reqwest::header::HeaderMap;
use url::Url;

use super::cloud::Cloud;
use super::price::Price;
use super::wire::{Key, WireFormat};
use crate::sys::http::{client_for, insert_header};
use crate::types::address;
use crate::types::error::{Error, Result};
use crate::types::text::with_causes;

const HOSTED_TIMEOUT: Duration = Duration::from_secs(300);
/// A model on this machine may have no GPU.
const LOCAL_TIMEOUT: Duration = Duration::from_secs(1200);
/// A shorter key is a placeholder, and too likely to be a word.
const MIN_KEY_LENGTH: usize = 8;

#[derive(Clone)]
pub(crate) struct Endpoint {
    pub(super) wire: &'static dyn WireFormat,
    pub(super) base_url: Url,
    /// What follows the base URL, if that is not the format's own path.
    pub(super) path: Option<String>,
    pub(super) model: String,
    pub(super) key: Option<String>,
    /// The variable that the key comes from.
    pub(super) key_variable: &'static str,
    /// Whose login signs each request, in place of a key.
    pub(super) sign_in: Option<Cloud>,
    /// They win over the format's, and a later one over an earlier one.
    pub(super) headers: Vec<(String, String)>,
    /// The model that turns speech into text at the same server.
    pub(super) transcriber: Option<String>,
    pub(super) effort: Option<String>,
    pub(super) price: Option<Price>,
}

impl Endpoint {
    pub(super) fn new(wire: &'static dyn WireFormat, base_url: Url, model: &str) -> Self {
        Self {
            wire,
            base_url,
            path: None,
            model: model.into(),
            key: None,
            key_variable: "",
            sign_in: None,
            headers: Vec::new(),
            transcriber: None,
            effort: None,
            price: None,
        }
    }

    /// The base URL with the format's path. Users often give a part of that path, or all of it.
    pub(super) fn url(&self) -> Url {
        let path = self.path.as_deref().unwrap_or(self.wire.path());
        let mut prefix = self.base_url.path().trim_end_matches('/');
        prefix = prefix.trim_end_matches(path);
        if path.starts_with("/v1/") || path.starts_with("/api/") {
            prefix = prefix.trim_end_matches("/v1");
        }
        let mut url = self.base_url.clone();
        url.set_path(&format!("{prefix}{path}"));
        url
    }

    /// Neither error repeats a value, which may be a credential.
    pub(super) fn header_map(&self) -> Result<HeaderMap> {
        let key = self.key.as_deref().map(|text| Key {
            text,
            is_token: self.key_variable.contains("_TOKEN"),
            server: &self.base_url,
        });
        let mut headers = HeaderMap::new();
        for (name, value) in self.wire.headers(key) {
            insert_header(&mut headers, name, &value).ok_or_else(|| {
                Error::Input(format!(
                    "{} holds a character that no key has: copy the key again",
                    self.key_variable
                ))
            })?;
        }
        for (name, value) in &self.headers {
            insert_header(&mut headers, name, value).ok_or_else(|| {
                Error::Input(
                    "a header for the model cannot be sent: write it like \"Name: value\", on one \
                     line"
                        .into(),
                )
            })?;
        }
        Ok(headers)
    }

    pub(super) fn client(&self) -> Result<reqwest::Client> {
        let timeout = if address::is_loopback(&self.base_url) {
            LOCAL_TIMEOUT
        } else {
            HOSTED_TIMEOUT
        };
        client_for(&self.base_url)
            .default_headers(self.header_map()?)
            .timeout(timeout)
            // A redirect would carry the key to wherever it points.
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .map_err(|why| {
                Error::Input(format!("no HTTP client can be made: {}", with_causes(&why)))
            })
    }

    /// Servers quote the key that they refuse.
    pub(super) fn redact_key(&self, text: &str) -> String {
        let secrets = [self.key.as_deref(), self.base_url.password()];
        redact(text, secrets.into_iter().flatten())
    }

    /// The same for what a header may hold. A model's answer is spared, since a header's value may
    /// be a plain word.
    pub(super) fn redact_headers(&self, error_text: &str, signed: &HeaderMap) -> String {
        let signed = signed.values().filter(|value| value.is_sensitive());
        let values = (self.headers.iter().map(|(_, value)| value.as_str()))
            .chain(signed.filter_map(|value| value.to_str().ok()));
        // Without a scheme such as `Bearer`.
        redact(
            error_text,
            values.filter_map(|value| value.split_whitespace().last()),
        )
    }
}

fn redact<'a>(text: &str, secrets: impl Iterator<Item = &'a str>) -> String {
    secrets
        .filter(|secret| secret.len() >= MIN_KEY_LENGTH)
        .fold(text.to_owned(), |text, secret| {
            text.replace(secret, "[key]")
        })
}
