//! Where the browser may go.
//!
//! With an allow-list, only there. Without one, a run that starts on a public site stays off
//! private addresses, and off names of which that cannot be told.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Mutex;
use std::time::Duration;

use futures_util::future::BoxFuture;
use url::{Host, Url};

use super::hosts::{HostRule, is_private, is_private_name};
use crate::sys::lock;
use crate::types::address;
use crate::types::denial::Denial;

const LOOKUP_LIMIT: Duration = Duration::from_secs(3);
const MOST_REMEMBERED: usize = 2000;

/// It gives no address if the lookup fails or takes too long.
type Resolver = fn(String) -> BoxFuture<'static, Vec<IpAddr>>;

pub(super) struct Sites {
    /// If there are any, no other host may be opened.
    pub allowed: Vec<HostRule>,
    /// Private addresses are closed, unless they are allowed by name.
    pub guards_private: bool,
    /// None behind a proxy.
    resolve: Option<Resolver>,
    /// Whether each name that has resolved is private.
    known: Mutex<HashMap<String, bool>>,
}

fn system_resolver(name: String) -> BoxFuture<'static, Vec<IpAddr>> {
    Box::pin(async move {
        let found = tokio::time::timeout(LOOKUP_LIMIT, tokio::net::lookup_host((name, 80))).await;
        found
            .ok()
            .and_then(Result::ok)
            .into_iter()
            .flatten()
            .map(|address| address.ip())
            .collect()
    })
}

impl Sites {
    /// Behind a proxy no name is looked up, since that would tell the local network what the proxy
    /// hides.
    pub(super) async fn new(
        allowed: Vec<HostRule>,
        start: &Url,
        allow_private: bool,
        proxied: bool,
    ) -> Self {
        let resolve = (!proxied).then_some(system_resolver as Resolver);
        Self::resolving_with(resolve, allowed, start, allow_private).await
    }

    async fn resolving_with(
        resolve: Option<Resolver>,
        allowed: Vec<HostRule>,
        start: &Url,
        allow_private: bool,
    ) -> Self {
        let sites = Self {
            allowed,
            guards_private: false,
            resolve,
            known: Mutex::default(),
        };
        Self {
            guards_private: !allow_private
                && start.scheme() != "file"
                && sites.is_private(start).await != Some(true),
            ..sites
        }
    }

    /// None if that cannot be told.
    async fn is_private(&self, url: &Url) -> Option<bool> {
        match url.host() {
            Some(Host::Domain(name)) if is_private_name(name) => Some(true),
            Some(Host::Domain(name)) => self.resolves_to_private(name).await,
            Some(Host::Ipv4(ip)) => Some(is_private(ip.into())),
            Some(Host::Ipv6(ip)) => Some(is_private(ip.into())),
            None => Some(false),
        }
    }

    async fn resolves_to_private(&self, name: &str) -> Option<bool> {
        let Some(resolve) = self.resolve else {
            return Some(false);
        };
        if let Some(private) = lock(&self.known).get(name) {
            return Some(*private);
        }
        let addresses = resolve(name.into()).await;
        if addresses.is_empty() {
            return None;
        }
        let private = addresses.into_iter().any(is_private);
        let mut known = lock(&self.known);
        if known.len() >= MOST_REMEMBERED {
            known.clear();
        }
        known.insert(name.into(), private);
        Some(private)
    }

    pub(super) fn allowed_names(&self) -> Vec<String> {
        self.allowed.iter().map(HostRule::name).collect()
    }

    /// Judges a web address. One of another scheme names no site, and passes.
    pub(super) async fn judge(&self, url: &Url) -> Result<(), Denial> {
        let is_web = matches!(url.scheme(), "http" | "https");
        if !is_web || self.allowed.iter().any(|rule| rule.covers(url)) {
            return Ok(());
        }
        let host = url.host_str().unwrap_or_default().to_owned();
        if !self.allowed.is_empty() {
            return Err(Denial::SiteNotAllowed {
                host,
                allowed: self.allowed_names(),
            });
        }
        if !self.guards_private {
            return Ok(());
        }
        match self.is_private(url).await {
            Some(false) => Ok(()),
            Some(true) => Err(Denial::PrivateAddress { host }),
            None => Err(Denial::LookupFailed { host }),
        }
    }
}

