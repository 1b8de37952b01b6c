//! Follows CDP's events: sets up each new tab and frame, and keeps the board and the table of worlds current.

use std::collections::{HashMap, HashSet};

use futures_util::future;
use futures_util::future::{BoxFuture, FutureExt};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::connection::Event;
use super::{Shared, WORLD};
use crate::browser::{Dialog, DialogKind, Download, DownloadState, Tab};
use crate::sys::lock;

/// A tab, or a frame that runs in a process of its own.
pub(super) struct Target {
    pub id: String,
    pub tab: String,
    /// Ends when its set-up has been answered. A navigation that overtakes the set-up crashes the tab.
    pub ready: future::Shared<BoxFuture<'static, ()>>,
}

/// A frame's isolated world.
#[derive(Clone)]
pub(super) struct World {
    pub session: String,
    pub id: i64,
    pub unique_id: String,
}

#[derive(Default)]
pub(super) struct Registry {
    /// By session.
    pub targets: HashMap<String, Target>,
    /// By frame.
    pub worlds: HashMap<String, World>,
    /// Whether the window that a page last opened has somewhere to go.
    popup_navigates: bool,
    /// In someone else's browser, the tabs that we or our pages opened.
    pub ours: HashSet<String>,
    /// Our own cookies and storage in someone else's browser, if we need them.
    pub context: Option<String>,
    /// Requests whose challenge has been answered.
    pub challenged: HashSet<String>,
}

impl Registry {
    pub(super) fn forget_sessions(&mut self) {
        self.targets.clear();
        self.worlds.clear();
    }

    /// Whether a tab that was attached to is one to work in, and is not attached already.
    fn claims(&mut self, info: &Value, guest: bool) -> bool {
        let id = text(&info["targetId"]);
        if self.ours.contains(text(&info["openerId"]))
            || self
                .context
                .as_ref()
                .is_some_and(|context| info["browserContextId"] == **context)
        {
            self.ours.insert(id.into());
        }
        info["subtype"].is_null()
            && (!guest || self.ours.contains(id))
            && !self.targets.values().any(|target| target.id == id)
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Spares parsing the bulky events that nothing reads.
pub(super) fn wanted(method: &str, console: bool) -> bool {
    let unread = [
        "ExtraInfo",
        "dataReceived",
        "responseReceived",
        "consoleAPICalled",
        "exceptionThrown",
    ];
    !unread[..if console { 3 } else { 5 }]
        .iter()
        .any(|end| method.ends_with(end))
}

/// A value of the page's, as its console shows it.
pub(super) fn remote_text(object: &Value) -> String {
    let preview = object["preview"]["properties"]
        .as_array()
        .filter(|_| object["subtype"] != "error");
    match (object.get("value"), preview) {
        (Some(value), _) => value
            .as_str()
            .map_or_else(|| value.to_string(), String::from),
        (_, Some(fields)) => format!(
            "{{{}}}",
            fields
                .iter()
                .map(|field| format!("{}: {}", text(&field["name"]), text(&field["value"])))
                .collect::<Vec<_>>()
                .join(", ")
        ),
        _ => object["description"]
            .as_str()
            .unwrap_or(text(&object["type"]))
            .into(),
    }
}

pub(super) fn metrics((width, height): (u32, u32)) -> Value {
    json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false })
}

