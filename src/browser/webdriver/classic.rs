//! The browser primitives over classic WebDriver, which has no events: the board is brought up to date by asking.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use reqwest::Method;
use serde_json::{Value, json};
use thirtyfour::error::WebDriverErrorInner as Inner;
use tokio::sync::MutexGuard;
use tokio::time::Instant;
use url::Url;

use super::actions::{Batch, batches};
use super::session::Session;
use crate::browser::{
    Browser, BrowserError, Cookie, Dialog, DialogKind, Frame, Input, Launch, Result, Scripts,
    SharedBrowserState, Tab, decoded,
};
use crate::sys::lock;

/// What `classic.js` starts the page's alerts with.
const ALERT_SIGN: char = '\u{2063}';
const CALL: &str = "const [method, request, done] = arguments; \
    if (!globalThis.__browseUrl) done(null); \
    else __browseUrl.call(method, request).then((reply) => done([reply, location.href, window.__leaving]), (thrown) => done(`${thrown}`));";
/// A browser's own error page has had no response, and says why.
const LOAD_ERROR: &str = "return /^(http|about:blank$)/.test(location.href) && !performance.getEntriesByType('navigation')[0]?.transferSize \
    && !document.doctype && !document.title && document.body?.childElementCount === 0 && (document.body.textContent.slice(0, 200) \
    || location.href === 'about:blank' && /^http/.test(arguments[0]) && 'the browser refused it') || null";
/// The drivers' own waiting for pages blocks every command on a page that never finishes loading, so we ask instead.
const POLL: Duration = Duration::from_millis(15);
const SLOWEST_SERVER: Duration = Duration::from_secs(25);
/// A link may lead to a download, and then no page comes.
const SLOWEST_LINK: Duration = Duration::from_secs(8);
/// Keeps the blank page that a tab starts on out of its history.
const LEAVE_BLANK: &str = "return location.href === 'about:blank' && /^http/.test(arguments[0]) && !location.replace(arguments[0])";
const NO_COOKIES: &str =
    "classic WebDriver reaches only the open page's cookies: use --browser chromium or firefox";
const NO_PAGE: &str = "no page came; if this was a download, this browser cannot save it, but --browser chromium and firefox can";
/// Nothing is answered in a frame that may run no scripts.
const FRAME_ELEMENT: &str = "const frame = __browseUrl.elementOf(arguments[0]); \
    return frame?.hasAttribute('sandbox') && !frame.sandbox.contains('allow-scripts') ? null : frame";

pub(super) struct Classic {
    session: Arc<Session>,
    scripts: Scripts,
    viewport: Mutex<(u32, u32)>,
    /// The frame that commands go to, if it is known. Holding it keeps other commands out.
    at: tokio::sync::Mutex<Option<Frame>>,
    /// The way from its tab to each frame, as references to frame elements.
    paths: Mutex<HashMap<String, Vec<Value>>>,
    /// A page that we asked for is loading, so its alerts are not signed yet.
    loading: Mutex<bool>,
}

type Turn<'a> = MutexGuard<'a, Option<Frame>>;

impl Classic {
    pub(super) async fn open(session: Arc<Session>, launch: &Launch<'_>) -> Result<Self> {
        let scripts = launch.scripts.clone();
        let viewport = launch.options.viewport.into();
        let browser = Self {
            session,
            scripts,
            viewport,
            at: Default::default(),
            paths: Mutex::default(),
            loading: Mutex::default(),
        };
        browser
            .post("timeouts", json!({ "script": 30_000 }))
            .await?;
        browser.list_tabs().await?;
        browser
            .show_tab(
                &browser
                    .shared_state()
                    .read(|state| state.tabs.first().map(|tab| tab.id.clone()))
                    .ok_or(BrowserError::Stale)?,
            )
            .await?;
        if let Some(locale) = &launch.options.locale
            && browser
                .script("return navigator.language", json!([]))
                .await?
                != **locale
        {
            let fix = "generate that locale on this system, or use --browser chromium or firefox";
            return Err(BrowserError::Refused(format!(
                "this browser did not take the locale {locale}: {fix}"
            )));
        }
        Ok(browser)
    }

