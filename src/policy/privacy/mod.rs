//! Keeping what was read on a signed-in site off the sites that the user did not name.
//!
//! It judges what a model writes, and never a page's own links. Of what was read it keeps only
//! fingerprints.

mod decode;
mod fingerprints;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Mutex;

use lazy_regex::regex;
use url::{Position, Url};

use self::fingerprints::{Fingerprint, Squashed};
use super::hosts::HostRule;
use crate::sys::lock;
use crate::types::denial::Denial;

/// Of one site. About 20 MB of text; what is read beyond that is not known again.
const MOST_FINGERPRINTS: usize = 8_000_000;
/// How many of the characters that were typed last may begin a part that the next ones end.
const TRAIL_CHARS: usize = 32;

/// A part of a text that was read on a signed-in site.
#[derive(Clone)]
pub(crate) struct PrivatePart {
    fingerprint: Fingerprint,
    text: String,
}

#[derive(Default)]
struct State {
    /// Each covers its subdomains.
    signed_in: BTreeSet<String>,
    /// By the host that it was read on.
    read: BTreeMap<String, HashSet<Fingerprint>>,
    /// The addresses that those hosts have shown, without their schemes.
    shown_links: HashSet<String>,
    /// What a model has put anywhere, from where a page may pass it on.
    written: HashSet<Fingerprint>,
    typed_last: String,
    users_words: HashSet<String>,
    named_hosts: HashSet<String>,
    /// Of transfers that went ahead.
    notices: Vec<String>,
}

pub(crate) struct Privacy {
    /// Otherwise a transfer goes ahead, and the user is told.
    refuses: bool,
    /// The user's own browser may be signed in anywhere.
    is_signed_in_everywhere: bool,
    start_host: String,
    allowed: Vec<HostRule>,
    state: Mutex<State>,
}

/// Empty for what is not on the web.
fn host_of(url: &str) -> String {
    let host = Url::parse(url)
        .ok()
        .and_then(|url| url.host_str().map(String::from));
    bare_host(&host.unwrap_or_default())
}

fn bare_host(host: &str) -> String {
    host.trim_matches('.').trim_start_matches("www.").into()
}

/// The host, and each domain that it is below.
fn with_parents(host: &str) -> impl Iterator<Item = &str> {
    let parents = host.match_indices('.').map(|(dot, _)| &host[dot + 1..]);
    let is_domain = |name: &&str| name.contains('.') && name.contains(char::is_alphabetic);
    std::iter::once(host).chain(parents.filter(is_domain))
}

fn without_scheme(url: &str) -> &str {
    url.split_once("://")
        .map_or(url, |(_, rest)| rest)
        .trim_end_matches('/')
}

/// What a model may have put into an address: all of it but the site's own name and port.
fn free_text_of(url: &Url) -> String {
    let labels: Vec<_> = url.domain().unwrap_or_default().split('.').collect();
    let subdomains = labels[..labels.len().saturating_sub(2)].join(".");
    let login = &url[Position::BeforeUsername..Position::AfterPassword];
    format!("{login} {subdomains} {}", &url[Position::BeforePath..])
}

impl Privacy {
    pub(super) fn new(
        refuses: bool,
        is_signed_in_everywhere: bool,
        start: &Url,
        allowed: Vec<HostRule>,
    ) -> Self {
        Self {
            refuses,
            is_signed_in_everywhere,
            start_host: host_of(start.as_str()),
            allowed,
            state: Mutex::default(),
        }
    }

    /// What the models are told of it.
    pub(crate) fn briefing(&self) -> Option<String> {
        let rule = "What you read on a signed-in site may not go into an address or a field of a \
            site that the user did not name.";
        self.refuses.then(|| rule.into())
    }

    /// The user's words are never private, and a host among them is a named site.
    pub(crate) fn hear(&self, words: &str) {
        let squashed = Squashed::of(words);
        let mut state = lock(&self.state);
        state.users_words.extend(squashed.words_in(&squashed.all()));
        // With its `@`, an e-mail address names no host.
        for name in regex!(r"[\w@.-]+|\[[0-9a-fA-F:]+\]").find_iter(words) {
            if let Ok(host) = url::Host::parse(name.as_str()) {
                state.named_hosts.insert(bare_host(&host.to_string()));
            }
        }
    }

    /// `hosts` have a login. So has the start's, since a sign-in often happens on another host.
    pub(crate) fn signed_in(&self, hosts: impl IntoIterator<Item = String>) {
        let hosts = hosts.into_iter().map(|host| bare_host(&host));
        lock(&self.state)
            .signed_in
            .extend(hosts.chain([self.start_host.clone()]));
    }

    pub(crate) fn signed_in_at(&self, url: &str) {
        self.signed_in([host_of(url)]);
    }

