//! The BiDi socket: commands, the queue of events, and one reconnection.
//!
//! Events come in a queue of their own, so those that a reply overtook are taken in before it
//! counts.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use serde_json::{Value, json};
use thirtyfour::bidi::{BiDi, BidiError, RawEvent, RawEventStream};
use tokio::task::unconstrained;
use tokio::time::timeout;

use super::events::{Contexts, EVENTS};
use crate::browser::webdriver::errors::classify;
use crate::browser::webdriver::session::Session;
use crate::browser::{BrowserError, BrowserOptions, BrowserState, COMMAND_TIMEOUT, Launch, Result};
use crate::sys::lock;
use crate::types::intercept::RequestInterceptor;

const PING_INTERVAL: Duration = Duration::from_secs(1);

/// What the commands and the task that takes in events both use.
pub(super) struct Connection {
    pub session: Arc<Session>,
    socket: tokio::sync::Mutex<Socket>,
    /// Wakes the task that takes in events while no command is under way.
    listener: Mutex<Waker>,
    events: Mutex<RawEventStream>,
    pub contexts: Mutex<Contexts>,
    pub options: BrowserOptions,
    pub viewport: Mutex<(u32, u32)>,
    pub interceptor: Arc<dyn RequestInterceptor>,
}

#[derive(Clone)]
struct Socket {
    bidi: BiDi,
    /// It replaces one that dropped, and is not replaced in turn.
    is_reconnected: bool,
}

impl Connection {
    pub(super) async fn open(session: Arc<Session>, launch: &Launch<'_>) -> Result<Arc<Self>> {
        let bidi = session.dial_bidi().await?;
        let events = bidi.subscribe_raw();
        let socket = Socket {
            bidi,
            is_reconnected: false,
        };
        let connection = Arc::new(Self {
            session,
            socket: tokio::sync::Mutex::new(socket),
            listener: Mutex::new(Waker::noop().clone()),
            events: Mutex::new(events),
            contexts: Mutex::default(),
            options: launch.options.clone(),
            viewport: Mutex::new(launch.options.viewport),
            interceptor: launch.interceptor.clone(),
        });
        tokio::spawn(connection.clone().listen());
        Ok(connection)
    }

    pub(super) async fn send(self: &Arc<Self>, method: &str, params: Value) -> Result<Value> {
        let socket = self.socket.lock().await.clone();
        tracing::trace!(method, "BiDi command");
        let reply = tokio::select! {
            reply = timeout(COMMAND_TIMEOUT, socket.bidi.send_raw(method, params)) => {
                reply.map_err(|_| BrowserError::Timeout)?
            }
            error = wait_until_closed(&socket.bidi) => Err(error),
        };
        self.drain_events();
        let error = match reply {
            Ok(result) => return Ok(result),
            Err(error) => classify(&format!("{}: {}", error.error, error.message)),
        };
        let BrowserError::Gone(why) = error else {
            return Err(error);
        };
        if socket.is_reconnected || !self.session.is_remote {
            return Err(self.session.mark_gone(&why));
        }
        self.reconnect().await?;
        // The command is not sent again, since it may have been carried out.
        Err(BrowserError::Stale)
    }

    async fn reconnect(&self) -> Result<()> {
        let mut socket = self.socket.lock().await;
        // Another command saw the same drop first.
        if socket.is_reconnected {
            return Ok(());
        }
        tracing::debug!(backend = "webdriver", "reconnecting");
        *socket = Socket {
            bidi: self.session.dial_bidi().await?,
            is_reconnected: true,
        };
        *lock(&self.events) = socket.bidi.subscribe_raw();
        let params = json!({ "events": EVENTS });
        let subscribe = socket.bidi.send_raw("session.subscribe", params);
        let Ok(Ok(_)) = timeout(COMMAND_TIMEOUT, subscribe).await else {
            let why = "the connection dropped, and its session was gone";
            return Err(self.session.mark_gone(why));
        };
        self.session.state.write(BrowserState::reconnected);
        tracing::debug!(backend = "webdriver", "reconnected");
        Ok(())
    }

    /// Takes in events until the browser is gone.
    async fn listen(self: Arc<Self>) {
        let events = poll_fn(|context| {
            *lock(&self.listener) = context.waker().clone();
            self.drain_events();
            Poll::<()>::Pending
        });
        let gone = self.session.state.until(|state| state.gone.clone());
        tokio::select! {
            () = events => {}
            _ = gone => {}
        }
    }

    /// Handles the events that have arrived, and leaves it to the listener to wake for the next.
    fn drain_events(self: &Arc<Self>) {
        let mut events = lock(&self.events);
        let listener = lock(&self.listener).clone();
        let mut context = Context::from_waker(&listener);
        while let Poll::Ready(Some(event)) = unconstrained(events.next()).poll_unpin(&mut context) {
            self.handle(event);
        }
    }

    fn handle(self: &Arc<Self>, event: RawEvent) {
        let new_tab = lock(&self.contexts).handle(&self.session, &event.method, &event.params);
        if let Some(tab) = new_tab {
            let connection = self.clone();
            tokio::spawn(async move { connection.apply_emulation(&tab).await });
        }
        let popup = lock(&self.contexts).take_loaded_popup(&event.method, &event.params);
        if let Some(tab) = popup {
            tokio::spawn(self.clone().announce_realms(tab));
        }
        if event.params["isBlocked"] == true {
            tokio::spawn(self.clone().on_request_paused(event));
        }
    }

    /// A popup of its opener's origin keeps the realm of the blank page that it starts on.
    /// ChromeDriver waits for a new one for ever, and runs no script there until it is told of the
    /// old one again. Other drivers refuse the first command, and need none.
    async fn announce_realms(self: Arc<Self>, tab: String) -> Result<()> {
        let reply = self
            .send("goog:cdp.getSession", json!({ "context": tab }))
            .await?;
        for method in ["Runtime.disable", "Runtime.enable"] {
            let params = json!({ "method": method, "params": {}, "session": reply["session"] });
            self.send("goog:cdp.sendCommand", params).await?;
        }
        Ok(())
    }

    /// Gives a tab its size and its locale.
    pub(super) async fn apply_emulation(self: &Arc<Self>, tab: &str) -> Result<()> {
        if let Some(locale) = &self.options.locale {
            let params = json!({ "locale": locale, "contexts": [tab] });
            self.send("emulation.setLocaleOverride", params).await?;
        }
        let (width, height) = *lock(&self.viewport);
        let params = json!({
            "context": tab,
            "viewport": { "width": width, "height": height },
            "devicePixelRatio": 1,
        });
        self.send("browsingContext.setViewport", params).await?;
        Ok(())
    }
}

/// thirtyfour never answers a command that was sent just after its socket closed, but it fails a
/// later one.
async fn wait_until_closed(socket: &BiDi) -> BidiError {
    loop {
        tokio::time::sleep(PING_INTERVAL).await;
        let ping = socket.send_raw("session.status", json!({}));
        if let Ok(Err(error)) = timeout(PING_INTERVAL, ping).await
            && error.message.contains("closed")
        {
            return error;
        }
    }
}
