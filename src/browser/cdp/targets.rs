//! Attaching to tabs and out-of-process frames as they appear.
//!
//! A new target waits for us, so that it is set up before any script of the page runs.

use futures_util::future::{FutureExt, try_join_all};
use serde_json::{Value, json};

use super::connection::{BROWSER_SESSION, Event};
use super::registry::Target;
use super::{Shared, WORLD_NAME};
use crate::browser::desktop::screen_for;
use crate::browser::json::text;
use crate::browser::{Result, Tab};
use crate::sys::lock;

/// A worker waits for us even if we do not ask for it, so we ask for it to let it go.
const CHILD_TARGETS: &[&str] = &["iframe", "worker", "worklet"];

impl Shared {
    /// Has the browser report its tabs, present and future, and their downloads.
    pub(super) async fn follow_targets(&self) -> Result<()> {
        self.follow_downloads();
        let send = |method, params| self.connection.send(BROWSER_SESSION, method, params);
        // On the browser itself it covers popups, frames and workers. In someone else's it would
        // pause their tabs too.
        if !self.settings.is_guest {
            send("Fetch.enable", self.fetch_params()).await?;
            self.judge_certificates(BROWSER_SESSION);
        }
        let discover = json!({ "discover": true, "filter": [{ "type": "page" }] });
        try_join_all([
            send("Target.setAutoAttach", auto_attach(&["page"])),
            send("Target.setDiscoverTargets", discover),
        ])
        .await?;
        Ok(())
    }

    pub(super) fn on_attached(&self, event: &Event) {
        let parent_session = &event.session;
        let session = text(&event.params["sessionId"]);
        let info = &event.params["targetInfo"];
        if info["type"] == "worker" && self.guards_writes() {
            return self.set_up_worker(session);
        }
        let Some(tab) = self.tab_of_new_target(parent_session, info) else {
            self.let_go(parent_session, session);
            return;
        };
        let id = text(&info["targetId"]);
        let is_tab = tab == id;
        self.set_up_target(session);
        if is_tab {
            self.set_up_tab(session);
        }
        let resumed = self
            .connection
            .send(session, "Runtime.runIfWaitingForDebugger", json!({}));
        let target = Target {
            id: id.into(),
            tab: tab.clone(),
            ready: resumed.map(drop).boxed().shared(),
            sites: Vec::new(),
        };

        let opener = info["openerId"].as_str();
        let mut registry = lock(&self.registry);
        registry.targets.insert(session.into(), target);
        let navigating = if is_tab && opener.is_some() {
            std::mem::take(&mut registry.popup_navigates)
        } else {
            false
        };
        drop(registry);
        self.state.write(|state| {
            if state.tab(&tab).is_none() {
                state.tabs.push(Tab {
                    id: tab,
                    opener: opener.map(String::from),
                    url: text(&info["url"]).into(),
                    navigating,
                    ..Tab::default()
                });
            }
        });
    }

    /// The tab that a target is or belongs to. None if we have no use for it.
    fn tab_of_new_target(&self, parent_session: &str, info: &Value) -> Option<String> {
        let mut registry = lock(&self.registry);
        match text(&info["type"]) {
            "page" => {
                registry.adopt_if_ours(info);
                let is_new = registry.is_new_tab(info, self.settings.is_guest);
                is_new.then(|| text(&info["targetId"]).into())
            }
            "iframe" => Some(registry.targets.get(parent_session)?.tab.clone()),
            _ => None,
        }
    }

    /// Lets a waiting target run on without us.
    fn let_go(&self, parent_session: &str, session: &str) {
        let connection = &self.connection;
        connection.send_and_forget(session, "Runtime.runIfWaitingForDebugger", json!({}));
        let params = json!({ "sessionId": session });
        connection.send_and_forget(parent_session, "Target.detachFromTarget", params);
    }

    /// We stay with a worker only to guard its writes.
    fn set_up_worker(&self, session: &str) {
        let send = |method, params| self.connection.send_and_forget(session, method, params);
        self.guard_worker(session);
        send("Target.setAutoAttach", auto_attach(CHILD_TARGETS));
        send("Runtime.runIfWaitingForDebugger", json!({}));
    }

    fn set_up_target(&self, session: &str) {
        let send = |method, params| self.connection.send_and_forget(session, method, params);
        let scripts = &self.settings.scripts;
        send("Page.enable", json!({}));
        send("Runtime.enable", json!({}));
        if self.guards_writes() {
            self.guard_document(session);
        }
        send(
            "Page.addScriptToEvaluateOnNewDocument",
            json!({ "source": scripts.probe, "worldName": WORLD_NAME, "runImmediately": true }),
        );
        send(
            "Page.addScriptToEvaluateOnNewDocument",
            json!({ "source": scripts.tracker, "runImmediately": true }),
        );
        send(
            "Network.enable",
            json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 0 }),
        );
        if self.guards_writes() {
            // A service worker may be older than this run, and serve other tabs too.
            send("Network.setBypassServiceWorker", json!({ "bypass": true }));
        }
        send("Target.setAutoAttach", auto_attach(CHILD_TARGETS));
        let options = &self.settings.options;
        if options.user_agent.is_some() || options.locale.is_some() {
            let agent = options.user_agent.as_deref().unwrap_or_default();
            let locale = options.locale.as_deref().unwrap_or_default();
            send(
                "Emulation.setUserAgentOverride",
                json!({ "userAgent": agent, "acceptLanguage": locale }),
            );
            send("Emulation.setLocaleOverride", json!({ "locale": locale }));
        }
        if self.settings.is_guest {
            send("Fetch.enable", self.fetch_params());
            self.judge_certificates(session);
        }
    }

    fn set_up_tab(&self, session: &str) {
        let send = |method, params| self.connection.send_and_forget(session, method, params);
        // A prerendered page would run unjudged, in a target of its own.
        send("Page.setPrerenderingAllowed", json!({ "isAllowed": false }));
        let metrics = device_metrics(self.settings.options.viewport);
        send("Emulation.setDeviceMetricsOverride", metrics);
        send(
            "Emulation.setFocusEmulationEnabled",
            json!({ "enabled": true }),
        );
    }

    pub(super) fn on_detached(&self, event: &Event) {
        let session = text(&event.params["sessionId"]);
        let mut registry = lock(&self.registry);
        let Some(target) = registry.targets.remove(session) else {
            return;
        };
        // The frames of a closed tab are not reported one by one.
        let mut ended: Vec<_> = registry
            .targets
            .extract_if(|_, other| other.tab == target.id)
            .map(|(session, _)| session)
            .collect();
        ended.push(session.into());
        registry
            .worlds
            .retain(|_, world| !ended.contains(&world.session));
        drop(registry);
        self.state.remove_tab(&target.id);
        for session in &ended {
            self.connection.abandon(session);
        }
    }
}

fn auto_attach(target_types: &[&str]) -> Value {
    let filter: Vec<_> = target_types
        .iter()
        .map(|kind| json!({ "type": kind }))
        .collect();
    json!({
        "autoAttach": true,
        "waitForDebuggerOnStart": true,
        "flatten": true,
        "filter": filter,
    })
}

pub(super) fn device_metrics((width, height): (u32, u32)) -> Value {
    let (screen_width, screen_height) = screen_for((width, height));
    json!({
        "width": width,
        "height": height,
        "screenWidth": screen_width,
        "screenHeight": screen_height,
        "deviceScaleFactor": 1,
        "mobile": false,
    })
}
