//! A named pipe that stands for a folder. Only its owner can write to it.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use tokio::net::windows::named_pipe::{
    ClientOptions, NamedPipeClient, NamedPipeServer, ServerOptions,
};
use windows_sys::Win32::Foundation::ERROR_PIPE_BUSY;

/// It holds the pipe's name, which is random so that no other user can take it first.
const NAME: &str = "pipe";
const BUSY_LIMIT: Duration = Duration::from_secs(1800);

pub type Connection = NamedPipeClient;

pub struct Listener {
    /// The instance that the next client gets.
    server: NamedPipeServer,
    name: String,
}

pub fn connect(folder: &Path) -> io::Result<Connection> {
    let name = std::fs::read_to_string(folder.join(NAME))?;
    let began = Instant::now();
    loop {
        match ClientOptions::new().open(&name) {
            Err(why)
                if why.raw_os_error() == Some(ERROR_PIPE_BUSY as i32)
                    && began.elapsed() < BUSY_LIMIT =>
            {
                std::thread::sleep(Duration::from_millis(20));
            }
            opened => return opened,
        }
    }
}

impl Listener {
    pub fn bind(folder: &Path) -> io::Result<Self> {
        let name = format!(r"\\.\pipe\browse-url-{}", uuid::Uuid::new_v4().simple());
        let server = ServerOptions::new()
            .first_pipe_instance(true)
            .create(&name)?;
        std::fs::write(folder.join(NAME), &name)?;
        Ok(Self { server, name })
    }

    pub async fn accept(&mut self) -> io::Result<NamedPipeServer> {
        self.server.connect().await?;
        let next = ServerOptions::new().create(&self.name)?;
        Ok(std::mem::replace(&mut self.server, next))
    }
}
