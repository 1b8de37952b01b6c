//! One cookie as a JSON object. Any tool's spelling is read, and the file's own is written.

use serde_json::{Value, json};
use url::Url;

use super::cookie::{InvalidExpiry, expiry_in_seconds, normalize, parse_expiry};
use crate::browser::{Cookie, SameSite};
use crate::types::text::without_nulls;

/// What Playwright and CDP give as the expiry of a session cookie.
const SESSION_EXPIRY: i64 = -1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Playwright,
    /// Puppeteer's too.
    Cdp,
    Selenium,
    /// That of `chrome.cookies`, which browser extensions export.
    Extension,
}

/// None if the entry is no usable cookie. `site` owns one that names no domain.
pub(super) fn read(entry: &Value, site: Option<&Url>) -> Option<Cookie> {
    let url = text(entry, "url").and_then(|url| Url::parse(&url).ok());
    let is_https = url.as_ref().is_some_and(|url| url.scheme() == "https");
    let secure = flag(entry, &["secure", "isSecure"]).unwrap_or(is_https);
    let domain = match text(entry, "domain") {
        Some(domain) if !domain.is_empty() => domain,
        _ => url.as_ref().or(site)?.host_str()?.into(),
    };
    let cookie = Cookie {
        name: text(entry, "name")?,
        value: text(entry, "value")?,
        domain,
        path: text(entry, "path").unwrap_or_default(),
        expires: expiry(entry).ok()?,
        http_only: flag(entry, &["httpOnly", "isHttpOnly"]).unwrap_or_default(),
        secure,
        same_site: text(entry, "sameSite").and_then(|name| SameSite::named(&name, secure)),
        partition: partition(entry),
    };
    let include_subdomains = flag(entry, &["hostOnly"]).map(|host_only| !host_only);
    normalize(cookie, include_subdomains)
}

/// The first of these fields that is there and not null.
fn field<'a>(entry: &'a Value, names: &[&str]) -> Option<&'a Value> {
    let mut values = names.iter().filter_map(|name| entry.get(name));
    values.find(|value| !value.is_null())
}

fn text(entry: &Value, name: &str) -> Option<String> {
    match entry.get(name)? {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn flag(entry: &Value, names: &[&str]) -> Option<bool> {
    Some(match field(entry, names)? {
        Value::Bool(flag) => *flag,
        Value::String(word) => word.eq_ignore_ascii_case("true"),
        other => *other == 1,
    })
}

fn expiry(entry: &Value) -> Result<Option<i64>, InvalidExpiry> {
    if flag(entry, &["session"]) == Some(true) {
        return Ok(None);
    }
    match field(entry, &["expires", "expiry", "expirationDate"]) {
        Some(Value::String(date)) if !date.is_empty() && date != "Session" => parse_expiry(date),
        other => Ok(other.and_then(Value::as_f64).and_then(expiry_in_seconds)),
    }
}

fn partition(entry: &Value) -> Option<(String, bool)> {
    let key = &entry["partitionKey"];
    let top_level_site = [key, &key["topLevelSite"], &key["sourceOrigin"]]
        .into_iter()
        .find_map(Value::as_str)
        .filter(|site| !site.is_empty())?;
    let has_cross_site_ancestor = key["hasCrossSiteAncestor"]
        .as_bool()
        .or(entry["_crHasCrossSiteAncestor"].as_bool())
        .unwrap_or(key["sourceOrigin"].is_null());
    Some((top_level_site.into(), has_cross_site_ancestor))
}

/// None if the dialect cannot express the cookie.
///
/// An old entry keeps its other fields, and the way in which it says whose cookie it is.
pub(super) fn write(dialect: Dialect, cookie: &Cookie, old: Option<&Value>) -> Option<Value> {
    if dialect == Dialect::Selenium && cookie.partition.is_some() {
        return None;
    }
    let mut entry = old.cloned().unwrap_or_else(|| new_entry(dialect, cookie));
    let fields = entry.as_object_mut()?;
    for (name, value) in changing_fields(dialect, cookie).as_object()? {
        // Selenium for Java writes `isSecure` and `isHttpOnly`.
        let java_name = format!("is{}{}", name[..1].to_uppercase(), &name[1..]);
        let name = if fields.contains_key(&java_name) {
            java_name
        } else {
            name.clone()
        };
        if value.is_null() {
            fields.shift_remove(&name);
        } else {
            fields.insert(name, value.clone());
        }
    }
    Some(entry)
}

/// The fields that say which cookie it is, with the value in its usual place.
fn new_entry(dialect: Dialect, cookie: &Cookie) -> Value {
    let mut entry = json!({
        "name": cookie.name,
        "value": cookie.value,
        "domain": cookie.domain,
        "path": cookie.path,
    });
    let (site, cross_site) = cookie.partition.clone().unzip();
    let partition_key = site
        .as_ref()
        .map(|site| json!({ "topLevelSite": site, "hasCrossSiteAncestor": cross_site }));
    match dialect {
        Dialect::Playwright => {
            entry["partitionKey"] = json!(site);
            entry["_crHasCrossSiteAncestor"] = json!(cross_site);
        }
        Dialect::Cdp => entry["partitionKey"] = json!(partition_key),
        Dialect::Selenium => {}
        Dialect::Extension => {
            entry["hostOnly"] = json!(!cookie.domain.starts_with('.'));
            entry["partitionKey"] = json!(partition_key);
        }
    }
    without_nulls(entry)
}

/// The fields that every write sets. A null one is to be removed.
fn changing_fields(dialect: Dialect, cookie: &Cookie) -> Value {
    let mut fields = json!({
        "value": cookie.value,
        "httpOnly": cookie.http_only,
        "secure": cookie.secure,
        "sameSite": cookie.same_site.map(SameSite::name),
    });
    let expires = cookie.expires;
    match dialect {
        Dialect::Playwright => fields["expires"] = json!(expires.unwrap_or(SESSION_EXPIRY)),
        Dialect::Cdp => {
            fields["expires"] = json!(expires.unwrap_or(SESSION_EXPIRY));
            fields["session"] = json!(expires.is_none());
        }
        Dialect::Selenium => fields["expiry"] = json!(expires),
        Dialect::Extension => {
            fields["expirationDate"] = json!(expires);
            fields["session"] = json!(expires.is_none());
            fields["sameSite"] = json!(match cookie.same_site {
                Some(SameSite::Strict) => "strict",
                Some(SameSite::Lax) => "lax",
                Some(SameSite::None) => "no_restriction",
                None => "unspecified",
            });
        }
    }
    fields
}
