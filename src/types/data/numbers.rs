//! Numbers as people write them. One that can be read in two ways is refused, never guessed.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;

/// Marks that only ever group digits.
const GROUP_SEPARATORS: &[char] = &[' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
const DECIMAL_MARKS: [char; 2] = ['.', ','];
const MINUS_SIGNS: [char; 3] = ['-', '−', '–'];
const CURRENCIES: &[char] = &['$', '€', '£', '¥', '₹'];
/// Words that scale a number in any language, each with its power of ten.
const UNITS: &[(&str, i32)] = &[
    ("k", 3),
    ("K", 3),
    ("M", 6),
    ("B", 9),
    ("bn", 9),
    ("thousand", 3),
    ("million", 6),
    ("billion", 9),
];
/// Below this, an `f64` holds every whole number exactly.
const LARGEST_EXACT: f64 = 9e15;

/// How a page's language writes numbers. The default is for a page that declares none.
#[derive(Default, Deserialize)]
pub(crate) struct NumberStyle {
    decimal: Option<char>,
    /// Words such as `Mio.`, each with its power of ten.
    units: Vec<(String, i32)>,
}

/// Each completes a sentence about the text.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum NumberError {
    #[error("holds no number")]
    NoNumber,
    #[error("holds more than one number")]
    SeveralNumbers,
    #[error("is ambiguous, as the page declares no language")]
    Ambiguous,
    #[error("is not written as a number")]
    Malformed,
    #[error("has more digits than a number can hold")]
    TooLarge,
}

/// What an ordinary space before three digits does.
#[derive(Clone, Copy, PartialEq)]
enum Space {
    /// As in a cell that holds one number.
    GroupsDigits,
    /// As in running text.
    SeparatesNumbers,
}

/// Where the numerals are: runs of digits, with the marks between them.
fn numerals(text: &str, space: Space) -> Vec<Range<usize>> {
    let mut numerals: Vec<Range<usize>> = Vec::new();
    let mut position = 0;
    while let Some(digits) = next_digits(text, position) {
        position = digits.end;
        match numerals.last_mut() {
            Some(last) if joins(&text[last.end..digits.start], digits.len(), space) => {
                last.end = digits.end;
            }
            _ => numerals.push(digits),
        }
    }
    numerals
}

fn next_digits(text: &str, from: usize) -> Option<Range<usize>> {
    let start = from + text[from..].find(|c: char| c.is_ascii_digit())?;
    let length = text[start..].bytes().take_while(u8::is_ascii_digit).count();
    Some(start..start + length)
}

/// Whether so many digits after this gap belong to the numeral before it.
fn joins(gap: &str, digits: usize, space: Space) -> bool {
    match gap {
        "." | "," => true,
        " " if space == Space::SeparatesNumbers => false,
        _ => digits == 3 && gap.strip_prefix(GROUP_SEPARATORS) == Some(""),
    }
}

/// The numeral with a point for its decimal mark, and no other mark. None if `decimal` cannot be
/// its decimal mark.
fn normalize(numeral: &str, decimal: char) -> Option<String> {
    let (whole, fraction) = numeral.split_once(decimal).unwrap_or((numeral, ""));
    let groups: Vec<_> = whole.split(|c: char| !c.is_ascii_digit()).collect();
    if !is_well_grouped(&groups) || !fraction.chars().all(|c| c.is_ascii_digit()) {
        return None;
    }
    let whole = groups.concat();
    if fraction.is_empty() {
        Some(whole)
    } else {
        Some(format!("{whole}.{fraction}"))
    }
}

fn is_well_grouped(groups: &[&str]) -> bool {
    let [first, middle @ .., last] = groups else {
        return true;
    };
    let middle_has = |digits| middle.iter().all(|group| group.len() == digits);
    // In India, all groups but the last have two digits.
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && (middle_has(3) || middle_has(2))
        && last.len() == 3
}

/// Each figure in the text, with the values that it may have.
pub(crate) fn figures_in(text: &str) -> Vec<(Range<usize>, Vec<f64>)> {
    let mut figures = Vec::new();
    for range in numerals(text, Space::SeparatesNumbers) {
        let numeral = &text[range.clone()];
        let values = possible_values(numeral);
        if !values.is_empty() {
            figures.push((range, values));
            continue;
        }
        // A version or a date is a row of figures.
        let mut start = range.start;
        for part in numeral.split(DECIMAL_MARKS) {
            let end = start + part.len();
            figures.push((start..end, possible_values(part)));
            start = end + 1;
        }
    }
    figures
}

fn possible_values(numeral: &str) -> Vec<f64> {
    DECIMAL_MARKS
        .iter()
        .filter_map(|mark| normalize(numeral, *mark)?.parse().ok())
        .collect()
}

