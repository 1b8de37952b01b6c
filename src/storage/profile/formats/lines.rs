//! The cookie files that are lines of text: Netscape's `cookies.txt`, Perl's and Python's
//! `Set-Cookie3`, and a `Cookie` header.

use url::Url;

use super::ParseError;
use super::cookie::apply_to_entries;
use super::line_cookie::{
    HTTP_ONLY_PREFIX, LWP_PREFIX, read_lwp, read_netscape, read_pair, write_lwp, write_netscape,
    write_pair,
};
use crate::browser::Cookie;
use crate::storage::profile::state::Change;

const HEADER_NAME: &str = "cookie:";

pub(super) struct LinesFile {
    format: Format,
    /// Lines, comments included; for a header, its comments and then its pairs.
    entries: Vec<String>,
}

enum Format {
    Netscape,
    Lwp,
    /// One line of this host's `name=value` pairs.
    Header {
        host: String,
        /// `Cookie: ` as the file spells it, or nothing.
        prefix: String,
    },
}

impl LinesFile {
    pub(super) fn parse(text: &str, site: Option<&Url>) -> Result<Self, ParseError> {
        let data: Vec<_> = text.lines().filter(|line| !is_comment(line)).collect();
        let has_lwp_line = data.iter().any(|line| line.starts_with(LWP_PREFIX));
        let format = if text.starts_with("#LWP-Cookies") || has_lwp_line {
            Format::Lwp
        } else if data.is_empty() || data.iter().any(|line| read_netscape(line).is_some()) {
            Format::Netscape
        } else if let [line] = data[..]
            && is_header(line.trim())
        {
            return Self::parse_header(text, line.trim(), site);
        } else {
            let comments = text.lines().take_while(|line| is_comment(line)).count();
            return Err(ParseError::UnknownFormat { line: comments + 1 });
        };
        let entries = text.lines().map(String::from).collect();
        Ok(Self { format, entries })
    }

    fn parse_header(text: &str, header: &str, site: Option<&Url>) -> Result<Self, ParseError> {
        let host = site.and_then(Url::host_str).ok_or(ParseError::NoSite)?;
        let (name, pairs) = split_header(header);
        let prefix = match name {
            "" => String::new(),
            name => format!("{name} "),
        };
        let comments = text
            .lines()
            .filter(|line| is_comment(line) && !line.trim().is_empty());
        let pairs = pairs.split(';').map(str::trim);
        let pairs = pairs.filter(|pair| !pair.is_empty());
        Ok(Self {
            format: Format::Header {
                host: host.into(),
                prefix,
            },
            entries: comments.chain(pairs).map(String::from).collect(),
        })
    }

    /// None for each entry that is no usable cookie.
    pub(super) fn cookies(&self) -> Vec<Option<Cookie>> {
        self.entries
            .iter()
            .filter(|entry| !is_comment(entry))
            .map(|entry| self.format.read(entry))
            .collect()
    }

    pub(super) fn apply(&mut self, changes: &[&Change]) -> bool {
        let cookies_fit = apply_to_entries(
            &mut self.entries,
            changes,
            |entry| self.format.read(entry),
            |cookie, _| self.format.write(cookie),
        );
        let is_cookie = |change: &&Change| matches!(change, Change::Cookie { .. });
        cookies_fit && changes.iter().all(is_cookie)
    }

    pub(super) fn render(&self) -> String {
        let terminated = |line: &str| format!("{line}\n");
        let entries = self.entries.iter().map(String::as_str);
        let Format::Header { prefix, .. } = &self.format else {
            return entries.map(terminated).collect();
        };
        let (comments, pairs): (Vec<_>, Vec<_>) = entries.partition(|entry| is_comment(entry));
        let mut text: String = comments.into_iter().map(terminated).collect();
        if !pairs.is_empty() {
            text.push_str(&format!("{prefix}{}\n", pairs.join("; ")));
        }
        text
    }
}

impl Format {
    fn read(&self, entry: &str) -> Option<Cookie> {
        if is_comment(entry) {
            return None;
        }
        match self {
            Self::Netscape => read_netscape(entry),
            Self::Lwp => read_lwp(entry),
            Self::Header { host, .. } => read_pair(entry, host),
        }
    }

    /// None if the format cannot express the cookie.
    fn write(&self, cookie: &Cookie) -> Option<String> {
        if cookie.partition.is_some() {
            return None;
        }
        match self {
            Self::Netscape => Some(write_netscape(cookie)),
            Self::Lwp => Some(write_lwp(cookie)),
            Self::Header { host, .. } => write_pair(cookie, host),
        }
    }
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty()
        || line.starts_with("//")
        || (line.starts_with('#') && !line.starts_with(HTTP_ONLY_PREFIX))
}

/// The header's name, which may have been left out, and its pairs.
fn split_header(line: &str) -> (&str, &str) {
    if line.to_ascii_lowercase().starts_with(HEADER_NAME) {
        line.split_at(HEADER_NAME.len())
    } else {
        ("", line)
    }
}

/// Whether the line has a pair with a plain name. Markup has `=` in it too.
fn is_header(line: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_graphic() && !"<>\"{},".contains(c);
    let (_, pairs) = split_header(line);
    let has_plain_name = pairs
        .split(';')
        .filter(|pair| !is_comment(pair))
        .filter_map(|pair| pair.split_once('='))
        .any(|(name, _)| name.trim().chars().all(is_plain));
    has_plain_name && !line.starts_with('<')
}
