//! Helper processes that cannot outlive us.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::process::{Child, Command};
use tokio::time::Instant;

use super::system::process::{Family, set_apart};
use crate::types::text::{cut, one_line};

/// A program and everything it starts. They are set apart, so that Ctrl-C reaches us first.
pub(crate) struct Process {
    family: Option<Family>,
    child: Child,
    log: PathBuf,
}

impl Process {
    /// Starts `command`, with its output going to `log`.
    pub(crate) fn start(mut command: Command, log: &Path) -> io::Result<Self> {
        let output = File::create(log)?;
        command
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .kill_on_drop(true);
        set_apart(command.as_std_mut());
        let child = command.spawn()?;
        Ok(Self {
            family: Some(Family::of(&child)?),
            child,
            log: log.to_owned(),
        })
    }

    /// Waits until the server that it is answers `url` with success. The error says why it did not.
    pub(crate) async fn await_answer(
        &mut self,
        url: &str,
        deadline: Instant,
    ) -> Result<(), String> {
        let url = url::Url::parse(url).map_err(|why| why.to_string())?;
        let client = crate::sys::http::client_for(&url)
            .timeout(Duration::from_secs(2))
            .build()
            .map_err(|why| why.to_string())?;
        while !client
            .get(url.clone())
            .send()
            .await
            .is_ok_and(|response| response.status().is_success())
        {
            if !matches!(self.child.try_wait(), Ok(None)) || Instant::now() > deadline {
                return Err(self.last_words());
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }

    /// The end of what it printed, for an error message.
    pub(crate) fn last_words(&self) -> String {
        let log = std::fs::read(&self.log).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<_> = log
            .lines()
            .filter(|line| !line.trim().is_empty() && !line.contains("dbus"))
            .collect();
        // A stack trace follows the line that says why.
        let end = lines
            .iter()
            .position(|line| line.contains("FATAL"))
            .map_or(lines.len(), |at| at + 1);
        let last = lines[end.saturating_sub(3)..end].join(" | ");
        if last.is_empty() {
            "it printed nothing".into()
        } else {
            cut(&one_line(&last), 600).into()
        }
    }

    /// Gives it `grace` to end by itself, then kills all of them.
    pub(crate) async fn stop(&mut self, grace: Duration) {
        let _ = tokio::time::timeout(grace, self.child.wait()).await;
        self.family = None;
        let _ = tokio::time::timeout(Duration::from_secs(2), self.child.wait()).await;
    }
}

/// A loopback port that was free a moment ago.
pub(crate) fn free_port() -> io::Result<u16> {
    Ok(std::net::TcpListener::bind("127.0.0.1:0")?
        .local_addr()?
        .port())
}
