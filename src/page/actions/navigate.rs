//! Going to addresses, through the history and between tabs, and answering dialogs.
//!
//! A page whose request may have changed something is loaded again only by its address, or by
//! the form or the link that first led to it.

use tokio::time::timeout;

use crate::browser::{BrowserError, DialogKind};
use crate::page::Page;
use crate::page::driver::PROMPTLY;
use crate::page::effect::{Report, Trace};
use crate::page::error::{PageError, PageResult, refuse, unless_interrupted};
use crate::page::history::{Entry, HazardKind};
use crate::page::refusal::Refusal;
use crate::types::address::without_login;

pub(super) async fn navigate(
    page: &mut Page,
    typed: &str,
    trace: &mut Trace,
) -> PageResult<Report> {
    let current = &page.last_snapshot().url;
    let url = page
        .driver
        .policy
        .destination(typed.trim(), current)
        .await?;
    page.driver.policy.privacy.judge_address(&url)?;
    trace.address = Some(without_login(url.as_str()));
    begin_if_possible(page).await;
    page.go_to(&url).await?;
    Ok(Report::Nothing)
}

pub(super) async fn back(page: &mut Page) -> PageResult<Report> {
    check_traversal(page, -1)?;
    begin_if_possible(page).await;
    if !traverse(page, -1).await? {
        return refuse(Refusal::NoEarlierPage);
    }
    // The blank page that a tab starts on is no place to go back to.
    if page.observer.real_url(&page.driver) == "about:blank" {
        traverse(page, 1).await?;
        return refuse(Refusal::NoEarlierPage);
    }
    Ok(Report::Nothing)
}

pub(super) async fn forward(page: &mut Page) -> PageResult<Report> {
    check_traversal(page, 1)?;
    begin_if_possible(page).await;
    if !traverse(page, 1).await? {
        return refuse(Refusal::NoLaterPage);
    }
    Ok(Report::Nothing)
}

fn check_traversal(page: &Page, delta: isize) -> PageResult<()> {
    let destination = page.history.neighbour(page.driver.tab(), delta);
    let Some(hazard) = destination.and_then(|entry| entry.hazard.as_ref()) else {
        return Ok(());
    };
    let allowed = match hazard.kind {
        HazardKind::Form => page.driver.browser.traverses_without_posting(),
        HazardKind::Command => false,
        HazardKind::Unclear => true,
    };
    if allowed {
        Ok(())
    } else {
        refuse(Refusal::WouldResend(hazard.clone()))
    }
}

/// False if the history ends here.
async fn traverse(page: &mut Page, delta: isize) -> PageResult<bool> {
    let destination = page.history.neighbour(page.driver.tab(), delta).cloned();
    let driver = &page.driver;
    let moved = driver
        .watched(driver.browser.traverse(driver.tab(), delta as i64))
        .await;
    if unless_interrupted(moved)? == Some(false) {
        return Ok(false);
    }
    // A browser shows the answer to a form only from its cache.
    match (
        page.await_load().await,
        destination.filter(|entry| entry.posted),
    ) {
        (
            Err(PageError::Recoverable(_)),
            Some(Entry {
                hazard: Some(hazard),
                ..
            }),
        ) => return refuse(Refusal::NotCached(hazard)),
        (Err(PageError::Recoverable(_)), Some(_search)) => load_again(page).await?,
        (loaded, _) => loaded?,
    }
    Ok(true)
}

pub(super) async fn reload(page: &mut Page) -> PageResult<Report> {
    let current = page.history.current(page.driver.tab());
    if let Some(hazard) = current.and_then(|entry| entry.hazard.clone()) {
        return refuse(Refusal::WouldResend(hazard));
    }
    load_again(page).await?;
    Ok(Report::Nothing)
}

async fn load_again(page: &mut Page) -> PageResult<()> {
    let driver = &page.driver;
    unless_interrupted(driver.watched(driver.browser.reload(driver.tab())).await)?;
    page.await_load().await
}

/// A page that changes its view without loading must know that an action began. One that is broken
/// must not keep us.
async fn begin_if_possible(page: &Page) {
    let _ = timeout(PROMPTLY, page.begin_action()).await;
}

pub(super) async fn switch_tab(page: &mut Page, number: u64) -> PageResult<Report> {
    let id = page.driver.tabs.numbered(number)?;
    page.driver.tabs.switch_to(id).await;
    page.settle(None).await?;
    Ok(Report::SwitchedTab(number))
}

pub(super) async fn close_tab(page: &mut Page, number: u64) -> PageResult<Report> {
    let id = page.driver.tabs.numbered(number)?;
    if page.driver.state().read(|state| state.tabs.len()) == 1 {
        return refuse(Refusal::OnlyTab);
    }
    page.driver.tabs.close(&id).await?;
    page.settle(None).await?;
    Ok(Report::ClosedTab(number))
}

pub(super) async fn answer_dialog(
    page: &mut Page,
    accept: bool,
    text: Option<&str>,
) -> PageResult<Report> {
    let driver = &page.driver;
    let dialog = driver.open_dialog().ok_or(Refusal::NoDialog)?;
    let text = (dialog.kind == DialogKind::Prompt).then(|| text.unwrap_or(&dialog.default_text));
    driver
        .state()
        .write_tab(driver.tab(), |tab| tab.dialog = None);
    let answer = driver.browser.answer_dialog(driver.tab(), accept, text);
    timeout(PROMPTLY, answer)
        .await
        .unwrap_or(Err(BrowserError::Timeout))?;
    page.settle(None).await?;
    Ok(Report::DialogAnswered { accepted: accept })
}
