//! Web addresses as people and models type them, and as they may be shown.

use base64::prelude::{BASE64_STANDARD, Engine};
use url::{Host, Url};

use crate::types::error::Error;

/// Why a text is no address that can be browsed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum AddressError {
    #[error("it is not a web address ({0})")]
    Malformed(#[from] url::ParseError),
    #[error("it is a path, not a web address")]
    Path,
    #[error("{0}: is not a kind of address that can be browsed")]
    Scheme(String),
}

/// Parses an address that may lack its scheme. This machine and hosts with a port get `http`,
/// others `https`.
pub(crate) fn parse(typed: &str) -> Result<Url, AddressError> {
    let typed = typed.trim();
    if has_scheme(typed) {
        return Ok(Url::parse(typed)?);
    }
    if typed.starts_with(['/', '.']) {
        return Err(AddressError::Path);
    }
    let plain = Url::parse(&format!("http://{typed}"))?;
    let has_public_name = matches!(plain.host(), Some(Host::Domain(name)) if name.contains('.'));
    let has_plain_port = plain.port().is_some_and(|port| port != 443 && port != 8443);
    if is_loopback(&plain) || !has_public_name || has_plain_port {
        return Ok(plain);
    }
    Ok(Url::parse(&format!("https://{typed}"))?)
}

/// `localhost:3000` has none, though it would parse as if it did.
fn has_scheme(typed: &str) -> bool {
    let Some((scheme, rest)) = typed.split_once(':') else {
        return false;
    };
    let is_name = !scheme.is_empty()
        && scheme
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "+-".contains(c));
    let port = rest.split(['/', '?', '#']).next().unwrap_or_default();
    is_name && port.parse::<u16>().is_err()
}

/// The address at which a user starts the browser.
pub(crate) fn start(typed: &str) -> Result<Url, Error> {
    let web = |url: Url| match url.scheme() {
        "http" | "https" | "file" => Ok(url),
        _ if url.as_str() == "about:blank" => Ok(url),
        scheme => Err(AddressError::Scheme(scheme.into())),
    };
    parse(typed).and_then(web).map_err(|why| {
        Error::Input(format!(
            "the start URL cannot be used: {why}. Write it like https://example.com"
        ))
    })
}

/// Whether the address names this machine.
pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
        }
        Some(Host::Ipv4(ip)) => ip.is_loopback() || ip.is_unspecified(),
        Some(Host::Ipv6(ip)) => ip.to_canonical().is_loopback() || ip.is_unspecified(),
        None => false,
    }
}

/// A service's address for messages: without the user, password, path and query, any of which may
/// be a credential.
pub(crate) fn service(url: &Url) -> String {
    let port = url
        .port()
        .map(|port| format!(":{port}"))
        .unwrap_or_default();
    format!(
        "{}://{}{port}",
        url.scheme(),
        url.host_str().unwrap_or_default()
    )
}

/// A page's address without the user and password in it.
pub(crate) fn without_login(address: &str) -> String {
    match Url::parse(address) {
        Ok(mut url) if url.password().is_some() || !url.username().is_empty() => {
            // These fail only for an address that cannot have a login.
            let _ = url.set_password(None);
            let _ = url.set_username("");
            url.into()
        }
        _ => address.to_owned(),
    }
}

/// A page's address for a log: without its query and fragment, into which a form may have put a
/// password.
pub(crate) fn without_query(address: &str) -> &str {
    address.split(['?', '#']).next().unwrap_or_default()
}

/// The user and the password in an address.
pub(crate) fn login(url: &Url) -> Option<(String, String)> {
    let plain = |text| {
        percent_encoding::percent_decode_str(text)
            .decode_utf8_lossy()
            .into_owned()
    };
    (!url.username().is_empty() || url.password().is_some()).then(|| {
        (
            plain(url.username()),
            plain(url.password().unwrap_or_default()),
        )
    })
}

/// The same as the value of an `Authorization` header.
pub(crate) fn basic_authorization(url: &Url) -> Option<String> {
    login(url).map(|(user, password)| {
        format!(
            "Basic {}",
            BASE64_STANDARD.encode(format!("{user}:{password}"))
        )
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn supplies_the_scheme() {
        for (typed, meant) in [
            ("example.com/a?b=c:d", "https://example.com/a?b=c:d"),
            (" localhost:8080/x ", "http://localhost:8080/x"),
            ("127.0.0.1:3000", "http://127.0.0.1:3000/"),
            ("[::1]:3000", "http://[::1]:3000/"),
            ("example.com:8443", "https://example.com:8443/"),
            ("HTTP://Example.com", "http://example.com/"),
            ("about:blank", "about:blank"),
        ] {
            assert_eq!(super::parse(typed).unwrap().as_str(), meant);
        }
        for nonsense in ["", "two words", "http://", "/etc/passwd"] {
            assert!(super::parse(nonsense).is_err(), "{nonsense}");
        }
    }
}
