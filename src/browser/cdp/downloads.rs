//! Following the downloads of our tabs, and bringing each into our download folder.

use std::io;
use std::path::Path;

use serde_json::{Value, json};

use super::Shared;
use super::connection::BROWSER_SESSION;
use crate::browser::json::text;
use crate::browser::{Download, DownloadState};
use crate::sys::lock;

const OUT_OF_REACH: &str = "it stays on the browser's machine, as CDP cannot carry it; \
    use a local Chromium or --webdriver-url";

impl Shared {
    pub(super) fn follow_downloads(&self) {
        let mut params = json!({ "behavior": "default", "eventsEnabled": true });
        let context = lock(&self.registry).browser_context.clone();
        // Where the user's own downloads go is not ours to change.
        if self.settings.is_local && (!self.settings.is_guest || context.is_some()) {
            params["behavior"] = "allowAndName".into();
            params["downloadPath"] = json!(self.settings.download_folder);
        }
        if let Some(context) = context {
            params["browserContextId"] = context.into();
        }
        self.connection
            .send_and_forget(BROWSER_SESSION, "Browser.setDownloadBehavior", params);
    }

    pub(super) fn on_download_will_begin(&self, params: &Value) {
        let frame = text(&params["frameId"]);
        if !self.is_our_frame(frame) {
            return;
        }
        self.state.write(|state| {
            state.downloads.push(Download {
                id: text(&params["guid"]).into(),
                protocol_id: text(&params["guid"]).into(),
                name: text(&params["suggestedFilename"]).into(),
                state: DownloadState::Running,
            });
            if let Some(tab) = state.tabs.iter_mut().find(|tab| tab.id == frame) {
                tab.navigating = false;
            }
        });
    }

    pub(super) fn on_download_progress(&self, params: &Value) {
        let id = text(&params["guid"]);
        self.state.write(|state| {
            let mut downloads = state.downloads.iter_mut();
            let Some(download) = downloads.find(|download| download.id == id) else {
                return;
            };
            download.state = match text(&params["state"]) {
                "completed" => self.collect(id, params["filePath"].as_str()),
                "canceled" => DownloadState::cancelled(),
                _ => DownloadState::Running,
            };
        });
    }

    fn is_our_frame(&self, frame: &str) -> bool {
        let registry = lock(&self.registry);
        !self.settings.is_guest
            || registry.own_tabs.contains(frame)
            || registry.worlds.contains_key(frame)
    }

    /// The state of a download that the browser has completed.
    fn collect(&self, id: &str, saved_as: Option<&str>) -> DownloadState {
        if !self.settings.is_local {
            return DownloadState::Failed(OUT_OF_REACH.into());
        }
        let file = self.settings.download_folder.join(id);
        if file.exists() {
            return DownloadState::Finished(file);
        }
        // The user's own browser keeps its download, so we take a copy.
        match saved_as.map(|original| self.copy_download(original, &file)) {
            Some(Ok(())) => DownloadState::Finished(file),
            Some(Err(_)) | None => DownloadState::Failed(OUT_OF_REACH.into()),
        }
    }

    fn copy_download(&self, original: &str, copy: &Path) -> io::Result<()> {
        std::fs::create_dir_all(&self.settings.download_folder)?;
        std::fs::copy(original, copy)?;
        Ok(())
    }
}
