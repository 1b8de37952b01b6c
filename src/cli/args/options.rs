//! The groups of flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use browse_url::internal::Format;
use browse_url::{Backend, BrowserKind, Vision};
use clap::{Args, value_parser};

use super::values::{dollars, seconds, viewport};

/// Each model takes some of them.
const EFFORTS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

#[derive(Args)]
pub struct JobArgs {
    #[command(flatten)]
    pub model: ModelArgs,
    /// Another model for the planner
    #[arg(long, value_name = "PROVIDER/NAME", help_heading = "Model")]
    pub planner_model: Option<String>,
    /// The units in which the model points: pixels, or a grid from 0 to 1000 [default: by its name]
    #[arg(long, value_name = "UNITS", value_parser = ["pixels", "grid"], hide_possible_values = true, help_heading = "Model")]
    pub points: Option<String>,
    /// Send the listing alone, for a model that takes no images
    #[arg(long, help_heading = "Model")]
    pub no_screenshots: bool,
    /// Neither read nor leave the profile's notes on how its sites work
    #[arg(long, help_heading = "Model")]
    pub no_memory: bool,
    /// A folder whose files replace the built-in prompts
    #[arg(long, value_name = "DIR", help_heading = "Model")]
    pub prompts: Option<PathBuf>,

    /// Where the agent searches the web, with %s for the words [default: DuckDuckGo]
    #[arg(long, value_name = "URL")]
    pub search_engine: Option<String>,

    /// The most decisions of the web agent
    #[arg(
        long,
        value_name = "N",
        default_value_t = 30,
        value_parser = value_parser!(u32).range(1..),
        help_heading = "Limits"
    )]
    pub max_steps: u32,
    /// Begin no further step after this many tokens
    #[arg(
        long,
        value_name = "N",
        value_parser = value_parser!(u64).range(1..),
        help_heading = "Limits"
    )]
    pub token_budget: Option<u64>,
    /// Begin no further step after this many US dollars; for a batch, in all
    #[arg(long, value_name = "DOLLARS", value_parser = dollars, help_heading = "Limits")]
    pub cost_budget: Option<f64>,
    /// The longest that the run may take
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    pub timeout: Option<Duration>,
    #[command(flatten)]
    pub limits: LimitArgs,

    /// Print one JSON object, on failure too
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    /// A JSON Schema that the data must fit, or a file with one
    #[arg(long, value_name = "JSON|FILE", help_heading = "Output")]
    pub schema: Option<PathBuf>,
    /// Write the data as .json, .jsonl, .csv, .xlsx or .md
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub output: Option<PathBuf>,
    /// A condition that the answer must meet; repeats
    #[arg(long, value_name = "TEXT", help_heading = "Output")]
    pub require: Vec<String>,
    /// Write a report of the run, as .html or .pdf
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub report: Option<PathBuf>,
    /// Write the run for playwright, playwright-python, cypress or selenium, or as a json
    /// recording
    #[arg(long, value_name = "FRAMEWORK", help_heading = "Output")]
    pub export: Option<Format>,
    /// Where the export goes [default: named after the run]
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub export_file: Option<PathBuf>,
    /// Stream the steps to this file as JSON lines
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub events: Option<PathBuf>,
    /// Write the result and each assertion as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub junit: Option<PathBuf>,
    /// Keep nothing of the run in the data folder
    #[arg(long, help_heading = "Output")]
    pub no_record: bool,

    /// Serve a live view on loopback, in which you can pause the run and take over
    #[arg(long, help_heading = "Stepping in")]
    pub watch: bool,
    /// Ask before each action that changes the page
    #[arg(long, help_heading = "Stepping in")]
    pub confirm: bool,
    /// Speak with the program that started this run, over stdin and stdout
    #[arg(long, hide = true)]
    pub driver: bool,

    #[command(flatten)]
    pub browser: BrowserArgs,
}

