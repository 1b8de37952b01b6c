//! Judging the page that a tab has come to, besides the request for it.
//!
//! A prefetched page is shown without a request that could be paused. Prefetching is off in a
//! profile of our own, but not in the user's. A forbidden page is left at once, and nothing that
//! it says gets out of this backend.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::json;
use tokio::time::timeout;
use url::Url;

use super::Shared;
use super::connection::Event;
use crate::browser::intercept::BLANK_PATH;
use crate::browser::json::text;
use crate::browser::{BrowserError, BrowserState, Result};
use crate::sys::lock;
use crate::types::notice::Notice;

const LEAVING_TIMEOUT: Duration = Duration::from_secs(3);
/// It takes the forbidden page's place in the history, so that `back` leads to the page before.
const LEAVE: &str = "location.replace('about:blank')";

/// The origin of a document that a site has given. None for the browser's own and for ours.
fn site_of(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    let is_ours = url.path() == BLANK_PATH && url.query().is_none();
    let is_web = matches!(url.scheme(), "http" | "https");
    (is_web && !is_ours).then(|| url.origin().ascii_serialization())
}

impl Shared {
    /// Notes where a tab is, and has it leave a forbidden page.
    pub(super) fn on_commit(self: &Arc<Self>, event: &Event) {
        let frame = &event.params["frame"];
        let site = site_of(text(&frame["url"]));
        let mut registry = lock(&self.registry);
        let Some(target) = registry.targets.get_mut(&event.session) else {
            return;
        };
        if frame["id"] != target.tab || target.sites.last() == Some(&site) {
            return;
        }
        target.sites.push(site.clone());
        if let Some(site) = site {
            let tab = target.tab.clone();
            let session = event.session.clone();
            tokio::spawn(self.clone().leave_if_forbidden(tab, session, site));
        }
    }

    async fn leave_if_forbidden(self: Arc<Self>, tab: String, session: String, site: String) {
        let Err(denial) = self.settings.interceptor.judge(&site).await else {
            return;
        };
        self.state.add_notice(Notice::Blocked(denial));
        if self.sites_from(&tab, None) == [site] {
            let params = json!({ "expression": LEAVE });
            self.connection
                .send_and_forget(&session, "Runtime.evaluate", params);
        }
    }

    /// The sites that a tab has shown from this place of its list on, or else the one it shows.
    fn sites_from(&self, tab: &str, first: Option<usize>) -> Vec<String> {
        let registry = lock(&self.registry);
        let Some((_, target)) = registry.find_target(tab) else {
            return Vec::new();
        };
        let first = first.unwrap_or(target.sites.len().saturating_sub(1));
        target.sites.iter().skip(first).flatten().cloned().collect()
    }

    /// The answer of a call to a tab, unless the tab showed a forbidden page at any time of it.
    pub(super) async fn unless_forbidden<T>(
        &self,
        tab: &str,
        call: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let first = lock(&self.registry)
            .find_target(tab)
            .map_or(0, |(_, target)| target.sites.len().saturating_sub(1));
        let answer = call.await;
        for site in self.sites_from(tab, Some(first)) {
            if self.settings.interceptor.judge(&site).await.is_ok() {
                continue;
            }
            let has_left = |state: &BrowserState| {
                let shown = state.tab(tab).and_then(|tab| site_of(&tab.url));
                (shown.as_ref() != Some(&site)).then_some(())
            };
            // The caller asks again at once, and should then find the page that follows.
            let _ = timeout(LEAVING_TIMEOUT, self.state.until(has_left)).await;
            return Err(BrowserError::Stale);
        }
        answer
    }

    /// Whether the policy is known to allow the address. One that was requested has been looked
    /// up, so there is nothing to wait for.
    pub(super) fn is_known_allowed(&self, url: &str) -> bool {
        let verdict = |site: String| self.settings.interceptor.judge(&site).now_or_never();
        site_of(url).is_none_or(|site| matches!(verdict(site), Some(Ok(()))))
    }

    /// Whether an event comes from a tab that may show a forbidden page.
    pub(super) fn may_be_forbidden(&self, event: &Event) -> bool {
        let tab = lock(&self.registry)
            .targets
            .get(&event.session)
            .map(|target| target.tab.clone());
        let sites = tab.map(|tab| self.sites_from(&tab, None));
        sites
            .iter()
            .flatten()
            .any(|site| !self.is_known_allowed(site))
    }
}
