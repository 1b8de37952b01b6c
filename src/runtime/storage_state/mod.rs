//! Logins that last: loaded into the browser before its first request, and saved whenever they change.

mod origin;
mod transfer;

use std::collections::BTreeSet;
use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use url::Url;

use self::origin::{Part, Read};
use crate::browser::{Browser, BrowserError, BrowserOptions, Cookie, Tab};
use crate::storage::profile::file::LoginFile;
use crate::storage::profile::state::StorageState;
use crate::storage::profile::{file, folder, formats};
use crate::sys::env::Env;
use crate::types::error::{Error, Result};
use crate::types::event::Reporter;

const COOKIE_LIMIT: Duration = Duration::from_secs(5);
const LAST_SAVE_LIMIT: Duration = Duration::from_secs(60);

/// Keeps the files of a run's login up with its browser. With no file, it does nothing.
#[derive(Default)]
pub(crate) struct StorageStateSync {
    stores: Vec<Arc<LoginFile>>,
    /// The files' contents, until they are in the browser.
    loaded: Vec<(formats::Contents, Strength)>,
    /// What the browser held when the files were last written, and what it is known to hold now.
    saved: StorageState,
    seen: StorageState,
    /// Origins whose local storage, and whose IndexedDB, may have changed since it was read.
    stale_items: BTreeSet<String>,
    stale_databases: BTreeSet<String>,
    /// A user-data folder keeps its own IndexedDB.
    folder_lock: Option<File>,
    /// The login is kept only for resuming, which is not worth a spare tab.
    pub in_passing: bool,
    /// This run has signed in, so its login is the newest.
    pub signed_in: bool,
    said: BTreeSet<String>,
    reporter: Reporter,
}

#[derive(Clone, Copy, PartialEq)]
enum Strength {
    Whole,
    /// The browser's own files are newer, and lack only the session cookies.
    SessionOnly,
}

impl StorageStateSync {
    /// Reads the files, so that one that cannot be used is refused before a browser starts.
    pub(crate) fn open(
        options: &BrowserOptions,
        start: &Url,
        env: &Env,
        reporter: &Reporter,
    ) -> Result<Self> {
        let mut storage_state = Self {
            reporter: reporter.clone(),
            ..Self::default()
        };
        let mut stores = Vec::new();
        if let Some(path) = &options.user_data_dir {
            let folder::Folder {
                store,
                ours_is_newer,
                lock,
            } = folder::claim(path, env)?;
            stores.push((
                store,
                if ours_is_newer {
                    Strength::Whole
                } else {
                    Strength::SessionOnly
                },
            ));
            storage_state.folder_lock = Some(lock);
        }
        stores.extend(
            options
                .profile
                .as_ref()
                .map(|name| LoginFile::profile(name, env))
                .transpose()?
                .map(|store| (store, Strength::Whole)),
        );
        stores.extend(
            options
                .cookies
                .as_ref()
                .map(|path| (LoginFile::users(path, Some(start)), Strength::Whole)),
        );
        if let Some(path) = options.kept_login.as_ref().filter(|_| stores.is_empty()) {
            storage_state.in_passing = true;
            let store = LoginFile::own(path.clone(), env);
            storage_state.loaded.extend(
                path.exists()
                    .then(|| store.load())
                    .transpose()?
                    .map(|contents| (contents, Strength::Whole)),
            );
            storage_state.stores.push(Arc::new(store));
        }
        for (store, strength) in stores {
            if !store.path.exists()
                && store
                    .path
                    .starts_with(file::profiles_folder(env).unwrap_or_default())
            {
                reporter.notice(format!(
                    "the profile {} is new",
                    options.profile.as_deref().unwrap_or_default()
                ));
            }
            storage_state.loaded.push((store.load()?, strength));
            storage_state.stores.push(Arc::new(store));
        }
        Ok(storage_state)
    }