#[derive(Args)]
pub struct SetupArgs {
    #[command(flatten)]
    pub model: ModelArgs,
    #[command(flatten)]
    pub browser: BrowserArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct ModelArgs {
    /// With anthropic, openai, gemini, openrouter, azure, bedrock, vertex or ollama; or `local`
    /// [default: the provider whose key is set]
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub model: Option<String>,
    /// The model's server; with openai/NAME, any Chat Completions server
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// A header for the model's server; repeats
    #[arg(long, value_name = "NAME: VALUE")]
    pub model_header: Vec<String>,
    /// How hard the models think [default: as the provider has it]
    #[arg(long, value_name = "EFFORT", value_parser = EFFORTS)]
    pub reasoning_effort: Option<String>,
    /// A model's dollars for a million tokens, perhaps with /CACHE_READ/CACHE_WRITE; repeats
    #[arg(long, value_name = "MODEL=IN/OUT")]
    pub price: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Browser")]
pub struct BrowserArgs {
    /// chromium, chrome, edge, firefox or webkit [default: an installed Chromium, else Firefox]
    #[arg(long, value_name = "NAME")]
    pub browser: Option<BrowserKind>,
    /// cdp or webdriver [default: cdp where the browser has it]
    #[arg(long, value_name = "NAME")]
    pub backend: Option<Backend>,
    /// The browser's program [default: an installed one]
    #[arg(long, value_name = "PATH")]
    pub browser_path: Option<PathBuf>,
    /// Show the browser's window
    #[arg(long)]
    pub headed: bool,
    /// The size of the page
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = viewport)]
    pub viewport: (u32, u32),
    /// An http:// or socks5:// proxy for the browser
    #[arg(long, value_name = "URL")]
    pub proxy: Option<String>,
    /// The User-Agent to send
    #[arg(long, value_name = "TEXT")]
    pub user_agent: Option<String>,
    /// The language to ask for, such as de-DE
    #[arg(long, value_name = "TAG")]
    pub locale: Option<String>,
    /// Accept this host's certificate though it is self-signed or expired; repeats
    #[arg(long, value_name = "HOST")]
    pub trust_certificate: Vec<String>,
    /// A further argument for the browser's program; repeats
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    pub browser_arg: Vec<String>,
    /// Work in a tab of your own running Chrome or Edge, with its logins
    #[arg(long)]
    pub attach: bool,
    /// Work in a running Chromium, at ws://, wss:// or http://; repeats for a batch
    #[arg(long, value_name = "URL")]
    pub cdp_url: Vec<String>,
    /// A header for --cdp-url; repeats
    #[arg(long, value_name = "NAME: VALUE")]
    pub cdp_header: Vec<String>,
    /// Get the browser from a Selenium Grid or a service like it
    #[arg(long, value_name = "URL")]
    pub webdriver_url: Option<String>,
    /// WebDriver capabilities: a JSON object, or a file with one
    #[arg(long, value_name = "JSON|FILE")]
    pub capabilities: Option<String>,
    /// Rent a browser from Steel, with STEEL_API_KEY
    #[arg(long)]
    pub steel: bool,
    /// When to look for controls in the screenshot too: auto (where the DOM is blind), always or
    /// off
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub vision: Vision,
    /// A YOLOv8 or YOLO11 export to use in place of the built-in detector
    #[arg(long, value_name = "FILE.onnx")]
    pub detector: Option<PathBuf>,

    /// Keep the login under this name
    #[arg(long, value_name = "NAME", help_heading = "Logins")]
    pub profile: Option<String>,
    /// A cookie file to load and to write back to
    #[arg(long, value_name = "FILE", help_heading = "Logins")]
    pub cookies: Option<PathBuf>,
    /// Keep all of the browser's data in this folder
    #[arg(long, value_name = "DIR", help_heading = "Logins")]
    pub user_data_dir: Option<PathBuf>,
}

#[derive(Args)]
pub struct LimitArgs {
    /// Open only this host and its subdomains; repeats
    #[arg(long, value_name = "HOST", help_heading = "Limits")]
    pub allow_domain: Vec<String>,
    /// Hold images, fetches, WebSockets and service workers to --allow-domain too
    #[arg(long, help_heading = "Limits")]
    pub strict_domains: bool,
    /// Let a run that starts on a public site go on to private addresses
    #[arg(long, help_heading = "Limits")]
    pub allow_private: bool,
    /// Send nothing that would change a site: no POST or the like, and no WebSocket message
    #[arg(long, help_heading = "Limits")]
    pub read_only: bool,
    /// Hold the first write of each action until you approve it
    #[arg(long, help_heading = "Limits")]
    pub confirm_writes: bool,
    /// A place that may be written to all the same, such as a sign-in form's; repeats
    #[arg(long, value_name = "HOST[/PATH]", help_heading = "Limits")]
    pub allow_write: Vec<String>,
    /// Keep what is read on a signed-in site off the sites that you did not name
    #[arg(long, help_heading = "Limits")]
    pub keep_private: bool,
    /// Turn that off, where --attach, serve or your defaults turn it on
    #[arg(long, help_heading = "Limits")]
    pub no_keep_private: bool,
    /// A file that the agent may upload, or a folder of them; repeats
    #[arg(long, value_name = "PATH", help_heading = "Limits")]
    pub allow_file: Vec<PathBuf>,

    /// A variable that the agent may type into its host, without seeing it; repeats
    #[arg(long, value_name = "NAME[@HOST]", help_heading = "Logins")]
    pub secret: Vec<String>,
    /// The same, for a TOTP seed, whose current code is typed
    #[arg(long, value_name = "NAME[@HOST]", help_heading = "Logins")]
    pub totp: Vec<String>,
    /// The same, for a user:password that answers HTTP authentication
    #[arg(long, value_name = "NAME[@HOST]", help_heading = "Logins")]
    pub http_auth: Vec<String>,

    /// The folder for downloads
    #[arg(
        long,
        value_name = "DIR",
        default_value = "downloads",
        help_heading = "Output"
    )]
    pub download_dir: PathBuf,
}
