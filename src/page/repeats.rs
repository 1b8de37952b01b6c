//! Keeping an action from being done again by someone who does not know that it took effect.
//!
//! A page may send an action's request seconds later, when the action has been reported as having
//! done nothing.

use super::driver::TabDriver;
use super::observe::PageSnapshot;
use crate::types::action::ActionKey;
use crate::types::notice::Notice;
use crate::types::traffic::{SentRequest, Traffic};

pub(super) struct LastAction {
    pub key: ActionKey,
    /// Of the page afterwards. It stands for as long as no action changes the page.
    pub fingerprint: u64,
    /// It had a request or a timer under way when it was reported.
    pub was_unfinished: bool,
}

/// Gives notice of what was sent and said between two snapshots with no action between them.
pub(super) fn notice_what_came_between(
    driver: &TabDriver,
    earlier: &PageSnapshot,
    later: &PageSnapshot,
) {
    let mut sent = later.requests_since(earlier);
    // A frame that has only now come into view brings its whole log.
    sent.retain(|request| {
        request.is_write()
            && earlier.shows_document(request.document)
            && !was_kept_back(driver, request)
    });
    if !sent.is_empty() {
        driver.notices.add(Notice::SentLate(Traffic(sent)));
    }
    let events = later.events_since(earlier);
    for event in events.filter(|event| earlier.shows_document(event.document)) {
        let notice = Notice::Meanwhile(event.to_notice().into());
        driver.notices.add(notice);
    }
}

/// A page logs what it tries to send, and cannot tell our refusal from a fault of the network.
pub(super) fn was_kept_back(driver: &TabDriver, request: &SentRequest) -> bool {
    request.is_write() && driver.policy.writes.kept_back(&request.url)
}

/// Whether this is the last action again, chosen before anyone was told what that has sent.
pub(super) fn is_blind_repeat(
    driver: &TabDriver,
    last: Option<&LastAction>,
    key: &ActionKey,
) -> bool {
    last.is_some_and(|last| last.key.may_be(key))
        && driver
            .notices
            .any(|notice| matches!(notice, Notice::SentLate(_)))
}
