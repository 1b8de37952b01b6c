//! The command line of `browse-url session`. Its page actions are in `page_action`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use serde::Serialize;

use super::options::{BrowserArgs, LimitArgs, SetupArgs};
use super::page_action::{PageAction, Text};
use super::values::viewport;

const TARGET_HELP: &str = "A TARGET is a mark of the latest listing, \
    or a CSS selector or an XPath that matches one element.";

#[derive(Args)]
#[command(after_help = TARGET_HELP)]
pub struct SessionArgs {
    /// Which session [default: one for the working folder]
    #[arg(long, short, global = true, value_name = "NAME")]
    pub session: Option<String>,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: SessionCommand,
}

#[derive(Subcommand)]
pub enum SessionCommand {
    /// Go to an address. A session's first `open` starts its browser, and gives its options
    #[command(alias = "navigate")]
    Open(Box<OpenArgs>),
    #[command(flatten)]
    Action(PageAction),
    /// Run JavaScript in the page, and print its value
    Eval(Text),
    /// Give the current tab another size
    Resize {
        #[arg(value_name = "WxH", value_parser = viewport)]
        size: (u32, u32),
    },
    #[command(flatten)]
    Capture(CaptureCommand),
    #[command(flatten)]
    Storage(StorageCommand),
    /// Install what is missing
    Setup(Box<SetupArgs>),
    #[command(flatten)]
    Manage(ManageCommand),
    /// The background process
    #[command(hide = true)]
    Serve,
}

#[derive(Subcommand)]
pub enum CaptureCommand {
    /// Print the text and the marks in view
    #[command(alias = "snapshot")]
    Listing,
    /// Save a PNG of the viewport, the whole page or one control
    Screenshot {
        target: Option<String>,
        /// Draw the marks, and print the listing
        #[arg(long, conflicts_with_all = ["full", "target"])]
        marked: bool,
        /// The whole page
        #[arg(long, conflicts_with = "target")]
        full: bool,
        /// [default: screenshot.png, or the next free name]
        #[arg(long, value_name = "FILE.png")]
        out: Option<PathBuf>,
    },
    /// Save the page as a PDF
    Pdf {
        /// [default: page.pdf, or the next free name]
        #[arg(long, value_name = "FILE.pdf")]
        out: Option<PathBuf>,
    },
    /// Print the whole page, a PDF or a download as Markdown
    Read {
        /// Put the passages that fit these words first
        #[arg(long)]
        query: Option<String>,
        /// A later part
        #[arg(long)]
        page: Option<u64>,
        /// The name of a download
        #[arg(long)]
        file: Option<String>,
    },
    /// Print the console's messages since the last time
    Console,
}

#[derive(Subcommand)]
pub enum StorageCommand {
    /// Work with cookies
    Cookies {
        #[command(flatten)]
        item: ItemArgs,
        #[command(flatten)]
        cookie: CookieArgs,
    },
    /// Work with the page's local storage
    LocalStorage(ItemArgs),
    /// Work with the tab's session storage
    SessionStorage(ItemArgs),
    /// Write the cookies and storage to a file in Playwright's format
    SaveState { file: PathBuf },
    /// Load a file of cookies and storage, in any known format
    LoadState { file: PathBuf },
}

#[derive(Clone, Copy, Subcommand)]
pub enum ManageCommand {
    /// Say whether the session runs, and where it is
    Status,
    /// The same for all sessions
    List,
    /// End the session, and forget its page and its cookies; a profile stays
    Close,
    /// The same for all sessions
    CloseAll,
    /// End all sessions at once, even hung ones; each starts again where it was
    KillAll,
    /// Close the session, and delete its runs too
    DeleteData,
}

// The options are not read from here: they reach the background process as `Flags`.
#[derive(Args)]
pub struct OpenArgs {
    pub url: String,
    /// Keep nothing of the session among the runs
    #[arg(long)]
    no_record: bool,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    browser: BrowserArgs,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Operation {
    Get,
    List,
    Set,
    Delete,
    Clear,
}

#[derive(Args, Serialize)]
pub struct ItemArgs {
    action: Operation,
    #[arg(required_if_eq_any = [("action", "get"), ("action", "set"), ("action", "delete")])]
    name: Option<String>,
    #[arg(required_if_eq("action", "set"), allow_hyphen_values = true)]
    value: Option<String>,
}

#[derive(Args, Serialize)]
pub struct CookieArgs {
    /// Its site; a leading dot includes subdomains [default: the page's]
    #[arg(long)]
    domain: Option<String>,
    /// Its path [default: /]
    #[arg(long)]
    path: Option<String>,
    /// Its end, in seconds since 1970 [default: the session's]
    #[arg(long)]
    expires: Option<i64>,
    /// Hide it from scripts
    #[arg(long)]
    http_only: bool,
    /// Send it over HTTPS only
    #[arg(long)]
    secure: bool,
    /// Its SameSite
    #[arg(long, value_parser = ["strict", "lax", "none"])]
    same_site: Option<String>,
}
