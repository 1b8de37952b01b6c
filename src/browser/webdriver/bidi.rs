//! The browser primitives over WebDriver BiDi.

use std::future::poll_fn;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::{BoxFuture, join_all, try_join_all};
use futures_util::{FutureExt, StreamExt};
use serde_json::{Value, json};
use thirtyfour::bidi::{BiDi, BidiError, RawEvent, RawEventStream};
use tokio::time::timeout;
use url::Url;

use super::actions::{Batch, batches};
use super::events::{Contexts, EVENTS};
use super::session::{LONGEST_CALL, Session, classify};
use super::{cookies, intercept};
use crate::browser::{
    Browser, BrowserError, BrowserOptions, CALL_PROBE, Cookie, Frame, Input, Launch, Result,
    Scripts, SharedBrowserState, Whole, decoded,
};
use crate::sys::lock;
use crate::types::intercept::RequestInterceptor;

const SANDBOX: &str = "browse-url";
const PING_EVERY: Duration = Duration::from_secs(1);

pub(super) struct Bidi(Arc<Inner>);

struct Inner {
    session: Arc<Session>,
    /// With whether it is the second.
    socket: tokio::sync::Mutex<(BiDi, bool)>,
    /// Wakes the task that takes in events while no command is under way.
    listener: Mutex<Waker>,
    events: Mutex<RawEventStream>,
    contexts: Mutex<Contexts>,
    scripts: Scripts,
    options: BrowserOptions,
    viewport: Mutex<(u32, u32)>,
    interceptor: Arc<dyn RequestInterceptor>,
}

/// thirtyfour never answers a command that was sent just after its socket closed, but it fails a later one.
async fn closing_of(socket: &BiDi) -> BidiError {
    loop {
        tokio::time::sleep(PING_EVERY).await;
        if let Ok(Err(error)) =
            timeout(PING_EVERY, socket.send_raw("session.status", json!({}))).await
            && error.message.contains("closed")
        {
            return error;
        }
    }
}

impl Drop for Bidi {
    fn drop(&mut self) {
        self.0.session.lose("it was closed");
    }
}

impl Bidi {
    pub(super) async fn open(session: Arc<Session>, launch: &Launch<'_>) -> Result<Self> {
        let socket = session.dial().await?;
        let events = Mutex::new(socket.subscribe_raw());
        let scripts = launch.scripts.clone();
        let options = launch.options.clone();
        let socket = tokio::sync::Mutex::new((socket, false));
        let listener = Mutex::new(Waker::noop().clone());
        let inner = Arc::new(Inner {
            session,
            socket,
            listener,
            events,
            contexts: Mutex::default(),
            scripts,
            viewport: options.viewport.into(),
            options,
            interceptor: launch.interceptor.clone(),
        });
        tokio::spawn(inner.clone().listen());
        let preload = |source: &str, sandbox: Option<&str>| {
            let mut params = json!({ "functionDeclaration": format!("() => {{\n{source}\n}}") });
            sandbox
                .into_iter()
                .for_each(|sandbox| params["sandbox"] = sandbox.into());
            inner.send("script.addPreloadScript", params)
        };
        try_join_all([
            preload(inner.scripts.probe, Some(SANDBOX)),
            preload(inner.scripts.tracker, None),
        ])
        .await?;
        inner
            .send("session.subscribe", json!({ "events": EVENTS }))
            .await?;
        if inner.options.session {
            inner.session.shared_state.hear_console(true);
            inner
                .send("session.subscribe", json!({ "events": ["log.entryAdded"] }))
                .await?;
        }
        try_join_all(
            intercept::intercepts(&*inner.interceptor)
                .into_iter()
                .map(|params| inner.send("network.addIntercept", params)),
        )
        .await?;
        let tree = inner.send("browsingContext.getTree", json!({})).await?;
        for info in tree["contexts"].as_array().into_iter().flatten() {
            lock(&inner.contexts).created(&inner.session, info, None);
        }
        // The tab that a browser starts with may show a page of its own, which takes no scripts.
        let browser = Self(inner);
        let first = browser.shared_state().read(|state| {
            state
                .tabs
                .iter()
                .map(|tab| tab.id.clone())
                .collect::<Vec<_>>()
        });
        browser.open_tab().await?;
        try_join_all(first.iter().map(|tab| browser.close_tab(tab))).await?;
        Ok(browser)
    }