    async fn request(&self, method: Method, path: &str, body: Value) -> Result<Value> {
        self.session
            .request(method, path, &body)
            .await
            .map_err(|error| match &*error {
                Inner::UnexpectedAlertOpen(_) => BrowserError::Stale,
                _ => self.session.fault(&error),
            })
    }

    async fn post(&self, path: &str, body: Value) -> Result<Value> {
        self.request(Method::POST, path, body).await
    }

    async fn get(&self, path: &str) -> Result<Value> {
        self.request(Method::GET, path, Value::Null).await
    }

    async fn script(&self, source: &str, arguments: Value) -> Result<Value> {
        self.post(
            "execute/sync",
            json!({ "script": source, "args": arguments }),
        )
        .await
    }

    /// Runs commands in a frame. If they fail, the board is told why before the caller is.
    async fn within<T>(
        &self,
        frame: &Frame,
        commands: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let mut at = self.at.lock().await;
        let result = async {
            self.enter(&mut at, frame).await.and(Ok(()))?;
            commands.await
        }
        .await;
        if matches!(result, Err(BrowserError::Stale)) {
            *at = None;
            self.look_for_dialog(&frame.tab).await;
            self.list_tabs().await?;
        }
        result
    }

    async fn enter(&self, at: &mut Turn<'_>, frame: &Frame) -> Result<()> {
        if at.take().as_ref() != Some(frame) {
            self.post("window", json!({ "handle": frame.tab })).await?;
            let path = lock(&self.paths)
                .get(&frame.id)
                .cloned()
                .unwrap_or_default();
            for element in path {
                self.post("frame", json!({ "id": element })).await?;
            }
        }
        **at = Some(frame.clone());
        Ok(())
    }

    async fn list_tabs(&self) -> Result<()> {
        let handles: Vec<String> =
            serde_json::from_value(self.get("window/handles").await?).unwrap_or_default();
        self.shared_state().write(|state| {
            state.tabs.retain(|tab| handles.contains(&tab.id));
            let fresh: Vec<_> = handles
                .into_iter()
                .filter(|id| state.tab(id).is_none())
                .collect();
            state.tabs.extend(fresh.into_iter().map(|id| Tab {
                id,
                ..Tab::default()
            }));
        });
        Ok(())
    }

    async fn look_for_dialog(&self, tab: &str) {
        let Ok(Value::String(text)) = self.get("alert/text").await else {
            return;
        };
        let kind = match () {
            // Whatever kind it is, it will be dismissed, which is safe for each.
            () if text.starts_with(ALERT_SIGN) || *lock(&self.loading) => DialogKind::Alert,
            () if self.post("alert/text", json!({ "text": "" })).await.is_ok() => {
                DialogKind::Prompt
            }
            () => DialogKind::Confirm,
        };
        let dialog = Dialog {
            kind,
            message: text.trim_start_matches(ALERT_SIGN).into(),
            default_text: String::new(),
        };
        self.shared_state()
            .write_tab(tab, |tab| tab.dialog = Some(dialog));
    }

    /// Sends a command that loads a page, and waits for the page.
    async fn load(&self, tab: &str, path: &str, body: Value) -> Result<()> {
        let load = async {
            self.script("window.__leaving = true; addEventListener('hashchange', () => window.__leaving = false)", json!([])).await?;
            *lock(&self.loading) = true;
            self.shared_state()
                .write_tab(tab, |tab| (tab.unseen, tab.load_error) = (true, None));
            if self.script(LEAVE_BLANK, json!([body["url"]])).await? != true {
                self.post(path, body.clone()).await?;
            }
            let failure = match self.await_page(SLOWEST_SERVER).await? {
                false => Some(format!("no page came in {} s", SLOWEST_SERVER.as_secs())),
                true => self
                    .script(LOAD_ERROR, json!([body["url"]]))
                    .await?
                    .as_str()
                    .map(String::from),
            };
            self.shared_state()
                .write_tab(tab, |tab| tab.load_error = failure);
            Ok(())
        };
        self.within(&Frame::top(tab), load).await
    }

