//! Flags, exit codes and all printing.

mod args;
mod batch;
mod config;
mod demo;
mod doctor;
mod files;
mod flags;
mod manual;
mod mcp;
mod observe;
mod print;
mod profile;
mod progress;
mod replay;
mod resolve;
mod run;
mod runs;
mod session;
mod setup;
mod spans;
mod stream;
mod terminal;

use browse_url::internal::interruption;
use browse_url::{Error, Outcome};
use clap::{ArgMatches, FromArgMatches};

use self::args::{Cli, Command};
use self::config::Defaults;
use self::flags::Flags;

const DONE: u8 = 0;
const NOT_DONE: u8 = 1;
const BAD_INPUT: u8 = 2;
const FAILED: u8 = 3;
const INTERRUPTED: u8 = 130;

pub async fn main() -> u8 {
    let json = std::env::args_os().any(|word| word == "--json");
    let result = match args::command().try_get_matches() {
        Ok(matches) => dispatch(&matches).await,
        Err(usage) if json && usage.use_stderr() => {
            let text = usage.render().to_string();
            Err(Error::Input(
                text.split("\n\n")
                    .next()
                    .unwrap_or_default()
                    .trim_start_matches("error: ")
                    .into(),
            ))
        }
        Err(usage) => usage.exit(),
    };
    result.unwrap_or_else(|error| {
        print::problem(&error.to_string());
        let code = if matches!(error, Error::Browser(_) | Error::Model(_)) { FAILED } else { BAD_INPUT };
        if json && std::env::args_os().nth(1).is_some_and(|command| command == "session") {
            print::json(&serde_json::json!({ "ok": false, "effect": error.to_string(), "error": browse_url::internal::problem(&error) }));
        } else if json {
            print::json(&Outcome::from(error));
        }
        code
    })
}

/// A command that takes none of the job's options works even if the file of defaults is broken.
fn with_defaults(typed: &ArgMatches, flags: &Flags) -> Result<Cli, Error> {
    let defaults = match typed.subcommand_name() {
        Some("demo") => Defaults::load(flags)?.without(flags::MODELS),
        _ if flags::innermost(typed)
            .ids()
            .any(|id| id == "viewport" || id == "to") =>
        {
            Defaults::load(flags)?
        }
        _ => Defaults::default(),
    };
    let matches = if defaults.is_empty() {
        Ok(typed.clone())
    } else {
        defaults.apply(args::command()).try_get_matches()
    };
    matches
        .and_then(|matches| Cli::from_arg_matches(&matches))
        .map_err(|why| Error::Input(flags::first_line(&why)))
}

async fn dispatch(matches: &ArgMatches) -> Result<u8, Error> {
    let flags = Flags::given(matches);
    let inner = matches
        .subcommand()
        .and_then(|(_, inner)| inner.subcommand_name());
    let cli = with_defaults(matches, &flags)?;
    match cli.command {
        None => {
            let job = cli.options.job(
                &cli.task.unwrap_or_default(),
                &cli.start_url.unwrap_or_default(),
            )?;
            run::run(job, &cli.options, &flags, Default::default()).await
        }
        Some(Command::Demo(options)) => demo::run(&options, &flags).await,
        Some(Command::Runs(command)) => runs::run(command, flags).await,
        Some(Command::Replay(args)) => replay::run(&args, flags).await,
        Some(Command::Session(args)) => session::run(args, inner.unwrap_or_default(), flags).await,
        Some(Command::Mcp(args)) => mcp::run(&args, &flags).await,
        Some(Command::Batch(args)) => batch::run(&args, flags).await,
        Some(Command::Observe(args)) => unless_interrupted(observe::run(&args)).await,
        Some(Command::Login(args)) => profile::login(&args).await,
        Some(Command::Profile(command)) => profile::manage(&command),
        Some(Command::Completions { shell }) => Ok(manual::completions(shell)),
        Some(Command::Manual { out }) => manual::pages(out.as_deref()),
        Some(Command::Doctor(args)) => unless_interrupted(doctor::run(&args)).await,
        Some(Command::Setup(args)) => unless_interrupted(setup::run(&args)).await,
    }
}

async fn unless_interrupted(command: impl Future<Output = Result<u8, Error>>) -> Result<u8, Error> {
    tokio::select! {
        () = interruption() => Ok(INTERRUPTED),
        result = command => result,
    }
}