    /// Calls a function in the probe's sandbox, and returns BiDi's description of its result.
    async fn run(&self, frame: &Frame, function: &str, arguments: Value) -> Result<Value> {
        let params = json!({
            "functionDeclaration": function, "arguments": arguments, "target": { "context": frame.id, "sandbox": SANDBOX },
            "awaitPromise": true, "serializationOptions": { "maxDomDepth": 0, "includeShadowTree": "all" },
        });
        let mut reply = self.0.send("script.callFunction", params).await?;
        match reply["exceptionDetails"]["text"].as_str() {
            Some(thrown) => Err(BrowserError::Refused(format!(
                "the page script failed: {thrown}"
            ))),
            None => Ok(reply["result"].take()),
        }
    }

    async fn to_tab(&self, tab: &str, command: &str, mut params: Value) -> Result<Value> {
        params["context"] = tab.into();
        self.0
            .send(&format!("browsingContext.{command}"), params)
            .await
    }

    /// A page that fails to load is an error of the command in some browsers, and an event in others.
    fn note_failure(&self, tab: &str, started: Result<Value>) -> Result<()> {
        match started {
            Err(BrowserError::Refused(why)) if !why.to_lowercase().contains("abort") => self
                .shared_state()
                .write_tab(tab, |tab| tab.load_error = Some(why)),
            Err(BrowserError::Refused(_)) | Ok(_) => {}
            Err(other) => return Err(other),
        }
        Ok(())
    }
}

impl Inner {
    async fn listen(self: Arc<Self>) {
        let events = poll_fn(|context| {
            *lock(&self.listener) = context.waker().clone();
            self.take_events();
            Poll::<()>::Pending
        });
        tokio::select! {
            () = events => {}
            () = self.session.shared_state.until(|state| state.gone.as_ref().map(drop)) => {}
        }
    }

    /// Events come in a queue of their own, so those that a reply overtook are taken in before it counts.
    fn take_events(self: &Arc<Self>) {
        let mut events = lock(&self.events);
        let listener = lock(&self.listener).clone();
        while let Poll::Ready(Some(event)) = tokio::task::unconstrained(events.next())
            .poll_unpin(&mut Context::from_waker(&listener))
        {
            if let Some(tab) =
                lock(&self.contexts).handle(&self.session, &event.method, &event.params)
            {
                tokio::spawn(self.clone().dress(tab));
            }
            if event.params["isBlocked"] == true {
                tokio::spawn(self.clone().paused(event));
            }
        }
    }

    fn paused(
        self: Arc<Self>,
        RawEvent { method, params, .. }: RawEvent,
    ) -> BoxFuture<'static, Result<Value>> {
        Box::pin(async move {
            let challenge = format!(
                "{}{}",
                params["request"]["request"], params["response"]["status"]
            );
            let again = method == "network.authRequired"
                && !lock(&self.contexts).challenged.insert(challenge);
            let (command, answer) = intercept::answer(
                &*self.interceptor,
                &self.session.shared_state,
                &method,
                &params,
                again,
            )
            .await;
            self.send(command, answer).await
        })
    }

    /// Gives a tab its size and its locale.
    async fn dress(self: Arc<Self>, tab: String) -> Result<Value> {
        if let Some(locale) = &self.options.locale {
            self.send(
                "emulation.setLocaleOverride",
                json!({ "locale": locale, "contexts": [tab] }),
            )
            .await?;
        }
        let (width, height) = *lock(&self.viewport);
        self.send(
            "browsingContext.setViewport",
            json!({ "context": tab, "viewport": { "width": width, "height": height }, "devicePixelRatio": 1 }),
        )
        .await
    }

    async fn send(self: &Arc<Self>, method: &str, params: Value) -> Result<Value> {
        let (socket, redialled) = self.socket.lock().await.clone();
        let reply = tokio::select! {
            reply = timeout(LONGEST_CALL, socket.send_raw(method, params)) => reply.map_err(|_| BrowserError::Timeout)?,
            closed = closing_of(&socket) => Err(closed),
        };
        self.take_events();
        match reply.map_err(|error| classify(&format!("{}: {}", error.error, error.message))) {
            Err(BrowserError::Gone(why)) if redialled || !self.session.remote => {
                Err(self.session.lose(&why))
            }
            // The command is not sent again, since it may have been carried out.
            Err(BrowserError::Gone(_)) => self.redial().await.and(Err(BrowserError::Stale)),
            other => other,
        }
    }

    async fn redial(&self) -> Result<()> {
        let mut socket = self.socket.lock().await;
        if !socket.1 {
            *socket = (self.session.dial().await?, true);
            *lock(&self.events) = socket.0.subscribe_raw();
            let subscribed = timeout(
                LONGEST_CALL,
                socket
                    .0
                    .send_raw("session.subscribe", json!({ "events": EVENTS })),
            )
            .await;
            subscribed.ok().and_then(Result::ok).ok_or_else(|| {
                self.session
                    .lose("the connection dropped, and its session was gone")
            })?;
            self.session.shared_state.write(|state| {
                state
                    .tabs
                    .iter_mut()
                    .for_each(|tab| (tab.navigating, tab.loads) = Default::default());
                state
                    .notes
                    .push("the connection to the browser dropped and was made again".into());
            });
        }
        Ok(())
    }
}

