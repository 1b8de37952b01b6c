//! Reaching an origin's storage: in a tab that shows it, or through an empty page that stands in for it.

use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::timeout;
use url::Url;

use crate::browser::{BLANK_PATH, Browser, BrowserError, Frame, Result};
use crate::storage::profile::state::OriginStorage;

/// The most of one origin's IndexedDB that is saved, in characters of JSON.
const DATABASE_ROOM: usize = 8 << 20;
/// A page that takes longer over its local storage is hung, and is read another time.
const QUICK: Duration = Duration::from_secs(3);
const SLOW: Duration = Duration::from_secs(20);

/// How much of an origin's storage to read.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// Its local storage.
    Items,
    /// Its IndexedDB too.
    Everything,
}

#[derive(Deserialize)]
pub(super) struct Read {
    pub origin: String,
    pub items: Vec<(String, String)>,
    pub databases: Option<Vec<Value>>,
    /// What has no saved form, or is too large.
    #[serde(default)]
    pub lost: Vec<String>,
}

async fn call<T: DeserializeOwned>(
    browser: &dyn Browser,
    tab: &str,
    method: &str,
    request: &Value,
    limit: Duration,
) -> Result<Option<T>> {
    let reply = timeout(
        limit,
        browser.call(&Frame::top(tab), method, &request.to_string()),
    )
    .await
    .map_err(|_| BrowserError::Timeout)??;
    serde_json::from_str(&crate::types::text::mend_surrogates(&reply))
        .map_err(|_| BrowserError::Stale)
}

/// None if the tab shows no origin that has storage.
pub(super) async fn read(browser: &dyn Browser, tab: &str, part: Part) -> Result<Option<Read>> {
    let (room, limit) = match part {
        Part::Items => (None, QUICK),
        Part::Everything => (Some(DATABASE_ROOM), SLOW),
    };
    call(browser, tab, "readStorage", &json!({ "room": room }), limit).await
}

/// Shows the empty page of `origin` in the tab. No request leaves, and none of the site's scripts run.
async fn stand_in(browser: &dyn Browser, tab: &str, origin: &str) -> Result<()> {
    let url = Url::parse(&format!("{origin}{BLANK_PATH}")).map_err(|_| BrowserError::Stale)?;
    let arrive = async {
        browser.navigate(tab, &url).await?;
        browser
            .shared_state()
            .until(|state| {
                state
                    .tab(tab)
                    .is_none_or(|tab| !tab.navigating && tab.url == url.as_str())
                    .then_some(())
            })
            .await;
        call::<Value>(browser, tab, "settle", &json!({ "capMs": 1000 }), QUICK)
            .await
            .map(drop)
    };
    timeout(QUICK * 2, arrive)
        .await
        .map_err(|_| BrowserError::Timeout)?
}

pub(super) async fn read_apart(
    browser: &dyn Browser,
    tab: &str,
    origin: &str,
    part: Part,
) -> Result<Option<Read>> {
    stand_in(browser, tab, origin).await?;
    read(browser, tab, part).await
}

/// Returns what could not be restored.
pub(super) async fn write(
    browser: &dyn Browser,
    tab: &str,
    origin: &str,
    storage: &OriginStorage,
) -> Vec<String> {
    let request = json!({ "origin": origin, "items": storage.items.iter().collect::<Vec<_>>(), "databases": storage.databases });
    let written = async {
        stand_in(browser, tab, origin).await.and(Ok(()))?;
        call(browser, tab, "writeStorage", &request, SLOW).await
    };
    written
        .await
        .ok()
        .flatten()
        .unwrap_or(vec!["its storage".into()])
}

/// Runs `work` in a tab of its own, which is gone again before anyone else looks at the tabs.
pub(super) async fn in_spare_tab<T>(
    browser: &dyn Browser,
    work: impl AsyncFnOnce(&str) -> T,
) -> Result<T> {
    let tab = timeout(SLOW, browser.open_tab())
        .await
        .map_err(|_| BrowserError::Timeout)??;
    let result = work(&tab).await;
    let _ = timeout(QUICK, browser.close_tab(&tab)).await;
    Ok(result)
}
