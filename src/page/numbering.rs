//! Numbers that last: a control keeps its own from look to look, and no other control ever gets it.

use std::collections::HashMap;

use super::Page;
use super::view::PageSnapshot;

const MOST_KNOWN: usize = 5_000;
/// By then no one holds a listing with the first numbers.
const LAST_NUMBER: u32 = 99_999;

/// An element with its name, or a box in a document.
type Key = (u64, String);

pub(super) struct Numbering {
    known: HashMap<Key, u32>,
    last: u32,
}

impl Numbering {
    pub(super) fn apply(&mut self, view: &mut PageSnapshot) {
        if self.known.len() > MOST_KNOWN || self.last > LAST_NUMBER {
            self.known = HashMap::new();
            self.last = self.last % LAST_NUMBER;
        }
        for (mark, target) in view.marks.iter_mut().zip(&view.targets) {
            let key = target
                .spot
                .as_ref()
                .map_or((target.element, target.name.clone()), |spot| {
                    (view.document, format!("{:?}", spot.bounds))
                });
            mark.id = *self
                .known
                .entry(key)
                .or_insert_with(|| (self.last += 1, self.last).1);
        }
        for line in &mut view.lines {
            line.mark = line.mark.map(|place| view.marks[place as usize - 1].id);
        }
    }
}

impl Page {
    /// From now on, with numbers above this one.
    pub(crate) fn keep_numbers(&mut self, last: u32) {
        self.numbering = Some(Numbering {
            known: HashMap::new(),
            last,
        });
        self.forget_view();
    }

    pub(crate) fn last_number(&self) -> u32 {
        self.numbering
            .as_ref()
            .map_or(0, |numbering| numbering.last)
    }
}
