//! A window in which a person signs in by hand, while the login is saved.

use std::time::Duration;

use tokio::time::timeout;
use url::Url;

use crate::browser::locate::has_display;
use crate::browser::{BrowserOptions, BrowserState};
use crate::runtime::browser_session::BrowserSession;
use crate::sys::env::Env;
use crate::types::address;
use crate::types::error::{Error, Result};
use crate::types::event::Events;
use crate::types::reporter::Reporter;

/// A browser that ends with its window cannot be asked afterwards, so it is asked this often.
const SAVE_EVERY: Duration = Duration::from_millis(300);
const DATABASES_EVERY: u32 = 6;
const LONGEST: Duration = Duration::from_secs(2 * 3600);

/// Ends when the window is closed, when `stop` ends, or after two hours.
pub fn login(
    url: &str,
    options: BrowserOptions,
    stop: impl Future<Output = ()>,
) -> (Events, impl Future<Output = Result<()>>) {
    let mut reporter = Reporter::default();
    let events = reporter.listen();
    (events, sign_in(url.to_owned(), options, reporter, stop))
}

async fn sign_in(
    url: String,
    mut options: BrowserOptions,
    reporter: Reporter,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let env = Env::load()?;
    let url = address::start(&url)?;
    if !options.keeps_logins() {
        return Err(Error::Input(
            "say where to keep the login: add --profile NAME".into(),
        ));
    }
    if !options.is_remote() && !has_display() {
        let advice = "sign in elsewhere, and use `browse-url profile import`";
        return Err(Error::Input(format!(
            "there is no display to sign in on: {advice}"
        )));
    }
    options.headed = true;
    options.is_for_a_person = true;
    let mut session =
        BrowserSession::open_without_limits(&options, &url, &env, &reporter, None).await?;
    let watched = tokio::select! {
        watched = save_until_closed(&mut session, &url) => watched,
        _ = timeout(LONGEST, stop) => Ok(()),
    };
    let closed = session.close().await;
    watched?;
    if !closed.login_saved {
        return Err(Error::Input(
            "the login could not be saved; see above".into(),
        ));
    }
    Ok(())
}

/// Dialogs and tabs are the person's to handle, so the page layer stays out of it.
async fn save_until_closed(session: &mut BrowserSession, url: &Url) -> Result<()> {
    let browser = &*session.browser;
    let storage_state = &mut session.storage_state;
    storage_state.restore(browser).await?;
    storage_state.signed_in = true;
    let first_tab = browser
        .shared_state()
        .read(|state| state.tabs.first().map(|tab| tab.id.clone()));
    let tab = first_tab.unwrap_or_default();
    browser.show_tab(&tab).await?;
    browser.navigate(&tab, url).await?;
    session
        .reporter
        .notice("sign in, then close the window".into());

    let closed =
        |state: &BrowserState| (state.gone.is_some() || state.tabs.is_empty()).then_some(());
    for round in 1.. {
        if timeout(SAVE_EVERY, browser.shared_state().until(closed))
            .await
            .is_ok()
        {
            break;
        }
        storage_state.save(browser, false).await;
        if round % DATABASES_EVERY == 0 {
            storage_state.read_databases(browser).await;
        }
    }
    Ok(())
}
