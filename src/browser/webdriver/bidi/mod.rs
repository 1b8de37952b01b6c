//! A browser over WebDriver BiDi.
//!
//! `primitives` sends its commands through the `connection`, which also takes in the `events`.

mod connection;
mod cookies;
mod downloads;
mod events;
mod intercept;
mod primitives;

use std::sync::Arc;

use futures_util::future::try_join_all;
use serde_json::{Value, json};

use self::connection::Connection;
use self::events::EVENTS;
use super::session::Session;
use crate::browser::json::items;
use crate::browser::{Browser, BrowserError, Frame, Launch, Result, Scripts};
use crate::sys::lock;

/// The name of the isolated realm that the probe runs in.
const SANDBOX: &str = "browse-url";

pub(super) struct Bidi {
    connection: Arc<Connection>,
    scripts: Scripts,
}

impl Drop for Bidi {
    fn drop(&mut self) {
        self.session().mark_gone("it was closed");
    }
}

impl Bidi {
    pub(super) async fn open(session: Arc<Session>, launch: &Launch<'_>) -> Result<Self> {
        let connection = Connection::open(session, launch).await?;
        add_preload_scripts(&connection, &launch.scripts).await?;
        subscribe(&connection).await?;
        add_intercepts(&connection).await?;
        let tree = connection
            .send("browsingContext.getTree", json!({}))
            .await?;
        for info in items(&tree["contexts"]) {
            lock(&connection.contexts).add(&connection.session, info, None);
        }
        let browser = Self {
            connection,
            scripts: launch.scripts.clone(),
        };
        browser.replace_first_tabs().await?;
        Ok(browser)
    }

    /// The tab that a browser starts with may show a page of its own, which takes no scripts.
    async fn replace_first_tabs(&self) -> Result<()> {
        let first_tabs: Vec<_> = self
            .shared_state()
            .read(|state| state.tabs.iter().map(|tab| tab.id.clone()).collect());
        self.open_tab().await?;
        try_join_all(first_tabs.iter().map(|tab| self.close_tab(tab))).await?;
        Ok(())
    }

    fn session(&self) -> &Session {
        &self.connection.session
    }

    async fn send(&self, method: &str, params: Value) -> Result<Value> {
        self.connection.send(method, params).await
    }

    /// Sends a command that is about one tab or frame.
    async fn send_to(&self, context: &str, method: &str, mut params: Value) -> Result<Value> {
        params["context"] = context.into();
        self.send(method, params).await
    }

    /// Calls a function in the probe's sandbox, and returns its result as a `RemoteValue`.
    async fn call_function(&self, frame: &Frame, source: &str, arguments: Value) -> Result<Value> {
        let params = json!({
            "functionDeclaration": source,
            "arguments": arguments,
            "target": { "context": frame.id, "sandbox": SANDBOX },
            "awaitPromise": true,
            "serializationOptions": { "maxDomDepth": 0, "includeShadowTree": "all" },
        });
        let mut reply = self.send("script.callFunction", params).await?;
        match reply["exceptionDetails"]["text"].as_str() {
            Some(exception) => Err(BrowserError::probe_failed(exception)),
            None => Ok(reply["result"].take()),
        }
    }

    /// Sends a command that loads a page. One that fails to load is an error of the command in
    /// some browsers, and an event in others.
    async fn start_loading(&self, tab: &str, method: &str, params: Value) -> Result<()> {
        match self.send_to(tab, method, params).await {
            Ok(_) => Ok(()),
            Err(BrowserError::Refused(why)) => {
                if !why.to_lowercase().contains("abort") {
                    self.shared_state()
                        .write_tab(tab, |tab| tab.load_error = Some(why));
                }
                Ok(())
            }
            Err(other) => Err(other),
        }
    }
}

/// BiDi runs functions, not scripts.
fn as_function(script: &str) -> String {
    format!("() => {{\n{script}\n}}")
}

async fn add_preload_scripts(connection: &Arc<Connection>, scripts: &Scripts) -> Result<()> {
    let probe = json!({ "functionDeclaration": as_function(scripts.probe), "sandbox": SANDBOX });
    let tracker = json!({ "functionDeclaration": as_function(scripts.tracker) });
    try_join_all([
        connection.send("script.addPreloadScript", probe),
        connection.send("script.addPreloadScript", tracker),
    ])
    .await?;
    Ok(())
}

async fn subscribe(connection: &Arc<Connection>) -> Result<()> {
    let params = json!({ "events": EVENTS });
    connection.send("session.subscribe", params).await?;
    if connection.options.is_named_session {
        connection.session.state.listen_to_console();
        let params = json!({ "events": ["log.entryAdded"] });
        connection.send("session.subscribe", params).await?;
    }
    Ok(())
}

async fn add_intercepts(connection: &Arc<Connection>) -> Result<()> {
    let requests = intercept::intercept_params(&*connection.interceptor)
        .into_iter()
        .map(|params| connection.send("network.addIntercept", params));
    try_join_all(requests).await?;
    Ok(())
}
