//! A login as data, and what a run has changed in it.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::browser::{Cookie, CookieKey};

/// What Playwright's `storageState` holds.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct StorageState {
    pub cookies: Cookies,
    pub origins: BTreeMap<String, OriginStorage>,
}

pub(crate) type Cookies = BTreeMap<CookieKey, Cookie>;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct OriginStorage {
    pub local_storage: BTreeMap<String, String>,
    /// Its databases, as in Playwright's state files.
    pub indexed_db: Vec<Value>,
}

/// One difference between two states.
///
/// `old` lets a file tell whether someone else has changed the same thing.
pub(crate) enum Change {
    Cookie {
        key: CookieKey,
        old_value: Option<String>,
        new: Option<Cookie>,
    },
    LocalStorage {
        origin: String,
        name: String,
        old: Option<String>,
        new: Option<String>,
    },
    IndexedDb {
        origin: String,
        old: Vec<Value>,
        new: Vec<Value>,
    },
}

impl Change {
    /// Whether it removes a cookie or an item of local storage.
    pub(super) fn is_removal(&self) -> bool {
        match self {
            Self::Cookie { new, .. } => new.is_none(),
            Self::LocalStorage { new, .. } => new.is_none(),
            Self::IndexedDb { .. } => false,
        }
    }
}

pub(crate) fn cookies_by_key(cookies: impl IntoIterator<Item = Cookie>) -> Cookies {
    let keyed = cookies.into_iter().map(|cookie| (cookie.key(), cookie));
    keyed.collect()
}

/// The keys whose values differ, or that only one map has.
fn changed_keys<'a, K: Ord, V: PartialEq>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = &'a K> {
    let changed_or_removed = old.keys().filter(|key| old.get(key) != new.get(key));
    let added = new.keys().filter(|key| !old.contains_key(key));
    changed_or_removed.chain(added)
}

impl StorageState {
    pub(crate) fn changes_since(&self, old: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        for key in changed_keys(&old.cookies, &self.cookies) {
            changes.push(Change::Cookie {
                key: key.clone(),
                old_value: old.cookies.get(key).map(|cookie| cookie.value.clone()),
                new: self.cookies.get(key).cloned(),
            });
        }
        let empty = OriginStorage::default();
        for origin in changed_keys(&old.origins, &self.origins) {
            let old_storage = old.origins.get(origin).unwrap_or(&empty);
            let new_storage = self.origins.get(origin).unwrap_or(&empty);
            changes.extend(new_storage.changes_since(old_storage, origin));
        }
        changes
    }

    /// The changes that make this state of an empty one.
    pub(crate) fn as_additions(&self) -> Vec<Change> {
        self.changes_since(&Self::default())
    }

    /// Whether this state has something other than what the change started from, so that another
    /// run has been at it.
    ///
    /// If it has nothing there, only the renewal of a cookie conflicts: it would undo a logout.
    pub(crate) fn conflicts_with(&self, change: &Change) -> bool {
        match change {
            Change::Cookie {
                key,
                old_value,
                new,
            } => {
                let old_value = old_value.as_ref();
                let new_value = new.as_ref().map(|cookie| &cookie.value);
                match self.cookies.get(key) {
                    Some(current) if !current.has_expired() => Some(&current.value) != old_value,
                    _ => old_value.is_some() && new_value == old_value,
                }
            }
            Change::LocalStorage {
                origin, name, old, ..
            } => self
                .origins
                .get(origin)
                .and_then(|storage| storage.local_storage.get(name))
                .is_some_and(|current| Some(current) != old.as_ref()),
            Change::IndexedDb { origin, old, .. } => self
                .origins
                .get(origin)
                .map(|storage| &storage.indexed_db)
                .is_some_and(|current| !current.is_empty() && current != old),
        }
    }

    /// The values of `other` win.
    pub(crate) fn merge(&mut self, other: Self) {
        self.cookies.extend(other.cookies);
        for (origin, storage) in other.origins {
            let own = self.origins.entry(origin).or_default();
            own.local_storage.extend(storage.local_storage);
            if !storage.indexed_db.is_empty() {
                own.indexed_db = storage.indexed_db;
            }
        }
    }

    pub(super) fn remove_expired_cookies(&mut self) {
        self.cookies.retain(|_, cookie| !cookie.has_expired());
    }
}

impl OriginStorage {
    fn changes_since(&self, old: &Self, origin: &str) -> Vec<Change> {
        let mut changes = Vec::new();
        for name in changed_keys(&old.local_storage, &self.local_storage) {
            changes.push(Change::LocalStorage {
                origin: origin.into(),
                name: name.clone(),
                old: old.local_storage.get(name).cloned(),
                new: self.local_storage.get(name).cloned(),
            });
        }
        if old.indexed_db != self.indexed_db {
            changes.push(Change::IndexedDb {
                origin: origin.into(),
                old: old.indexed_db.clone(),
                new: self.indexed_db.clone(),
            });
        }
        changes
    }
}
