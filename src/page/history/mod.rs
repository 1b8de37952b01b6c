//! A mirror of each tab's history that knows which pages must not be loaded a second time.
//!
//! Reloading, going back, replacing a tab, resuming a run and restarting a session all ask here.
//! No backend but CDP can list a history, so it is followed by the documents that snapshots show
//! and by `history.length`.

mod hazard;

use std::collections::HashMap;

pub(crate) use hazard::{Hazard, HazardKind};
pub(super) use hazard::{Trigger, asks_for_change, names_a_change};

use crate::browser::PageRequest;

/// Browsers keep no more entries, so the length stops telling a new one from a replaced one.
const MOST_ENTRIES: usize = 50;

/// Where a tab is.
pub(super) struct Arrival<'a> {
    pub tab: &'a str,
    pub url: &'a str,
    /// None for a document that the probe has not answered in.
    pub document: Option<ProbedPage>,
    pub request: Option<&'a PageRequest>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct ProbedPage {
    pub id: u64,
    pub history_length: usize,
    pub redirected: bool,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub url: String,
    document: Option<u64>,
    pub hazard: Option<Hazard>,
    /// It answers a form that was posted, which may only have been a search.
    pub posted: bool,
}

#[derive(Default)]
struct TabHistory {
    /// None for a page that came and went between two snapshots.
    entries: Vec<Option<Entry>>,
    current: usize,
}

#[derive(Default)]
pub(super) struct History {
    tabs: HashMap<String, TabHistory>,
    /// What the last action was, which is taken to have led to any page that comes before the next.
    pub trigger: Trigger,
    /// The last page in any tab that was safe, for a tab that has had none.
    last_safe_url: Option<String>,
}

impl TabHistory {
    fn at(&self, place: usize) -> Option<&Entry> {
        self.entries.get(place)?.as_ref()
    }

    /// Finds the tab again after it went back or forward, which may have skipped entries.
    fn traverse(&mut self, delta: isize, entry: Entry) {
        let mut places = (1..)
            .map_while(|steps| self.current.checked_add_signed(delta * steps))
            .take_while(|place| *place < self.entries.len());
        let next = places.clone().next().unwrap_or(self.current);
        self.current = places
            .find(|place| self.at(*place).is_some_and(|known| known.url == entry.url))
            .unwrap_or(next);
        self.reload(entry);
    }

    /// A page that is loaded again is what it was the first time.
    fn reload(&mut self, entry: Entry) {
        match self.entries.get_mut(self.current) {
            Some(Some(known)) if known.url == entry.url => known.document = entry.document,
            Some(slot) => *slot = Some(entry),
            None => self.entries.push(Some(entry)),
        }
    }

    /// Adds an entry, or replaces the current one if the browser's `length` shows that it did.
    fn navigate(&mut self, entry: Entry, length: Option<usize>) {
        let pushed = self.entries.len().min(self.current + 1);
        self.current = match length {
            Some(length) if (1..MOST_ENTRIES).contains(&length) => {
                // A new entry drops those ahead, so the same length with several ahead means none.
                let replaced = length == self.entries.len() && length != pushed + 1;
                if replaced {
                    self.entries[self.current] = Some(entry);
                    return;
                }
                length - 1
            }
            _ => pushed,
        };
        self.entries.truncate(pushed);
        self.entries.resize(self.current, None);
        self.entries.push(Some(entry));
    }
}

