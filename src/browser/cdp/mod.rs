//! Chromium over the DevTools protocol.

mod attach;
mod connection;
mod cookies;
mod events;
mod host;
mod input;
mod intercept;
mod launch;
mod link;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
pub(super) use attach::attach;
use futures_util::future::{join_all, try_join_all};
pub(crate) use host::Host;
pub(super) use launch::{arguments, launch};
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};
use url::Url;

use self::connection::{Connection, Link};
use self::events::{Registry, World};
use super::lease::Lease;
use super::{
    Browser, BrowserError, BrowserOptions, CALL_PROBE, Cookie, Frame, Input, Launch, Result,
    Scripts, SharedBrowserState, Whole, decoded,
};
use crate::sys::lock;
use crate::sys::os::{Process, Scratch};
use crate::types::intercept::RequestInterceptor;

const WORLD: &str = "browse-url";
/// A new document announces its world within moments. One that has not by now needs it made.
const WORLD_WAIT: Duration = Duration::from_millis(150);

struct Settings {
    scripts: Scripts,
    options: BrowserOptions,
    interceptor: Arc<dyn RequestInterceptor>,
    /// Where the browser puts downloads, each under its id.
    downloads: PathBuf,
    /// The browser is someone else's, and only the tabs that we open are ours.
    guest: bool,
    /// The browser sees this machine's files.
    local: bool,
    /// Our session with the browser, if it is shared.
    root: String,
}

impl Settings {
    fn new(launch: &Launch, scratch: &Path) -> Self {
        let scripts = launch.scripts.clone();
        let options = launch.options.clone();
        let interceptor = launch.interceptor.clone();
        Self {
            scripts,
            options,
            interceptor,
            downloads: scratch.join("downloads"),
            guest: false,
            local: true,
            root: String::new(),
        }
    }
}

/// What the commands and the task that reads events both use.
struct Shared {
    connection: Connection,
    /// False while the connection is being made again.
    linked: watch::Sender<bool>,
    shared_state: SharedBrowserState,
    registry: Mutex<Registry>,
    new_world: Notify,
    settings: Settings,
}

/// What has to be ended or given back.
struct Holding {
    process: Option<Process>,
    lease: Option<Lease>,
    scratch: Scratch,
    _seat: Option<host::Seat>,
}

pub(super) struct Cdp {
    shared: Arc<Shared>,
    devices: Mutex<input::Devices>,
    holding: Mutex<Option<Holding>>,
}

fn auto_attach(kind: &str) -> Value {
    json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{ "type": kind }] })
}

impl Drop for Cdp {
    fn drop(&mut self) {
        self.leave();
        self.shared.connection.end(BrowserError::Stale);
    }
}

impl Cdp {
    fn new(
        Link { outgoing, incoming }: Link,
        settings: Settings,
        dialer: Option<attach::Dialer>,
    ) -> Self {
        let connection = Connection::new(outgoing, settings.root.clone());
        let linked = watch::Sender::new(true);
        let shared = Arc::new(Shared {
            connection,
            linked,
            shared_state: SharedBrowserState::default(),
            registry: Mutex::default(),
            new_world: Notify::new(),
            settings,
        });
        shared
            .shared_state
            .hear_console(shared.settings.options.session);
        tokio::spawn(shared.clone().read(incoming, dialer));
        Self {
            shared,
            devices: Mutex::default(),
            holding: Mutex::default(),
        }
    }

    /// Closes our tabs and our context in someone else's browser, and returns the replies to come.
    fn leave(&self) -> Vec<impl Future<Output = Result<Value>> + use<>> {
        let (tabs, context) = {
            let mut registry = lock(&self.shared.registry);
            (std::mem::take(&mut registry.ours), registry.context.take())
        };
        let tabs = tabs
            .into_iter()
            .filter(|_| self.shared.settings.guest)
            .map(|id| self.send("", "Target.closeTarget", json!({ "targetId": id })));
        tabs.chain(context.map(|id| {
            self.send(
                "",
                "Target.disposeBrowserContext",
                json!({ "browserContextId": id }),
            )
        }))
        .collect()
    }

