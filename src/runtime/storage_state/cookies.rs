//! Reading the browser's cookies, and telling a sign-out from a browser that has lost them.
//!
//! Chromium starts a crashed network process again without its session cookies, and with the others
//! as it last wrote them to disk. So a browser that holds cookies gets a canary: a session cookie
//! that no site can see or remove. A read without the canary is never taken for the login.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::Notify;
use tokio::time::timeout;

use super::StorageStateSync;
use crate::browser::{Browser, BrowserError, BrowserState, Cookie, Result};
use crate::storage::profile::state::{Cookies, cookies_by_key};

/// For a read between actions, which the next one makes up for.
pub(super) const BRIEFLY: Duration = Duration::from_secs(5);
/// For loading a login. A browser's first answer may take as long as its first page would.
pub(super) const PATIENTLY: Duration = Duration::from_secs(60);
const ASK_AGAIN_AFTER: Duration = Duration::from_millis(500);
/// A read that a closing window cuts short may fail before the window is reported as closed.
const WINDOW_CLOSING: Duration = Duration::from_secs(1);

/// No host can have a name under `.invalid`.
const CANARY_DOMAIN: &str = "canary.browse-url.invalid";
/// An expiry in the past, in seconds since 1970. Setting it deletes a cookie.
const EXPIRED: i64 = 1;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Canary {
    /// The browser has had nothing to lose yet.
    #[default]
    Absent,
    Planted,
    /// It went missing, and the cookies are not all back yet.
    Lost,
    /// The browser does not take it, so each read has to be trusted.
    Refused,
}

/// What a browser holds.
pub(super) struct Jar {
    cookies: Cookies,
    has_canary: bool,
}

/// The canary is ours, and no part of any login.
pub(crate) fn is_canary(cookie: &Cookie) -> bool {
    cookie.domain == CANARY_DOMAIN
}

pub(super) async fn read_jar(browser: &dyn Browser, limit: Duration) -> Result<Jar> {
    let read = timeout(limit, ask_until_answered(browser)).await;
    let mut cookies = read.map_err(|_| BrowserError::Timeout)??;
    let has_canary = cookies.iter().any(is_canary);
    cookies.retain(|cookie| !is_canary(cookie));
    Ok(Jar {
        cookies: cookies_by_key(cookies),
        has_canary,
    })
}

/// Chromium never answers a question that its network process crashed under, so it is asked again,
/// ever more rarely. The first answer counts.
async fn ask_until_answered(browser: &dyn Browser) -> Result<Vec<Cookie>> {
    let mut asked = FuturesUnordered::new();
    let mut patience = ASK_AGAIN_AFTER;
    loop {
        asked.push(browser.cookies());
        if let Ok(Some(answer)) = timeout(patience, asked.next()).await {
            return answer;
        }
        patience *= 2;
    }
}

/// Sets the canary first, so that a jar that has it afterwards has lost none of the others.
async fn fill_jar(browser: &dyn Browser, cookies: &[Cookie], limit: Duration) -> Result<Jar> {
    let canary = Cookie {
        name: "canary".into(),
        value: "1".into(),
        domain: CANARY_DOMAIN.into(),
        path: "/".into(),
        http_only: true,
        ..Cookie::default()
    };
    let set = async {
        browser.set_cookies(&[canary]).await?;
        browser.set_cookies(cookies).await
    };
    let was_set = timeout(limit, set).await;
    was_set.map_err(|_| BrowserError::Timeout)??;
    read_jar(browser, limit).await
}

fn lost_again() -> BrowserError {
    BrowserError::Refused("the browser keeps losing its cookies".into())
}

impl StorageStateSync {
    /// Gives the browser back the cookies that it has lost. It is for just before an action, which
    /// would otherwise be done signed out.
    pub(crate) async fn check_cookies(&mut self, browser: &dyn Browser) {
        if matches!(self.canary, Canary::Planted | Canary::Lost) {
            let read = read_jar(browser, BRIEFLY).await;
            self.follow_cookies(browser, read, BRIEFLY).await;
        }
    }

    /// Does the work, and reads each cookie as soon as a site has set it. A login that was read
    /// only after its action would not outlive a crash during that action.
    pub(crate) async fn following_cookies<T>(
        &mut self,
        browser: &dyn Browser,
        work: impl Future<Output = T>,
    ) -> T {
        let finished = Notify::new();
        let working = async {
            let result = work.await;
            finished.notify_one();
            result
        };
        let state = browser.shared_state();
        let mut seen = state.read(|state| state.cookie_responses);
        // A read is never dropped half-way, since it may be planting the canary.
        let following = async {
            while !self.files.is_empty() {
                let more = |state: &BrowserState| {
                    Some(state.cookie_responses).filter(|count| *count > seen)
                };
                seen = tokio::select! {
                    biased;
                    () = finished.notified() => return,
                    count = state.until(more) => count,
                };
                let read = read_jar(browser, BRIEFLY).await;
                self.follow_cookies(browser, read, BRIEFLY).await;
            }
        };
        tokio::join!(working, following).0
    }

