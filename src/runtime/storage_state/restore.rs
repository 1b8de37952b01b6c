//! Putting the files' contents into the browser.

use std::collections::BTreeMap;

use super::cookies::{PATIENTLY, read_jar};
use super::{RestoreScope, StorageStateSync, origin};
use crate::browser::{Browser, Cookie};
use crate::storage::profile::file::OnConflict;
use crate::storage::profile::formats::Contents;
use crate::storage::profile::state::{Cookies, OriginStorage, StorageState};
use crate::sys::blocking;
use crate::types::error::Result;

impl StorageStateSync {
    /// Puts the login into a browser that has made no request yet. True if that took a spare tab.
    pub(crate) async fn restore(&mut self, browser: &dyn Browser) -> Result<bool> {
        if self.pending.is_empty() {
            return Ok(false);
        }
        let jar = read_jar(browser, PATIENTLY).await?;
        self.adopt_jar(browser, jar, PATIENTLY).await?;
        let Contents { state, rejected } = self.merge_pending();
        self.restore_cookies(browser, state.cookies, rejected)
            .await?;
        let needs_a_tab = !state.origins.is_empty();
        if needs_a_tab {
            self.restore_origins(browser, state.origins).await?;
        }
        self.saved = self.current.clone();
        self.update_user_data_dir_file().await?;
        Ok(needs_a_tab)
    }

    /// What the browser is to get of all the files.
    fn merge_pending(&mut self) -> Contents {
        let mut merged = Contents {
            state: StorageState::default(),
            rejected: 0,
        };
        for (contents, scope) in std::mem::take(&mut self.pending) {
            let mut state = contents.state;
            if scope == RestoreScope::SessionCookies {
                state.cookies.retain(|key, cookie| {
                    cookie.expires.is_none() && !self.current.cookies.contains_key(key)
                });
                self.current.origins = std::mem::take(&mut state.origins);
            }
            merged.state.merge(state);
            merged.rejected += contents.rejected;
        }
        merged
    }

    async fn restore_cookies(
        &mut self,
        browser: &dyn Browser,
        cookies: Cookies,
        rejected_in_files: usize,
    ) -> Result<()> {
        let (expired, fresh): (Vec<_>, Vec<_>) =
            cookies.into_values().partition(Cookie::has_expired);
        if !fresh.is_empty() {
            self.load_cookies(browser, &fresh, PATIENTLY).await?;
        }
        // A browser drops a cookie that it does not like without a word.
        let loaded = fresh
            .iter()
            .filter(|cookie| self.current.cookies.contains_key(&cookie.key()))
            .count();
        let expired = expired.len();
        let rejected = rejected_in_files + fresh.len() - loaded;
        if loaded + expired + rejected > 0 {
            self.reporter.notice(format!(
                "cookies: {loaded} loaded, {expired} expired, {rejected} rejected"
            ));
        }
        Ok(())
    }

    async fn restore_origins(
        &mut self,
        browser: &dyn Browser,
        origins: BTreeMap<String, OriginStorage>,
    ) -> Result<()> {
        let write_each = async |tab: &str| {
            for (origin, storage) in origins {
                let failures = origin::write(browser, tab, &origin, &storage).await;
                let failed = failures.join(" and ");
                if failed.is_empty() {
                    self.current.origins.insert(origin, storage);
                } else {
                    let notice = format!("for {origin}, {failed} could not be restored");
                    self.reporter.notice(notice);
                }
            }
        };
        Ok(origin::in_spare_tab(browser, PATIENTLY, write_each).await?)
    }

    /// The file in a user-data folder follows the browser, which may have been used without us.
    async fn update_user_data_dir_file(&self) -> Result<()> {
        if self.has_user_data_dir()
            && let Some(file) = self.files.first().cloned()
        {
            let current = self.current.clone();
            let update = move || {
                let on_disk = file.read()?.contents().state;
                file.save(&current.changes_since(&on_disk), OnConflict::Overwrite)
            };
            blocking(update).await?;
        }
        Ok(())
    }
}