    fn send(
        &self,
        session: &str,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<Value>> + use<> {
        self.shared.connection.send(session, method, params)
    }

    /// Sends a command that is about our own cookies and tabs, which someone else's browser keeps apart.
    async fn in_context(&self, method: &str, mut params: Value) -> Result<Value> {
        self.linked().await;
        if let Some(context) = lock(&self.shared.registry).context.clone() {
            params["browserContextId"] = context.into();
        }
        self.send("", method, params).await
    }

    async fn linked(&self) {
        let _ = self
            .shared
            .linked
            .subscribe()
            .wait_for(|linked| *linked)
            .await;
    }

    /// The session of a tab, or of a frame in a process of its own.
    async fn session(&self, target: &str) -> Result<String> {
        self.linked().await;
        let registry = lock(&self.shared.registry);
        registry
            .targets
            .iter()
            .find(|(_, known)| known.id == target)
            .map(|(session, _)| session.clone())
            .ok_or(BrowserError::Stale)
    }

    async fn to_tab(&self, tab: &str, method: &str, params: Value) -> Result<Value> {
        self.send(&self.session(tab).await?, method, params).await
    }

    async fn world(&self, frame: &Frame) -> Result<World> {
        self.linked().await;
        let known = || lock(&self.shared.registry).worlds.get(&frame.id).cloned();
        let announced = async {
            loop {
                let change = self.shared.new_world.notified();
                match known() {
                    Some(world) => return world,
                    None => change.await,
                }
            }
        };
        if let Ok(world) = tokio::time::timeout(WORLD_WAIT, announced).await {
            return Ok(world);
        }
        // The frame belongs to one of the tab's sessions, and the others refuse.
        let sessions: Vec<_> = lock(&self.shared.registry)
            .targets
            .iter()
            .filter(|(_, target)| target.tab == frame.tab)
            .map(|(session, _)| session.clone())
            .collect();
        let requests: Vec<_> = sessions
            .iter()
            .map(|session| {
                Box::pin(self.send(
                    session,
                    "Page.createIsolatedWorld",
                    json!({ "frameId": frame.id, "worldName": WORLD }),
                ))
            })
            .collect();
        if !requests.is_empty() {
            futures_util::future::select_ok(requests).await?;
        }
        known().ok_or(BrowserError::Stale)
    }

    /// Calls a function in the world. `more` adds to the command's parameters.
    async fn run(
        &self,
        world: &World,
        function: &str,
        arguments: Value,
        more: (&str, Value),
    ) -> Result<Value> {
        let params = json!({ "functionDeclaration": function, "arguments": arguments, "uniqueContextId": world.unique_id, "awaitPromise": true, more.0: more.1 });
        let mut reply = self
            .send(&world.session, "Runtime.callFunctionOn", params)
            .await?;
        match reply["exceptionDetails"]["exception"]["description"].as_str() {
            Some(thrown) => Err(BrowserError::Refused(format!(
                "the page script failed: {thrown}"
            ))),
            None => Ok(reply["result"].take()),
        }
    }

    /// Describes the elements that `function` returns, each with its `backendNodeId`, `frameId` and `shadowRoot`.
    async fn nodes(&self, world: &World, function: &str, arguments: Value) -> Result<Vec<Value>> {
        let deep = json!({ "serialization": "deep", "maxDepth": 1, "additionalParameters": { "maxNodeDepth": 0, "includeShadowTree": "all" } });
        let mut list = self
            .run(world, function, arguments, ("serializationOptions", deep))
            .await?;
        self.shared.connection.tell(
            &world.session,
            "Runtime.releaseObject",
            json!({ "objectId": list["objectId"] }),
        );
        let nodes = list["deepSerializedValue"]["value"]
            .as_array_mut()
            .into_iter()
            .flatten();
        Ok(nodes.map(|node| node["value"].take()).collect())
    }

    async fn node(&self, world: &World, element: u64) -> Result<Value> {
        let nodes = self
            .nodes(
                world,
                "id => [__browseUrl.elementOf(id)]",
                json!([{ "value": element }]),
            )
            .await?;
        nodes
            .into_iter()
            .find(Value::is_object)
            .ok_or(BrowserError::Stale)
    }
}

#[async_trait]
impl Browser for Cdp {
    fn shared_state(&self) -> &SharedBrowserState {
        &self.shared.shared_state
    }

    async fn navigate(&self, tab: &str, url: &Url) -> Result<()> {
        self.linked().await;
        let ready = lock(&self.shared.registry)
            .targets
            .values()
            .find(|target| target.id == tab)
            .map(|target| target.ready.clone());
        ready.ok_or(BrowserError::Stale)?.await;
        let reply = self
            .to_tab(
                tab,
                "Page.navigate",
                json!({ "url": url, "transitionType": "typed" }),
            )
            .await?;
        if let Some(why) = reply["errorText"]
            .as_str()
            .filter(|why| !why.ends_with("ERR_ABORTED"))
        {
            self.shared_state()
                .write_tab(tab, |tab| tab.load_error = Some(why.into()));
        }
        Ok(())
    }