#[async_trait]
impl Browser for Bidi {
    fn shared_state(&self) -> &SharedBrowserState {
        &self.0.session.shared_state
    }

    async fn navigate(&self, tab: &str, url: &Url) -> Result<()> {
        self.note_failure(
            tab,
            self.to_tab(tab, "navigate", json!({ "url": url, "wait": "none" }))
                .await,
        )
    }

    async fn traverse(&self, tab: &str, delta: i64) -> Result<bool> {
        match self
            .to_tab(tab, "traverseHistory", json!({ "delta": delta }))
            .await
        {
            Err(BrowserError::Stale) => Ok(false),
            other => other.map(|_| true),
        }
    }

    async fn reload(&self, tab: &str) -> Result<()> {
        self.note_failure(
            tab,
            self.to_tab(tab, "reload", json!({ "wait": "none" })).await,
        )
    }

    async fn stop_loading(&self, tab: &str) -> Result<()> {
        self.run(&Frame::top(tab), "() => stop()", json!([]))
            .await
            .map(drop)
    }

    async fn call(&self, frame: &Frame, method: &str, request: &str) -> Result<String> {
        let call = || {
            self.run(frame, CALL_PROBE, json!([{ "type": "string", "value": method }, { "type": "string", "value": request }]))
        };
        let mut result = call().await?;
        if result["type"] == "null" {
            self.run(
                frame,
                &format!("() => {{\n{}\n}}", self.0.scripts.probe),
                json!([]),
            )
            .await?;
            result = call().await?;
        }
        serde_json::from_value(result["value"].take()).map_err(|_| BrowserError::Stale)
    }

    async fn child_frame(&self, frame: &Frame, element: u64) -> Result<Option<Frame>> {
        let window = self
            .run(
                frame,
                "id => __browseUrl.elementOf(id)?.contentWindow",
                json!([{ "type": "number", "value": element }]),
            )
            .await?;
        Ok(window["value"]["context"].as_str().map(|id| Frame {
            tab: frame.tab.clone(),
            id: id.into(),
        }))
    }

    async fn reveal_roots(&self, frame: &Frame) -> Result<bool> {
        let hosts = self
            .run(frame, "() => __browseUrl.takeSuspects()", json!([]))
            .await?;
        let roots = hosts["value"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|host| &host["value"]["shadowRoot"]);
        let roots: Vec<_> = roots
            .filter(|root| root["value"]["mode"] == "closed")
            .map(|root| json!({ "sharedId": root["sharedId"] }))
            .collect();
        if roots.is_empty() {
            return Ok(false);
        }
        self.run(
            frame,
            "(...roots) => roots.forEach(root => __browseUrl.adoptRoot(root))",
            roots.into(),
        )
        .await
        .map(|_| true)
    }

    async fn set_files(&self, frame: &Frame, element: u64, files: &[PathBuf]) -> Result<bool> {
        if self.0.session.remote {
            return Ok(false);
        }
        let input = self
            .run(
                frame,
                "id => __browseUrl.elementOf(id)",
                json!([{ "type": "number", "value": element }]),
            )
            .await?;
        // Some browsers refuse an input that is in no document.
        let params = json!({ "context": frame.id, "element": { "sharedId": input["sharedId"] }, "files": files });
        Ok(self.0.send("input.setFiles", params).await.is_ok())
    }

