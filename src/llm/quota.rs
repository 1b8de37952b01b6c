//! What the runs of a batch share of a provider: its rate limit, and a budget of tokens.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::sys::lock;

pub(crate) struct Quota {
    /// No call is made before this.
    quiet_until: Mutex<Instant>,
    used: AtomicU64,
    budget: Option<u64>,
}

impl Quota {
    pub(crate) fn new(budget: Option<u64>) -> Self {
        Self {
            quiet_until: Instant::now().into(),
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

    pub(super) fn hold_off(&self, time: Duration) {
        let mut until = lock(&self.quiet_until);
        *until = (*until).max(Instant::now() + time);
    }

    /// Those that waited do not all call in the same moment.
    pub(super) async fn turn(&self) {
        let pending = || Some(*lock(&self.quiet_until)).filter(|until| *until > Instant::now());
        while let Some(until) = pending() {
            sleep_until(until + Duration::from_millis(fastrand::u64(..250))).await;
        }
    }
}
