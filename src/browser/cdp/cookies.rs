//! Cookies as CDP has them.

use serde_json::{Value, json};

use crate::browser::{Cookie, SameSite};

/// None for one that belongs to an opaque partition, which no later run can reach.
pub(super) fn cookie_from(json: &Value) -> Option<Cookie> {
    let expires = json["expires"].as_f64().filter(|_| json["session"] != true);
    Cookie::reported(
        json,
        json["value"].as_str()?.into(),
        expires,
        &json["partitionKey"],
    )
    .filter(|_| json["partitionKeyOpaque"] != true)
}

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
    let partition = partition
        .as_ref()
        .map(|(site, across)| json!({ "topLevelSite": site, "hasCrossSiteAncestor": across }));
    crate::types::text::without_nulls(json!({
        "name": name, "value": value, "domain": domain, "path": path, "expires": expires, "httpOnly": http_only, "secure": secure,
        "sameSite": same_site.map(SameSite::name), "partitionKey": partition,
    }))
}
