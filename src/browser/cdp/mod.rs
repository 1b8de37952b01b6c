//! Chromium over the DevTools protocol.

mod connection;
mod events;
mod input;
mod launch;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::try_join_all;
pub(super) use launch::launch;
use serde_json::{Value, json};
use tokio::sync::Notify;
use url::Url;

use self::connection::{Connection, Link};
use self::events::{Registry, World};
use super::{Board, Browser, BrowserError, CALL_PROBE, Frame, Input, Result, Scripts};
use crate::lock;
use crate::os::{Process, Scratch};

const WORLD: &str = "browse-url";
/// A new document announces its world within moments. One that has not by now needs it made.
const WORLD_WAIT: Duration = Duration::from_millis(150);

struct Settings {
    scripts: Scripts,
    viewport: (u32, u32),
    /// Where the browser puts downloads, each under its id.
    downloads: PathBuf,
}

/// What the commands and the task that reads events both use.
struct Shared {
    connection: Connection,
    board: Board,
    registry: Mutex<Registry>,
    new_world: Notify,
    settings: Settings,
}

pub(super) struct Cdp {
    shared: Arc<Shared>,
    devices: Mutex<input::Devices>,
    /// The browser and its temporary folder, if we started it.
    owned: Mutex<Option<(Process, Scratch)>>,
}

fn auto_attach(kind: &str) -> Value {
    json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{ "type": kind }] })
}

impl Cdp {
    fn new(Link { outgoing, mut incoming }: Link, settings: Settings) -> Self {
        let connection = Connection::new(outgoing);
        let shared =
            Arc::new(Shared { connection, board: Board::default(), registry: Mutex::default(), new_world: Notify::new(), settings });
        let reader = shared.clone();
        // Events are handled in step with replies, so a reply never overtakes what was reported before it.
        tokio::spawn(async move {
            while let Some(message) = incoming.recv().await {
                if let Some(event) = reader.connection.receive(&message, events::wanted) {
                    reader.handle(&event);
                }
            }
            let why = "it closed or crashed";
            reader.board.write(|state| state.gone = Some(why.into()));
            reader.connection.end(BrowserError::Gone(why.into()));
        });
        Self { shared, devices: Mutex::default(), owned: Mutex::default() }
    }

    fn own(&mut self, process: Process, scratch: Scratch) {
        self.owned = Mutex::new(Some((process, scratch)));
    }

    /// Takes charge of every tab of a browser that we started.
    async fn adopt_all(&self) -> Result<()> {
        let downloads = json!({ "behavior": "allowAndName", "downloadPath": self.shared.settings.downloads, "eventsEnabled": true });
        try_join_all([
            self.send("", "Target.setAutoAttach", auto_attach("page")),
            self.send("", "Target.setDiscoverTargets", json!({ "discover": true, "filter": [{ "type": "page" }] })),
            self.send("", "Browser.setDownloadBehavior", downloads),
        ])
        .await?;
        self.board().until(|state| state.gone.clone().map(|why| Err(BrowserError::Gone(why))).or(state.tabs.first().map(|_| Ok(())))).await
    }

    fn send(&self, session: &str, method: &str, params: Value) -> impl Future<Output = Result<Value>> + use<> {
        self.shared.connection.send(session, method, params)
    }

    /// The session of a tab, or of a frame in a process of its own.
    fn session(&self, target: &str) -> Result<String> {
        let registry = lock(&self.shared.registry);
        registry.targets.iter().find(|(_, known)| known.id == target).map(|(session, _)| session.clone()).ok_or(BrowserError::Stale)
    }

    async fn to_tab(&self, tab: &str, method: &str, params: Value) -> Result<Value> {
        self.send(&self.session(tab)?, method, params).await
    }

    async fn world(&self, frame: &Frame) -> Result<World> {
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
            .map(|session| Box::pin(self.send(session, "Page.createIsolatedWorld", json!({ "frameId": frame.id, "worldName": WORLD }))))
            .collect();
        if !requests.is_empty() {
            futures_util::future::select_ok(requests).await?;
        }
        known().ok_or(BrowserError::Stale)
    }

