//! Reaching an origin's storage: in a tab that shows it, or through a blank page of that origin.

use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::timeout;
use url::Url;

use super::cookies::PATIENTLY;
use crate::browser::{BLANK_PATH, Browser, BrowserError, Frame, Result};
use crate::storage::profile::state::OriginStorage;
use crate::types::text::mend_surrogates;

/// The most of one origin's IndexedDB that is saved, in characters of JSON.
const LARGEST_INDEXED_DB: usize = 8 << 20;
/// A page that takes longer over its local storage is hung, and is read another time.
const SHORT_TIMEOUT: Duration = Duration::from_secs(3);
pub(super) const LONG_TIMEOUT: Duration = Duration::from_secs(20);
/// For a read between actions. The last read of a run makes up for it.
const BLANK_PAGE_TIMEOUT: Duration = Duration::from_secs(6);
const LONGEST_SETTLE_MS: u64 = 1000;

/// How much of an origin's storage to read.
#[derive(Clone, Copy)]
pub(super) enum ReadScope {
    LocalStorage,
    /// IndexedDB too.
    All,
}

/// What the injected `readStorage` returns.
#[derive(Deserialize)]
pub(super) struct StorageDump {
    pub origin: String,
    /// Those of local storage.
    pub items: Vec<(String, String)>,
    /// None unless IndexedDB was asked for.
    pub databases: Option<Vec<Value>>,
    /// What has no saved form, or is too large.
    #[serde(default)]
    pub lost: Vec<String>,
}

/// None if the tab shows no origin that has storage.
pub(super) async fn read(
    browser: &dyn Browser,
    tab: &str,
    scope: ReadScope,
) -> Result<Option<StorageDump>> {
    let (room, limit) = match scope {
        ReadScope::LocalStorage => (None, SHORT_TIMEOUT),
        ReadScope::All => (Some(LARGEST_INDEXED_DB), LONG_TIMEOUT),
    };
    call(browser, tab, "readStorage", &json!({ "room": room }), limit).await
}

/// For an origin that no tab shows. The spare `tab` goes there.
pub(super) async fn visit_and_read(
    browser: &dyn Browser,
    tab: &str,
    origin: &str,
    scope: ReadScope,
) -> Result<Option<StorageDump>> {
    let limit = match scope {
        ReadScope::LocalStorage => BLANK_PAGE_TIMEOUT,
        ReadScope::All => LONG_TIMEOUT,
    };
    show_blank_page(browser, tab, origin, limit).await?;
    read(browser, tab, scope).await
}

/// The spare `tab` goes to the origin. Returns what could not be restored.
pub(super) async fn write(
    browser: &dyn Browser,
    tab: &str,
    origin: &str,
    storage: &OriginStorage,
) -> Vec<String> {
    let items: Vec<_> = storage.local_storage.iter().collect();
    let request = json!({ "origin": origin, "items": items, "databases": storage.indexed_db });
    if show_blank_page(browser, tab, origin, PATIENTLY)
        .await
        .is_ok()
        && let Ok(Some(failed)) = call(browser, tab, "writeStorage", &request, PATIENTLY).await
    {
        return failed;
    }
    vec!["its storage".into()]
}

/// Runs `work` in a tab of its own, which is gone again before anyone else looks at the tabs.
pub(super) async fn in_spare_tab<T>(
    browser: &dyn Browser,
    opening_limit: Duration,
    work: impl AsyncFnOnce(&str) -> T,
) -> Result<T> {
    let tab = within(opening_limit, browser.open_tab()).await?;
    let result = work(&tab).await;
    let _ = timeout(SHORT_TIMEOUT, browser.close_tab(&tab)).await;
    Ok(result)
}

/// No request leaves, and none of the site's scripts run.
async fn show_blank_page(
    browser: &dyn Browser,
    tab: &str,
    origin: &str,
    limit: Duration,
) -> Result<()> {
    let url = Url::parse(&format!("{origin}{BLANK_PATH}")).map_err(|_| BrowserError::Stale)?;
    let load = async {
        browser.navigate(tab, &url).await?;
        let arrived_or_closed = browser.shared_state().until(|state| {
            let done = state
                .tab(tab)
                .is_none_or(|tab| !tab.navigating && tab.url == url.as_str());
            done.then_some(())
        });
        arrived_or_closed.await;
        let request = json!({ "capMs": LONGEST_SETTLE_MS });
        call::<Value>(browser, tab, "settle", &request, limit).await?;
        Ok(())
    };
    within(limit, load).await
}

/// Calls a function of the injected script in the tab's top frame.
async fn call<T: DeserializeOwned>(
    browser: &dyn Browser,
    tab: &str,
    method: &str,
    request: &Value,
    limit: Duration,
) -> Result<Option<T>> {
    let frame = Frame::top(tab);
    let reply = within(limit, browser.call(&frame, method, &request.to_string())).await?;
    serde_json::from_str(&mend_surrogates(&reply)).map_err(|_| BrowserError::Stale)
}

async fn within<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let finished = timeout(limit, work).await;
    finished.map_err(|_| BrowserError::Timeout)?
}
