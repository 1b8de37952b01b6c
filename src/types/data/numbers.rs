//! Numbers as people write them.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;

/// Marks that only ever group digits.
const SPACERS: &[char] = &[' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
const CURRENCIES: &[char] = &['$', '€', '£', '¥', '₹'];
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

/// How a page's language writes numbers. The default is for a page that declares none.
#[derive(Default, Deserialize)]
pub(crate) struct NumberStyle {
    decimal: Option<char>,
    /// Words such as `Mio.`, each with its power of ten.
    units: Vec<(String, i32)>,
}

/// Where the runs of digits are, each with the marks inside it.
fn runs(text: &str, spaced: bool) -> Vec<Range<usize>> {
    let (mut runs, mut from): (Vec<Range<usize>>, _) = (Vec::new(), 0);
    while let Some(start) = text[from..]
        .find(|c: char| c.is_ascii_digit())
        .map(|at| at + from)
    {
        from = text[start..]
            .find(|c: char| !c.is_ascii_digit())
            .map_or(text.len(), |length| start + length);
        let groups = |gap: &str| {
            from - start == 3 && gap.strip_prefix(SPACERS) == Some("") && (spaced || gap != " ")
        };
        match runs.last_mut() {
            Some(last)
                if matches!(&text[last.end..start], "." | ",")
                    || groups(&text[last.end..start]) =>
            {
                last.end = from
            }
            _ => runs.push(start..from),
        }
    }
    runs
}

/// The run with a point for its decimal mark and no other, if `decimal` can be its decimal mark.
fn plain(run: &str, decimal: char) -> Option<String> {
    let (whole, fraction) = run.split_once(decimal).unwrap_or((run, ""));
    let groups: Vec<_> = whole.split(|c: char| !c.is_ascii_digit()).collect();
    // In India, all groups but the last have two digits.
    let grouped = |first: &str, rest: &[&str], last: &str| {
        (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && last.len() == 3
            && [2, 3]
                .iter()
                .any(|size| rest.iter().all(|group| group.len() == *size))
    };
    let sound = match groups[..] {
        [first, ref rest @ .., last] => grouped(first, rest, last),
        _ => true,
    };
    (sound && fraction.chars().all(|c| c.is_ascii_digit())).then(|| {
        [groups.concat(), fraction.into()]
            .join(".")
            .trim_end_matches('.')
            .into()
    })
}

/// Each figure in the text, with the values that it may have.
pub(crate) fn figures_in(text: &str) -> Vec<(Range<usize>, Vec<f64>)> {
    let values = |run: &str| {
        ['.', ',']
            .iter()
            .filter_map(|mark| plain(run, *mark)?.parse().ok())
            .collect::<Vec<f64>>()
    };
    let mut figures = Vec::new();
    for run in runs(text, false) {
        match values(&text[run.clone()]) {
            // A version or a date is a row of figures.
            none if none.is_empty() => figures.extend(text[run.clone()].split(['.', ',']).scan(
                run.start,
                |at, part| {
                    let place = *at..*at + part.len();
                    *at = place.end + 1;
                    Some((place, values(part)))
                },
            )),
            values => figures.push((run, values)),
        }
    }
    figures
}

impl NumberStyle {
    /// The one number in the text. The error completes a sentence about the text.
    pub(super) fn read(&self, text: &str) -> Result<Value, &'static str> {
        let run = match &runs(text, true)[..] {
            [] => return Err("holds no number"),
            [run] => run.clone(),
            _ => return Err("holds more than one number"),
        };
        let before = &text[..run.start];
        let after = &text[run.end..];
        let bare_fraction = before
            .strip_suffix('.')
            .filter(|rest| !rest.ends_with(char::is_alphabetic));
        let digits = match (
            plain(&text[run.clone()], '.'),
            plain(&text[run], ','),
            self.decimal,
        ) {
            (Some(digits), ..) if bare_fraction.is_some() => format!("0.{digits}"),
            (Some(point), Some(comma), None) if point != comma => {
                return Err("is ambiguous, as the page declares no language");
            }
            (_, Some(digits), Some(',')) | (Some(digits), ..) | (_, Some(digits), _) => digits,
            (None, None, _) => return Err("is not written as a number"),
        };
        let lead = bare_fraction
            .unwrap_or(before)
            .trim_end_matches(CURRENCIES)
            .trim_end_matches(['\u{a0}']);
        let money = text.contains(CURRENCIES);
        let negative = lead
            .strip_suffix(['-', '−', '–'])
            .is_some_and(|rest| !rest.ends_with(char::is_alphanumeric))
            || (money && lead.ends_with('(') && after.ends_with(')'));
        let number = format!("{}{digits}", if negative { "-" } else { "" });
        let power = self.power(after, money);
        if let Some(whole) = number.parse::<i64>().ok().filter(|_| power == 0) {
            return Ok(whole.into());
        }
        let value: f64 = format!("{number}e{power}")
            .parse()
            .map_err(|_| "is not written as a number")?;
        match value.abs() < 9e15 {
            true if value.fract() == 0.0 => Ok((value as i64).into()),
            true => Ok(value.into()),
            false => Err("has more digits than a number can hold"),
        }
    }

    /// A single letter counts only where it touches the number: `5 K` is a temperature, and `5m` a length unless it is money.
    fn power(&self, after: &str, money: bool) -> i32 {
        let own = self
            .units
            .iter()
            .map(|(unit, power)| (unit.as_str(), *power));
        let mut units = own
            .filter(|(unit, _)| *unit != "T")
            .chain(UNITS.iter().copied())
            .chain(money.then_some(("m", 6)));
        let follows = |(unit, _): &(&str, i32)| {
            let rest = if unit.len() > 1 || money {
                after.trim_start()
            } else {
                after
            };
            rest.strip_prefix(unit)
                .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_alphabetic()))
        };
        units.find(follows).map_or(0, |(_, power)| power)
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
            assert_eq!(style.read(text), Ok(number), "{text}");
        }
        for (style, text) in [
            (&unknown, "1,240"),
            (&english, "10 to 20"),
            (&english, "1.2.3"),
            (&english, "free"),
        ] {
            assert!(style.read(text).is_err(), "{text}");
        }
    }
}
