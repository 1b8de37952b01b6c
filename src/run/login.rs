//! A window in which a person signs in by hand, while the login is saved.

use std::time::Duration;

use tokio::time::timeout;

use crate::browser::{BrowserOptions, BrowserState};
use crate::policy::Policy;
use crate::runtime::browser_session::BrowserSession;
use crate::sys::env::Env;
use crate::types::error::{Error, Result};
use crate::types::event::{Events, Reporter};

/// A browser that ends with its window cannot be asked afterwards, so it is asked this often.
const SAVE_EVERY: Duration = Duration::from_millis(300);
const DATABASES_EVERY: u32 = 6;
const LONGEST: Duration = Duration::from_secs(2 * 3600);

/// Ends when the window is closed, when `stop` ends, or after two hours.
pub fn login(
    url: &str,
    mut options: BrowserOptions,
    stop: impl Future<Output = ()>,
) -> (Events, impl Future<Output = Result<()>>) {
    let mut reporter = Reporter::default();
    let url = crate::types::address::start(url);
    (reporter.listen(), async move {
        let env = Env::load()?;
        let url = url?;
        if !options.keeps_logins() {
            return Err(Error::Input(
                "say where to keep the login: add --profile NAME".into(),
            ));
        }
        if !options.is_remote() && !crate::browser::locate::has_display() {
            return Err(Error::Input("there is no display to sign in on: sign in elsewhere, and use `browse-url profile import`".into()));
        }
        options.headed = true;
        let mut session = BrowserSession::open(
            &options,
            Policy::for_a_person(&url, &options, &env).await?,
            &url,
            &env,
            &reporter,
            Some(LONGEST),
        )
        .await?;
        let BrowserSession {
            browser,
            storage_state,
            ..
        } = &mut session;
        // Dialogs and tabs are the person's to handle, so the page layer stays out of it.
        let watch = async {
            storage_state.restore(&**browser).await?;
            storage_state.signed_in = true;
            let tab = browser
                .shared_state()
                .read(|state| state.tabs.first().map(|tab| tab.id.clone()))
                .unwrap_or_default();
            browser.show_tab(&tab).await?;
            browser.navigate(&tab, &url).await?;
            reporter.notice("sign in, then close the window".into());
            let closed = |state: &BrowserState| {
                (state.gone.is_some() || state.tabs.is_empty()).then_some(())
            };
            for round in 1.. {
                if timeout(SAVE_EVERY, browser.shared_state().until(closed))
                    .await
                    .is_ok()
                {
                    break;
                }
                storage_state.save(&**browser, false).await;
                if round % DATABASES_EVERY == 0 {
                    storage_state.read_databases(&**browser).await;
                }
            }
            Ok(())
        };
        let watched = tokio::select! {
            watched = watch => watched,
            _ = timeout(LONGEST, stop) => Ok(()),
        };
        let saved = session.close().await;
        watched.and(if saved {
            Ok(())
        } else {
            Err(Error::Input(
                "the login could not be saved; see above".into(),
            ))
        })
    })
}
