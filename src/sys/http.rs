//! The HTTP client for our own requests, as opposed to the browser's.

use std::time::Duration;

use url::Url;

use crate::types::address::is_loopback;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// A client for a service. One on this machine skips any proxy, and plain HTTP skips loading the
/// certificates.
pub(crate) fn client_for(url: &Url) -> reqwest::ClientBuilder {
    let builder = reqwest::Client::builder()
        .user_agent(concat!("browse-url/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT);
    match (is_loopback(url), url.scheme()) {
        (true, "http") => builder.no_proxy().tls_certs_only([]),
        (true, _) => builder.no_proxy(),
        _ => builder,
    }
}
