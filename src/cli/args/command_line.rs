//! The commands, and the arguments that each has of its own.

use std::path::PathBuf;
use std::time::Duration;

use browse_url::internal::Format;
use clap::{ArgAction, Args, CommandFactory, Parser, Subcommand, value_parser};

use super::flags::SINGLE_RUN_FLAGS;
use super::options::{BrowserArgs, JobArgs, LimitArgs, SetupArgs};
use super::session::SessionArgs;
use super::values::seconds;

const EXAMPLES: &str = "\
Examples:
  browse-url demo
  browse-url --task \"Which Rust version is the newest?\" --start-url rust-lang.org
  browse-url --task \"Download the last invoice\" --start-url shop.example \
    --model openai/gpt-6.2-sol --json
  browse-url login shop.example --profile shop
  browse-url replay last --var city=Oslo
  browse-url observe example.com --out marks.png

Defaults for the options come from config.toml; `browse-url doctor` says where it is.

Exit codes: 0 done, 1 not done, 2 bad usage or input, 3 the browser or the model failed, \
130 interrupted.";

/// The commands that make many runs, and so do not offer the flags of a single one.
const MANY_RUN_COMMANDS: &[&str] = &["batch", "mcp", "serve"];

/// The whole command line, as it is parsed and as help, manual and completions show it.
pub fn definition() -> clap::Command {
    keep_hyphen_values(Cli::command()).mut_subcommands(|command| {
        if MANY_RUN_COMMANDS.contains(&command.get_name()) {
            command.mut_args(hide_single_run_flag)
        } else {
            command
        }
    })
}

/// `session type -v` types "-v". So where an argument may start with a hyphen, the global flag is
/// shadowed by one of the same id that no one would type, and `-v` goes before the subcommand.
fn keep_hyphen_values(mut command: clap::Command) -> clap::Command {
    if command
        .get_positionals()
        .any(clap::Arg::is_allow_hyphen_values_set)
    {
        let shadow = clap::Arg::new("verbose").long("log-more").hide(true);
        command = command.arg(shadow.action(ArgAction::Count));
    }
    command.mut_subcommands(keep_hyphen_values)
}

fn hide_single_run_flag(flag: clap::Arg) -> clap::Arg {
    let name = flag.get_long().unwrap_or_default();
    let hidden = SINGLE_RUN_FLAGS.contains(&name);
    flag.hide(hidden)
}

/// A browser agent that reports only what it observed.
#[derive(Parser)]
#[command(
    version,
    after_help = EXAMPLES,
    arg_required_else_help = true,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// What to do, in plain words
    #[arg(long, required = true, value_name = "TEXT", allow_hyphen_values = true)]
    pub task: Option<String>,
    /// The first page, or a local PDF; the scheme may be left out [default: an address in the task,
    /// or else a search]
    #[arg(long, value_name = "URL")]
    pub start_url: Option<String>,
    #[command(flatten)]
    pub options: JobArgs,
    /// Log to stderr: -v info, -vv debug, -vvv trace; RUST_LOG overrides it
    #[arg(long, short, global = true, action = ArgAction::Count, help_heading = "Logging")]
    pub verbose: u8,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show what the web agent would see at an address; needs no model
    Observe(ObserveArgs),
    /// Run the agents on a small bundled shop; needs no model
    Demo(Box<JobArgs>),
    /// Serve that shop, to try tasks of your own on it
    DemoShop {
        /// On loopback
        #[arg(long, default_value_t = 8738)]
        port: u16,
    },
    /// Open a window to sign in by hand, and keep the login
    Login(LoginArgs),
    /// Manage the profiles that keep logins
    #[command(subcommand)]
    Profile(ProfileCommand),
    /// List, show, export, report, resume or delete the runs that are kept
    #[command(subcommand)]
    Runs(RunsCommand),
    /// Repeat a run or a recording; needs no model
    Replay(Box<ReplayArgs>),
    /// Keep a browser open between commands; needs no model
    Session(SessionArgs),
    /// Serve the browser and the agents to an MCP client
    #[cfg(feature = "mcp")]
    Mcp(Box<McpArgs>),
    /// Serve an HTTP API and a web page for starting and following runs
    Serve(Box<ServeArgs>),
    /// Print the SKILL.md that teaches a coding agent the session commands
    Skill,
    /// Run the tasks of a file, several at once
    Batch(Box<BatchArgs>),
    /// Say what is missing, and how to get it
    Doctor(SetupArgs),
    /// Install what is missing
    Setup(SetupArgs),
    /// Print the script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Manual {
        /// Write a page for each command to this folder
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct ObserveArgs {
    /// The page; the scheme may be left out
    pub url: String,
    /// Where to save the marked screenshot [default: observe.png, or the next free name]
    #[arg(long, value_name = "FILE.png")]
    pub out: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub limits: LimitArgs,
    #[command(flatten)]
    pub browser: BrowserArgs,
}

#[derive(Args)]
pub struct LoginArgs {
    /// The page to sign in on
    pub url: String,
    #[command(flatten)]
    pub browser: BrowserArgs,
}

