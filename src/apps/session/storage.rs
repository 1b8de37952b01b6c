//! A session's cookies, local storage and session storage, and its whole state as a file.
//!
//! A cookie's value reaches only a client that is trusted with it.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::timeout;
use url::Url;

use super::command::{CookieAttributes, ItemCommand, Operation, StorageCommand, WebStorage};
use super::live::LiveSession;
use super::reply::{CommandError, CommandRefusal, CommandResult, Reply};
use crate::browser::{BrowserError, Cookie, SameSite};
use crate::page::actions::script::web_storage;
use crate::runtime::storage_state::is_canary;
use crate::types::error::Error;

const COOKIE_TIMEOUT: Duration = Duration::from_secs(30);
/// An expiry in the past, in seconds since 1970. Setting it deletes a cookie.
const EXPIRED: i64 = 1;

impl From<BrowserError> for CommandError {
    fn from(error: BrowserError) -> Self {
        match error {
            BrowserError::Refused(why) => CommandRefusal::Other(why).into(),
            other => Self::Fatal(other.into()),
        }
    }
}

/// Which cookies a command is about.
struct CookieFilter<'a> {
    /// Empty for all names.
    name: &'a str,
    domain: Option<&'a str>,
    page: Option<&'a Url>,
}

impl CookieFilter<'_> {
    /// Without a domain, a name is looked up among the cookies that the page gets.
    fn matches(&self, cookie: &Cookie) -> bool {
        let any_name = self.name.is_empty();
        let on_site = match self.domain {
            Some(domain) => cookie.domain.trim_start_matches('.') == domain.trim_start_matches('.'),
            None => any_name || self.page.is_some_and(|page| cookie.goes_to(page)),
        };
        on_site && (any_name || cookie.name == self.name)
    }
}

impl LiveSession {
    pub(super) async fn run_storage_command(&mut self, command: StorageCommand) -> CommandResult {
        let result = match command {
            StorageCommand::Save { file } => self.save_state(&file).await,
            StorageCommand::Load { file } => self.load_state(&file).await,
            StorageCommand::Cookies(item, attributes) => {
                timeout(COOKIE_TIMEOUT, self.use_cookies(&item, &attributes))
                    .await
                    .unwrap_or_else(|_| Err(BrowserError::Timeout.into()))
            }
            StorageCommand::WebStorage(item, area) => self.use_web_storage(&item, area).await,
            StorageCommand::Invalid(refusal) => Err(refusal.into()),
        };
        if matches!(result, Err(CommandError::Fatal(_))) {
            return result;
        }
        self.session.save_login(&self.page).await;
        let mut reply = result?;
        self.session.policy.secrets.redact_json(&mut reply.data);
        Ok(reply)
    }

    async fn use_web_storage(&mut self, item: &ItemCommand, area: WebStorage) -> CommandResult {
        let items = web_storage(
            &mut self.page,
            area.into(),
            item.operation.into(),
            &item.name,
            &item.value,
        )
        .await??;
        match item.operation {
            Operation::Get => {
                let found = items.into_iter().find(|(name, _)| *name == item.name);
                let (_, value) = found.ok_or(CommandRefusal::NoSuchItem)?;
                Ok(Reply::with_data(value.into()))
            }
            Operation::List => Ok(Reply::with_data(items.into_iter().collect())),
            Operation::Set | Operation::Delete | Operation::Clear => {
                let effect = format!("the {area} storage has {} items now", items.len());
                Ok(Reply::with_effect(effect))
            }
        }
    }

    async fn use_cookies(
        &self,
        item: &ItemCommand,
        attributes: &CookieAttributes,
    ) -> CommandResult {
        let page = Url::parse(&self.page.url()).ok();
        let filter = CookieFilter {
            name: &item.name,
            domain: attributes.domain.as_deref(),
            page: page.as_ref(),
        };
        match item.operation {
            Operation::List => {
                let cookies = self.find_cookies(&filter).await?;
                let described = cookies.iter().map(|cookie| self.describe_cookie(cookie));
                Ok(Reply::with_data(described.collect()))
            }
            Operation::Get => self.get_cookie(&filter).await,
            Operation::Set => {
                let cookie = new_cookie(item, attributes, page.as_ref())?;
                self.set_cookie(&cookie).await
            }
            Operation::Delete | Operation::Clear => self.delete_cookies(&filter).await,
        }
    }

