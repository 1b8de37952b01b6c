//! Downloading a large file once, with progress. A download that is broken off goes on where it stopped.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use reqwest::StatusCode;
use url::Url;

use crate::types::event::{Event, Reporter};
use crate::types::text::with_causes;

const SILENCE: Duration = Duration::from_secs(60);
const PROGRESS_EVERY: Duration = Duration::from_millis(100);

/// The file appears under its name only when it is whole and starts with `magic`.
pub(crate) async fn download(
    url: &str,
    to: &Path,
    magic: &[u8],
    reporter: &Reporter,
) -> Result<(), String> {
    let name = to.file_name().unwrap_or_default().to_string_lossy();
    transfer(url, to, magic, |done, total| {
        reporter.send(Event::Downloading {
            name: name.to_string(),
            done,
            total,
        })
    })
    .await
    .map_err(|why| format!("{name} could not be downloaded: {}", with_causes(&*why)))
}

async fn transfer(
    url: &str,
    to: &Path,
    magic: &[u8],
    progress: impl Fn(u64, Option<u64>),
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let url = Url::parse(url)?;
    std::fs::create_dir_all(to.parent().unwrap_or(Path::new(".")))?;
    let partial = to.with_extension("part");
    let mut file = File::options()
        .create(true)
        .read(true)
        .append(true)
        .open(&partial)?;
    file.try_lock()
        .map_err(|_| "another run is downloading it now")?;

    let mut done = file.metadata()?.len();
    let client = crate::sys::http::client_for(&url)
        .read_timeout(SILENCE)
        .build()?;
    let mut response = client
        .get(url.clone())
        .header("range", format!("bytes={done}-"))
        .send()
        .await?;
    if response.status() == StatusCode::RANGE_NOT_SATISFIABLE {
        response = client.get(url).send().await?;
    }
    response = response.error_for_status()?;
    if response.status() != StatusCode::PARTIAL_CONTENT {
        file.set_len(0)?;
        done = 0;
    }
    let total = response.content_length().map(|left| done + left);
    let mut told = Instant::now();
    progress(done, total);
    while let Some(chunk) = response.chunk().await? {
        file.write_all(&chunk)?;
        done += chunk.len() as u64;
        if told.elapsed() > PROGRESS_EVERY {
            progress(done, total);
            told = Instant::now();
        }
    }
    progress(done, Some(done));

    let mut start = vec![0; magic.len()];
    if file
        .rewind()
        .and_then(|()| file.read_exact(&mut start))
        .is_err()
        || start != magic
    {
        std::fs::remove_file(&partial)?;
        return Err("the server sent something else".into());
    }
    file.sync_all()?;
    Ok(std::fs::rename(partial, to)?)
}
