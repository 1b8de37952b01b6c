//! Settings from the environment and from `.env`.
//!
//! The file is read, but never put into the environment.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use directories::ProjectDirs;

use crate::sys::os::read_text;
use crate::types::error::{Error, Result};

#[derive(Clone, Default)]
pub(crate) struct Env {
    dotenv: HashMap<String, String>,
}

impl Env {
    /// Reads `.env` in the working folder, if there is one.
    pub(crate) fn load() -> Result<Self> {
        let path = Path::new(".env");
        // A Python virtual environment often has this name.
        if !path.is_file() {
            return Ok(Self::default());
        }
        let text = read_text(path)?;
        let dotenv = dotenvy::from_read_iter(text.as_bytes())
            .collect::<Result<_, _>>()
            .map_err(|error| syntax_error(&text, &error))?;
        Ok(Self { dotenv })
    }

    /// The variable's value exactly as given. The environment wins over the file, and empty counts
    /// as unset.
    pub(crate) fn exact(&self, name: &str) -> Option<String> {
        let is_set = |value: &String| !value.is_empty();
        std::env::var(name)
            .ok()
            .filter(is_set)
            .or_else(|| self.dotenv.get(name).cloned().filter(is_set))
    }

    /// The value without the white space that pasting leaves around it.
    pub(crate) fn get(&self, name: &str) -> Option<String> {
        self.exact(name)
            .map(|value| value.trim().to_owned())
            .filter(|value| !value.is_empty())
    }

    /// The data folder, which may not exist yet.
    pub(crate) fn home(&self) -> Result<PathBuf> {
        if let Some(home) = self.get("BROWSE_URL_HOME") {
            return Ok(home.into());
        }
        let folders = project_dirs().ok_or_else(|| {
            Error::Input("this user has no home folder: set BROWSE_URL_HOME".into())
        })?;
        Ok(folders.data_dir().to_owned())
    }

    /// The file with the user's defaults, and whether the user named it.
    ///
    /// A `.env` has no say in this, since it may have come with someone else's project.
    pub(crate) fn config_file() -> Option<(PathBuf, bool)> {
        let without_dotenv = Self::default();
        if let Some(file) = without_dotenv.get("BROWSE_URL_CONFIG") {
            return Some((file.into(), true));
        }
        let folder = match without_dotenv.get("BROWSE_URL_HOME") {
            Some(home) => PathBuf::from(home),
            None => project_dirs()?.config_dir().to_owned(),
        };
        Some((folder.join("config.toml"), false))
    }

    /// A program on the `PATH`, or one that `setup` put in the data folder.
    pub(crate) fn program(&self, name: &str) -> Option<PathBuf> {
        if let Ok(on_path) = which::which(name) {
            return Some(on_path);
        }
        let tools = self.home().ok()?.join("tools/bin");
        which::which_in(name, Some(tools), ".").ok()
    }
}

fn project_dirs() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "browse-url")
}

/// Names the line by its number. The parser's own message quotes it, and it may hold a key.
fn syntax_error(text: &str, error: &dotenvy::Error) -> Error {
    let place = match line_number(text, error) {
        Some(number) => format!(" at line {number}"),
        None => String::new(),
    };
    Error::Input(format!(
        ".env cannot be read{place}: write NAME=value, with a value that has spaces in single \
         quotes"
    ))
}

fn line_number(text: &str, error: &dotenvy::Error) -> Option<usize> {
    let dotenvy::Error::LineParse(quoted, _) = error else {
        return None;
    };
    let first_quoted = quoted.lines().next().unwrap_or(quoted).trim();
    let index = text.lines().position(|line| line.contains(first_quoted))?;
    Some(index + 1)
}