    async fn find_cookies(&self, filter: &CookieFilter<'_>) -> Result<Vec<Cookie>, BrowserError> {
        let mut cookies = self.session.browser.cookies().await?;
        cookies.retain(|cookie| filter.matches(cookie) && !is_canary(cookie));
        Ok(cookies)
    }

    fn describe_cookie(&self, cookie: &Cookie) -> Value {
        json!({
            "name": cookie.name,
            "value": self.trust.cookie_values.then_some(&cookie.value),
            "domain": cookie.domain,
            "path": cookie.path,
            "expires": cookie.expires,
            "http_only": cookie.http_only,
            "secure": cookie.secure,
            "same_site": cookie.same_site.map(SameSite::name),
        })
    }

    async fn get_cookie(&self, filter: &CookieFilter<'_>) -> CommandResult {
        if !self.trust.cookie_values {
            return Err(CommandRefusal::CookieValuesClosed.into());
        }
        let mut cookies = self.find_cookies(filter).await?;
        let cookie = cookies.pop().ok_or(CommandRefusal::NoSuchCookie)?;
        Ok(Reply::with_data(cookie.value.into()))
    }

    async fn set_cookie(&self, cookie: &Cookie) -> CommandResult {
        let browser = &self.session.browser;
        browser.set_cookies(std::slice::from_ref(cookie)).await?;
        let held = browser.cookies().await?;
        let taken = held
            .iter()
            .any(|held| held.key() == cookie.key() && held.value == cookie.value);
        if !taken {
            return Err(CommandRefusal::CookieRejected.into());
        }
        Ok(Reply::with_effect("the cookie is set"))
    }

    async fn delete_cookies(&self, filter: &CookieFilter<'_>) -> CommandResult {
        let mut cookies = self.find_cookies(filter).await?;
        for cookie in &mut cookies {
            cookie.expires = Some(EXPIRED);
        }
        self.session.browser.set_cookies(&cookies).await?;
        let remaining = self.find_cookies(filter).await?;
        let count = cookies.len().saturating_sub(remaining.len());
        Ok(Reply::with_effect(format!("{count} cookies were deleted")))
    }

    async fn save_state(&mut self, name: &str) -> CommandResult {
        if !self.trust.cookie_values {
            return Err(CommandRefusal::StateClosed.into());
        }
        let file = self.export_state(name).await;
        self.finish_transfer(file).await
    }

    async fn load_state(&mut self, name: &str) -> CommandResult {
        let file = self.import_state(name).await;
        self.finish_transfer(file).await
    }

    async fn export_state(&mut self, name: &str) -> CommandResult<PathBuf> {
        let state = self.session.export_state().await?;
        Ok(self.save_file(state, name).await?)
    }

    async fn import_state(&mut self, name: &str) -> CommandResult<PathBuf> {
        let file = if self.trust.files {
            PathBuf::from(name)
        } else {
            self.page
                .files()
                .readable(name)
                .map_err(CommandRefusal::Denied)?
        };
        self.session.import_state(&file, &self.page.url()).await?;
        Ok(file)
    }

    /// Brings the page back to the front, however the transfer went. A bad file ends no session.
    async fn finish_transfer(&mut self, file: CommandResult<PathBuf>) -> CommandResult {
        self.page.bring_to_front().await;
        match file {
            Ok(file) => Ok(Reply {
                file: Some(file),
                ..Reply::success()
            }),
            Err(CommandError::Fatal(error @ (Error::Input(_) | Error::File { .. }))) => {
                Err(CommandRefusal::Other(error.to_string()).into())
            }
            Err(other) => Err(other),
        }
    }
}

fn new_cookie(
    item: &ItemCommand,
    attributes: &CookieAttributes,
    page: Option<&Url>,
) -> Result<Cookie, CommandRefusal> {
    let page_host = page.and_then(Url::host_str);
    let domain = attributes.domain.as_deref().or(page_host);
    Ok(Cookie {
        name: item.name.clone(),
        value: item.value.clone(),
        domain: domain.ok_or(CommandRefusal::DomainMissing)?.into(),
        path: attributes.path.clone(),
        expires: attributes.expires,
        http_only: attributes.http_only,
        secure: attributes.secure,
        same_site: attributes.same_site,
        partition: None,
    })
}
