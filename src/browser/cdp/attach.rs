//! Connecting to a Chromium that someone else started: a hosted one, or the user's own.
//!
//! As a guest there, we work only in tabs that we open, and close them when we leave.

use serde_json::json;
use url::Url;

use super::launch::Proxy;
use super::transport::{CONNECT_TIMEOUT, Dialer};
use super::{Cdp, Resources, Settings};
use crate::browser::lease::Lease;
use crate::browser::{Browser, BrowserError, Launch};
use crate::sys::lock;
use crate::sys::os::Scratch;
use crate::types::address;
use crate::types::error::{Error, Result};
use crate::types::text::without_nulls;

/// Works in a tab of our own. With `lease`, the browser is rented and given back at the end.
pub(in crate::browser) async fn attach(
    url: Url,
    lease: Option<Lease>,
    launch: &Launch<'_>,
) -> Result<Cdp> {
    let service = address::service(&url);
    tracing::info!(service, backend = "cdp", "connecting to browser");
    let unusable = format!("the browser at {service} cannot be used");
    let scratch = Scratch::new()?;
    let is_rented = lease.is_some();
    let is_local = address::is_loopback(&url) && !is_rented;
    let dialer = Dialer::new(url, &launch.options.cdp_headers)?;
    let transport = dialer.dial().await.map_err(|why| {
        Error::Input(format!(
            "{unusable}: {why}. Check the address, and that the browser is running"
        ))
    })?;
    // A rented browser was given the proxy when it was asked for.
    let proxy = if is_rented { None } else { Proxy::of(launch) };
    let settings = Settings {
        is_guest: true,
        is_local,
        ..Settings::new(launch, scratch.path())
    };
    let browser = Cdp::new(transport, settings, Some(dialer));
    browser.hold(Resources {
        process: None,
        lease,
        scratch,
        _host_session: None,
    });
    browser
        .enter_as_guest(proxy)
        .await
        .map_err(|why| Error::Browser(format!("{unusable}: {why}")))
}

/// Why we got no tab in a browser that others use too.
#[derive(Debug, thiserror::Error)]
pub(super) enum EnterError {
    #[error(transparent)]
    Browser(BrowserError),
    #[error("it does not answer")]
    Timeout,
}

impl Cdp {
    /// Opens our first tab in a browser that others use too, and lets go of it if that fails.
    pub(super) async fn enter_as_guest(self, proxy: Option<Proxy>) -> Result<Self, EnterError> {
        let error = match tokio::time::timeout(CONNECT_TIMEOUT, self.open_first_tab(proxy)).await {
            Ok(Ok(())) => return Ok(self),
            Ok(Err(error)) => EnterError::Browser(error),
            Err(_) => EnterError::Timeout,
        };
        self.close().await;
        Err(error)
    }

    async fn open_first_tab(&self, proxy: Option<Proxy>) -> Result<(), BrowserError> {
        let options = &self.shared.settings.options;
        // The cookies of the user, or of another task, are neither overwritten nor saved.
        if proxy.is_some() || options.keeps_logins() || (options.host.is_some() && !options.attach)
        {
            self.create_browser_context(proxy.as_ref()).await?;
        }
        self.open_tab().await?;
        self.shared.follow_targets().await
    }

    async fn create_browser_context(&self, proxy: Option<&Proxy>) -> Result<(), BrowserError> {
        let params = without_nulls(json!({
            "proxyServer": proxy.map(|proxy| &proxy.server),
            "proxyBypassList": proxy.map(|proxy| &proxy.bypass_list),
        }));
        let reply = self
            .send_to_browser("Target.createBrowserContext", params)
            .await?;
        let id = reply["browserContextId"].as_str().map(String::from);
        lock(&self.shared.registry).browser_context = id;
        Ok(())
    }
}