impl Shared {
    pub(super) fn handle(&self, event: &Event) {
        let params = &event.params;
        match event.method.as_str() {
            "Target.attachedToTarget" => self.attached(&event.session, params),
            "Target.detachedFromTarget" => self.detached(text(&params["sessionId"])),
            "Target.targetInfoChanged" => {
                let info = &params["targetInfo"];
                self.shared_state.write_tab(text(&info["targetId"]), |tab| {
                    tab.title = text(&info["title"]).into()
                });
            }
            "Runtime.executionContextCreated"
            | "Runtime.executionContextDestroyed"
            | "Runtime.executionContextsCleared" => self.world_changed(event),
            "Browser.downloadWillBegin" | "Browser.downloadProgress" => {
                self.download_changed(event)
            }
            "Runtime.consoleAPICalled" => self.shared_state.log(
                text(&params["type"]),
                &params["args"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(remote_text)
                    .collect::<Vec<_>>()
                    .join(" "),
            ),
            "Runtime.exceptionThrown" => self.shared_state.log(
                "error",
                &remote_text(&params["exceptionDetails"]["exception"]),
            ),
            "Page.windowOpen" => {
                lock(&self.registry).popup_navigates = text(&params["url"]).starts_with("http")
            }
            _ => {
                let known = lock(&self.registry)
                    .targets
                    .get(&event.session)
                    .map(|target| (target.tab.clone(), target.id == target.tab));
                if let Some((tab, top)) = known {
                    self.shared_state
                        .write_tab(&tab, |tab| tab_changed(tab, top, event));
                }
                if event.method == "Inspector.targetCrashed" {
                    self.connection.abandon(&event.session);
                }
            }
        }
    }

    fn attached(&self, parent: &str, params: &Value) {
        let session = text(&params["sessionId"]);
        let info = &params["targetInfo"];
        let id = text(&info["targetId"]);
        let opener = info["openerId"].as_str();
        let tell = |method, params| self.connection.tell(session, method, params);
        let tab = match text(&info["type"]) {
            "page" if lock(&self.registry).claims(info, self.settings.guest) => Some(id.to_owned()),
            "iframe" => lock(&self.registry)
                .targets
                .get(parent)
                .map(|target| target.tab.clone()),
            _ => None,
        };
        let Some(tab) = tab else {
            tell("Runtime.runIfWaitingForDebugger", json!({}));
            return self.connection.tell(
                parent,
                "Target.detachFromTarget",
                json!({ "sessionId": session }),
            );
        };

        let scripts = &self.settings.scripts;
        tell("Page.enable", json!({}));
        tell("Runtime.enable", json!({}));
        tell(
            "Page.addScriptToEvaluateOnNewDocument",
            json!({ "source": scripts.probe, "worldName": WORLD, "runImmediately": true }),
        );
        tell(
            "Page.addScriptToEvaluateOnNewDocument",
            json!({ "source": scripts.tracker, "runImmediately": true }),
        );
        tell(
            "Network.enable",
            json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 0 }),
        );
        tell("Target.setAutoAttach", super::auto_attach("iframe"));
        let options = &self.settings.options;
        if options.user_agent.is_some() || options.locale.is_some() {
            let agent = options.user_agent.as_deref().unwrap_or_default();
            let locale = options.locale.as_deref().unwrap_or_default();
            tell(
                "Emulation.setUserAgentOverride",
                json!({ "userAgent": agent, "acceptLanguage": locale }),
            );
            tell("Emulation.setLocaleOverride", json!({ "locale": locale }));
        }
        if let Some(interception) = self.interception().filter(|_| self.settings.guest) {
            tell("Fetch.enable", interception);
        }
        if tab == id {
            tell(
                "Emulation.setDeviceMetricsOverride",
                metrics(options.viewport),
            );
            tell(
                "Emulation.setFocusEmulationEnabled",
                json!({ "enabled": true }),
            );
        }
        let ready = self
            .connection
            .send(session, "Runtime.runIfWaitingForDebugger", json!({}))
            .map(drop)
            .boxed()
            .shared();

