//! One number, as people write it. Whatever stands around its digits is a sign, a currency, a scale,
//! a footnote's mark, a label or a unit, or else the number is refused.

use lazy_regex::{Regex, regex, regex_captures, regex_is_match, regex_replace_all};
use serde_json::Value;

use super::language::Language;
use super::numerals::{Space, normalize, numerals};
use super::scale::{self, Suffix, UnclearScale};

/// Below this, an `f64` holds every whole number exactly.
const LARGEST_EXACT: f64 = 9e15;
/// Besides letters, what a label or a unit may hold without changing the number.
const HARMLESS_SIGNS: &str = " %‰°#№/:;.,()'\"″′!&·•|×★☆⭐";

/// Each completes a sentence about the text.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum NumberError {
    #[error("holds no number")]
    NoNumber,
    #[error("holds more than one number")]
    SeveralNumbers,
    #[error("is ambiguous, as neither its language nor its column tells the decimal mark")]
    Ambiguous,
    #[error("is not written as a number")]
    Malformed,
    #[error("has more digits than a number can hold")]
    TooLarge,
    #[error("has a raised figure, which may be a footnote, a power or a fraction")]
    Raised,
    #[error("is in brackets, which may mean minus or nothing")]
    Brackets,
    #[error("has a word that may multiply it")]
    Scale,
    #[error("is a bound or an estimate, and no exact number")]
    Inexact,
    #[error("has a sign or a word whose meaning for the number is not clear")]
    Unaccounted,
}

impl From<UnclearScale> for NumberError {
    fn from(_: UnclearScale) -> Self {
        Self::Scale
    }
}

pub(super) struct Number {
    pub value: Value,
    /// The currency and the unit that it has lost.
    pub unit: String,
}

/// What the numbers of one column show of how they are written.
#[derive(Default)]
pub(super) struct NumberHabits {
    decimal_point: bool,
    decimal_comma: bool,
    /// Some have no brackets, so brackets mean something.
    unbracketed: bool,
}

impl NumberHabits {
    /// Like [`parse`], it takes a text that [`Language::plain`] has made.
    pub(super) fn learn(&mut self, text: &str) {
        let text = without_asides(text);
        let [range] = &numerals(&text, Space::GroupsDigits)[..] else {
            return;
        };
        let numeral = &text[range.clone()];
        let fits = |mark| normalize(numeral, mark).is_some();
        self.decimal_point |= fits('.') && !fits(',');
        self.decimal_comma |= fits(',') && !fits('.');
        self.unbracketed |= !text.contains('(');
    }

    /// None if nothing tells it, or the column and the language disagree.
    fn decimal_mark(&self, language: &Language) -> Option<char> {
        let shown = match (self.decimal_point, self.decimal_comma) {
            (false, false) => return language.decimal_mark,
            (true, true) => return None,
            (true, false) => '.',
            (false, true) => ',',
        };
        Some(shown).filter(|shown| language.decimal_mark.is_none_or(|mark| mark == *shown))
    }
}

fn currency() -> &'static Regex {
    regex!(
        r"(?x) (?:\b[A-Z]{1,3})?\$(?:\ ?(?:US|CA|AU)\b)? | [\p{Sc}--¢] | 円 | 元 | 원
        | \b(?:USD|EUR|GBP|JPY|CHF|CNY|RMB|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB|TRY|INR|BRL|MXN
            |ZAR|KRW|SGD|HKD|AED|SAR|ILS|IDR|THB|zł|Kč)\b
        | \b(?:Rs|Rp|kr|Fr|руб)\b\.?"
    )
}

/// Without an old price beside the new one, and without footnotes' marks.
pub(super) fn without_asides(text: &str) -> String {
    let current = regex_replace_all!(r"~~.*?~~", text, " ");
    let unmarked = regex_replace_all!(r"(\S) ?(?:\[[^\]]{1,20}\]|[*†‡§])+", &current, "$1");
    let unmarked = regex_replace_all!(r"(\d)m\^([23])", &unmarked, "$1 m^$2");
    // After a word it is a footnote's, or part of a unit such as `m^2`.
    regex_replace_all!(r"([\p{L}%)])\^\d+", &unmarked, "$1")
        .trim()
        .into()
}

