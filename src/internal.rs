//! What the `browse-url` binary needs besides the public API.
//!
//! It is not part of that API, and changes without notice. It is compiled with any set of
//! features, so that nothing behind it is dead code.

use std::path::PathBuf;

use strum::IntoEnumIterator;

pub use crate::apps::batch::{
    Batch, Item, Options as BatchOptions, Pattern, ResultFormat, ResultSink,
};
pub use crate::apps::export::Format;
#[cfg(feature = "mcp")]
pub use crate::apps::mcp::{serve_http, serve_stdio};
pub use crate::apps::report::{EXTENSIONS as REPORT_EXTENSIONS, write_report};
pub use crate::apps::serve::{Capacity, Runner, serve};
pub use crate::apps::session::{
    Arguments, Group, NamedSession, Reply, SavedSession, ServerSettings, Trust,
    check_name as check_session_name, delete_runs as delete_session_runs, idle_limit,
};
use crate::browser::{BrowserKind, BrowserOptions, locate};
use crate::llm::LocalServer;
pub use crate::llm::ModelOptions;
use crate::media::marks::Canvas;
use crate::media::vision::{Detector, runtime as onnx_runtime};
pub use crate::run::job::Extras;
use crate::run::job::Job;
pub use crate::run::login::login;
pub use crate::run::replay::Replay;
pub use crate::run::trial::{Trial, try_model};
pub use crate::runtime::human::{HumanInTheLoop, LiveView, Terminal};
use crate::storage::output;
pub use crate::storage::profile::manage::{
    ProfileSummary, delete_profile, export_profile, import_profile, list_profiles,
};
pub use crate::storage::profile::notes::{NotesBySite, delete_notes, list_notes};
pub use crate::storage::recording::Recording;
pub use crate::storage::runs::{Entry, Journal, Run, RunKind, RunStatus, RunStore};
use crate::sys::env::Env;
pub use crate::sys::os::{
    Connection, Listener, OutputFile, SYSTEM, connect, detach_from_terminal, end_process,
    free_name, ignores_hangup, interruption, is_root, is_stream, output_kind, private_file,
    private_folder, read_text as read_file, survive_file_size_limit,
    write_atomically as write_file,
};
use crate::types::action::{ActionKind, Performer};
use crate::types::error::{Error, Result};
use crate::types::event::{Event, Events};
pub use crate::types::journal::{Acted, CopiedTable, Intent, JournalEntry, Wishes};
use crate::types::outcome::Problem;
use crate::types::reporter::Reporter;
pub use crate::types::text::typed_json;
use crate::types::usage::Tokens;
use crate::types::vision::Vision;

pub const DATA_EXTENSIONS: &[&str] = output::EXTENSIONS;

/// The data folder, which may not exist yet.
pub fn data_folder() -> Result<PathBuf> {
    Env::load()?.home()
}

/// The file with the user's defaults, which may not exist, and whether the user has named it.
pub fn config_file() -> Option<(PathBuf, bool)> {
    Env::config_file()
}

/// A variable of the environment or `.env`.
pub fn setting(name: &str) -> Result<Option<String>> {
    Ok(Env::load()?.get(name))
}

/// A sentence for each setting that a `.env` may not make. One that cannot be read makes none.
pub fn ignored_settings() -> Vec<String> {
    let ignored = Env::load().unwrap_or_default().ignored();
    ignored.iter().map(ToString::to_string).collect()
}

/// A program on the `PATH` or in the data folder.
pub fn program(name: &str) -> Option<PathBuf> {
    Env::load().unwrap_or_default().program(name)
}

/// The browser that a run would start.
pub fn find_browser(options: &BrowserOptions) -> Result<(BrowserKind, PathBuf)> {
    let installed = locate::browser(options, &Env::load()?)?;
    Ok((installed.kind, installed.program))
}

/// Its driver, if it needs one.
pub fn find_driver(options: &BrowserOptions) -> Result<Option<PathBuf>> {
    let env = Env::load()?;
    locate::browser(options, &env)?.driver(options, &env)
}

pub fn is_remote(options: &BrowserOptions) -> bool {
    options.is_remote()
}

/// Such as "1200 tokens, $0.0042".
pub fn tokens_and_cost(tokens: Tokens) -> String {
    format!("{} tokens, {}", tokens.total(), tokens.cost)
}

/// Downloads the default local model, unless it is there.
pub fn download_local_model() -> (Events, impl Future<Output = Result<()>>) {
    let mut reporter = Reporter::default();
    let events = reporter.listen();
    let download = async move {
        LocalServer::download(&Env::load()?, &reporter).await?;
        Ok(())
    };
    (events, download)
}

/// The ONNX Runtime library that a run would load.
pub fn find_runtime() -> Result<PathBuf> {
    onnx_runtime::library(&Env::load()?)
}

/// Downloads it, unless there is one.
pub fn install_runtime() -> (Events, impl Future<Output = Result<PathBuf>>) {
    let mut reporter = Reporter::default();
    let events = reporter.listen();
    let install = async move { onnx_runtime::install(&Env::load()?, &reporter).await };
    (events, install)
}

/// Finds the boxes in each picture, with one detector. It serves the benchmark.
pub async fn detect(pictures: &[Vec<u8>], mut found: impl FnMut(usize)) -> Result<()> {
    let whole_picture = [0, 0, 4096, 4096];
    let detector = Detector::new(Vision::Always, None, &Env::load()?).await?;
    for picture in pictures {
        let canvas =
            Canvas::decode(picture, (0, 0)).map_err(|why| Error::Input(why.to_string()))?;
        let boxes = detector.detect(canvas.into(), whole_picture).await?;
        found(boxes.len());
    }
    Ok(())
}

pub fn extend(mut job: Job, extras: Extras) -> Job {
    job.extras = extras;
    job
}

/// An event as `--events` writes it, if it is worth keeping.
pub fn event_json(event: &Event) -> Option<serde_json::Value> {
    JournalEntry::of(event).map(|entry| entry.to_json())
}

/// An error as `--json` reports it.
pub fn problem(error: &Error) -> Problem {
    Problem {
        kind: error.kind().into(),
        message: error.to_string(),
    }
}

/// The actions that need only a page, each of which a session offers.
pub fn page_action_names() -> impl Iterator<Item = &'static str> {
    let on_page = ActionKind::iter().filter(|kind| kind.spec().performer == Performer::Page);
    on_page.map(ActionKind::name)
}
