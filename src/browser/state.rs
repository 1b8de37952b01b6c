//! What the browser has reported.
//!
//! A backend writes it; the page layer reads it and waits on it.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;
use url::Url;

use super::BLANK_PATH;
use crate::sys::http::retry_after;
use crate::types::notice::Notice;
use crate::types::text::cut;
use crate::types::traffic::is_safe_method;

const MAX_ORIGINS: usize = 1000;
const MAX_NOTICES: usize = 8;
const MAX_WRITES: usize = 30;
const MAX_EARLY_RESPONSES: usize = 100;
const MAX_PDFS: usize = 5;
const MAX_CONSOLE_MESSAGES: usize = 500;
const MAX_CONSOLE_MESSAGE_CHARS: usize = 2000;

#[derive(Default)]
pub(crate) struct BrowserState {
    /// Oldest first.
    pub tabs: Vec<Tab>,
    pub downloads: Vec<Download>,
    /// The last ones, on a backend that sees responses.
    pdfs: VecDeque<Arc<ArrivedPdf>>,
    /// What a backend has to tell the model or the user. The page layer takes them.
    pub notices: Vec<Notice>,
    /// The origins that tabs have come to or left. Whoever saves their storage takes them.
    origins: BTreeSet<String>,
    /// The console's messages that no one has taken yet, if they are listened for.
    console: Option<VecDeque<String>>,
    /// How many responses have set a cookie, on a backend that sees that.
    pub cookie_responses: u64,
    /// Why the browser can no longer be used.
    pub gone: Option<String>,
}

#[derive(Clone, Default)]
pub(crate) struct Tab {
    pub id: String,
    pub opener: Option<String>,
    pub url: String,
    pub title: String,
    /// A new document has been asked for and has not arrived yet.
    pub navigating: bool,
    /// No snapshot of the document has been taken yet.
    pub unseen: bool,
    /// Why the last document failed to load.
    pub load_error: Option<String>,
    /// Scripts, style sheets and frames on their way, which no script in the page can see.
    pub pending_loads: HashMap<String, Instant>,
    /// The request for its last document. None if the backend does not see requests.
    pub page_request: Option<PageRequest>,
    /// How many documents it has come to.
    pub commits: u64,
    /// Its last requests that may change something. A document's own log of them ends with it.
    pub writes: VecDeque<WriteRequest>,
    /// The ids and statuses of the last responses that are no known write's. Chromium reports a
    /// request and its response from two processes, and the response may come first.
    pub(super) unclaimed_responses: VecDeque<(String, u16)>,
    /// The site has refused one of its requests as too many. Whoever heeds that clears it.
    pub throttle: Option<Throttle>,
    pub dialog: Option<Dialog>,
    pub crashed: bool,
}

/// A site's wish that it be asked less often.
#[derive(Clone, Copy, Default)]
pub(crate) struct Throttle {
    pub retry_after: Option<Duration>,
}

/// Sites answer too many requests with either status.
pub(crate) fn is_throttling(status: u16) -> bool {
    matches!(status, 429 | 503)
}

/// The request for a tab's document, after any redirects.
#[derive(Clone, PartialEq)]
pub(crate) struct PageRequest {
    /// The protocol's id, which the redirects share.
    pub id: String,
    pub method: String,
    pub url: String,
    /// The method of the first request, if this one follows a redirect.
    pub redirected_from: Option<String>,
}

/// A request with a method other than GET, HEAD and OPTIONS.
#[derive(Clone)]
pub(crate) struct WriteRequest {
    /// The protocol's id.
    pub id: String,
    pub method: String,
    pub url: String,
    /// Of the first answer, which may be a redirect.
    pub status: Option<u16>,
    /// The tab's [`Tab::commits`] when it was sent.
    pub commits: u64,
}

/// A PDF as it arrived for a tab or a frame. Asking for it again might fail, or repeat an order.
pub(crate) struct ArrivedPdf {
    pub url: String,
    /// The name that the site suggests, not yet safe to use.
    pub name: Option<String>,
    pub bytes: Vec<u8>,
}

