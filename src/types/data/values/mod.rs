//! From the texts of a column to its values. A value is right, or it is an error with the reason.
//!
//! A column is read as a whole, since `1,240` and `03/04/2024` may be clear only from the values
//! beside them.

mod date;
mod language;
mod number;
mod numerals;
mod scale;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

pub(crate) use numerals::figures_in;
use serde_json::Value;

use self::date::{DateError, DateHabits};
use self::language::Language;
use self::number::{NumberError, NumberHabits};
use super::mapping::ValueType;

const NULL_WORDS: &[&str] = &["", "-", "--", "n/a"];
const TRUE_WORDS: &[&str] = &["true", "yes", "y", "1", "on", "ja", "oui", "sí", "✓", "✔"];
const FALSE_WORDS: &[&str] = &["false", "no", "n", "0", "off", "nein", "non", "✗", "✘"];
const MOST_UNITS_KEPT: usize = 20;

/// Each completes a sentence about the text.
#[derive(Debug, thiserror::Error)]
enum Reason {
    #[error(transparent)]
    Number(#[from] NumberError),
    #[error(transparent)]
    Date(#[from] DateError),
    #[error("is neither yes nor no")]
    NotBoolean,
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(super) struct ConversionError(#[from] Reason);

/// Whether the text after a figure multiplies it, as ` billion` and `k` do. `figure` ends in it.
pub(crate) fn starts_with_scale(text: &str, figure: &str) -> bool {
    let suffix = scale::Suffix {
        text: text.lines().next().unwrap_or_default(),
        is_money: lazy_regex::regex_is_match!(r"\p{Sc} ?[\d.,]+$", figure),
    };
    scale::leading(&suffix, &Language::default()).is_ok_and(|(power, _)| power > 0)
        || lazy_regex::regex_is_match!(
            r"^ (Milliard|Million|Billion|milliard|millon|milh|milion|miliard|bilh)",
            text
        )
}

/// Converts the texts of one column, once it has learnt from all of them.
#[derive(Default)]
pub(super) struct Converter {
    pub value_type: ValueType,
    /// By their tags.
    languages: HashMap<String, Rc<Language>>,
    numbers: NumberHabits,
    dates: DateHabits,
    units: BTreeSet<String>,
}

impl Converter {
    pub(super) fn to(value_type: ValueType) -> Self {
        Self {
            value_type,
            ..Self::default()
        }
    }

    fn language(&mut self, tag: &str) -> Rc<Language> {
        let learnt = || Rc::new(Language::of(tag).unwrap_or_default());
        self.languages
            .entry(tag.into())
            .or_insert_with(learnt)
            .clone()
    }

    pub(super) fn learn(&mut self, text: &str, language: &str) {
        if matches!(self.value_type, ValueType::String | ValueType::Boolean) {
            return;
        }
        let text = self.language(language).plain(text);
        match self.value_type {
            ValueType::Number => self.numbers.learn(&text),
            _ => self.dates.learn(&text),
        }
    }

    pub(super) fn convert(&mut self, text: &str, language: &str) -> Result<Value, ConversionError> {
        if self.value_type == ValueType::String {
            return Ok(text.into());
        }
        let language = self.language(language);
        Ok(self.convert_plain(&language.plain(text), &language)?)
    }

    fn convert_plain(&mut self, text: &str, language: &Language) -> Result<Value, Reason> {
        let word = text.to_lowercase();
        let is_among = |words: &[&str]| words.contains(&word.as_str());
        Ok(match self.value_type {
            ValueType::String => text.into(),
            _ if is_among(NULL_WORDS) => Value::Null,
            ValueType::Number => {
                let number = number::parse(text, language, &self.numbers)?;
                if !number.unit.is_empty() && self.units.len() < MOST_UNITS_KEPT {
                    self.units.insert(number.unit);
                }
                number.value
            }
            ValueType::Date => date::parse_date(text, language, &self.dates)?.into(),
            ValueType::DateTime => date::parse_date_time(text, language, &self.dates)?.into(),
            ValueType::Boolean if is_among(TRUE_WORDS) => true.into(),
            ValueType::Boolean if is_among(FALSE_WORDS) => false.into(),
            ValueType::Boolean => return Err(Reason::NotBoolean),
        })
    }

    /// The units and currencies that the numbers have lost, if they were not all one.
    pub(super) fn mixed_units(&self) -> Option<Vec<&str>> {
        let mut units: Vec<_> = self.units.iter().map(String::as_str).collect();
        // `review` and `reviews` are one, and `m` and `mm` are not.
        let stem = |unit: &str| unit.chars().take(4).collect::<String>();
        units.dedup_by_key(|unit| stem(unit));
        (units.len() > 1).then_some(units)
    }
}
