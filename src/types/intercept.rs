//! What a browser backend asks before a request leaves. The policy gives the answers.

use async_trait::async_trait;

use crate::types::denial::Denial;

/// What a run needs of the backend, so that requests are only held up where it must be.
#[derive(Clone, Default)]
pub(crate) struct InterceptOptions {
    /// Requests for pages and frames are judged.
    pub check_navigations: bool,
    /// A limit that the user set depends on it, so a backend that cannot judge must refuse to
    /// start.
    pub required: bool,
    /// Every request is judged, and every message over a WebSocket. Only CDP can do that.
    pub writes: bool,
    /// Challenges of servers and proxies are answered.
    pub credentials: bool,
    /// Cookies and storage are loaded and saved.
    pub logins: bool,
    /// If any, no connection of any kind goes to another host. `*.` stands for subdomains.
    pub only_hosts: Vec<String>,
}

/// A request, or a message over a WebSocket, that has not left yet.
pub(crate) struct Outgoing {
    pub method: String,
    pub url: String,
    /// None if it has none, or the browser does not give it.
    pub body: Option<String>,
    pub content_type: String,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// A tab or a frame is to show the answer.
    Page,
    Beacon,
    Other,
}

#[derive(PartialEq)]
pub(crate) enum Verdict {
    Send,
    /// With why not, if that is the backend's to tell.
    Drop(Option<Denial>),
}

#[async_trait]
pub(crate) trait RequestInterceptor: Send + Sync {
    fn intercept_options(&self) -> InterceptOptions;
    /// Whether a page or a frame may be loaded from this address.
    async fn judge(&self, url: &str) -> Result<(), Denial>;
    /// Whether it may leave with what it carries. A person may be asked, which can take an hour.
    async fn judge_request(&self, request: &Outgoing) -> Verdict;
    /// Takes a page's word on whether an action caused a write that it is sending.
    fn note_cause(&self, url: &str, by_action: bool);
    /// Whether the user trusts this address's host, whatever its certificate.
    fn trusts_certificate(&self, url: &str) -> bool;
    /// The user and the password for a challenge from this address, or from the proxy.
    fn credentials(&self, url: &str, proxy: bool) -> Option<(String, String)>;
}
