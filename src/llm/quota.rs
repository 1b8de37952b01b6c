//! What a run's models, or all the runs of a batch, share: a rate limit, and budgets.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::sys::lock;
use crate::types::money::Money;
use crate::types::usage::Tokens;

/// Those that waited do not all call in the same moment.
const MAX_JITTER_MS: u64 = 250;

pub(crate) struct Quota {
    /// No call is made before this.
    paused_until: Mutex<Instant>,
    used: Mutex<Tokens>,
    token_budget: Option<u64>,
    /// In US dollars.
    cost_budget: Option<f64>,
}

impl Quota {
    pub(crate) fn new(token_budget: Option<u64>, cost_budget: Option<f64>) -> Self {
        Self {
            paused_until: Instant::now().into(),
            used: Mutex::default(),
            token_budget,
            cost_budget,
        }
    }

    pub(crate) fn used(&self) -> Tokens {
        *lock(&self.used)
    }

    /// Why no further step may begin, if that is so.
    pub(crate) fn why_spent(&self) -> Option<String> {
        let used = self.used();
        if self
            .token_budget
            .is_some_and(|budget| used.total() >= budget)
        {
            return Some("the batch's tokens are used up".into());
        }
        let budget = self.cost_budget?;
        match used.cost_usd() {
            Some(dollars) if dollars < budget => None,
            Some(_) => Some(format!(
                "{} was spent of {}; raise --cost-budget to go further",
                used.cost,
                Money::from(Some(budget))
            )),
            None => Some(
                "--cost-budget cannot be kept, since the model's price is unknown; give it as \
                 --price MODEL=INPUT/OUTPUT"
                    .into(),
            ),
        }
    }

    pub(super) fn spend(&self, tokens: Tokens) {
        lock(&self.used).add(tokens);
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
