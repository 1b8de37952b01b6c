//! Telling the total rows of a table from its data.
//!
//! A name alone does not decide, since a company or a product may be called Total.

use lazy_regex::regex_captures;
use serde::Deserialize;

/// What tells the total row of a table from its data.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RowPlace {
    /// Its first cell that has text.
    pub label: String,
    pub in_footer: bool,
    pub is_last: bool,
}

/// Figures that were rounded for print add up only this nearly.
const ROUNDING_SHARE: f64 = 0.005;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RowKind {
    Data,
    Total,
    /// It is named so, and nothing else speaks for that.
    MaybeTotal,
}

/// How far a row's first cell says that it is a total.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TotalLabel {
    None,
    /// As `Total revenue`.
    Begins,
    /// As `Grand total:` or `Total (12 rows)`.
    Whole,
}

impl TotalLabel {
    pub(crate) fn of(label: &str) -> Self {
        let found = regex_captures!(
            r"(?ix) ^\W* (?: (?:grand|sub|sous)[\ -]? )?
            (?: totals? | totale | totaal | totalt | totaux | sum | summa | suma | (?:gesamt|zwischen)?summe
                | (?:ins)?gesamt | razem | celkem | toplam | итого | всего | 合計 | 合计 | 総計 | 总计 | 小計 | 小计 | 합계 )
            \b (?: \ (?:général|general|geral) )? (.*) $",
            label
        );
        match found.map(|(_, rest)| rest.trim_matches([' ', ':', '*'])) {
            None => Self::None,
            Some(rest) if rest.is_empty() || rest.starts_with('(') => Self::Whole,
            Some(_) => Self::Begins,
        }
    }
}

/// The sum of each column, over some rows.
#[derive(Default)]
struct Sums {
    columns: Vec<f64>,
    rows: usize,
}

impl Sums {
    fn add(&mut self, numbers: &[Option<f64>]) {
        self.columns.resize(numbers.len(), 0.0);
        for (sum, number) in self.columns.iter_mut().zip(numbers) {
            *sum += number.unwrap_or_default();
        }
        self.rows += 1;
    }

    fn are_in(&self, numbers: &[Option<f64>]) -> bool {
        let is_near = |sum: f64, number: f64| {
            sum != 0.0 && (sum - number).abs() <= sum.abs() * ROUNDING_SHARE
        };
        let mut pairs = self.columns.iter().zip(numbers);
        self.rows > 0
            && pairs.any(|(sum, number)| number.is_some_and(|number| is_near(*sum, number)))
    }
}

/// Each row comes with its place, and with the value of each field that is a number.
pub(super) fn classify<'a>(
    rows: impl Iterator<Item = (Option<&'a RowPlace>, &'a [Option<f64>])>,
) -> Vec<RowKind> {
    let mut all = Sums::default();
    let mut section = Sums::default();
    let mut kinds = Vec::new();
    for (place, numbers) in rows {
        let adds_up = || section.are_in(numbers) || all.are_in(numbers);
        let kind = match place.map(|place| (place, TotalLabel::of(&place.label))) {
            Some((place, _)) if place.in_footer => RowKind::Total,
            None | Some((_, TotalLabel::None)) => RowKind::Data,
            Some(_) if adds_up() => RowKind::Total,
            Some((place, TotalLabel::Whole)) if place.is_last => RowKind::Total,
            Some((_, TotalLabel::Whole)) => RowKind::MaybeTotal,
            Some((place, TotalLabel::Begins)) if place.is_last => RowKind::MaybeTotal,
            Some((_, TotalLabel::Begins)) => RowKind::Data,
        };
        if kind == RowKind::Total {
            section = Sums::default();
        } else {
            section.add(numbers);
            all.add(numbers);
        }
        kinds.push(kind);
    }
    // Then they are what was asked for.
    if !kinds.contains(&RowKind::Data) {
        kinds.fill(RowKind::Data);
    }
    kinds
}
