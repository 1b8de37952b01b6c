//! Getting a finished download from where the browser put it, on this machine or on a Grid's.

use std::io;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use serde_json::json;

use super::session::{Session, words};
use crate::browser::DownloadState;

/// A Grid sends a file as one JSON string, so this much of it is held in memory.
const LARGEST: u64 = 1 << 30;
/// The browser may report the end a moment before the file has its name.
const TRIES: u32 = 10;

impl Session {
    /// Puts the download's last state on the board, once its file is here.
    pub(super) async fn fetch_download(self: Arc<Self>, id: String, saved_as: PathBuf) {
        let mut state = DownloadState::Running;
        for attempt in 0..TRIES {
            tokio::time::sleep(Duration::from_millis(50) * attempt).await;
            let here = if self.remote {
                self.copy_from_grid(&saved_as).await
            } else {
                saved_as.canonicalize().map_err(|why| why.to_string())
            };
            state = here.map_or_else(DownloadState::Failed, DownloadState::Finished);
            if matches!(state, DownloadState::Finished(_)) {
                break;
            }
        }
        self.shared_state.write(|shared_state| {
            shared_state
                .downloads
                .iter_mut()
                .filter(|download| download.id == id)
                .for_each(|download| download.state = state.clone())
        });
    }

    async fn copy_from_grid(&self, saved_as: &Path) -> Result<PathBuf, String> {
        let name = saved_as.to_string_lossy();
        let request = json!({ "name": name.rsplit(['/', '\\']).next() });
        let refused = |why| {
            format!(
                "the Grid did not hand it over ({}); start it with --enable-managed-downloads true",
                words(&why)
            )
        };
        let reply = self
            .request(Method::POST, "se/files", &request)
            .await
            .map_err(refused)?;
        let unpack = || -> Result<PathBuf, Box<dyn std::error::Error>> {
            let mut archive = zip::ZipArchive::new(Cursor::new(
                BASE64_STANDARD.decode(reply["contents"].as_str().unwrap_or_default())?,
            ))?;
            let (mut file, path) = tempfile::NamedTempFile::new_in(self.scratch.path())?.keep()?;
            if io::copy(&mut archive.by_index(0)?.take(LARGEST), &mut file)? == LARGEST {
                return Err("it is larger than 1 GB".into());
            }
            Ok(path)
        };
        unpack().map_err(|why| format!("the Grid's copy cannot be read: {why}"))
    }
}
