//! A run's events as they happen, for the file of `--events` and for the spans.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use browse_url::{Error, Events, Outcome, internal};
use serde_json::{Value, json};

use super::print::{WARN, line};
use super::spans::Spans;

pub struct Stream {
    file: Option<File>,
    spans: Option<Spans>,
}

impl Stream {
    /// Lines are added to the file, so that a resumed run continues it.
    pub fn open(path: Option<&Path>) -> Result<Self, Error> {
        let open = |path: &Path| {
            let file = internal::private_file()
                .append(true)
                .create(true)
                .open(path);
            file.map_err(|why| Error::Input(format!("--events {}: {why}", path.display())))
        };
        Ok(Self {
            file: path.map(open).transpose()?,
            spans: Spans::begin(),
        })
    }

    fn write(&mut self, json: &Value) {
        if let Some(Err(why)) = self
            .file
            .as_mut()
            .map(|file| file.write_all(format!("{json}\n").as_bytes()))
        {
            line(&[(WARN, &format!("no more events are written: {why}"))]);
            self.file = None;
        }
    }

    pub async fn follow(&mut self, mut events: Events) {
        while let Some(event) = events.recv().await {
            if let Some(mut json) =
                internal::event_json(&event).filter(|_| self.file.is_some() || self.spans.is_some())
            {
                json["time"] = format!("{:.3}", jiff::Timestamp::now()).into();
                self.write(&json);
                self.spans.iter().for_each(|spans| spans.add(&json));
            }
        }
    }

    pub async fn end(mut self, outcome: &Outcome) {
        if self.file.is_some() {
            self.write(&json!({ "event": "ended", "outcome": outcome }));
        }
        if let Some(spans) = self.spans {
            spans.end(outcome).await;
        }
    }
}
