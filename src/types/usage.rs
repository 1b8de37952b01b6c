//! Counting tokens, and what they cost.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::types::money::Money;

/// Token counts, as the provider reported them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tokens {
    /// Tokens read, the cached ones included.
    #[serde(rename = "input_tokens")]
    pub input: u64,
    /// Tokens written, thinking included.
    #[serde(rename = "output_tokens")]
    pub output: u64,
    /// Tokens read from the provider's cache.
    #[serde(rename = "cached_tokens")]
    pub cached: u64,
    /// Runs that were stored without it have an unknown cost.
    #[serde(rename = "cost_usd", default = "Money::unknown")]
    pub(crate) cost: Money,
}

impl Tokens {
    /// Input and output together.
    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.output)
    }

    /// What they cost in US dollars. None if the price of any of them is unknown.
    pub fn cost_usd(&self) -> Option<f64> {
        self.cost.dollars()
    }

    /// Counts whose price is not known yet.
    pub(crate) fn unpriced(input: u64, output: u64, cached: u64) -> Self {
        Self {
            input,
            output,
            cached,
            cost: Money::unknown(),
        }
    }

    pub(crate) fn add(&mut self, more: Self) {
        self.cost = self.cost.plus(more.cost);
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
        self.cached = self.cached.saturating_add(more.cached);
    }
}

/// The tokens of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    /// Of both agents.
    #[serde(flatten)]
    pub total: Tokens,
    /// Of the planner.
    pub planner: Tokens,
    /// Of the web agent.
    pub web_agent: Tokens,
}

impl Usage {
    pub(crate) fn of(planner: Tokens, web_agent: Tokens) -> Self {
        let mut total = planner;
        total.add(web_agent);
        Self {
            total,
            planner,
            web_agent,
        }
    }
}
