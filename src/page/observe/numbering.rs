//! Numbers that last, for a client that names marks of an earlier listing.
//!
//! A control keeps its number from snapshot to snapshot, and no other control gets it.

use std::collections::HashMap;

use super::snapshot::PageSnapshot;
use crate::page::geometry::PixelBounds;

const MOST_KNOWN: usize = 5_000;
/// By then no one holds a listing with the first numbers.
const LAST_NUMBER: u32 = 99_999;

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Element { element: u64, name: String },
    Drawn { document: u64, bounds: PixelBounds },
}

pub(super) struct Numbering {
    known: HashMap<Identity, u32>,
    last: u32,
}

impl Numbering {
    pub(super) fn above(last: u32) -> Self {
        Self {
            known: HashMap::new(),
            last,
        }
    }

    pub(super) fn last(&self) -> u32 {
        self.last
    }

    /// Renumbers a snapshot whose marks count from 1.
    pub(super) fn apply(&mut self, snapshot: &mut PageSnapshot) {
        if self.known.len() > MOST_KNOWN || self.last > LAST_NUMBER {
            *self = Self::above(self.last % LAST_NUMBER);
        }
        for (mark, target) in snapshot.marks.iter_mut().zip(&snapshot.targets) {
            let identity = match &target.drawn {
                Some(drawn) => Identity::Drawn {
                    document: snapshot.document,
                    bounds: drawn.bounds,
                },
                None => Identity::Element {
                    element: target.element,
                    name: target.name.clone(),
                },
            };
            mark.id = *self.known.entry(identity).or_insert_with(|| {
                self.last += 1;
                self.last
            });
        }
        for line in &mut snapshot.lines {
            line.mark = line.mark.map(|place| snapshot.marks[place as usize - 1].id);
        }
    }
}
