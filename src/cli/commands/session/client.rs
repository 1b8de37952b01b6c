//! Sends a request to a session's background process, which it starts if need be.

use std::io;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use browse_url::Error;
use browse_url::internal::{self, Connection, Reply, SavedSession};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::folder::{SessionFolder, Stop, build_id, wait_until};
use super::protocol::Request;

const START_TIMEOUT: Duration = Duration::from_secs(70);
/// An extraction is the longest command.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(1800);

pub async fn send(folder: &SessionFolder, request: &Request) -> Result<Reply, Error> {
    let connection = connect_or_start(folder)?;
    let answer = tokio::time::timeout(COMMAND_TIMEOUT, exchange(connection, request))
        .await
        .unwrap_or_else(|elapsed| Err(elapsed.into()))
        .map_err(|why| folder.unreachable(why))?;
    Reply::decode(&answer).unwrap_or_else(|| {
        let why = "it ended without an answer, so look whether the command took effect";
        Err(folder.unreachable(why))
    })
}

async fn exchange(mut connection: Connection, request: &Request) -> io::Result<String> {
    let line = format!("{}\n", json!(request));
    connection.write_all(line.as_bytes()).await?;
    let mut answer = String::new();
    connection.read_to_string(&mut answer).await?;
    Ok(answer)
}

/// Starts the background process if there is none, or if another build runs it.
fn connect_or_start(folder: &SessionFolder) -> Result<Connection, Error> {
    if let Some(connection) = connect(folder) {
        return Ok(connection);
    }
    let _starting = folder.lock_for_start()?;
    // Another client may have started it while this one waited for the lock.
    if let Some(connection) = connect(folder) {
        return Ok(connection);
    }
    // The background process has nowhere to report a bad setting.
    internal::idle_limit()?;
    // A newer version's session could not be taken over, so its process is left running.
    SavedSession::check_versions(&folder.path)?;
    folder.stop(Stop::Gently);

    let mut daemon = spawn_daemon(&folder.name).map_err(|why| folder.unreachable(why))?;
    let mut connection = None;
    wait_until(START_TIMEOUT, || {
        connection = connect(folder);
        connection.is_some() || has_ended(&mut daemon)
    });
    connection.ok_or_else(|| folder.unreachable("its process did not start"))
}

fn connect(folder: &SessionFolder) -> Option<Connection> {
    if folder.owner()?.build != build_id() {
        return None;
    }
    internal::connect(&folder.path).ok()
}

fn spawn_daemon(name: &str) -> io::Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(["session", "--session", name, "serve"])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    internal::detach_from_terminal(&mut command);
    command.spawn()
}

fn has_ended(child: &mut Child) -> bool {
    !matches!(child.try_wait(), Ok(None))
}
