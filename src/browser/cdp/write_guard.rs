//! The browser's half of the guard on writes: `write_guard.js` in each document and worker, and
//! what it asks.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::Shared;
use super::connection::Event;
use crate::browser::json::text;
use crate::sys::lock;
use crate::types::intercept::{Outgoing, Purpose, Verdict};
use crate::types::notice::Notice;

const BINDING: &str = "__browseUrlTell";

/// What the script says.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Told {
    Cause {
        url: String,
        by_action: bool,
    },
    Message {
        number: u64,
        url: String,
        text: String,
    },
}

impl Shared {
    pub(super) fn guards_writes(&self) -> bool {
        self.settings.interceptor.intercept_options().writes
    }

    fn guard_script(&self) -> String {
        let token = &self.settings.guard_token;
        format!("({})({token:?})", include_str!("write_guard.js"))
    }

    /// For a tab or a frame, before its other scripts are added.
    pub(super) fn guard_document(&self, session: &str) {
        let send = |method, params| self.connection.send_and_forget(session, method, params);
        send("Runtime.addBinding", json!({ "name": BINDING }));
        let script = json!({ "source": self.guard_script(), "runImmediately": true });
        send("Page.addScriptToEvaluateOnNewDocument", script);
    }

    /// For a worker that waits for us. Its requests are paused with those of its page.
    pub(super) fn guard_worker(&self, session: &str) {
        let send = |method, params| self.connection.send_and_forget(session, method, params);
        send("Runtime.enable", json!({}));
        send("Runtime.addBinding", json!({ "name": BINDING }));
        // Its globals are not all there until its first script is about to run.
        send("Debugger.enable", json!({}));
        send(
            "Debugger.setInstrumentationBreakpoint",
            json!({ "instrumentation": "beforeScriptExecution" }),
        );
    }

    pub(super) fn on_worker_paused(&self, session: &str) {
        let send = |method, params| self.connection.send_and_forget(session, method, params);
        send(
            "Runtime.evaluate",
            json!({ "expression": self.guard_script() }),
        );
        send("Debugger.disable", json!({}));
    }

    pub(super) fn on_guard_call(self: &Arc<Self>, event: Event) {
        match serde_json::from_str(text(&event.params["payload"])) {
            Ok(Told::Cause { url, by_action }) => {
                self.settings.interceptor.note_cause(&url, by_action)
            }
            Ok(Told::Message { number, url, text }) => {
                let message = Outgoing {
                    method: "SEND".into(),
                    url,
                    body: Some(text),
                    content_type: String::new(),
                    purpose: Purpose::Other,
                };
                tokio::spawn(self.clone().judge_message(message, number, event));
            }
            Err(_) => {}
        }
    }

    async fn judge_message(self: Arc<Self>, message: Outgoing, number: u64, call: Event) {
        let verdict = self.settings.interceptor.judge_request(&message).await;
        let is_allowed = verdict == Verdict::Send;
        if let Verdict::Drop(Some(denial)) = verdict {
            self.state.add_notice(Notice::NotSent(denial));
        }
        let token = &self.settings.guard_token;
        let params = json!({
            "expression": format!("__browseUrlAnswer({token:?}, {number}, {is_allowed})"),
            "contextId": call.params["executionContextId"],
        });
        self.connection
            .send_and_forget(&call.session, "Runtime.evaluate", params);
    }

    /// For the end. A browser that we leave would send what is paused, and a page that is closed
    /// may send more.
    pub(super) fn stop_writes(&self) {
        if !self.guards_writes() {
            return;
        }
        let mut registry = lock(&self.registry);
        for (id, session) in registry.paused_requests.drain() {
            let params = json!({ "requestId": id, "errorReason": "Aborted" });
            self.connection
                .send_and_forget(&session, "Fetch.failRequest", params);
        }
        for session in registry.targets.keys() {
            let params = json!({ "value": true });
            self.connection.send_and_forget(
                session,
                "Emulation.setScriptExecutionDisabled",
                params,
            );
        }
    }
}
