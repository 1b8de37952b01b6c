//! Whether loading a page again could repeat something.
//!
//! A method other than GET says so. Sites also order and delete by GET, and only the words of the
//! address and of the control tell such a request from one that shows a page.

use std::fmt;

use url::Url;

use super::{Arrival, Entry};
use crate::types::address::without_login;
use crate::types::text::cut;
use crate::types::traffic::is_safe_method;

/// A link's name or a path with more words is a title, such as an article's, and may hold any word.
const LONGEST_COMMAND: usize = 4;
/// Words that name a change, in a control's name or in an address.
const COMMANDS: &[&str] = &[
    "accept",
    "activate",
    "add",
    "approve",
    "archive",
    "assign",
    "bid",
    "book",
    "buy",
    "cancel",
    "charge",
    "claim",
    "confirm",
    "deactivate",
    "decline",
    "delete",
    "destroy",
    "disable",
    "donate",
    "enable",
    "enroll",
    "execute",
    "invite",
    "like",
    "logout",
    "order",
    "pay",
    "place",
    "publish",
    "purchase",
    "redeem",
    "refund",
    "reject",
    "remove",
    "renew",
    "reorder",
    "resend",
    "reserve",
    "revoke",
    "save",
    "send",
    "signout",
    "subscribe",
    "toggle",
    "transfer",
    "unsubscribe",
    "upvote",
    "vote",
    "withdraw",
    "acheter",
    "bestellen",
    "bezahlen",
    "commander",
    "comprar",
    "eliminar",
    "enviar",
    "envoyer",
    "kaufen",
    "löschen",
    "pagar",
    "payer",
    "senden",
    "supprimer",
];
/// Words of a search, or of another view of the same data.
const SEARCHES: &[&str] = &[
    "filter",
    "find",
    "keyword",
    "keywords",
    "lookup",
    "offset",
    "page",
    "q",
    "query",
    "results",
    "search",
    "sort",
    "buscar",
    "recherche",
    "rechercher",
    "suche",
    "suchen",
];
/// Parameters whose value names what is to be done.
const VERB_PARAMETERS: &[&str] = &["act", "action", "cmd", "do", "op", "task"];
/// Parameters that guard against forged requests, which only a change needs.
const GUARD_PARAMETERS: &[&str] = &[
    "csrf",
    "csrfmiddlewaretoken",
    "nonce",
    "sectok",
    "sesskey",
    "wpnonce",
    "xsrf",
];

/// What led to a page.
#[derive(Clone, Default)]
pub(in crate::page) enum Trigger {
    /// The user gave the address, or it is known to be safe.
    #[default]
    User,
    /// A model or a client typed the address.
    Address,
    /// Input to this control. Both are empty if it is not known.
    Control {
        role: String,
        name: String,
    },
    /// `extract` turned a list's page.
    Pager,
    /// The page went there by itself.
    Page,
    Traversal(isize),
    Reload,
}

/// A request that is not to be sent again unless someone chooses to.
#[derive(Clone, Debug)]
pub(crate) struct Hazard {
    pub kind: HazardKind,
    url: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum HazardKind {
    /// A form that was posted.
    Form,
    /// A GET whose words name a change.
    Command,
    /// A GET with arguments whose purpose is not known. So many pages are such that going back to
    /// one is allowed, but nothing else loads it again.
    Unclear,
}

impl fmt::Display for Hazard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = without_login(&self.url);
        let url = cut(&url, 300);
        match self.kind {
            HazardKind::Form => write!(
                out,
                "it would send the form to {url} a second time. To see what came of the first, open another page \
                of the site. To send it again on purpose, use the form"
            ),
            HazardKind::Command | HazardKind::Unclear => write!(
                out,
                "it would ask for {url} a second time, which may repeat what that did. If it only shows a page, \
                navigate to it; else open another page of the site"
            ),
        }
    }
}

