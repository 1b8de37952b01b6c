//! What a backend asks before a request leaves. The answers are the policy's.

use async_trait::async_trait;

/// A page at this path is answered by us, empty, so that an origin's storage can be reached without asking its server.
pub(crate) const BLANK_PATH: &str = "/.browse-url-blank";

/// Its icon keeps the browser from asking the server for one.
pub(super) const BLANK_PAGE: &str = "<!doctype html><link rel=icon href=\"data:,\">";

/// What a run needs of the backend, so that requests are only held up where it must be.
#[derive(Clone, Default)]
pub(crate) struct Needs {
    /// Requests for pages and frames are judged.
    pub judging: bool,
    /// A limit that the user set depends on it, so a backend that cannot judge must refuse to start.
    pub promised: bool,
    /// Challenges of servers and proxies are answered.
    pub credentials: bool,
    /// Cookies and storage are loaded and saved.
    pub logins: bool,
    /// If any, no connection of any kind goes to another host. `*.` stands for subdomains.
    pub only_hosts: Vec<String>,
}

#[async_trait]
pub(crate) trait Gate: Send + Sync {
    fn needs(&self) -> Needs;
    /// The error is told to the model.
    async fn judge(&self, url: &str) -> Result<(), String>;
    /// The user and the password for a challenge from this address, or from the proxy.
    fn credentials(&self, url: &str, proxy: bool) -> Option<(String, String)>;
}

pub(super) enum Passage {
    Open,
    Blank,
    /// With the note for the model.
    Blocked(String),
}

/// The fate of a request that a backend has paused.
pub(super) async fn passage(gate: &dyn Gate, url: &str, is_page: bool) -> Passage {
    match url {
        _ if !is_page => Passage::Open,
        _ if url.ends_with(BLANK_PATH) => Passage::Blank,
        _ => gate.judge(url).await.map_or_else(
            |why| Passage::Blocked(format!("a page was blocked: {why}")),
            |()| Passage::Open,
        ),
    }
}

/// A name that never resolves. As the proxy for all other hosts, it closes sockets and workers that no interception sees.
pub(super) const NO_PROXY: &str = "blocked.invalid:80";
