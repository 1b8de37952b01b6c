//! Process groups, signals and inherited pipes.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::signal::unix::{SignalKind, signal};

/// Waits for its input to close, which happens however we end, SIGKILL included, and then kills the group.
const WATCHDOG: &str = r#"read _; kill -s KILL -- "-$0""#;

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}

/// A child that was [set apart](set_apart), with all that it starts. They end when this is dropped, or when we do.
pub(in crate::sys::os) struct Family {
    group: Option<Pid>,
    _watchdog: Child,
}

impl Family {
    pub(in crate::sys::os) fn of(child: &Child) -> io::Result<Self> {
        let id = child.id().ok_or(io::ErrorKind::NotFound)?;
        let mut watchdog = Command::new("/bin/sh");
        watchdog
            .args(["-c", WATCHDOG, &id.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Ok(Self {
            group: pid(id),
            _watchdog: watchdog.process_group(0).kill_on_drop(true).spawn()?,
        })
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        let _ = self
            .group
            .map(|group| kill_process_group(group, Signal::KILL));
    }
}

/// Keeps Ctrl-C at our terminal from reaching the program.
pub fn set_apart(command: &mut std::process::Command) {
    command.process_group(0);
}

pub fn end_process(id: u32, gently: bool) {
    let _ = pid(id)
        .map(|process| kill_process(process, if gently { Signal::TERM } else { Signal::KILL }));
}

/// Ctrl-C, SIGTERM or a closed terminal. The signals are caught from this call on.
pub fn interruption() -> impl Future<Output = ()> {
    let signals = [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::hangup(),
    ]
    .map(signal);
    let arrivals = signals.into_iter().map(|signal| {
        Box::pin(async {
            match signal {
                Ok(mut signal) => signal.recv().await,
                Err(_) => std::future::pending().await,
            }
        })
    });
    let first = futures_util::future::select_all(arrivals);
    async { drop(first.await) }
}

/// Gives `command` the two pipes of `--remote-debugging-pipe`. Returns our ends, and what has to be kept until it has started.
pub(crate) fn protocol_pipes(
    command: &mut Command,
) -> io::Result<(
    impl AsyncWrite + use<>,
    impl AsyncRead + use<>,
    impl Sized + use<>,
)> {
    let (their_input, our_output) = io::pipe()?;
    let (our_input, their_output) = io::pipe()?;
    let mappings = vec![
        FdMapping {
            parent_fd: their_input.into(),
            child_fd: 3,
        },
        FdMapping {
            parent_fd: their_output.into(),
            child_fd: 4,
        },
    ];
    command
        .as_std_mut()
        .fd_mappings(mappings)
        .map_err(io::Error::other)?;
    Ok((
        pipe::Sender::from_owned_fd(our_output.into())?,
        pipe::Receiver::from_owned_fd(our_input.into())?,
        (),
    ))
}

/// Whether the process is alive and, where that can be told, a browser and not another program with its old id.
pub(crate) fn is_a_browser(id: u32) -> bool {
    match std::fs::read(format!("/proc/{id}/cmdline")) {
        Ok(words) => ["chrom", "edge", "firefox", "brave"].iter().any(|name| {
            String::from_utf8_lossy(&words)
                .to_lowercase()
                .contains(name)
        }),
        Err(_) => {
            !cfg!(target_os = "linux")
                && pid(id).is_some_and(|id| rustix::process::test_kill_process(id).is_ok())
        }
    }
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}
