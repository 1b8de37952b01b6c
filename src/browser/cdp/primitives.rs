//! The browser primitives as CDP commands.

use std::path::PathBuf;

use async_trait::async_trait;
use futures_util::future::{join_all, try_join_all};
use serde_json::json;
use url::Url;

use super::events::remote_object_text;
use super::targets::device_metrics;
use super::{Cdp, cookies};
use crate::browser::json::{decode_base64, items, text};
use crate::browser::{
    Browser, BrowserError, CALL_PROBE, Cookie, Frame, FullPageFormat, Input, Result,
    SharedBrowserState,
};
use crate::sys::lock;

const JPEG_QUALITY: u8 = 85;

#[async_trait]
impl Browser for Cdp {
    fn shared_state(&self) -> &SharedBrowserState {
        &self.shared.state
    }

    async fn navigate(&self, tab: &str, url: &Url) -> Result<()> {
        self.wait_for_connection().await;
        let ready = lock(&self.shared.registry)
            .find_target(tab)
            .map(|(_, target)| target.ready.clone())
            .ok_or(BrowserError::Stale)?;
        ready.await;
        let params = json!({ "url": url, "transitionType": "typed" });
        let reply = self.send_to_tab(tab, "Page.navigate", params).await?;
        if let Some(why) = reply["errorText"].as_str()
            && !why.ends_with("ERR_ABORTED")
        {
            self.shared_state()
                .write_tab(tab, |tab| tab.load_error = Some(why.into()));
        }
        Ok(())
    }

    async fn traverse(&self, tab: &str, delta: i64) -> Result<bool> {
        let history = self
            .send_to_tab(tab, "Page.getNavigationHistory", json!({}))
            .await?;
        let current = history["currentIndex"].as_i64().unwrap_or_default();
        let Ok(index) = usize::try_from(current + delta) else {
            return Ok(false);
        };
        let entry = &history["entries"][index];
        // The blank page that a tab starts on is no place to go back to.
        if entry.is_null() || (index == 0 && entry["url"] == "about:blank") {
            return Ok(false);
        }
        let params = json!({ "entryId": entry["id"] });
        self.send_to_tab(tab, "Page.navigateToHistoryEntry", params)
            .await?;
        Ok(true)
    }

    fn traverses_without_posting(&self) -> bool {
        true
    }

    async fn reload(&self, tab: &str) -> Result<()> {
        self.send_to_tab(tab, "Page.reload", json!({})).await?;
        Ok(())
    }

    async fn stop_loading(&self, tab: &str) -> Result<()> {
        self.send_to_tab(tab, "Page.stopLoading", json!({})).await?;
        Ok(())
    }

    async fn call(&self, frame: &Frame, method: &str, request: &str) -> Result<String> {
        let world = self.world_of(frame).await?;
        let call_probe = || {
            let arguments = json!([{ "value": method }, { "value": request }]);
            let call = self.call_for_value(&world, CALL_PROBE, arguments);
            self.shared.unless_forbidden(&frame.tab, call)
        };
        let mut value = call_probe().await?;
        if value.is_null() {
            self.install_probe(&world).await?;
            value = call_probe().await?;
        }
        serde_json::from_value(value).map_err(|_| BrowserError::Stale)
    }

    async fn child_frame(&self, frame: &Frame, element: u64) -> Result<Option<Frame>> {
        let world = self.world_of(frame).await?;
        let node = self.node_of(&world, element).await?;
        Ok(node["frameId"].as_str().map(|id| frame.in_same_tab(id)))
    }

    async fn reveal_roots(&self, frame: &Frame) -> Result<bool> {
        let world = self.world_of(frame).await?;
        let hosts = self
            .call_for_nodes(&world, "() => __browseUrl.takeSuspects()", json!([]))
            .await?;
        let adoptions = hosts
            .iter()
            .map(|host| &host["shadowRoot"]["value"])
            .filter(|root| root["mode"] == "closed")
            .map(|root| self.adopt_shadow_root(&world, root));
        let adopted = try_join_all(adoptions).await?;
        Ok(!adopted.is_empty())
    }

    async fn set_files(&self, frame: &Frame, element: u64, files: &[PathBuf]) -> Result<bool> {
        if !self.shared.settings.is_local {
            return Ok(false);
        }
        let world = self.world_of(frame).await?;
        let node = self.node_of(&world, element).await?;
        let params = json!({ "backendNodeId": node["backendNodeId"], "files": files });
        self.send(&world.session, "DOM.setFileInputFiles", params)
            .await?;
        Ok(true)
    }

