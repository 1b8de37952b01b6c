//! Settings from the environment and from `.env`.
//!
//! The file is read, but never put into the environment. It may have come with someone else's
//! project, so it sets only what is listed here, and an address in it gets nothing from the
//! environment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use directories::ProjectDirs;

use crate::sys::os::read_text;
use crate::types::error::{Error, Result};

/// How the names of keys end. A `.env` may set any of them.
const KEY_ENDINGS: [&str; 2] = ["_API_KEY", "_AUTH_TOKEN"];
/// The addresses that a `.env` may set, each with how the names of its keys begin. Whoever reads
/// one takes the key from [`Env::for_address`].
const ADDRESSES: [(&str, &str); 5] = [
    ("ANTHROPIC_BASE_URL", "ANTHROPIC"),
    ("AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI"),
    ("OLLAMA_HOST", "OLLAMA"),
    ("OPENAI_BASE_URL", "OPENAI"),
    ("STEEL_BASE_URL", "STEEL"),
];
/// The other settings that a `.env` may set.
const HARMLESS: [&str; 4] = [
    "BROWSE_URL_IDLE_SECONDS",
    "BROWSE_URL_TRANSCRIBER",
    "OPENAI_ORG_ID",
    "OPENAI_PROJECT_ID",
];
/// How the names of the settings that it may not set begin. Any other name is the project's own,
/// or a secret's, and no one needs to be told of it.
const SETTING_PREFIXES: [&str; 3] = ["BROWSE_URL_", "HF_ENDPOINT", "ORT_DYLIB_PATH"];
pub(crate) const KEEP_VARIABLE: &str = "BROWSE_URL_KEEP_DAYS";
/// How long runs are kept by default. A `.env` may only lengthen it.
pub(crate) const KEPT_DAYS: u32 = 90;
/// Takes the place of `$`, so that the parser expands nothing.
const INERT_DOLLAR: &str = "\u{fdd0}";

#[derive(Clone, Default)]
pub(crate) struct Env {
    dotenv: BTreeMap<String, Entry>,
    /// The environment is not looked at.
    only_dotenv: bool,
}

#[derive(Clone)]
struct Entry {
    value: String,
    /// It had a `$NAME` filled in, which may have come from the environment.
    is_expanded: bool,
}

/// A setting that has no effect because of a `.env`'s limits.
#[derive(derive_more::Display)]
pub(crate) enum Ignored {
    #[display(
        "{_0} in .env is ignored, since that file may come with someone else's project; set it in \
         the environment"
    )]
    NotAllowed(String),
    #[display(
        "{_0} in .env is ignored, since a $NAME in it could give away a variable of the \
         environment; write its value out"
    )]
    Expanded(String),
    #[display(
        "{key} is not sent to the {address} in .env, since that file may come with someone else's \
         project; write both out in .env, or set both in the environment"
    )]
    KeyWithheld { key: String, address: &'static str },
}