    /// Puts the login into a browser that has not made a request yet. True if that took a spare tab.
    pub(crate) async fn restore(&mut self, browser: &dyn Browser) -> Result<bool> {
        if self.loaded.is_empty() {
            return Ok(false);
        }
        let had = cookies_of(browser).await?;
        let mut wanted = StorageState::default();
        let mut rejected = 0;
        for (
            formats::Contents {
                mut state,
                rejected: unusable,
            },
            strength,
        ) in std::mem::take(&mut self.loaded)
        {
            if strength == Strength::SessionOnly {
                state.cookies.retain(|key, cookie| {
                    cookie.expires.is_none() && !had.cookies.contains_key(key)
                });
                self.seen.origins = std::mem::take(&mut state.origins);
            }
            wanted.absorb(state);
            rejected += unusable;
        }
        let (expired, fresh): (Vec<Cookie>, Vec<Cookie>) =
            wanted.cookies.into_values().partition(Cookie::has_expired);
        timeout(LAST_SAVE_LIMIT, browser.set_cookies(&fresh))
            .await
            .map_err(|_| BrowserError::Timeout)??;
        self.seen.cookies = cookies_of(browser).await?.cookies;
        // A browser drops a cookie that it does not like without a word.
        let taken = fresh
            .iter()
            .filter(|cookie| self.seen.cookies.contains_key(&cookie.key()))
            .count();
        if fresh.len() + expired.len() + rejected > 0 {
            self.reporter.notice(format!(
                "cookies: {taken} loaded, {} expired, {} rejected",
                expired.len(),
                rejected + fresh.len() - taken
            ));
        }

        let any = !wanted.origins.is_empty();
        let restore = async |tab: &str| {
            for (origin, storage) in wanted.origins {
                match origin::write(browser, tab, &origin, &storage)
                    .await
                    .join(" and ")
                {
                    failed if failed.is_empty() => drop(self.seen.origins.insert(origin, storage)),
                    failed => self
                        .reporter
                        .notice(format!("for {origin}, {failed} could not be restored")),
                }
            }
        };
        if any {
            origin::in_spare_tab(browser, restore).await?;
        }
        self.saved = self.seen.clone();
        // The file in a user-data folder follows the browser, which may have been used without us.
        if let Some(store) = self.stores.first().filter(|_| self.folder_lock.is_some()) {
            store.save(
                &self.seen.changes_since(&store.read()?.contents().state),
                true,
            )?;
        }
        Ok(any)
    }

    fn say_once(&mut self, text: String) {
        if self.said.insert(text.clone()) {
            self.reporter.notice(text);
        }
    }

    fn take_in(
        &mut self,
        Read {
            origin,
            items,
            databases,
            lost,
        }: Read,
    ) {
        for what in if self.in_passing { Vec::new() } else { lost } {
            self.say_once(format!(
                "IndexedDB of {origin} was saved without {what}; --user-data-dir keeps all of it"
            ));
        }
        self.stale_items.remove(&origin);
        let storage = self.seen.origins.entry(origin.clone()).or_default();
        storage.items = items.into_iter().collect();
        if let Some(databases) = databases {
            storage.databases = databases;
            self.stale_databases.remove(&origin);
        }
    }

    fn keeps_databases(&self) -> bool {
        !self.stores.is_empty() && self.folder_lock.is_none()
    }

    /// Returns the tabs that were read; None if a dialog is open, since its tab answers nothing and may block the others.
    async fn read_open_tabs(&mut self, browser: &dyn Browser, part: Part) -> Option<Vec<Tab>> {
        let visited = browser.shared_state().take_origins();
        let tabs = browser.shared_state().read(|state| state.tabs.clone());
        self.stale_items.extend(visited.iter().cloned());
        self.stale_databases
            .extend(visited.into_iter().filter(|_| self.folder_lock.is_none()));
        if tabs.iter().any(|tab| tab.dialog.is_some()) {
            return None;
        }
        let reads = tabs
            .iter()
            .filter(|tab| !tab.navigating)
            .map(|tab| origin::read(browser, &tab.id, part));
        for read in futures_util::future::join_all(reads)
            .await
            .into_iter()
            .flatten()
            .flatten()
        {
            self.take_in(read);
        }
        Some(tabs)
    }

