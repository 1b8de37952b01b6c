//! A socket in a folder, which only its owner can open.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tokio::net::{UnixListener, UnixStream};

use super::PRIVATE_FILE_MODE;

const NAME: &str = "socket";
/// What a socket's address can hold on every system.
const LONGEST_ADDRESS: usize = 100;

pub type Connection = UnixStream;

pub struct Listener {
    socket: UnixListener,
    path: PathBuf,
}

/// A path that is too long for a socket is reached from inside its folder.
fn at_socket<T>(folder: &Path, work: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let socket = folder.join(NAME);
    if socket.as_os_str().len() <= LONGEST_ADDRESS {
        return work(&socket);
    }
    let before = std::env::current_dir()?;
    let done = std::env::set_current_dir(folder).and_then(|()| work(NAME.as_ref()));
    std::env::set_current_dir(before)?;
    done
}

pub fn connect(folder: &Path) -> io::Result<Connection> {
    let stream = at_socket(folder, |socket| {
        std::os::unix::net::UnixStream::connect(socket)
    })?;
    stream.set_nonblocking(true)?;
    UnixStream::from_std(stream)
}

impl Listener {
    /// For whoever holds the folder, to whom any socket that is there is a stale one.
    pub fn bind(folder: &Path) -> io::Result<Self> {
        let path = folder.join(NAME);
        let _ = std::fs::remove_file(&path);
        let socket = at_socket(folder, |socket| UnixListener::bind(socket))?;
        let listener = Self { socket, path };
        std::fs::set_permissions(&listener.path, PermissionsExt::from_mode(PRIVATE_FILE_MODE))?;
        Ok(listener)
    }

    pub async fn accept(&mut self) -> io::Result<UnixStream> {
        let (stream, _) = self.socket.accept().await?;
        Ok(stream)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}
