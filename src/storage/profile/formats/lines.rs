//! The cookie files that are lines of text: Netscape's `cookies.txt`, Perl's and Python's `Set-Cookie3`, and a `Cookie` header.

use url::Url;

use super::{edit, expiry, tidy, written_expiry};
use crate::browser::Cookie;
use crate::storage::profile::state::Change;

const HTTP_ONLY: &str = "#HttpOnly_";
const LWP: &str = "Set-Cookie3:";

enum Kind {
    Netscape,
    Lwp,
    /// `name=value` pairs of this host, after what the line starts with.
    Pairs {
        host: String,
        prefix: String,
    },
}

pub(super) struct Lines {
    kind: Kind,
    /// Lines, comments included; for a header, its comments and then its pairs.
    entries: Vec<String>,
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty()
        || line.starts_with("//")
        || (line.starts_with('#') && !line.starts_with(HTTP_ONLY))
}

impl Lines {
    pub(super) fn parse(text: &str, site: Option<&Url>) -> Result<Self, String> {
        let entries: Vec<String> = text.lines().map(String::from).collect();
        let data: Vec<_> = (1..)
            .zip(&entries)
            .filter(|(_, line)| !is_comment(line))
            .collect();
        if text.starts_with("#LWP-Cookies") || data.iter().any(|(_, line)| line.starts_with(LWP)) {
            return Ok(Self {
                kind: Kind::Lwp,
                entries,
            });
        }
        if data.is_empty() || data.iter().any(|(_, line)| netscape(line).is_some()) {
            return Ok(Self {
                kind: Kind::Netscape,
                entries,
            });
        }
        let unknown = || {
            format!(
                "line {} is in no known format; see docs/logins.md for the formats",
                data[0].0
            )
        };
        let line = data[0].1.trim();
        let (prefix, pairs) = line.split_at(if line.to_ascii_lowercase().starts_with("cookie:") {
            "cookie:".len()
        } else {
            0
        });
        let plain = |name: &str| {
            name.trim()
                .chars()
                .all(|c| c.is_ascii_graphic() && !"<>\"{},".contains(c))
        };
        if data.len() > 1
            || line.starts_with('<')
            || !pairs
                .split(';')
                .filter(|pair| !is_comment(pair))
                .any(|pair| pair.split_once('=').is_some_and(|(name, _)| plain(name)))
        {
            return Err(unknown());
        }
        let host = site.and_then(Url::host_str).ok_or(
            "its name=value pairs do not say whose they are; use it with --cookies and a start URL",
        )?;
        let kind = Kind::Pairs {
            host: host.into(),
            prefix: if prefix.is_empty() {
                String::new()
            } else {
                format!("{prefix} ")
            },
        };
        let comments = entries
            .iter()
            .filter(|line| is_comment(line) && !line.trim().is_empty())
            .cloned();
        Ok(Self {
            kind,
            entries: comments
                .chain(
                    pairs
                        .split(';')
                        .map(str::trim)
                        .filter(|pair| !pair.is_empty())
                        .map(String::from),
                )
                .collect(),
        })
    }

    pub(super) fn cookies(&self) -> Vec<Option<Cookie>> {
        self.entries
            .iter()
            .filter(|line| !is_comment(line))
            .map(|line| self.kind.read(line))
            .collect()
    }

    pub(super) fn apply(&mut self, changes: &[&Change]) -> bool {
        let read = |line: &String| {
            if is_comment(line) {
                None
            } else {
                self.kind.read(line)
            }
        };
        let fit = edit(&mut self.entries, changes, read, |cookie, _| {
            self.kind.write(cookie)
        });
        fit && changes
            .iter()
            .all(|change| matches!(change, Change::Cookie { .. }))
    }

    pub(super) fn render(&self) -> String {
        let Kind::Pairs { prefix, .. } = &self.kind else {
            return self
                .entries
                .iter()
                .map(|line| format!("{line}\n"))
                .collect();
        };
        let (comments, pairs): (Vec<&str>, Vec<&str>) = self
            .entries
            .iter()
            .map(String::as_str)
            .partition(|line| is_comment(line));
        let header = (!pairs.is_empty()).then(|| format!("{prefix}{}", pairs.join("; ")));
        comments
            .into_iter()
            .chain(header.as_deref())
            .map(|line| format!("{line}\n"))
            .collect()
    }
}

