//! The command line: `args` parses it, one of the `commands` runs, and `output` prints.
//!
//! Commands import `args` and `output`, never the reverse, and no files import each other in a
//! cycle. The library is reached through its public API and its hidden `internal` module.

mod args;
mod commands;
mod output;

use browse_url::{Error, internal};

use self::args::command_line::Command;
use self::args::parse::{CommandLine, Invocation};
use self::commands::interrupt::unless_interrupted;
use self::output::exit::Exit;
use self::output::{failure, logging, print};

pub async fn main() -> Exit {
    let command_line = CommandLine::from_env();
    run(&command_line)
        .await
        .unwrap_or_else(|error| failure::report(error, command_line.error_format()))
}

async fn run(command_line: &CommandLine) -> Result<Exit, Error> {
    let invocation = command_line.parse()?;
    logging::init(invocation.verbosity)?;
    tracing::info!(
        version = env!("CARGO_PKG_VERSION"),
        command = invocation.command_name,
        "starting"
    );
    for ignored in internal::ignored_settings() {
        print::warning(&ignored);
    }
    dispatch(invocation).await
}

async fn dispatch(Invocation { cli, flags, .. }: Invocation) -> Result<Exit, Error> {
    let Some(command) = cli.command else {
        let task = cli.task.unwrap_or_default();
        let start_url = cli.start_url.unwrap_or_default();
        return commands::run::run(&task, &start_url, cli.options, flags).await;
    };
    match command {
        Command::Observe(args) => unless_interrupted(commands::observe::run(&args)).await,
        Command::Demo(options) => commands::demo::run(*options, flags).await,
        Command::DemoShop { port } => commands::demo::serve(port).await,
        Command::Login(args) => commands::login::run(&args).await,
        Command::Profile(command) => commands::profile::run(&command),
        Command::Runs(command) => commands::runs::run(command, &flags).await,
        Command::Replay(args) => commands::replay::run(&args, &flags).await,
        Command::Session(args) => commands::session::run(&args, &flags).await,
        #[cfg(feature = "mcp")]
        Command::Mcp(args) => commands::mcp::run(*args, flags).await,
        Command::Serve(args) => commands::serve::run(*args, flags).await,
        Command::Skill => {
            print::out(include_str!("../../skills/browse-url/SKILL.md").trim_end());
            Ok(Exit::Done)
        }
        Command::Batch(args) => commands::batch::run(&args, flags).await,
        Command::Doctor(args) => unless_interrupted(commands::doctor::run(&args)).await,
        Command::Setup(args) => unless_interrupted(commands::setup::run(&args)).await,
        Command::Completions { shell } => Ok(commands::completions::run(shell)),
        Command::Manual { out } => commands::manual::run(out.as_deref()),
    }
}