        let mut registry = lock(&self.registry);
        registry.targets.insert(
            session.into(),
            Target {
                id: id.into(),
                tab: tab.clone(),
                ready,
            },
        );
        let navigating =
            tab == id && opener.is_some() && std::mem::take(&mut registry.popup_navigates);
        drop(registry);
        self.shared_state.write(|state| {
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

    fn detached(&self, session: &str) {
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
        self.shared_state
            .write(|state| state.tabs.retain(|tab| tab.id != target.id));
        ended
            .iter()
            .for_each(|session| self.connection.abandon(session));
    }

    fn world_changed(
        &self,
        Event {
            method,
            session,
            params,
        }: &Event,
    ) {
        let worlds = &mut lock(&self.registry).worlds;
        let context = &params["context"];
        match method.as_str() {
            "Runtime.executionContextCreated" if context["name"] == WORLD => {
                let world = World {
                    session: session.clone(),
                    id: context["id"].as_i64().unwrap_or_default(),
                    unique_id: text(&context["uniqueId"]).into(),
                };
                worlds.insert(text(&context["auxData"]["frameId"]).into(), world);
                self.new_world.notify_waiters();
            }
            "Runtime.executionContextDestroyed" => worlds
                .retain(|_, world| world.unique_id != text(&params["executionContextUniqueId"])),
            "Runtime.executionContextsCleared" => {
                worlds.retain(|_, world| world.session != *session)
            }
            _ => {}
        }
    }

    /// The user's own browser keeps its download, so we take a copy.
    fn staged(&self, id: &str, saved_as: Option<&str>) -> DownloadState {
        let staged = self.settings.downloads.join(id);
        let copy = |saved| {
            std::fs::create_dir_all(&self.settings.downloads)
                .and_then(|()| std::fs::copy(saved, &staged))
                .is_ok()
        };
        if self.settings.local && (staged.exists() || saved_as.is_some_and(copy)) {
            return DownloadState::Finished(staged);
        }
        DownloadState::Failed("it stays on the browser's machine, as CDP cannot carry it; use a local Chromium or --webdriver-url".into())
    }

    fn download_changed(&self, Event { method, params, .. }: &Event) {
        let id = text(&params["guid"]);
        let frame = text(&params["frameId"]);
        let ours = {
            let registry = lock(&self.registry);
            !self.settings.guest
                || registry.ours.contains(frame)
                || registry.worlds.contains_key(frame)
        };
        self.shared_state.write(|state| {
            if method == "Browser.downloadWillBegin" && ours {
                state.downloads.push(Download {
                    id: id.into(),
                    name: text(&params["suggestedFilename"]).into(),
                    state: DownloadState::Running,
                });
                state
                    .tabs
                    .iter_mut()
                    .filter(|tab| tab.id == params["frameId"])
                    .for_each(|tab| tab.navigating = false);
            } else if let Some(download) = state
                .downloads
                .iter_mut()
                .find(|download| download.id == id)
            {
                download.state = match text(&params["state"]) {
                    "completed" => self.staged(id, params["filePath"].as_str()),
                    "canceled" => DownloadState::Failed("it was broken off".into()),
                    _ => DownloadState::Running,
                };
            }
        });
    }
}

/// `top` says that the event came from the tab's own process, not from a frame's.
fn tab_changed(tab: &mut Tab, top: bool, Event { method, params, .. }: &Event) {
    let own = params["frameId"] == tab.id;
    match method.as_str() {
        "Page.frameRequestedNavigation" if own && params["disposition"] == "currentTab" => {
            tab.navigating = text(&params["url"]).starts_with("http")
        }
        "Page.frameStartedNavigating"
            if own
                && !text(&params["navigationType"])
                    .to_lowercase()
                    .contains("samedocument") =>
        {
            tab.navigating = true;
            tab.load_error = None;
        }
        "Page.frameNavigated" if params["frame"]["id"] == tab.id => {
            let frame = &params["frame"];
            tab.url = match frame["unreachableUrl"].as_str() {
                Some(url) => url.into(),
                None => {
                    tab.load_error = None;
                    format!("{}{}", text(&frame["url"]), text(&frame["urlFragment"]))
                }
            };
            tab.navigating = false;
            tab.crashed = false;
            tab.unseen = true;
            tab.loads.clear();
        }
        "Page.navigatedWithinDocument" if own => {
            (tab.url, tab.navigating) = (text(&params["url"]).into(), false)
        }
        "Page.frameStoppedLoading" if own => tab.navigating = false,
        "Network.requestWillBeSent"
            if matches!(text(&params["type"]), "Script" | "Stylesheet" | "Document") =>
        {
            // A frame's document is over once it commits, perhaps in another process, so it is kept by frame.
            let key = if params["type"] == "Document" {
                &params["frameId"]
            } else {
                &params["requestId"]
            };
            if *key != tab.id && (top || params["type"] == "Document") {
                tab.loads.insert(text(key).into(), Instant::now());
            }
        }
        "Page.frameNavigated" => drop(tab.loads.remove(text(&params["frame"]["id"]))),
        "Page.frameStoppedLoading" | "Page.frameDetached" => {
            tab.loads.remove(text(&params["frameId"]));
        }
        "Network.loadingFinished" => drop(tab.loads.remove(text(&params["requestId"]))),
        "Network.loadingFailed" => {
            tab.loads.remove(text(&params["requestId"]));
            if top && tab.navigating && params["type"] == "Document" {
                match text(&params["errorText"]) {
                    // The answer was a download or had no content, or another navigation took over.
                    "net::ERR_ABORTED" => {}
                    why => tab.load_error = Some(why.into()),
                }
            }
        }
        "Page.javascriptDialogOpening" => {
            let message = text(&params["message"]).into();
            let default_text = text(&params["defaultPrompt"]).into();
            tab.dialog = Some(Dialog {
                kind: DialogKind::named(text(&params["type"])),
                message,
                default_text,
            });
        }
        "Page.javascriptDialogClosed" => tab.dialog = None,
        "Inspector.targetCrashed" if top => tab.crashed = true,
        _ => {}
    }
}
