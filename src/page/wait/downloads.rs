//! Downloads: waiting for them, and moving them to the user's folder.
//!
//! Each gives at most two notices: that it is still running, and how it ended.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use tokio::time::timeout;

use crate::browser::{BrowserState, Download, DownloadState, SharedBrowserState};
use crate::page::driver::TabDriver;
use crate::policy::Files;
use crate::types::notice::Notice;

/// How long the download of a clicked link may take to begin.
const START: Duration = Duration::from_secs(3);
/// A download that takes longer goes on beside the run.
const WITHIN_A_STEP: Duration = Duration::from_secs(5);
const AT_THE_END: Duration = Duration::from_secs(600);

pub(in crate::page) struct Downloads {
    pub files: Files,
    /// The last notice of each download, by its id.
    reported: HashMap<String, Stage>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Running,
    Ended,
}

fn is_running(download: &Download) -> bool {
    download.state == DownloadState::Running
}

impl Downloads {
    pub(in crate::page) fn new(files: Files) -> Self {
        Self {
            files,
            reported: HashMap::new(),
        }
    }

    /// Gives the downloads that have not been reported a moment to end, and an `expected` one to
    /// begin.
    pub(super) async fn await_new(&self, browser: &SharedBrowserState, expected: bool) {
        let is_new = |download: &Download| !self.reported.contains_key(&download.id);
        if expected {
            let begun = |state: &BrowserState| state.downloads.iter().any(is_new).then_some(());
            let _ = timeout(START, browser.until(begun)).await;
        }
        let ended = |state: &BrowserState| {
            let running = state
                .downloads
                .iter()
                .any(|download| is_new(download) && is_running(download));
            (!running).then_some(())
        };
        let _ = timeout(WITHIN_A_STEP, browser.until(ended)).await;
    }

    /// Waits for the downloads that are still running, which would be lost with the browser.
    pub(in crate::page) async fn finish(&mut self, driver: &TabDriver) {
        let over = |state: &BrowserState| {
            (state.gone.is_some() || !state.downloads.iter().any(is_running)).then_some(())
        };
        let _ = timeout(AT_THE_END, driver.state().until(over)).await;
        self.collect(driver);
    }

    /// Saves those that have finished, and gives notice of what is new.
    pub(in crate::page) fn collect(&mut self, driver: &TabDriver) {
        for download in driver.state().read(|state| state.downloads.clone()) {
            let stage = if is_running(&download) {
                Stage::Running
            } else {
                Stage::Ended
            };
            if self.reported.insert(download.id, stage) == Some(stage) {
                continue;
            }
            let name = driver.secrets().redact(&download.name);
            driver.notices.add(match download.state {
                DownloadState::Running => Notice::Downloading { name },
                DownloadState::Failed(why) => Notice::DownloadFailed { name, why },
                DownloadState::Finished(staged) => self.save(&staged, name),
            });
        }
    }

    fn save(&mut self, staged: &Path, name: String) -> Notice {
        match self.files.save_download(staged, &name) {
            Ok(path) => Notice::Downloaded {
                name: path
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
                bytes: path.metadata().map(|file| file.len()).unwrap_or_default(),
            },
            Err(why) => Notice::DownloadNotSaved {
                name,
                why: why.to_string(),
            },
        }
    }
}
