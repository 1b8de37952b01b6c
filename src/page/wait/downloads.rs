//! Downloads: waiting for them, and moving them to the user's folder.
//!
//! How each one ended is told once and written to the journal. The notice of one that is not saved
//! is never dropped.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use tokio::time::timeout;

use crate::browser::{BrowserState, Download, DownloadState, SharedBrowserState};
use crate::page::driver::TabDriver;
use crate::policy::Files;
use crate::types::journal::DownloadStatus;
use crate::types::notice::{DownloadLoss, Notice};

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
    /// It has outlasted the longest wait, and is not waited for again.
    Overdue,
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
        let is_awaited = |download: &Download| {
            let stage = self.reported.get(&download.id);
            is_running(download) && matches!(stage, None | Some(Stage::Running))
        };
        let over = |state: &BrowserState| {
            (state.gone.is_some() || !state.downloads.iter().any(is_awaited)).then_some(())
        };
        let in_time = timeout(AT_THE_END, driver.state().until(over))
            .await
            .is_ok();
        self.update(driver).await;
        if in_time {
            return;
        }
        for download in self.unreported(driver) {
            self.reported.insert(download.id, Stage::Overdue);
            let overdue = Notice::DownloadOverdue {
                name: driver.secrets().redact(&download.name),
                seconds: AT_THE_END.as_secs(),
            };
            tell_unsaved(driver, overdue);
        }
    }

    /// Saves those that have finished, and gives notice of what is new.
    pub(in crate::page) async fn update(&mut self, driver: &TabDriver) {
        for download in self.unreported(driver) {
            let name = driver.secrets().redact(&download.name);
            let end = match download.state {
                DownloadState::Finished(staged) => {
                    let saved = self.files.save_download_async(&staged, &name).await;
                    saved.map_err(not_saved(&name))
                }
                DownloadState::Failed(why) => Err(failed(&name, why)),
                DownloadState::Running if is_gone(driver) => Err(lost(&name, driver)),
                DownloadState::Running => {
                    self.report_running(driver, download.id, name);
                    continue;
                }
            };
            self.report_end(driver, download.id, &name, end);
        }
    }

    /// For the very end: saves those that have finished, and gives the others up as lost.
    pub(in crate::page) fn collect(&mut self, driver: &TabDriver) {
        for download in self.unreported(driver) {
            let name = driver.secrets().redact(&download.name);
            let end = match download.state {
                DownloadState::Finished(staged) => {
                    let saved = self.files.save_download(&staged, &name);
                    saved.map_err(not_saved(&name))
                }
                DownloadState::Failed(why) => Err(failed(&name, why)),
                DownloadState::Running => Err(lost(&name, driver)),
            };
            self.report_end(driver, download.id, &name, end);
        }
    }

    /// Those whose end has not been told.
    fn unreported(&self, driver: &TabDriver) -> Vec<Download> {
        let mut downloads = driver.state().read(|state| state.downloads.clone());
        downloads.retain(|download| self.reported.get(&download.id) != Some(&Stage::Ended));
        downloads
    }

    fn report_running(&mut self, driver: &TabDriver, id: String, name: String) {
        if let Entry::Vacant(unseen) = self.reported.entry(id) {
            unseen.insert(Stage::Running);
            driver.notices.add(Notice::Downloading { name });
        }
    }

    fn report_end(
        &mut self,
        driver: &TabDriver,
        id: String,
        name: &str,
        end: Result<PathBuf, Notice>,
    ) {
        let status = match end {
            Ok(path) => {
                let saved_name = path.file_name().unwrap_or_default();
                driver.notices.add(Notice::Downloaded {
                    name: saved_name.to_string_lossy().into(),
                    bytes: path.metadata().map(|file| file.len()).unwrap_or_default(),
                });
                DownloadStatus::Saved {
                    path: path.to_string_lossy().into(),
                }
            }
            Err(notice) => {
                tell_unsaved(driver, notice);
                DownloadStatus::Lost
            }
        };
        self.files.log.record(&id, name, status);
        self.reported.insert(id, Stage::Ended);
    }
}

fn is_gone(driver: &TabDriver) -> bool {
    driver.state().read(|state| state.gone.is_some())
}

fn failed(name: &str, why: String) -> Notice {
    let name = name.into();
    Notice::DownloadFailed { name, why }
}

fn not_saved(name: &str) -> impl FnOnce(io::Error) -> Notice {
    move |why| Notice::DownloadNotSaved {
        name: name.into(),
        why: why.to_string(),
    }
}

fn lost(name: &str, driver: &TabDriver) -> Notice {
    let why = if is_gone(driver) {
        DownloadLoss::BrowserDied
    } else {
        DownloadLoss::BrowserClosed
    };
    let name = name.into();
    Notice::DownloadLost { name, why }
}

/// Only the first few notices are kept, so those of unsaved downloads go first, and as one.
fn tell_unsaved(driver: &TabDriver, notice: Notice) {
    let mut unsaved = Vec::new();
    let mut others = Vec::new();
    for earlier in driver.notices.take(driver.state()) {
        match earlier {
            Notice::Several(several) => unsaved.extend(several),
            // It has to stay before the notice of that download's end.
            Notice::Downloading { .. } => unsaved.push(earlier),
            other => others.push(other),
        }
    }
    unsaved.push(notice);
    driver.notices.add(Notice::Several(unsaved));
    for other in others {
        driver.notices.add(other);
    }
}
