//! Reading the login from the browser, and writing what has changed to the files.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::timeout;

use super::StorageStateSync;
use super::cookies::{BRIEFLY, read_jar};
use super::origin::{self, LONG_TIMEOUT, ReadScope, StorageDump};
use crate::browser::{Browser, Tab};
use crate::storage::profile::file::OnConflict;
use crate::sys::blocking;

/// No later read makes up for the last one.
const LAST_COOKIES_TIMEOUT: Duration = Duration::from_secs(20);
const LAST_STORAGE_TIMEOUT: Duration = Duration::from_secs(60);

impl StorageStateSync {
    /// Saves cookies and local storage, if they have changed. True if that took a spare tab.
    pub(crate) async fn save(&mut self, browser: &dyn Browser, may_open_a_tab: bool) -> bool {
        if self.files.is_empty() {
            return false;
        }
        let read_local_storage = async {
            if may_open_a_tab {
                self.read_all(browser, ReadScope::LocalStorage).await
            } else {
                self.read_open_tabs(browser, ReadScope::LocalStorage).await;
                false
            }
        };
        let (cookies, took_a_tab) = tokio::join!(read_jar(browser, BRIEFLY), read_local_storage);
        self.follow_cookies(browser, cookies, BRIEFLY).await;
        self.write_changes().await;
        took_a_tab
    }

    /// Reads the open tabs' IndexedDB for the next save.
    ///
    /// It may be dropped half-way, when there is something better to do.
    pub(crate) async fn read_databases(&mut self, browser: &dyn Browser) {
        if self.saves_indexed_db() {
            self.read_open_tabs(browser, ReadScope::All).await;
        }
    }

    /// Saves everything, at the end of a run. False if the cookies could not be read, or a change
    /// could not be written.
    pub(crate) async fn finish(&mut self, browser: &dyn Browser) -> bool {
        if self.files.is_empty() {
            return true;
        }
        let cookies = read_jar(browser, LAST_COOKIES_TIMEOUT).await;
        self.follow_cookies(browser, cookies, LAST_COOKIES_TIMEOUT)
            .await;
        self.write_changes().await;
        // A browser that gives no cookies is not worth another long wait.
        if self.read_failure.is_none() {
            let read_storage = async {
                self.read_all(browser, ReadScope::LocalStorage).await;
                self.write_changes().await;
                if self.saves_indexed_db() {
                    self.read_all(browser, ReadScope::All).await;
                }
            };
            let _ = timeout(LAST_STORAGE_TIMEOUT, read_storage).await;
            self.write_changes().await;
        }
        self.report_end()
    }

    /// The same for a browser that has failed, which gets only a moment to answer.
    pub(crate) async fn finish_briefly(&mut self, browser: &dyn Browser) -> bool {
        self.save(browser, false).await;
        self.report_end()
    }

    /// A write that failed has been reported already.
    fn report_end(&self) -> bool {
        if let Some(why) = &self.read_failure {
            self.reporter.notice(format!(
                "THE LOGIN WAS NOT SAVED at the end, since the cookies could not be read ({why}); \
                 what was saved before is kept"
            ));
            return false;
        }
        self.current.changes_since(&self.saved).is_empty()
    }

    /// A user-data folder keeps its own.
    fn saves_indexed_db(&self) -> bool {
        !self.files.is_empty() && !self.has_user_data_dir()
    }

    /// Reads the open tabs, and then the origins that were left since they were read. True if that
    /// took a spare tab.
    async fn read_all(&mut self, browser: &dyn Browser, scope: ReadScope) -> bool {
        let Some(tabs) = self.read_open_tabs(browser, scope).await else {
            return false;
        };
        if self.only_for_resume {
            return false;
        }
        let origins = self.unread_origins(&tabs, scope);
        if origins.is_empty() {
            return false;
        }
        let read_each = async |tab: &str| {
            for origin in origins {
                match origin::visit_and_read(browser, tab, &origin, scope).await {
                    Ok(Some(dump)) => self.update_origin(dump),
                    Ok(None) | Err(_) => self.notice_once(format!(
                        "the storage of {origin} could not be read; --user-data-dir keeps all of it"
                    )),
                }
                self.stale_local_storage.remove(&origin);
            }
        };
        let _ = origin::in_spare_tab(browser, LONG_TIMEOUT, read_each).await;
        true
    }

    /// Returns the tabs. None if a dialog is open, since its tab answers nothing and may block the
    /// others.
    async fn read_open_tabs(
        &mut self,
        browser: &dyn Browser,
        scope: ReadScope,
    ) -> Option<Vec<Tab>> {
        let visited = browser.shared_state().take_origins();
        let tabs = browser.shared_state().read(|state| state.tabs.clone());
        self.stale_local_storage.extend(visited.iter().cloned());
        if !self.has_user_data_dir() {
            self.stale_indexed_db.extend(visited);
        }
        if tabs.iter().any(|tab| tab.dialog.is_some()) {
            return None;
        }
        let reads = tabs
            .iter()
            .filter(|tab| !tab.navigating)
            .map(|tab| origin::read(browser, &tab.id, scope));
        for result in join_all(reads).await {
            if let Ok(Some(dump)) = result {
                self.update_origin(dump);
            }
        }
        Some(tabs)
    }

    fn unread_origins(&self, tabs: &[Tab], scope: ReadScope) -> Vec<String> {
        let is_open = |origin: &str| {
            let prefix = format!("{origin}/");
            tabs.iter().any(|tab| tab.url.starts_with(&prefix))
        };
        match scope {
            ReadScope::LocalStorage => {
                let stale = self.stale_local_storage.iter();
                stale.filter(|origin| !is_open(origin)).cloned().collect()
            }
            ReadScope::All => self.stale_indexed_db.iter().cloned().collect(),
        }
    }

    fn update_origin(&mut self, dump: StorageDump) {
        let origin = dump.origin;
        if !self.only_for_resume {
            for what in dump.lost {
                self.notice_once(format!(
                    "IndexedDB of {origin} was saved without {what}; \
                     --user-data-dir keeps all of it"
                ));
            }
        }
        self.stale_local_storage.remove(&origin);
        let storage = self.current.origins.entry(origin.clone()).or_default();
        storage.local_storage = dump.items.into_iter().collect();
        if let Some(databases) = dump.databases {
            storage.indexed_db = databases;
            self.stale_indexed_db.remove(&origin);
        }
    }

    async fn write_changes(&mut self) {
        let changes = self.current.changes_since(&self.saved);
        if changes.is_empty() {
            return;
        }
        let files = self.files.clone();
        let on_conflict = if self.signed_in {
            OnConflict::Overwrite
        } else {
            OnConflict::KeepTheirs
        };
        let save_each = move || {
            let mut results = Vec::new();
            for file in files {
                results.push((file.path.clone(), file.save(&changes, on_conflict)));
            }
            results
        };
        let results = blocking(save_each).await;
        if results.iter().all(|(_, result)| result.is_ok()) {
            self.saved = self.current.clone();
        }
        for (path, all_fit) in results {
            match all_fit {
                Ok(true) => {}
                Ok(false) => self.notice_once(format!(
                    "the format of {} cannot hold all of this login; --profile keeps it whole",
                    path.display()
                )),
                Err(why) => self.notice_once(format!("THE LOGIN WAS NOT SAVED: {why}")),
            }
        }
    }

    fn notice_once(&mut self, text: String) {
        if self.notices_given.insert(text.clone()) {
            self.reporter.notice(text);
        }
    }
}