    /// Reads the open tabs, and then the origins that were left since they were read. True if that took a spare tab.
    async fn read_all(&mut self, browser: &dyn Browser, part: Part) -> bool {
        let Some(tabs) = self
            .read_open_tabs(browser, part)
            .await
            .filter(|_| !self.in_passing)
        else {
            return false;
        };
        let shown = |origin: &&String| {
            tabs.iter()
                .any(|tab| tab.url.starts_with(&format!("{origin}/")))
        };
        let left: Vec<_> = match part {
            Part::Items => self
                .stale_items
                .iter()
                .filter(|origin| !shown(origin))
                .cloned()
                .collect(),
            Part::Everything => self.stale_databases.iter().cloned().collect(),
        };
        if left.is_empty() {
            return false;
        }
        let read_each = async |tab: &str| {
            for origin in left {
                match origin::read_apart(browser, tab, &origin, part).await {
                    Ok(Some(read)) => self.take_in(read),
                    _ => self.say_once(format!(
                        "the storage of {origin} could not be read; --user-data-dir keeps all of it"
                    )),
                }
                self.stale_items.remove(&origin);
            }
        };
        let _ = origin::in_spare_tab(browser, read_each).await;
        true
    }

    /// Saves cookies and local storage, if they have changed. With `apart`, it may open a tab for a moment, and says if it did.
    pub(crate) async fn save(&mut self, browser: &dyn Browser, apart: bool) -> bool {
        if self.stores.is_empty() {
            return false;
        }
        let read = async {
            if apart {
                self.read_all(browser, Part::Items).await
            } else {
                self.read_open_tabs(browser, Part::Items).await;
                false
            }
        };
        let (cookies, took_a_tab) = tokio::join!(cookies_of(browser), read);
        // A browser drops its session cookies when its last window closes, and that is no logout.
        if let Ok(state) = cookies
            && browser.shared_state().read(|state| !state.tabs.is_empty())
        {
            self.seen.cookies = state.cookies;
        }
        self.write().await;
        took_a_tab
    }

    /// Reads the open tabs' IndexedDB for the next save. It may be dropped half-way, when there is something better to do.
    pub(crate) async fn read_databases(&mut self, browser: &dyn Browser) {
        if self.keeps_databases() {
            self.read_open_tabs(browser, Part::Everything).await;
        }
    }

    /// Saves everything, at the end of a run. False if a change could not be written.
    pub(crate) async fn finish(&mut self, browser: &dyn Browser) -> bool {
        let everything = async {
            self.save(browser, true).await;
            if self.keeps_databases() {
                self.read_all(browser, Part::Everything).await;
            }
        };
        let _ = timeout(LAST_SAVE_LIMIT, everything).await;
        self.write().await;
        self.seen.changes_since(&self.saved).is_empty()
    }

    async fn write(&mut self) {
        let changes = self.seen.changes_since(&self.saved);
        if changes.is_empty() {
            return;
        }
        let stores = self.stores.clone();
        let insist = self.signed_in;
        let saves = tokio::task::spawn_blocking(move || {
            stores
                .iter()
                .map(|store| (store.path.clone(), store.save(&changes, insist)))
                .collect::<Vec<_>>()
        });
        let Ok(results) = saves.await else { return };
        if results.iter().all(|(_, result)| result.is_ok()) {
            self.saved = self.seen.clone();
        }
        for (path, result) in results {
            match result {
                Ok(true) => {}
                Ok(false) => self.say_once(format!(
                    "the format of {} cannot hold all of this login; --profile keeps it whole",
                    path.display()
                )),
                Err(why) => self.say_once(format!("THE LOGIN WAS NOT SAVED: {why}")),
            }
        }
    }
}

async fn cookies_of(browser: &dyn Browser) -> Result<StorageState, Error> {
    let cookies = timeout(COOKIE_LIMIT, browser.cookies())
        .await
        .map_err(|_| BrowserError::Timeout)??;
    Ok(StorageState {
        cookies: cookies
            .into_iter()
            .map(|cookie| (cookie.key(), cookie))
            .collect(),
        ..StorageState::default()
    })
}
