//! The browser primitives as classic WebDriver commands.

use std::path::PathBuf;

use async_trait::async_trait;
use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use super::Classic;
use crate::browser::json::{decode_base64, text};
use crate::browser::webdriver::actions::{Batch, batches, insert_text};
use crate::browser::webdriver::session::QUIT_GRACE;
use crate::browser::{Browser, BrowserError, Cookie, Frame, Input, Result, SharedBrowserState};
use crate::sys::lock;

const NO_COOKIES: &str =
    "classic WebDriver reaches only the open page's cookies: use --browser chromium or firefox";
/// Nothing is answered in a frame that may run no scripts.
const FRAME_ELEMENT: &str = "const frame = __browseUrl.elementOf(arguments[0]); \
    return frame?.hasAttribute('sandbox') && !frame.sandbox.contains('allow-scripts') \
    ? null : frame";

#[async_trait]
impl Browser for Classic {
    fn shared_state(&self) -> &SharedBrowserState {
        &self.session.state
    }

    async fn navigate(&self, tab: &str, url: &Url) -> Result<()> {
        let load = self.load(tab, "url", json!({ "url": url }));
        self.in_tab(tab, load).await
    }

    async fn traverse(&self, tab: &str, delta: i64) -> Result<bool> {
        let command = if delta < 0 { "back" } else { "forward" };
        self.move_in_history(tab, command).await
    }

    async fn reload(&self, tab: &str) -> Result<()> {
        self.in_tab(tab, self.load(tab, "refresh", json!({}))).await
    }

    async fn stop_loading(&self, tab: &str) -> Result<()> {
        self.in_tab(tab, self.execute("stop()", json!([]))).await?;
        Ok(())
    }

    async fn call(&self, frame: &Frame, method: &str, request: &str) -> Result<String> {
        let call = self.call_probe(frame, method, request);
        self.in_frame(frame, call).await
    }

    async fn child_frame(&self, frame: &Frame, element: u64) -> Result<Option<Frame>> {
        let lookup = self.execute(FRAME_ELEMENT, json!([element]));
        let reference = self.in_frame(frame, lookup).await?;
        let is_frame = reference.is_object();
        let child = frame.in_same_tab(element.to_string());
        let mut path = self.path_to(frame);
        path.push(reference);
        lock(&self.frame_paths).insert(child.id.clone(), path);
        Ok(is_frame.then_some(child))
    }

    async fn reveal_roots(&self, frame: &Frame) -> Result<bool> {
        self.in_frame(frame, self.adopt_shadow_roots()).await
    }

    async fn set_files(&self, _: &Frame, _: u64, _: &[PathBuf]) -> Result<bool> {
        Ok(false)
    }

    async fn input(&self, focus: &Frame, events: &[Input]) -> Result<()> {
        for batch in batches(events) {
            match batch {
                Batch::Actions(sequence) => {
                    let body = json!({ "actions": [sequence.to_json()] });
                    self.in_tab(&focus.tab, self.post("actions", body)).await?;
                }
                Batch::Text(text) => insert_text(self, focus, text).await?,
            }
        }
        Ok(())
    }

    async fn screenshot(&self, tab: &str) -> Result<Vec<u8>> {
        let data = self.in_tab(tab, self.get("screenshot")).await?;
        decode_base64(&data)
    }

    async fn evaluate(&self, tab: &str, expression: &str) -> Result<String> {
        let script = format!("return {expression}");
        let value = self.in_tab(tab, self.execute(&script, json!([]))).await?;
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
        let command = if accept && !self.is_loading() {
            "alert/accept"
        } else {
            "alert/dismiss"
        };
        self.post(command, json!({})).await?;
        Ok(())
    }

    fn loads_tabs_at_once(&self) -> bool {
        false
    }

    async fn open_tab(&self) -> Result<String> {
        let opened = self.post("window/new", json!({ "type": "tab" })).await?;
        self.refresh_tabs().await?;
        let id = text(&opened["handle"]);
        self.show_tab(id).await?;
        Ok(id.into())
    }

    async fn show_tab(&self, tab: &str) -> Result<()> {
        self.in_tab(tab, self.fit_window()).await
    }

    async fn close_tab(&self, tab: &str) -> Result<()> {
        let close = self.request(Method::DELETE, "window", Value::Null);
        self.in_tab(tab, close).await?;
        self.refresh_tabs().await
    }

    async fn cookies(&self) -> Result<Vec<Cookie>> {
        Err(BrowserError::Refused(NO_COOKIES.into()))
    }

    async fn set_cookies(&self, _: &[Cookie]) -> Result<()> {
        Err(BrowserError::Refused(NO_COOKIES.into()))
    }

    async fn close(&self) {
        self.session.close(QUIT_GRACE).await;
    }
}
