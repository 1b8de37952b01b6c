//! What every run and replay goes through between its last step and its outcome.
//!
//! Each download is saved or told as lost, and a run whose browser has died is not done.

use std::time::Duration;

use tokio::time::timeout;

use crate::agent::Ending;
use crate::browser::{Browser, BrowserError, BrowserState, DownloadState};
use crate::page::Page;
use crate::runtime::browser_session::BrowserSession;
use crate::types::error::Result;
use crate::types::journal::DownloadStatus;
use crate::types::outcome::Status;
use crate::types::text::{cut, quote};

/// A browser that takes longer to answer is slow, and not known to be dead.
const SIGN_OF_LIFE: Duration = Duration::from_secs(5);

/// How the work of a run came to an end.
pub(super) enum Finish {
    ByItself(Result<Ending>),
    /// By an interrupt or the time limit, after which nothing is waited for.
    Stopped(Ending),
}

/// Writes each download to the journal as it begins, so that a kill cannot hide it. It never ends.
pub(super) fn log_downloads(
    session: &BrowserSession,
    page: &Page,
) -> impl Future<Output = Ending> + use<> {
    let browser = session.browser.shared_state().clone();
    let policy = session.policy.clone();
    let log = page.files().log.clone();
    async move {
        let mut logged = 0;
        loop {
            let next = |state: &BrowserState| state.downloads.get(logged).cloned();
            let download = browser.until(next).await;
            let name = policy.secrets.redact(&download.name);
            log.record(&download.id, &name, DownloadStatus::Begun);
            logged += 1;
        }
    }
}

/// `stopped` cuts the wait for downloads short, and leaves the ending as it is.
pub(super) async fn wind_up(
    finish: Finish,
    session: &BrowserSession,
    page: &mut Page,
    stopped: impl Future<Output = Ending>,
) -> Result<Ending> {
    let ending = match finish {
        Finish::Stopped(ending) => Ok(ending),
        Finish::ByItself(ending) => {
            tokio::select! {
                biased;
                _ = stopped => {}
                () = await_downloads(session, page) => {}
            }
            let ending =
                ending.map(|ending| Ending::for_want_of_approval(session).unwrap_or(ending));
            unless_browser_died(ending, &*session.browser).await
        }
    };
    report_downloads(session, page);
    ending
}

/// Tells the user why the run does not end yet.
async fn await_downloads(session: &BrowserSession, page: &mut Page) {
    // The last action's write may have been held late.
    session.policy.writes.until_answered().await;
    let browser = session.browser.shared_state();
    let is_alive = browser.read(|state| state.gone.is_none());
    for download in browser.read(|state| state.downloads.clone()) {
        if is_alive && download.state == DownloadState::Running {
            let name = quote(&cut(&page.redact(&download.name), 200));
            let notice = format!("waiting for the download of {name}, for 10 minutes at most");
            session.reporter.notice(notice);
        }
    }
    page.finish_downloads().await;
}

/// Saves what has finished, and tells the user and the journal of the rest.
pub(super) fn report_downloads(session: &BrowserSession, page: &mut Page) {
    page.collect_downloads();
    for notice in page.take_notices() {
        session.reporter.notice(notice);
    }
}

async fn unless_browser_died(ending: Result<Ending>, browser: &dyn Browser) -> Result<Ending> {
    let ending = ending?;
    if ending.status != Status::Done {
        return Ok(ending);
    }
    // Not every backend learns of a death without asking, and this call needs no page.
    if let Ok(Err(gone @ BrowserError::Gone(_))) = timeout(SIGN_OF_LIFE, browser.cookies()).await {
        return Err(gone.into());
    }
    match browser.shared_state().read(|state| state.gone.clone()) {
        Some(why) => Err(BrowserError::Gone(why).into()),
        None => Ok(ending),
    }
}
