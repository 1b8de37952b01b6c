//! What the runs of a batch share of a provider: its rate limit, and a budget of tokens.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::sys::lock;

/// Those that waited do not all call in the same moment.
const MAX_JITTER_MS: u64 = 250;

pub(crate) struct Quota {
    /// No call is made before this.
    paused_until: Mutex<Instant>,
    used: AtomicU64,
    budget: Option<u64>,
}

impl Quota {
    pub(crate) fn new(budget: Option<u64>) -> Self {
        Self {
            paused_until: Instant::now().into(),
            used: AtomicU64::new(0),
            budget,
        }
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.budget
            .is_some_and(|budget| self.used.load(Ordering::Relaxed) >= budget)
    }

    pub(super) fn spend(&self, tokens: u64) {
        self.used.fetch_add(tokens, Ordering::Relaxed);
    }

    pub(super) fn pause_for(&self, time: Duration) {
        let mut until = lock(&self.paused_until);
        *until = (*until).max(Instant::now() + time);
    }

    /// Waits until the pause is over, which another run may lengthen meanwhile.
    pub(super) async fn wait_for_turn(&self) {
        loop {
            let until = *lock(&self.paused_until);
            if until <= Instant::now() {
                return;
            }
            let jitter = Duration::from_millis(fastrand::u64(..MAX_JITTER_MS));
            sleep_until(until + jitter).await;
        }
    }
}