impl Tab {
    pub(super) fn on_request(&mut self, id: &str, method: &str, url: &str) {
        if is_safe_method(method) || self.writes.iter().any(|known| known.id == id) {
            return;
        }
        let mut responses = self.unclaimed_responses.iter();
        let early_response = responses.find(|(request, _)| request == id);
        self.writes.push_back(WriteRequest {
            id: id.into(),
            method: method.into(),
            url: url.into(),
            status: early_response.map(|(_, status)| *status),
            commits: self.commits,
        });
        if self.writes.len() > MAX_WRITES {
            self.writes.pop_front();
        }
    }

    /// `pause` is the response's `Retry-After`.
    pub(super) fn on_response(&mut self, id: &str, status: Option<u64>, pause: Option<&str>) {
        let Some(status) = status.and_then(|status| status.try_into().ok()) else {
            return;
        };
        if is_throttling(status) {
            self.throttle = Some(Throttle {
                retry_after: pause.and_then(retry_after),
            });
        }
        if let Some(write) = self.writes.iter_mut().find(|write| write.id == id) {
            write.status.get_or_insert(status);
            return;
        }
        self.unclaimed_responses.push_back((id.into(), status));
        if self.unclaimed_responses.len() > MAX_EARLY_RESPONSES {
            self.unclaimed_responses.pop_front();
        }
    }

