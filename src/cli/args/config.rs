//! The user's file of defaults. Each key is a flag's name, and its value becomes that flag's
//! default.
//!
//! No message quotes a line of the file, since it may hold a credential.

use browse_url::{Error, internal};
use clap::{Arg, ArgAction, Command};
use toml::{Table, Value};

use super::flags::{Flags, SINGLE_RUN_FLAGS, first_line, job_parser};

/// These say what comes out of one run.
const NO_DEFAULT: &[&str] = &["json", "schema", "output", "require"];
const LOGIN_FLAGS: &[&str] = &["profile", "cookies", "user-data-dir"];

/// Once one of the `typed` flags is given, the file's values for the `dropped` would contradict it.
struct Override {
    typed: &'static [&'static str],
    dropped: &'static [&'static str],
}

const OVERRIDES: &[Override] = &[
    Override {
        typed: &["model"],
        dropped: &[
            "base-url",
            "planner-model",
            "model-header",
            "reasoning-effort",
            "points",
        ],
    },
    Override {
        typed: &["attach"],
        dropped: LOGIN_FLAGS,
    },
    Override {
        typed: &["keep-private"],
        dropped: &["no-keep-private"],
    },
    Override {
        typed: LOGIN_FLAGS,
        dropped: LOGIN_FLAGS,
    },
    Override {
        typed: &[
            "browser",
            "backend",
            "browser-path",
            "cdp-url",
            "webdriver-url",
            "steel",
            "attach",
        ],
        dropped: &[
            "browser",
            "backend",
            "browser-path",
            "browser-arg",
            "cdp-url",
            "cdp-header",
            "webdriver-url",
            "capabilities",
            "steel",
            "attach",
        ],
    },
];

#[derive(Debug, thiserror::Error)]
enum ConfigError {
    #[error("line {line} is not TOML ({reason})")]
    Syntax { line: usize, reason: String },
    #[error("{key:?} {fault}")]
    Entry { key: String, fault: EntryError },
}

#[derive(Debug, thiserror::Error)]
enum EntryError {
    #[error("is no option that can have a default; see docs/install.md")]
    UnknownKey,
    #[error("must be true or false")]
    NotBoolean,
    #[error("must be a text or a number, or a list of them if its flag repeats")]
    WrongType,
    #[error("has an {}", first_line(.0))]
    InvalidValue(clap::Error),
}

struct FlagDefault {
    name: String,
    values: Vec<String>,
}

#[derive(Default)]
pub struct Defaults(Vec<FlagDefault>);

impl Defaults {
    /// Those that go with these flags.
    pub fn load(typed: &Flags) -> Result<Self, Error> {
        let file = match internal::config_file() {
            Some((file, named_by_user)) if named_by_user || file.exists() => file,
            _ => return Ok(Self::default()),
        };
        let mut defaults = Self::parse(&internal::read_file(&file)?)
            .map_err(|why| Error::Input(format!("{} cannot be used: {why}", file.display())))?;
        for rule in OVERRIDES {
            if rule.typed.iter().any(|name| typed.has(name)) {
                defaults = defaults.without(rule.dropped);
            }
        }
        Ok(defaults)
    }

    fn parse(text: &str) -> Result<Self, ConfigError> {
        let table: Table = text.parse().map_err(|why| syntax_error(text, &why))?;
        let mut defaults = Vec::new();
        for (key, value) in table {
            let name = key.replace('_', "-");
            let values =
                checked_values(&name, &value).map_err(|fault| ConfigError::Entry { key, fault })?;
            defaults.push(FlagDefault { name, values });
        }
        Ok(Self(defaults))
    }

    pub fn without(mut self, names: &[&str]) -> Self {
        self.0.retain(|flag| !names.contains(&flag.name.as_str()));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// To the command, and to all below it.
    pub fn apply(&self, command: Command) -> Command {
        command
            .mut_args(|arg| self.apply_to_flag(arg))
            .mut_subcommands(|inner| self.apply(inner))
    }

    fn apply_to_flag(&self, arg: Arg) -> Arg {
        match self
            .0
            .iter()
            .find(|flag| arg.get_long() == Some(&flag.name))
        {
            Some(flag) => arg.default_values(flag.values.clone()),
            None => arg,
        }
    }
}

/// The parser's whole message would quote the line.
fn syntax_error(text: &str, error: &toml::de::Error) -> ConfigError {
    let offset = error.span().unwrap_or_default().start;
    let before = text.get(..offset).unwrap_or_default();
    ConfigError::Syntax {
        line: before.split('\n').count(),
        reason: error.message().into(),
    }
}

/// The flag's values, once its own parser has taken them.
fn checked_values(name: &str, value: &Value) -> Result<Vec<String>, EntryError> {
    if NO_DEFAULT.contains(&name) || SINGLE_RUN_FLAGS.contains(&name) {
        return Err(EntryError::UnknownKey);
    }
    let parser = job_parser();
    let flag = parser
        .get_arguments()
        .find(|flag| flag.get_long() == Some(name))
        .ok_or(EntryError::UnknownKey)?;
    let values = match (flag.get_action(), value) {
        (ArgAction::SetTrue, Value::Boolean(on)) => return Ok(vec![on.to_string()]),
        (ArgAction::SetTrue, _) => return Err(EntryError::NotBoolean),
        (ArgAction::Append, Value::Array(values)) => {
            values.iter().map(text_of).collect::<Result<_, _>>()?
        }
        (_, value) => vec![text_of(value)?],
    };
    let words = values.iter().map(|value| format!("--{name}={value}"));
    parser
        .try_get_matches_from(words)
        .map_err(EntryError::InvalidValue)?;
    Ok(values)
}

fn text_of(value: &Value) -> Result<String, EntryError> {
    match value {
        Value::String(text) => Ok(expand_home(text)),
        Value::Integer(_) | Value::Float(_) | Value::Boolean(_) => Ok(value.to_string()),
        Value::Datetime(_) | Value::Array(_) | Value::Table(_) => Err(EntryError::WrongType),
    }
}

fn expand_home(text: &str) -> String {
    match (std::env::home_dir(), text.strip_prefix("~/")) {
        (Some(home), Some(rest)) => home.join(rest).to_string_lossy().into_owned(),
        _ => text.into(),
    }
}
