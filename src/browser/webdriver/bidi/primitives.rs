//! The browser primitives as BiDi commands.

use std::path::PathBuf;

use async_trait::async_trait;
use futures_util::future::join_all;
use serde_json::json;
use url::Url;

use super::{Bidi, as_function, cookies};
use crate::browser::json::{decode_base64, items, text};
use crate::browser::webdriver::actions::{Batch, batches, insert_text};
use crate::browser::{
    Browser, BrowserError, CALL_PROBE, Cookie, Frame, FullPageFormat, Input, Result,
    SharedBrowserState,
};
use crate::sys::lock;

const JPEG_QUALITY: f64 = 0.85;

#[async_trait]
impl Browser for Bidi {
    fn shared_state(&self) -> &SharedBrowserState {
        &self.session().state
    }

    async fn navigate(&self, tab: &str, url: &Url) -> Result<()> {
        let params = json!({ "url": url, "wait": "none" });
        self.start_loading(tab, "browsingContext.navigate", params)
            .await
    }

    async fn traverse(&self, tab: &str, delta: i64) -> Result<bool> {
        let params = json!({ "delta": delta });
        let traversal = self.send_to(tab, "browsingContext.traverseHistory", params);
        match traversal.await {
            Ok(_) => Ok(true),
            // Drivers say "no such history entry".
            Err(BrowserError::Stale) => Ok(false),
            Err(other) => Err(other),
        }
    }

    async fn reload(&self, tab: &str) -> Result<()> {
        self.start_loading(tab, "browsingContext.reload", json!({ "wait": "none" }))
            .await
    }

    async fn stop_loading(&self, tab: &str) -> Result<()> {
        self.call_function(&Frame::top(tab), "() => stop()", json!([]))
            .await?;
        Ok(())
    }

    async fn call(&self, frame: &Frame, method: &str, request: &str) -> Result<String> {
        let call_probe = || {
            let arguments = json!([
                { "type": "string", "value": method },
                { "type": "string", "value": request },
            ]);
            self.call_function(frame, CALL_PROBE, arguments)
        };
        let mut result = call_probe().await?;
        if result["type"] == "null" {
            let install = as_function(self.scripts.probe);
            self.call_function(frame, &install, json!([])).await?;
            result = call_probe().await?;
        }
        serde_json::from_value(result["value"].take()).map_err(|_| BrowserError::Stale)
    }

    async fn child_frame(&self, frame: &Frame, element: u64) -> Result<Option<Frame>> {
        let function = "id => __browseUrl.elementOf(id)?.contentWindow";
        let arguments = json!([{ "type": "number", "value": element }]);
        let window = self.call_function(frame, function, arguments).await?;
        let context = window["value"]["context"].as_str();
        Ok(context.map(|id| frame.in_same_tab(id)))
    }

    async fn reveal_roots(&self, frame: &Frame) -> Result<bool> {
        let hosts = self
            .call_function(frame, "() => __browseUrl.takeSuspects()", json!([]))
            .await?;
        let roots: Vec<_> = items(&hosts["value"])
            .map(|host| &host["value"]["shadowRoot"])
            .filter(|root| root["value"]["mode"] == "closed")
            .map(|root| json!({ "sharedId": root["sharedId"] }))
            .collect();
        if roots.is_empty() {
            return Ok(false);
        }
        let adopt = "(...roots) => roots.forEach(root => __browseUrl.adoptRoot(root))";
        self.call_function(frame, adopt, roots.into()).await?;
        Ok(true)
    }

    async fn set_files(&self, frame: &Frame, element: u64, files: &[PathBuf]) -> Result<bool> {
        if self.session().is_remote {
            return Ok(false);
        }
        let function = "id => __browseUrl.elementOf(id)";
        let arguments = json!([{ "type": "number", "value": element }]);
        let input = self.call_function(frame, function, arguments).await?;
        let params = json!({
            "context": frame.id,
            "element": { "sharedId": input["sharedId"] },
            "files": files,
        });
        // Some browsers refuse an input that is in no document.
        Ok(self.send("input.setFiles", params).await.is_ok())
    }