    async fn input(&self, focus: &Frame, events: &[Input]) -> Result<()> {
        for batch in batches(events) {
            match batch {
                Batch::Source(source) => drop(
                    self.0
                        .send(
                            "input.performActions",
                            json!({ "context": focus.tab, "actions": [source] }),
                        )
                        .await?,
                ),
                Batch::Text(text) => drop(
                    self.call(focus, "insertText", &json!({ "text": text }).to_string())
                        .await?,
                ),
            }
        }
        Ok(())
    }

    async fn screenshot(&self, tab: &str) -> Result<Vec<u8>> {
        let reply = self
            .to_tab(
                tab,
                "captureScreenshot",
                json!({ "format": { "type": "image/jpeg", "quality": 0.85 } }),
            )
            .await?;
        decoded(&reply["data"])
    }

    async fn whole_page(&self, tab: &str, form: Whole) -> Result<Vec<u8>> {
        let (command, params) = match form {
            Whole::Picture(width, height) => {
                let clip =
                    json!({ "type": "box", "x": 0, "y": 0, "width": width, "height": height });
                (
                    "captureScreenshot",
                    json!({ "origin": "document", "clip": clip }),
                )
            }
            Whole::Pdf => ("print", json!({ "background": true })),
        };
        decoded(&self.to_tab(tab, command, params).await?["data"])
    }

    async fn evaluate(&self, tab: &str, expression: &str) -> Result<String> {
        let params = json!({ "expression": expression, "target": { "context": tab }, "awaitPromise": true, "userActivation": true });
        let reply = self.0.send("script.evaluate", params).await?;
        let thrown = || {
            BrowserError::Refused(format!(
                "the script threw {}",
                reply["exceptionDetails"]["text"]
                    .as_str()
                    .unwrap_or_default()
            ))
        };
        reply["result"]["value"]
            .as_str()
            .map(String::from)
            .ok_or_else(thrown)
    }

    async fn resize(&self, tab: &str, size: (u32, u32)) -> Result<()> {
        *lock(&self.0.viewport) = size;
        self.0.clone().dress(tab.into()).await.map(drop)
    }

    async fn answer_dialog(&self, tab: &str, accept: bool, text: Option<&str>) -> Result<()> {
        let context = lock(&self.0.contexts)
            .asking
            .remove(tab)
            .unwrap_or(tab.into());
        self.to_tab(
            &context,
            "handleUserPrompt",
            json!({ "accept": accept, "userText": text.unwrap_or_default() }),
        )
        .await
        .map(drop)
    }

    async fn open_tab(&self) -> Result<String> {
        let created = self
            .0
            .send("browsingContext.create", json!({ "type": "tab" }))
            .await?;
        let id = created["context"].as_str().unwrap_or_default();
        lock(&self.0.contexts).created(
            &self.0.session,
            &json!({ "context": id, "url": "about:blank" }),
            None,
        );
        self.0.clone().dress(id.into()).await.map(|_| id.into())
    }

    async fn show_tab(&self, tab: &str) -> Result<()> {
        self.to_tab(tab, "activate", json!({})).await?;
        self.0.clone().dress(tab.into()).await.map(drop)
    }

    async fn close_tab(&self, tab: &str) -> Result<()> {
        self.shared_state()
            .write(|state| state.tabs.retain(|open| open.id != tab));
        self.to_tab(tab, "close", json!({})).await.map(drop)
    }

    async fn cookies(&self) -> Result<Vec<Cookie>> {
        let reply = self.0.send("storage.getCookies", json!({})).await?;
        Ok(reply["cookies"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(cookies::cookie_from)
            .collect())
    }

    async fn set_cookies(&self, cookies: &[Cookie]) -> Result<()> {
        join_all(
            cookies
                .iter()
                .map(|cookie| self.0.send("storage.setCookie", cookies::cookie_to(cookie))),
        )
        .await;
        Ok(())
    }

    async fn close(&self) {
        self.0.session.close(self.0.options.grace()).await;
    }
}
