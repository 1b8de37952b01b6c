//! Checking a calculation that an answer cites, such as `2 * 24.50 = 49`.
//!
//! It counts only if it is right, and made of figures that the run has seen.

use super::sources::Sources;
use crate::types::data::figures_in;

const LONGEST: usize = 300;
/// Counts up to this, and these bases, need no source.
const LARGEST_COUNT: f64 = 12.0;
const BASES: [f64; 4] = [24.0, 60.0, 100.0, 1000.0];

/// Whether `exact` rounds to the figure as it is written.
pub(super) fn rounds_to(exact: f64, figure: f64) -> bool {
    let decimals = figure
        .to_string()
        .split_once('.')
        .map_or(0, |(_, fraction)| fraction.len());
    (exact - figure).abs() <= 0.5 / 10f64.powi(decimals as i32) + 1e-9
}

/// The result of the calculation in a quote, if there is one that holds.
pub(super) fn checked_result(quote: &str, sources: &Sources) -> Option<f64> {
    let (left, right) = quote.split_once('=')?;
    if quote.len() >= LONGEST || figures_in(left).len() < 2 {
        return None;
    }
    let mut parser = Parser {
        rest: left,
        sources,
    };
    let exact = parser.sum()?;
    if !parser.rest.trim().is_empty() {
        return None;
    }
    let (_, readings) = figures_in(right).into_iter().next()?;
    readings
        .into_iter()
        .find(|figure| rounds_to(exact.abs(), *figure))
}

/// Works out sums of products, with brackets, by recursive descent.
struct Parser<'a> {
    rest: &'a str,
    sources: &'a Sources,
}

impl Parser<'_> {
    /// Moves past the next character if it is one of these.
    fn eat(&mut self, signs: &[char]) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(signs) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn sum(&mut self) -> Option<f64> {
        let mut total = self.product()?;
        loop {
            if self.eat(&['+']) {
                total += self.product()?;
            } else if self.eat(&['-', '−']) {
                total -= self.product()?;
            } else {
                return Some(total);
            }
        }
    }

    fn product(&mut self) -> Option<f64> {
        let mut total = self.operand()?;
        loop {
            if self.eat(&['*', '×', 'x']) {
                total *= self.operand()?;
            } else if self.eat(&['/', '÷']) {
                total /= self.operand()?;
            } else {
                return Some(total);
            }
        }
    }

    fn operand(&mut self) -> Option<f64> {
        if self.eat(&['(']) {
            let inner = self.sum()?;
            return self.eat(&[')']).then_some(inner);
        }
        let rest = self.rest.trim_start();
        let (place, readings) = figures_in(rest).into_iter().next()?;
        if place.start != 0 {
            return None;
        }
        self.rest = &rest[place.end..];
        readings.into_iter().find(|value| self.is_known(*value))
    }

    fn is_known(&self, value: f64) -> bool {
        let is_count = value.fract() == 0.0 && value <= LARGEST_COUNT;
        is_count || BASES.contains(&value) || self.sources.has_figure(value)
    }
}
