//! Helper processes that cannot outlive us.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::time::Instant;

use crate::text::{cut, one_line};

/// Waits for its input to close, which happens however we end, SIGKILL included, and then kills the group.
const WATCHDOG: &str = r#"read _; kill -s KILL -- "-$0""#;

/// A program and everything it starts, in a process group of their own, so that Ctrl-C reaches us first.
pub(crate) struct Process {
    child: Child,
    group: Option<Pid>,
    log: PathBuf,
    _watchdog: Child,
}

impl Process {
    /// Starts `command`, with its output going to `log`.
    pub(crate) fn start(mut command: Command, log: &Path) -> io::Result<Self> {
        let output = File::create(log)?;
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).process_group(0).kill_on_drop(true);
        let child = command.spawn()?;
        let id = child.id().unwrap_or_default();
        let _watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, &id.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .kill_on_drop(true)
            .spawn()?;
        Ok(Self { child, group: i32::try_from(id).ok().and_then(Pid::from_raw), log: log.to_owned(), _watchdog })
    }

    /// Waits until the server that it is answers `url` with success. The error says why it did not.
    pub(crate) async fn await_answer(&mut self, url: &str, deadline: Instant) -> Result<(), String> {
        let url = url::Url::parse(url).map_err(|why| why.to_string())?;
        let client = crate::address::client_for(&url).timeout(Duration::from_secs(2)).build().map_err(|why| why.to_string())?;
        while !client.get(url.clone()).send().await.is_ok_and(|response| response.status().is_success()) {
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
        let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty() && !line.contains("dbus")).collect();
        let last = lines[lines.len().saturating_sub(3)..].join(" | ");
        if last.is_empty() { "it printed nothing".into() } else { cut(&one_line(&last), 600).into() }
    }

    /// Gives it `grace` to end by itself, then kills the whole group.
    pub(crate) async fn stop(&mut self, grace: Duration) {
        let _ = tokio::time::timeout(grace, self.child.wait()).await;
        self.kill();
        let _ = tokio::time::timeout(Duration::from_secs(2), self.child.wait()).await;
    }

    fn kill(&mut self) {
        if let Some(group) = self.group.take() {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Gives `command` the two pipes of `--remote-debugging-pipe`, and returns our ends.
pub(crate) fn protocol_pipes(command: &mut Command) -> io::Result<(pipe::Sender, pipe::Receiver)> {
    let (their_input, our_output) = io::pipe()?;
    let (our_input, their_output) = io::pipe()?;
    let mappings =
        vec![FdMapping { parent_fd: their_input.into(), child_fd: 3 }, FdMapping { parent_fd: their_output.into(), child_fd: 4 }];
    command.as_std_mut().fd_mappings(mappings).map_err(io::Error::other)?;
    Ok((pipe::Sender::from_owned_fd(our_output.into())?, pipe::Receiver::from_owned_fd(our_input.into())?))
}

/// Whether the process is alive and, where that can be told, a browser and not another program with its old id.
pub(crate) fn is_a_browser(id: i32) -> bool {
    match std::fs::read(format!("/proc/{id}/cmdline")) {
        Ok(words) => ["chrom", "edge", "firefox", "brave"].iter().any(|name| String::from_utf8_lossy(&words).to_lowercase().contains(name)),
        Err(_) => !cfg!(target_os = "linux") && Pid::from_raw(id).is_some_and(|id| rustix::process::test_kill_process(id).is_ok()),
    }
}

pub(crate) fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// A loopback port that was free a moment ago.
pub(crate) fn free_port() -> io::Result<u16> {
    Ok(std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}
