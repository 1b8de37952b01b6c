//! Isolated worlds, in which the probe sees a page's DOM and the page does not see the probe.

use std::time::Duration;

use futures_util::future::select_ok;
use serde_json::{Value, json};

use super::connection::Event;
use super::registry::World;
use super::{Cdp, Shared, WORLD_NAME};
use crate::browser::json::text;
use crate::browser::{BrowserError, Frame, Result};
use crate::sys::lock;

/// A new document announces its world within moments. One that has not by then needs it made.
const ANNOUNCEMENT_TIMEOUT: Duration = Duration::from_millis(150);

impl Shared {
    pub(super) fn on_context_created(&self, event: &Event) {
        let context = &event.params["context"];
        if context["name"] != WORLD_NAME {
            return;
        }
        let frame = text(&context["auxData"]["frameId"]);
        let world = World {
            session: event.session.clone(),
            id: context["id"].as_i64().unwrap_or_default(),
            unique_id: text(&context["uniqueId"]).into(),
        };
        lock(&self.registry).worlds.insert(frame.into(), world);
        self.world_created.notify_waiters();
    }

    pub(super) fn on_context_destroyed(&self, event: &Event) {
        let unique_id = text(&event.params["executionContextUniqueId"]);
        let worlds = &mut lock(&self.registry).worlds;
        worlds.retain(|_, world| world.unique_id != unique_id);
    }

    pub(super) fn on_contexts_cleared(&self, event: &Event) {
        let worlds = &mut lock(&self.registry).worlds;
        worlds.retain(|_, world| world.session != event.session);
    }
}

impl Cdp {
    pub(super) async fn world_of(&self, frame: &Frame) -> Result<World> {
        self.wait_for_connection().await;
        let announced = tokio::time::timeout(ANNOUNCEMENT_TIMEOUT, self.wait_for_world(frame));
        if let Ok(world) = announced.await {
            return Ok(world);
        }
        self.create_world(frame).await?;
        self.known_world(frame).ok_or(BrowserError::Stale)
    }

    fn known_world(&self, frame: &Frame) -> Option<World> {
        lock(&self.shared.registry).worlds.get(&frame.id).cloned()
    }

    async fn wait_for_world(&self, frame: &Frame) -> World {
        loop {
            let created = self.shared.world_created.notified();
            if let Some(world) = self.known_world(frame) {
                return world;
            }
            created.await;
        }
    }

    /// The frame belongs to one of the tab's sessions, and the others refuse.
    async fn create_world(&self, frame: &Frame) -> Result<()> {
        let sessions = lock(&self.shared.registry).sessions_of_tab(&frame.tab);
        if sessions.is_empty() {
            return Ok(());
        }
        let requests = sessions.iter().map(|session| {
            let params = json!({ "frameId": frame.id, "worldName": WORLD_NAME });
            Box::pin(self.send(session, "Page.createIsolatedWorld", params))
        });
        let first_success = select_ok(requests);
        let _ = first_success.await?;
        Ok(())
    }

    pub(super) async fn install_probe(&self, world: &World) -> Result<()> {
        let probe = self.shared.settings.scripts.probe;
        let params = json!({ "expression": probe, "uniqueContextId": world.unique_id });
        self.send(&world.session, "Runtime.evaluate", params)
            .await?;
        Ok(())
    }

    /// Hands the probe a closed shadow root, as [`Self::call_for_nodes`] describes it.
    pub(super) async fn adopt_shadow_root(&self, world: &World, root: &Value) -> Result<()> {
        let params = json!({
            "backendNodeId": root["backendNodeId"],
            "executionContextId": world.id,
        });
        let resolved = self.send(&world.session, "DOM.resolveNode", params).await?;
        let arguments = json!([{ "objectId": resolved["object"]["objectId"] }]);
        self.call_for_value(world, "root => __browseUrl.adoptRoot(root)", arguments)
            .await?;
        Ok(())
    }

    /// Describes the element that the probe knows by this number.
    pub(super) async fn node_of(&self, world: &World, element: u64) -> Result<Value> {
        let function = "id => [__browseUrl.elementOf(id)]";
        let arguments = json!([{ "value": element }]);
        let nodes = self.call_for_nodes(world, function, arguments).await?;
        let node = nodes.into_iter().find(Value::is_object);
        node.ok_or(BrowserError::Stale)
    }

    /// What `function` returns, as JSON.
    pub(super) async fn call_for_value(
        &self,
        world: &World,
        function: &str,
        arguments: Value,
    ) -> Result<Value> {
        let mut params = call_params(world, function, arguments);
        params["returnByValue"] = true.into();
        let mut result = self.call_function(world, params).await?;
        Ok(result["value"].take())
    }

    /// Describes the elements that `function` returns, each with its `backendNodeId`, `frameId`
    /// and `shadowRoot`.
    pub(super) async fn call_for_nodes(
        &self,
        world: &World,
        function: &str,
        arguments: Value,
    ) -> Result<Vec<Value>> {
        let mut params = call_params(world, function, arguments);
        params["serializationOptions"] = json!({
            "serialization": "deep",
            "maxDepth": 1,
            "additionalParameters": { "maxNodeDepth": 0, "includeShadowTree": "all" },
        });
        let mut list = self.call_function(world, params).await?;
        self.shared.connection.send_and_forget(
            &world.session,
            "Runtime.releaseObject",
            json!({ "objectId": list["objectId"] }),
        );
        let Value::Array(nodes) = &mut list["deepSerializedValue"]["value"] else {
            return Ok(Vec::new());
        };
        Ok(nodes.iter_mut().map(|node| node["value"].take()).collect())
    }

    /// Returns the result as a `RemoteObject`.
    async fn call_function(&self, world: &World, params: Value) -> Result<Value> {
        let mut reply = self
            .send(&world.session, "Runtime.callFunctionOn", params)
            .await?;
        match reply["exceptionDetails"]["exception"]["description"].as_str() {
            Some(exception) => Err(BrowserError::probe_failed(exception)),
            None => Ok(reply["result"].take()),
        }
    }
}

fn call_params(world: &World, function: &str, arguments: Value) -> Value {
    json!({
        "functionDeclaration": function,
        "arguments": arguments,
        "uniqueContextId": world.unique_id,
        "awaitPromise": true,
    })
}