#[derive(Subcommand)]
pub enum ProfileCommand {
    /// List the profiles and their sites
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Add the cookies of a file, in any known format, to a profile
    Import {
        name: String,
        file: PathBuf,
        /// The site of cookies that name no domain
        #[arg(long, value_name = "URL")]
        site: Option<String>,
    },
    /// Write a profile to a new file in Playwright's format
    Export { name: String, file: PathBuf },
    /// List or delete what a profile's runs have noted of how its sites work
    Notes {
        name: String,
        /// Only those of this site
        #[arg(long, value_name = "URL")]
        site: Option<String>,
        /// Delete them
        #[arg(long, conflicts_with = "json")]
        delete: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Delete a profile, with its notes
    Delete { name: String },
}

#[derive(Subcommand)]
pub enum RunsCommand {
    /// List the runs, newest first
    List {
        /// The most runs to list
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: u32,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show what a run did
    Show {
        /// An id, the start of one, or `last`
        run: String,
        /// Print JSON, with all that the models were sent and answered
        #[arg(long)]
        json: bool,
    },
    /// Delete runs, with their pictures and kept logins
    Delete {
        #[arg(required = true, value_name = "RUN")]
        runs: Vec<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write a run as a test script, or as a recording
    Export {
        run: String,
        /// playwright, playwright-python, cypress, selenium or json
        #[arg(long, value_name = "FRAMEWORK")]
        to: Format,
        /// Where to write it [default: stdout]
        #[arg(long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Write a run's report
    Report {
        run: String,
        /// An .html or a .pdf file [default: RUN.html]
        #[arg(long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// The framework of the script in it
        #[arg(long, value_name = "FRAMEWORK", default_value = "playwright")]
        to: Format,
        /// The browser that prints a PDF [default: an installed one]
        #[arg(long, value_name = "PATH")]
        browser_path: Option<PathBuf>,
    },
    /// Go on with a run that is not done. It has its earlier options, but for those that you give
    Resume {
        run: String,
        /// The answer to what it asked, or a hint
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        answer: Option<String>,
        #[command(flatten)]
        options: Box<JobArgs>,
    },
    /// Do a new task from a run's page, with its login, notes, data and options
    Continue {
        run: String,
        /// What to do now
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        task: String,
        #[command(flatten)]
        options: Box<JobArgs>,
    },
}

#[derive(Args)]
pub struct ReplayArgs {
    /// A run's id, `last`, or a file from `runs export --to json`
    #[arg(value_name = "RUN|FILE")]
    pub source: String,
    /// Another value for a variable of the recording, or for start_url; repeats
    #[arg(long, value_name = "NAME=VALUE")]
    pub var: Vec<String>,
    /// Hand a broken step to the agents, and save the mended recording beside the old one
    #[arg(long)]
    pub heal: bool,
    /// How long to wait for each control and each effect
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub patience: Duration,
    #[command(flatten)]
    pub options: JobArgs,
}

#[cfg(feature = "mcp")]
#[derive(Args)]
pub struct McpArgs {
    /// Serve streamable HTTP on this loopback port in place of stdio; 0 takes a free one
    #[arg(long, value_name = "PORT")]
    pub http: Option<u16>,
    /// Let clients run JavaScript in pages, which no limit then holds
    #[arg(long)]
    pub allow_eval: bool,
    /// Let clients read the values of cookies, and save them to a file
    #[arg(long)]
    pub allow_cookie_values: bool,
    #[command(flatten)]
    pub options: JobArgs,
}

#[derive(Args)]
pub struct ServeArgs {
    /// Where to listen; port 0 takes a free one. The token is BROWSE_URL_TOKEN, or a new one
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:8737")]
    pub listen: String,
    /// How many runs go at once
    #[arg(long, short, value_name = "N", default_value_t = 4, value_parser = value_parser!(u16).range(1..=256))]
    pub jobs: u16,
    /// How many more may wait; beyond that, callers get 429
    #[arg(long, value_name = "N", default_value_t = 100)]
    pub queue: u16,
    #[command(flatten)]
    pub options: JobArgs,
}

#[derive(Args)]
pub struct BatchArgs {
    /// CSV, xlsx, JSON or JSON Lines, with the columns task and start_url, and perhaps id
    pub file: PathBuf,
    /// How many tasks run at once
    #[arg(
        long,
        short,
        value_name = "N",
        default_value_t = 4,
        value_parser = value_parser!(u16).range(1..=256)
    )]
    pub jobs: u16,
    /// How many of them may have started on one site [default: all]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub site_jobs: Option<u16>,
    /// Begin no further step of any task after this many tokens in all
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub total_token_budget: Option<u64>,
    /// One task for all rows, in which {{column}} stands for a row's cell
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub task: Option<String>,
    /// The same, for the start URL of rows that have none
    #[arg(long, value_name = "URL")]
    pub start_url: Option<String>,
    /// Replay this for each row, with its variables from the columns
    #[arg(long, value_name = "RUN|FILE", conflicts_with = "task")]
    pub recording: Option<String>,
    /// Also begin again the tasks that ended without being done
    #[arg(long)]
    pub retry: bool,
    /// Do every task again, the done ones too
    #[arg(long)]
    pub restart: bool,
    /// Check the file, and print each row's task in place of doing it
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub options: JobArgs,
}
