//! Values that are typed into their own site and shown to no one.
//!
//! No message here holds a value, or a declaration that may be one by mistake.

use std::ops::Range;

use serde_json::Value;
use totp_rs::{Algorithm, TOTP};
use url::Url;

use super::echo::{Echo, Echoes};
use super::hosts::{HostRule, NotAHost};
use crate::sys::env::Env;
use crate::types::address::is_loopback;
use crate::types::denial::Denial;
use crate::types::error::{Error, Result};
use crate::types::text::change_texts;

const LONGEST: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SecretKind {
    Text,
    /// A seed, from which the current code is typed.
    Totp,
    /// `user:password` for HTTP authentication, which the model cannot type.
    HttpAuth,
}

enum Content {
    Text(String),
    Totp(TOTP),
    HttpAuth(String, String),
}

struct Secret {
    name: String,
    hosts: Vec<HostRule>,
    content: Content,
}

#[derive(Default)]
pub(crate) struct Secrets {
    list: Vec<Secret>,
    echoes: Echoes,
    /// What stands in the place of each echo, by its secret's number.
    placeholders: Vec<String>,
    /// A run that starts with HTTPS gives no secret to plain HTTP.
    needs_https: bool,
}

/// From a base32 seed, or from the `otpauth://` address in a QR code.
fn totp(value: &str) -> Option<(TOTP, String)> {
    let url = Url::parse(value).ok();
    let field = |name: &str| {
        url.as_ref()?
            .query_pairs()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.to_uppercase())
    };
    let written = if url.is_some() {
        field("secret")?
    } else {
        value.to_uppercase()
    };
    let seed = written.replace([' ', '-', '='], "");
    let algorithm = match field("algorithm").as_deref() {
        None | Some("SHA1") => Algorithm::SHA1,
        Some("SHA256") => Algorithm::SHA256,
        Some("SHA512") => Algorithm::SHA512,
        Some(_) => return None,
    };
    let digits = field("digits")
        .map_or(Some(6), |digits| digits.parse().ok())
        .filter(|digits| (6..=8).contains(digits))?;
    let period = field("period")
        .map_or(Some(30), |period| period.parse().ok())
        .filter(|period| *period > 0)?;
    let bytes = totp_rs::Secret::Encoded(seed.clone())
        .to_bytes()
        .ok()
        .filter(|bytes| !bytes.is_empty())?;
    Some((
        TOTP::new_unchecked(algorithm, digits, 1, period, bytes),
        seed,
    ))
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether the text has a `${NAME}`. A password may well have a `${` alone.
pub(crate) fn has_placeholder(text: &str) -> bool {
    let mut parts = text.split("${").skip(1);
    parts.any(|part| part.split_once('}').is_some_and(|(name, _)| is_name(name)))
}

fn is_capital_name(text: &str) -> bool {
    is_name(text) && !text.contains(char::is_lowercase)
}

#[derive(Debug, thiserror::Error)]
enum BadSecret {
    #[error("{0} is not set. Give the NAME of a variable in the environment or in .env")]
    NotSet(String),
    #[error("it is longer than 10,000 bytes")]
    TooLong,
    #[error(transparent)]
    BadHost(#[from] NotAHost),
    #[error("the start URL has no host, so write NAME@HOST")]
    NoHost,
    #[error("{0} must be user:password")]
    NoLogin(String),
    #[error("{0} is no base32 seed")]
    NoSeed(String),
}

impl Secrets {
    /// Each is declared as `NAME` or `NAME@HOST`.
    pub(super) fn new(declared: &[(SecretKind, String)], start: &Url, env: &Env) -> Result<Self> {
        let mut secrets = Self {
            needs_https: start.scheme() == "https",
            ..Self::default()
        };
        for (number, (kind, declaration)) in (1..).zip(declared) {
            if let Err(why) = secrets.declare(*kind, declaration, start, env) {
                return Err(Error::Input(format!(
                    "secret number {number} cannot be used: {why}"
                )));
            }
        }
        Ok(secrets)
    }

