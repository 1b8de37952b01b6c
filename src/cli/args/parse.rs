//! Parses the process's command line, with the user's defaults for what was not typed.

use std::ffi::{OsStr, OsString};

use browse_url::Error;
use clap::{ArgMatches, FromArgMatches};

use super::command_line::{Cli, definition};
use super::config::Defaults;
use super::flags::{Flags, MODEL_FLAGS, first_line};

/// A command with one of these flags takes defaults: `--viewport` marks those that start a browser,
/// and `--to` those that export or report. Any other works even if the file of defaults is broken.
const TAKES_DEFAULTS: &[&str] = &["viewport", "to"];

pub struct CommandLine {
    /// The program's name and its arguments, without a leading `-v`.
    words: Vec<OsString>,
    leading_verbosity: usize,
}

pub struct Invocation {
    pub cli: Cli,
    /// The flags of a job that were typed.
    pub flags: Flags,
    /// Such as `session click`, or `run` for no subcommand.
    pub command_name: String,
    /// How often `-v` was given.
    pub verbosity: usize,
}

/// What an error prints on stdout. It is known even of a command line that does not parse.
#[derive(Clone, Copy, PartialEq)]
pub enum ErrorFormat {
    Nothing,
    Outcome,
    SessionReply,
}

impl CommandLine {
    pub fn from_env() -> Self {
        Self::new(std::env::args_os().collect())
    }

    /// clap takes no subcommand after any flag of the top level, not even after a global one. So a
    /// leading `-v` is counted here, and clap does not see it.
    fn new(mut words: Vec<OsString>) -> Self {
        let mut leading_verbosity = 0;
        while let Some(count) = words.get(1).and_then(|word| verbosity_of(word)) {
            leading_verbosity += count;
            words.remove(1);
        }
        Self {
            words,
            leading_verbosity,
        }
    }

    pub fn error_format(&self) -> ErrorFormat {
        if !self.words.iter().any(|word| word == "--json") {
            ErrorFormat::Nothing
        } else if self.words.get(1).is_some_and(|word| word == "session") {
            ErrorFormat::SessionReply
        } else {
            ErrorFormat::Outcome
        }
    }

    /// Ends the process after help, the version, or bad usage without `--json`.
    pub fn parse(&self) -> Result<Invocation, Error> {
        let typed = self.parse_typed()?;
        let flags = Flags::typed(innermost(&typed));
        let command_name = command_name(&typed);
        let defaults = defaults_for(&typed, &flags)?;

        let invalid = |why| Error::Input(first_line(&why));
        let matches = if defaults.is_empty() {
            typed
        } else {
            let parser = defaults.apply(definition());
            parser.try_get_matches_from(&self.words).map_err(invalid)?
        };
        let cli = Cli::from_arg_matches(&matches).map_err(invalid)?;
        Ok(Invocation {
            verbosity: self.leading_verbosity + usize::from(cli.verbose),
            cli,
            flags,
            command_name,
        })
    }

    fn parse_typed(&self) -> Result<ArgMatches, Error> {
        let wants_json = self.error_format() != ErrorFormat::Nothing;
        match definition().try_get_matches_from(&self.words) {
            Ok(matches) => Ok(matches),
            Err(usage) if wants_json && usage.use_stderr() => Err(Error::Input(cause_of(&usage))),
            Err(usage) => usage.exit(),
        }
    }
}

/// The count that `--verbose`, `-v`, `-vv` and so on stand for.
fn verbosity_of(word: &OsStr) -> Option<usize> {
    if word == "--verbose" {
        return Some(1);
    }
    let letters = word.to_str()?.strip_prefix('-')?;
    let only_v = !letters.is_empty() && letters.chars().all(|letter| letter == 'v');
    only_v.then_some(letters.len())
}

fn defaults_for(typed: &ArgMatches, flags: &Flags) -> Result<Defaults, Error> {
    if typed.subcommand_name() == Some("demo") {
        return Ok(Defaults::load(flags)?.without(MODEL_FLAGS));
    }
    let mut ids = innermost(typed).ids();
    if ids.any(|id| TAKES_DEFAULTS.contains(&id.as_str())) {
        Defaults::load(flags)
    } else {
        Ok(Defaults::default())
    }
}

fn innermost(mut matches: &ArgMatches) -> &ArgMatches {
    while let Some((_, inner)) = matches.subcommand() {
        matches = inner;
    }
    matches
}

fn command_name(matches: &ArgMatches) -> String {
    let levels = std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand());
    let names: Vec<_> = levels.map(|(name, _)| name).collect();
    if names.is_empty() {
        "run".into()
    } else {
        names.join(" ")
    }
}

/// The cause, and the name that may have been meant.
fn cause_of(error: &clap::Error) -> String {
    let message = error.render().to_string();
    let paragraph = message.split("\n\n").next().unwrap_or_default();
    let cause = paragraph.trim_start_matches("error: ");
    match error.get(clap::error::ContextKind::SuggestedArg) {
        Some(similar) => format!("{cause}: was {similar} meant?"),
        None => cause.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command_line(words: &str) -> CommandLine {
        let words = ["browse-url"].into_iter().chain(words.split(' '));
        CommandLine::new(words.map(OsString::from).collect())
    }

    #[test]
    fn verbose_counts_before_and_after_a_subcommand() {
        for (words, verbosity) in [
            ("runs list", 0),
            ("-v runs list", 1),
            ("runs -vv list", 2),
            ("--verbose -v runs list -v", 3),
        ] {
            let invocation = command_line(words).parse().unwrap();
            assert_eq!(invocation.verbosity, verbosity, "{words}");
            assert_eq!(invocation.command_name, "runs list");
        }
    }

    #[test]
    fn text_to_type_may_look_like_the_verbose_flag() {
        for text in ["-v", "--verbose"] {
            let command_line = command_line(&format!("-v session fill 3 {text}"));
            let typed = command_line.parse_typed().unwrap();
            assert_eq!(innermost(&typed).get_one::<String>("text").unwrap(), text);
            assert_eq!(command_line.parse().unwrap().verbosity, 1);
        }
    }

    #[test]
    fn verbose_is_no_flag_of_a_job() {
        let typed = command_line("session open example.com -v --headed").parse_typed();
        let flags = Flags::typed(innermost(&typed.unwrap()));
        assert_eq!(flags.as_slice(), ["--headed"]);
    }

    #[test]
    fn verbose_leaves_a_session_its_own_errors() {
        let format = command_line("-v session status --json").error_format();
        assert!(format == ErrorFormat::SessionReply);
    }
}