impl History {
    /// Takes in where a tab is now. It may be called any number of times for one page.
    pub(super) fn arrive(&mut self, arrival: &Arrival<'_>) {
        let history = self.tabs.entry(arrival.tab.into()).or_default();
        let document = arrival.document.map(|page| page.id);
        let length = arrival.document.map(|page| page.history_length);
        let mut entry = hazard::entry_for(arrival, &self.trigger);
        let current = history.at(history.current).cloned();
        let same_document = current.as_ref().is_some_and(|known| {
            document.is_none() || known.document.is_none() || known.document == document
        });
        match current {
            Some(known) if same_document && known.url == arrival.url => {
                // An error page or a crash can hide the document, and the request still tells.
                let is_posted_unseen = document.is_none() && entry.posted;
                let entry = if is_posted_unseen {
                    entry
                } else {
                    Entry {
                        document: document.or(known.document),
                        ..known
                    }
                };
                // A frame's navigation is an entry of the tab's history too.
                if length.is_some_and(|length| length > history.entries.len()) {
                    history.navigate(entry, length);
                } else {
                    history.entries[history.current] = Some(entry);
                }
            }
            _ => {
                // A script gave the document another address, which no request has gone to.
                if same_document && document.is_some() {
                    entry = Entry {
                        hazard: None,
                        posted: false,
                        ..entry
                    };
                }
                match self.trigger {
                    Trigger::Traversal(delta) => history.traverse(delta, entry),
                    Trigger::Reload => history.reload(entry),
                    _ => history.navigate(entry, length),
                }
                if matches!(self.trigger, Trigger::Traversal(_) | Trigger::Reload) {
                    self.trigger = Trigger::Page;
                }
            }
        }
        if let Some(url) = self.safe_url_in(arrival.tab) {
            self.last_safe_url = Some(url.into());
        }
    }

    pub(super) fn current(&self, tab: &str) -> Option<&Entry> {
        let history = self.tabs.get(tab)?;
        history.at(history.current)
    }

    /// The page that going back (-1) or forward (1) would load. None if that needs no request, or is not known.
    pub(super) fn neighbour(&self, tab: &str, delta: isize) -> Option<&Entry> {
        let history = self.tabs.get(tab)?;
        let neighbour = history.at(history.current.checked_add_signed(delta)?)?;
        let is_loaded =
            neighbour.document.is_some() && neighbour.document == self.current(tab)?.document;
        (!is_loaded).then_some(neighbour)
    }

    fn safe_url_in(&self, tab: &str) -> Option<&str> {
        let history = self.tabs.get(tab)?;
        let mut earlier = history.entries.iter().take(history.current + 1).flatten();
        let safe = earlier.rfind(|entry| entry.hazard.is_none() && !entry.posted)?;
        Some(&safe.url)
    }

    /// The tab's page if its address can be opened with no harm, or else the last one that can.
    pub(super) fn safe_url(&self, tab: &str) -> Option<&str> {
        self.safe_url_in(tab).or(self.last_safe_url.as_deref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Has a click on `name` lead to a new document.
    fn click(history: &mut History, name: &str, method: &str, path: &str, length: usize) {
        history.trigger = Trigger::Control {
            role: "button".into(),
            name: name.into(),
        };
        arrive(history, method, path, length);
    }

    fn arrive(history: &mut History, method: &str, path: &str, history_length: usize) {
        let url = format!("http://shop.test{path}");
        let request = PageRequest {
            id: String::new(),
            method: method.into(),
            url: url.clone(),
            redirected_from: None,
        };
        let document = ProbedPage {
            id: fastrand::u64(..),
            history_length,
            redirected: false,
        };
        history.arrive(&Arrival {
            tab: "tab",
            url: &url,
            document: Some(document),
            request: Some(&request),
        });
    }

    fn is_hazard(entry: Option<&Entry>) -> bool {
        entry.is_some_and(|entry| entry.hazard.is_some())
    }

    #[test]
    fn a_form_that_posts_to_its_own_address_is_two_pages() {
        let mut history = History::default();
        arrive(&mut history, "GET", "/", 2);
        click(&mut history, "Continue", "POST", "/", 3);
        assert!(is_hazard(history.current("tab")));
        assert!(!is_hazard(history.neighbour("tab", -1)));

        history.trigger = Trigger::Traversal(-1);
        arrive(&mut history, "GET", "/", 3);
        assert!(!is_hazard(history.current("tab")));
        assert!(is_hazard(history.neighbour("tab", 1)));

        click(&mut history, "Help", "GET", "/help", 3);
        assert!(history.neighbour("tab", 1).is_none());
    }

    #[test]
    fn a_page_that_replaces_itself_leaves_no_entry() {
        let mut history = History::default();
        arrive(&mut history, "GET", "/", 2);
        click(&mut history, "Buy", "GET", "/buy?item=1", 3);
        assert_eq!(history.safe_url("tab"), Some("http://shop.test/"));
        history.trigger = Trigger::Page;
        arrive(&mut history, "GET", "/thanks", 3);
        assert!(!is_hazard(history.neighbour("tab", -1)));
        assert_eq!(history.safe_url("tab"), Some("http://shop.test/thanks"));
    }
}
