//! Finding the user's own Chrome or Edge, if it runs with remote debugging turned on.
//!
//! Such a browser names its port in a file in its data folder. Nothing else there is read.

use std::path::Path;

use directories::BaseDirs;
use url::Url;

use crate::sys::os::SYSTEM;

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
