//! Which lists the run has seen only in part, so that the final check can doubt "all" and "the most".

use std::collections::BTreeSet;

use crate::page::{ListInView, PageSnapshot};
use crate::types::address::without_query;
use crate::types::text::cut;

const LISTS_KEPT: usize = 200;
const GAPS_TOLD: usize = 4;

#[derive(Default)]
pub(super) struct Coverage {
    /// The one that was looked at last comes last.
    lists: Vec<List>,
}

struct List {
    url: String,
    rows: usize,
    seen: BTreeSet<usize>,
    goes_on: bool,
}

impl Coverage {
    pub(super) fn look_at(&mut self, snapshot: &PageSnapshot) {
        let Some(ListInView {
            rows,
            first,
            last,
            goes_on,
        }) = snapshot.list
        else {
            // A last page may have too few rows to be taken for a list.
            if !self.lists.iter().any(|list| list.url == snapshot.url) {
                self.reach_end(&snapshot.url);
            }
            return;
        };
        let known = self.lists.iter().position(|list| list.url == snapshot.url);
        let earlier = known.map(|place| self.lists.remove(place));
        // Coming back to a first page does not undo having reached the last.
        let goes_on = goes_on && earlier.as_ref().is_none_or(|list| list.goes_on);
        let mut seen = earlier.map(|list| list.seen).unwrap_or_default();
        seen.extend(first..=last.min(rows));
        if !goes_on {
            self.reach_end(&snapshot.url);
        }
        self.lists.push(List {
            url: snapshot.url.clone(),
            rows,
            seen,
            goes_on,
        });
        self.lists
            .drain(..self.lists.len().saturating_sub(LISTS_KEPT));
    }

    /// For a page whose rows were read, in view or not.
    pub(super) fn read_rows(&mut self, url: &str) {
        let is_unread = |list: &&mut List| list.url == url && list.seen.len() < list.rows;
        for list in self.lists.iter_mut().filter(is_unread) {
            list.seen.extend(0..list.rows);
        }
    }

    /// For a list whose last page was reached. Its other pages differ in their query.
    pub(super) fn reach_end(&mut self, url: &str) {
        let is_same = |list: &&mut List| without_query(&list.url) == without_query(url);
        for list in self.lists.iter_mut().filter(is_same) {
            list.goes_on = false;
        }
    }

    /// A line for each of the last lists that was not seen whole.
    pub(super) fn gaps(&self) -> String {
        let gap = |list: &List| {
            let (url, seen) = (cut(&list.url, 200), list.seen.len());
            if seen < list.rows {
                Some(format!(
                    "\nSeen only in part: {seen} of the {} rows on {url}",
                    list.rows
                ))
            } else {
                let words = format!(
                    "\nSeen only in part: the list on {url} goes on, and its end was not reached"
                );
                list.goes_on.then_some(words)
            }
        };
        self.lists
            .iter()
            .rev()
            .filter_map(gap)
            .take(GAPS_TOLD)
            .collect()
    }
}
