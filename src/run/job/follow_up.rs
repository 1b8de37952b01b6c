//! What a job takes from the run that it follows up, before its browser starts.

use std::path::PathBuf;

use super::Job;
use crate::storage::runs::{Run, RunKind, RunStatus, RunStore};
use crate::sys::{blocking, os};
use crate::types::error::{Error, Result};

pub(super) struct EarlierRun {
    pub run: Run,
    /// The page to begin on. None if the job has a start of its own.
    pub last_page: Option<String>,
    /// The login that it kept, if it had no profile or cookie file to keep it in.
    pub login: Option<PathBuf>,
}

fn load(store: &RunStore, name: &str) -> Result<EarlierRun> {
    let run = store.load(name, false)?;
    let id = &run.run_id;
    if run.status == RunStatus::Running {
        return Err(Error::Input(format!(
            "the run {id} is still going on: wait for its end"
        )));
    }
    if run.kind != RunKind::Task {
        return Err(Error::Input(format!(
            "the run {id} is a {}, and only a task can be followed up",
            run.kind
        )));
    }
    Ok(EarlierRun {
        // Not its final address, which it may repeat a write to load.
        last_page: run.state["url"].as_str().map(String::from),
        login: store.login_of(id),
        run,
    })
}

impl Job {
    /// The earlier start stays the start, since secrets and the allow-list go by it.
    pub(super) async fn take_earlier_run(&mut self) -> Result<Option<EarlierRun>> {
        let Some(name) = self.follows.clone() else {
            return Ok(None);
        };
        let mut earlier = RunStore::with(move |store| load(store, &name)).await?;
        if self.start_url.trim().is_empty() {
            self.start_url.clone_from(&earlier.run.start_url);
        } else {
            earlier.last_page = None;
        }
        if self.browser.saved_login_file.is_none() && self.browser.can_keep_logins() {
            self.browser.saved_login_file = earlier.login.take();
        }
        Ok(Some(earlier))
    }

    /// Gives this run a copy, so that it can be resumed and followed up in its turn.
    pub(super) async fn inherit_login(&self, earlier: Option<&EarlierRun>) -> Result<()> {
        let from = earlier.and_then(|earlier| earlier.login.clone());
        let Some((from, to)) = from.zip(self.browser.saved_login_file.clone()) else {
            return Ok(());
        };
        blocking(move || {
            os::write_atomically(&to, &std::fs::read(&from).map_err(Error::file(&from))?)
        })
        .await
    }
}
