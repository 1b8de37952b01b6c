//! Reaching an origin's storage: in a tab that shows it, or through a blank page of that origin.

use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::timeout;
use url::Url;

use crate::browser::{BLANK_PATH, Browser, BrowserError, Frame, Result};
use crate::storage::profile::state::OriginStorage;
use crate::types::text::mend_surrogates;

/// The most of one origin's IndexedDB that is saved, in characters of JSON.
const LARGEST_INDEXED_DB: usize = 8 << 20;
/// A page that takes longer over its local storage is hung, and is read another time.
const SHORT_TIMEOUT: Duration = Duration::from_secs(3);
const LONG_TIMEOUT: Duration = Duration::from_secs(20);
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
    show_blank_page(browser, tab, origin).await?;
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
    if show_blank_page(browser, tab, origin).await.is_ok()
        && let Ok(Some(failed)) = call(browser, tab, "writeStorage", &request, LONG_TIMEOUT).await
    {
        return failed;
    }
    vec!["its storage".into()]
}

/// Runs `work` in a tab of its own, which is gone again before anyone else looks at the tabs.
pub(super) async fn in_spare_tab<T>(
    browser: &dyn Browser,
    work: impl AsyncFnOnce(&str) -> T,
) -> Result<T> {
    let tab = within(LONG_TIMEOUT, browser.open_tab()).await?;
    let result = work(&tab).await;
    let _ = timeout(SHORT_TIMEOUT, browser.close_tab(&tab)).await;
    Ok(result)
}

/// No request leaves, and none of the site's scripts run.
async fn show_blank_page(browser: &dyn Browser, tab: &str, origin: &str) -> Result<()> {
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
        call::<Value>(browser, tab, "settle", &request, SHORT_TIMEOUT).await?;
        Ok(())
    };
    within(BLANK_PAGE_TIMEOUT, load).await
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
