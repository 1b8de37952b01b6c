//! Cookie files, told apart by content. Changes are made in place, so that whatever is not understood stays as it was.

mod json;
mod lines;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use url::{Host, Url};

use super::state::{Change, StorageState};
use crate::browser::Cookie;

/// Later than this, an expiry is in milliseconds or finer: it is the year 9999 in seconds.
const LATEST_SECOND: f64 = 253_402_300_799.0;

pub(crate) struct Document {
    body: Body,
    encoding: &'static Encoding,
    byte_order_mark: bool,
    windows_lines: bool,
}

enum Body {
    Json(json::Json),
    Lines(lines::Lines),
}

/// What a file holds, and how many of its entries are no usable cookies.
#[derive(Default)]
pub(crate) struct Contents {
    pub state: StorageState,
    pub rejected: usize,
}

/// Any of the units that tools write, as seconds. Nothing, zero and less mean the session.
fn expiry(number: f64) -> Option<i64> {
    let seconds = std::iter::successors(Some(number), |number| Some(number / 1000.0))
        .take(4)
        .find(|number| *number <= LATEST_SECOND);
    seconds
        .filter(|seconds| *seconds > 0.0)
        .map(|seconds| seconds as i64)
}

/// From a number or a date in text. The outer None is for neither.
fn written_expiry(text: &str) -> Option<Option<i64>> {
    text.parse()
        .map(expiry)
        .or_else(|_| {
            text.parse::<jiff::Timestamp>()
                .map(|time| Some(time.as_second()))
        })
        .ok()
}

/// The cookie with its domain and path in the form that a browser reports, if a browser could take it.
fn tidy(mut cookie: Cookie, subdomains: Option<bool>) -> Option<Cookie> {
    let host = Host::parse(cookie.domain.trim().trim_start_matches('.')).ok()?;
    let dotted = subdomains.unwrap_or(cookie.domain.starts_with('.'))
        && matches!(&host, Host::Domain(name) if name.contains('.'));
    cookie.domain = format!("{}{host}", if dotted { "." } else { "" });
    if !cookie.path.starts_with('/') {
        cookie.path = "/".into();
    }
    let breaks = |text: &str| text.contains(|c: char| c.is_control() || c == ';');
    let usable = !breaks(&cookie.name)
        && !breaks(&cookie.value)
        && !cookie.name.contains('=')
        && cookie.name.len() + cookie.value.len() > 0;
    usable.then_some(cookie)
}

impl Document {
    /// An empty file becomes one in Playwright's format. `site` owns the cookies that name no domain. No error quotes the file.
    pub(crate) fn parse(bytes: &[u8], site: Option<&Url>) -> Result<Self, String> {
        let (encoding, skipped) = Encoding::for_bom(bytes).unwrap_or(match bytes {
            [1..=255, 0, ..] => (UTF_16LE, 0),
            [0, 1..=255, ..] => (UTF_16BE, 0),
            _ if std::str::from_utf8(bytes).is_ok() => (UTF_8, 0),
            _ => (WINDOWS_1252, 0),
        });
        let text = encoding
            .decode_without_bom_handling_and_without_replacement(&bytes[skipped..])
            .filter(|text| !text.contains('\0'));
        let text = text.ok_or("it is not text; export the cookies as JSON or as cookies.txt")?;
        let windows_lines = text.contains("\r\n");
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let first = text
            .lines()
            .map(str::trim)
            .find(|line| !line.is_empty() && !line.starts_with("//"));
        let body = match first {
            Some(first) if !first.starts_with(['[', '{']) => {
                Body::Lines(lines::Lines::parse(&text, site)?)
            }
            _ => Body::Json(json::Json::parse(&text, site)?),
        };
        Ok(Self {
            body,
            encoding,
            byte_order_mark: skipped > 0,
            windows_lines,
        })
    }

    pub(crate) fn contents(&self) -> Contents {
        let (cookies, origins) = match &self.body {
            Body::Json(json) => (json.cookies(), json.origins()),
            Body::Lines(lines) => (lines.cookies(), Default::default()),
        };
        let rejected = cookies.iter().filter(|cookie| cookie.is_none()).count();
        Contents {
            state: StorageState {
                cookies: cookies
                    .into_iter()
                    .flatten()
                    .map(|cookie| (cookie.key(), cookie))
                    .collect(),
                origins,
            },
            rejected,
        }
    }

    /// False if the format has no place for one of them.
    pub(crate) fn apply(&mut self, changes: &[&Change]) -> bool {
        match &mut self.body {
            Body::Json(json) => json.apply(changes),
            Body::Lines(lines) => lines.apply(changes),
        }
    }

    pub(crate) fn render(&self) -> Vec<u8> {
        let text = match &self.body {
            Body::Json(json) => json.render(),
            Body::Lines(lines) => lines.render(),
        };
        let text = format!(
            "{}{}",
            if self.byte_order_mark { "\u{feff}" } else { "" },
            if self.windows_lines {
                text.replace('\n', "\r\n")
            } else {
                text
            }
        );
        match self.encoding.encode(&text) {
            _ if self.encoding == UTF_16LE => {
                text.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            _ if self.encoding == UTF_16BE => {
                text.encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            (bytes, _, false) => bytes.into(),
            _ => text.into_bytes(),
        }
    }
}

/// Replaces, removes and adds entries as the changes say. `write` gets the old entry, if there is one.
fn edit<E>(
    entries: &mut Vec<E>,
    changes: &[&Change],
    read: impl Fn(&E) -> Option<Cookie>,
    write: impl Fn(&Cookie, Option<&E>) -> Option<E>,
) -> bool {
    let mut keyed: Vec<_> = entries
        .drain(..)
        .map(|entry| (read(&entry).map(|cookie| cookie.key()), entry))
        .collect();
    let mut all_fit = true;
    for change in changes {
        let Change::Cookie { key, now, .. } = change else {
            continue;
        };
        let at = keyed.iter().position(|(its, _)| its.as_ref() == Some(key));
        let written = now
            .as_ref()
            .and_then(|now| write(now, at.map(|at| &keyed[at].1)));
        all_fit &= written.is_some() == now.is_some();
        keyed.retain(|(its, _)| its.as_ref() != Some(key));
        written
            .into_iter()
            .for_each(|entry| keyed.insert(at.unwrap_or(keyed.len()), (Some(key.clone()), entry)));
    }
    entries.extend(keyed.into_iter().map(|(_, entry)| entry));
    all_fit
}

#[cfg(any(test, fuzzing))]
pub(crate) fn check_writing_back(bytes: &[u8]) {
    let site = Url::parse("https://example.com").ok();
    let cookies = |document: &Document| {
        Document::parse(&document.render(), site.as_ref())
            .map(|again| again.contents().state.cookies)
    };
    let Ok(mut document) = Document::parse(bytes, site.as_ref()) else {
        return;
    };
    let mut expected = document.contents().state.cookies;
    assert_eq!(cookies(&document).as_ref(), Ok(&expected));
    let added = Cookie {
        name: "added".into(),
        value: "1".into(),
        domain: "example.com".into(),
        path: "/".into(),
        ..Cookie::default()
    };
    if !expected.contains_key(&added.key())
        && document.apply(&[&Change::Cookie {
            key: added.key(),
            was: None,
            now: Some(added.clone()),
        }])
    {
        expected.insert(added.key(), added);
        assert_eq!(cookies(&document), Ok(expected));
    }
}

#[cfg(test)]
mod tests;
