//! Calling the probe in the current frame.
//!
//! Classic WebDriver has no preload scripts and no isolated worlds, so the probe is put into the
//! page's own world when a call first misses it.

use std::time::Duration;

use serde_json::{Value, json};

use super::Classic;
use crate::browser::json::items;
use crate::browser::{Browser, BrowserError, Frame, Result};
use crate::types::notice::Notice;

/// Yields null without a probe, the exception as a string, or `[result, URL, is leaving]`.
const CALL_PROBE: &str = "const [method, request, done] = arguments; \
    if (!globalThis.__browseUrl) done(null); \
    else __browseUrl.call(method, request)\
    .then((reply) => done([reply, location.href, window.__leaving]), \
    (thrown) => done(`${thrown}`));";
const SUSPECTED_HOSTS: &str =
    "return __browseUrl.takeSuspects().filter((host) => !host.shadowRoot).slice(0, 40)";
/// The probe's method that follows each action, which may have opened or closed a tab.
const SETTLE: &str = "settle";
/// A link may lead to a download, and then no page comes.
const LINK_TIMEOUT: Duration = Duration::from_secs(8);

impl Classic {
    pub(super) async fn call_probe(
        &self,
        frame: &Frame,
        method: &str,
        request: &str,
    ) -> Result<String> {
        let body = json!({ "script": CALL_PROBE, "args": [method, request] });
        let mut reply = self.post("execute/async", body.clone()).await?;
        if reply.is_null() {
            self.install_scripts().await?;
            reply = self.post("execute/async", body).await?;
        }
        if method == SETTLE {
            self.refresh_tabs().await?;
        }
        if let Some(exception) = reply.as_str() {
            return Err(BrowserError::probe_failed(exception));
        }
        let is_leaving = reply[2] == true;
        if is_leaving {
            if !self.wait_for_page(LINK_TIMEOUT).await? {
                self.shared_state().add_notice(Notice::NoPageCame);
            }
            return Err(BrowserError::Stale);
        }
        let result = reply[0].as_str().ok_or(BrowserError::Stale)?;
        let url = reply[1].as_str().ok_or(BrowserError::Stale)?;
        self.set_loading(false);
        // Only a tab's own frame has the id of a tab.
        self.shared_state()
            .write_tab(&frame.id, |tab| tab.url = url.into());
        Ok(result.into())
    }

    async fn install_scripts(&self) -> Result<()> {
        // The probe comes first, so that the tracker does not take its timers for the page's.
        let script = format!(
            "if (!globalThis.__browseUrl) {{\n{}\n{}\n{}\n}}",
            self.scripts.probe,
            self.scripts.tracker,
            include_str!("classic.js")
        );
        self.execute(&script, json!([])).await?;
        Ok(())
    }

    /// Hands the probe the closed shadow roots of the elements it suspects. True if there were any.
    pub(super) async fn adopt_shadow_roots(&self) -> Result<bool> {
        let hosts = self.execute(SUSPECTED_HOSTS, json!([])).await?;
        let mut found = false;
        for id in items(&hosts).filter_map(element_id) {
            let Ok(root) = self.get(&format!("element/{id}/shadow")).await else {
                continue;
            };
            let adoption = self.execute("__browseUrl.adoptRoot(arguments[0])", json!([root]));
            found |= adoption.await.is_ok();
        }
        Ok(found)
    }
}

/// The id in a reference to an element, which is an object with one field.
fn element_id(reference: &Value) -> Option<&str> {
    reference.as_object()?.values().next()?.as_str()
}