    async fn input(&self, focus: &Frame, events: &[Input]) -> Result<()> {
        for batch in batches(events) {
            match batch {
                Batch::Actions(sequence) => {
                    let params = json!({ "context": focus.tab, "actions": [sequence.to_json()] });
                    self.send("input.performActions", params).await?;
                }
                Batch::Text(text) => insert_text(self, focus, text).await?,
            }
        }
        Ok(())
    }

    async fn screenshot(&self, tab: &str) -> Result<Vec<u8>> {
        let params = json!({ "format": { "type": "image/jpeg", "quality": JPEG_QUALITY } });
        let reply = self
            .send_to(tab, "browsingContext.captureScreenshot", params)
            .await?;
        decode_base64(&reply["data"])
    }

    async fn full_page(&self, tab: &str, form: FullPageFormat) -> Result<Vec<u8>> {
        let capture = match form {
            FullPageFormat::Picture(width, height) => {
                let params = json!({
                    "origin": "document",
                    "clip": { "type": "box", "x": 0, "y": 0, "width": width, "height": height },
                });
                self.send_to(tab, "browsingContext.captureScreenshot", params)
            }
            FullPageFormat::Pdf => {
                self.send_to(tab, "browsingContext.print", json!({ "background": true }))
            }
        };
        decode_base64(&capture.await?["data"])
    }

    async fn evaluate(&self, tab: &str, expression: &str) -> Result<String> {
        let params = json!({
            "expression": expression,
            "target": { "context": tab },
            "awaitPromise": true,
            "userActivation": true,
        });
        let reply = self.send("script.evaluate", params).await?;
        if let Some(value) = reply["result"]["value"].as_str() {
            return Ok(value.into());
        }
        let exception = text(&reply["exceptionDetails"]["text"]);
        Err(BrowserError::script_threw(exception))
    }

    async fn resize(&self, tab: &str, size: (u32, u32)) -> Result<()> {
        *lock(&self.connection.viewport) = size;
        self.connection.apply_emulation(tab).await
    }

    async fn answer_dialog(&self, tab: &str, accept: bool, text: Option<&str>) -> Result<()> {
        let frame = lock(&self.connection.contexts).dialog_frames.remove(tab);
        let context = frame.as_deref().unwrap_or(tab);
        let params = json!({ "accept": accept, "userText": text.unwrap_or_default() });
        self.send_to(context, "browsingContext.handleUserPrompt", params)
            .await?;
        Ok(())
    }

    async fn open_tab(&self) -> Result<String> {
        let created = self
            .send("browsingContext.create", json!({ "type": "tab" }))
            .await?;
        let id = text(&created["context"]);
        let info = json!({ "context": id, "url": "about:blank" });
        lock(&self.connection.contexts).add(self.session(), &info, None);
        self.connection.apply_emulation(id).await?;
        Ok(id.into())
    }

    async fn show_tab(&self, tab: &str) -> Result<()> {
        self.send_to(tab, "browsingContext.activate", json!({}))
            .await?;
        self.connection.apply_emulation(tab).await
    }

    async fn close_tab(&self, tab: &str) -> Result<()> {
        self.shared_state().remove_tab(tab);
        self.send_to(tab, "browsingContext.close", json!({}))
            .await?;
        Ok(())
    }

    async fn cookies(&self) -> Result<Vec<Cookie>> {
        let reply = self.send("storage.getCookies", json!({})).await?;
        let cookies = items(&reply["cookies"]).filter_map(cookies::from_json);
        Ok(cookies.collect())
    }

    async fn set_cookies(&self, cookies: &[Cookie]) -> Result<()> {
        let requests = cookies
            .iter()
            .map(|cookie| self.send("storage.setCookie", cookies::set_cookie_params(cookie)));
        join_all(requests).await;
        Ok(())
    }

    async fn close(&self) {
        let grace = self.connection.options.shutdown_grace();
        self.session().close(grace).await;
    }
}
