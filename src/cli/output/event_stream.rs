//! A run's events as they happen, for the file of `--events` and for the spans.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use browse_url::{Error, Events, Outcome, internal};
use serde_json::{Value, json};

use super::print::warning;
#[cfg(feature = "opentelemetry")]
use super::spans::Spans;

pub struct EventStream {
    file: Option<File>,
    #[cfg(feature = "opentelemetry")]
    spans: Option<Spans>,
}

impl EventStream {
    pub fn open(path: Option<&Path>) -> Result<Self, Error> {
        Ok(Self {
            file: path.map(open_to_append).transpose()?,
            #[cfg(feature = "opentelemetry")]
            spans: Spans::begin(),
        })
    }

    /// Passes the events on until they end.
    pub async fn follow(&mut self, mut events: Events) {
        while let Some(event) = events.recv().await {
            let Some(mut json) = internal::event_json(&event) else {
                continue;
            };
            json["time"] = format!("{:.3}", jiff::Timestamp::now()).into();
            self.write(&json);
            #[cfg(feature = "opentelemetry")]
            if let Some(spans) = &self.spans {
                spans.add(&json);
            }
        }
    }

    pub async fn end(mut self, outcome: &Outcome) {
        if self.file.is_some() {
            self.write(&json!({ "event": "ended", "outcome": outcome }));
        }
        #[cfg(feature = "opentelemetry")]
        if let Some(spans) = self.spans {
            spans.end(outcome).await;
        }
    }

    fn write(&mut self, json: &Value) {
        let Some(file) = &mut self.file else {
            return;
        };
        if let Err(why) = file.write_all(format!("{json}\n").as_bytes()) {
            warning(&format!("no more events are written: {why}"));
            self.file = None;
        }
    }
}

/// Lines are added to the file, so that a resumed run continues it.
fn open_to_append(path: &Path) -> Result<File, Error> {
    internal::private_file()
        .append(true)
        .create(true)
        .open(path)
        .map_err(|why| Error::Input(format!("--events {}: {why}", path.display())))
}