fn words(text: &str) -> Vec<String> {
    // `addToCart` is three words.
    let mut spaced = String::new();
    let mut previous = ' ';
    for character in text.chars() {
        if character.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase());
        previous = character;
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

fn has_any(words: &[String], known: &[&str]) -> bool {
    words.iter().any(|word| known.contains(&word.as_str()))
}

/// `Order 1234` and `/book/7` name a thing, and are no commands.
fn has_command(words: &[String]) -> bool {
    words.iter().enumerate().any(|(at, word)| {
        let is_noun = ["order", "book", "place"].contains(&word.as_str());
        let has_id = words
            .get(at + 1)
            .is_some_and(|next| next.contains(|c: char| c.is_ascii_digit()));
        COMMANDS.contains(&word.as_str()) && !(is_noun && has_id)
    })
}

/// What the words of an address or a control say that a request is for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Command,
    Search,
    Unknown,
}

fn purpose_of_control(role: &str, name: &str) -> Purpose {
    let words = words(name);
    let is_title = role == "link" && words.len() > LONGEST_COMMAND;
    if role == "searchbox" || has_any(&words[..words.len().min(1)], SEARCHES) {
        Purpose::Search
    } else if !is_title && has_command(&words) {
        Purpose::Command
    } else {
        Purpose::Unknown
    }
}

/// Whether the words of a control say that it changes something, as `Approve` does.
pub(in crate::page) fn names_a_change(role: &str, name: &str) -> bool {
    purpose_of_control(role, name) == Purpose::Command
}

/// Whether an address surely asks for a change, as `/items/7/delete` does. A title in it may hold any
/// word, and `/book/dune` names a thing.
pub(in crate::page) fn asks_for_change(url: &Url) -> bool {
    const NOUNS: [&str; 12] = [
        "archive", "bid", "book", "charge", "claim", "invite", "order", "place", "purchase",
        "refund", "reserve", "transfer",
    ];
    let is_verb = |text: &str| {
        let stem = text.split('.').next().unwrap_or(text).to_lowercase();
        let is_command = COMMANDS.contains(&stem.as_str()) && !NOUNS.contains(&stem.as_str());
        is_command || words(text).starts_with(&["add".into(), "to".into()])
    };
    let mut last_segments = url
        .path()
        .rsplit('/')
        .filter(|segment| !segment.is_empty())
        .take(2);
    let mut parameters = url.query_pairs();
    last_segments.any(is_verb)
        || parameters.any(|(name, value)| {
            is_verb(&name) || (has_any(&words(&name), VERB_PARAMETERS) && is_verb(&value))
        })
}

fn purpose_of_address(url: &Url) -> Purpose {
    // The last parts name what is done, and those before only a section of the site.
    let segments: Vec<_> = url
        .path()
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect();
    let path = words(&segments[segments.len().saturating_sub(2)..].join("/"));
    let mut names = Vec::new();
    for (name, value) in url.query_pairs() {
        let name = words(&name);
        let is_verb = has_any(&name, VERB_PARAMETERS) && has_command(&words(&value));
        // As a parameter, `order` sorts.
        let is_command = !has_any(&name, &["order"]) && has_command(&name);
        if is_verb || is_command || has_any(&name, GUARD_PARAMETERS) {
            return Purpose::Command;
        }
        names.extend(name);
    }

    if has_any(&path, SEARCHES) {
        Purpose::Search
    } else if path.len() <= LONGEST_COMMAND && has_command(&path) {
        Purpose::Command
    } else if has_any(&names, SEARCHES) {
        Purpose::Search
    } else {
        Purpose::Unknown
    }
}

/// What is known of how a page was asked for.
struct Load {
    posted: bool,
    /// It is where a redirect led, and so not what the control asked for.
    redirected: bool,
    /// That redirect answered a form, which is how sites make a page safe to load again.
    follows_form: bool,
}