    async fn input(&self, focus: &Frame, events: &[Input]) -> Result<()> {
        let session = self.session_of(&focus.tab).await?;
        // Text reaches the page by another route than keys, and would overtake them; the rest is
        // sent together.
        let is_text = |event: &Input| matches!(event, Input::Text(_));
        for batch in events.chunk_by(|a, b| !is_text(a) && !is_text(b)) {
            let mut replies = Vec::new();
            for event in batch {
                let (method, params) = lock(&self.input_state).apply(event);
                replies.push(self.send(&session, method, params));
            }
            try_join_all(replies).await?;
        }
        Ok(())
    }

    async fn screenshot(&self, tab: &str) -> Result<Vec<u8>> {
        let params = json!({ "format": "jpeg", "quality": JPEG_QUALITY, "optimizeForSpeed": true });
        let capture = self.send_to_tab(tab, "Page.captureScreenshot", params);
        let reply = self.shared.unless_forbidden(tab, capture).await?;
        decode_base64(&reply["data"])
    }

    async fn full_page(&self, tab: &str, form: FullPageFormat) -> Result<Vec<u8>> {
        let capture = match form {
            FullPageFormat::Picture(width, height) => {
                let clip = json!({ "x": 0, "y": 0, "width": width, "height": height, "scale": 1 });
                let params = json!({ "captureBeyondViewport": true, "clip": clip });
                self.send_to_tab(tab, "Page.captureScreenshot", params)
            }
            FullPageFormat::Pdf => {
                let params = json!({ "printBackground": true, "preferCSSPageSize": true });
                self.send_to_tab(tab, "Page.printToPDF", params)
            }
        };
        decode_base64(&self.shared.unless_forbidden(tab, capture).await?["data"])
    }

    async fn evaluate(&self, tab: &str, expression: &str) -> Result<String> {
        let params = json!({
            "expression": expression,
            "awaitPromise": true,
            "returnByValue": true,
            "userGesture": true,
        });
        let evaluation = self.send_to_tab(tab, "Runtime.evaluate", params);
        let reply = self.shared.unless_forbidden(tab, evaluation).await?;
        let details = &reply["exceptionDetails"];
        if details.is_null()
            && let Some(value) = reply["result"]["value"].as_str()
        {
            return Ok(value.into());
        }
        let exception = remote_object_text(&details["exception"]);
        let first_line = exception.lines().next().unwrap_or_default();
        Err(BrowserError::script_threw(first_line))
    }

    async fn resize(&self, tab: &str, size: (u32, u32)) -> Result<()> {
        let params = device_metrics(size);
        self.send_to_tab(tab, "Emulation.setDeviceMetricsOverride", params)
            .await?;
        Ok(())
    }

    async fn answer_dialog(&self, tab: &str, accept: bool, text: Option<&str>) -> Result<()> {
        let params = json!({ "accept": accept, "promptText": text.unwrap_or_default() });
        self.send_to_tab(tab, "Page.handleJavaScriptDialog", params)
            .await?;
        Ok(())
    }

    async fn open_tab(&self) -> Result<String> {
        let params = json!({ "url": "about:blank" });
        let reply = self.send_in_context("Target.createTarget", params).await?;
        let id = text(&reply["targetId"]);
        // Until its id was known, it passed for one of the user's.
        if self.shared.settings.is_guest {
            lock(&self.shared.registry).own_tabs.insert(id.into());
            let params = json!({ "targetId": id, "flatten": true });
            self.send_to_browser("Target.attachToTarget", params)
                .await?;
        }
        let listed = self
            .shared_state()
            .until(|state| state.tab(id).map(|tab| tab.id.clone()));
        Ok(listed.await)
    }

    async fn show_tab(&self, tab: &str) -> Result<()> {
        self.send_to_browser("Target.activateTarget", json!({ "targetId": tab }))
            .await?;
        Ok(())
    }

    async fn close_tab(&self, tab: &str) -> Result<()> {
        self.send_to_browser("Target.closeTarget", json!({ "targetId": tab }))
            .await?;
        self.shared_state().remove_tab(tab);
        Ok(())
    }

    async fn cookies(&self) -> Result<Vec<Cookie>> {
        let reply = self
            .send_in_context("Storage.getCookies", json!({}))
            .await?;
        let cookies = items(&reply["cookies"]).filter_map(cookies::from_json);
        Ok(cookies.collect())
    }

    async fn set_cookies(&self, cookies: &[Cookie]) -> Result<()> {
        let requests = cookies.iter().map(|cookie| {
            let params = json!({ "cookies": [cookies::to_json(cookie)] });
            self.send_in_context("Storage.setCookies", params)
        });
        join_all(requests).await;
        Ok(())
    }

    async fn close(&self) {
        self.shut_down().await;
    }
}
