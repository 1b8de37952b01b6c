//! What supports an answer: its quotes, its calculations, and the figures that have neither.

use super::sources::Sources;
use crate::types::action::Quote;
use crate::types::data::{Table, figures_in};
use crate::types::outcome::{Citation, Evidence};

const MOST_CITATIONS: usize = 50;
/// With more figures to combine, some pair would give almost any result.
const MOST_OPERANDS: usize = 12;
/// Small numbers come out of too many pairs for one to explain them.
const SMALLEST_GUESSED: f64 = 11.0;

/// Whether `exact` rounds to the figure as it is written.
fn rounds_to(exact: f64, figure: f64) -> bool {
    let decimals = figure
        .to_string()
        .split_once('.')
        .map_or(0, |(_, fraction)| fraction.len());
    (exact - figure).abs() <= 0.5 / 10f64.powi(decimals as i32) + 1e-9
}

/// Works out sums of products, with brackets.
struct Calculator<'a> {
    rest: &'a str,
    sources: &'a Sources,
}

impl Calculator<'_> {
    fn take(&mut self, signs: &[char]) -> bool {
        self.rest
            .trim_start()
            .strip_prefix(signs)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn sum(&mut self) -> Option<f64> {
        let mut total = self.product()?;
        loop {
            match () {
                () if self.take(&['+']) => total += self.product()?,
                () if self.take(&['-', '−']) => total -= self.product()?,
                () => return Some(total),
            }
        }
    }

    fn product(&mut self) -> Option<f64> {
        let mut total = self.operand()?;
        loop {
            match () {
                () if self.take(&['*', '×', 'x']) => total *= self.operand()?,
                () if self.take(&['/', '÷']) => total /= self.operand()?,
                () => return Some(total),
            }
        }
    }

    /// A figure that the run has seen, or a count or a base that needs no source.
    fn operand(&mut self) -> Option<f64> {
        if self.take(&['(']) {
            return self.sum().filter(|_| self.take(&[')']));
        }
        let rest = self.rest.trim_start();
        let (place, values) = figures_in(rest)
            .into_iter()
            .next()
            .filter(|(place, _)| place.start == 0)?;
        self.rest = &rest[place.end..];
        values.into_iter().find(|value| {
            self.sources.has_figure(*value)
                || (value.fract() == 0.0 && *value <= 12.0)
                || [24.0, 60.0, 100.0, 1000.0].contains(value)
        })
    }
}

/// The result of a quote such as `2 * 24.50 = 49`, if it is right and made of known figures.
fn calculation(quote: &str, sources: &Sources) -> Option<f64> {
    let (left, right) = quote
        .split_once('=')
        .filter(|(left, _)| quote.len() < 300 && figures_in(left).len() > 1)?;
    let mut calculator = Calculator {
        rest: left,
        sources,
    };
    let exact = calculator
        .sum()
        .filter(|_| calculator.rest.trim().is_empty())?;
    figures_in(right)
        .into_iter()
        .next()?
        .1
        .into_iter()
        .find(|figure| rounds_to(exact.abs(), *figure))
}

/// Ways to get a figure from the copied rows, or from two quoted figures, each with its address.
fn derivations(citations: &[Citation], tables: &[Table]) -> Vec<(f64, String, String)> {
    let mut found = Vec::new();
    for Table {
        rows,
        report,
        mapping,
        ..
    } in tables
    {
        found.push((
            rows.len() as f64,
            "the count of the copied rows".into(),
            report.url.clone(),
        ));
        for field in &mapping.fields {
            let values: Vec<_> = rows
                .iter()
                .filter_map(|row| row[&field.name].as_f64())
                .collect();
            let sum: f64 = values.iter().sum();
            let results = [(sum, "sum"), (sum / values.len() as f64, "mean")]
                .into_iter()
                .filter(|_| !values.is_empty());
            found.extend(results.map(|(value, what)| {
                (
                    value,
                    format!("the {what} of {}", field.name),
                    report.url.clone(),
                )
            }));
        }
    }
    let quoted = citations
        .iter()
        .filter(|citation| citation.evidence == Evidence::Text);
    let operands = quoted.flat_map(|citation| {
        figures_in(&citation.quote)
            .into_iter()
            .filter_map(move |(_, values)| Some((*values.first()?, &citation.url)))
    });
    let operands: Vec<_> = operands.take(MOST_OPERANDS).collect();
    for (at, (a, url)) in operands.iter().enumerate() {
        for (b, _) in &operands[at + 1..] {
            let high = a.max(*b);
            let low = a.min(*b);
            let results = [(high + low, '+'), (high - low, '-'), (high * low, '*')]
                .into_iter()
                .filter(|(value, _)| *value >= SMALLEST_GUESSED || value.fract() != 0.0);
            found.extend(
                results
                    .map(|(value, sign)| (value, format!("{high} {sign} {low}"), (*url).clone())),
            );
        }
    }
    found
}

/// The citations, and the figures of `claims` that no source has and no calculation gives.
pub(super) fn weigh(
    claims: &str,
    quotes: Vec<Quote>,
    sources: &Sources,
    tables: &[Table],
) -> (Vec<Citation>, Vec<String>) {
    let mut computed = Vec::new();
    let mut judge = |Quote { url, quote }| {
        let evidence = match calculation(&quote, sources) {
            _ if sources.has_quote(&url, &quote) => Evidence::Text,
            Some(result) => (computed.push(result), Evidence::Derived).1,
            None if sources.is_pictured(&url) => Evidence::Pixels,
            None => Evidence::None,
        };
        Citation {
            url,
            quote,
            verified: matches!(evidence, Evidence::Text | Evidence::Derived),
            evidence,
        }
    };
    let mut citations: Vec<_> = quotes
        .into_iter()
        .take(MOST_CITATIONS)
        .map(&mut judge)
        .collect();
    let pictured = citations
        .iter()
        .filter(|citation| citation.evidence == Evidence::Pixels);
    computed.extend(
        pictured
            .flat_map(|citation| figures_in(&citation.quote))
            .flat_map(|(_, values)| values),
    );

    let ways = derivations(&citations, tables);
    let mut unsupported = Vec::new();
    for (place, values) in figures_in(claims) {
        let before = &claims[..place.start];
        let figure = &claims[place.clone()];
        let after = &claims[place.end..];
        let numbers_a_list = before
            .rsplit('\n')
            .next()
            .is_some_and(|line| line.trim().is_empty())
            && figure.len() < 3
            && [". ", ") "].iter().any(|mark| after.starts_with(mark));
        let in_an_address = before
            .rsplit(char::is_whitespace)
            .next()
            .is_some_and(|word| word.contains("://"));
        let known = values
            .iter()
            .any(|value| sources.has_figure(*value) || computed.contains(value));
        if known
            || numbers_a_list
            || in_an_address
            || unsupported.len() >= MOST_CITATIONS
            || unsupported.iter().any(|told| told == figure)
        {
            continue;
        }
        let fits = |exact: f64, way: &str| {
            values.iter().any(|value| {
                (exact - value).abs() < 1e-6
                    || (way.starts_with("the mean") && rounds_to(exact, *value))
            })
        };
        match ways.iter().find(|(exact, way, _)| fits(*exact, way)) {
            Some((_, way, url)) => {
                citations.push(Citation {
                    url: url.clone(),
                    quote: format!("{way} = {figure}"),
                    verified: true,
                    evidence: Evidence::Derived,
                });
                computed.extend(values);
            }
            None => unsupported.push(figure.to_owned()),
        }
    }
    (citations, unsupported)
}
