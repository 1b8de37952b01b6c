//! The command line of `browse-url session`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use crate::cli::args::{BrowserArgs, LimitArgs, NeedsArgs, viewport};

#[derive(Args)]
#[command(
    after_help = "A TARGET is a mark of the latest listing, or a CSS selector or an XPath that matches one element."
)]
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

#[derive(Args)]
pub struct Target {
    pub target: String,
}

#[derive(Args)]
pub struct Words {
    #[arg(allow_hyphen_values = true)]
    pub text: String,
}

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

#[derive(Subcommand)]
pub enum SessionCommand {
    /// Go to an address. A session's first `open` starts its browser, and gives its options
    #[command(alias = "navigate")]
    Open(Box<OpenArgs>),
    /// Click a control
    Click(Target),
    /// Click it twice
    #[command(alias = "double_click")]
    DoubleClick(Target),
    /// Click it with the right button
    #[command(alias = "right_click")]
    RightClick(Target),
    /// Move the pointer onto it
    Hover(Target),
    /// Tick it, unless it is ticked
    Check(Target),
    /// Untick it, unless it is unticked
    Uncheck(Target),
    /// Click a position
    #[command(alias = "click_at")]
    ClickAt { x: f64, y: f64 },
    /// Replace a field's content; ${NAME} types a secret
    Fill {
        target: String,
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Send keystrokes to the focus
    Type(Words),
    /// Press keys, such as Enter or Control+a
    Press { keys: String },
    /// Hold keys down
    #[command(alias = "key_down")]
    KeyDown { keys: String },
    /// Let them go
    #[command(alias = "key_up")]
    KeyUp { keys: String },
    /// Choose an option of a list
    Select {
        target: String,
        #[arg(allow_hyphen_values = true)]
        option: String,
    },
    /// Give the page a file that `open --allow-file` allowed
    Upload { target: String, path: PathBuf },
    /// Drag from a TARGET or X,Y to another
    Drag {
        from: String,
        to: String,
        /// Pass through this position; repeats
        #[arg(long, value_name = "X,Y", value_parser = super::request::position)]
        via: Vec<(f64, f64)>,
    },
    /// Scroll the page, or the pane around a control
    Scroll {
        #[arg(value_parser = ["down", "up", "left", "right", "top", "bottom"])]
        direction: String,
        target: Option<String>,
    },
    /// Scroll to a text
    Find(Words),
    /// Go back
    Back,
    /// Go forward
    Forward,
    /// Load the page again
    Reload,
    /// Make a tab the current one
    #[command(alias = "switch_tab")]
    SwitchTab { tab: u64 },
    /// Close a tab
    #[command(alias = "close_tab")]
    CloseTab { tab: u64 },
    /// Answer a confirm or a prompt
    Dialog {
        #[arg(value_parser = ["accept", "dismiss"])]
        answer: String,
        text: Option<String>,
    },
    /// Wait for a text, or for a time
    Wait {
        text: Option<String>,
        /// The milliseconds to wait, at most
        #[arg(long)]
        ms: Option<u64>,
    },
    /// Assert something; a false claim gives exit code 1
    Expect {
        #[arg(value_parser = ["text", "no_text", "url", "value", "state"])]
        what: String,
        text: String,
        target: Option<String>,
    },
    /// List the page's repeated structures, or copy rows by a mapping in JSON
    Extract { mapping: Option<String> },
    /// Do any action, given in JSON
    Act { action: String },
    /// Run JavaScript in the page, and print its value
    Eval(Words),
    /// Give the current tab another size
    Resize {
        #[arg(value_name = "WxH", value_parser = viewport)]
        size: (u32, u32),
    },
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
    /// Work with cookies
    Cookies {
        #[command(flatten)]
        item: Item,
        #[command(flatten)]
        cookie: CookieArgs,
    },
    /// Work with the page's local storage
    LocalStorage(Item),
    /// Work with the tab's session storage
    SessionStorage(Item),
    /// Write the cookies and storage to a file in Playwright's format
    SaveState { file: PathBuf },
    /// Load a file of cookies and storage, in any known format
    LoadState { file: PathBuf },
    /// Install what is missing
    Setup(Box<NeedsArgs>),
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
    /// The background process
    #[command(hide = true)]
    Serve,
}

#[derive(Clone, Copy, ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Change {
    Get,
    List,
    Set,
    Delete,
    Clear,
}

#[derive(Args, serde::Serialize)]
pub struct Item {
    action: Change,
    #[arg(required_if_eq_any = [("action", "get"), ("action", "set"), ("action", "delete")])]
    name: Option<String>,
    #[arg(required_if_eq("action", "set"), allow_hyphen_values = true)]
    value: Option<String>,
}

#[derive(Args, serde::Serialize)]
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
