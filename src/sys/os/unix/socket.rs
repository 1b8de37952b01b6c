//! A socket in a folder, which only its owner can open.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tokio::net::{UnixListener, UnixStream};

const NAME: &str = "socket";
/// What a socket's address can hold on every system.
const LONGEST_ADDRESS: usize = 100;

pub type Connection = UnixStream;

pub struct Listener(UnixListener, PathBuf);

/// A path that is too long for a socket is reached from inside its folder.
fn at_socket<T>(folder: &Path, work: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let socket = folder.join(NAME);
    if socket.as_os_str().len() <= LONGEST_ADDRESS {
        return work(&socket);
    }
    let before = std::env::current_dir()?;
    let done = std::env::set_current_dir(folder).and_then(|()| work(NAME.as_ref()));
    std::env::set_current_dir(before).and(done)
}

pub fn connect(folder: &Path) -> io::Result<Connection> {
    let stream = at_socket(folder, |socket| {
        std::os::unix::net::UnixStream::connect(socket)
    })?;
    stream
        .set_nonblocking(true)
        .and_then(|()| UnixStream::from_std(stream))
}

impl Listener {
    /// For whoever holds the folder, to whom any socket that is there is a stale one.
    pub fn bind(folder: &Path) -> io::Result<Self> {
        let _ = std::fs::remove_file(folder.join(NAME));
        let listener = Self(
            at_socket(folder, |socket| UnixListener::bind(socket))?,
            folder.join(NAME),
        );
        std::fs::set_permissions(&listener.1, PermissionsExt::from_mode(0o600)).map(|()| listener)
    }

    pub async fn accept(&mut self) -> io::Result<UnixStream> {
        Ok(self.0.accept().await?.0)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.1);
    }
}
