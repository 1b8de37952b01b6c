//! Waiting while a person decides on a write, and then for what the write brings.

use std::time::Duration;

use crate::browser::{BrowserState, Tab};
use crate::page::driver::TabDriver;
use crate::policy::Questions;

/// The page has stopped counting the request as an action's work by the time that it is sent.
const LONGEST_ANSWER: Duration = Duration::from_secs(8);

/// `asked` and `before` are the questions and the tab as the action found them. False if no one was
/// asked since.
pub(in crate::page) async fn await_approval(
    driver: &TabDriver,
    asked: Questions,
    before: &Tab,
) -> bool {
    let writes = &driver.policy.writes;
    writes.until_answered().await;
    if writes.questions() == asked {
        return false;
    }
    let all_answered = |state: &BrowserState| {
        let sent = state
            .tab(&before.id)
            .into_iter()
            .flat_map(|tab| &tab.writes);
        let mut new = sent.filter(|write| before.writes.iter().all(|old| old.id != write.id));
        new.all(|write| write.status.is_some() || writes.kept_back(&write.url))
            .then_some(())
    };
    if writes.was_approved() {
        let _ = tokio::time::timeout(LONGEST_ANSWER, driver.state().until(all_answered)).await;
    }
    true
}
