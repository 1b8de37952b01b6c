//! Values that are typed into their own site and shown to no one.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde_json::Value;
use totp_rs::{Algorithm, TOTP};
use url::Url;

use super::echo::Echo;
use super::hosts::HostRule;
use crate::sys::env::Env;
use crate::types::error::{Error, Result};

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
    /// Each with the name that stands in its place.
    echoes: Vec<(Echo, String)>,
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
    let seed = if url.is_some() {
        field("secret")?
    } else {
        value.to_uppercase()
    }
    .replace([' ', '-', '='], "");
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

impl Secrets {
    /// Each is declared as `NAME` or `NAME@HOST`. No error repeats a declaration, which may be a value by mistake.
    pub(super) fn new(declared: &[(SecretKind, String)], start: &Url, env: &Env) -> Result<Self> {
        let mut secrets = Self {
            needs_https: start.scheme() == "https",
            ..Self::default()
        };
        for (number, (kind, declaration)) in (1..).zip(declared) {
            let wrong =
                |why: &str| Error::Input(format!("secret number {number} cannot be used: {why}"));
            let (name, host) = declaration
                .split_once('@')
                .map_or((declaration.as_str(), None), |(name, host)| {
                    (name, Some(host))
                });
            let called = if is_name(name) && !name.contains(|c: char| c.is_lowercase()) {
                name
            } else {
                "it"
            };
            let value = env
                .exact(name)
                .filter(|value| is_name(name) && !value.trim().is_empty());
            let value = value.ok_or_else(|| {
                wrong(&format!(
                    "{called} is not set. Give the NAME of a variable in the environment or in .env"
                ))
            })?;
            if value.len() > LONGEST {
                return Err(wrong("it is longer than 10,000 bytes"));
            }
            let host = match host {
                Some(host) => HostRule::parse(host).map_err(|why| wrong(&why))?,
                None => HostRule::of(start)
                    .ok_or_else(|| wrong("the start URL has no host, so write NAME@HOST"))?,
            };
            let (content, hidden) = match kind {
                SecretKind::HttpAuth => {
                    let (user, password) = value
                        .split_once(':')
                        .ok_or_else(|| wrong(&format!("{name} must be user:password")))?;
                    secrets.hide(&value, name);
                    (
                        Content::HttpAuth(user.into(), password.into()),
                        password.to_owned(),
                    )
                }
                SecretKind::Text if !value.starts_with("otpauth://") => {
                    (Content::Text(value.clone()), value)
                }
                _ => totp(&value)
                    .map(|(totp, seed)| (Content::Totp(totp), seed))
                    .ok_or_else(|| wrong(&format!("{name} is no base32 seed")))?,
            };
            secrets.hide(&hidden, name);
            match secrets.list.iter_mut().find(|known| known.name == name) {
                Some(known) => known.hosts.push(host),
                None => secrets.list.push(Secret {
                    name: name.into(),
                    hosts: vec![host],
                    content,
                }),
            }
        }
        Ok(secrets)
    }

    pub(crate) fn hide(&mut self, value: &str, name: &str) {
        let forms = [value.to_owned(), BASE64_STANDARD_NO_PAD.encode(value)];
        self.echoes.extend(
            forms
                .iter()
                .filter(|_| !value.trim().is_empty())
                .map(|form| (Echo::of(form), format!("${{{name}}}"))),
        );
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.echoes.is_empty()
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
            && (url.scheme() == "https"
                || !self.needs_https
                || crate::types::address::is_loopback(url))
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

    /// The text with its secrets filled in, for a frame of this origin. None if it names none. The error is told to the model.
    pub(crate) fn fill_in(&self, text: &str, origin: &str) -> Result<Option<String>, String> {
        let mut parts = text.split("${");
        let mut any = false;
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (name, rest) = part.split_once('}').unwrap_or_default();
            let value = match self
                .list
                .iter()
                .find(|secret| secret.name == name)
                .map(|secret| (secret, &secret.content))
            {
                // Code and templates have such text too, though rarely in capitals.
                None if self.list.is_empty()
                    || !is_name(name)
                    || name.contains(char::is_lowercase) =>
                {
                    filled += &format!("${{{part}");
                    continue;
                }
                None | Some((_, Content::HttpAuth(..))) => {
                    return Err(format!("there is no secret ${{{name}}} that you can type"));
                }
                Some((secret, _))
                    if !Url::parse(origin).is_ok_and(|url| self.may_go_to(secret, &url)) =>
                {
                    return Err(format!(
                        "${{{name}}} may not be typed into a page or frame of {origin}; the user has not allowed it there"
                    ));
                }
                Some((_, Content::Text(value))) => value.clone(),
                Some((_, Content::Totp(totp))) => totp
                    .generate_current()
                    .map_err(|_| "this machine's clock is wrong")?,
            };
            filled = format!("{filled}{value}{rest}");
            any = true;
        }
        Ok(any.then_some(filled))
    }

    /// Where secrets stand in the text, in order and without overlaps, each with the name for its place.
    pub(crate) fn find(&self, text: &str) -> Vec<(Range<usize>, &str)> {
        let mut found: Vec<_> = self
            .echoes
            .iter()
            .flat_map(|(echo, name)| echo.find(text).into_iter().map(|at| (at, name.as_str())))
            .collect();
        found.sort_by_key(|(at, _)| (at.start, std::cmp::Reverse(at.end)));
        found.dedup_by(|(next, _), (last, _)| {
            (next.start < last.end)
                .then(|| last.end = last.end.max(next.end))
                .is_some()
        });
        // The name that stands for a secret is never taken for one.
        found.retain(|(at, _)| {
            !self.echoes.iter().any(|(_, name)| {
                text.match_indices(name)
                    .any(|(from, name)| from <= at.start && at.end <= from + name.len())
            })
        });
        found
    }

    pub(crate) fn redact(&self, text: &str) -> String {
        let mut redacted = text.to_owned();
        self.find(text)
            .into_iter()
            .rev()
            .for_each(|(at, name)| redacted.replace_range(at, name));
        redacted
    }

    pub(crate) fn redact_json(&self, value: &mut Value) {
        if !self.is_empty() {
            crate::types::text::change_texts(value, &|text| self.redact(text));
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
