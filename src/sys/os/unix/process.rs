//! Process groups, signals and inherited pipes.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::signal::unix::{SignalKind, signal};

/// Waits for its input to close, which happens however we end, SIGKILL included, and then kills the
/// group.
const WATCHDOG: &str = r#"read _; kill -s KILL -- "-$0""#;
/// Parts of the command lines of browsers.
const BROWSER_NAMES: [&str; 4] = ["chrom", "edge", "firefox", "brave"];

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}

/// A child that was [set apart](detach_from_terminal), with all that it starts. They end when this
/// is dropped, or when we do.
pub(in crate::sys::os) struct ProcessTree {
    group: Option<Pid>,
    _watchdog: Child,
}

impl ProcessTree {
    pub(in crate::sys::os) fn of(child: &Child) -> io::Result<Self> {
        let id = child.id().ok_or(io::ErrorKind::NotFound)?;
        let mut watchdog = Command::new("/bin/sh");
        watchdog
            .args(["-c", WATCHDOG, &id.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .kill_on_drop(true);
        Ok(Self {
            group: pid(id),
            _watchdog: watchdog.spawn()?,
        })
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        if let Some(group) = self.group {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

/// Keeps Ctrl-C at our terminal from reaching the program.
pub fn detach_from_terminal(command: &mut std::process::Command) {
    command.process_group(0);
}

pub fn end_process(id: u32, gently: bool) {
    let signal = if gently { Signal::TERM } else { Signal::KILL };
    if let Some(process) = pid(id) {
        let _ = kill_process(process, signal);
    }
}

fn is_ignored(kind: SignalKind) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(kind.as_raw_value(), std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// A hangup that whoever started us has set to be ignored stays so, and our children inherit that.
/// Other signals are caught all the same: a script's `&` ignores SIGINT, and may then send it.
fn catch(kind: SignalKind) -> Option<tokio::signal::unix::Signal> {
    if kind == SignalKind::hangup() && ignores_hangup() {
        return None;
    }
    signal(kind).ok()
}

/// Whether we are meant to outlast our terminal, as under `nohup`.
pub fn ignores_hangup() -> bool {
    is_ignored(SignalKind::hangup())
}

/// From this call on, a write past `ulimit -f` fails as on a full disk, and does not kill us.
pub fn survive_file_size_limit() {
    // The handler stays when its listener is dropped.
    catch(SignalKind::from_raw(libc::SIGXFSZ));
}

/// Ctrl-C, SIGTERM or a closed terminal. The signals are caught from this call on.
pub fn interruption() -> impl Future<Output = ()> {
    let signals = [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::hangup(),
    ]
    .map(catch);
    let arrivals = signals.into_iter().map(|signal| {
        Box::pin(async {
            match signal {
                Some(mut signal) => signal.recv().await,
                None => std::future::pending().await,
            }
        })
    });
    let first = futures_util::future::select_all(arrivals);
    async {
        first.await;
    }
}

/// Gives `command` the two pipes of `--remote-debugging-pipe`. Returns our ends, and what has to be
/// kept until it has started.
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
    let to_browser = pipe::Sender::from_owned_fd(our_output.into())?;
    let from_browser = pipe::Receiver::from_owned_fd(our_input.into())?;
    Ok((to_browser, from_browser, ()))
}

/// Whether the process is alive and, where that can be told, a browser and not another program
/// with its old id.
pub(crate) fn is_a_browser(id: u32) -> bool {
    if let Ok(command_line) = std::fs::read(format!("/proc/{id}/cmdline")) {
        let command_line = String::from_utf8_lossy(&command_line).to_lowercase();
        return BROWSER_NAMES.iter().any(|name| command_line.contains(name));
    }
    // Linux lists every live process there. Other systems tell only whether it is alive.
    !cfg!(target_os = "linux") && pid(id).is_some_and(|id| test_kill_process(id).is_ok())
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}