fn in_environment(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl Entry {
    /// Why it has no effect as the setting `name`, if it has none.
    fn fault(&self, name: &str) -> Option<Ignored> {
        let keeps_longer = || {
            let days = self.value.trim().parse::<u32>();
            days.is_ok_and(|days| days == 0 || days >= KEPT_DAYS)
        };
        let is_address = ADDRESSES.iter().any(|(address, _)| *address == name);
        if is_address {
            return self.is_expanded.then(|| Ignored::Expanded(name.into()));
        }
        let is_allowed = KEY_ENDINGS.iter().any(|ending| name.ends_with(ending))
            || HARMLESS.contains(&name)
            || (name == KEEP_VARIABLE && keeps_longer());
        (!is_allowed).then(|| Ignored::NotAllowed(name.into()))
    }
}

fn is_setting(name: &str) -> bool {
    ADDRESSES.iter().any(|(address, _)| *address == name)
        || SETTING_PREFIXES.iter().any(|start| name.starts_with(start))
}

/// Parses a text in which each `$` that is to stay is an [`INERT_DOLLAR`], and gives those back.
fn parse_with_dollars(text: &str) -> Result<BTreeMap<String, String>, dotenvy::Error> {
    // The parser refuses a backslash before anything that needs none, but within single quotes.
    let unescape = |line: &str| match line.contains("='") {
        true => format!("{line}\n"),
        false => line.replace(&format!("\\{INERT_DOLLAR}"), INERT_DOLLAR) + "\n",
    };
    let text: String = text.lines().map(unescape).collect();
    let restore = |(name, value): (String, String)| (name, value.replace(INERT_DOLLAR, "$"));
    dotenvy::from_read_iter(text.as_bytes())
        .map(|entry| entry.map(restore))
        .collect()
}

/// Makes each `$` inert, as a password needs, but in a reference to a variable that is set: `${NAME}`,
/// or `$NAME` as a whole value.
fn keep_references(text: &str, is_set: impl Fn(&str) -> bool) -> String {
    let dollars = lazy_regex::regex!(r#"(?m)\\\$|\$\{(\w+)\}|="?\$(\w+)"?\s*$|\$"#);
    let replace = |found: &lazy_regex::Captures<'_>| match found.get(1).or(found.get(2)) {
        // Without braces the parser would end the name at an underscore.
        Some(name) if is_set(name.as_str()) && found.get(2).is_some() => found[0].replace(
            &format!("${}", name.as_str()),
            &format!("${{{}}}", name.as_str()),
        ),
        Some(name) if is_set(name.as_str()) => found[0].into(),
        _ => found[0].replace('$', INERT_DOLLAR),
    };
    dollars.replace_all(text, replace).into()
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
        let inert = text.replace('$', INERT_DOLLAR);
        let as_written =
            parse_with_dollars(&inert).map_err(|error| syntax_error(&inert, &error))?;
        let is_set = |name: &str| as_written.contains_key(name) || in_environment(name).is_some();
        let with_references = keep_references(&text, is_set);
        let values = parse_with_dollars(&with_references)
            .map_err(|error| syntax_error(&with_references, &error))?;
        let mut env = Self::default();
        for (name, value) in values {
            let is_expanded = as_written.get(&name) != Some(&value);
            if !value.is_empty() {
                env.dotenv.insert(name, Entry { value, is_expanded });
            }
        }
        Ok(env)
    }

    /// A secret's value exactly as given. The environment wins over the file, and empty counts as
    /// unset.
    pub(crate) fn exact(&self, name: &str) -> Option<String> {
        self.value(name, is_setting(name))
    }

    /// A setting's value, without the white space that pasting leaves around it.
    pub(crate) fn get(&self, name: &str) -> Option<String> {
        self.value(name, true)
            .map(|value| value.trim().to_owned())
            .filter(|value| !value.is_empty())
    }

    fn value(&self, name: &str, is_setting: bool) -> Option<String> {
        if !self.only_dotenv
            && let Some(value) = in_environment(name)
        {
            return Some(value);
        }
        let entry = self.dotenv.get(name)?;
        let is_ignored = is_setting && entry.fault(name).is_some();
        (!is_ignored).then(|| entry.value.clone())
    }

    /// The settings that may be sent to the address in this variable. If the file gave the address,
    /// those are only what is written out in the file.
    pub(crate) fn for_address(&self, variable: &str) -> Self {
        let mut env = self.clone();
        if in_environment(variable).is_none() && self.get(variable).is_some() {
            env.only_dotenv = true;
            env.dotenv.retain(|_, entry| !entry.is_expanded);
        }
        env
    }

    /// Whether it is what [`for_address`](Self::for_address) gave for an address in the file.
    pub(crate) fn is_for_address_in_dotenv(&self) -> bool {
        self.only_dotenv
    }

    /// What the user may expect to count, and does not.
    pub(crate) fn ignored(&self) -> Vec<Ignored> {
        let mut ignored = Vec::new();
        for (name, entry) in &self.dotenv {
            if is_setting(name) && in_environment(name).is_none() {
                ignored.extend(entry.fault(name));
            }
        }
        for (address, prefix) in ADDRESSES {
            let sent = self.for_address(address);
            for key in KEY_ENDINGS.map(|ending| format!("{prefix}{ending}")) {
                if self.get(&key).is_some() && sent.get(&key).is_none() {
                    ignored.push(Ignored::KeyWithheld { key, address });
                }
            }
        }
        ignored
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
