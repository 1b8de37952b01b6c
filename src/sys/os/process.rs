//! Child processes that cannot outlive us.

use std::fs::File;
use std::io;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::process::{Child, Command};
use tokio::time::Instant;
use url::Url;

use super::system::process::{ProcessTree, detach_from_terminal};
use crate::sys::http::client_for;
use crate::types::text::{cut, one_line};

const HEALTH_CHECK_TIMEOUT: Duration = Duration::from_secs(2);
const HEALTH_CHECK_INTERVAL: Duration = Duration::from_millis(20);
/// How long a killed process is waited for.
const KILL_TIMEOUT: Duration = Duration::from_secs(2);
const LOG_TAIL_LINES: usize = 3;
const LOG_TAIL_CHARS: usize = 600;

/// A program and everything it starts. They are set apart, so that Ctrl-C reaches us first.
pub(crate) struct Process {
    /// Dropping it kills them all.
    tree: Option<ProcessTree>,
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
        detach_from_terminal(command.as_std_mut());
        let child = command.spawn()?;
        Ok(Self {
            tree: Some(ProcessTree::of(&child)?),
            child,
            log: log.to_owned(),
        })
    }

    /// Waits until this server answers `url` with success. The error says why it did not.
    pub(crate) async fn wait_until_healthy(
        &mut self,
        url: &str,
        deadline: Instant,
    ) -> Result<(), String> {
        let url = Url::parse(url).map_err(|why| why.to_string())?;
        let client = client_for(&url)
            .timeout(HEALTH_CHECK_TIMEOUT)
            .build()
            .map_err(|why| why.to_string())?;
        loop {
            let response = client.get(url.clone()).send().await;
            if response.is_ok_and(|response| response.status().is_success()) {
                return Ok(());
            }
            let is_running = matches!(self.child.try_wait(), Ok(None));
            if !is_running || Instant::now() > deadline {
                return Err(self.log_tail());
            }
            tokio::time::sleep(HEALTH_CHECK_INTERVAL).await;
        }
    }

    /// The end of what it printed, for an error message.
    pub(crate) fn log_tail(&self) -> String {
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
        let tail = lines[end.saturating_sub(LOG_TAIL_LINES)..end].join(" | ");
        if tail.is_empty() {
            "it printed nothing".into()
        } else {
            cut(&one_line(&tail), LOG_TAIL_CHARS).into()
        }
    }

    /// Gives it `grace` to end by itself, then kills all of them.
    pub(crate) async fn stop(&mut self, grace: Duration) {
        let _ = tokio::time::timeout(grace, self.child.wait()).await;
        self.tree = None;
        let _ = tokio::time::timeout(KILL_TIMEOUT, self.child.wait()).await;
    }
}

/// A loopback port that was free a moment ago.
pub(crate) fn free_port() -> io::Result<u16> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    Ok(listener.local_addr()?.port())
}
