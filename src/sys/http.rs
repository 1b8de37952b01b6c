//! The HTTP client for our own requests, as opposed to the browser's.

use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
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

pub(crate) fn parse_seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

/// The time that a `Retry-After` header asks for, in seconds or until a date.
pub(crate) fn retry_after(header: &str) -> Option<Duration> {
    parse_seconds(header).or_else(|| {
        let date = httpdate::parse_http_date(header).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}

/// Adds a header that may be a credential. None if HTTP does not allow the name or the value.
pub(crate) fn insert_header(headers: &mut HeaderMap, name: &str, value: &str) -> Option<()> {
    let mut value = HeaderValue::from_str(value.trim()).ok()?;
    value.set_sensitive(true);
    headers.insert(HeaderName::try_from(name.trim()).ok()?, value);
    Some(())
}