    async fn traverse(&self, tab: &str, delta: i64) -> Result<bool> {
        let history = self
            .to_tab(tab, "Page.getNavigationHistory", json!({}))
            .await?;
        let index = usize::try_from(history["currentIndex"].as_i64().unwrap_or_default() + delta)
            .unwrap_or(usize::MAX);
        let entry = &history["entries"][index];
        // The blank page that a tab starts on is no place to go back to.
        if entry.is_null() || (index == 0 && entry["url"] == "about:blank") {
            return Ok(false);
        }
        self.to_tab(
            tab,
            "Page.navigateToHistoryEntry",
            json!({ "entryId": entry["id"] }),
        )
        .await
        .map(|_| true)
    }

    async fn reload(&self, tab: &str) -> Result<()> {
        self.to_tab(tab, "Page.reload", json!({})).await.map(drop)
    }

    async fn stop_loading(&self, tab: &str) -> Result<()> {
        self.to_tab(tab, "Page.stopLoading", json!({}))
            .await
            .map(drop)
    }

    async fn call(&self, frame: &Frame, method: &str, request: &str) -> Result<String> {
        let world = self.world(frame).await?;
        let call = || {
            self.run(
                &world,
                CALL_PROBE,
                json!([{ "value": method }, { "value": request }]),
                ("returnByValue", true.into()),
            )
        };
        let mut result = call().await?;
        if result["value"].is_null() {
            let install = json!({ "expression": self.shared.settings.scripts.probe, "uniqueContextId": world.unique_id });
            self.send(&world.session, "Runtime.evaluate", install)
                .await?;
            result = call().await?;
        }
        serde_json::from_value(result["value"].take()).map_err(|_| BrowserError::Stale)
    }

    async fn child_frame(&self, frame: &Frame, element: u64) -> Result<Option<Frame>> {
        let node = self.node(&self.world(frame).await?, element).await?;
        Ok(node["frameId"].as_str().map(|id| Frame {
            tab: frame.tab.clone(),
            id: id.into(),
        }))
    }

    async fn reveal_roots(&self, frame: &Frame) -> Result<bool> {
        let world = &self.world(frame).await?;
        let hosts = self
            .nodes(world, "() => __browseUrl.takeSuspects()", json!([]))
            .await?;
        let roots = hosts
            .iter()
            .map(|host| &host["shadowRoot"]["value"])
            .filter(|root| root["mode"] == "closed");
        let adopted = try_join_all(roots.map(|root| async move {
            let resolve =
                json!({ "backendNodeId": root["backendNodeId"], "executionContextId": world.id });
            let root = self
                .send(&world.session, "DOM.resolveNode", resolve)
                .await?;
            let argument = json!([{ "objectId": root["object"]["objectId"] }]);
            self.run(
                world,
                "root => __browseUrl.adoptRoot(root)",
                argument,
                ("returnByValue", true.into()),
            )
            .await
        }));
        Ok(!adopted.await?.is_empty())
    }

    async fn set_files(&self, frame: &Frame, element: u64, files: &[PathBuf]) -> Result<bool> {
        if !self.shared.settings.local {
            return Ok(false);
        }
        let world = self.world(frame).await?;
        let node = self.node(&world, element).await?;
        self.send(
            &world.session,
            "DOM.setFileInputFiles",
            json!({ "backendNodeId": node["backendNodeId"], "files": files }),
        )
        .await
        .map(|_| true)
    }

    async fn input(&self, focus: &Frame, events: &[Input]) -> Result<()> {
        let session = self.session(&focus.tab).await?;
        // Text reaches the page by another route than keys, and would overtake them; the rest is sent together.
        for run in
            events.chunk_by(|a, b| !matches!(a, Input::Text(_)) && !matches!(b, Input::Text(_)))
        {
            let commands: Vec<_> = run
                .iter()
                .map(|event| lock(&self.devices).command(event))
                .collect();
            try_join_all(
                commands
                    .into_iter()
                    .map(|(method, params)| self.send(&session, method, params)),
            )
            .await?;
        }
        Ok(())
    }

