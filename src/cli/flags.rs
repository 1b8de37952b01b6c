//! A job's options as flags, which a run keeps so that it can be resumed and replayed with them.

use browse_url::Error;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use serde::{Deserialize, Serialize};

use super::args::JobArgs;
use super::config::Defaults;

/// These may hold a credential in any part, and those only in an address's user name or query.
const PRIVATE: &[&str] = &["cdp-url", "cdp-header", "capabilities"];
const ADDRESSES: &[&str] = &["proxy", "webdriver-url", "base-url", "browser-arg"];
/// These are about one sitting.
const PASSING: &[&str] = &["json", "watch", "events", "no-record"];
/// A replay takes the browser, the login and the limits of its run, and none of these.
const NOT_REPLAYED: &[&str] = &[
    "schema",
    "require",
    "output",
    "report",
    "export",
    "export-file",
    "junit",
    "confirm",
    "timeout",
];
/// These make sense for one run alone.
pub const OF_ONE_RUN: &[&str] = &[
    "report",
    "export",
    "export-file",
    "events",
    "junit",
    "watch",
    "confirm",
];
pub const MODELS: &[&str] = &["model", "planner-model", "base-url"];

/// Each is `--name` or `--name=value`.
#[derive(Default, Serialize, Deserialize)]
pub struct Flags(Vec<String>);

pub fn command() -> Command {
    JobArgs::augment_args(Command::new("browse-url").no_binary_name(true))
}

pub fn first_line(error: &clap::Error) -> String {
    error
        .to_string()
        .lines()
        .next()
        .unwrap_or_default()
        .trim_start_matches("error: ")
        .into()
}

pub fn innermost(matches: &ArgMatches) -> &ArgMatches {
    matches
        .subcommand()
        .map_or(matches, |(_, inner)| innermost(inner))
}

fn name_of(flag: &str) -> &str {
    flag.trim_start_matches('-')
        .split('=')
        .next()
        .unwrap_or_default()
}

impl Flags {
    /// Those that were typed for the innermost command, with whole paths.
    pub fn given(matches: &ArgMatches) -> Self {
        let matches = innermost(matches);
        let command = command();
        let mut flags = Vec::new();
        let typed = |id: &clap::Id| {
            matches.ids().any(|known| known == id)
                && matches.value_source(id.as_str()) == Some(ValueSource::CommandLine)
        };
        for arg in command.get_arguments().filter(|arg| typed(arg.get_id())) {
            let name = arg.get_long().unwrap_or_default();
            let is_path = arg.get_value_names().is_some_and(|names| {
                names
                    .iter()
                    .any(|name| ["FILE", "FILE.onnx", "DIR", "PATH"].contains(&name.as_str()))
            });
            for value in matches.get_raw(arg.get_id().as_str()).into_iter().flatten() {
                // A browser's bare name is looked for on the PATH.
                let whole = std::path::absolute(value)
                    .ok()
                    .filter(|whole| is_path && (name != "browser-path" || whole.exists()));
                let value = whole
                    .as_deref()
                    .map_or(value, |whole| whole.as_os_str())
                    .to_string_lossy();
                flags.push(if arg.get_action().takes_values() {
                    format!("--{name}={value}")
                } else {
                    format!("--{name}")
                });
            }
        }
        Self(flags)
    }

    /// What may be stored. A flag that may hold a credential loses its value.
    pub fn to_keep(&self) -> Vec<String> {
        let kept = |flag: &String| match name_of(flag) {
            name if PRIVATE.contains(&name)
                || (ADDRESSES.contains(&name) && flag.contains(['@', '?'])) =>
            {
                format!("--{name}")
            }
            _ => flag.clone(),
        };
        self.0
            .iter()
            .filter(|flag| !PASSING.contains(&name_of(flag)))
            .map(kept)
            .collect()
    }

    pub fn without(&self, name: &str) -> Self {
        Self(
            self.0
                .iter()
                .filter(|flag| name_of(flag) != name)
                .cloned()
                .collect(),
        )
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.0.iter().all(|flag| self.0.contains(flag))
    }

    /// For a command that makes many runs, and cannot take `more` either.
    pub fn refuse_those_of_one_run(&self, more: &[&str]) -> Result<(), Error> {
        match OF_ONE_RUN.iter().chain(more).find(|name| self.has(name)) {
            Some(name) => Err(Error::Input(format!(
                "this command cannot take --{name}: drop it. `browse-url runs` exports and reports each run afterwards"
            ))),
            None => Ok(()),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|flag| name_of(flag) == name)
    }

    /// These, and of an earlier run's those that were not given anew.
    pub fn over<'a>(&self, kept: impl IntoIterator<Item = &'a String>) -> Result<Self, Error> {
        // Another model is seldom on the same server.
        let replaced = |name: &str| self.has(name) || (name == "base-url" && self.has("model"));
        let earlier: Vec<_> = kept
            .into_iter()
            .filter(|flag| !replaced(name_of(flag)))
            .cloned()
            .collect();
        match earlier.iter().find(|flag| {
            !flag.contains('=') && [PRIVATE, ADDRESSES].concat().contains(&name_of(flag))
        }) {
            Some(flag) => Err(Error::Input(format!(
                "the run had {flag}, which was not kept since it may hold a credential: pass it again"
            ))),
            None => Ok(Self([earlier, self.0.clone()].concat())),
        }
    }

    /// The same for a replay, which has the run's model only if it is to heal.
    pub fn over_for_replay(&self, kept: &[String], heal: bool) -> Result<Self, Error> {
        self.over(kept.iter().filter(|flag| {
            !NOT_REPLAYED.contains(&name_of(flag)) && (heal || !MODELS.contains(&name_of(flag)))
        }))
    }

    /// With the user's defaults for the rest.
    pub fn parsed(&self) -> Result<JobArgs, Error> {
        let parsed = Defaults::load(self)?
            .apply(command())
            .try_get_matches_from(&self.0)
            .and_then(|matches| JobArgs::from_arg_matches(&matches));
        parsed.map_err(|why| {
            Error::Input(format!(
                "the options of the run cannot be used: {}",
                first_line(&why)
            ))
        })
    }
}
