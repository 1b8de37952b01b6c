//! Following downloads, and getting each from where the browser put it, on this machine or on a
//! Grid's.

use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use serde_json::{Value, json};

use crate::browser::json::text;
use crate::browser::webdriver::errors::driver_message;
use crate::browser::webdriver::session::Session;
use crate::browser::{Download, DownloadState};

/// A Grid sends a file as one JSON string, so this much of it is held in memory.
const MAX_GRID_FILE_BYTES: u64 = 1 << 30;
/// The browser may report the end a moment before the file has its name.
const FETCH_ATTEMPTS: u32 = 10;
/// Each attempt waits this much longer than the one before.
const FETCH_DELAY_STEP: Duration = Duration::from_millis(50);

/// What the events of one download have in common. Browsers differ in which of these they send.
fn download_key(params: &Value) -> &str {
    ["download", "navigation", "url"]
        .into_iter()
        .find_map(|field| params[field].as_str())
        .unwrap_or_default()
}

pub(super) fn on_will_begin(session: &Session, params: &Value) {
    session.state.write(|state| {
        state.downloads.push(Download {
            id: state.downloads.len().to_string(),
            protocol_id: download_key(params).into(),
            name: text(&params["suggestedFilename"]).into(),
            state: DownloadState::Running,
        });
    });
}

pub(super) fn on_end(session: &Arc<Session>, params: &Value) {
    let key = download_key(params);
    let is_this_one = |download: &&mut Download| {
        download.state == DownloadState::Running && download.protocol_id == key
    };
    session.state.write(|state| {
        let Some(download) = state.downloads.iter_mut().find(is_this_one) else {
            return;
        };
        match params["filepath"].as_str() {
            Some(path) => {
                tokio::spawn(collect(session.clone(), download.id.clone(), path.into()));
            }
            None => download.state = DownloadState::cancelled(),
        }
    });
}

/// Gives the download its last state, once its file is here.
async fn collect(session: Arc<Session>, id: String, saved_as: PathBuf) {
    let mut outcome = DownloadState::Running;
    for attempt in 0..FETCH_ATTEMPTS {
        tokio::time::sleep(FETCH_DELAY_STEP * attempt).await;
        match fetch(&session, &saved_as).await {
            Ok(file) => {
                outcome = DownloadState::Finished(file);
                break;
            }
            Err(error) => outcome = DownloadState::Failed(error.to_string()),
        }
    }
    session.state.write(|state| {
        let mut downloads = state.downloads.iter_mut();
        if let Some(download) = downloads.find(|download| download.id == id) {
            download.state = outcome;
        }
    });
}

type AnyError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
enum FetchError {
    #[error(transparent)]
    Local(io::Error),
    #[error("the Grid did not hand it over ({0}); start it with --enable-managed-downloads true")]
    GridRefused(String),
    #[error("the Grid's copy cannot be read: {0}")]
    Unreadable(AnyError),
}

/// The path on this machine of the file that the browser saved.
async fn fetch(session: &Session, saved_as: &Path) -> Result<PathBuf, FetchError> {
    if !session.is_remote {
        return saved_as.canonicalize().map_err(FetchError::Local);
    }
    // The Grid's system may have another separator than ours.
    let path = saved_as.to_string_lossy();
    let body = json!({ "name": path.rsplit(['/', '\\']).next() });
    let reply = session
        .request(Method::POST, "se/files", &body)
        .await
        .map_err(|error| FetchError::GridRefused(driver_message(&error)))?;
    unzip(text(&reply["contents"]), session.scratch.path()).map_err(FetchError::Unreadable)
}

/// Writes the one file of a ZIP archive in base64 into `folder`.
fn unzip(contents: &str, folder: &Path) -> Result<PathBuf, AnyError> {
    let bytes = BASE64_STANDARD.decode(contents)?;
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let (mut file, path) = tempfile::NamedTempFile::new_in(folder)?.keep()?;
    let mut entry = archive.by_index(0)?.take(MAX_GRID_FILE_BYTES);
    if io::copy(&mut entry, &mut file)? == MAX_GRID_FILE_BYTES {
        return Err("it is larger than 1 GB".into());
    }
    Ok(path)
}