impl NumberStyle {
    /// The one number in the text.
    pub(super) fn parse(&self, text: &str) -> Result<Value, NumberError> {
        let range = match &numerals(text, Space::GroupsDigits)[..] {
            [] => return Err(NumberError::NoNumber),
            [only] => only.clone(),
            _ => return Err(NumberError::SeveralNumbers),
        };
        let before = &text[..range.start];
        let after = &text[range.end..];
        let numeral = &text[range];
        // A point starts the number in `$.50`, but not in `No.50`.
        let before_point = before
            .strip_suffix('.')
            .filter(|rest| !rest.ends_with(char::is_alphabetic));
        let digits = match normalize(numeral, '.') {
            Some(fraction) if before_point.is_some() => format!("0.{fraction}"),
            _ => self.digits_of(numeral)?,
        };
        let is_money = text.contains(CURRENCIES);
        let negative = is_negative(before_point.unwrap_or(before), after, is_money);
        let sign = if negative { "-" } else { "" };
        scaled(&format!("{sign}{digits}"), self.power(after, is_money))
    }

    /// The language decides only where both marks could be the decimal one.
    fn digits_of(&self, numeral: &str) -> Result<String, NumberError> {
        match (normalize(numeral, '.'), normalize(numeral, ',')) {
            (Some(by_point), Some(by_comma)) => match self.decimal {
                None if by_point != by_comma => Err(NumberError::Ambiguous),
                Some(',') => Ok(by_comma),
                _ => Ok(by_point),
            },
            (Some(digits), None) | (None, Some(digits)) => Ok(digits),
            (None, None) => Err(NumberError::Malformed),
        }
    }

    /// The power of ten that the unit after a number stands for.
    ///
    /// A single letter counts only where it touches the number: `5 K` is a temperature, and `5m` a
    /// length unless it is money.
    fn power(&self, after: &str, is_money: bool) -> i32 {
        let follows = |unit: &str| {
            let may_stand_apart = unit.len() > 1 || is_money;
            let rest = if may_stand_apart {
                after.trim_start()
            } else {
                after
            };
            rest.strip_prefix(unit)
                .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_alphabetic()))
        };
        let language_units = self
            .units
            .iter()
            .map(|(unit, power)| (unit.as_str(), *power))
            .filter(|(unit, _)| *unit != "T");
        let money_unit = is_money.then_some(("m", 6));
        language_units
            .chain(UNITS.iter().copied())
            .chain(money_unit)
            .find(|(unit, _)| follows(unit))
            .map_or(0, |(_, power)| power)
    }
}

/// By a minus sign that is no hyphen, or by an accountant's parentheses around money.
fn is_negative(before: &str, after: &str, is_money: bool) -> bool {
    let before = before
        .trim_end_matches(CURRENCIES)
        .trim_end_matches('\u{a0}');
    let has_minus = before
        .strip_suffix(MINUS_SIGNS)
        .is_some_and(|rest| !rest.ends_with(char::is_alphanumeric));
    has_minus || (is_money && before.ends_with('(') && after.ends_with(')'))
}

/// The number times ten to the power, as an integer if it is one.
fn scaled(number: &str, power: i32) -> Result<Value, NumberError> {
    if power == 0
        && let Ok(whole) = number.parse::<i64>()
    {
        return Ok(whole.into());
    }
    let value: f64 = format!("{number}e{power}")
        .parse()
        .map_err(|_| NumberError::Malformed)?;
    if value.abs() >= LARGEST_EXACT {
        Err(NumberError::TooLarge)
    } else if value.fract() == 0.0 {
        Ok((value as i64).into())
    } else {
        Ok(value.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::NumberStyle;

    #[test]
    fn numbers_follow_the_language_and_are_never_guessed() {
        let style = |decimal, unit: &str| NumberStyle {
            decimal,
            units: vec![(unit.into(), 6)],
        };
        let english = style(Some('.'), "M");
        let german = style(Some(','), "Mio.");
        let unknown = NumberStyle::default();
        for (style, text, number) in [
            (&english, "1,240 reviews", json!(1240)),
            (&german, "1,240", json!(1.24)),
            (&unknown, "1.240,50 €", json!(1240.5)),
            (&unknown, "3.2k", json!(3200)),
            (&german, "2,5 Mio. Aufrufe", json!(2_500_000)),
            (&unknown, "1 240 000", json!(1_240_000)),
            (&english, "₹12,34,567", json!(1_234_567)),
            (&english, "−$0.125", json!(-0.125)),
            (&english, "($12.00)", json!(-12)),
            (&english, "$.50", json!(0.5)),
            (&english, "3.2kg", json!(3.2)),
            (&english, "SKU-12", json!(12)),
            (
                &english,
                "9007199254740993",
                json!(9_007_199_254_740_993_i64),
            ),
        ] {
            assert_eq!(style.parse(text), Ok(number), "{text}");
        }
        for (style, text) in [
            (&unknown, "1,240"),
            (&english, "10 to 20"),
            (&english, "1.2.3"),
            (&english, "free"),
        ] {
            assert!(style.parse(text).is_err(), "{text}");
        }
    }
}
