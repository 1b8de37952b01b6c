//! Learning which frames of a page load new documents while no action is under way.

use std::collections::HashMap;

use super::snapshot::PageSnapshot;

/// A single load may be an action's late result.
const LOADS_TO_BE_RESTLESS: u32 = 2;

/// A frame is known by its place among those in view, since a page may replace its element too.
#[derive(Default)]
pub(super) struct FrameReloads {
    /// The document that the frames are in.
    document: u64,
    counts: HashMap<usize, u32>,
}

impl FrameReloads {
    /// Takes in two snapshots of one page, between which no action was done.
    pub(super) fn count(&mut self, earlier: &PageSnapshot, later: &PageSnapshot) {
        if self.document != later.document {
            *self = Self {
                document: later.document,
                counts: HashMap::new(),
            };
        }
        let pairs = earlier.frame_documents.iter().zip(&later.frame_documents);
        for (place, (was, is)) in pairs.enumerate() {
            if was != is {
                *self.counts.entry(place).or_default() += 1;
            }
        }
    }

    pub(super) fn restless_in(&self, snapshot: &PageSnapshot) -> Vec<usize> {
        if self.document != snapshot.document {
            return Vec::new();
        }
        let restless = self
            .counts
            .iter()
            .filter(|(_, loads)| **loads >= LOADS_TO_BE_RESTLESS);
        restless.map(|(place, _)| *place).collect()
    }
}
