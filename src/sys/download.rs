//! Downloading a large file once, with progress.
//!
//! A download that is broken off goes on where it stopped, and only one process works on it.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use reqwest::{Response, StatusCode};
use url::Url;

use crate::sys::http::client_for;
use crate::types::event::Event;
use crate::types::reporter::Reporter;
use crate::types::text::with_causes;

const READ_TIMEOUT: Duration = Duration::from_secs(60);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// The file appears under its name only when it is whole and starts with `magic`.
pub(crate) async fn download(
    url: &str,
    to: &Path,
    magic: &[u8],
    reporter: &Reporter,
) -> Result<(), String> {
    let name = to.file_name().unwrap_or_default().to_string_lossy();
    let progress = |done, total| {
        reporter.send(Event::Downloading {
            name: name.to_string(),
            done,
            total,
        })
    };
    transfer(url, to, magic, progress)
        .await
        .map_err(|why| format!("{name} could not be downloaded: {}", with_causes(&*why)))
}

async fn transfer(
    url: &str,
    to: &Path,
    magic: &[u8],
    progress: impl Fn(u64, Option<u64>),
) -> Result<(), AnyError> {
    let url = Url::parse(url)?;
    std::fs::create_dir_all(to.parent().unwrap_or(Path::new(".")))?;
    let partial = to.with_extension("part");
    let mut file = open_locked(&partial)?;

    let mut done = file.metadata()?.len();
    let mut response = request_from(url, done).await?;
    if response.status() != StatusCode::PARTIAL_CONTENT {
        file.set_len(0)?;
        done = 0;
    }
    let total = response.content_length().map(|left| done + left);
    let mut last_report = Instant::now();
    progress(done, total);
    while let Some(chunk) = response.chunk().await? {
        file.write_all(&chunk)?;
        done += chunk.len() as u64;
        if last_report.elapsed() > PROGRESS_INTERVAL {
            progress(done, total);
            last_report = Instant::now();
        }
    }
    progress(done, Some(done));

    if !starts_with(&mut file, magic) {
        std::fs::remove_file(&partial)?;
        return Err("the server sent something else".into());
    }
    file.sync_all()?;
    Ok(std::fs::rename(partial, to)?)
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
