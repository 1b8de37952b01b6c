//! Hosts as a user names them, compared after parsing.

use std::fmt;
use std::net::IpAddr;

use url::{Host, Url};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct HostRule {
    /// In lower case and punycode, without a final dot.
    host: String,
    port: Option<u16>,
    subdomains: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("name one host, like example.com or localhost:3000, with no path")]
pub(super) struct NotAHost;

fn host_of(url: &Url) -> Option<&str> {
    Some(url.host_str()?.trim_end_matches('.'))
}

impl HostRule {
    /// From `example.com`, `*.example.com`, `localhost:3000` or a whole address.
    pub(super) fn parse(typed: &str) -> Result<Self, NotAHost> {
        let typed = typed.trim();
        let bare = typed.split_once("://").map_or(typed, |(_, rest)| rest);
        let below = bare.strip_prefix("*.").or(bare.strip_prefix('.'));
        let url = Url::parse(&format!("http://{}", below.unwrap_or(bare))).map_err(|_| NotAHost)?;
        let host = host_of(&url).ok_or(NotAHost)?;
        let is_plain = !host.is_empty()
            && host
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || ".-_[]:".contains(c));
        if !is_plain || !url.username().is_empty() || url.path() != "/" {
            return Err(NotAHost);
        }
        Ok(Self {
            host: host.into(),
            port: url.port(),
            subdomains: below.is_some(),
        })
    }

    pub(super) fn with_subdomains(self) -> Self {
        Self {
            subdomains: true,
            ..self
        }
    }

    pub(super) fn of(url: &Url) -> Option<Self> {
        Some(Self {
            host: host_of(url)?.into(),
            port: None,
            subdomains: false,
        })
    }

    pub(super) fn covers(&self, url: &Url) -> bool {
        let below = |host: &str| {
            self.subdomains
                && url.domain().is_some()
                && host
                    .strip_suffix(&self.host)
                    .is_some_and(|rest| rest.ends_with('.'))
        };
        host_of(url).is_some_and(|host| host == self.host || below(host))
            && self
                .port
                .is_none_or(|port| url.port_or_known_default() == Some(port))
    }

    /// Whether it covers the other's host, on every port that the other has.
    pub(super) fn includes(&self, other: &Self) -> bool {
        let url = Url::parse(&format!("http://{}", other.name()));
        url.is_ok_and(|url| self.covers(&url)) && (self.port.is_none() || self.port == other.port)
    }

    /// The host and its port, without the sign for subdomains.
    pub(super) fn name(&self) -> String {
        match self.port {
            Some(port) => format!("{}:{port}", self.host),
            None => self.host.clone(),
        }
    }

    /// As a proxy's list of exceptions takes it.
    pub(super) fn patterns(&self) -> Vec<String> {
        let mut patterns = vec![self.name()];
        if self.subdomains && matches!(Host::parse(&self.host), Ok(Host::Domain(_))) {
            patterns.push(self.to_string());
        }
        patterns
    }
}

impl fmt::Display for HostRule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wildcard = if self.subdomains { "*." } else { "" };
        write!(formatter, "{wildcard}{}", self.name())
    }
}

/// Whether an address is this machine's, a private network's or a link's own.
pub(super) fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(ip) => {
            ip.is_loopback()
                || ip.is_private()
                || ip.is_link_local()
                || matches!(ip.octets(), [0, ..] | [100, 64..=127, ..] | [192, 0, 0, _])
        }
        IpAddr::V6(ip) => match ip.octets() {
            // An IPv4 address behind NAT64.
            [0, 0x64, 0xff, 0x9b, .., a, b, c, d] => is_private([a, b, c, d].into()),
            _ => {
                ip.is_loopback()
                    || ip.is_unspecified()
                    || ip.is_unique_local()
                    || ip.is_unicast_link_local()
            }
        },
    }
}

/// Whether a name is one that only a private network resolves.
pub(super) fn is_private_name(name: &str) -> bool {
    let name = name.trim_end_matches('.');
    !name.contains('.')
        || [".localhost", ".local", ".internal", ".lan", ".home.arpa"]
            .iter()
            .any(|end| name.ends_with(end))
}
