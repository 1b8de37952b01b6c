//! A cookie, whichever browser or file it came from.

use std::time::{SystemTime, UNIX_EPOCH};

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
    /// The top-level site that it is partitioned under, and whether a cross-site frame lies between.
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
    /// From any tool's spelling. Browsers refuse `None` without `secure`, and some report it for a cookie that sets nothing.
    pub(crate) fn named(name: &str, secure: bool) -> Option<Self> {
        match name.to_lowercase().as_str() {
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
    pub(crate) fn key(&self) -> CookieKey {
        (self.domain.clone(), self.path.clone(), self.name.clone(), self.partition.clone())
    }

    pub(crate) fn has_expired(&self) -> bool {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        self.expires.is_some_and(|expires| expires <= now as i64)
    }
}