    async fn screenshot(&self, tab: &str) -> Result<Vec<u8>> {
        let reply = self
            .to_tab(
                tab,
                "Page.captureScreenshot",
                json!({ "format": "jpeg", "quality": 85, "optimizeForSpeed": true }),
            )
            .await?;
        decoded(&reply["data"])
    }

    async fn whole_page(&self, tab: &str, form: Whole) -> Result<Vec<u8>> {
        let (method, params) = match form {
            Whole::Picture(width, height) => {
                let clip = json!({ "x": 0, "y": 0, "width": width, "height": height, "scale": 1 });
                (
                    "Page.captureScreenshot",
                    json!({ "captureBeyondViewport": true, "clip": clip }),
                )
            }
            Whole::Pdf => (
                "Page.printToPDF",
                json!({ "printBackground": true, "preferCSSPageSize": true }),
            ),
        };
        decoded(&self.to_tab(tab, method, params).await?["data"])
    }

    async fn evaluate(&self, tab: &str, expression: &str) -> Result<String> {
        let params = json!({ "expression": expression, "awaitPromise": true, "returnByValue": true, "userGesture": true });
        let reply = self.to_tab(tab, "Runtime.evaluate", params).await?;
        reply["result"]["value"]
            .as_str()
            .filter(|_| reply["exceptionDetails"].is_null())
            .map(String::from)
            .ok_or_else(|| {
                BrowserError::Refused(format!(
                    "the script threw {}",
                    events::remote_text(&reply["exceptionDetails"]["exception"])
                        .lines()
                        .next()
                        .unwrap_or_default()
                ))
            })
    }

    async fn resize(&self, tab: &str, size: (u32, u32)) -> Result<()> {
        self.to_tab(
            tab,
            "Emulation.setDeviceMetricsOverride",
            events::metrics(size),
        )
        .await
        .map(drop)
    }

    async fn answer_dialog(&self, tab: &str, accept: bool, text: Option<&str>) -> Result<()> {
        self.to_tab(
            tab,
            "Page.handleJavaScriptDialog",
            json!({ "accept": accept, "promptText": text.unwrap_or_default() }),
        )
        .await
        .map(drop)
    }

    async fn open_tab(&self) -> Result<String> {
        let reply = self
            .in_context("Target.createTarget", json!({ "url": "about:blank" }))
            .await?;
        let id = reply["targetId"].as_str().unwrap_or_default();
        // Until its id was known, it passed for one of the user's.
        if self.shared.settings.guest {
            lock(&self.shared.registry).ours.insert(id.into());
            self.send(
                "",
                "Target.attachToTarget",
                json!({ "targetId": id, "flatten": true }),
            )
            .await?;
        }
        Ok(self
            .shared_state()
            .until(|state| state.tab(id).map(|tab| tab.id.clone()))
            .await)
    }

    async fn show_tab(&self, tab: &str) -> Result<()> {
        self.send("", "Target.activateTarget", json!({ "targetId": tab }))
            .await
            .map(drop)
    }

    async fn close_tab(&self, tab: &str) -> Result<()> {
        self.send("", "Target.closeTarget", json!({ "targetId": tab }))
            .await?;
        self.shared_state()
            .write(|state| state.tabs.retain(|open| open.id != tab));
        Ok(())
    }

    async fn cookies(&self) -> Result<Vec<Cookie>> {
        let reply = self.in_context("Storage.getCookies", json!({})).await?;
        Ok(reply["cookies"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(cookies::cookie_from)
            .collect())
    }

    async fn set_cookies(&self, cookies: &[Cookie]) -> Result<()> {
        join_all(cookies.iter().map(|cookie| {
            self.in_context(
                "Storage.setCookies",
                json!({ "cookies": [cookies::cookie_to(cookie)] }),
            )
        }))
        .await;
        Ok(())
    }

    async fn close(&self) {
        let Some(Holding {
            process,
            lease,
            scratch,
            _seat,
        }) = lock(&self.holding).take()
        else {
            return;
        };
        let _ = tokio::time::timeout(Duration::from_secs(3), join_all(self.leave())).await;
        if let Some(mut process) = process {
            // Closing, not killing, lets the page's last requests leave.
            self.shared.connection.tell("", "Browser.close", json!({}));
            process.stop(self.shared.settings.options.grace()).await;
        }
        self.shared.connection.end(BrowserError::Stale);
        if let Some(lease) = lease
            && !lease.release().await
        {
            self.shared_state()
                .note("the rented browser could not be released; it ends at its time-out".into());
        }
        scratch.remove();
    }
}
