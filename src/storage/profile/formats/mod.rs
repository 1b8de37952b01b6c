//! Cookie files, told apart by their content.
//!
//! Changes are made in place, so that whatever is not understood stays as it was, as do the
//! encoding and the line ends. No error quotes a file, since it holds secrets.

mod cookie;
mod json;
mod json_cookie;
mod line_cookie;
mod lines;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use url::Url;

use self::json::JsonFile;
use self::lines::LinesFile;
use super::state::{Change, StorageState, cookies_by_key};
use crate::sys::encoding::{FileEncoding, decode_lossless};

/// A parsed cookie file.
pub(crate) struct Document {
    body: Body,
    encoding: FileEncoding,
    crlf: bool,
}

enum Body {
    Json(JsonFile),
    Lines(LinesFile),
}

pub(crate) struct Contents {
    pub state: StorageState,
    /// How many of the file's entries are no usable cookies.
    pub rejected: usize,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum ParseError {
    #[error("it is not text; export the cookies as JSON or as cookies.txt")]
    NotText,
    #[error("its JSON is cut off at line {line}, column {column}")]
    TruncatedJson { line: usize, column: usize },
    #[error("its JSON is broken at line {line}, column {column}")]
    InvalidJson { line: usize, column: usize },
    #[error("its JSON holds no list of cookies")]
    NoCookieList,
    #[error("line {line} is in no known format; see docs/logins.md for the formats")]
    UnknownFormat { line: usize },
    #[error(
        "its name=value pairs do not say whose they are; use it with --cookies and a start URL"
    )]
    NoSite,
}

impl Document {
    /// An empty file becomes one in Playwright's format. `site` owns the cookies that name no
    /// domain.
    pub(crate) fn parse(bytes: &[u8], site: Option<&Url>) -> Result<Self, ParseError> {
        let decoded = decode_lossless(bytes).ok_or(ParseError::NotText)?;
        let text = decoded.text.replace("\r\n", "\n").replace('\r', "\n");
        let body = if is_json_or_empty(&text) {
            Body::Json(JsonFile::parse(&text, site)?)
        } else {
            Body::Lines(LinesFile::parse(&text, site)?)
        };
        Ok(Self {
            body,
            encoding: decoded.encoding,
            crlf: decoded.text.contains("\r\n"),
        })
    }

    pub(crate) fn contents(&self) -> Contents {
        let (entries, origins) = match &self.body {
            Body::Json(json) => (json.cookies(), json.origins()),
            Body::Lines(lines) => (lines.cookies(), BTreeMap::new()),
        };
        let rejected = entries.iter().filter(|cookie| cookie.is_none()).count();
        let cookies = cookies_by_key(entries.into_iter().flatten());
        Contents {
            state: StorageState { cookies, origins },
            rejected,
        }
    }

    /// False if the format has no place for one of the changes.
    pub(crate) fn apply(&mut self, changes: &[&Change]) -> bool {
        match &mut self.body {
            Body::Json(json) => json.apply(changes),
            Body::Lines(lines) => lines.apply(changes),
        }
    }

    pub(crate) fn render(&self) -> Vec<u8> {
        let mut text = match &self.body {
            Body::Json(json) => json.render(),
            Body::Lines(lines) => lines.render(),
        };
        if self.crlf {
            text = text.replace('\n', "\r\n");
        }
        self.encoding.encode(text)
    }
}

fn is_json_or_empty(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with("//"));
    first.is_none_or(|line| line.starts_with(['[', '{']))
}
