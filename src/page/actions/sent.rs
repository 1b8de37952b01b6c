//! What an action sent: from the document's own log while that lasts, and else from the browser's.

use crate::browser::Tab;
use crate::page::Page;
use crate::page::observe::PageSnapshot;
use crate::page::repeats::was_kept_back;
use crate::types::notice::Notice;
use crate::types::traffic::{Answer, Channel, Destination, SentRequest, Traffic};

/// `before` and `tab` are the page and the tab as the action found them.
pub(super) fn since(page: &Page, before: &PageSnapshot, tab: &Tab) -> Vec<SentRequest> {
    let after = page.last_snapshot();
    let mut sent = after.requests_since(before);
    if before.document != after.document {
        sent.extend(writes_before_leaving(page, tab));
    } else if sent.is_empty() && before.is_same_page(after) {
        // A script asked for another page, and the answer left the tab where it was.
        sent.extend(new_page_request(page, tab, Answer::Unknown));
    }
    sent.retain(|request| !was_kept_back(&page.driver, request));
    sent
}

/// The requests that the effect names whatever else it says.
pub(super) fn worth_telling(
    page: &Page,
    tab: &Tab,
    sent: &[SentRequest],
    notices: &[Notice],
) -> Traffic {
    let mut told: Vec<_> = sent.iter().filter(|sent| sent.matters()).cloned().collect();
    let was_blocked = notices
        .iter()
        .any(|notice| matches!(notice, Notice::Blocked(_) | Notice::NotSent(_)));
    if was_blocked {
        told.retain(|request| request.answer != Answer::Unknown);
    } else if let Some(lost) = lost_page_request(page, tab) {
        told.retain(|request| request.url != lost.url);
        told.push(lost);
    }
    Traffic(told)
}

fn writes_before_leaving(page: &Page, tab: &Tab) -> Vec<SentRequest> {
    let writes = page
        .driver
        .state()
        .read(|state| Some(state.tab(&tab.id)?.writes.clone()));
    let is_known = |id: &str| tab.writes.iter().any(|known| known.id == id);
    writes
        .into_iter()
        .flatten()
        .filter(|write| write.commits == tab.commits && !is_known(&write.id))
        .map(|write| {
            let answer = write.status.map_or(Answer::Unknown, Answer::Status);
            seen_by_browser(page, tab, write.method, &write.url, answer)
        })
        .collect()
}

/// A page that did not load may have been an order that the site has taken.
fn lost_page_request(page: &Page, tab: &Tab) -> Option<SentRequest> {
    page.last_snapshot().load_error.as_ref()?;
    page.history.current(page.driver.tab())?.hazard.as_ref()?;
    new_page_request(page, tab, Answer::Failed)
}

/// The request for a document, if the tab has made one since the action began.
fn new_page_request(page: &Page, tab: &Tab, answer: Answer) -> Option<SentRequest> {
    let request = page.driver.read_tab(|now| now.page_request.clone())??;
    if tab.page_request.as_ref() == Some(&request) {
        return None;
    }
    Some(seen_by_browser(
        page,
        tab,
        request.method,
        &request.url,
        answer,
    ))
}

fn seen_by_browser(
    page: &Page,
    tab: &Tab,
    method: String,
    url: &str,
    answer: Answer,
) -> SentRequest {
    // A form may go to another site, such as a payment's, and is no analytics for that.
    let is_page = page.driver.read_tab(|now| now.url == url) == Some(true);
    let destination = match Destination::of(url, &tab.url) {
        Destination::ThirdParty if is_page => Destination::SameSite,
        destination => destination,
    };
    SentRequest {
        id: 0,
        document: page.last_snapshot().document,
        channel: Channel::Http(method),
        url: page.redact(url),
        answer,
        by_action: true,
        destination,
    }
}