/// A numeral with what stands around it.
struct Parts<'a> {
    before: &'a str,
    /// With a point for its decimal mark.
    digits: String,
    /// As in `1.2e6`.
    exponent: i32,
    after: &'a str,
}

pub(super) fn parse(
    text: &str,
    language: &Language,
    habits: &NumberHabits,
) -> Result<Number, NumberError> {
    let text = without_asides(text);
    let parts = split(&text, habits.decimal_mark(language))?;
    let around = format!("{} {}", parts.before, parts.after);
    let currency_name = currency().find(&around).map(|found| found.as_str());
    let is_money = currency_name.is_some();
    // `3 M€` has it last, and `3€M` first.
    let before = currency().replace_all(parts.before, "");
    let after = currency().replace_all(parts.after, "");
    let suffix = Suffix {
        text: &after,
        is_money,
    };
    let (power, after) = scale::split(&suffix, language)?;
    if scale::may_scale(&before, language) {
        return Err(NumberError::Scale);
    }

    let signed = Signed::of(&before, after);
    check_words(signed.label, signed.unit)?;
    let negative = match signed.sign {
        Sign::Positive => false,
        Sign::Minus => true,
        Sign::Brackets if is_money || habits.unbracketed => true,
        Sign::Brackets => return Err(NumberError::Brackets),
    };
    let sign = if negative { "-" } else { "" };
    let unit = signed.unit.trim_matches([' ', '(', ')', '.', ',']);
    Ok(Number {
        value: scaled(&format!("{sign}{}", parts.digits), power + parts.exponent)?,
        unit: currency_name.unwrap_or(unit).into(),
    })
}

fn split(text: &str, decimal_mark: Option<char>) -> Result<Parts<'_>, NumberError> {
    let all = numerals(text, Space::GroupsDigits);
    let range = all.first().ok_or(NumberError::NoNumber)?.clone();
    let numeral = &text[range.clone()];
    let mut parts = Parts {
        before: &text[..range.start],
        digits: digits_of(numeral, decimal_mark)?,
        exponent: 0,
        after: &text[range.end..],
    };
    // A point starts the number in `$.50`, but not in `No.50`.
    if let Some(before) = parts.before.strip_suffix(['.', ','])
        && !before.ends_with(char::is_alphabetic)
    {
        parts.before = before;
        parts.digits = format!("0.{numeral}");
    }
    let scientific = regex_captures!(r"^(?:[eE]| ?[×x·] ?10\^)([+-]?\d{1,3})\b(.*)", parts.after);
    if let Some((_, exponent, rest)) = scientific {
        parts.exponent = exponent.parse().map_err(|_| NumberError::Malformed)?;
        parts.after = rest;
    } else if let Some((_, raised, rest)) = regex_captures!(r"^[.,]? ?\^(-?\d+)(.*)", parts.after) {
        let are_cents =
            raised.len() == 2 && !parts.digits.contains('.') && currency().is_match(text);
        if !are_cents {
            return Err(NumberError::Raised);
        }
        parts.digits = format!("{}.{raised}", parts.digits);
        parts.after = rest;
    }
    if parts.after.contains(|c: char| c.is_ascii_digit()) {
        return Err(NumberError::SeveralNumbers);
    }
    // `45,-` is a price with no cents.
    let without_cents = [",-", ".-"].map(|dash| parts.after.strip_prefix(dash));
    if let Some(rest) = without_cents.into_iter().flatten().next() {
        parts.after = rest.trim_start_matches('-');
    }
    Ok(parts)
}

