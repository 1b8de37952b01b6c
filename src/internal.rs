//! What the `browse-url` binary needs besides the public API. It is not part of that API, and changes without notice.

use std::path::PathBuf;

pub use crate::apps::batch::{Batch, Item, Options as BatchOptions, Pattern, Results};
pub use crate::apps::export::Format;
pub use crate::apps::mcp::{Offer, serve_http, serve_stdio};
pub use crate::apps::report::{EXTENSIONS as REPORT_EXTENSIONS, write_report};
pub use crate::apps::session::{
    Group, NamedSession, Reply, SavedSession, Trust, check_name as check_session_name,
    delete_runs as delete_session_runs, idle_limit,
};
use crate::llm::{Choice, LocalServer};
pub use crate::run::job::Extras;
pub use crate::run::login::login;
pub use crate::run::replay::Replay;
pub use crate::runtime::human::{HumanInTheLoop, LiveView, Terminal};
pub use crate::storage::profile::manage::{
    ProfileSummary, delete_profile, export_profile, import_profile, list_profiles,
};
pub use crate::storage::recording::Recording;
pub use crate::storage::runs::{Entry, Journal, Run, RunStore};
use crate::sys::env::Env;
pub use crate::sys::os::{
    Connection, Listener, SYSTEM, connect, end_process, free_name, interruption, is_root,
    output_kind, private_file, private_folder, read_text as read_file, set_apart,
    write_whole as write_file,
};
use crate::types::error::Result;
use crate::types::event::{Events, Reporter};
use crate::{BrowserKind, BrowserOptions, browser, llm};

pub const DATA_EXTENSIONS: &[&str] = crate::storage::output::EXTENSIONS;

/// The data folder, which may not exist yet.
pub fn data_folder() -> Result<PathBuf> {
    Env::load()?.home()
}

/// The file with the user's defaults, which may not exist, and whether the user has named it.
pub fn config_file() -> Option<(PathBuf, bool)> {
    Env::config_file()
}

/// A program on the `PATH` or in the data folder.
pub fn program(name: &str) -> Option<PathBuf> {
    Env::load().unwrap_or_default().program(name)
}

/// The browser that a run would start.
pub fn find_browser(options: &BrowserOptions) -> Result<(BrowserKind, PathBuf)> {
    browser::locate::browser(options, &Env::load()?)
        .map(|installed| (installed.kind, installed.program))
}

/// Its driver, if it needs one.
pub fn find_driver(options: &BrowserOptions) -> Result<Option<PathBuf>> {
    let env = Env::load()?;
    browser::locate::browser(options, &env)?.driver(options, &env)
}

pub fn is_remote(options: &BrowserOptions) -> bool {
    options.is_remote()
}

/// The name of the model that a run would use, if all that it needs is there. No model is asked.
pub async fn find_model(named: Option<&str>, base_url: Option<&str>) -> Result<String> {
    let env = Env::load()?;
    let choice = llm::choose(named, base_url, &env).await?;
    if matches!(choice, Choice::Local(_)) {
        llm::llama_server(&env)?;
    }
    Ok(choice.label())
}

/// Downloads the default local model, unless it is there.
pub fn download_local_model() -> (Events, impl Future<Output = Result<()>>) {
    let mut reporter = Reporter::default();
    (reporter.listen(), async move {
        LocalServer::download(&Env::load()?, &reporter)
            .await
            .map(drop)
    })
}

/// The ONNX Runtime library that a run would load.
pub fn find_runtime() -> Result<PathBuf> {
    crate::media::vision::runtime::library(&Env::load()?)
}

/// Downloads it, unless there is one.
pub fn install_runtime() -> (Events, impl Future<Output = Result<PathBuf>>) {
    let mut reporter = Reporter::default();
    (reporter.listen(), async move {
        crate::media::vision::runtime::install(&Env::load()?, &reporter).await
    })
}

/// Finds the boxes in each picture, with one detector. It serves the benchmark.
pub async fn detect(pictures: &[Vec<u8>], mut found: impl FnMut(usize)) -> Result<()> {
    let detector = crate::media::vision::Detector::new(
        crate::types::vision::Vision::Always,
        None,
        &Env::load()?,
    )
    .await?;
    for picture in pictures {
        let canvas = crate::media::marks::Canvas::decode(picture, (0, 0))
            .map_err(|why| crate::Error::Input(why.to_string()))?;
        found(
            detector
                .detect(canvas.into(), [0, 0, 4096, 4096])
                .await?
                .len(),
        );
    }
    Ok(())
}

pub fn extend(mut job: crate::Job, extras: Extras) -> crate::Job {
    job.extras = extras;
    job
}

/// An event as `--events` writes it, if it is worth keeping.
pub fn event_json(event: &crate::Event) -> Option<serde_json::Value> {
    event.to_json()
}

/// A variable of the environment or `.env`.
pub fn setting(name: &str) -> Result<Option<String>> {
    Ok(Env::load()?.get(name))
}

pub fn problem(error: &crate::Error) -> crate::types::outcome::Problem {
    crate::types::outcome::Problem {
        kind: error.kind().into(),
        message: error.to_string(),
    }
}