    /// False if the document that said it was leaving is still there in the end.
    async fn await_page(&self, patience: Duration) -> Result<bool> {
        let deadline = Instant::now() + patience;
        while Instant::now() < deadline {
            match self
                .script(
                    "return !window.__leaving && document.readyState !== 'loading'",
                    json!([]),
                )
                .await
            {
                Ok(Value::Bool(true)) => return Ok(true),
                Err(BrowserError::Stale)
                    if self.get("alert/text").await.is_ok()
                        || self.get("window").await.is_err() =>
                {
                    return Err(BrowserError::Stale);
                }
                Err(gone @ BrowserError::Gone(_)) => return Err(gone),
                _ => tokio::time::sleep(POLL).await,
            }
        }
        self.script(
            "const stayed = window.__leaving; window.__leaving = false; return !stayed",
            json!([]),
        )
        .await
        .map(|came| came == true)
    }

    /// Gives the window the size at which its page has ours.
    async fn fit(&self) -> Result<()> {
        let [width, height] = <[u32; 2]>::from(*lock(&self.viewport)).map(i64::from);
        for _ in 0..3 {
            let inner = self
                .script("return [innerWidth, innerHeight]", json!([]))
                .await?;
            let outer = self.get("window/rect").await?;
            let number = |value: &Value| value.as_f64().unwrap_or_default() as i64;
            let wider = width - number(&inner[0]);
            let taller = height - number(&inner[1]);
            if (wider, taller) == (0, 0) {
                break;
            }
            self.post("window/rect", json!({ "width": number(&outer["width"]) + wider, "height": number(&outer["height"]) + taller }))
                .await?;
        }
        Ok(())
    }
}

#[async_trait]
impl Browser for Classic {
    fn shared_state(&self) -> &SharedBrowserState {
        &self.session.shared_state
    }

    async fn navigate(&self, tab: &str, url: &Url) -> Result<()> {
        self.load(tab, "url", json!({ "url": url })).await
    }

    async fn traverse(&self, tab: &str, delta: i64) -> Result<bool> {
        let top = Frame::top(tab);
        let place = || {
            self.within(&top, self.script("return [location.href, performance.timeOrigin, history.state, window.__leaving]", json!([])))
        };
        let before = place().await?;
        self.within(
            &top,
            self.post(if delta < 0 { "back" } else { "forward" }, json!({})),
        )
        .await?;
        for _ in 0..40 {
            if place().await.ok().as_ref() != Some(&before) {
                return Ok(true);
            }
            tokio::time::sleep(POLL).await;
        }
        Ok(false)
    }

    async fn reload(&self, tab: &str) -> Result<()> {
        self.load(tab, "refresh", json!({})).await
    }

    async fn stop_loading(&self, tab: &str) -> Result<()> {
        self.within(&Frame::top(tab), self.script("stop()", json!([])))
            .await
            .map(drop)
    }

    async fn call(&self, frame: &Frame, method: &str, request: &str) -> Result<String> {
        let call = || {
            self.post(
                "execute/async",
                json!({ "script": CALL, "args": [method, request] }),
            )
        };
        let commands = async {
            let mut reply = call().await?;
            if reply.is_null() {
                // The probe comes first, so that the tracker does not take its timers for the page's.
                let install = format!(
                    "if (!globalThis.__browseUrl) {{\n{}\n{}\n{}\n}}",
                    self.scripts.probe,
                    self.scripts.tracker,
                    include_str!("classic.js")
                );
                self.script(&install, json!([])).await?;
                reply = call().await?;
            }
            if method == "settle" {
                self.list_tabs().await?;
            }
            if reply[2] == true {
                if !self.await_page(SLOWEST_LINK).await? {
                    self.shared_state().note(NO_PAGE.into());
                }
                return Err(BrowserError::Stale);
            }
            match (reply.as_str(), reply[0].as_str(), reply[1].as_str()) {
                (Some(thrown), ..) => Err(BrowserError::Refused(format!(
                    "the page script failed: {thrown}"
                ))),
                (_, Some(result), Some(url)) => {
                    *lock(&self.loading) = false;
                    self.shared_state()
                        .write_tab(&frame.id, |tab| tab.url = url.into());
                    Ok(result.into())
                }
                _ => Err(BrowserError::Stale),
            }
        };
        self.within(frame, commands).await
    }

