//! Chromium over the DevTools protocol (CDP).
//!
//! `launch`, `attach` and `host` each end in a [`Cdp`] on some `transport`. `primitives` sends its
//! commands through the `connection`, while the task in `reader` follows the browser's events.

mod attach;
mod commits;
mod connection;
mod cookies;
mod downloads;
mod events;
mod host;
mod input;
mod intercept;
mod launch;
mod pdfs;
mod primitives;
mod reader;
mod registry;
mod targets;
mod transport;
mod worlds;
mod write_guard;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(super) use attach::attach;
use futures_util::future::join_all;
pub(crate) use host::Host;
pub(super) use launch::{arguments, launch};
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};

use self::connection::{BROWSER_SESSION, Connection};
use self::host::HostSession;
use self::input::InputState;
use self::registry::Registry;
use self::transport::{Dialer, Transport};
use super::lease::Lease;
use super::{BrowserError, BrowserOptions, Launch, Result, Scripts, SharedBrowserState};
use crate::sys::lock;
use crate::sys::os::{Process, Scratch};
use crate::types::intercept::RequestInterceptor;
use crate::types::notice::Notice;

/// The name of the isolated world that the probe runs in.
const WORLD_NAME: &str = "browse-url";
/// How long someone else's browser gets to close our tabs.
const LEAVE_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct Cdp {
    shared: Arc<Shared>,
    input_state: Mutex<InputState>,
    /// None once the browser is closed.
    resources: Mutex<Option<Resources>>,
}

/// What the commands and the task that reads events both use.
struct Shared {
    connection: Connection,
    /// True while the connection is being made again.
    reconnecting: watch::Sender<bool>,
    state: SharedBrowserState,
    registry: Mutex<Registry>,
    world_created: Notify,
    settings: Settings,
}

struct Settings {
    scripts: Scripts,
    options: BrowserOptions,
    interceptor: Arc<dyn RequestInterceptor>,
    /// Where the browser puts downloads, each under its id.
    download_folder: PathBuf,
    /// The browser is someone else's, and only the tabs that we open are ours.
    is_guest: bool,
    /// The browser sees this machine's files.
    is_local: bool,
    /// Our session with the browser, if it is shared.
    root_session: String,
    /// Tells our answers to `write_guard.js` from a page's.
    guard_token: String,
}

impl Settings {
    /// For a browser of our own.
    fn new(launch: &Launch, scratch: &Path) -> Self {
        Self {
            scripts: launch.scripts.clone(),
            options: launch.options.clone(),
            interceptor: launch.interceptor.clone(),
            download_folder: scratch.join("downloads"),
            is_guest: false,
            is_local: true,
            root_session: BROWSER_SESSION.into(),
            guard_token: uuid::Uuid::new_v4().to_string(),
        }
    }
}

/// What has to be ended or given back.
struct Resources {
    process: Option<Process>,
    lease: Option<Lease>,
    scratch: Scratch,
    _host_session: Option<HostSession>,
}

impl Cdp {
    /// With a `dialer`, a connection that drops is made again, once.
    fn new(transport: Transport, settings: Settings, dialer: Option<Dialer>) -> Self {
        let state = SharedBrowserState::default();
        if settings.options.is_named_session {
            state.listen_to_console();
        }
        let shared = Arc::new(Shared {
            connection: Connection::new(transport.outgoing, settings.root_session.clone()),
            reconnecting: watch::Sender::new(false),
            state,
            registry: Mutex::default(),
            world_created: Notify::new(),
            settings,
        });
        tokio::spawn(shared.clone().read_until_gone(transport.incoming, dialer));
        Self {
            shared,
            input_state: Mutex::default(),
            resources: Mutex::default(),
        }
    }

    fn hold(&self, resources: Resources) {
        *lock(&self.resources) = Some(resources);
    }

    fn send(
        &self,
        session: &str,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<Value>> + use<> {
        self.shared.connection.send(session, method, params)
    }

    fn send_to_browser(
        &self,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<Value>> + use<> {
        self.send(BROWSER_SESSION, method, params)
    }

    async fn send_to_tab(&self, tab: &str, method: &str, params: Value) -> Result<Value> {
        let session = self.session_of(tab).await?;
        self.send(&session, method, params).await
    }

    /// Sends a command that is about our own cookies and tabs, which someone else's browser keeps
    /// apart.
    async fn send_in_context(&self, method: &str, mut params: Value) -> Result<Value> {
        self.wait_for_connection().await;
        if let Some(context) = lock(&self.shared.registry).browser_context.clone() {
            params["browserContextId"] = context.into();
        }
        self.send_to_browser(method, params).await
    }

    async fn wait_for_connection(&self) {
        let mut reconnecting = self.shared.reconnecting.subscribe();
        let _ = reconnecting.wait_for(|reconnecting| !reconnecting).await;
    }

    /// The session of a tab, or of a frame in a process of its own.
    async fn session_of(&self, target: &str) -> Result<String> {
        self.wait_for_connection().await;
        let registry = lock(&self.shared.registry);
        let (session, _) = registry.find_target(target).ok_or(BrowserError::Stale)?;
        Ok(session.clone())
    }

    /// Closes our tabs and our context in someone else's browser, and returns the replies to come.
    fn leave(&self) -> Vec<impl Future<Output = Result<Value>> + use<>> {
        self.shared.stop_writes();
        let mut registry = lock(&self.shared.registry);
        let tabs = std::mem::take(&mut registry.own_tabs);
        let context = registry.browser_context.take();
        drop(registry);

        let mut replies = Vec::new();
        if self.shared.settings.is_guest {
            for tab in tabs {
                let params = json!({ "targetId": tab });
                replies.push(self.send_to_browser("Target.closeTarget", params));
            }
        }
        if let Some(context) = context {
            let params = json!({ "browserContextId": context });
            replies.push(self.send_to_browser("Target.disposeBrowserContext", params));
        }
        replies
    }

    async fn shut_down(&self) {
        let Some(Resources {
            process,
            lease,
            scratch,
            _host_session,
        }) = lock(&self.resources).take()
        else {
            return;
        };
        let shared = &self.shared;
        let _ = tokio::time::timeout(LEAVE_TIMEOUT, join_all(self.leave())).await;
        if let Some(mut process) = process {
            // Closing, not killing, lets the page's last requests leave.
            shared
                .connection
                .send_and_forget(BROWSER_SESSION, "Browser.close", json!({}));
            process.stop(shared.settings.options.shutdown_grace()).await;
        }
        shared.connection.close(BrowserError::Stale);
        if let Some(lease) = lease
            && !lease.release().await
        {
            shared.state.add_notice(Notice::RentedBrowserNotReleased);
        }
        scratch.remove();
        tracing::info!(backend = "cdp", "browser closed");
    }
}

impl Drop for Cdp {
    fn drop(&mut self) {
        self.leave();
        self.shared.connection.close(BrowserError::Stale);
    }
}
