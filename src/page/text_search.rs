//! Searching the text of a tab and its frames, in view or not.

use std::collections::VecDeque;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::driver::{FRAME_LIMIT, TabDriver};
use super::error::{PageResult, unless_interrupted};

/// How long a search that is tried again waits, if nothing changes sooner.
pub(super) const POLL: Duration = Duration::from_millis(250);

#[derive(Default, Deserialize)]
pub(super) struct Matches {
    pub count: usize,
    /// Further ones, in parts that are hidden or folded away.
    pub hidden: usize,
    frames: Vec<u64>,
}

/// Counts the matches in all frames, and scrolls to the one numbered `show`.
pub(super) async fn search(
    driver: &TabDriver,
    text: &str,
    show: Option<usize>,
) -> PageResult<Matches> {
    let mut all = Matches::default();
    let mut queue = VecDeque::from([driver.top_path()]);
    while let Some(path) = queue.pop_front() {
        let show_here = show.and_then(|show| show.checked_sub(all.count));
        let request = json!({ "text": text, "show": show_here });
        let here: Matches = if path.depth() == 0 {
            driver
                .probe_patiently(&path.frame, "findText", request)
                .await?
        } else {
            let answer = driver.probe_within(FRAME_LIMIT, &path.frame, "findText", request);
            answer.await.unwrap_or_default()
        };
        if show_here.is_some_and(|show| show < here.count) {
            driver.scroll_to_frame(&path).await?;
        }
        all.count += here.count;
        all.hidden += here.hidden;
        queue.extend(driver.child_frames(&path, &here.frames).await);
    }
    Ok(all)
}

pub(super) async fn count(driver: &TabDriver, text: &str) -> PageResult<usize> {
    Ok(search(driver, text, None).await?.count)
}

/// Returns when the tab's document has changed, or after a moment.
pub(super) async fn await_change(driver: &TabDriver) -> PageResult<()> {
    let request = json!({ "capMs": POLL.as_millis() as u64 });
    let changed = driver
        .probe::<Value>(&driver.top_frame(), "nextChange", request)
        .await;
    unless_interrupted(changed).map(drop)
}