    fn declare(
        &mut self,
        kind: SecretKind,
        declaration: &str,
        start: &Url,
        env: &Env,
    ) -> Result<(), BadSecret> {
        let (name, host) = match declaration.split_once('@') {
            Some((name, host)) => (name, Some(host)),
            None => (declaration, None),
        };
        let value = match env.exact(name) {
            Some(value) if is_name(name) && !value.trim().is_empty() => value,
            _ if is_capital_name(name) => return Err(BadSecret::NotSet(name.into())),
            // It may be the value itself, given in place of a name.
            _ => return Err(BadSecret::NotSet("it".into())),
        };
        if value.len() > LONGEST {
            return Err(BadSecret::TooLong);
        }
        let host = match host {
            Some(host) => HostRule::parse(host)?,
            None => HostRule::of(start).ok_or(BadSecret::NoHost)?,
        };
        let content = self.read_and_hide(kind, name, value)?;
        match self.list.iter_mut().find(|known| known.name == name) {
            Some(known) => known.hosts.push(host),
            None => self.list.push(Secret {
                name: name.into(),
                hosts: vec![host],
                content,
            }),
        }
        Ok(())
    }

    fn read_and_hide(
        &mut self,
        kind: SecretKind,
        name: &str,
        value: String,
    ) -> Result<Content, BadSecret> {
        match kind {
            SecretKind::HttpAuth => {
                let (user, password) = value
                    .split_once(':')
                    .ok_or_else(|| BadSecret::NoLogin(name.into()))?;
                self.hide(&value, name);
                self.hide(password, name);
                Ok(Content::HttpAuth(user.into(), password.into()))
            }
            SecretKind::Text if !value.starts_with("otpauth://") => {
                self.hide(&value, name);
                Ok(Content::Text(value))
            }
            SecretKind::Text | SecretKind::Totp => {
                let (totp, seed) = totp(&value).ok_or_else(|| BadSecret::NoSeed(name.into()))?;
                self.hide(&seed, name);
                Ok(Content::Totp(totp))
            }
        }
    }

    /// Has `${name}` stand for the value wherever that turns up, encoded too.
    pub(crate) fn hide(&mut self, value: &str, name: &str) {
        if value.trim().is_empty() {
            return;
        }
        self.echoes.add(self.placeholders.len(), value);
        self.placeholders.push(format!("${{{name}}}"));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.placeholders.is_empty()
    }

    /// What the model is told that it can type.
    pub(crate) fn offers(&self) -> Vec<String> {
        let offer = |secret: &Secret| {
            let hosts = secret
                .hosts
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(" and ");
            match secret.content {
                Content::Text(_) => Some(format!("${{{}}} (on {hosts})", secret.name)),
                Content::Totp(_) => Some(format!(
                    "${{{}}} (the current one-time code, on {hosts})",
                    secret.name
                )),
                Content::HttpAuth(..) => None,
            }
        };
        self.list.iter().filter_map(offer).collect()
    }

    pub(crate) fn has_one_time_code(&self, text: &str) -> bool {
        self.list.iter().any(|secret| {
            matches!(secret.content, Content::Totp(_))
                && text.contains(&format!("${{{}}}", secret.name))
        })
    }

    pub(crate) fn declares(&self, name: &str) -> bool {
        self.list.iter().any(|secret| secret.name == name)
    }

    fn may_go_to(&self, secret: &Secret, url: &Url) -> bool {
        secret.hosts.iter().any(|host| host.covers(url))
            && (url.scheme() == "https" || !self.needs_https || is_loopback(url))
    }

    pub(super) fn http_auth(&self, url: &Url) -> Option<(String, String)> {
        self.list
            .iter()
            .filter(|secret| self.may_go_to(secret, url))
            .find_map(|secret| match &secret.content {
                Content::HttpAuth(user, password) => Some((user.clone(), password.clone())),
                _ => None,
            })
    }

    /// The text with its secrets filled in, for a frame of this origin. None if it names none.
    pub(crate) fn fill_in(&self, text: &str, origin: &str) -> Result<Option<String>, Denial> {
        let mut parts = text.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        let mut named_any = false;
        for part in parts {
            let (name, rest) = part.split_once('}').unwrap_or_default();
            match self.value_to_type(name, origin)? {
                Some(value) => {
                    filled.extend([&value, rest]);
                    named_any = true;
                }
                None => filled.extend(["${", part]),
            }
        }
        Ok(named_any.then_some(filled))
    }

