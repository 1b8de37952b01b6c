//! Connecting to a Chromium that someone else started: a hosted one, or the user's own.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use url::Url;

use super::connection::Link;
use super::{Cdp, Holding, Settings};
use crate::browser::lease::Lease;
use crate::browser::{Browser, Launch};
use crate::sys::lock;
use crate::sys::os::Scratch;
use crate::types::address;
use crate::types::error::{Error, Result};
use crate::types::text::{with_causes, without_nulls};

const CONNECT_LIMIT: Duration = Duration::from_secs(20);
/// Proxies drop a connection that is silent while a model thinks.
const PING_EVERY: Duration = Duration::from_secs(20);
const LARGEST_MESSAGE: usize = 256 << 20;

#[derive(Clone)]
pub(super) struct Dialer {
    url: Url,
    headers: HeaderMap,
}

type Failure = Box<dyn std::error::Error + Send + Sync>;

impl Dialer {
    fn new(mut url: Url, given: &[(String, String)]) -> Result<Self> {
        let mut headers = HeaderMap::new();
        for (name, value) in address::basic_authorization(&url)
            .map(|value| ("authorization".into(), value))
            .iter()
            .chain(given)
        {
            let header = HeaderName::try_from(name.trim())
                .ok()
                .zip(HeaderValue::try_from(value.trim()).ok());
            let (name, value) = header.ok_or_else(|| {
                Error::Input("a --cdp-header cannot be sent: write it like \"Name: value\"".into())
            })?;
            headers.insert(name, value);
        }
        let _ = (url.set_username(""), url.set_password(None));
        Ok(Self { url, headers })
    }

    /// An HTTP address is asked for its socket, which is then reached the way that the address was.
    async fn socket_url(&self) -> Result<Url, Failure> {
        let mut url = self.url.clone();
        let Some(secure) = url.scheme().strip_prefix("http").map(String::from) else {
            return Ok(url);
        };
        url.set_path(&format!(
            "{}/json/version",
            self.url
                .path()
                .trim_end_matches('/')
                .trim_end_matches("/json/version")
        ));
        let ask = async {
            crate::sys::http::client_for(&url)
                .build()?
                .get(url.clone())
                .headers(self.headers.clone())
                .send()
                .await?
                .error_for_status()?
                .json()
                .await
        };
        let version: Value = ask.await.map_err(reqwest::Error::without_url)?;
        let told = Url::parse(
            version["webSocketDebuggerUrl"]
                .as_str()
                .ok_or("it is not a DevTools endpoint")?,
        )?;
        url.set_path(told.path());
        url.set_query(told.query().or(self.url.query()));
        let _ = url.set_scheme(&format!("ws{secure}"));
        Ok(url)
    }

    pub(super) async fn dial(&self) -> Result<Link, String> {
        let connect = async {
            let mut request = self.socket_url().await?.as_str().into_client_request()?;
            request.headers_mut().extend(self.headers.clone());
            let config = WebSocketConfig::default()
                .max_message_size(Some(LARGEST_MESSAGE))
                .max_frame_size(Some(LARGEST_MESSAGE));
            Ok::<_, Failure>(
                tokio_tungstenite::connect_async_with_config(request, Some(config), true)
                    .await?
                    .0,
            )
        };
        let connected = tokio::time::timeout(CONNECT_LIMIT, connect)
            .await
            .map_err(|_| format!("no answer in {} s", CONNECT_LIMIT.as_secs()))?;
        // Some errors quote the address, whose query may be a key.
        let hide = |why: String| {
            self.url
                .query()
                .filter(|query| !query.is_empty())
                .map_or(why.clone(), |query| why.replace(query, "…"))
        };
        let (mut sink, mut stream) = connected.map_err(|why| hide(with_causes(&*why)))?.split();
        let (outgoing, mut to_send) = mpsc::unbounded_channel::<String>();
        let (received, incoming) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Some(message) = tokio::time::timeout(PING_EVERY, to_send.recv())
                .await
                .map_or(Some(Message::Ping(Default::default())), |text| {
                    text.map(Message::text)
                })
            {
                if sink.send(message).await.is_err() {
                    return;
                }
            }
            let _ = sink.close().await;
        });
        tokio::spawn(async move {
            while let Some(Ok(message)) = stream.next().await {
                if let Message::Text(text) = message
                    && received.send(text.to_string()).is_err()
                {
                    break;
                }
            }
        });
        Ok(Link { outgoing, incoming })
    }
}

/// Works in a tab of our own. With `lease`, the browser is rented and given back at the end.
pub(in crate::browser) async fn attach(
    url: Url,
    lease: Option<Lease>,
    launch: &Launch<'_>,
) -> Result<Cdp> {
    let service = address::service(&url);
    let cannot = |why: String| format!("the browser at {service} cannot be used: {why}");
    let scratch = Scratch::new()?;
    let local = address::is_loopback(&url) && lease.is_none();
    let dialer = Dialer::new(url, &launch.options.cdp_headers)?;
    let link = dialer.dial().await.map_err(|why| {
        Error::Input(cannot(format!(
            "{why}. Check the address, and that the browser is running"
        )))
    })?;
    let proxy = super::launch::proxy(launch).filter(|_| lease.is_none());
    let settings = Settings {
        guest: true,
        local,
        ..Settings::new(launch, scratch.path())
    };
    let browser = Cdp::new(link, settings, Some(dialer));
    *lock(&browser.holding) = Some(Holding {
        process: None,
        lease,
        scratch,
        _seat: None,
    });
    browser
        .enter_as_guest(proxy)
        .await
        .map_err(|why| Error::Browser(cannot(why)))
}

impl Cdp {
    /// Opens our first tab in a browser that others use too. `proxy` comes with the hosts that go around it.
    pub(super) async fn enter_as_guest(
        self,
        proxy: Option<(String, String)>,
    ) -> Result<Self, String> {
        let (proxy, exceptions) = proxy.unzip();
        let options = &self.shared.settings.options;
        let enter = async {
            // The cookies of the user, or of another task, are neither overwritten nor saved.
            if proxy.is_some() || options.keeps_logins() || options.host.is_some() {
                let params =
                    without_nulls(json!({ "proxyServer": proxy, "proxyBypassList": exceptions }));
                let context = self.send("", "Target.createBrowserContext", params).await?;
                lock(&self.shared.registry).context =
                    context["browserContextId"].as_str().map(String::from);
            }
            self.open_tab().await?;
            self.shared.follow_targets().await
        };
        let why = match tokio::time::timeout(CONNECT_LIMIT, enter).await {
            Ok(Ok(())) => return Ok(self),
            Ok(Err(why)) => why.to_string(),
            Err(_) => "it does not answer".into(),
        };
        self.close().await;
        Err(why)
    }
}
