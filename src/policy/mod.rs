//! The limits on what a model may do: where it may go, what it may type, and which files it may
//! use.
//!
//! They are enforced here, never by a prompt. Nothing here knows a browser.

mod echo;
mod encodings;
mod escapes;
mod files;
mod hosts;
#[cfg(test)]
mod masking_tests;
mod privacy;
mod secrets;
mod sites;
mod writes;

use async_trait::async_trait;
pub(crate) use files::Files;
pub(crate) use secrets::{SecretKind, Secrets, has_placeholder};
use url::Url;
pub(crate) use writes::{Cause, Questions, WriteGuard, WriteLimits};

use self::hosts::HostRule;
use self::privacy::Privacy;
use self::sites::Sites;
use crate::sys::env::Env;
use crate::types::address;
use crate::types::denial::Denial;
use crate::types::error::{Error, Result};
use crate::types::intercept::{InterceptOptions, Outgoing, Purpose, RequestInterceptor, Verdict};

/// The limits as the user gave them.
#[derive(Clone, Default)]
pub(crate) struct Limits {
    pub domains: Vec<String>,
    pub strict: bool,
    pub allow_private: bool,
    /// Each as it was declared: `NAME` or `NAME@HOST`.
    pub secrets: Vec<(SecretKind, String)>,
    pub writes: WriteLimits,
    /// None leaves it on in the user's own attached browser, and off elsewhere.
    pub keep_private: Option<bool>,
}

impl Limits {
    /// For a browser that a person steers, not a model.
    pub(crate) fn none() -> Self {
        Self {
            allow_private: true,
            ..Self::default()
        }
    }

    /// Puts these in the place of the allowed domains, within which each must lie.
    pub(crate) fn narrow_domains(&mut self, asked: &[String]) -> Result<()> {
        let allowed = self.allowed_hosts()?;
        for rule in host_rules("allow_domains", asked)? {
            if !allowed.is_empty() && !allowed.iter().any(|wider| wider.includes(&rule)) {
                return Err(Error::Input(format!(
                    "{} is not among the server's allowed domains",
                    rule.name()
                )));
            }
        }
        if !asked.is_empty() {
            self.domains = asked.to_vec();
        }
        Ok(())
    }

    fn allowed_hosts(&self) -> Result<Vec<HostRule>> {
        let rules = host_rules("--allow-domain", &self.domains)?;
        Ok(rules.into_iter().map(HostRule::with_subdomains).collect())
    }
}

fn host_rules(flag: &str, hosts: &[String]) -> Result<Vec<HostRule>> {
    let rule = |host: &String| {
        HostRule::parse(host)
            .map_err(|why| Error::Input(format!("{flag} {host:?} cannot be used: {why}")))
    };
    hosts.iter().map(rule).collect()
}

/// What the policy has to know of the browser that it will hold for.
pub(crate) struct BrowserFacts {
    pub proxy: Option<Url>,
    /// A service runs it, and signs in to the proxy itself.
    pub rented: bool,
    pub restores_logins: bool,
    pub trusted_hosts: Vec<String>,
    /// It was running before, with logins that we know nothing of.
    pub has_own_logins: bool,
    /// It is the user's everyday one.
    pub is_attached: bool,
}

pub(crate) struct Policy {
    sites: Sites,
    pub secrets: Secrets,
    pub writes: WriteGuard,
    pub privacy: Privacy,
    pub proxy: Option<Url>,
    proxy_login: Option<(String, String)>,
    trusted_hosts: Vec<HostRule>,
    intercept_options: InterceptOptions,
}