/// The address that a model typed, which may be relative to the page it is on.
pub(super) fn destination(typed: &str, current: &str) -> Result<Url, Denial> {
    let relative = ["/", "?", "#", "./", "../"]
        .iter()
        .any(|start| typed.starts_with(start));
    let url = match Url::parse(current).and_then(|base| base.join(typed)) {
        Ok(joined) if relative => joined,
        _ => address::parse(typed)?,
    };
    if matches!(url.scheme(), "http" | "https") || url.as_str() == "about:blank" {
        return Ok(url);
    }
    Err(Denial::SchemeNotOpened {
        scheme: url.scheme().into(),
    })
}

/// These judge addresses and send nothing, not even a lookup.
#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    fn resolve(name: String) -> BoxFuture<'static, Vec<IpAddr>> {
        Box::pin(async move {
            vec![
                if name == "sneaky.test" {
                    [10, 0, 0, 7]
                } else {
                    [203, 0, 113, 5]
                }
                .into(),
            ]
        })
    }

    async fn open(start: &str, allowed: &[&str], addresses: &[&'static str]) -> Vec<&'static str> {
        let allowed = allowed
            .iter()
            .map(|host| HostRule::parse(host).unwrap().with_subdomains())
            .collect();
        let sites =
            Sites::resolving_with(Some(resolve), allowed, &start.parse().unwrap(), false).await;
        let mut open = Vec::new();
        for address in addresses {
            open.extend(
                sites
                    .judge(&destination(address, start).unwrap())
                    .await
                    .is_ok()
                    .then_some(*address),
            );
        }
        open
    }

    #[tokio::test]
    async fn hosts_are_compared_parsed() {
        let good = [
            "https://GOOD.test./a",
            "https://www.good.test",
            "https://evil.test@good.test",
            "https://xn--bcher-kva.test",
            "http://box.test:81",
        ];
        let bad = [
            "https://good.test@evil.test",
            "https://good.test.evil.test",
            "https://notgood.test",
            "https://evil.test\\@good.test",
        ];
        let worse = [
            "//evil.test/good.test",
            "https://gооd.test",
            "http://box.test:82",
        ];
        assert_eq!(
            open(
                "https://good.test",
                &["good.test", "Bücher.test", "box.test:81"],
                &[&good[..], &bad, &worse].concat()
            )
            .await,
            good
        );
    }

    #[tokio::test]
    async fn a_public_start_closes_private_addresses_in_every_spelling() {
        let private = [
            "http://127.0.0.1",
            "http://2130706433",
            "http://0x7f.1",
            "http://0.0.0.0",
            "http://[::1]",
            "http://[::ffff:10.0.0.1]",
            "http://[fe80::1]",
            "http://169.254.1.1",
            "http://192.168.1.1",
            "http://100.64.0.1",
            "http://a.localhost",
            "http://router",
            "http://sneaky.test",
        ];
        assert_eq!(
            open(
                "https://news.test",
                &[],
                &[&private[..], &["https://other.test"]].concat()
            )
            .await,
            ["https://other.test"]
        );
        assert_eq!(open("http://localhost:3000", &[], &private).await, private);
        assert_eq!(
            open("https://news.test", &["news.test", "192.168.1.1"], &private).await,
            ["http://192.168.1.1"]
        );
    }

    #[tokio::test]
    async fn a_failed_lookup_is_refused_and_not_remembered() {
        static LOOKUPS: AtomicUsize = AtomicUsize::new(0);
        let fails_twice: Resolver = |name| match LOOKUPS.fetch_add(1, Ordering::Relaxed) {
            0 | 1 => Box::pin(async { Vec::new() }),
            _ => resolve(name),
        };
        let start = "https://news.test".parse().unwrap();
        let sites = Sites::resolving_with(Some(fails_twice), Vec::new(), &start, false).await;
        assert!(sites.guards_private);
        let host = "news.test".into();
        let refused = Err(Denial::LookupFailed { host });
        assert_eq!(sites.judge(&start).await, refused);
        assert_eq!(sites.judge(&start).await, Ok(()));

        let proxied = Sites::resolving_with(None, Vec::new(), &start, false).await;
        assert!(proxied.guards_private);
        assert_eq!(proxied.judge(&start).await, Ok(()));
    }

    #[test]
    fn other_schemes_are_closed() {
        for typed in [
            "file:///etc/passwd",
            "data:text/html,x",
            "chrome://settings",
            "JavaScript:alert(1)",
            "view-source:http://a.test",
            "about:config",
        ] {
            assert!(destination(typed, "http://a.test/").is_err(), "{typed}");
        }
        assert!(destination("./secret.txt", "file:///home/me/page.html").is_err());
    }
}
