//! The user's file of defaults. Each key is a flag's name, and its value becomes that flag's default.

use browse_url::{Error, internal};
use clap::{ArgAction, Command};
use toml::Value;

use super::flags::{self, Flags};

/// These say what comes out of one run.
const NO_DEFAULT: &[&str] = &["json", "schema", "output", "require"];
/// Once a flag of the first list is typed, the file's values for the second would contradict it.
const OVERRULED: &[(&[&str], &[&str])] = &[
    (&["model"], &["base-url", "planner-model"]),
    (LOGINS, LOGINS),
    (
        &[
            "browser",
            "backend",
            "browser-path",
            "cdp-url",
            "webdriver-url",
            "steel",
        ],
        BROWSERS,
    ),
];
const LOGINS: &[&str] = &["profile", "cookies", "user-data-dir"];
const BROWSERS: &[&str] = &[
    "browser",
    "backend",
    "browser-path",
    "browser-arg",
    "cdp-url",
    "cdp-header",
    "webdriver-url",
    "capabilities",
    "steel",
];

#[derive(Default)]
pub struct Defaults(Vec<(String, Vec<String>)>);

fn text_of(value: &Value) -> Option<String> {
    let home = |text: &str| {
        Some(
            std::env::home_dir()?
                .join(text.strip_prefix("~/")?)
                .to_string_lossy()
                .into_owned(),
        )
    };
    match value {
        Value::String(text) => home(text).or(Some(text.clone())),
        Value::Integer(_) | Value::Float(_) | Value::Boolean(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The flag's values, once its own parser has taken them.
fn checked(name: &str, value: &Value) -> Result<Vec<String>, String> {
    let command = flags::command();
    let flag = command
        .get_arguments()
        .find(|flag| flag.get_long() == Some(name));
    let flag = flag.filter(|_| !NO_DEFAULT.contains(&name) && !flags::OF_ONE_RUN.contains(&name));
    let values = match (
        flag.ok_or("is no option that can have a default; see docs/install.md")?
            .get_action(),
        value,
    ) {
        (ArgAction::SetTrue, Value::Boolean(on)) => return Ok(vec![on.to_string()]),
        (ArgAction::SetTrue, _) => return Err("must be true or false".into()),
        (ArgAction::Append, Value::Array(values)) => values.iter().map(text_of).collect(),
        (_, value) => text_of(value).map(|text| vec![text]),
    };
    let values =
        values.ok_or("must be a text or a number, or a list of them if its flag repeats")?;
    let parsed =
        command.try_get_matches_from(values.iter().map(|value| format!("--{name}={value}")));
    parsed
        .map(|_| values)
        .map_err(|why| format!("has an {}", flags::first_line(&why)))
}

impl Defaults {
    /// Those that go with these flags.
    pub fn load(typed: &Flags) -> Result<Self, Error> {
        let Some((file, _)) =
            internal::config_file().filter(|(file, named)| *named || file.exists())
        else {
            return Ok(Self::default());
        };
        let text = internal::read_file(&file)?;
        let refuse = |why| Error::Input(format!("{} cannot be used: {why}", file.display()));
        // The parser's whole message quotes the line, which may hold a credential.
        let line = |why: &toml::de::Error| {
            text.get(..why.span().unwrap_or_default().start)
                .unwrap_or_default()
                .split('\n')
                .count()
        };
        let table: toml::Table = text.parse().map_err(|why| {
            refuse(format!(
                "line {} is not TOML ({})",
                line(&why),
                why.message()
            ))
        })?;
        let entry = |(key, value): (&String, &Value)| {
            let name = key.replace('_', "-");
            checked(&name, value)
                .map(|values| (name, values))
                .map_err(|why| refuse(format!("{key:?} {why}")))
        };
        let mut defaults = Self(table.iter().map(entry).collect::<Result<_, _>>()?);
        for (_, names) in OVERRULED
            .iter()
            .filter(|(flags, _)| flags.iter().any(|flag| typed.has(flag)))
        {
            defaults = defaults.without(names);
        }
        Ok(defaults)
    }

    pub fn without(mut self, names: &[&str]) -> Self {
        self.0.retain(|(name, _)| !names.contains(&name.as_str()));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// To the command, and to all below it.
    pub fn apply(&self, command: Command) -> Command {
        let command = command.mut_args(|flag| {
            match self
                .0
                .iter()
                .find(|(name, _)| flag.get_long() == Some(name))
            {
                Some((_, values)) => flag.default_values(values.clone()),
                None => flag,
            }
        });
        command.mut_subcommands(|inner| self.apply(inner))
    }
}
