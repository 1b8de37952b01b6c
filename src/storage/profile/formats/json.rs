//! The JSON cookie files: of Playwright, of CDP and Puppeteer, of Selenium, and of extensions.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use url::Url;

use super::ParseError;
use super::cookie::apply_to_entries;
use super::json_cookie::{self, Dialect};
use crate::browser::Cookie;
use crate::storage::profile::state::{Change, OriginStorage};

pub(super) struct JsonFile {
    /// The comment lines that some extensions put first.
    preamble: String,
    /// A list of cookies, or an object with `cookies` and `origins`.
    root: Value,
    dialect: Dialect,
    site: Option<Url>,
}

impl JsonFile {
    pub(super) fn parse(text: &str, site: Option<&Url>) -> Result<Self, ParseError> {
        let (preamble, body) = split_preamble(text);
        let root = if body.is_empty() {
            json!({ "cookies": [], "origins": [] })
        } else {
            serde_json::from_str(body).map_err(|why| syntax_error(&why, preamble))?
        };
        if !is_storage_state(&root) && !is_cookie_list(&root) {
            return Err(ParseError::NoCookieList);
        }
        let comments = preamble.trim().lines();
        Ok(Self {
            preamble: comments.map(|line| format!("{line}\n")).collect(),
            dialect: detect_dialect(&root),
            root,
            site: site.cloned(),
        })
    }

    /// None for each entry that is no usable cookie.
    pub(super) fn cookies(&self) -> Vec<Option<Cookie>> {
        cookie_entries(&self.root)
            .iter()
            .map(|entry| json_cookie::read(entry, self.site.as_ref()))
            .collect()
    }

    pub(super) fn origins(&self) -> BTreeMap<String, OriginStorage> {
        list(&self.root["origins"])
            .iter()
            .filter_map(|entry| Some((origin_of(entry)?, storage_of(entry))))
            .collect()
    }

    pub(super) fn apply(&mut self, changes: &[&Change]) -> bool {
        let mut all_fit = self.apply_to_cookies(changes);
        for change in changes {
            all_fit &= self.apply_to_storage(change).is_some();
        }
        all_fit
    }

    fn apply_to_cookies(&mut self, changes: &[&Change]) -> bool {
        let entries = if self.root.is_array() {
            self.root.as_array_mut()
        } else {
            list_or_insert(&mut self.root, "cookies")
        };
        let Some(entries) = entries else {
            return false;
        };
        apply_to_entries(
            entries,
            changes,
            |entry| json_cookie::read(entry, self.site.as_ref()),
            |cookie, old| json_cookie::write(self.dialect, cookie, old),
        )
    }

    /// None if the file has no place for the change.
    fn apply_to_storage(&mut self, change: &Change) -> Option<()> {
        match change {
            Change::Cookie { .. } => Some(()),
            Change::LocalStorage {
                origin, name, new, ..
            } => self.edit_origin(origin, "localStorage", |items| {
                items.retain(|item| item["name"] != **name);
                if let Some(value) = new {
                    items.push(json!({ "name": name, "value": value }));
                }
            }),
            Change::IndexedDb { origin, new, .. } => {
                self.edit_origin(origin, "indexedDB", |databases| databases.clone_from(new))
            }
        }
    }

    /// Edits a list in the entry of an origin. None if the file has no place for that.
    fn edit_origin(
        &mut self,
        origin: &str,
        field: &str,
        edit: impl FnOnce(&mut Vec<Value>),
    ) -> Option<()> {
        if self.dialect != Dialect::Playwright {
            return None;
        }
        let origins = list_or_insert(&mut self.root, "origins")?;
        let index = origins
            .iter()
            .position(|entry| origin_of(entry).as_deref() == Some(origin))
            .unwrap_or(origins.len());
        if index == origins.len() {
            origins.push(json!({ "origin": origin, "localStorage": [] }));
        }
        edit(list_or_insert(&mut origins[index], field)?);
        // Each origin in the file costs a moment at every start.
        let mut fields = origins[index].as_object()?.iter();
        if fields.all(|(field, value)| field == "origin" || *value == json!([])) {
            origins.remove(index);
        }
        Some(())
    }

    pub(super) fn render(&self) -> String {
        format!("{}{:#}\n", self.preamble, self.root)
    }
}

fn split_preamble(text: &str) -> (&str, &str) {
    let length = text
        .split_inclusive('\n')
        .take_while(|line| line.trim().is_empty() || line.trim_start().starts_with("//"))
        .map(str::len)
        .sum();
    text.split_at(length)
}

fn syntax_error(why: &serde_json::Error, preamble: &str) -> ParseError {
    let line = why.line() + preamble.lines().count();
    let column = why.column();
    if why.is_eof() {
        ParseError::TruncatedJson { line, column }
    } else {
        ParseError::InvalidJson { line, column }
    }
}

fn is_storage_state(root: &Value) -> bool {
    matches!(
        (&root["cookies"], &root["origins"]),
        (Value::Array(_), Value::Array(_) | Value::Null) | (Value::Null, Value::Array(_))
    )
}

fn is_cookie_list(root: &Value) -> bool {
    root.as_array()
        .is_some_and(|entries| entries.is_empty() || any_has_field(entries, &["value"]))
}

fn detect_dialect(root: &Value) -> Dialect {
    let entries = cookie_entries(root);
    if any_has_field(entries, &["expirationDate", "hostOnly", "storeId"]) {
        Dialect::Extension
    } else if root["origins"].is_array() {
        Dialect::Playwright
    } else if any_has_field(entries, &["size", "priority", "session", "sourceScheme"]) {
        Dialect::Cdp
    } else if any_has_field(entries, &["expires"]) || root.is_object() || entries.is_empty() {
        Dialect::Playwright
    } else {
        Dialect::Selenium
    }
}

fn any_has_field(entries: &[Value], fields: &[&str]) -> bool {
    let has_one = |entry: &Value| fields.iter().any(|field| entry.get(field).is_some());
    entries.iter().any(has_one)
}

fn cookie_entries(root: &Value) -> &[Value] {
    list(root.get("cookies").unwrap_or(root))
}

fn origin_of(entry: &Value) -> Option<String> {
    let url = Url::parse(entry["origin"].as_str()?).ok()?;
    let is_web = url.scheme().starts_with("http");
    is_web.then(|| url.origin().ascii_serialization())
}

fn storage_of(entry: &Value) -> OriginStorage {
    let name_and_value = |item: &Value| {
        let name = item["name"].as_str()?;
        let value = item["value"].as_str()?;
        Some((name.to_owned(), value.to_owned()))
    };
    let items = list(&entry["localStorage"]);
    OriginStorage {
        local_storage: items.iter().filter_map(name_and_value).collect(),
        indexed_db: list(&entry["indexedDB"]).into(),
    }
}

/// Empty for anything but a list.
fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The list in this field, which is made if it is not there.
fn list_or_insert<'a>(object: &'a mut Value, field: &str) -> Option<&'a mut Vec<Value>> {
    let value = object.as_object_mut()?.entry(field).or_insert(Value::Null);
    if value.is_null() {
        *value = json!([]);
    }
    value.as_array_mut()
}
