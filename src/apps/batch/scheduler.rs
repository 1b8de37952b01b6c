//! Which row may start next, under the limits for all tasks and for each site.

use std::collections::{HashMap, VecDeque};

use super::plan::Item;

pub(super) struct Scheduler<'a> {
    items: &'a [Item],
    waiting: VecDeque<usize>,
    /// Each slot has its own browser, if there are several to take turns with.
    free_slots: Vec<usize>,
    running_at: HashMap<&'a str, usize>,
    site_jobs: usize,
}

impl<'a> Scheduler<'a> {
    /// `waiting` holds places in `items`.
    pub(super) fn new(
        items: &'a [Item],
        waiting: VecDeque<usize>,
        jobs: usize,
        site_jobs: usize,
    ) -> Self {
        Self {
            items,
            waiting,
            free_slots: (0..jobs).rev().collect(),
            running_at: HashMap::new(),
            site_jobs,
        }
    }

    pub(super) fn not_begun(&self) -> usize {
        self.waiting.len()
    }

    pub(super) fn start_next(&mut self) -> Option<(&'a Item, usize)> {
        let slot = *self.free_slots.last()?;
        let has_room = |item: &Item| {
            self.running_at
                .get(&*item.site)
                .is_none_or(|running| *running < self.site_jobs)
        };
        let next = self
            .waiting
            .iter()
            .position(|at| has_room(&self.items[*at]))?;
        let item = &self.items[self.waiting.remove(next)?];
        self.free_slots.pop();
        *self.running_at.entry(&item.site).or_default() += 1;
        Some((item, slot))
    }

    pub(super) fn finish(&mut self, item: &'a Item, slot: usize) {
        self.free_slots.push(slot);
        self.running_at
            .entry(&item.site)
            .and_modify(|running| *running -= 1);
    }
}
