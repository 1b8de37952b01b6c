//! Settings from the environment and from `.env`, which is read but never put into the environment.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::types::error::{Error, Result};

#[derive(Clone, Default)]
pub(crate) struct Env {
    file: HashMap<String, String>,
}

fn platform() -> Option<directories::ProjectDirs> {
    directories::ProjectDirs::from("", "", "browse-url")
}

impl Env {
    /// Reads `.env` in the working folder, if there is one.
    pub(crate) fn load() -> Result<Self> {
        let path = Path::new(".env");
        // A Python virtual environment often has this name.
        if !path.is_file() {
            return Ok(Self::default());
        }
        let text = crate::sys::os::read_text(path)?;
        let file = dotenvy::from_read_iter(text.as_bytes()).collect::<Result<_, _>>().map_err(|error| {
            // The parser's own message quotes the line, which may hold a key.
            let place = match &error {
                dotenvy::Error::LineParse(bad, _) => text.lines().position(|line| line.contains(bad.lines().next().unwrap_or(bad).trim())),
                _ => None,
            };
            let place = place.map(|index| format!(" at line {}", index + 1)).unwrap_or_default();
            Error::Input(format!(".env cannot be read{place}: write NAME=value, with a value that has spaces in single quotes"))
        })?;
        Ok(Self { file })
    }

    /// The variable's value exactly as given. The environment wins over the file, and empty counts as unset.
    pub(crate) fn exact(&self, name: &str) -> Option<String> {
        let set = |value: &String| !value.is_empty();
        std::env::var(name)
            .ok()
            .filter(set)
            .or_else(|| self.file.get(name).cloned().filter(set))
    }

    /// The value without the white space that pasting leaves around it.
    pub(crate) fn get(&self, name: &str) -> Option<String> {
        self.exact(name)
            .map(|value| value.trim().to_owned())
            .filter(|value| !value.is_empty())
    }

    /// The data folder, which may not exist yet.
    pub(crate) fn home(&self) -> Result<PathBuf> {
        let home = self
            .get("BROWSE_URL_HOME")
            .map(PathBuf::from)
            .or_else(|| platform().map(|folders| folders.data_dir().to_owned()));
        home.ok_or_else(|| Error::Input("this user has no home folder: set BROWSE_URL_HOME".into()))
    }

    /// With whether it was named. A `.env` has no say in this, since it may have come with someone else's project.
    pub(crate) fn config_file() -> Option<(PathBuf, bool)> {
        let own = |name| Self::default().get(name).map(PathBuf::from);
        let folder = || {
            own("BROWSE_URL_HOME")
                .or_else(|| platform().map(|folders| folders.config_dir().to_owned()))
        };
        own("BROWSE_URL_CONFIG")
            .map(|file| (file, true))
            .or_else(|| Some((folder()?.join("config.toml"), false)))
    }

    /// A program on the `PATH`, or one that `setup` put in the data folder.
    pub(crate) fn program(&self, name: &str) -> Option<PathBuf> {
        which::which(name)
            .ok()
            .or_else(|| which::which_in(name, Some(self.home().ok()?.join("tools/bin")), ".").ok())
    }
}