impl Load {
    fn of(arrival: &Arrival<'_>, trigger: &Trigger) -> Self {
        let page = arrival.url.split('#').next();
        if let Some(request) = arrival
            .request
            .filter(|request| request.url.split('#').next() == page)
        {
            let first = request.redirected_from.as_deref();
            return Self {
                posted: !is_safe_method(&request.method),
                redirected: first.is_some(),
                follows_form: first.is_some_and(|method| !is_safe_method(method)),
            };
        }
        // Without the request, whatever is no link may have posted a form.
        let by_form = matches!(trigger, Trigger::Control { role, .. } if role != "link");
        let redirected = arrival.document.is_some_and(|page| page.redirected);
        Self {
            posted: by_form && !redirected && !arrival.url.contains('?'),
            redirected,
            follows_form: by_form && redirected,
        }
    }
}

fn hazard_kind(url: &Url, load: &Load, trigger: &Trigger) -> Option<HazardKind> {
    let control = match trigger {
        Trigger::User | Trigger::Pager => return None,
        Trigger::Control { role, name } if !load.redirected => Some(purpose_of_control(role, name)),
        _ => None,
    };
    let purpose = match control {
        Some(known @ (Purpose::Command | Purpose::Search)) => known,
        _ => purpose_of_address(url),
    };
    match purpose {
        // An address with `page=` may still be posted to for a change.
        Purpose::Search
            if !load.posted
                || control == Some(Purpose::Search)
                || has_any(&words(url.path()), SEARCHES) =>
        {
            None
        }
        _ if load.posted => Some(HazardKind::Form),
        _ if load.follows_form => None,
        Purpose::Command => Some(HazardKind::Command),
        _ if control.is_some() && url.query().is_some() => Some(HazardKind::Unclear),
        _ => None,
    }
}

/// The entry for a page that a request has just brought.
pub(super) fn entry_for(arrival: &Arrival<'_>, trigger: &Trigger) -> Entry {
    let load = Load::of(arrival, trigger);
    let web_url = Url::parse(arrival.url)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let kind = web_url.and_then(|url| hazard_kind(&url, &load, trigger));
    Entry {
        url: arrival.url.into(),
        document: arrival.document.map(|page| page.id),
        hazard: kind.map(|kind| Hazard {
            kind,
            url: arrival.url.into(),
        }),
        posted: load.posted,
    }
}

#[cfg(test)]
mod tests {
    use super::HazardKind::{Command, Form, Unclear};
    use super::*;

    #[test]
    fn a_change_is_told_from_a_view_by_its_method_and_its_words() {
        let cases = [
            ("button", "Continue", "POST /step", Some(Form)),
            ("button", "Save", "POST /admin?page=2", Some(Form)),
            ("button", "Place order", "POST /search", Some(Form)),
            ("link", "Place order", "GET /go?id=1", Some(Command)),
            ("link", "Kettle", "GET /cart/addItem?id=1", Some(Command)),
            ("link", "Kettle", "GET /?add-to-cart=7", Some(Command)),
            (
                "link",
                "X",
                "GET /index.php?action=delete&id=1",
                Some(Command),
            ),
            (
                "link",
                "Trash",
                "GET /post.php?post=1&_wpnonce=9f",
                Some(Command),
            ),
            ("link", "Kettle", "GET /item?id=1", Some(Unclear)),
            ("button", "Go", "GET /trips?town=Oslo", Some(Unclear)),
            ("button", "Search orders", "POST /orders", None),
            ("button", "Go", "POST /search", None),
            ("searchbox", "", "GET /?s=how+to+delete", None),
            ("button", "Go", "GET /shop?q=buy&order=price", None),
            ("link", "Order 1234", "GET /order/1234", None),
            ("link", "Orders", "GET /orders", None),
            (
                "link",
                "Add a remote to a repository",
                "GET /docs/add-a-remote-to-a-repository",
                None,
            ),
        ];
        for (role, name, request, expected) in cases {
            let (method, path) = request.split_once(' ').unwrap();
            let url = Url::parse(&format!("http://shop.test{path}")).unwrap();
            let load = Load {
                posted: method == "POST",
                redirected: false,
                follows_form: false,
            };
            let trigger = Trigger::Control {
                role: role.into(),
                name: name.into(),
            };
            assert_eq!(
                hazard_kind(&url, &load, &trigger),
                expected,
                "{name}: {request}"
            );
        }
    }
}