    /// Calls a function in the world. `more` adds to the command's parameters.
    async fn run(&self, world: &World, function: &str, arguments: Value, more: (&str, Value)) -> Result<Value> {
        let params = json!({ "functionDeclaration": function, "arguments": arguments, "uniqueContextId": world.unique_id, "awaitPromise": true, more.0: more.1 });
        let mut reply = self.send(&world.session, "Runtime.callFunctionOn", params).await?;
        match reply["exceptionDetails"]["exception"]["description"].as_str() {
            Some(thrown) => Err(BrowserError::Refused(format!("the page script failed: {thrown}"))),
            None => Ok(reply["result"].take()),
        }
    }

    /// Describes the elements that `function` returns, each with its `backendNodeId`, `frameId` and `shadowRoot`.
    async fn nodes(&self, world: &World, function: &str, arguments: Value) -> Result<Vec<Value>> {
        let deep =
            json!({ "serialization": "deep", "maxDepth": 1, "additionalParameters": { "maxNodeDepth": 0, "includeShadowTree": "all" } });
        let mut list = self.run(world, function, arguments, ("serializationOptions", deep)).await?;
        self.shared.connection.tell(&world.session, "Runtime.releaseObject", json!({ "objectId": list["objectId"] }));
        let nodes = list["deepSerializedValue"]["value"].as_array_mut().into_iter().flatten();
        Ok(nodes.map(|node| node["value"].take()).collect())
    }

    async fn node(&self, world: &World, element: u64) -> Result<Value> {
        let nodes = self.nodes(world, "id => [__browseUrl.elementOf(id)]", json!([{ "value": element }])).await?;
        nodes.into_iter().find(Value::is_object).ok_or(BrowserError::Stale)
    }
}

#[async_trait]
impl Browser for Cdp {
    fn board(&self) -> &Board {
        &self.shared.board
    }

    async fn navigate(&self, tab: &str, url: &Url) -> Result<()> {
        let ready = lock(&self.shared.registry).targets.values().find(|target| target.id == tab).map(|target| target.ready.clone());
        ready.ok_or(BrowserError::Stale)?.await;
        let reply = self.to_tab(tab, "Page.navigate", json!({ "url": url, "transitionType": "typed" })).await?;
        if let Some(why) = reply["errorText"].as_str().filter(|why| !why.ends_with("ERR_ABORTED")) {
            self.board().write_tab(tab, |tab| tab.load_error = Some(why.into()));
        }
        Ok(())
    }

    async fn traverse(&self, tab: &str, delta: i64) -> Result<bool> {
        let history = self.to_tab(tab, "Page.getNavigationHistory", json!({})).await?;
        let index = usize::try_from(history["currentIndex"].as_i64().unwrap_or_default() + delta).unwrap_or(usize::MAX);
        let entry = &history["entries"][index];
        // The blank page that a tab starts on is no place to go back to.
        if entry.is_null() || (index == 0 && entry["url"] == "about:blank") {
            return Ok(false);
        }
        self.to_tab(tab, "Page.navigateToHistoryEntry", json!({ "entryId": entry["id"] })).await.map(|_| true)
    }

    async fn reload(&self, tab: &str) -> Result<()> {
        self.to_tab(tab, "Page.reload", json!({})).await.map(drop)
    }

    async fn stop_loading(&self, tab: &str) -> Result<()> {
        self.to_tab(tab, "Page.stopLoading", json!({})).await.map(drop)
    }

    async fn call(&self, frame: &Frame, method: &str, request: &str) -> Result<String> {
        let world = self.world(frame).await?;
        let call = || self.run(&world, CALL_PROBE, json!([{ "value": method }, { "value": request }]), ("returnByValue", true.into()));
        let mut result = call().await?;
        if result["value"].is_null() {
            let install = json!({ "expression": self.shared.settings.scripts.probe, "uniqueContextId": world.unique_id });
            self.send(&world.session, "Runtime.evaluate", install).await?;
            result = call().await?;
        }
        serde_json::from_value(result["value"].take()).map_err(|_| BrowserError::Stale)
    }

