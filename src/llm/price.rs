//! What a call costs, for a provider that does not say.

use std::str::FromStr;

use crate::types::error::{Error, Result};
use crate::types::money::Money;
use crate::types::usage::Tokens;

const TOKENS_PER_PRICE: f64 = 1e6;
/// Some models cost more for a longer request, which the table does not say.
const MOST_INPUT_AT_LIST_PRICE: u64 = 100_000;

/// The makers' list prices as of 2027-01-01, in the order of [`Price`]'s fields. Change that date in
/// docs/models.md too.
const LIST_PRICES: &[(&str, [f64; 4])] = &[
    ("claude-fable-5-1", [10.0, 50.0, 0.25, 12.5]),
    ("claude-opus-5-5", [4.0, 20.0, 0.2, 5.0]),
    ("claude-opus-5", [5.0, 25.0, 0.5, 6.25]),
    ("claude-sonnet-5-6", [2.0, 10.0, 0.1, 2.5]),
    ("claude-sonnet-5-5", [2.0, 10.0, 0.1, 2.5]),
    ("claude-sonnet-5", [2.0, 10.0, 0.2, 2.5]),
    ("claude-sonnet-4-6", [3.0, 15.0, 0.3, 3.75]),
    ("claude-haiku-5-5", [0.1, 0.5, 0.01, 0.125]),
    ("claude-haiku-4-5", [1.0, 5.0, 0.1, 1.25]),
    ("gpt-6.2-astra", [8.0, 40.0, 0.4, 10.0]),
    ("gpt-6.2-sol", [2.0, 10.0, 0.1, 2.5]),
    ("gpt-6.1-sol", [2.0, 10.0, 0.1, 2.5]),
    ("gpt-6-astra", [10.0, 50.0, 1.0, 12.5]),
    ("gpt-6-sol", [2.0, 10.0, 0.2, 2.5]),
    ("gpt-6-luna", [0.1, 0.5, 0.01, 0.125]),
    ("gpt-5.5", [5.0, 30.0, 0.5, 5.0]),
    ("gpt-5.4", [2.5, 15.0, 0.25, 2.5]),
    ("gpt-5.4-mini", [0.75, 4.5, 0.075, 0.75]),
    ("gemini-4-argon", [2.0, 10.0, 0.1, 2.0]),
    ("gemini-4-hydrogen", [1.5, 7.5, 0.075, 1.5]),
    ("gemini-3.8-flash", [0.75, 3.75, 0.075, 0.75]),
    ("gemini-3.5-flash-lite", [0.3, 2.5, 0.03, 0.3]),
    ("gemini-3.1-pro-preview", [2.0, 12.0, 0.2, 2.0]),
];

/// In US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Price {
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write: f64,
    /// It holds for requests of at most this many tokens.
    most_input: u64,
}

impl Price {
    pub(super) const FREE: Self = Self::new([0.0; 4]);

    const fn new([input, output, cache_read, cache_write]: [f64; 4]) -> Self {
        Self {
            input,
            output,
            cache_read,
            cache_write,
            most_input: u64::MAX,
        }
    }

    /// Only for that very name: a model's successor may cost anything.
    pub(super) fn listed(model: &str) -> Option<Self> {
        let (_, rates) = LIST_PRICES.iter().find(|(name, _)| *name == model)?;
        Some(Self {
            most_input: MOST_INPUT_AT_LIST_PRICE,
            ..Self::new(*rates)
        })
    }

    /// `cache_written` of the input tokens were written to the provider's cache.
    pub(super) fn of(self, tokens: Tokens, cache_written: u64) -> Money {
        let went_uncounted = tokens.total() == 0 && self != Self::FREE;
        if went_uncounted || tokens.input > self.most_input {
            return Money::unknown();
        }
        let uncached = tokens
            .input
            .saturating_sub(tokens.cached)
            .saturating_sub(cache_written);
        let parts = [
            (uncached, self.input),
            (tokens.output, self.output),
            (tokens.cached, self.cache_read),
            (cache_written, self.cache_write),
        ];
        let sum: f64 = parts.iter().map(|(count, rate)| *count as f64 * rate).sum();
        Some(sum / TOKENS_PER_PRICE).into()
    }
}

/// The value of `--price`.
pub(super) struct UserPrice {
    /// With its provider, or without.
    pub model: String,
    pub price: Price,
}

impl FromStr for UserPrice {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let unusable = || {
            Error::Input(format!(
                "--price {typed:?} cannot be used: write MODEL=INPUT/OUTPUT in dollars for a \
                 million tokens, such as my-model=0.5/2, and perhaps /CACHE_READ/CACHE_WRITE"
            ))
        };
        let (model, rates) = typed.rsplit_once('=').ok_or_else(unusable)?;
        let rate = |text: &str| {
            let number = text.trim().trim_start_matches('$').parse::<f64>().ok();
            number.filter(|rate| rate.is_finite() && *rate >= 0.0)
        };
        let rates: Option<Vec<_>> = rates.split('/').map(rate).collect();
        let rates = match rates.as_deref() {
            Some(&[input, output]) => [input, output, input, input],
            Some(&[input, output, read]) => [input, output, read, input],
            Some(&[input, output, read, write]) => [input, output, read, write],
            _ => return Err(unusable()),
        };
        Ok(Self {
            model: model.trim().into(),
            price: Price::new(rates),
        })
    }
}