    async fn child_frame(&self, frame: &Frame, element: u64) -> Result<Option<Frame>> {
        let reference = self
            .within(frame, self.script(FRAME_ELEMENT, json!([element])))
            .await?;
        let mut paths = lock(&self.paths);
        let path = paths
            .get(&frame.id)
            .into_iter()
            .flatten()
            .cloned()
            .chain([reference.clone()])
            .collect();
        paths.insert(element.to_string(), path);
        Ok(reference.is_object().then(|| Frame {
            tab: frame.tab.clone(),
            id: element.to_string(),
        }))
    }

    async fn reveal_roots(&self, frame: &Frame) -> Result<bool> {
        let commands = async {
            let hosts = self.script("return __browseUrl.takeSuspects().filter((host) => !host.shadowRoot).slice(0, 40)", json!([])).await?;
            let mut found = false;
            for id in hosts
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|host| host.as_object()?.values().next()?.as_str())
            {
                if let Ok(root) = self.get(&format!("element/{id}/shadow")).await {
                    found |= self
                        .script("__browseUrl.adoptRoot(arguments[0])", json!([root]))
                        .await
                        .is_ok();
                }
            }
            Ok(found)
        };
        self.within(frame, commands).await
    }

    async fn set_files(&self, _: &Frame, _: u64, _: &[PathBuf]) -> Result<bool> {
        Ok(false)
    }

    async fn input(&self, focus: &Frame, events: &[Input]) -> Result<()> {
        for batch in batches(events) {
            match batch {
                Batch::Source(source) => drop(
                    self.within(
                        &Frame::top(&focus.tab),
                        self.post("actions", json!({ "actions": [source] })),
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
        let data = self
            .within(&Frame::top(tab), self.get("screenshot"))
            .await?;
        decoded(&data)
    }

    async fn evaluate(&self, tab: &str, expression: &str) -> Result<String> {
        let value = self
            .within(
                &Frame::top(tab),
                self.script(&format!("return {expression}"), json!([])),
            )
            .await?;
        serde_json::from_value(value).map_err(|_| BrowserError::Stale)
    }

    async fn resize(&self, tab: &str, size: (u32, u32)) -> Result<()> {
        *lock(&self.viewport) = size;
        self.show_tab(tab).await
    }

    async fn answer_dialog(&self, _: &str, accept: bool, text: Option<&str>) -> Result<()> {
        if let Some(text) = text {
            self.post("alert/text", json!({ "text": text })).await?;
        }
        let accept = accept && !*lock(&self.loading);
        self.post(
            if accept {
                "alert/accept"
            } else {
                "alert/dismiss"
            },
            json!({}),
        )
        .await
        .map(drop)
    }

    async fn open_tab(&self) -> Result<String> {
        let opened = self.post("window/new", json!({ "type": "tab" })).await?;
        self.list_tabs().await?;
        let id = opened["handle"].as_str().unwrap_or_default();
        self.show_tab(id).await.map(|()| id.into())
    }

    async fn show_tab(&self, tab: &str) -> Result<()> {
        self.within(&Frame::top(tab), self.fit()).await
    }

    async fn close_tab(&self, tab: &str) -> Result<()> {
        self.within(
            &Frame::top(tab),
            self.request(Method::DELETE, "window", Value::Null),
        )
        .await?;
        self.list_tabs().await
    }

    async fn cookies(&self) -> Result<Vec<Cookie>> {
        Err(BrowserError::Refused(NO_COOKIES.into()))
    }

    async fn set_cookies(&self, _: &[Cookie]) -> Result<()> {
        Err(BrowserError::Refused(NO_COOKIES.into()))
    }

    async fn close(&self) {
        self.session.close(Duration::from_secs(2)).await;
    }
}
