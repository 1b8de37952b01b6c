//! A cookie, whichever browser or file it came from.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::Value;
use url::Url;

use crate::types::address::is_loopback;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot if subdomains get it too.
    pub domain: String,
    pub path: String,
    /// In seconds since 1970. None lasts for the session.
    pub expires: Option<i64>,
    pub http_only: bool,
    pub secure: bool,
    pub same_site: Option<SameSite>,
    /// The top-level site that it is partitioned under, and whether a cross-site frame lies
    /// between.
    pub partition: Option<(String, bool)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SameSite {
    Strict,
    Lax,
    None,
}

/// What makes two cookies the same one: domain, path, name and partition.
pub(crate) type CookieKey = (String, String, String, Option<(String, bool)>);

impl SameSite {
    /// From any tool's spelling. Browsers refuse `None` without `secure`, and some report it for
    /// a cookie that sets nothing.
    pub(crate) fn named(name: &str, secure: bool) -> Option<Self> {
        match name.trim().to_lowercase().as_str() {
            "strict" => Some(Self::Strict),
            "lax" => Some(Self::Lax),
            "none" | "no_restriction" if secure => Some(Self::None),
            _ => None,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Strict => "Strict",
            Self::Lax => "Lax",
            Self::None => "None",
        }
    }
}

impl Cookie {
    /// From a browser's report. CDP and BiDi name all fields alike but these three.
    pub(super) fn from_protocol(
        json: &Value,
        value: String,
        expires: Option<f64>,
        partition: &Value,
    ) -> Option<Self> {
        let text = |name| json[name].as_str().map(String::from);
        let secure = json["secure"] == true;
        Some(Self {
            name: text("name")?,
            value,
            domain: text("domain")?,
            path: text("path")?,
            expires: expires.map(|seconds| seconds as i64),
            http_only: json["httpOnly"] == true,
            secure,
            same_site: text("sameSite").and_then(|name| SameSite::named(&name, secure)),
            partition: partition["topLevelSite"]
                .as_str()
                .map(|site| (site.into(), partition["hasCrossSiteAncestor"] == true)),
        })
    }

    pub(crate) fn key(&self) -> CookieKey {
        (
            self.domain.clone(),
            self.path.clone(),
            self.name.clone(),
            self.partition.clone(),
        )
    }

    /// Whether a request for this address carries it.
    pub(crate) fn goes_to(&self, url: &Url) -> bool {
        let is_secure_context = url.scheme() == "https" || is_loopback(url);
        self.domain_matches(url.host_str().unwrap_or_default())
            && self.path_matches(url.path())
            && self.partition.is_none()
            && (!self.secure || is_secure_context)
    }

    fn domain_matches(&self, host: &str) -> bool {
        let covers_subdomains = self.domain.starts_with('.');
        host == self.domain.trim_start_matches('.')
            || (covers_subdomains && host.ends_with(&self.domain))
    }

    fn path_matches(&self, path: &str) -> bool {
        let Some(rest) = path.strip_prefix(&self.path) else {
            return false;
        };
        rest.is_empty() || rest.starts_with('/') || self.path.ends_with('/')
    }

    pub(crate) fn has_expired(&self) -> bool {
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_secs();
        self.expires.is_some_and(|expires| expires <= now as i64)
    }
}
