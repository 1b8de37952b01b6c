//! A browser over classic WebDriver, which has no events: the shared state is brought up to date
//! by asking.
//!
//! Commands go to the session's current frame, so those for a frame run inside
//! [`Classic::in_frame`], one caller at a time.

mod navigation;
mod primitives;
mod probe;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::errors::is_open_dialog;
use super::session::Session;
use crate::browser::{
    Browser, BrowserError, Dialog, DialogKind, Frame, LONGEST_PROBE_CALL, Launch, Result, Scripts,
    Tab,
};
use crate::sys::lock;

/// What `classic.js` starts the page's alerts with.
const ALERT_MARKER: char = '\u{2063}';
const RESIZE_ATTEMPTS: usize = 3;
/// How often we look whether the tab of an unanswered command is still open.
const CLOSED_POLL_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Classic {
    session: Arc<Session>,
    scripts: Scripts,
    viewport: Mutex<(u32, u32)>,
    /// The frame that commands go to, if it is known. Holding it keeps other commands out.
    current_frame: tokio::sync::Mutex<Option<Frame>>,
    /// The way from its tab to each frame, as references to frame elements.
    frame_paths: Mutex<HashMap<String, Vec<Value>>>,
    /// A page that we asked for is loading, so its alerts are not marked yet.
    loading: AtomicBool,
}

impl Classic {
    pub(super) async fn open(session: Arc<Session>, launch: &Launch<'_>) -> Result<Self> {
        let browser = Self {
            session,
            scripts: launch.scripts.clone(),
            viewport: Mutex::new(launch.options.viewport),
            current_frame: tokio::sync::Mutex::default(),
            frame_paths: Mutex::default(),
            loading: AtomicBool::new(false),
        };
        let timeouts = json!({ "script": LONGEST_PROBE_CALL.as_millis() as u64 });
        browser.post("timeouts", timeouts).await?;
        browser.refresh_tabs().await?;
        let first_tab = browser
            .shared_state()
            .read(|state| state.tabs.first().map(|tab| tab.id.clone()))
            .ok_or(BrowserError::Stale)?;
        browser.show_tab(&first_tab).await?;
        if let Some(locale) = &launch.options.locale {
            browser.check_locale(locale).await?;
        }
        Ok(browser)
    }

    async fn check_locale(&self, locale: &str) -> Result<()> {
        let language = self.execute("return navigator.language", json!([])).await?;
        if language != locale {
            return Err(BrowserError::Refused(format!(
                "this browser did not take the locale {locale}: \
                 generate that locale on this system, or use --browser chromium or firefox"
            )));
        }
        Ok(())
    }

    async fn request(&self, method: Method, path: &str, body: Value) -> Result<Value> {
        match self.session.request(method, path, &body).await {
            Ok(value) => Ok(value),
            Err(error) if is_open_dialog(&error) => Err(BrowserError::Stale),
            Err(error) => Err(self.session.handle_error(&error)),
        }
    }

    async fn post(&self, path: &str, body: Value) -> Result<Value> {
        self.request(Method::POST, path, body).await
    }

    async fn get(&self, path: &str) -> Result<Value> {
        self.request(Method::GET, path, Value::Null).await
    }

    async fn execute(&self, script: &str, arguments: Value) -> Result<Value> {
        let body = json!({ "script": script, "args": arguments });
        self.post("execute/sync", body).await
    }

    /// Runs commands in a frame. If they fail, the shared state is told why before the caller is.
    async fn in_frame<T>(
        &self,
        frame: &Frame,
        commands: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let mut current = self.current_frame.lock().await;
        let answer = async {
            self.switch_to(&mut current, frame).await?;
            commands.await
        };
        // WebKit never answers a command whose window closes under it, as a sign-in popup does.
        let result = tokio::select! {
            biased;
            result = answer => result,
            () = self.until_closed(&frame.tab) => Err(BrowserError::Stale),
        };
        if matches!(result, Err(BrowserError::Stale)) {
            *current = None;
            self.detect_dialog(&frame.tab).await;
            self.refresh_tabs().await?;
        }
        result
    }

