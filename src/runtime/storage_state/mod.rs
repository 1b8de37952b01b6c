//! Logins that last: loaded into the browser before its first request, and saved as they change.

mod cookies;
mod origin;
mod restore;
mod save;
mod transfer;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

pub(crate) use cookies::is_canary;
use url::Url;

use self::cookies::Canary;
use crate::browser::{BrowserError, BrowserOptions, CookieKey};
use crate::storage::profile::file::{LoginFile, profiles_folder};
use crate::storage::profile::formats::Contents;
use crate::storage::profile::state::StorageState;
use crate::storage::profile::user_data_dir::UserDataDir;
use crate::sys::blocking;
use crate::sys::env::Env;
use crate::types::error::Result;
use crate::types::reporter::Reporter;

/// Keeps the files of a run's login up with its browser. With no file, it does nothing.
#[derive(Default)]
pub(crate) struct StorageStateSync {
    /// That of a user-data folder comes first.
    files: Vec<Arc<LoginFile>>,
    /// The files' contents, until they are in the browser.
    pending: Vec<(Contents, RestoreScope)>,
    /// What the browser held when the files were last written.
    saved: StorageState,
    /// What the browser is known to hold.
    current: StorageState,
    canary: Canary,
    /// The cookies that were removed in this run, and that the browser's disk may still hold.
    removed: BTreeSet<CookieKey>,
    /// Why the last read of the cookies failed, if it did.
    read_failure: Option<BrowserError>,
    warned_of_read: bool,
    /// The browser has a window, which a person may close.
    headed: bool,
    /// Origins whose local storage may have changed since it was read.
    stale_local_storage: BTreeSet<String>,
    /// Origins whose IndexedDB may have changed since it was read.
    stale_indexed_db: BTreeSet<String>,
    user_data_dir_lock: Option<File>,
    /// The login is kept only for resuming, which is not worth a spare tab.
    only_for_resume: bool,
    /// This run has signed in, so its login is the newest.
    pub signed_in: bool,
    notices_given: BTreeSet<String>,
    reporter: Reporter,
}

/// How much of a file goes into the browser.
#[derive(Clone, Copy, PartialEq)]
enum RestoreScope {
    All,
    /// The browser's own files are newer, and lack only these.
    SessionCookies,
}

impl StorageStateSync {
    /// Reads the files, so that one that cannot be used is refused before a browser starts.
    pub(crate) async fn open(
        options: &BrowserOptions,
        start: &Url,
        env: &Env,
        reporter: &Reporter,
    ) -> Result<Self> {
        let options = options.clone();
        let start = start.clone();
        let env = env.clone();
        let reporter = reporter.clone();
        blocking(move || Self::read_files(&options, &start, &env, &reporter)).await
    }

    fn read_files(
        options: &BrowserOptions,
        start: &Url,
        env: &Env,
        reporter: &Reporter,
    ) -> Result<Self> {
        let mut sync = Self {
            reporter: reporter.clone(),
            headed: options.headed,
            ..Self::default()
        };
        let mut files = Vec::new();
        if let Some(path) = &options.user_data_dir {
            let folder = UserDataDir::claim(path, env)?;
            let scope = if folder.ours_is_newer {
                RestoreScope::All
            } else {
                RestoreScope::SessionCookies
            };
            files.push((folder.file, scope));
            sync.user_data_dir_lock = Some(folder.lock);
        }
        if let Some(name) = &options.profile {
            files.push((LoginFile::profile(name, env)?, RestoreScope::All));
        }
        if let Some(path) = &options.cookies {
            files.push((LoginFile::cookie_file(path, Some(start)), RestoreScope::All));
        }
        if files.is_empty()
            && let Some(path) = &options.saved_login_file
        {
            sync.keep_for_resume(path, env)?;
        }
        for (file, scope) in files {
            if is_new_profile(&file, env) {
                let name = options.profile.as_deref().unwrap_or_default();
                reporter.notice(format!("the profile {name} is new"));
            }
            sync.pending.push((file.read_or_create()?, scope));
            sync.files.push(Arc::new(file));
        }
        Ok(sync)
    }

    /// This file is not made until there is something to save.
    fn keep_for_resume(&mut self, path: &Path, env: &Env) -> Result<()> {
        self.only_for_resume = true;
        let file = LoginFile::own(path.into(), env);
        if path.exists() {
            let contents = file.read_or_create()?;
            self.pending.push((contents, RestoreScope::All));
        }
        self.files.push(Arc::new(file));
        Ok(())
    }

    /// The hosts of the cookies and the storage that were restored. None if the run keeps no login.
    pub(crate) fn hosts_with_logins(&self) -> Option<Vec<String>> {
        let cookies = self
            .current
            .cookies
            .values()
            .map(|cookie| cookie.domain.clone());
        let origins = self.current.origins.keys();
        let origins =
            origins.filter_map(|origin| Url::parse(origin).ok()?.host_str().map(String::from));
        let hosts: Vec<_> = cookies.chain(origins).collect();
        let keeps_logins = !self.files.is_empty() && !self.only_for_resume;
        (keeps_logins || !hosts.is_empty()).then_some(hosts)
    }

    /// Why the last read of the cookies failed, if it did.
    pub(crate) fn read_failure(&self) -> Option<&BrowserError> {
        self.read_failure.as_ref()
    }

    fn has_user_data_dir(&self) -> bool {
        self.user_data_dir_lock.is_some()
    }
}

fn is_new_profile(file: &LoginFile, env: &Env) -> bool {
    let profiles = profiles_folder(env).unwrap_or_default();
    !file.path.exists() && file.path.starts_with(profiles)
}