    /// Takes in what was read at an address. `text` is asked for only if that site has a login.
    pub(crate) fn read<T: AsRef<str>>(&self, url: &str, text: impl FnOnce() -> T) {
        let host = host_of(url);
        let has_login = with_parents(&host).any(|host| lock(&self.state).signed_in.contains(host));
        if host.is_empty() || !(has_login || self.is_signed_in_everywhere) {
            return;
        }
        let text = text();
        let squashed = Squashed::of(text.as_ref());
        let parts = squashed.telling_parts();
        let mut state = lock(&self.state);
        let known = state.read.entry(host).or_default();
        let room = MOST_FINGERPRINTS.saturating_sub(known.len());
        known.extend(
            parts
                .iter()
                .take(room)
                .map(|part| squashed.fingerprint(part)),
        );
        let links = regex!(r#"https?://[^\s<>"')\]]+"#).find_iter(text.as_ref());
        let links =
            links.map(|link| without_scheme(link.as_str().trim_end_matches(['.', ','])).into());
        state.shown_links.extend(links);
    }

    pub(crate) fn has_read_any(&self) -> bool {
        !lock(&self.state).read.is_empty()
    }

    /// The private parts of a text, in any encoding that is known here.
    pub(crate) fn parts_in(&self, text: &str) -> Vec<PrivatePart> {
        let state = lock(&self.state);
        let mut found = Vec::new();
        if state.read.is_empty() {
            return found;
        }
        for reading in decode::readings(text) {
            let squashed = Squashed::of(&reading);
            for place in squashed.candidate_parts() {
                let fingerprint = squashed.fingerprint(&place);
                let was_read = state
                    .read
                    .values()
                    .any(|known| known.contains(&fingerprint));
                if was_read
                    && !squashed
                        .words_in(&place)
                        .all(|word| state.users_words.contains(&word))
                {
                    let text = squashed.text(&place);
                    found.push(PrivatePart { fingerprint, text });
                }
            }
        }
        found
    }

    /// The same for what is typed next, which may go on from what was typed before.
    pub(crate) fn parts_in_typing(&self, text: &str) -> Vec<PrivatePart> {
        let before = lock(&self.state).typed_last.clone();
        let old: HashSet<_> = self
            .parts_in(&before)
            .iter()
            .map(|part| part.fingerprint)
            .collect();
        let mut parts = self.parts_in(&format!("{before}{text}"));
        parts.retain(|part| !old.contains(&part.fingerprint));
        parts.splice(..0, self.parts_in(text));
        parts
    }

    pub(crate) fn note_typed(&self, text: &str) {
        let typed = &mut lock(&self.state).typed_last;
        typed.push_str(text);
        let excess = typed.chars().count().saturating_sub(TRAIL_CHARS);
        *typed = typed.chars().skip(excess).collect();
    }

    /// For an address that a model typed. One that the site has shown is a link that it follows.
    pub(crate) fn judge_address(&self, url: &Url) -> Result<(), Denial> {
        if lock(&self.state)
            .shown_links
            .contains(without_scheme(url.as_str()))
        {
            return Ok(());
        }
        self.judge(&self.parts_in(&free_text_of(url)), url.as_str())
    }

    /// For the request of a page, by which a redirect or a form may pass on what a model wrote.
    pub(super) fn judge_page_request(&self, url: &Url, body: &str) -> Result<(), Denial> {
        if !self.refuses || lock(&self.state).written.is_empty() {
            return Ok(());
        }
        let mut parts = self.parts_in(&format!("{} {body}", free_text_of(url)));
        parts.retain(|part| lock(&self.state).written.contains(&part.fingerprint));
        self.judge(&parts, url.as_str())
    }

    /// Whether a model may put these parts on the site at `destination`.
    pub(crate) fn judge(&self, parts: &[PrivatePart], destination: &str) -> Result<(), Denial> {
        if let Some((from, part)) = self
            .first_foreign(parts, destination)
            .filter(|_| !self.is_named(destination))
        {
            self.transfer(format!("text with \"{}\"", part.text), from, destination)?;
        }
        lock(&self.state)
            .written
            .extend(parts.iter().map(|part| part.fingerprint));
        Ok(())
    }

    /// The same for what cannot be looked into, such as a file: it may come from any site that was
    /// read. `what` names it.
    pub(crate) fn judge_unseen(&self, what: &str, destination: &str) -> Result<(), Denial> {
        let to = host_of(destination);
        let from = lock(&self.state)
            .read
            .keys()
            .find(|host| **host != to)
            .cloned();
        match from {
            Some(from) if !self.is_named(destination) => {
                self.transfer(what.into(), from, destination)
            }
            _ => Ok(()),
        }
    }

    /// Whether the text has a part that was read elsewhere, and not on the site at `url`.
    pub(crate) fn is_foreign_to(&self, text: &str, url: &str) -> bool {
        self.first_foreign(&self.parts_in(text), url).is_some()
    }

    /// With the host that it was read on.
    fn first_foreign<'a>(
        &self,
        parts: &'a [PrivatePart],
        destination: &str,
    ) -> Option<(String, &'a PrivatePart)> {
        let state = lock(&self.state);
        let there = state.read.get(&host_of(destination));
        let part = parts
            .iter()
            .find(|part| there.is_none_or(|known| !known.contains(&part.fingerprint)))?;
        let (from, _) = state
            .read
            .iter()
            .find(|(_, known)| known.contains(&part.fingerprint))?;
        Some((from.clone(), part))
    }

    fn is_named(&self, destination: &str) -> bool {
        let Ok(url) = Url::parse(destination) else {
            return false;
        };
        let host = host_of(destination);
        url.scheme() == "file"
            || self.allowed.iter().any(|rule| rule.covers(&url))
            || with_parents(&host).any(|host| lock(&self.state).named_hosts.contains(host))
    }

    fn transfer(&self, what: String, from: String, destination: &str) -> Result<(), Denial> {
        let to = match host_of(destination) {
            none if none.is_empty() => "a frame of no site".into(),
            host => host,
        };
        if self.refuses {
            return Err(Denial::Private { what, from, to });
        }
        lock(&self.state).notices.push(format!(
            "{what} went from {from}, where you are signed in, to {to}, which you did not name; \
             --keep-private refuses that"
        ));
        Ok(())
    }

    /// For the user.
    pub(crate) fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.state).notices)
    }
}
