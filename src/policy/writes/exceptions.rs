//! The places that `--allow-write` opens.

use url::Url;

use crate::policy::hosts::HostRule;
use crate::types::error::{Error, Result};

pub(super) struct Exception {
    host: HostRule,
    /// Without a slash at its end, so empty for the whole host.
    path: String,
}

impl Exception {
    /// From `HOST`, `HOST/PATH` or a whole address.
    pub(super) fn parse(typed: &str) -> Result<Self> {
        let unusable = || {
            Error::Input(format!(
                "--allow-write {typed:?} cannot be used: write HOST or HOST/PATH, like \
                 example.com/login, with no query and no * in the path"
            ))
        };
        let bare = typed
            .trim()
            .split_once("://")
            .map_or(typed.trim(), |(_, rest)| rest);
        let (host, path) = bare.split_once('/').unwrap_or((bare, ""));
        if path.contains(['?', '#', '*']) {
            return Err(unusable());
        }
        // The browser's requests have their paths escaped in this way.
        let escaped = Url::parse(&format!("http://host/{path}")).map_err(|_| unusable())?;
        Ok(Self {
            host: HostRule::parse(host).map_err(|_| unusable())?,
            path: escaped.path().trim_end_matches('/').into(),
        })
    }

    /// The path itself, and all below it.
    pub(super) fn covers(&self, url: &Url) -> bool {
        let Some(rest) = url.path().strip_prefix(&self.path) else {
            return false;
        };
        // A server may take `/login/..%2fdelete` or `/login/..;/delete` for another path.
        let may_climb_out =
            !self.path.is_empty() && lazy_regex::regex_is_match!(r"(?i)(\.|%2e){2}", rest);
        self.host.covers(url) && (rest.is_empty() || rest.starts_with('/')) && !may_climb_out
    }
}
