//! A TCP connection that goes the way that our HTTP requests do: through the system's proxy.

use http::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::Matcher;
use tokio::net::TcpStream;
use tower_service::Service;
use url::Url;

use crate::types::address::is_loopback;

pub(crate) type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// To the host of a `ws` or `wss` address. One on this machine skips any proxy. The caller sets the
/// deadline.
pub(crate) async fn connect(socket: &Url) -> Result<TcpStream, AnyError> {
    let scheme = if socket.scheme() == "wss" {
        "https"
    } else {
        "http"
    };
    let host = socket.host_str().ok_or("it names no host")?;
    let port = socket.port_or_known_default().ok_or("it names no port")?;
    let target: Uri = format!("{scheme}://{host}:{port}").parse()?;

    let mut direct = HttpConnector::new();
    direct.enforce_http(false);
    direct.set_nodelay(true);
    let proxy = Matcher::from_system().intercept(&target);
    let Some(proxy) = proxy.filter(|_| !is_loopback(socket)) else {
        return Ok(direct.call(target).await?.into_inner());
    };
    if proxy.uri().scheme_str() != Some("http") {
        return Err("only an http:// proxy can carry it; change the proxy, or set NO_PROXY".into());
    }
    let mut tunnel = Tunnel::new(proxy.uri().clone(), direct);
    if let Some(login) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(login.clone());
    }
    Ok(tunnel.call(target).await?.into_inner())
}
