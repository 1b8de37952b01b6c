//! CDP's framing: commands with their replies, and events, over any transport.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

use crate::browser::json::text;
use crate::browser::{BrowserError, COMMAND_TIMEOUT, Result};
use crate::sys::lock;
use crate::types::text::mend_surrogates;

/// Stands for the browser itself, where a command takes the session of a target.
pub(super) const BROWSER_SESSION: &str = "";

/// How Chromium says, in lower case, that a document, frame or tab went away under a command.
const STALE_PHRASES: &[&str] = &[
    "context",
    "navigated or closed",
    "session with given id",
    "no frame",
    "no target",
    "promise was collected",
    "active page",
];

pub(super) struct Event {
    pub method: String,
    pub session: String,
    pub params: Value,
}

/// A reply if it has an id, and else an event.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    id: Option<u64>,
    method: Option<String>,
    session_id: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    result: Option<Value>,
    error: Option<Value>,
}

struct PendingCommand {
    session: String,
    reply: oneshot::Sender<Result<Value>>,
}

pub(super) struct Connection {
    /// Once the connection is closed, the error that commands fail with.
    outgoing: Mutex<Result<UnboundedSender<String>>>,
    /// By id.
    pending: Mutex<HashMap<u64, PendingCommand>>,
    /// The session that stands for the browser, where several connections share one transport.
    root_session: String,
}

impl Connection {
    pub(super) fn new(outgoing: UnboundedSender<String>, root_session: String) -> Self {
        Self {
            outgoing: Mutex::new(Ok(outgoing)),
            pending: Mutex::default(),
            root_session,
        }
    }

    /// Sends the command at once, not when the future is polled, so that several can be on their
    /// way together.
    pub(super) fn send(
        &self,
        session: &str,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<Value>> + use<> {
        tracing::trace!(method, "CDP command");
        let id = next_id();
        let session = match session {
            BROWSER_SESSION => &self.root_session,
            _ => session,
        };
        let mut message = json!({ "id": id, "method": method, "params": params });
        if session != BROWSER_SESSION {
            message["sessionId"] = session.into();
        }
        let (reply, replied) = oneshot::channel();
        match &*lock(&self.outgoing) {
            Ok(outgoing) => {
                let session = session.into();
                lock(&self.pending).insert(id, PendingCommand { session, reply });
                let _ = outgoing.send(message.to_string());
            }
            Err(error) => {
                let _ = reply.send(Err(error.clone()));
            }
        }
        async move {
            match tokio::time::timeout(COMMAND_TIMEOUT, replied).await {
                Ok(Ok(result)) => result,
                Ok(Err(_abandoned)) => Err(BrowserError::Stale),
                Err(_) => Err(BrowserError::Timeout),
            }
        }
    }

    /// Sends a command whose reply does not matter.
    pub(super) fn send_and_forget(&self, session: &str, method: &str, params: Value) {
        let _reply = self.send(session, method, params);
    }

    /// Delivers a reply to whoever waits for it, or returns the event if it is one of those
    /// `wanted`.
    pub(super) fn receive(&self, json: &str, wanted: impl Fn(&str) -> bool) -> Option<Event> {
        let json = mend_surrogates(json);
        let message: Message = serde_json::from_str(&json).ok()?;
        if let Some(id) = message.id {
            self.deliver(id, message);
            return None;
        }
        let method = message.method.filter(|method| wanted(method))?;
        Some(Event {
            method,
            session: message.session_id.unwrap_or_default(),
            params: serde_json::from_str(message.params?.get()).ok()?,
        })
    }

    fn deliver(&self, id: u64, reply: Message) {
        let Some(command) = lock(&self.pending).remove(&id) else {
            return;
        };
        let result = match reply.error {
            Some(error) => Err(classify(text(&error["message"]))),
            None => Ok(reply.result.unwrap_or_default()),
        };
        let _ = command.reply.send(result);
    }

    /// Fails the commands of a session that will never answer them.
    pub(super) fn abandon(&self, session: &str) {
        lock(&self.pending).retain(|_, command| command.session != session);
    }

    pub(super) fn is_open(&self) -> bool {
        lock(&self.outgoing).is_ok()
    }

    pub(super) fn reopen(&self, outgoing: UnboundedSender<String>) {
        *lock(&self.outgoing) = Ok(outgoing);
    }

    /// Fails every command, pending or to come.
    pub(super) fn close(&self, error: BrowserError) {
        *lock(&self.outgoing) = Err(error.clone());
        for (_, command) in lock(&self.pending).drain() {
            let _ = command.reply.send(Err(error.clone()));
        }
    }
}

/// No two connections use the same id, since they may share a transport.
fn next_id() -> u64 {
    static NEXT_ID: AtomicU64 = AtomicU64::new(1);
    NEXT_ID.fetch_add(1, Ordering::Relaxed) % i32::MAX as u64
}

/// The error that Chromium's message amounts to.
fn classify(message: &str) -> BrowserError {
    let lower = message.to_lowercase();
    if STALE_PHRASES.iter().any(|phrase| lower.contains(phrase)) {
        BrowserError::Stale
    } else {
        BrowserError::Refused(message.into())
    }
}