impl Policy {
    pub(crate) async fn new(
        limits: &Limits,
        start: &Url,
        browser: BrowserFacts,
        env: &Env,
    ) -> Result<Self> {
        let allowed = limits.allowed_hosts()?;
        let proxied = browser.proxy.is_some();
        if limits.strict && (allowed.is_empty() || proxied || browser.rented || browser.is_attached)
        {
            return Err(Error::Input(
                "--strict-domains needs --allow-domain, and cannot be used with --proxy or --steel, nor with --attach"
                    .into(),
            ));
        }
        let keeps_private = limits.keep_private.unwrap_or(browser.is_attached);
        let privacy = Privacy::new(
            keeps_private,
            browser.has_own_logins,
            start,
            allowed.clone(),
        );
        let sites = Sites::new(allowed, start, limits.allow_private, proxied).await;
        match sites.judge(start).await {
            // A name that does not resolve now is refused when it is opened. That fails one run, and
            // is recorded, where an error here would refuse a whole batch.
            Ok(()) | Err(Denial::LookupFailed { .. }) => {}
            Err(why) => {
                return Err(Error::Input(format!(
                    "the start URL is closed: {why}. Add it with --allow-domain"
                )));
            }
        }

        let mut secrets = Secrets::new(&limits.secrets, start, env)?;
        let proxy_login = match &browser.proxy {
            Some(proxy) if !browser.rented => address::login(proxy),
            _ => None,
        };
        if let Some((_, password)) = &proxy_login {
            secrets.hide(password, "PROXY_PASSWORD");
        }
        if let Some((_, password)) = address::login(start) {
            secrets.hide(&password, "URL_PASSWORD");
            privacy.signed_in([]);
        }

        let has_http_auth = limits
            .secrets
            .iter()
            .any(|(kind, _)| *kind == SecretKind::HttpAuth);
        let intercept_options = InterceptOptions {
            check_navigations: sites.guards_private || !sites.allowed.is_empty() || keeps_private,
            writes: limits.writes.are_set(),
            required: !sites.allowed.is_empty(),
            credentials: proxy_login.is_some() || has_http_auth,
            logins: browser.restores_logins,
            only_hosts: if limits.strict {
                sites.allowed.iter().flat_map(HostRule::patterns).collect()
            } else {
                Vec::new()
            },
        };
        Ok(Self {
            sites,
            secrets,
            writes: WriteGuard::new(&limits.writes)?,
            privacy,
            trusted_hosts: host_rules("--trust-certificate", &browser.trusted_hosts)?,
            proxy: browser.proxy,
            proxy_login,
            intercept_options,
        })
    }

    /// The address that a model typed, if it may go there.
    pub(crate) async fn destination(&self, typed: &str, current: &str) -> Result<Url, Denial> {
        let url = sites::destination(typed, current)?;
        self.sites.judge(&url).await?;
        Ok(url)
    }

    /// Whether a file that the page at `page` shows may be read.
    pub(crate) async fn may_fetch(&self, url: &Url, page: &str) -> Result<(), Denial> {
        match url.scheme() {
            "http" | "https" => self.sites.judge(url).await,
            "blob" | "data" if !page.is_empty() => Ok(()),
            "file" if page.split('#').next() == Some(url.as_str()) => Ok(()),
            scheme => Err(Denial::SchemeNotFetched {
                scheme: scheme.into(),
            }),
        }
    }

    /// Whether there is any web address that it refuses.
    pub(crate) fn limits_sites(&self) -> bool {
        self.intercept_options.check_navigations
    }

    /// Empty if every site is allowed.
    pub(crate) fn allowed_sites(&self) -> Vec<String> {
        self.sites.allowed_names()
    }
}

#[async_trait]
impl RequestInterceptor for Policy {
    fn intercept_options(&self) -> InterceptOptions {
        self.intercept_options.clone()
    }

    async fn judge(&self, url: &str) -> Result<(), Denial> {
        let url = Url::parse(url).map_err(|_| Denial::UnreadableAddress)?;
        self.sites.judge(&url).await
    }

    async fn judge_request(&self, request: &Outgoing) -> Verdict {
        let Ok(url) = Url::parse(&request.url) else {
            return Verdict::Drop(Some(Denial::UnreadableAddress));
        };
        let body = request.body.as_deref().unwrap_or_default();
        if request.purpose == Purpose::Page
            && let Err(denial) = self.privacy.judge_page_request(&url, body)
        {
            return Verdict::Drop(Some(denial));
        }
        self.writes.judge(request, &url, &self.secrets).await
    }

    fn note_cause(&self, url: &str, by_action: bool) {
        self.writes.note_cause(url, by_action);
    }

    fn trusts_certificate(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| self.trusted_hosts.iter().any(|host| host.covers(&url)))
    }

    fn credentials(&self, url: &str, proxy: bool) -> Option<(String, String)> {
        if proxy {
            self.proxy_login.clone()
        } else {
            let login = self.secrets.http_auth(&Url::parse(url).ok()?);
            login.inspect(|_| self.privacy.signed_in_at(url))
        }
    }
}
