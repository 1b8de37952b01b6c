//! Downloading a large file once, with progress.
//!
//! A download that is broken off goes on where it stopped, and only one process works on it. The
//! file appears under its name only when it is whole and has passed its check.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use reqwest::{Response, StatusCode};
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::sys::blocking;
use crate::sys::http::client_for;
use crate::sys::os::folder_of;
use crate::types::event::Event;
use crate::types::reporter::Reporter;
use crate::types::text::with_causes;

const READ_TIMEOUT: Duration = Duration::from_secs(60);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const PARTIAL: &str = "part";
const HASHED_AT_ONCE: usize = 1 << 20;

type AnyError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
#[error("{name} could not be downloaded: {}", with_causes(&**why))]
pub(crate) struct DownloadError {
    name: String,
    why: AnyError,
}

#[derive(Clone, Copy)]
enum Check<'a> {
    StartsWith(&'a [u8]),
    Sha256(&'a str),
}

/// For an address whose content never changes, and which the caller checks further.
pub(crate) async fn download(
    url: &str,
    to: &Path,
    magic: &[u8],
    reporter: &Reporter,
) -> Result<(), DownloadError> {
    download_checked(url, to, Check::StartsWith(magic), reporter).await
}

/// `sha256` is in lower-case hex. Only a download of the same content is resumed.
pub(crate) async fn download_verified(
    url: &str,
    to: &Path,
    sha256: &str,
    reporter: &Reporter,
) -> Result<(), DownloadError> {
    download_checked(url, to, Check::Sha256(sha256), reporter).await
}

/// False for a file that cannot be read.
pub(crate) async fn has_sha256(path: &Path, sha256: &str) -> bool {
    let path = path.to_owned();
    // Gigabytes take a while, and the process cannot end before the thread does.
    let unwanted = CancellationToken::new();
    let _cancel_on_drop = unwanted.clone().drop_guard();
    let hashed = blocking(move || hash(&path, &unwanted)).await;
    hashed.is_ok_and(|found| found == sha256)
}

fn hash(path: &Path, unwanted: &CancellationToken) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; HASHED_AT_ONCE];
    while !unwanted.is_cancelled() {
        match file.read(&mut buffer)? {
            0 => return Ok(format!("{:x}", hasher.finalize())),
            read => hasher.update(&buffer[..read]),
        }
    }
    Err(io::ErrorKind::Interrupted.into())
}

async fn download_checked(
    url: &str,
    to: &Path,
    check: Check<'_>,
    reporter: &Reporter,
) -> Result<(), DownloadError> {
    let name = to.file_name().unwrap_or_default().to_string_lossy();
    let progress = |done, total| {
        reporter.send(Event::Downloading {
            name: name.to_string(),
            done,
            total,
        })
    };
    let transferred = transfer(url, to, check, progress).await;
    transferred.map_err(|why| DownloadError {
        name: name.into(),
        why,
    })
}

async fn transfer(
    url: &str,
    to: &Path,
    check: Check<'_>,
    progress: impl Fn(u64, Option<u64>),
) -> Result<(), AnyError> {
    let url = Url::parse(url)?;
    std::fs::create_dir_all(folder_of(to))?;
    let partial = match check {
        Check::StartsWith(_) => to.with_extension(PARTIAL),
        Check::Sha256(sha256) => to.with_extension(format!("{sha256}.{PARTIAL}")),
    };
    let mut file = open_locked(&partial)?;
    let stale = partials_of(to).filter(|other| *other != partial).collect();
    blocking(move || remove_unused(stale)).await;
    receive(url, file.try_clone()?.into(), progress).await?;

    let refusal = match check {
        Check::StartsWith(magic) if !starts_with(&mut file, magic) => {
            "the server sent something else"
        }
        Check::Sha256(sha256) if !has_sha256(&partial, sha256).await => {
            "what the server sent does not have the SHA-256 that it should"
        }
        Check::StartsWith(_) | Check::Sha256(_) => return Ok(std::fs::rename(partial, to)?),
    };
    tokio::fs::remove_file(&partial).await?;
    Err(refusal.into())
}

/// Adds to the file what it lacks.
async fn receive(
    url: Url,
    mut file: tokio::fs::File,
    progress: impl Fn(u64, Option<u64>),
) -> Result<(), AnyError> {
    let mut done = file.metadata().await?.len();
    let mut response = request_from(url, done).await?;
    if response.status() != StatusCode::PARTIAL_CONTENT {
        file.set_len(0).await?;
        done = 0;
    }
    let total = response.content_length().map(|left| done + left);
    let mut last_report = Instant::now();
    progress(done, total);
    while let Some(chunk) = response.chunk().await? {
        file.write_all(&chunk).await?;
        file.flush().await?;
        done += chunk.len() as u64;
        if last_report.elapsed() > PROGRESS_INTERVAL {
            progress(done, total);
            last_report = Instant::now();
        }
    }
    progress(done, Some(done));
    Ok(file.sync_all().await?)
}

/// The unfinished downloads of any version of this file.
fn partials_of(file: &Path) -> impl Iterator<Item = PathBuf> {
    let stem = file.with_extension("");
    let entries = folder_of(file).read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(move |path| {
        let unmarked = path.with_extension("");
        path.extension().is_some_and(|last| last == PARTIAL)
            && (unmarked == stem || unmarked.with_extension("") == stem)
    })
}

fn remove_unused(partials: Vec<PathBuf>) {
    for partial in partials {
        if let Ok(_held) = open_locked(&partial) {
            let _ = std::fs::remove_file(partial);
        }
    }
}

fn open_locked(partial: &Path) -> Result<File, AnyError> {
    let file = File::options()
        .create(true)
        .read(true)
        .append(true)
        .open(partial)?;
    file.try_lock()
        .map_err(|_| "another run is downloading it now")?;
    Ok(file)
}

/// Asks for the bytes from `offset` on. The answer may be the whole file all the same.
async fn request_from(url: Url, offset: u64) -> reqwest::Result<Response> {
    let client = client_for(&url).read_timeout(READ_TIMEOUT).build()?;
    let mut response = client
        .get(url.clone())
        .header("range", format!("bytes={offset}-"))
        .send()
        .await?;
    if response.status() == StatusCode::RANGE_NOT_SATISFIABLE {
        response = client.get(url).send().await?;
    }
    response.error_for_status()
}

fn starts_with(file: &mut File, magic: &[u8]) -> bool {
    let mut start = vec![0; magic.len()];
    let read = file.rewind().and_then(|()| file.read_exact(&mut start));
    read.is_ok() && start == magic
}