    /// Takes in a read. One that failed changes no cookie, and is remembered until one succeeds.
    pub(super) async fn follow_cookies(
        &mut self,
        browser: &dyn Browser,
        read: Result<Jar>,
        limit: Duration,
    ) {
        let adopted = match read {
            Ok(jar) => self.adopt_jar(browser, jar, limit).await,
            Err(why) => Err(why),
        };
        if self.window_was_closed(browser, adopted.is_err()).await {
            return;
        }
        self.read_failure = adopted.err();
        // A browser that is gone is no passing trouble, and the end of the run reports it.
        if let Some(why) = &self.read_failure
            && !matches!(why, BrowserError::Gone(_))
            && !self.warned_of_read
        {
            self.warned_of_read = true;
            self.reporter.notice(format!(
                "the cookies could not be read ({why}), so the login stays as it was last saved"
            ));
        }
    }

    async fn window_was_closed(&self, browser: &dyn Browser, read_failed: bool) -> bool {
        let state = browser.shared_state();
        if !self.headed {
            return !read_failed && state.read(|state| state.tabs.is_empty());
        }
        let closed =
            |state: &BrowserState| (state.gone.is_some() || state.tabs.is_empty()).then_some(());
        if read_failed {
            return timeout(WINDOW_CLOSING, state.until(closed)).await.is_ok();
        }
        state.read(closed).is_some()
    }

    /// Makes what the browser holds the current cookies, after giving back any that it has lost.
    pub(super) async fn adopt_jar(
        &mut self,
        browser: &dyn Browser,
        jar: Jar,
        limit: Duration,
    ) -> Result<()> {
        // A browser drops its session cookies when its last window closes, and that is no logout.
        if browser.shared_state().read(|state| state.tabs.is_empty()) {
            return Ok(());
        }
        match self.canary {
            Canary::Planted if jar.has_canary => self.set_current(jar.cookies),
            Canary::Planted | Canary::Lost => self.give_back(browser, jar, limit).await?,
            Canary::Refused => self.set_current(jar.cookies),
            Canary::Absent if jar.cookies.is_empty() => self.set_current(jar.cookies),
            Canary::Absent => {
                self.set_current(jar.cookies);
                self.load_cookies(browser, &[], limit).await?;
            }
        }
        Ok(())
    }

    /// Adds cookies to the browser's, and reads what it holds then.
    pub(super) async fn load_cookies(
        &mut self,
        browser: &dyn Browser,
        cookies: &[Cookie],
        limit: Duration,
    ) -> Result<()> {
        let mut jar = fill_jar(browser, cookies, limit).await?;
        if !jar.has_canary {
            // The network process crashed meanwhile, unless this browser takes no canary.
            let mut all: Vec<_> = self.current.cookies.values().cloned().collect();
            all.extend_from_slice(cookies);
            jar = fill_jar(browser, &all, limit).await?;
        }
        self.canary = match self.canary {
            _ if jar.has_canary => Canary::Planted,
            Canary::Absent | Canary::Refused => Canary::Refused,
            Canary::Planted | Canary::Lost => return Err(lost_again()),
        };
        self.set_current(jar.cookies);
        Ok(())
    }

    /// The known cookies win, since a site that saw none has given those of a stranger.
    async fn give_back(&mut self, browser: &dyn Browser, jar: Jar, limit: Duration) -> Result<()> {
        self.canary = Canary::Lost;
        let mut cookies: Vec<_> = self.current.cookies.values().cloned().collect();
        for (key, mut cookie) in jar.cookies {
            // It has come back from the disk, and would undo a sign-out.
            if cookie.expires.is_some() && self.removed.contains(&key) {
                cookie.expires = Some(EXPIRED);
                cookies.push(cookie);
            }
        }
        let jar = fill_jar(browser, &cookies, limit).await?;
        if !jar.has_canary {
            return Err(lost_again());
        }
        if browser.shared_state().read(|state| state.tabs.is_empty()) {
            return Ok(());
        }
        self.canary = Canary::Planted;
        self.set_current(jar.cookies);
        self.reporter.notice(
            "the browser lost its cookies, as when its network process crashes, and was given \
             them back; a page that was loaded meanwhile may show as signed out"
                .into(),
        );
        Ok(())
    }

    fn set_current(&mut self, cookies: Cookies) {
        let before = std::mem::replace(&mut self.current.cookies, cookies);
        self.removed
            .retain(|key| !self.current.cookies.contains_key(key));
        for (key, cookie) in before {
            // Only a cookie with an expiry is ever on the disk.
            if cookie.expires.is_some() && !self.current.cookies.contains_key(&key) {
                self.removed.insert(key);
            }
        }
    }
}
