//! A run's events as they happen, for the file of `--events` and for the spans.

use std::path::Path;

use browse_url::internal::{self, OutputFile};
use browse_url::{Error, Events, Outcome};
use serde_json::{Value, json};

use super::print::warning;
#[cfg(feature = "opentelemetry")]
use super::spans::Spans;

pub struct EventStream {
    file: Option<OutputFile>,
    #[cfg(feature = "opentelemetry")]
    spans: Option<Spans>,
}

impl EventStream {
    pub async fn open(path: Option<&Path>) -> Result<Self, Error> {
        let file = match path {
            Some(path) => Some(open_to_append(path).await?),
            None => None,
        };
        Ok(Self {
            file,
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
            self.write(&json).await;
            #[cfg(feature = "opentelemetry")]
            if let Some(spans) = &self.spans {
                spans.add(&json);
            }
        }
    }

    pub async fn end(mut self, outcome: &Outcome) {
        if self.file.is_some() {
            self.write(&json!({ "event": "ended", "outcome": outcome }))
                .await;
        }
        #[cfg(feature = "opentelemetry")]
        if let Some(spans) = self.spans {
            spans.end(outcome).await;
        }
    }

    async fn write(&mut self, json: &Value) {
        let Some(file) = &self.file else {
            return;
        };
        if let Err(why) = file.write(format!("{json}\n").into_bytes()).await {
            warning(&format!("no more events are written: {why}"));
            self.file = None;
        }
    }
}

/// Lines are added to the file, so that a resumed run continues it.
async fn open_to_append(path: &Path) -> Result<OutputFile, Error> {
    OutputFile::append(path)
        .await
        .map_err(|why| Error::Input(format!("--events {}: {why}", path.display())))
}
