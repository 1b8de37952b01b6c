//! The two ways in which CDP's messages travel: over a pair of pipes, and over a WebSocket.

use std::time::Duration;

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use reqwest::StatusCode;
use reqwest::header::{AUTHORIZATION, HeaderMap};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, client_async_tls_with_config};
use url::Url;

use crate::browser::running;
use crate::sys::http::{client_for, insert_header};
use crate::sys::tunnel::{self, AnyError};
use crate::types::address;
use crate::types::error::{Error, Result};
use crate::types::text::with_causes;

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// An everyday browser asks its user whether to allow the connection.
const CONSENT_TIMEOUT: Duration = Duration::from_secs(120);
/// Proxies drop a connection that is silent while a model thinks.
const PING_INTERVAL: Duration = Duration::from_secs(20);
const MAX_MESSAGE_BYTES: usize = 256 << 20;
const PIPE_BUFFER_BYTES: usize = 1 << 16;

type WebSocket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// Messages to and from the browser. The incoming side closes when the connection is lost.
pub(super) struct Transport {
    pub outgoing: UnboundedSender<String>,
    pub incoming: UnboundedReceiver<String>,
}

impl Transport {
    /// Each message ends with a zero byte.
    pub(super) fn over_pipes(
        to_browser: impl AsyncWrite + Send + 'static,
        from_browser: impl AsyncRead + Send + 'static,
    ) -> Self {
        let (outgoing, to_send) = unbounded_channel();
        let (received, incoming) = unbounded_channel();
        tokio::spawn(write_pipe(Box::pin(to_browser), to_send));
        tokio::spawn(read_pipe(Box::pin(from_browser), received));
        Self { outgoing, incoming }
    }

    fn over_websocket(socket: WebSocket) -> Self {
        let (sink, stream) = socket.split();
        let (outgoing, to_send) = unbounded_channel();
        let (received, incoming) = unbounded_channel();
        tokio::spawn(write_websocket(sink, to_send));
        tokio::spawn(read_websocket(stream, received));
        Self { outgoing, incoming }
    }
}

async fn write_pipe(mut pipe: impl AsyncWrite + Unpin, mut to_send: UnboundedReceiver<String>) {
    while let Some(mut message) = to_send.recv().await {
        message.push('\0');
        let written = pipe.write_all(message.as_bytes()).await;
        let flushed = pipe.flush().await;
        if written.is_err() || flushed.is_err() {
            break;
        }
    }
}

async fn read_pipe(pipe: impl AsyncRead + Unpin, received: UnboundedSender<String>) {
    let mut messages = BufReader::with_capacity(PIPE_BUFFER_BYTES, pipe).split(0);
    while let Ok(Some(bytes)) = messages.next_segment().await {
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        if received.send(text).is_err() {
            break;
        }
    }
}

async fn write_websocket(
    mut sink: SplitSink<WebSocket, Message>,
    mut to_send: UnboundedReceiver<String>,
) {
    loop {
        let message = match tokio::time::timeout(PING_INTERVAL, to_send.recv()).await {
            Ok(Some(text)) => Message::text(text),
            Ok(None) => break,
            Err(_idle) => Message::Ping(Default::default()),
        };
        if sink.send(message).await.is_err() {
            return;
        }
    }
    let _ = sink.close().await;
}

async fn read_websocket(mut stream: SplitStream<WebSocket>, received: UnboundedSender<String>) {
    while let Some(Ok(message)) = stream.next().await {
        if let Message::Text(text) = message
            && received.send(text.to_string()).is_err()
        {
            break;
        }
    }
}

/// Opens WebSockets to a DevTools endpoint.
#[derive(Clone)]
pub(super) struct Dialer {
    url: Url,
    headers: HeaderMap,
}

impl Dialer {
    /// A user and a password in `url` are sent as a header.
    pub(super) fn new(mut url: Url, given_headers: &[(String, String)]) -> Result<Self> {
        let mut headers = HeaderMap::new();
        let login =
            address::basic_authorization(&url).map(|login| (AUTHORIZATION.to_string(), login));
        for (name, value) in login.iter().chain(given_headers) {
            insert_header(&mut headers, name, value).ok_or_else(|| {
                Error::Input("a --cdp-header cannot be sent: write it like \"Name: value\"".into())
            })?;
        }
        let _ = url.set_username("");
        let _ = url.set_password(None);
        Ok(Self { url, headers })
    }

    /// The error says why not, without the address's query.
    pub(super) async fn dial(&self) -> Result<Transport, String> {
        let url = self.within(CONNECT_TIMEOUT, self.socket_url()).await?;
        let is_users_own = running::advertised_sockets().contains(&url);
        let patience = if is_users_own {
            CONSENT_TIMEOUT
        } else {
            CONNECT_TIMEOUT
        };
        let socket = self.within(patience, self.connect(&url)).await?;
        Ok(Transport::over_websocket(socket))
    }

    async fn within<T>(
        &self,
        patience: Duration,
        work: impl Future<Output = Result<T, AnyError>>,
    ) -> Result<T, String> {
        match tokio::time::timeout(patience, work).await {
            Ok(done) => done.map_err(|why| self.redact_query(with_causes(&*why))),
            Err(_) => Err(format!("no answer in {} s", patience.as_secs())),
        }
    }

    async fn connect(&self, url: &Url) -> Result<WebSocket, AnyError> {
        let mut request = url.as_str().into_client_request()?;
        request.headers_mut().extend(self.headers.clone());
        let config = WebSocketConfig::default()
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        let stream = tunnel::connect(url).await?;
        let (socket, _) = client_async_tls_with_config(request, stream, Some(config), None).await?;
        Ok(socket)
    }

    /// An HTTP address is asked for its socket, which is then reached the way that the address was.
    async fn socket_url(&self) -> Result<Url, AnyError> {
        let mut url = self.url.clone();
        let scheme = match self.url.scheme() {
            "http" => "ws",
            "https" => "wss",
            _ => return Ok(url),
        };
        let version = match self.version().await {
            // A browser whose debugging was turned on at chrome://inspect has no HTTP API.
            Err(why)
                if why.status() == Some(StatusCode::NOT_FOUND) && address::is_loopback(&url) =>
            {
                let mut sockets = running::advertised_sockets().into_iter();
                let same_port = sockets.find(|socket| socket.port() == url.port());
                return same_port.ok_or_else(|| why.without_url().into());
            }
            answer => answer.map_err(reqwest::Error::without_url)?,
        };
        let advertised = version["webSocketDebuggerUrl"]
            .as_str()
            .ok_or("it is not a DevTools endpoint")?;
        let advertised = Url::parse(advertised)?;
        url.set_path(advertised.path());
        url.set_query(advertised.query().or(self.url.query()));
        let _ = url.set_scheme(scheme);
        Ok(url)
    }

    async fn version(&self) -> reqwest::Result<Value> {
        let prefix = self.url.path().trim_end_matches('/');
        let prefix = prefix.trim_end_matches("/json/version");
        let mut url = self.url.clone();
        url.set_path(&format!("{prefix}/json/version"));
        let client = client_for(&url).build()?;
        let response = client.get(url).headers(self.headers.clone()).send().await?;
        response.error_for_status()?.json().await
    }

    /// Some errors quote the address, whose query may be a key.
    fn redact_query(&self, message: String) -> String {
        match self.url.query() {
            Some(query) if !query.is_empty() => message.replace(query, "…"),
            _ => message,
        }
    }
}
