//! A login as data, and what a run has changed in it.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::browser::{Cookie, CookieKey};

#[derive(Clone, Default, PartialEq)]
pub(crate) struct StorageState {
    pub cookies: BTreeMap<CookieKey, Cookie>,
    pub origins: BTreeMap<String, OriginStorage>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct OriginStorage {
    pub items: BTreeMap<String, String>,
    /// As in Playwright's state files.
    pub databases: Vec<Value>,
}

/// One difference between two states. `was` lets a file tell whether someone else has changed the same thing.
pub(crate) enum Change {
    Cookie {
        key: CookieKey,
        was: Option<String>,
        now: Option<Cookie>,
    },
    Item {
        origin: String,
        name: String,
        was: Option<String>,
        now: Option<String>,
    },
    Databases {
        origin: String,
        was: Vec<Value>,
        now: Vec<Value>,
    },
}

/// The keys whose values differ, with both values.
fn differences<'a, K: Ord, V: PartialEq>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    let keys = old
        .keys()
        .chain(new.keys().filter(|key| !old.contains_key(key)));
    keys.map(|key| (key, old.get(key), new.get(key)))
        .filter(|(_, was, now)| was != now)
}

impl StorageState {
    pub(crate) fn changes_since(&self, old: &Self) -> Vec<Change> {
        let cookies = differences(&old.cookies, &self.cookies);
        let mut changes: Vec<_> = cookies
            .map(|(key, was, now)| Change::Cookie {
                key: key.clone(),
                was: was.map(|was| was.value.clone()),
                now: now.cloned(),
            })
            .collect();
        let none = OriginStorage::default();
        for (origin, was, now) in differences(&old.origins, &self.origins) {
            let was = was.unwrap_or(&none);
            let now = now.unwrap_or(&none);
            let item =
                |(name, was, now): (&String, Option<&String>, Option<&String>)| Change::Item {
                    origin: origin.clone(),
                    name: name.clone(),
                    was: was.cloned(),
                    now: now.cloned(),
                };
            changes.extend(differences(&was.items, &now.items).map(item));
            if was.databases != now.databases {
                changes.push(Change::Databases {
                    origin: origin.clone(),
                    was: was.databases.clone(),
                    now: now.databases.clone(),
                });
            }
        }
        changes
    }

    /// Whether this state has something else than the change started from, so that another run has been at it.
    /// If it has nothing there, only the renewal of a cookie is in conflict: it would undo a logout.
    pub(crate) fn conflicts_with(&self, change: &Change) -> bool {
        match change {
            Change::Cookie { key, was, now } => {
                match self.cookies.get(key).filter(|cookie| !cookie.has_expired()) {
                    Some(here) => Some(&here.value) != was.as_ref(),
                    None => was.is_some() && now.as_ref().map(|now| &now.value) == was.as_ref(),
                }
            }
            Change::Item {
                origin, name, was, ..
            } => self
                .origins
                .get(origin)
                .and_then(|here| here.items.get(name))
                .is_some_and(|here| Some(here) != was.as_ref()),
            Change::Databases { origin, was, .. } => self
                .origins
                .get(origin)
                .is_some_and(|here| !here.databases.is_empty() && here.databases != *was),
        }
    }

    /// Takes in another state, whose values win.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.cookies.extend(other.cookies);
        for (origin, storage) in other.origins {
            let own = self.origins.entry(origin).or_default();
            own.items.extend(storage.items);
            if !storage.databases.is_empty() {
                own.databases = storage.databases;
            }
        }
    }
}
