//! What a page has sent, and how it was answered.
//!
//! The words for a request leave out its query, which may hold a password.

use std::fmt;

use serde::Deserialize;
use url::{Host, Url};

use crate::types::text::cut;

const MOST_TOLD: usize = 3;

/// An entry of the log in `injected/requests.js`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SentRequest {
    /// It counts up within its `document`.
    pub id: u64,
    #[serde(skip)]
    pub document: u64,
    pub channel: Channel,
    pub url: String,
    pub answer: Answer,
    pub by_action: bool,
    #[serde(skip)]
    pub destination: Destination,
}

/// Where a request went, seen from its document.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Destination {
    #[default]
    SameHost,
    /// Another host under the same name, as an API's often is.
    SameSite,
    /// Mostly analytics, which often fail and matter to no one.
    ThirdParty,
}

impl Destination {
    pub(crate) fn of(url: &str, page: &str) -> Self {
        let host = |url: &str| Some(Url::parse(url).ok()?.host()?.to_owned());
        let site = |name: &str| name.rsplit('.').take(2).collect::<String>();
        match (host(url), host(page)) {
            (to, from) if to == from => Self::SameHost,
            (Some(Host::Domain(to)), Some(Host::Domain(from))) if site(&to) == site(&from) => {
                Self::SameSite
            }
            _ => Self::ThirdParty,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Channel {
    /// With its method.
    Http(String),
    Socket,
    Worker,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Answer {
    Awaited,
    /// The page cannot see it, as for a form or a beacon.
    Unknown,
    Failed,
    Answered,
    Status(u16),
}

impl SentRequest {
    /// Reads the log of the document at `page`. The page can forge it, so one that is broken is empty.
    pub(crate) fn read_log(json: &str, document: u64, page: &str) -> Vec<Self> {
        let mut log: Vec<Self> = serde_json::from_str(json).unwrap_or_default();
        for request in &mut log {
            request.document = document;
            request.destination = Destination::of(&request.url, page);
        }
        log
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        self.id == other.id && self.document == other.document
    }

    /// Whether it is of a kind that is meant to change something.
    pub(crate) fn is_write(&self) -> bool {
        match &self.channel {
            Channel::Http(method) => !is_safe_method(method),
            Channel::Socket => true,
            Channel::Worker => false,
        }
    }

    pub(crate) fn has_failed(&self) -> bool {
        matches!(self.answer, Answer::Failed | Answer::Status(400..))
    }

    /// Whether it is worth telling even though the page has changed too.
    pub(crate) fn matters(&self) -> bool {
        match self.destination {
            Destination::ThirdParty => self.is_write() && self.answer == Answer::Awaited,
            Destination::SameHost | Destination::SameSite => self.is_write() || self.has_failed(),
        }
    }
}

/// Whether HTTP defines the method as one that changes nothing. Not every site keeps to that.
pub(crate) fn is_safe_method(method: &str) -> bool {
    matches!(method, "GET" | "HEAD" | "OPTIONS")
}

impl fmt::Display for SentRequest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = Url::parse(&self.url).ok();
        let host = url
            .as_ref()
            .and_then(Url::host_str)
            .filter(|_| self.destination != Destination::SameHost)
            .unwrap_or_default();
        let path = cut(url.as_ref().map_or("", Url::path), 80);
        match &self.channel {
            Channel::Http(method) => write!(out, "{} {host}{path}", cut(method, 10))?,
            Channel::Socket => write!(out, "a message over the WebSocket {host}{path}")?,
            Channel::Worker => out.write_str("a message to the page's worker")?,
        }
        match self.answer {
            Answer::Awaited => out.write_str(" (no answer yet)"),
            Answer::Unknown => Ok(()),
            Answer::Failed => out.write_str(" (no answer came; it may have arrived)"),
            Answer::Answered => out.write_str(" (answered)"),
            Answer::Status(status) => write!(out, " (HTTP status {status})"),
        }
    }
}

/// Several requests. Those that failed are named first, then those that write.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Traffic(pub Vec<SentRequest>);

impl fmt::Display for Traffic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut requests: Vec<_> = self.0.iter().collect();
        requests.sort_by_key(|request| (!request.has_failed(), !request.is_write()));
        let told: Vec<_> = requests
            .iter()
            .take(MOST_TOLD)
            .map(ToString::to_string)
            .collect();
        out.write_str(&told.join(", "))?;
        match requests.len() - told.len() {
            0 => Ok(()),
            more => write!(out, " and {more} more"),
        }
    }
}
