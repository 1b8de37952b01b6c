//! Other ways to ask, for a server that refuses a part of a request.
//!
//! The runs of a batch share what has been learned of a server.

use std::collections::BTreeSet;
use std::sync::Mutex;

use crate::sys::lock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fallback {
    /// The schema is put into the instructions.
    SchemaInWords,
    OtherLimitName,
    LowerLimit,
    NoCacheBreakpoint,
}

/// Those that one request is built with.
pub(super) type Fallbacks = BTreeSet<Fallback>;

#[derive(Default)]
pub(super) struct Learned(Mutex<Fallbacks>);

impl Learned {
    pub(super) fn current(&self) -> Fallbacks {
        lock(&self.0).clone()
    }

    /// Takes up the first of the `cures` that a refused request was built without, and says whether
    /// there was one. Another request may have taken it up meanwhile.
    pub(super) fn take_up(&self, cures: &[Fallback], built_with: &Fallbacks) -> bool {
        let untried = cures.iter().find(|cure| !built_with.contains(cure));
        lock(&self.0).extend(untried);
        untried.is_some()
    }
}