impl Kind {
    fn read(&self, entry: &str) -> Option<Cookie> {
        match self {
            Self::Netscape => netscape(entry),
            Self::Lwp => lwp(entry.strip_prefix(LWP)?),
            Self::Pairs { host, .. } => {
                let (name, value) = entry.split_once('=')?;
                let secure = name.starts_with("__Secure-") || name.starts_with("__Host-");
                tidy(
                    Cookie {
                        name: name.trim().into(),
                        value: value.trim().into(),
                        domain: host.clone(),
                        secure,
                        ..Cookie::default()
                    },
                    None,
                )
            }
        }
    }

    fn write(&self, cookie: &Cookie) -> Option<String> {
        let Cookie {
            name,
            value,
            domain,
            path,
            expires,
            http_only,
            secure,
            ..
        } = Some(cookie).filter(|cookie| cookie.partition.is_none())?;
        let (word, when) = (
            |truth| if truth { "TRUE" } else { "FALSE" },
            |truth: &bool, text| if *truth { text } else { "" },
        );
        match self {
            Self::Netscape => {
                let mark = when(http_only, HTTP_ONLY);
                let subdomains = word(domain.starts_with('.'));
                let expires = expires.unwrap_or(0);
                Some(format!(
                    "{mark}{domain}\t{subdomains}\t{path}\t{}\t{expires}\t{name}\t{value}",
                    word(*secure)
                ))
            }
            Self::Lwp => {
                let quoted =
                    |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
                let time = expires.and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
                let end = time.map_or("discard".into(), |time| {
                    format!("expires=\"{}\"", time.strftime("%Y-%m-%d %H:%M:%SZ"))
                });
                let flags = format!(
                    "{}{end}{}",
                    when(secure, "secure; "),
                    when(http_only, "; HttpOnly=None")
                );
                Some(format!(
                    "{LWP} {name}={}; path={}; domain={}; path_spec; {flags}; version=0",
                    quoted(value),
                    quoted(path),
                    quoted(domain)
                ))
            }
            Self::Pairs { host, .. } => {
                (domain == host && path == "/").then(|| format!("{name}={value}"))
            }
        }
    }
}

fn netscape(line: &str) -> Option<Cookie> {
    let (http_only, line) = line
        .trim_start()
        .strip_prefix(HTTP_ONLY)
        .map_or((false, line.trim_start()), |rest| (true, rest));
    // Pasting turns tabs into spaces, and editors trim the tab before an empty value.
    let columns: Vec<_> = if line.contains('\t') {
        line.splitn(7, '\t').collect()
    } else {
        line.split_whitespace().collect()
    };
    let [domain, subdomains, path, secure, expires, name, value @ ..] = columns.as_slice() else {
        return None;
    };
    let flag = |word: &str| word.to_lowercase().parse::<bool>().ok();
    let expires = if expires.is_empty() {
        None
    } else {
        expiry(expires.parse().ok()?)
    };
    let name = (*name).into();
    let value = value.join(" ").trim_end().into();
    let domain = (*domain).into();
    let path = (*path).into();
    tidy(
        Cookie {
            name,
            value,
            domain,
            path,
            expires,
            http_only,
            secure: flag(secure)?,
            ..Cookie::default()
        },
        Some(flag(subdomains)?),
    )
}

fn lwp(line: &str) -> Option<Cookie> {
    let unquoted = |text: &str| {
        text.strip_prefix('"')
            .and_then(|text| text.strip_suffix('"'))
            .map_or(text.into(), |text| {
                text.replace("\\\"", "\"").replace("\\\\", "\\")
            })
    };
    let mut fields = line.split(';').map(str::trim).map(|field| {
        field
            .split_once('=')
            .map_or((field, String::new()), |(name, value)| {
                (name, unquoted(value))
            })
    });
    let (name, value) = fields.next()?;
    let mut cookie = Cookie {
        name: name.into(),
        value,
        ..Cookie::default()
    };
    for (field, value) in fields {
        match field.to_lowercase().as_str() {
            "domain" => cookie.domain = value,
            "path" => cookie.path = value,
            "secure" => cookie.secure = true,
            "httponly" => cookie.http_only = true,
            "expires" => cookie.expires = written_expiry(&value)?,
            _ => {}
        }
    }
    tidy(cookie, None)
}
