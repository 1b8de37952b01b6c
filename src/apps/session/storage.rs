//! A session's cookies, local storage and session storage, and its whole state as a file.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::timeout;
use url::Url;

use super::{Command, Live, Reply, Told, Trust, text};
use crate::browser::{BrowserError, Cookie, SameSite};
use crate::types::error::Error;

const COOKIE_LIMIT: Duration = Duration::from_secs(30);
const VALUES_OFF: &str =
    "cookie values are closed: the user can open them with --allow-cookie-values";

fn new_cookie(
    command: &Command,
    name: &str,
    value: &str,
    page: Option<&Url>,
) -> Result<Cookie, String> {
    let flag = |name| command.get(name).is_some_and(|flag| flag == true);
    let domain = text(command, "domain")
        .or(page.and_then(Url::host_str))
        .ok_or("this page has no site: give `domain`")?;
    Ok(Cookie {
        name: name.into(),
        value: value.into(),
        domain: domain.into(),
        path: text(command, "path").unwrap_or("/").into(),
        expires: command.get("expires").and_then(Value::as_i64),
        http_only: flag("http_only"),
        secure: flag("secure"),
        same_site: text(command, "same_site")
            .and_then(|name| SameSite::named(name, flag("secure"))),
        partition: None,
    })
}

impl Live {
    pub(super) async fn storage(&mut self, action: &str, command: &Command, trust: Trust) -> Told {
        let area = text(command, "area").unwrap_or("cookies");
        let name = text(command, "name").unwrap_or_default();
        let value = command
            .get("value")
            .and_then(|value| crate::types::action::words(value).ok())
            .unwrap_or_default();
        let told = match (action, area) {
            ("save" | "load", _) => {
                self.state(action == "save", text(command, "file"), trust).await?.map(|file| Reply { file: Some(file), ..Reply::of("") })
            }
            ("get" | "set" | "delete", _) if name.is_empty() => Err("give the item's `name`".into()),
            ("get" | "list" | "set" | "delete" | "clear", "cookies") => {
                match timeout(COOKIE_LIMIT, self.cookies(action, command, (name, &value), trust)).await {
                    Ok(Err(BrowserError::Refused(why))) => Err(why),
                    done => done.unwrap_or(Err(BrowserError::Timeout))?,
                }
            }
            ("get" | "list" | "set" | "delete" | "clear", "local" | "session") => {
                self.page.storage(area, action, name, &value).await?.and_then(|items| match action {
                    "get" => items
                        .into_iter()
                        .find(|(its, _)| its == name)
                        .map(|(_, value)| Reply::with_data(value.into()))
                        .ok_or("there is no item of that name; list them".into()),
                    "list" => Ok(Reply::with_data(items.into_iter().collect())),
                    _ => Ok(Reply::of(format!("the {area} storage has {} items now", items.len()))),
                })
            }
            _ => Err("the action must be get, list, set, delete, clear, save or load, and the area cookies, local or session".into()),
        };
        self.session.save_login(&self.page).await;
        Ok(told.map(|mut reply| {
            (
                self.session.policy.secrets.redact_json(&mut reply.data),
                reply,
            )
                .1
        }))
    }

    /// Without `domain`, a name is looked up among the cookies that the page gets.
    async fn cookies(
        &self,
        action: &str,
        command: &Command,
        (name, value): (&str, &str),
        trust: Trust,
    ) -> Result<Result<Reply, String>, BrowserError> {
        let browser = &self.session.browser;
        let page = Url::parse(&self.page.url()).ok();
        let domain = text(command, "domain");
        let on_site = |cookie: &Cookie| match domain {
            Some(domain) => cookie.domain.trim_start_matches('.') == domain.trim_start_matches('.'),
            None => name.is_empty() || page.as_ref().is_some_and(|page| cookie.goes_to(page)),
        };
        let chosen = async || {
            Ok::<Vec<_>, BrowserError>(
                browser
                    .cookies()
                    .await?
                    .into_iter()
                    .filter(|cookie| on_site(cookie) && (name.is_empty() || cookie.name == name))
                    .collect(),
            )
        };
        let describe = |cookie: &Cookie| {
            let Cookie {
                name,
                value,
                domain,
                path,
                expires,
                http_only,
                secure,
                same_site,
                ..
            } = cookie;
            json!({ "name": name, "value": trust.cookie_values.then_some(value), "domain": domain, "path": path, "expires": expires,
                "http_only": http_only, "secure": secure, "same_site": same_site.map(SameSite::name) })
        };
        Ok(match action {
            "list" => Ok(Reply::with_data(
                chosen().await?.iter().map(describe).collect(),
            )),
            "get" if !trust.cookie_values => Err(VALUES_OFF.into()),
            "get" => chosen()
                .await?
                .pop()
                .map(|cookie| Reply::with_data(cookie.value.into()))
                .ok_or("there is no cookie of that name; list them".into()),
            "set" => match new_cookie(command, name, value, page.as_ref()) {
                Ok(cookie) => {
                    browser.set_cookies(std::slice::from_ref(&cookie)).await?;
                    let taken = browser
                        .cookies()
                        .await?
                        .iter()
                        .any(|held| held.key() == cookie.key() && held.value == cookie.value);
                    if taken {
                        Ok(Reply::of("the cookie is set"))
                    } else {
                        Err("the browser did not take the cookie; check its name, value, domain and expiry".into())
                    }
                }
                Err(why) => Err(why),
            },
            _ => {
                let expired: Vec<_> = chosen()
                    .await?
                    .into_iter()
                    .map(|cookie| Cookie {
                        expires: Some(1),
                        ..cookie
                    })
                    .collect();
                browser.set_cookies(&expired).await?;
                Ok(Reply::of(format!(
                    "{} cookies were deleted",
                    expired.len().saturating_sub(chosen().await?.len())
                )))
            }
        })
    }

    async fn state(&mut self, save: bool, name: Option<&str>, trust: Trust) -> Told<PathBuf> {
        let done = match (save, name) {
            (true, _) if !trust.cookie_values => {
                return Ok(Err(format!(
                    "the state holds cookie values, and {VALUES_OFF}"
                )));
            }
            (true, _) => self
                .session
                .export_state()
                .await
                .map(|state| self.save(&state, name.unwrap_or("state.json"), trust)),
            (false, None) => return Ok(Err("name the `file` to load".into())),
            (false, Some(name)) => match if trust.files {
                Ok(name.into())
            } else {
                self.page.files.own(name)
            } {
                Ok(file) => self
                    .session
                    .import_state(&file, &self.page.url())
                    .await
                    .map(|()| Ok(file)),
                Err(why) => Ok(Err(why)),
            },
        };
        self.page.come_forward().await;
        match done {
            Err(error @ (Error::Input(_) | Error::File { .. })) => Ok(Err(error.to_string())),
            other => other,
        }
    }
}