    /// Runs commands in a tab's own frame.
    async fn in_tab<T>(&self, tab: &str, commands: impl Future<Output = Result<T>>) -> Result<T> {
        self.in_frame(&Frame::top(tab), commands).await
    }

    async fn switch_to(&self, current: &mut Option<Frame>, frame: &Frame) -> Result<()> {
        if current.as_ref() == Some(frame) {
            return Ok(());
        }
        // A switch that fails or is cancelled may stop anywhere on the way.
        *current = None;
        self.post("window", json!({ "handle": frame.tab })).await?;
        for element in self.path_to(frame) {
            self.post("frame", json!({ "id": element })).await?;
        }
        *current = Some(frame.clone());
        Ok(())
    }

    fn path_to(&self, frame: &Frame) -> Vec<Value> {
        let paths = lock(&self.frame_paths);
        paths.get(&frame.id).cloned().unwrap_or_default()
    }

    /// Returns a little after a tab has closed, so that an answer which is on its way comes first.
    /// The only tab is not watched, since the session ends with it.
    async fn until_closed(&self, tab: &str) {
        let mut is_closed = false;
        loop {
            sleep(CLOSED_POLL_INTERVAL).await;
            if is_closed {
                return;
            }
            if self.shared_state().read(|state| state.tabs.len() > 1)
                && let Ok(handles) = self.window_handles().await
            {
                is_closed = !handles.iter().any(|handle| handle == tab);
            }
        }
    }

    async fn window_handles(&self) -> Result<Vec<String>> {
        let reply = self.get("window/handles").await?;
        Ok(serde_json::from_value(reply).unwrap_or_default())
    }

    async fn refresh_tabs(&self) -> Result<()> {
        let handles = self.window_handles().await?;
        self.shared_state().write(|state| {
            state.tabs.retain(|tab| handles.contains(&tab.id));
            for id in handles {
                if state.tab(&id).is_none() {
                    state.tabs.push(Tab {
                        id,
                        ..Tab::default()
                    });
                }
            }
        });
        Ok(())
    }

    fn is_loading(&self) -> bool {
        self.loading.load(Ordering::SeqCst)
    }

    fn set_loading(&self, loading: bool) {
        self.loading.store(loading, Ordering::SeqCst);
    }

    async fn detect_dialog(&self, tab: &str) {
        let Ok(Value::String(text)) = self.get("alert/text").await else {
            return;
        };
        let dialog = Dialog {
            kind: self.dialog_kind(&text).await,
            message: text.trim_start_matches(ALERT_MARKER).into(),
            default_text: String::new(),
        };
        self.shared_state()
            .write_tab(tab, |tab| tab.dialog = Some(dialog));
    }

    async fn dialog_kind(&self, text: &str) -> DialogKind {
        // Whatever kind that of a loading page is, it will be dismissed, which is safe for each.
        if text.starts_with(ALERT_MARKER) || self.is_loading() {
            return DialogKind::Alert;
        }
        // Only a prompt takes text.
        match self.post("alert/text", json!({ "text": "" })).await {
            Ok(_) => DialogKind::Prompt,
            Err(_) => DialogKind::Confirm,
        }
    }

    /// Gives the window the size at which its page has ours.
    async fn fit_window(&self) -> Result<()> {
        let (width, height) = *lock(&self.viewport);
        let pixels = |value: &Value| value.as_f64().unwrap_or_default() as i64;
        for _ in 0..RESIZE_ATTEMPTS {
            let inner = self
                .execute("return [innerWidth, innerHeight]", json!([]))
                .await?;
            let outer = self.get("window/rect").await?;
            let missing_width = i64::from(width) - pixels(&inner[0]);
            let missing_height = i64::from(height) - pixels(&inner[1]);
            if missing_width == 0 && missing_height == 0 {
                break;
            }
            let rect = json!({
                "width": pixels(&outer["width"]) + missing_width,
                "height": pixels(&outer["height"]) + missing_height,
            });
            self.post("window/rect", rect).await?;
        }
        Ok(())
    }
}
