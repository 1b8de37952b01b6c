//! What every format does with a cookie: reading its expiry, normalizing it, and replacing it.

use url::Host;

use crate::browser::Cookie;
use crate::storage::profile::state::Change;

/// The end of the year 9999. A larger expiry is in milliseconds or finer.
const LATEST_SECOND: f64 = 253_402_300_799.0;
/// Seconds, milliseconds, microseconds and nanoseconds.
const TIME_UNITS: usize = 4;

/// A text that is neither a number nor a date.
pub(super) struct InvalidExpiry;

/// Any of the units that tools write, as seconds. Zero and less mean the session, which is None.
pub(super) fn expiry_in_seconds(number: f64) -> Option<i64> {
    let seconds = std::iter::successors(Some(number), |number| Some(number / 1000.0))
        .take(TIME_UNITS)
        .find(|number| *number <= LATEST_SECOND)?;
    (seconds > 0.0).then_some(seconds as i64)
}

pub(super) fn parse_expiry(text: &str) -> Result<Option<i64>, InvalidExpiry> {
    if let Ok(number) = text.parse() {
        return Ok(expiry_in_seconds(number));
    }
    let time: jiff::Timestamp = text.parse().map_err(|_| InvalidExpiry)?;
    Ok(Some(time.as_second()))
}

/// The cookie with its domain and path as a browser reports them. None if no browser could take it.
///
/// Without `include_subdomains`, the domain's leading dot decides.
pub(super) fn normalize(mut cookie: Cookie, include_subdomains: Option<bool>) -> Option<Cookie> {
    let host = Host::parse(cookie.domain.trim().trim_start_matches('.')).ok()?;
    let include_subdomains = include_subdomains.unwrap_or(cookie.domain.starts_with('.'));
    let can_have_subdomains = matches!(&host, Host::Domain(name) if name.contains('.'));
    cookie.domain = if include_subdomains && can_have_subdomains {
        format!(".{host}")
    } else {
        host.to_string()
    };
    if !cookie.path.starts_with('/') {
        cookie.path = "/".into();
    }
    fits_in_a_header(&cookie).then_some(cookie)
}

fn fits_in_a_header(Cookie { name, value, .. }: &Cookie) -> bool {
    let is_forbidden = |c: char| c.is_control() || c == ';';
    let is_empty = name.is_empty() && value.is_empty();
    !(is_empty || name.contains(is_forbidden) || name.contains('=') || value.contains(is_forbidden))
}

/// Replaces, removes and adds a file's entries as the changes to cookies say.
///
/// `write` gets the old entry, if there is one. False if it has no entry for one of the cookies.
pub(super) fn apply_to_entries<E>(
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
        let Change::Cookie { key, new, .. } = change else {
            continue;
        };
        let position = keyed.iter().position(|(its, _)| its.as_ref() == Some(key));
        let old_entry = position.map(|index| &keyed[index].1);
        let new_entry = new.as_ref().and_then(|cookie| write(cookie, old_entry));
        if new.is_some() && new_entry.is_none() {
            all_fit = false;
        }
        keyed.retain(|(its, _)| its.as_ref() != Some(key));
        if let Some(entry) = new_entry {
            let index = position.unwrap_or(keyed.len());
            keyed.insert(index, (Some(key.clone()), entry));
        }
    }
    entries.extend(keyed.into_iter().map(|(_, entry)| entry));
    all_fit
}
