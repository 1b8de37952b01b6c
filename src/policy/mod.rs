//! The limits on what a model may do. They are enforced here, never by a prompt.

mod echo;
mod files;
mod hosts;
mod secrets;
mod sites;

use async_trait::async_trait;
pub(crate) use files::Files;
pub(crate) use secrets::{SecretKind, Secrets};
use url::Url;

use self::hosts::HostRule;
use self::sites::Sites;
use crate::browser::BrowserOptions;
use crate::sys::env::Env;
use crate::types::address;
use crate::types::error::{Error, Result};
use crate::types::intercept::{InterceptOptions, RequestInterceptor};

/// The limits as the user gave them.
#[derive(Clone, Default)]
pub(crate) struct Limits {
    pub domains: Vec<String>,
    pub strict: bool,
    pub allow_private: bool,
    pub secrets: Vec<(SecretKind, String)>,
}

pub(crate) struct Policy {
    sites: Sites,
    pub secrets: Secrets,
    pub proxy: Option<Url>,
    proxy_login: Option<(String, String)>,
    intercept_options: InterceptOptions,
}

impl Policy {
    pub(crate) async fn new(
        limits: &Limits,
        start: &Url,
        options: &BrowserOptions,
        env: &Env,
    ) -> Result<Self> {
        let rule = |host: &String| {
            HostRule::parse(host).map_err(|why| {
                Error::Input(format!("--allow-domain {host:?} cannot be used: {why}"))
            })
        };
        let allowed: Vec<_> = limits
            .domains
            .iter()
            .map(|host| rule(host).map(HostRule::with_subdomains))
            .collect::<Result<_>>()?;
        if limits.strict && (allowed.is_empty() || options.proxy.is_some() || options.steel) {
            return Err(Error::Input(
                "--strict-domains needs --allow-domain, and cannot be used with --proxy or --steel"
                    .into(),
            ));
        }
        let only_hosts = allowed
            .iter()
            .filter(|_| limits.strict)
            .flat_map(HostRule::patterns)
            .collect();
        let sites = Sites::new(
            allowed,
            start,
            limits.allow_private,
            options.proxy.is_some(),
        )
        .await;
        sites.judge(start).await.map_err(|why| {
            Error::Input(format!(
                "the start URL is closed: {why}. Add it with --allow-domain"
            ))
        })?;

        let mut secrets = Secrets::new(&limits.secrets, start, env)?;
        let proxy_login = options
            .proxy_url()?
            .as_ref()
            .and_then(address::login)
            .filter(|_| !options.steel);
        for (login, name) in [
            (&proxy_login, "PROXY_PASSWORD"),
            (&address::login(start), "URL_PASSWORD"),
        ] {
            login
                .iter()
                .for_each(|(_, password)| secrets.hide(password, name));
        }
        let intercept_options = InterceptOptions {
            judging: sites.guards_private || !sites.allowed.is_empty(),
            promised: !sites.allowed.is_empty(),
            credentials: proxy_login.is_some()
                || limits
                    .secrets
                    .iter()
                    .any(|(kind, _)| *kind == SecretKind::HttpAuth),
            logins: options.restores_logins(),
            only_hosts,
        };
        Ok(Self {
            sites,
            secrets,
            proxy: options.proxy_url()?,
            proxy_login,
            intercept_options,
        })
    }

    /// For a browser that a person steers, not a model.
    pub(crate) async fn for_a_person(
        start: &Url,
        options: &BrowserOptions,
        env: &Env,
    ) -> Result<Self> {
        Self::new(
            &Limits {
                allow_private: true,
                ..Limits::default()
            },
            start,
            options,
            env,
        )
        .await
    }

    /// The address that a model typed, if it may go there. The error is told to the model.
    pub(crate) async fn destination(&self, typed: &str, current: &str) -> Result<Url, String> {
        let url = sites::destination(typed, current)?;
        self.sites.judge(&url).await.map(|()| url)
    }

    /// Whether a file that the page at `page` shows may be read. The error is told to the model.
    pub(crate) async fn may_fetch(&self, url: &Url, page: &str) -> Result<(), String> {
        match url.scheme() {
            "http" | "https" => self.sites.judge(url).await,
            "blob" | "data" if !page.is_empty() => Ok(()),
            "file" if page.split('#').next() == Some(url.as_str()) => Ok(()),
            scheme => Err(format!("{scheme}: addresses are closed")),
        }
    }

    /// What the model is told of its limits and its secrets, as lines to follow the task.
    pub(crate) fn briefing(&self) -> Vec<(&'static str, Vec<String>)> {
        let sites = self
            .sites
            .allowed
            .iter()
            .map(|rule| rule.patterns().remove(0))
            .collect();
        vec![
            ("Sites you may open", sites),
            (
                "Secrets, which are filled in when you write them in the text of fill or type",
                self.secrets.offers(),
            ),
        ]
    }
}

#[async_trait]
impl RequestInterceptor for Policy {
    fn intercept_options(&self) -> InterceptOptions {
        self.intercept_options.clone()
    }

    async fn judge(&self, url: &str) -> Result<(), String> {
        self.sites
            .judge(&Url::parse(url).map_err(|_| "its address cannot be read")?)
            .await
    }

    fn credentials(&self, url: &str, proxy: bool) -> Option<(String, String)> {
        if proxy {
            self.proxy_login.clone()
        } else {
            self.secrets.http_auth(&Url::parse(url).ok()?)
        }
    }
}