    /// None for a name that is not meant as a secret's.
    fn value_to_type(&self, name: &str, origin: &str) -> Result<Option<String>, Denial> {
        let no_such_secret = || Denial::NoSuchSecret { name: name.into() };
        let Some(secret) = self.list.iter().find(|secret| secret.name == name) else {
            // Code and templates have such text too, though rarely in capitals.
            let meant_as_secret = !self.list.is_empty() && is_capital_name(name);
            return if meant_as_secret {
                Err(no_such_secret())
            } else {
                Ok(None)
            };
        };
        let allowed = Url::parse(origin).is_ok_and(|url| self.may_go_to(secret, &url));
        match &secret.content {
            Content::HttpAuth(..) => Err(no_such_secret()),
            _ if !allowed => Err(Denial::SecretOutOfPlace {
                name: name.into(),
                origin: origin.into(),
            }),
            Content::Text(value) => Ok(Some(value.clone())),
            Content::Totp(totp) => totp
                .generate_current()
                .map(Some)
                .map_err(|_| Denial::ClockBeforeEpoch),
        }
    }

    /// Where secrets stand in the text, in order and without overlaps, each with the name for its
    /// place.
    pub(crate) fn find(&self, text: &str) -> Vec<(Range<usize>, &str)> {
        let mut echoes = self.echoes.find(text);
        echoes.retain(|echo| !self.is_within_a_name(text, &echo.at));
        echoes.sort_by_key(|echo| (echo.at.start, std::cmp::Reverse(echo.at.end)));
        let mut merged: Vec<(Range<usize>, &str)> = Vec::new();
        for Echo { at, secret } in echoes {
            match merged.last_mut() {
                Some((last, _)) if at.start < last.end => last.end = last.end.max(at.end),
                _ => merged.push((at, &self.placeholders[secret])),
            }
        }
        merged
    }

    /// The name that stands for a secret is never taken for one.
    fn is_within_a_name(&self, text: &str, at: &Range<usize>) -> bool {
        self.placeholders.iter().any(|name| {
            let mut starts = at.end.saturating_sub(name.len())..=at.start;
            starts.any(|start| text.as_bytes()[start..].starts_with(name.as_bytes()))
        })
    }

    pub(crate) fn redact(&self, text: &str) -> String {
        let mut redacted = String::with_capacity(text.len());
        let mut copied = 0;
        for (at, name) in self.find(text) {
            redacted.extend([&text[copied..at.start], name]);
            copied = at.end;
        }
        redacted + &text[copied..]
    }

    /// For JSON of a page's making, whose keys and numbers may be secrets too.
    pub(crate) fn redact_foreign_json(&self, value: &mut Value) {
        match value {
            _ if self.is_empty() => {}
            Value::String(text) => *text = self.redact(text),
            Value::Number(number) => {
                let digits = number.to_string();
                let redacted = self.redact(&digits);
                if redacted != digits {
                    *value = redacted.into();
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.redact_foreign_json(item);
                }
            }
            Value::Object(fields) => {
                for (key, mut field) in std::mem::take(fields) {
                    self.redact_foreign_json(&mut field);
                    fields.insert(self.redact(&key), field);
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    pub(crate) fn redact_json(&self, value: &mut Value) {
        if !self.is_empty() {
            change_texts(value, &|text| self.redact(text));
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn codes_match_the_vectors_of_rfc_6238() {
        let (totp, _) =
            super::totp("otpauth://totp/x?secret=GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ&digits=8")
                .unwrap();
        assert_eq!(
            [totp.generate(59), totp.generate(1_111_111_109)],
            ["94287082", "07081804"]
        );
        assert_eq!(
            super::totp("gezd gnbv gy3t qojq gezd gnbv gy3t qojq")
                .unwrap()
                .0
                .generate(59),
            "287082"
        );
        assert!(super::totp("not a seed!").is_none());
    }
}
