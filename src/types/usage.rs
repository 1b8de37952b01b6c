//! Counting tokens.

use serde::{Deserialize, Serialize};

/// Token counts, as the provider reported them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
}

impl Tokens {
    /// Input and output together.
    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.output)
    }

    pub(crate) fn add(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
        self.cached = self.cached.saturating_add(more.cached);
    }
}

/// The tokens of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
