//! One cookie as text: a line of `cookies.txt`, a `Set-Cookie3` line, or a header's pair.
//!
//! Each reader gives None for what is no usable cookie.

use super::cookie::{expiry_in_seconds, normalize, parse_expiry};
use crate::browser::Cookie;

pub(super) const HTTP_ONLY_PREFIX: &str = "#HttpOnly_";
pub(super) const LWP_PREFIX: &str = "Set-Cookie3:";
const NETSCAPE_COLUMNS: usize = 7;

pub(super) fn read_netscape(line: &str) -> Option<Cookie> {
    let line = line.trim_start();
    let http_only = line.starts_with(HTTP_ONLY_PREFIX);
    let line = line.strip_prefix(HTTP_ONLY_PREFIX).unwrap_or(line);
    // Pasting turns tabs into spaces, and editors trim the tab before an empty value.
    let columns: Vec<_> = if line.contains('\t') {
        line.splitn(NETSCAPE_COLUMNS, '\t').collect()
    } else {
        line.split_whitespace().collect()
    };
    let [domain, subdomains, path, secure, expires, name, value @ ..] = columns.as_slice() else {
        return None;
    };
    let flag = |word: &str| word.to_lowercase().parse::<bool>().ok();
    let expires = if expires.is_empty() {
        None
    } else {
        expiry_in_seconds(expires.parse().ok()?)
    };
    let cookie = Cookie {
        name: name.to_string(),
        value: value.join(" ").trim_end().into(),
        domain: domain.to_string(),
        path: path.to_string(),
        expires,
        http_only,
        secure: flag(secure)?,
        ..Cookie::default()
    };
    normalize(cookie, Some(flag(subdomains)?))
}

pub(super) fn write_netscape(cookie: &Cookie) -> String {
    let flag = |value| if value { "TRUE" } else { "FALSE" };
    let columns: [&str; NETSCAPE_COLUMNS] = [
        &cookie.domain,
        flag(cookie.domain.starts_with('.')),
        &cookie.path,
        flag(cookie.secure),
        &cookie.expires.unwrap_or(0).to_string(),
        &cookie.name,
        &cookie.value,
    ];
    let line = columns.join("\t");
    if cookie.http_only {
        format!("{HTTP_ONLY_PREFIX}{line}")
    } else {
        line
    }
}

pub(super) fn read_lwp(line: &str) -> Option<Cookie> {
    let fields = line.strip_prefix(LWP_PREFIX)?.split(';').map(str::trim);
    let mut fields = fields.map(|field| field.split_once('=').unwrap_or((field, "")));
    let (name, value) = fields.next()?;
    let mut cookie = Cookie {
        name: name.into(),
        value: unquote(value),
        ..Cookie::default()
    };
    for (attribute, value) in fields {
        let value = unquote(value);
        match attribute.to_lowercase().as_str() {
            "domain" => cookie.domain = value,
            "path" => cookie.path = value,
            "secure" => cookie.secure = true,
            "httponly" => cookie.http_only = true,
            "expires" => cookie.expires = parse_expiry(&value).ok()?,
            _ => {}
        }
    }
    normalize(cookie, None)
}

pub(super) fn write_lwp(cookie: &Cookie) -> String {
    let mut fields = vec![
        format!("{}={}", cookie.name, quote(&cookie.value)),
        format!("path={}", quote(&cookie.path)),
        format!("domain={}", quote(&cookie.domain)),
        "path_spec".into(),
    ];
    if cookie.secure {
        fields.push("secure".into());
    }
    fields.push(match cookie.expires.map(jiff::Timestamp::from_second) {
        Some(Ok(time)) => format!("expires=\"{}\"", time.strftime("%Y-%m-%d %H:%M:%SZ")),
        Some(Err(_)) | None => "discard".into(),
    });
    if cookie.http_only {
        fields.push("HttpOnly=None".into());
    }
    fields.push("version=0".into());
    format!("{LWP_PREFIX} {}", fields.join("; "))
}

fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

fn unquote(text: &str) -> String {
    let after_quote = text.strip_prefix('"');
    match after_quote.and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.replace("\\\"", "\"").replace("\\\\", "\\"),
        None => text.into(),
    }
}

pub(super) fn read_pair(pair: &str, host: &str) -> Option<Cookie> {
    let (name, value) = pair.split_once('=')?;
    let cookie = Cookie {
        name: name.trim().into(),
        value: value.trim().into(),
        domain: host.into(),
        secure: name.starts_with("__Secure-") || name.starts_with("__Host-"),
        ..Cookie::default()
    };
    normalize(cookie, None)
}

/// None unless the cookie is for all of this host, since a pair cannot say otherwise.
pub(super) fn write_pair(cookie: &Cookie, host: &str) -> Option<String> {
    let is_for_host = cookie.domain == host && cookie.path == "/";
    is_for_host.then(|| format!("{}={}", cookie.name, cookie.value))
}
