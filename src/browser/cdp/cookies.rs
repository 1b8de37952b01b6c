//! Cookies as CDP has them.

use serde_json::{Value, json};

use crate::browser::{Cookie, SameSite};
use crate::types::text::without_nulls;

/// None for one that belongs to an opaque partition, which no later run can reach.
pub(super) fn from_json(json: &Value) -> Option<Cookie> {
    if json["partitionKeyOpaque"] == true {
        return None;
    }
    let value = json["value"].as_str()?.into();
    let expires = if json["session"] == true {
        None
    } else {
        json["expires"].as_f64()
    };
    Cookie::from_protocol(json, value, expires, &json["partitionKey"])
}

pub(super) fn to_json(cookie: &Cookie) -> Value {
    let partition_key = cookie.partition.as_ref().map(|(site, cross_site)| {
        json!({
            "topLevelSite": site,
            "hasCrossSiteAncestor": cross_site,
        })
    });
    without_nulls(json!({
        "name": cookie.name,
        "value": cookie.value,
        "domain": cookie.domain,
        "path": cookie.path,
        "expires": cookie.expires,
        "httpOnly": cookie.http_only,
        "secure": cookie.secure,
        "sameSite": cookie.same_site.map(SameSite::name),
        "partitionKey": partition_key,
    }))
}
