//! Browsers that the product did not start, and a slow or faulty network before them.

use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::process::{Child, Command};
use tokio::task::AbortHandle;
use tokio::time::Instant;

/// A server of the test's own, whose whole process group ends with it.
pub struct Daemon {
    child: Child,
    /// A port that was free when it started.
    pub port: u16,
    /// Its own temporary folder.
    pub folder: tempfile::TempDir,
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let group = rustix::process::Pid::from_raw(self.child.id().unwrap() as i32).unwrap();
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
}

impl Daemon {
    /// Starts a command line, in which `{port}` and `{folder}` stand for the daemon's own, and
    /// waits until the answer at `path` contains `ready_text`.
    pub async fn start(words: &str, path: &str, ready_text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let port = std::net::TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let words = words
            .replace("{port}", &port.to_string())
            .replace("{folder}", folder.path().to_str().unwrap());
        let words = shlex::split(&words).unwrap();
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .env("TMPDIR", folder.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0);
        let child = command
            .spawn()
            .unwrap_or_else(|why| panic!("{}: {why}; run scripts/test", words[0]));
        let daemon = Self {
            child,
            port,
            folder,
        };
        let deadline = Instant::now() + Duration::from_secs(120);
        while !daemon.get(path).await.contains(ready_text) {
            assert!(
                Instant::now() < deadline,
                "{} did not become ready",
                words[0]
            );
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        daemon
    }

    /// A Chromium as a user would start it, with a tab of theirs.
    pub async fn chromium(tab: &str) -> Self {
        let program = browse_url::internal::find_browser(&Default::default())
            .unwrap()
            .1;
        let flags = "--headless --no-sandbox --disable-gpu --no-first-run \
            --disable-background-networking --disable-component-update";
        let words = format!(
            "'{}' {flags} --remote-debugging-port={{port}} --user-data-dir={{folder}} {tab}",
            program.display()
        );
        Self::start(&words, "/json", tab).await
    }

    /// The body of its answer at `path`, or nothing.
    pub async fn get(&self, path: &str) -> String {
        get(self.port, path).await
    }

    /// The path of a Chromium's DevTools socket.
    pub async fn socket_path(&self) -> String {
        let version: serde_json::Value =
            serde_json::from_str(&self.get("/json/version").await).unwrap();
        let socket: url::Url = version["webSocketDebuggerUrl"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap();
        socket.path().into()
    }

    /// An X server, with its `DISPLAY`.
    pub async fn screen() -> (Self, String) {
        let screen = Self::start(
            "sh -c 'exec Xvfb -displayfd 1 -nolisten unix > {folder}/display'",
            "/",
            "",
        )
        .await;
        let number =
            || std::fs::read_to_string(screen.folder.path().join("display")).unwrap_or_default();
        super::eventually("Xvfb starts", || number().ends_with('\n')).await;
        let display = format!(":{}", number().trim());
        (screen, display)
    }
}

/// The body of a loopback server's answer, or nothing.
pub async fn get(port: u16, path: &str) -> String {
    let request = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .build()
        .unwrap()
        .get(format!("http://127.0.0.1:{port}{path}"));
    async { request.send().await?.text().await }
        .await
        .unwrap_or_default()
}

/// A loopback relay that delays each round trip, and drops its connections when told to.
#[derive(Clone)]
pub struct Network {
    /// The port to connect to in place of the server's.
    pub port: u16,
    links: Arc<Mutex<Vec<AbortHandle>>>,
    /// The first bytes of each connection.
    pub greetings: Arc<Mutex<String>>,
}

impl Network {
    /// Starts a relay in front of the server at `port`, which adds `round_trip` of latency.
    pub async fn before(port: u16, round_trip: Duration) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let network = Self {
            port: listener.local_addr().unwrap().port(),
            links: Arc::default(),
            greetings: Arc::default(),
        };
        let shared = network.clone();
        tokio::spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                let far = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
                let mut greeting = [0; 2048];
                let length = near.peek(&mut greeting).await.unwrap_or_default();
                let greeting = String::from_utf8_lossy(&greeting[..length]);
                shared.greetings.lock().unwrap().push_str(&greeting);
                let _ = near.set_nodelay(true);
                let _ = far.set_nodelay(true);
                let (near_read, near_write) = near.into_split();
                let (far_read, far_write) = far.into_split();
                let both = futures_util::future::join(
                    relay(near_read, far_write, round_trip / 2, (shared.port, port)),
                    relay(far_read, near_write, round_trip / 2, (port, shared.port)),
                );
                shared
                    .links
                    .lock()
                    .unwrap()
                    .push(tokio::spawn(both).abort_handle());
            }
        });
        network
    }

    /// Cuts every open connection. New ones are still accepted.
    pub fn drop_connections(&self) {
        for link in self.links.lock().unwrap().drain(..) {
            link.abort();
        }
    }
}

/// Copies one direction of a connection, with a delay. Port `old` becomes `new` in HTTP messages,
/// so that a socket that a server names is relayed too.
async fn relay(
    mut from: OwnedReadHalf,
    mut to: OwnedWriteHalf,
    delay: Duration,
    (old, new): (u16, u16),
) {
    let (queue, mut queued) = tokio::sync::mpsc::unbounded_channel();
    let read = async move {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer).await {
            let text = str::from_utf8(&buffer[..length])
                .ok()
                .filter(|text| text.contains("HTTP/1.1"));
            let bytes = text.map_or(buffer[..length].to_vec(), |text| {
                text.replace(&format!(":{old}"), &format!(":{new}")).into()
            });
            let _ = queue.send((Instant::now() + delay, bytes));
        }
    };
    let write = async move {
        while let Some((due, bytes)) = queued.recv().await {
            tokio::time::sleep_until(due).await;
            let _ = to.write_all(&bytes).await;
        }
    };
    tokio::join!(read, write);
}
