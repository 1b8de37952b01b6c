//! Downloads: waiting for them, moving them to the user's folder, and telling the model.

use std::time::Duration;

use tokio::time::timeout;

use super::Page;
use crate::browser::{BrowserState, DownloadState};
use crate::types::text::{cut, quote};

/// How long the download of a clicked link may take to begin.
const START: Duration = Duration::from_secs(3);
/// A download that takes longer goes on beside the run.
const WITHIN_A_STEP: Duration = Duration::from_secs(5);
const AT_THE_END: Duration = Duration::from_secs(600);

impl Page {
    pub(super) async fn await_downloads(&self, expected: bool) {
        let shared_state = self.browser.shared_state();
        let fresh = |state: &BrowserState| {
            let fresh = state
                .downloads
                .iter()
                .filter(|download| !self.told_downloads.contains_key(&download.id));
            fresh
                .map(|download| download.state == DownloadState::Running)
                .reduce(|a, b| a || b)
        };
        if expected {
            let _ = timeout(START, shared_state.until(fresh)).await;
        }
        let _ = timeout(
            WITHIN_A_STEP,
            shared_state.until(|state| (fresh(state) != Some(true)).then_some(())),
        )
        .await;
    }

    /// Waits for the downloads that are still running, which would be lost with the browser.
    pub(crate) async fn finish_downloads(&mut self) {
        let over = |state: &BrowserState| {
            state.gone.is_some()
                || state
                    .downloads
                    .iter()
                    .all(|download| download.state != DownloadState::Running)
        };
        let _ = timeout(
            AT_THE_END,
            self.browser
                .shared_state()
                .until(|state| over(state).then_some(())),
        )
        .await;
        self.collect_downloads();
    }

    pub(crate) fn collect_downloads(&mut self) {
        for mut download in self
            .browser
            .shared_state()
            .read(|state| state.downloads.clone())
        {
            download.name = self.policy.secrets.redact(&download.name);
            let ended = download.state != DownloadState::Running;
            if self.told_downloads.insert(download.id, ended) == Some(ended) {
                continue;
            }
            let name = quote(&cut(&download.name, 200));
            let text = match download.state {
                DownloadState::Running => format!("{name} is still downloading"),
                DownloadState::Failed(why) => format!("the download of {name} failed: {why}"),
                DownloadState::Finished(staged) => match self.files.keep(&staged, &download.name) {
                    Ok(path) => {
                        let size = path.metadata().map(|file| file.len()).unwrap_or_default();
                        format!(
                            "downloaded {} ({size} bytes)",
                            quote(&path.file_name().unwrap_or_default().to_string_lossy())
                        )
                    }
                    Err(why) => format!("{name} could not be saved: {why}"),
                },
            };
            self.notice(text);
        }
    }
}