/// The decimal mark decides only where both marks could be it.
fn digits_of(numeral: &str, decimal_mark: Option<char>) -> Result<String, NumberError> {
    match (normalize(numeral, '.'), normalize(numeral, ',')) {
        (Some(by_point), Some(by_comma)) => match decimal_mark {
            None if by_point != by_comma => Err(NumberError::Ambiguous),
            Some(',') => Ok(by_comma),
            _ => Ok(by_point),
        },
        (Some(digits), None) | (None, Some(digits)) => Ok(digits),
        (None, None) => Err(NumberError::Malformed),
    }
}

enum Sign {
    Positive,
    Minus,
    /// As accountants write a loss.
    Brackets,
}

/// A number's sign, and the rest of what stands before and after it.
struct Signed<'a> {
    sign: Sign,
    label: &'a str,
    unit: &'a str,
}

impl<'a> Signed<'a> {
    /// A dash that is not surely a sign or a hyphen stays in the label or the unit.
    fn of(before: &'a str, after: &'a str) -> Self {
        let signed = |sign, label, unit| Self { sign, label, unit };
        if before.trim() == "(" && regex_is_match!(r"^[ .%]*\)[ %]*$", after) {
            return signed(Sign::Brackets, "", after.trim_matches([' ', ')']));
        }
        if before.trim().is_empty() && after.trim_end() == "-" {
            return signed(Sign::Minus, "", "");
        }
        // A hyphen joins a word to the number, as in `SKU-12` and `5-star`.
        let unit = match regex_is_match!(r"^-\p{L}", after) {
            true => &after[1..],
            false => after,
        };
        if regex_is_match!(r"\p{L}-$", before) {
            return signed(Sign::Positive, before.trim_end_matches('-'), unit);
        }
        // After a word, a dash that stands apart from the number may only separate the two.
        let sign = regex_captures!(r"^(|.*[:(]) *([+-])[ %]*$", before)
            .or(regex_captures!(r"^(.* )([+-])$", before));
        match sign {
            Some((_, label, "-")) => signed(Sign::Minus, label, unit),
            Some((_, label, _)) => signed(Sign::Positive, label, unit),
            None => signed(Sign::Positive, before, unit),
        }
    }
}

/// Refuses a label or a unit that says more of the number than what it counts.
fn check_words(label: &str, unit: &str) -> Result<(), NumberError> {
    let words = format!("{label} {unit}");
    let bounds_it = regex_is_match!(
        r"(?ix) \b(?: from | up\ to | upto | under | over | above | below | about | around | approx\w* | circa
            | ca | nearly | almost | (?:more|less|fewer)\ than | at\ (?:least|most) | max | min
            | ab | bis | über | unter | etwa | rund | (?:mehr|weniger)\ als | dès | partir | jusqu | environ
            | (?:plus|moins)\ de | desde | hasta | (?:más|menos|mais)\ de | cerca | até | fino | oltre
            | vanaf | от | до | около | более | менее )\b | 約 | 约 | 最大 | 超过",
        label
    );
    let is_open_ended = regex_is_match!(
        r"(?i)^ ?\+|\b(or|and) (more|less|fewer|up|over|under)\b|以上|以下|未満|から|多|余|起",
        unit
    );
    if bounds_it || is_open_ended || words.contains(['<', '>', '≤', '≥', '±', '~', '≈']) {
        return Err(NumberError::Inexact);
    }
    let may_negate = regex_is_match!(
        r"(?i)\b(minus|negative|moins|menos|meno|минус|cr|dr|loss|down)\b|マイナス|负",
        &words
    );
    let is_harmless =
        |c: char| (c.is_alphabetic() && !c.is_numeric()) || HARMLESS_SIGNS.contains(c);
    // Combining marks belong to their letters.
    let letters = regex_replace_all!(r"\p{M}", &words, "");
    if may_negate || !letters.chars().all(is_harmless) {
        return Err(NumberError::Unaccounted);
    }
    Ok(())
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
    // With a power it claims no more digits than it shows.
    let is_rounded = power > 0 && value.is_finite();
    match value.abs() < LARGEST_EXACT {
        true if value.fract() == 0.0 => Ok((value as i64).into()),
        false if !is_rounded => Err(NumberError::TooLarge),
        _ => Ok(value.into()),
    }
}
