//! What supports an answer: its quotes, its calculations, and the figures that have neither.
//!
//! Only code sets `verified`.

use super::calculation::{checked_result, rounds_to};
use super::sources::Sources;
use crate::types::action::Quote;
use crate::types::data::{Table, figures_in};
use crate::types::outcome::{Citation, Evidence};

const MOST_CITATIONS: usize = 50;
/// With more figures to combine, some pair would give almost any result.
const MOST_OPERANDS: usize = 12;
/// Small numbers come out of too many pairs for one to explain them.
const SMALLEST_GUESSED: f64 = 11.0;

pub(super) struct Support {
    pub citations: Vec<Citation>,
    /// The figures that no source has and no calculation gives.
    pub unsupported_figures: Vec<String>,
}

/// A way to get a figure that the answer does not spell out.
#[derive(derive_more::Display)]
enum Derivation<'a> {
    #[display("the count of the copied rows")]
    Count,
    #[display("the sum of {field}")]
    Sum { field: &'a str },
    #[display("the mean of {field}")]
    Mean { field: &'a str },
    #[display("what code computed from the pages")]
    Code,
    #[display("{high} {operator} {low}")]
    Pair { high: f64, operator: char, low: f64 },
}

struct Derived<'a> {
    how: Derivation<'a>,
    value: f64,
    /// The page that its figures are from.
    url: String,
}

impl Derived<'_> {
    fn gives(&self, figure: f64) -> bool {
        let may_be_rounded = matches!(self.how, Derivation::Mean { .. });
        (self.value - figure).abs() < 1e-6 || (may_be_rounded && rounds_to(self.value, figure))
    }
}

/// Judges each quote, and then each figure in the `claims`.
pub(super) fn weigh(
    claims: &str,
    quotes: Vec<Quote>,
    sources: &Sources,
    tables: &[Table],
) -> Support {
    // The figures that count as known besides the sources' own.
    let mut accepted = Vec::new();
    let quotes = quotes.into_iter().take(MOST_CITATIONS);
    let mut citations: Vec<_> = quotes
        .map(|quote| judge(quote, sources, &mut accepted))
        .collect();
    let sound = tables.iter().filter(|table| !has_literals(table, sources));
    let mut derived: Vec<_> = sound.flat_map(derived_from_table).collect();
    derived.extend(derived_from_pairs(&citations));

    let mut unsupported_figures = Vec::new();
    for (place, readings) in figures_in(claims) {
        let figure = &claims[place.clone()];
        let known = readings
            .iter()
            .any(|value| sources.has_figure(*value) || accepted.contains(value));
        let listed = unsupported_figures.len() >= MOST_CITATIONS
            || unsupported_figures.iter().any(|listed| listed == figure);
        if known || listed || is_no_claim(&claims[..place.start], figure, &claims[place.end..]) {
            continue;
        }
        let gives_it = |derived: &&Derived| readings.iter().any(|value| derived.gives(*value));
        let by_code = readings.iter().find_map(|value| {
            Some(Derived {
                how: Derivation::Code,
                value: *value,
                url: sources.computed.page_of(*value)?.into(),
            })
        });
        match derived.iter().find(gives_it).or(by_code.as_ref()) {
            Some(Derived { how, url, .. }) => {
                citations.push(Citation {
                    url: url.clone(),
                    quote: format!("{how} = {figure}"),
                    verified: true,
                    evidence: Evidence::Derived,
                    context: None,
                    link: None,
                });
                accepted.extend(readings);
            }
            None => unsupported_figures.push(figure.to_owned()),
        }
    }
    Support {
        citations,
        unsupported_figures,
    }
}

/// Adds the figures that the quote vouches for, and that no source has, to `accepted`.
fn judge(Quote { url, quote }: Quote, sources: &Sources, accepted: &mut Vec<f64>) -> Citation {
    let passage = sources.find_quote(&url, &quote);
    let evidence = if passage.is_some() {
        Evidence::Text
    } else if let Some(result) = checked_result(&quote, sources) {
        accepted.push(result);
        Evidence::Derived
    } else if is_computed(&quote, sources) {
        let readings = figures_in(&quote).into_iter();
        accepted.extend(readings.flat_map(|(_, readings)| readings));
        Evidence::Derived
    } else if sources.is_pictured(&url) {
        accepted.extend(
            figures_in(&quote)
                .into_iter()
                .flat_map(|(_, readings)| readings),
        );
        Evidence::Pixels
    } else {
        Evidence::None
    };
    Citation {
        link: passage.as_ref().and_then(|passage| passage.link(&url)),
        context: passage.map(|passage| passage.context),
        url,
        quote,
        verified: matches!(evidence, Evidence::Text | Evidence::Derived),
        evidence,
    }
}

fn is_computed(quote: &str, sources: &Sources) -> bool {
    let mut figures = figures_in(quote).into_iter();
    sources.computed.has_quote(quote)
        && figures.all(|(_, readings)| readings.iter().any(|value| sources.supports(*value)))
}

/// Whether code has emitted a figure that it neither read nor computed.
fn has_literals(table: &Table, sources: &Sources) -> bool {
    let cells = table
        .rows
        .iter()
        .filter_map(|row| row.as_object())
        .flatten();
    let mut figures = cells.filter_map(|(_, cell)| cell.as_f64());
    table.emitted && !figures.all(|value| sources.supports(value))
}

/// Whether a figure only numbers an item of a list, or is part of an address.
fn is_no_claim(before: &str, figure: &str, after: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let word = before
        .rsplit(char::is_whitespace)
        .next()
        .unwrap_or_default();
    let numbers_an_item = line.trim().is_empty()
        && figure.len() < 3
        && (after.starts_with(". ") || after.starts_with(") "));
    numbers_an_item || word.contains("://")
}

fn derived_from_table(table: &Table) -> Vec<Derived<'_>> {
    let derived = |how, value| Derived {
        how,
        value,
        url: table.report.url.clone(),
    };
    let mut all = vec![derived(Derivation::Count, table.rows.len() as f64)];
    for field in table.mapping.all_fields().map(|field| field.name.as_str()) {
        let values: Vec<_> = table
            .rows
            .iter()
            .filter_map(|row| row[field].as_f64())
            .collect();
        if !values.is_empty() {
            let sum: f64 = values.iter().sum();
            all.push(derived(Derivation::Sum { field }, sum));
            all.push(derived(
                Derivation::Mean { field },
                sum / values.len() as f64,
            ));
        }
    }
    all
}

/// From each two figures in the quotes that were found.
fn derived_from_pairs(citations: &[Citation]) -> Vec<Derived<'static>> {
    let mut operands = Vec::new();
    for citation in citations
        .iter()
        .filter(|citation| citation.evidence == Evidence::Text)
    {
        for (_, readings) in figures_in(&citation.quote) {
            operands.extend(readings.first().map(|value| (*value, &citation.url)));
        }
    }
    operands.truncate(MOST_OPERANDS);

    let mut all = Vec::new();
    for (at, (first, url)) in operands.iter().enumerate() {
        for (second, _) in &operands[at + 1..] {
            let high = first.max(*second);
            let low = first.min(*second);
            for (operator, value) in [('+', high + low), ('-', high - low), ('*', high * low)] {
                if value >= SMALLEST_GUESSED || value.fract() != 0.0 {
                    all.push(Derived {
                        how: Derivation::Pair {
                            high,
                            operator,
                            low,
                        },
                        value,
                        url: url.to_string(),
                    });
                }
            }
        }
    }
    all
}
