//! What model calls cost.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const NANOS_IN_A_DOLLAR: f64 = 1e9;

/// An amount of US dollars. A sum with an unknown part is unknown. In JSON it is a number, or null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Option<f64>", into = "Option<f64>")]
pub struct Money {
    /// Whole numbers add up without an error of rounding.
    nanodollars: Option<u64>,
}

impl Money {
    pub(crate) const ZERO: Self = Self {
        nanodollars: Some(0),
    };

    pub(crate) const fn unknown() -> Self {
        Self { nanodollars: None }
    }

    pub(crate) fn dollars(self) -> Option<f64> {
        Some(self.nanodollars? as f64 / NANOS_IN_A_DOLLAR)
    }

    pub(crate) fn plus(self, more: Self) -> Self {
        let both = self.nanodollars.zip(more.nanodollars);
        Self {
            nanodollars: both.map(|(one, other)| one.saturating_add(other)),
        }
    }
}

impl Default for Money {
    fn default() -> Self {
        Self::ZERO
    }
}

/// What is no amount, such as a negative number, is unknown.
impl From<Option<f64>> for Money {
    fn from(dollars: Option<f64>) -> Self {
        let amount = dollars.filter(|dollars| dollars.is_finite() && *dollars >= 0.0);
        Self {
            nanodollars: amount.map(|dollars| (dollars * NANOS_IN_A_DOLLAR).round() as u64),
        }
    }
}

impl From<Money> for Option<f64> {
    fn from(money: Money) -> Self {
        money.dollars()
    }
}

impl fmt::Display for Money {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dollars() {
            None => out.write_str("cost unknown"),
            Some(0.0) => out.write_str("$0"),
            Some(..0.0001) => out.write_str("under $0.0001"),
            Some(dollars @ ..1.0) => write!(out, "${dollars:.4}"),
            Some(dollars) => write!(out, "${dollars:.2}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_amount_is_not_shown_as_free_nor_an_unknown_one_as_small() {
        let amounts = [
            Some(0.0),
            Some(0.00002),
            Some(0.01234),
            Some(12.345_1),
            Some(-1.0),
            None,
        ];
        assert_eq!(
            amounts.map(|dollars| Money::from(dollars).to_string()),
            [
                "$0",
                "under $0.0001",
                "$0.0123",
                "$12.35",
                "cost unknown",
                "cost unknown"
            ]
        );
        assert_eq!(
            Money::from(Some(1.0)).plus(Money::unknown()),
            Money::unknown()
        );
    }
}
