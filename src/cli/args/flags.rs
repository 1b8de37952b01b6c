//! A job's options as flags, which a run stores so that it can be resumed and replayed with them.
//!
//! Only the flags of `JobArgs` are collected, and a value that may hold a credential is not stored.

use std::ffi::OsStr;
use std::path::Path;

use browse_url::Error;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command};
use serde::{Deserialize, Serialize};

use super::options::JobArgs;

/// These may hold a credential in any part of their value.
const CREDENTIAL_FLAGS: &[&str] = &["cdp-url", "cdp-header", "capabilities", "model-header"];
/// These may hold one only in an address's user name or query.
const ADDRESS_FLAGS: &[&str] = &["proxy", "webdriver-url", "base-url", "browser-arg"];
/// These are about one invocation.
const NOT_STORED: &[&str] = &["json", "watch", "events", "no-record", "driver"];
/// These say what one task must give, and where it goes. Neither a replay nor a follow-up takes them.
const OF_ONE_TASK: &[&str] = &[
    "schema",
    "require",
    "output",
    "report",
    "export",
    "export-file",
    "junit",
];
/// A replay takes the browser, the login and the limits of its run, and not these either.
const NOT_REPLAYED: &[&str] = &["confirm", "timeout"];
/// These make sense for one run alone.
pub const SINGLE_RUN_FLAGS: &[&str] = &[
    "report",
    "export",
    "export-file",
    "events",
    "junit",
    "watch",
    "confirm",
    "driver",
];
pub const MODEL_FLAGS: &[&str] = &[
    "model",
    "planner-model",
    "base-url",
    "model-header",
    "reasoning-effort",
    "points",
];
/// Another model is seldom on the same server, or of the same family.
const OF_ONE_MODEL: &[&str] = &["base-url", "model-header", "points"];
/// A flag whose value has one of these names in the help takes a path.
const PATH_VALUE_NAMES: &[&str] = &["FILE", "FILE.onnx", "DIR", "PATH"];

/// Each is `--name` or `--name=value`.
#[derive(Default, Serialize, Deserialize)]
pub struct Flags(Vec<String>);

/// A parser for the flags of a job alone.
pub fn job_parser() -> Command {
    JobArgs::augment_args(Command::new("browse-url").no_binary_name(true))
}

/// clap's message, without its prefix and its usage.
pub fn first_line(error: &clap::Error) -> String {
    let message = error.to_string();
    let line = message.lines().next().unwrap_or_default();
    line.trim_start_matches("error: ").into()
}

impl Flags {
    /// Those that were typed for this command, with absolute paths.
    pub fn typed(matches: &ArgMatches) -> Self {
        let mut flags = Vec::new();
        for arg in job_parser().get_arguments() {
            let id = arg.get_id().as_str();
            // clap panics when it is asked for a flag that the command does not have.
            let is_known = matches.ids().any(|known| known == id);
            if is_known && matches.value_source(id) == Some(ValueSource::CommandLine) {
                let values = matches.get_raw(id).into_iter().flatten();
                flags.extend(values.map(|value| spell(arg, value)));
            }
        }
        Self(flags)
    }

    pub fn as_slice(&self) -> &[String] {
        &self.0
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|flag| name_of(flag) == name)
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.0.iter().all(|flag| self.0.contains(flag))
    }

    pub fn without(&self, name: &str) -> Self {
        let others = self.0.iter().filter(|flag| name_of(flag) != name);
        Self(others.cloned().collect())
    }

    /// What may be stored. A flag that may hold a credential loses its value.
    pub fn to_store(&self) -> Vec<String> {
        self.0
            .iter()
            .filter(|flag| !NOT_STORED.contains(&name_of(flag)))
            .map(|flag| without_credential(flag))
            .collect()
    }

    /// For a command that makes many runs, and cannot take `others` either.
    pub fn refuse_single_run_flags(&self, others: &[&str]) -> Result<(), Error> {
        let mut refused = SINGLE_RUN_FLAGS.iter().chain(others);
        match refused.find(|name| self.has(name)) {
            Some(name) => Err(Error::Input(format!(
                "this command cannot take --{name}: drop it. \
                 `browse-url runs` exports and reports each run afterwards"
            ))),
            None => Ok(()),
        }
    }

    /// These, and of an earlier run's those that were not given anew.
    pub fn over<'a>(&self, stored: impl IntoIterator<Item = &'a String>) -> Result<Self, Error> {
        let mut flags = Vec::new();
        for flag in stored {
            if self.replaces(name_of(flag)) {
                continue;
            }
            if has_lost_its_value(flag) {
                return Err(Error::Input(format!(
                    "the run had {flag}, which was not kept since it may hold a credential: \
                     pass it again"
                )));
            }
            flags.push(flag.clone());
        }
        flags.extend_from_slice(&self.0);
        Ok(Self(flags))
    }

    /// The same for a replay, which has the run's model only if it is to heal.
    pub fn over_for_replay(&self, stored: &[String], heal: bool) -> Result<Self, Error> {
        self.over(stored.iter().filter(|flag| {
            let name = name_of(flag);
            !OF_ONE_TASK.contains(&name)
                && !NOT_REPLAYED.contains(&name)
                && (heal || !MODEL_FLAGS.contains(&name))
        }))
    }

    /// The same for a new task, which has its own demands and writes over no file of the run.
    pub fn over_for_follow_up(&self, stored: &[String]) -> Result<Self, Error> {
        self.over(
            stored
                .iter()
                .filter(|flag| !OF_ONE_TASK.contains(&name_of(flag))),
        )
    }

    fn replaces(&self, name: &str) -> bool {
        self.has(name)
            || (name == "no-keep-private" && self.has("keep-private"))
            || (OF_ONE_MODEL.contains(&name) && self.has("model"))
    }
}

fn spell(arg: &Arg, value: &OsStr) -> String {
    let name = arg.get_long().unwrap_or_default();
    if !arg.get_action().takes_values() {
        return format!("--{name}");
    }
    let names_schema_file = name == "schema" && inline_json(value).is_none();
    // A browser's bare name is looked for on the PATH.
    if (takes_path(arg) || names_schema_file)
        && let Ok(path) = std::path::absolute(value)
        && (name != "browser-path" || path.exists())
    {
        return format!("--{name}={}", path.to_string_lossy());
    }
    format!("--{name}={}", value.to_string_lossy())
}

/// The value of a flag that takes JSON or a file, unless it names a file.
pub fn inline_json(value: &OsStr) -> Option<&str> {
    let text = value.to_str()?.trim_start();
    text.starts_with(['{', '['])
        .then_some(text)
        .filter(|text| !Path::new(text).exists())
}

fn takes_path(arg: &Arg) -> bool {
    let names = arg.get_value_names().unwrap_or_default();
    names
        .iter()
        .any(|name| PATH_VALUE_NAMES.contains(&name.as_str()))
}

fn name_of(flag: &str) -> &str {
    let flag = flag.trim_start_matches('-');
    flag.split_once('=').map_or(flag, |(name, _)| name)
}

fn without_credential(flag: &str) -> String {
    let name = name_of(flag);
    let address_may_hold_one = ADDRESS_FLAGS.contains(&name) && flag.contains(['@', '?']);
    if CREDENTIAL_FLAGS.contains(&name) || address_may_hold_one {
        format!("--{name}")
    } else {
        flag.into()
    }
}

fn has_lost_its_value(flag: &str) -> bool {
    let name = name_of(flag);
    !flag.contains('=') && (CREDENTIAL_FLAGS.contains(&name) || ADDRESS_FLAGS.contains(&name))
}
