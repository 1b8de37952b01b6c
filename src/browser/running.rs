//! Finding the user's own Chrome or Edge, if it runs with remote debugging turned on.
//!
//! Such a browser names its port in a file in its data folder. Nothing else there is read.

use std::path::Path;
use std::time::Duration;

use directories::BaseDirs;
use tokio::net::TcpStream;
use tokio::time::timeout;
use url::Url;

use crate::sys::os::SYSTEM;
use crate::types::error::{Error, Result};

const PORT_TIMEOUT: Duration = Duration::from_secs(3);

/// The DevTools socket of the first of them that is running.
pub(super) async fn find() -> Result<Url> {
    for socket in advertised_sockets() {
        if let Ok(Ok(_)) = timeout(PORT_TIMEOUT, TcpStream::connect(socket.authority())).await {
            return Ok(socket);
        }
    }
    Err(Error::Missing(
        "no running Chrome or Edge has remote debugging turned on. In the browser, open \
         chrome://inspect/#remote-debugging (edge://inspect in Edge), allow remote debugging, and \
         run this again. For one that you started with --remote-debugging-port, use --cdp-url"
            .into(),
    ))
}

/// The DevTools sockets that the browsers' data folders name. A browser that was killed leaves its
/// own behind.
pub(super) fn advertised_sockets() -> Vec<Url> {
    let Some(folders) = BaseDirs::new() else {
        return Vec::new();
    };
    let socket = |name: &&str| socket_in(&folders.config_local_dir().join(name));
    SYSTEM.data_folders.iter().filter_map(socket).collect()
}

fn socket_in(data_folder: &Path) -> Option<Url> {
    let text = std::fs::read_to_string(data_folder.join("DevToolsActivePort")).ok()?;
    let (port, path) = text.trim().split_once('\n')?;
    let port: u16 = port.trim().parse().ok()?;
    let mut socket = Url::parse(&format!("ws://127.0.0.1:{port}")).ok()?;
    socket.set_path(path.trim());
    Some(socket)
}
