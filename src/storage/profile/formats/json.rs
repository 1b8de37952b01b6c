//! The JSON cookie files: of Playwright, of CDP and Puppeteer, of Selenium, and of browser extensions.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use url::Url;

use super::{edit, expiry, tidy, written_expiry};
use crate::browser::{Cookie, SameSite};
use crate::storage::profile::state::{Change, OriginStorage};
use crate::types::text::without_nulls;

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Playwright,
    Cdp,
    Selenium,
    Extension,
}

pub(super) struct Json {
    /// The comment lines that some extensions put first.
    preamble: String,
    root: Value,
    dialect: Dialect,
    site: Option<Url>,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The list in this field, which is made if it is not there.
fn list_in<'a>(object: &'a mut Value, field: &str) -> Option<&'a mut Vec<Value>> {
    let value = object.as_object_mut()?.entry(field).or_insert(Value::Null);
    if value.is_null() {
        *value = json!([]);
    }
    value.as_array_mut()
}

fn origin_of(entry: &Value) -> Option<String> {
    Some(
        Url::parse(entry["origin"].as_str()?)
            .ok()
            .filter(|url| url.scheme().starts_with("http"))?
            .origin()
            .ascii_serialization(),
    )
}

impl Json {
    pub(super) fn parse(text: &str, site: Option<&Url>) -> Result<Self, String> {
        let comments = text
            .split_inclusive('\n')
            .take_while(|line| line.trim().is_empty() || line.trim_start().starts_with("//"));
        let (preamble, rest) = text.split_at(comments.map(str::len).sum());
        let invalid = |why: serde_json::Error| {
            let what = if why.is_eof() {
                "its JSON is cut off"
            } else {
                "its JSON is broken"
            };
            format!(
                "{what} at line {}, column {}",
                why.line() + preamble.lines().count(),
                why.column()
            )
        };
        let root = if rest.is_empty() {
            json!({ "cookies": [], "origins": [] })
        } else {
            serde_json::from_str(rest).map_err(invalid)?
        };
        let entries = list(root.get("cookies").unwrap_or(&root));
        let any = |fields: &[&str]| {
            entries
                .iter()
                .any(|entry| fields.iter().any(|field| entry.get(field).is_some()))
        };
        let is_state = (root["cookies"].is_array()
            || (root["origins"].is_array() && root["cookies"].is_null()))
            && (root["origins"].is_null() || root["origins"].is_array());
        if !is_state && !(root.is_array() && (entries.is_empty() || any(&["value"]))) {
            return Err("its JSON holds no list of cookies".into());
        }
        let dialect = match () {
            () if any(&["expirationDate", "hostOnly", "storeId"]) => Dialect::Extension,
            () if root["origins"].is_array() => Dialect::Playwright,
            () if any(&["size", "priority", "session", "sourceScheme"]) => Dialect::Cdp,
            () if any(&["expires"]) || root.is_object() || entries.is_empty() => {
                Dialect::Playwright
            }
            () => Dialect::Selenium,
        };
        Ok(Self {
            preamble: preamble
                .trim()
                .lines()
                .map(|line| format!("{line}\n"))
                .collect(),
            root,
            dialect,
            site: site.cloned(),
        })
    }

    pub(super) fn cookies(&self) -> Vec<Option<Cookie>> {
        list(self.root.get("cookies").unwrap_or(&self.root))
            .iter()
            .map(|entry| read(entry, self.site.as_ref()))
            .collect()
    }

    pub(super) fn origins(&self) -> BTreeMap<String, OriginStorage> {
        let item = |item: &Value| {
            Some((
                item["name"].as_str()?.to_owned(),
                item["value"].as_str()?.to_owned(),
            ))
        };
        let storage = |entry: &Value| OriginStorage {
            items: list(&entry["localStorage"])
                .iter()
                .filter_map(item)
                .collect(),
            databases: list(&entry["indexedDB"]).into(),
        };
        list(&self.root["origins"])
            .iter()
            .filter_map(|entry| Some((origin_of(entry)?, storage(entry))))
            .collect()
    }

    pub(super) fn apply(&mut self, changes: &[&Change]) -> bool {
        let dialect = self.dialect;
        let site = self.site.as_ref();
        let entries = if self.root.is_array() {
            self.root.as_array_mut()
        } else {
            list_in(&mut self.root, "cookies")
        };
        let fit = entries.is_some_and(|entries| {
            edit(
                entries,
                changes,
                |entry| read(entry, site),
                |cookie, old| write(dialect, cookie, old),
            )
        });
        changes.iter().fold(fit, |fit, change| {
            self.apply_to_storage(change).is_some() && fit
        })
    }