    async fn child_frame(&self, frame: &Frame, element: u64) -> Result<Option<Frame>> {
        let node = self.node(&self.world(frame).await?, element).await?;
        Ok(node["frameId"].as_str().map(|id| Frame { tab: frame.tab.clone(), id: id.into() }))
    }

    async fn reveal_roots(&self, frame: &Frame) -> Result<bool> {
        let world = &self.world(frame).await?;
        let hosts = self.nodes(world, "() => __browseUrl.takeSuspects()", json!([])).await?;
        let roots = hosts.iter().map(|host| &host["shadowRoot"]["value"]).filter(|root| root["mode"] == "closed");
        let adopted = try_join_all(roots.map(|root| async move {
            let resolve = json!({ "backendNodeId": root["backendNodeId"], "executionContextId": world.id });
            let root = self.send(&world.session, "DOM.resolveNode", resolve).await?;
            let argument = json!([{ "objectId": root["object"]["objectId"] }]);
            self.run(world, "root => __browseUrl.adoptRoot(root)", argument, ("returnByValue", true.into())).await
        }));
        Ok(!adopted.await?.is_empty())
    }

    async fn set_files(&self, frame: &Frame, element: u64, files: &[PathBuf]) -> Result<()> {
        let world = self.world(frame).await?;
        let node = self.node(&world, element).await?;
        self.send(&world.session, "DOM.setFileInputFiles", json!({ "backendNodeId": node["backendNodeId"], "files": files }))
            .await
            .map(drop)
    }

    async fn input(&self, tab: &str, events: &[Input]) -> Result<()> {
        let session = self.session(tab)?;
        // Text reaches the page by another route than keys, and would overtake them; the rest is sent together.
        for run in events.chunk_by(|a, b| !matches!(a, Input::Text(_)) && !matches!(b, Input::Text(_))) {
            let commands: Vec<_> = run.iter().map(|event| lock(&self.devices).command(event)).collect();
            try_join_all(commands.into_iter().map(|(method, params)| self.send(&session, method, params))).await?;
        }
        Ok(())
    }

    async fn screenshot(&self, tab: &str) -> Result<Vec<u8>> {
        let reply =
            self.to_tab(tab, "Page.captureScreenshot", json!({ "format": "jpeg", "quality": 85, "optimizeForSpeed": true })).await?;
        BASE64_STANDARD.decode(reply["data"].as_str().unwrap_or_default()).map_err(|error| BrowserError::Refused(error.to_string()))
    }

    async fn answer_dialog(&self, tab: &str, accept: bool, text: Option<&str>) -> Result<()> {
        self.to_tab(tab, "Page.handleJavaScriptDialog", json!({ "accept": accept, "promptText": text.unwrap_or_default() })).await.map(drop)
    }

    async fn open_tab(&self) -> Result<String> {
        let reply = self.send("", "Target.createTarget", json!({ "url": "about:blank" })).await?;
        let id = reply["targetId"].as_str().unwrap_or_default();
        Ok(self.board().until(|state| state.tab(id).map(|tab| tab.id.clone())).await)
    }

    async fn show_tab(&self, tab: &str) -> Result<()> {
        self.send("", "Target.activateTarget", json!({ "targetId": tab })).await.map(drop)
    }

    async fn close_tab(&self, tab: &str) -> Result<()> {
        self.send("", "Target.closeTarget", json!({ "targetId": tab })).await?;
        self.board().write(|state| state.tabs.retain(|open| open.id != tab));
        Ok(())
    }

    async fn close(&self) {
        let owned = lock(&self.owned).take();
        if let Some((mut process, scratch)) = owned {
            // Closing, not killing, lets the page's last requests leave.
            self.shared.connection.tell("", "Browser.close", json!({}));
            process.stop(Duration::from_secs(1)).await;
            scratch.remove();
        }
    }
}
