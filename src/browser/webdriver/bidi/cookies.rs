//! Cookies as BiDi has them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::browser::Cookie;
use crate::types::text::without_nulls;

pub(super) fn from_json(json: &Value) -> Option<Cookie> {
    let value = bytes_value(&json["value"])?;
    let expires = json["expiry"].as_f64();
    Cookie::from_protocol(json, value, expires, &json["goog:partitionKey"])
}

/// The text of a `network.BytesValue`, if it is text.
fn bytes_value(json: &Value) -> Option<String> {
    let value = json["value"].as_str()?;
    if json["type"] != "base64" {
        return Some(value.into());
    }
    let bytes = BASE64_STANDARD.decode(value).ok()?;
    String::from_utf8(bytes).ok()
}

/// The parameters of `storage.setCookie`.
pub(super) fn set_cookie_params(cookie: &Cookie) -> Value {
    let fields = without_nulls(json!({
        "name": cookie.name,
        "value": { "type": "string", "value": cookie.value },
        "domain": cookie.domain,
        "path": cookie.path,
        "expiry": cookie.expires,
        "httpOnly": cookie.http_only,
        "secure": cookie.secure,
        "sameSite": cookie.same_site.map(|same_site| same_site.name().to_lowercase()),
    }));
    let mut params = json!({ "cookie": fields });
    if let Some((site, _)) = &cookie.partition {
        params["partition"] = json!({ "type": "storageKey", "sourceOrigin": site });
    }
    params
}
