//! Job objects, console events and inherited pipes.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::Stdio;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::process::{Child, Command};
use tokio::signal::windows::{ctrl_c, ctrl_close};
use win32job::{ExtendedLimitInfo, Job};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

/// A child with all that it starts. The system ends them when the job's handle closes, however we
/// end.
pub(in crate::sys::os) struct ProcessTree {
    _job: Job,
}

impl ProcessTree {
    pub(in crate::sys::os) fn of(child: &Child) -> io::Result<Self> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        job.assign_process(child.raw_handle().ok_or(io::ErrorKind::NotFound)? as isize)?;
        Ok(Self { _job: job })
    }
}

/// With a console of its own, the program gets no Ctrl-C from ours. Nor does it inherit our standard
/// streams, whose reader would wait for it to end.
pub fn detach_from_terminal(command: &mut std::process::Command) {
    command.creation_flags(CREATE_NO_WINDOW);
    let streams = [
        io::stdin().as_raw_handle(),
        io::stdout().as_raw_handle(),
        io::stderr().as_raw_handle(),
    ];
    for handle in streams {
        // SAFETY: the call changes only one flag of the handle, and fails for one that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// There is no gentle way to end a program that has no window.
pub fn end_process(id: u32, _gently: bool) {
    let _ = std::process::Command::new("taskkill")
        .args(["/F", "/PID", &id.to_string()])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
}

/// There is no `nohup` here.
pub fn ignores_hangup() -> bool {
    false
}

/// There is no such limit here.
pub fn survive_file_size_limit() {}

/// Ctrl-C or a closed console. They are caught from this call on.
pub fn interruption() -> impl Future<Output = ()> {
    let events = (ctrl_c(), ctrl_close());
    async {
        let (Ok(mut pressed), Ok(mut closed)) = events else {
            return std::future::pending().await;
        };
        tokio::select! {
            _ = pressed.recv() => {}
            _ = closed.recv() => {}
        }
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
    let theirs = [OwnedHandle::from(their_input), their_output.into()];
    for handle in &theirs {
        // SAFETY: the handle is open, since we own it, and the call changes only one of its flags.
        if unsafe {
            SetHandleInformation(
                handle.as_raw_handle(),
                HANDLE_FLAG_INHERIT,
                HANDLE_FLAG_INHERIT,
            )
        } == 0
        {
            return Err(io::Error::last_os_error());
        }
    }
    let [input, output] = theirs
        .each_ref()
        .map(|handle| handle.as_raw_handle() as usize);
    command.arg(format!("--remote-debugging-io-pipes={input},{output}"));
    let file = |handle: OwnedHandle| tokio::fs::File::from_std(handle.into());
    Ok((file(our_output.into()), file(our_input.into()), theirs))
}

/// Browsers leave no link with their id here; they refuse a folder that is in use themselves.
pub(crate) fn is_a_browser(_id: u32) -> bool {
    false
}

pub fn is_root() -> bool {
    false
}
