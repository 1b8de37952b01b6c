//! A user-data folder: whether a browser has it open, and what the browser would lose of it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::file::LoginFile;
use super::keyring::{DataLoss, data_loss};
use crate::sys::env::Env;
use crate::sys::os;
use crate::types::error::{Error, Result};

/// Browsers drop session cookies when they end, and write the others up to half a minute late.
const OUR_FILE: &str = "browse-url-session.json";
const OUR_LOCK: &str = "browse-url.lock";
const BROWSER_COOKIE_FILES: [&str; 3] = [
    "Default/Cookies",
    "Default/Network/Cookies",
    "cookies.sqlite",
];
/// Symbolic links that name a process: Chromium's as `host-123`, and Firefox's as `address:+123`.
const BROWSER_LOCKS: [&str; 2] = ["SingletonLock", "lock"];

pub(crate) struct UserDataDir {
    pub file: LoginFile,
    /// Our file is newer than the browser's, so the last run was killed before the browser could
    /// write.
    pub ours_is_newer: bool,
    pub lock: File,
}

impl UserDataDir {
    /// Locks the folder for this run, and removes the locks of browsers that have ended.
    pub(crate) fn claim(folder: &Path, env: &Env) -> Result<Self> {
        let lock_path = folder.join(OUR_LOCK);
        // Nothing is written before this, since our lock file marks the folder as ours.
        match data_loss(folder, lock_path.exists()) {
            DataLoss::Certain => return Err(everyday_profile(folder)),
            _ if is_open_in_a_browser(folder) => return Err(in_use(folder)),
            DataLoss::Possible => return Err(everyday_profile(folder)),
            DataLoss::None => {}
        }
        os::private_folder(folder)?;
        let lock = File::create(&lock_path).map_err(Error::file(&lock_path))?;
        lock.try_lock().map_err(|_| in_use(folder))?;
        for (link, holder) in browser_locks(folder) {
            // A browser may have started since the first look.
            if is_running_browser(&holder) {
                return Err(in_use(folder));
            }
            let _ = std::fs::remove_file(link);
        }
        let our_file = folder.join(OUR_FILE);
        let ours = modified(&our_file);
        let browsers = BROWSER_COOKIE_FILES
            .iter()
            .filter_map(|name| modified(&folder.join(name)))
            .max();
        Ok(Self {
            file: LoginFile::own(our_file, env),
            ours_is_newer: ours > browsers,
            lock,
        })
    }
}

fn everyday_profile(folder: &Path) -> Error {
    Error::Input(format!(
        "{} is the profile of a browser that you use yourself, and would lose its cookies here. \
         Export them and run `browse-url profile import`, work in that browser with --attach, or \
         give --user-data-dir a new folder",
        folder.display()
    ))
}

fn in_use(folder: &Path) -> Error {
    Error::Input(format!(
        "{} is open in a browser: close that one, or use --profile, which runs can share",
        folder.display()
    ))
}

fn is_open_in_a_browser(folder: &Path) -> bool {
    browser_locks(folder).any(|(_, holder)| is_running_browser(&holder))
}

/// Each lock that a browser has left in the folder, with the holder that it names.
fn browser_locks(folder: &Path) -> impl Iterator<Item = (PathBuf, String)> {
    BROWSER_LOCKS.into_iter().filter_map(|name| {
        let link = folder.join(name);
        let holder = link.read_link().ok()?.to_string_lossy().into_owned();
        Some((link, holder))
    })
}

fn is_running_browser(lock_holder: &str) -> bool {
    let process_id = lock_holder.rsplit(['-', '+']).next();
    process_id
        .and_then(|id| id.parse().ok())
        .is_some_and(os::is_a_browser)
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}