    pub(super) fn on_page_request(&mut self, id: &str, method: &str, url: &str) {
        let earlier = self.page_request.take().filter(|earlier| earlier.id == id);
        self.page_request = Some(PageRequest {
            id: id.into(),
            method: method.into(),
            url: url.into(),
            redirected_from: earlier.map(|first| first.redirected_from.unwrap_or(first.method)),
        });
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Dialog {
    pub kind: DialogKind,
    pub message: String,
    pub default_text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DialogKind {
    Alert,
    Confirm,
    Prompt,
    BeforeUnload,
}

impl Dialog {
    /// An alert has one button, and leaving a page was already decided.
    pub(crate) fn needs_decision(&self) -> bool {
        matches!(self.kind, DialogKind::Confirm | DialogKind::Prompt)
    }
}

impl DialogKind {
    /// From the name that CDP and BiDi share.
    pub(super) fn named(name: &str) -> Self {
        match name {
            "alert" => Self::Alert,
            "prompt" => Self::Prompt,
            "beforeunload" => Self::BeforeUnload,
            _ => Self::Confirm,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Download {
    /// No other download of this browser has it.
    pub id: String,
    /// What the protocol's events call it. In BiDi, a later download may have the same.
    pub protocol_id: String,
    /// The name that the site suggests, not yet safe to use.
    pub name: String,
    pub state: DownloadState,
}

#[derive(Clone, PartialEq)]
pub(crate) enum DownloadState {
    Running,
    Finished(PathBuf),
    Failed(String),
}

impl DownloadState {
    pub(super) fn cancelled() -> Self {
        Self::Failed("it was broken off".into())
    }
}

impl BrowserState {
    pub(crate) fn tab(&self, id: &str) -> Option<&Tab> {
        self.tabs.iter().find(|tab| tab.id == id)
    }

    /// The newest PDF that came from this address.
    pub(crate) fn arrived_pdf(&self, url: &str) -> Option<Arc<ArrivedPdf>> {
        let (url, _fragment) = url.split_once('#').unwrap_or((url, ""));
        self.pdfs.iter().rfind(|pdf| pdf.url == url).cloned()
    }

    pub(super) fn add_pdf(&mut self, pdf: ArrivedPdf) {
        self.pdfs.push_back(Arc::new(pdf));
        if self.pdfs.len() > MAX_PDFS {
            self.pdfs.pop_front();
        }
    }

    /// For each tab that is on its way to this address.
    pub(super) fn fail_page_load(&mut self, url: &str, why: &str) {
        let (url, _fragment) = url.split_once('#').unwrap_or((url, ""));
        for tab in self.tabs.iter_mut().filter(|tab| tab.navigating) {
            if tab
                .page_request
                .as_ref()
                .is_some_and(|request| request.url == url)
            {
                tab.load_error = Some(why.into());
            }
        }
    }

    /// The end of what was loading may have been reported while the connection was down.
    pub(super) fn reconnected(&mut self) {
        for tab in &mut self.tabs {
            tab.navigating = false;
            tab.pending_loads.clear();
        }
        self.notices.push(Notice::Reconnected);
    }
}

/// None for a page that is not on the web, and for the blank one that we answer ourselves.
fn web_origin(url: &str) -> Option<String> {
    if !url.starts_with("http") || url.ends_with(BLANK_PATH) {
        return None;
    }
    Some(Url::parse(url).ok()?.origin().ascii_serialization())
}

#[derive(Clone, Default)]
pub(crate) struct SharedBrowserState(Arc<watch::Sender<BrowserState>>);

impl SharedBrowserState {
    pub(crate) fn read<T>(&self, query: impl FnOnce(&BrowserState) -> T) -> T {
        query(&self.0.borrow())
    }

    pub(crate) fn write(&self, change: impl FnOnce(&mut BrowserState)) {
        self.0.send_modify(change);
    }

    /// Does nothing for a tab that is not known.
    pub(crate) fn write_tab(&self, id: &str, change: impl FnOnce(&mut Tab)) {
        self.write(|state| {
            let Some(tab) = state.tabs.iter_mut().find(|tab| tab.id == id) else {
                return;
            };
            let before = tab.url.clone();
            change(tab);
            if tab.url != before && state.origins.len() < MAX_ORIGINS {
                state.origins.extend(web_origin(&before));
                state.origins.extend(web_origin(&tab.url));
            }
        });
    }

    pub(super) fn remove_tab(&self, id: &str) {
        self.write(|state| state.tabs.retain(|tab| tab.id != id));
    }

    /// The first reason stands.
    pub(super) fn mark_gone(&self, why: &str) {
        self.write(|state| {
            state.gone.get_or_insert_with(|| why.into());
        });
    }

    pub(crate) fn take_origins(&self) -> BTreeSet<String> {
        let mut origins = BTreeSet::new();
        self.write(|state| origins = std::mem::take(&mut state.origins));
        origins
    }

    pub(crate) fn add_notice(&self, notice: Notice) {
        self.write(|state| {
            if !state.notices.contains(&notice) && state.notices.len() < MAX_NOTICES {
                state.notices.push(notice);
            }
        });
    }

    pub(super) fn listen_to_console(&self) {
        self.write(|state| state.console = Some(VecDeque::new()));
    }

    /// The oldest message makes room.
    pub(super) fn add_console_message(&self, level: &str, message: &str) {
        self.write(|state| {
            let Some(console) = &mut state.console else {
                return;
            };
            let message = cut(message, MAX_CONSOLE_MESSAGE_CHARS);
            console.push_back(format!("{level}: {message}"));
            if console.len() > MAX_CONSOLE_MESSAGES {
                console.pop_front();
            }
        });
    }

    /// None if the browser does not report its console.
    pub(crate) fn take_console(&self) -> Option<VecDeque<String>> {
        let mut messages = None;
        self.write(|state| messages = state.console.as_mut().map(std::mem::take));
        messages
    }

    pub(crate) fn take_notices(&self) -> Vec<Notice> {
        let mut notices = Vec::new();
        self.write(|state| notices = std::mem::take(&mut state.notices));
        notices
    }

    /// Waits until `query` finds something. The caller supplies the deadline.
    pub(crate) async fn until<T>(&self, mut query: impl FnMut(&BrowserState) -> Option<T>) -> T {
        let mut changes = self.0.subscribe();
        loop {
            if let Some(found) = query(&changes.borrow_and_update()) {
                return found;
            }
            // The sender is `self`, so the channel cannot close.
            let _ = changes.changed().await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Tab;

    #[test]
    fn a_write_has_its_first_status_whichever_is_reported_first() {
        for responses_before in 0..=2 {
            let mut tab = Tab::default();
            let (early, late) = [303, 200].split_at(responses_before);
            for status in early {
                tab.on_response("7", Some(*status), None);
            }
            tab.on_request("7", "POST", "http://shop.test/order");
            for status in late {
                tab.on_response("7", Some(*status), None);
            }
            assert_eq!(tab.writes[0].status, Some(303));
        }
    }
}
