//! A user-data folder: whether a browser has it open, and what the browser itself would lose of it.

use std::fs::File;
use std::path::Path;

use super::file::LoginFile;
use crate::sys::env::Env;
use crate::sys::os;
use crate::types::error::{Error, Result};

/// Browsers drop session cookies when they end, and write the others up to half a minute late.
const OUR_FILE: &str = "browse-url-session.json";
const THEIR_COOKIES: [&str; 3] = [
    "Default/Cookies",
    "Default/Network/Cookies",
    "cookies.sqlite",
];

pub(crate) struct Folder {
    pub store: LoginFile,
    /// Our file is newer than the browser's, so the last run was killed before the browser could write.
    pub ours_is_newer: bool,
    pub lock: File,
}

pub(crate) fn claim(folder: &Path, env: &Env) -> Result<Folder> {
    crate::sys::os::private_folder(folder)?;
    let busy = || {
        Error::Input(format!(
            "{} is open in a browser: close that one, or use --profile, which runs can share",
            folder.display()
        ))
    };
    let path = folder.join("browse-url.lock");
    let lock = File::create(&path).map_err(Error::file(&path))?;
    lock.try_lock().map_err(|_| busy())?;
    // Chromium's link reads `host-123`, and Firefox's `address:+123`.
    for link in ["SingletonLock", "lock"].map(|name| folder.join(name)) {
        let Ok(holder) = link.read_link() else {
            continue;
        };
        if holder
            .to_string_lossy()
            .rsplit(['-', '+'])
            .next()
            .and_then(|id| id.parse().ok())
            .is_some_and(os::is_a_browser)
        {
            return Err(busy());
        }
        let _ = std::fs::remove_file(link);
    }
    let changed = |name: &str| {
        folder
            .join(name)
            .metadata()
            .and_then(|file| file.modified())
            .ok()
    };
    let ours_is_newer = changed(OUR_FILE) > THEIR_COOKIES.into_iter().filter_map(changed).max();
    Ok(Folder {
        store: LoginFile::own(folder.join(OUR_FILE), env),
        ours_is_newer,
        lock,
    })
}
