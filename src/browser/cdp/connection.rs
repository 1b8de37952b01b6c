//! CDP's framing: commands with their replies, and events, over any channel of text messages.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use crate::browser::{BrowserError, Result};
use crate::sys::lock;
use crate::types::text::mend_surrogates;

const LONGEST_CALL: Duration = Duration::from_secs(120);
/// How Chromium says that a document, frame or tab went away under a command.
const STALE: &[&str] = &[
    "context",
    "navigated or closed",
    "Session with given id",
    "No frame",
    "No target",
    "Promise was collected",
    "active page",
];

/// Messages to and from the browser. The incoming side closes when the link is lost.
pub(super) struct Link {
    pub outgoing: mpsc::UnboundedSender<String>,
    pub incoming: mpsc::UnboundedReceiver<String>,
}

pub(super) struct Event {
    pub method: String,
    pub session: String,
    pub params: Value,
}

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

struct Waiter {
    session: String,
    reply: oneshot::Sender<Result<Value>>,
}

pub(super) struct Connection {
    outgoing: Mutex<Result<mpsc::UnboundedSender<String>>>,
    waiters: Mutex<HashMap<u64, Waiter>>,
    /// The session that stands for the browser, where several connections share one link.
    root: String,
}

impl Connection {
    pub(super) fn new(outgoing: mpsc::UnboundedSender<String>, root: String) -> Self {
        Self {
            outgoing: Mutex::new(Ok(outgoing)),
            waiters: Mutex::default(),
            root,
        }
    }

    /// Sends the command at once, so that several can be on their way together. An empty session is the browser's own.
    pub(super) fn send(
        &self,
        session: &str,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<Value>> + use<> {
        // No two connections use the same id, since they may share a link.
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed) % i32::MAX as u64;
        let session = if session.is_empty() {
            &self.root
        } else {
            session
        };
        let mut message = json!({ "id": id, "method": method, "params": params });
        if !session.is_empty() {
            message["sessionId"] = session.into();
        }
        let (reply, replied) = oneshot::channel();
        match &*lock(&self.outgoing) {
            Ok(outgoing) => {
                lock(&self.waiters).insert(
                    id,
                    Waiter {
                        session: session.into(),
                        reply,
                    },
                );
                let _ = outgoing.send(message.to_string());
            }
            Err(error) => drop(reply.send(Err(error.clone()))),
        }
        async move {
            tokio::time::timeout(LONGEST_CALL, replied)
                .await
                .map_err(|_| BrowserError::Timeout)?
                .unwrap_or(Err(BrowserError::Stale))
        }
    }

    /// Sends a command whose reply does not matter.
    pub(super) fn tell(&self, session: &str, method: &str, params: Value) {
        drop(self.send(session, method, params));
    }

    /// Delivers a reply to whoever waits for it, or returns the event if it is one of those `wanted`.
    pub(super) fn receive(&self, text: &str, wanted: impl Fn(&str) -> bool) -> Option<Event> {
        let text = mend_surrogates(text);
        let message: Message = serde_json::from_str(&text).ok()?;
        let Some(id) = message.id else {
            let method = message.method.filter(|method| wanted(method))?;
            let params = serde_json::from_str(message.params?.get()).ok()?;
            return Some(Event {
                method,
                session: message.session_id.unwrap_or_default(),
                params,
            });
        };
        let outcome = match message
            .error
            .as_ref()
            .map(|error| error["message"].as_str().unwrap_or_default())
        {
            None => Ok(message.result.unwrap_or_default()),
            Some(why)
                if STALE
                    .iter()
                    .any(|sign| why.to_lowercase().contains(&sign.to_lowercase())) =>
            {
                Err(BrowserError::Stale)
            }
            Some(why) => Err(BrowserError::Refused(why.into())),
        };
        let _ = lock(&self.waiters).remove(&id)?.reply.send(outcome);
        None
    }

    /// Fails the commands of a session that will never answer them.
    pub(super) fn abandon(&self, session: &str) {
        lock(&self.waiters).retain(|_, waiter| waiter.session != session);
    }

    pub(super) fn is_open(&self) -> bool {
        lock(&self.outgoing).is_ok()
    }

    pub(super) fn resume(&self, outgoing: mpsc::UnboundedSender<String>) {
        *lock(&self.outgoing) = Ok(outgoing);
    }

    /// Fails every command, now and from now on.
    pub(super) fn end(&self, error: BrowserError) {
        *lock(&self.outgoing) = Err(error.clone());
        for (_, waiter) in lock(&self.waiters).drain() {
            let _ = waiter.reply.send(Err(error.clone()));
        }
    }
}
