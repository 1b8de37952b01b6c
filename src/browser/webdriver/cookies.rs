//! Cookies as BiDi has them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::browser::Cookie;

pub(super) fn cookie_from(json: &Value) -> Option<Cookie> {
    let value = json["value"]["value"].as_str()?;
    let value = if json["value"]["type"] == "base64" {
        String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok()?
    } else {
        value.into()
    };
    Cookie::reported(
        json,
        value,
        json["expiry"].as_f64(),
        &json["goog:partitionKey"],
    )
}

/// The parameters of `storage.setCookie`.
pub(super) fn cookie_to(cookie: &Cookie) -> Value {
    let Cookie {
        name,
        value,
        domain,
        path,
        expires,
        http_only,
        secure,
        same_site,
        partition,
    } = cookie;
    let cookie = crate::types::text::without_nulls(json!({
        "name": name, "value": { "type": "string", "value": value }, "domain": domain, "path": path, "expiry": expires,
        "httpOnly": http_only, "secure": secure, "sameSite": same_site.map(|site| site.name().to_lowercase()),
    }));
    let partition = partition
        .as_ref()
        .map(|(site, _)| json!({ "type": "storageKey", "sourceOrigin": site }));
    crate::types::text::without_nulls(json!({ "cookie": cookie, "partition": partition }))
}