    fn apply_to_storage(&mut self, change: &Change) -> Option<()> {
        let (Change::Item { origin, .. } | Change::Databases { origin, .. }) = change else {
            return Some(());
        };
        let origins =
            (self.dialect == Dialect::Playwright).then(|| list_in(&mut self.root, "origins"))??;
        let at = origins
            .iter()
            .position(|entry| origin_of(entry).as_ref() == Some(origin))
            .unwrap_or_else(|| {
                origins.push(json!({ "origin": origin, "localStorage": [] }));
                origins.len() - 1
            });
        match change {
            Change::Item { name, now, .. } => {
                let items = list_in(&mut origins[at], "localStorage")?;
                items.retain(|item| item["name"] != **name);
                items.extend(
                    now.as_ref()
                        .map(|value| json!({ "name": name, "value": value })),
                );
            }
            Change::Databases { now, .. } => *list_in(&mut origins[at], "indexedDB")? = now.clone(),
            Change::Cookie { .. } => {}
        }
        // Each origin in the file costs a moment at every start.
        if origins[at]
            .as_object()?
            .iter()
            .all(|(field, value)| field == "origin" || *value == json!([]))
        {
            origins.remove(at);
        }
        Some(())
    }

    pub(super) fn render(&self) -> String {
        format!("{}{:#}\n", self.preamble, self.root)
    }
}

fn read(entry: &Value, site: Option<&Url>) -> Option<Cookie> {
    let field = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| entry.get(name).filter(|value| !value.is_null()))
    };
    let text = |name| {
        field(&[name]).and_then(|value| {
            value
                .as_str()
                .map(String::from)
                .or(value.is_number().then(|| value.to_string()))
        })
    };
    let flag = |names| {
        field(names).map(|value| {
            *value == true
                || *value == 1
                || value
                    .as_str()
                    .is_some_and(|word| word.eq_ignore_ascii_case("true"))
        })
    };
    let url = text("url").and_then(|url| Url::parse(&url).ok());
    let secure = flag(&["secure", "isSecure"])
        .unwrap_or(url.as_ref().is_some_and(|url| url.scheme() == "https"));
    let expires = match field(&["expires", "expiry", "expirationDate"])
        .filter(|_| flag(&["session"]) != Some(true))
    {
        Some(Value::String(date)) if !date.is_empty() && date != "Session" => written_expiry(date)?,
        other => other.and_then(Value::as_f64).and_then(expiry),
    };
    let key = &entry["partitionKey"];
    let across = key["hasCrossSiteAncestor"]
        .as_bool()
        .or(entry["_crHasCrossSiteAncestor"].as_bool())
        .unwrap_or(key["sourceOrigin"].is_null());
    let cookie = Cookie {
        name: text("name")?,
        value: text("value")?,
        domain: text("domain")
            .filter(|domain| !domain.is_empty())
            .or_else(|| Some(url.as_ref().or(site)?.host_str()?.into()))?,
        path: text("path").unwrap_or_default(),
        expires,
        http_only: flag(&["httpOnly", "isHttpOnly"]).unwrap_or_default(),
        secure,
        same_site: text("sameSite").and_then(|name| SameSite::named(&name, secure)),
        partition: [key, &key["topLevelSite"], &key["sourceOrigin"]]
            .into_iter()
            .find_map(Value::as_str)
            .filter(|site| !site.is_empty())
            .map(|site| (site.into(), across)),
    };
    tidy(cookie, flag(&["hostOnly"]).map(|only| !only))
}

/// The old entry keeps its other fields, and the way in which it says whose cookie it is.
fn write(dialect: Dialect, cookie: &Cookie, old: Option<&Value>) -> Option<Value> {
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
    let same_site = same_site.map(SameSite::name);
    let mut fields =
        json!({ "value": value, "httpOnly": http_only, "secure": secure, "sameSite": same_site });
    let mut identity = json!({ "name": name, "value": value, "domain": domain, "path": path });
    let (site, across) = partition.clone().unzip();
    let key = site
        .as_ref()
        .map(|site| json!({ "topLevelSite": site, "hasCrossSiteAncestor": across }));
    match dialect {
        Dialect::Playwright => {
            (
                fields["expires"],
                identity["partitionKey"],
                identity["_crHasCrossSiteAncestor"],
            ) = (expires.unwrap_or(-1).into(), json!(site), json!(across))
        }
        Dialect::Cdp => {
            (
                fields["expires"],
                fields["session"],
                identity["partitionKey"],
            ) = (
                expires.unwrap_or(-1).into(),
                expires.is_none().into(),
                json!(key),
            )
        }
        Dialect::Selenium if partition.is_some() => return None,
        Dialect::Selenium => fields["expiry"] = json!(expires),
        Dialect::Extension => {
            fields["expirationDate"] = json!(expires);
            fields["session"] = expires.is_none().into();
            fields["sameSite"] = same_site
                .map_or("unspecified".into(), |name| {
                    name.to_lowercase().replace("none", "no_restriction")
                })
                .into();
            identity["hostOnly"] = (!domain.starts_with('.')).into();
            identity["partitionKey"] = json!(key);
        }
    }
    let mut entry = old.cloned().unwrap_or(without_nulls(identity));
    let all = entry.as_object_mut()?;
    for (field, value) in fields.as_object()? {
        let java = format!("is{}{}", field[..1].to_uppercase(), &field[1..]);
        let field = if all.contains_key(&java) {
            java
        } else {
            field.clone()
        };
        drop(if value.is_null() {
            all.shift_remove(&field)
        } else {
            all.insert(field, value.clone())
        });
    }
    Some(entry)
}
