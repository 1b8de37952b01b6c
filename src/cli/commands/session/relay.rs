//! Passing on what the background process saves, when it is meant for a pipe or a device.
//!
//! That process cannot write there itself: its `/dev/stdout` is not the client's.

use std::path::{Path, PathBuf};

use browse_url::Error;
use browse_url::internal::{self, Reply};
use serde_json::json;
use tempfile::TempDir;

use super::protocol::Request;

pub struct Relay {
    stream: PathBuf,
    folder: TempDir,
}

impl Relay {
    /// Has the request save to a temporary file, if its `file` is a stream.
    pub fn divert(request: &mut Request) -> Result<Option<Self>, Error> {
        let Some(file) = request.command.get_mut("file") else {
            return Ok(None);
        };
        let named = file.as_str().map(Path::new);
        let Some(stream) = named.filter(|path| internal::is_stream(path)) else {
            return Ok(None);
        };
        let relay = Self {
            stream: stream.into(),
            folder: tempfile::tempdir().map_err(unusable)?,
        };
        *file = json!(relay.file().to_string_lossy());
        Ok(Some(relay))
    }

    fn file(&self) -> PathBuf {
        self.folder.path().join("output")
    }

    /// The reply then has no file's name and no listing, which could follow the data on stdout.
    pub fn deliver(self, reply: &mut Reply) -> Result<(), Error> {
        if reply.file.take().is_none() {
            return Ok(());
        }
        reply.listing = None;
        let bytes = std::fs::read(self.file()).map_err(unusable)?;
        internal::write_file(&self.stream, &bytes)
    }
}

fn unusable(why: std::io::Error) -> Error {
    Error::Input(format!(
        "the temporary folder cannot be used: {why}. Set TMPDIR to another"
    ))
}
