//! How a language writes numbers and dates, learnt from what ICU formats for it.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use icu_datetime::input::Date;
use icu_datetime::{FixedCalendarDateTimeFormatter, fieldsets};
use icu_decimal::input::Decimal;
use icu_decimal::{CompactDecimalFormatter, DecimalFormatter};
use icu_locale_core::Locale;

/// Their words are recognised on any page, if only to refuse a value that has one.
const WIDESPREAD: [&str; 17] = [
    "en", "en-GB", "de", "fr", "es", "pt", "it", "nl", "pl", "ru", "uk", "tr", "sv", "ja", "zh",
    "zh-Hant", "ko",
];
/// Their pages may count years from the Hijra.
const OTHER_ERA: [&str; 3] = ["ar", "fa", "ps"];
/// Between them they take every plural form of a scale word.
const SIGNIFICANDS: [i64; 4] = [10, 15, 20, 50];

pub(super) static WIDESPREAD_LANGUAGES: LazyLock<Vec<Language>> =
    LazyLock::new(|| WIDESPREAD.into_iter().filter_map(Language::of).collect());

/// Which comes first in a date that is all figures, and ends in its year.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// A word such as `Mio`, without a full stop at its end.
#[derive(PartialEq)]
pub(super) struct ScaleWord {
    pub word: String,
    pub power: i32,
    /// The language puts a space before it.
    pub stands_apart: bool,
}

/// The default is for a text whose language is not known.
#[derive(Default)]
pub(super) struct Language {
    pub decimal_mark: Option<char>,
    pub scale_words: Vec<ScaleWord>,
    pub date_order: Option<DateOrder>,
    /// By their names in lower case.
    pub months: HashMap<String, i8>,
    pub weekdays: BTreeSet<String>,
    pub may_use_other_era: bool,
    /// From zero to nine.
    digits: Vec<char>,
}

/// The words of a text in lower case, without its figures.
pub(super) fn words_in(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphabetic());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// How a locale writes a day of 2013, with these fields.
macro_rules! format_day {
    ($locale:expr, $fields:expr, $month:expr, $day:expr) => {{
        let formatter = FixedCalendarDateTimeFormatter::try_new($locale.into(), $fields).ok()?;
        let date = Date::try_new_gregorian(2013, $month, $day).ok()?;
        formatter.format(&date).to_string()
    }};
}

impl Language {
    /// None for a tag that ICU has no data for.
    pub(super) fn of(tag: &str) -> Option<Self> {
        let locale = Locale::try_from_str(&tag.trim().replace('_', "-")).ok()?;
        // Without data, ICU names the months M01 to M12.
        if format_day!(&locale, fieldsets::M::long(), 1, 1) == "M01" {
            return None;
        }
        let numbers = DecimalFormatter::try_new((&locale).into(), Default::default()).ok()?;
        let digit = |value: u8| numbers.format_to_string(&value.into()).chars().next();
        let mut language = Self {
            digits: (0..10).map(digit).collect::<Option<_>>()?,
            months: months_of(&locale)?,
            weekdays: weekdays_of(&locale)?,
            may_use_other_era: OTHER_ERA.contains(&locale.id.language.as_str()),
            ..Self::default()
        };
        let fraction = numbers.format_to_string(&tenths(15, 0));
        language.decimal_mark = language.plain(&fraction).chars().nth(1);
        language.scale_words = language.scale_words_of(&locale)?;
        language.date_order = language.date_order_of(&locale);
        Some(language)
    }

    /// The text with ASCII digits and marks, one kind of minus and of space, and no direction marks.
    /// A raised figure follows a `^`.
    pub(super) fn plain(&self, text: &str) -> String {
        const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻";
        let mut plain = String::new();
        let mut was_raised = false;
        for c in text.chars() {
            let raised = RAISED.chars().position(|raised| raised == c);
            if raised.is_some() && !was_raised {
                plain.push('^');
            }
            was_raised = raised.is_some();
            let value = raised.or(self.digits.iter().position(|digit| *digit == c));
            plain.extend(match (value, c) {
                (Some(value), _) => "0123456789-".chars().nth(value),
                // The full-width forms are ASCII in its order.
                (_, '！'..='～') => char::from_u32(c as u32 - '！' as u32 + '!' as u32),
                (_, '\u{200b}'..='\u{200f}' | '\u{61c}' | '\u{202a}'..='\u{202e}') => None,
                (_, '\u{2066}'..='\u{2069}') => None,
                (_, '−' | '–' | '‒' | '—' | '‐' | '‑') => Some('-'),
                (_, '٫') => Some('.'),
                (_, '٬' | '’') => Some('\''),
                _ if c.is_whitespace() => Some(' '),
                _ => Some(c),
            });
        }
        plain.trim().into()
    }

    fn scale_words_of(&self, locale: &Locale) -> Option<Vec<ScaleWord>> {
        let formatters = [
            CompactDecimalFormatter::try_new_short(locale.into(), Default::default()).ok()?,
            CompactDecimalFormatter::try_new_long(locale.into(), Default::default()).ok()?,
        ];
        let mut words = Vec::new();
        for formatter in &formatters {
            for magnitude in 3..15 {
                for significand in SIGNIFICANDS {
                    let text =
                        self.plain(&formatter.format_to_string(&tenths(significand, magnitude)));
                    let is_figure = |c: char| c.is_ascii_digit() || ".,' ".contains(c);
                    let word = ScaleWord {
                        word: text.trim_matches(is_figure).into(),
                        power: formatter.compact_exponent_for_magnitude(magnitude).into(),
                        stands_apart: text.contains(' '),
                    };
                    if word.power > 0 && !word.word.is_empty() && !words.contains(&word) {
                        words.push(word);
                    }
                }
            }
        }
        Some(words)
    }

    fn date_order_of(&self, locale: &Locale) -> Option<DateOrder> {
        // English without a region is written both ways.
        if locale.id.language.as_str() == "en" && locale.id.region.is_none() {
            return None;
        }
        let date = self.plain(&format_day!(locale, fieldsets::YMD::short(), 11, 22));
        match date.get(..2)? {
            "22" => Some(DateOrder::DayFirst),
            "11" => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }
}

/// So many tenths of ten to the power.
fn tenths(count: i64, power: i16) -> Decimal {
    let mut value = Decimal::from(count);
    value.multiply_pow10(power - 1);
    value
}

/// A word that stands in the dates of two months, such as `de`, names neither.
fn months_of(locale: &Locale) -> Option<HashMap<String, i8>> {
    let mut months: HashMap<String, BTreeSet<i8>> = HashMap::new();
    for month in 1..=12_u8 {
        // Some languages decline a month's name within a date.
        let forms = [
            format_day!(locale, fieldsets::M::long(), month, 9),
            format_day!(locale, fieldsets::M::medium(), month, 9),
            format_day!(locale, fieldsets::MD::long(), month, 9),
            format_day!(locale, fieldsets::MD::medium(), month, 9),
        ];
        for word in words_in(&forms.join(" ")) {
            months.entry(word).or_default().insert(month.cast_signed());
        }
    }
    months.retain(|_, named| named.len() == 1);
    let only = |(word, mut named): (String, BTreeSet<i8>)| Some((word, named.pop_first()?));
    months.into_iter().map(only).collect()
}

fn weekdays_of(locale: &Locale) -> Option<BTreeSet<String>> {
    let mut words = BTreeSet::new();
    for day in 1..=7 {
        words.extend(words_in(&format_day!(locale, fieldsets::E::long(), 1, day)));
        words.extend(words_in(&format_day!(
            locale,
            fieldsets::E::medium(),
            1,
            day
        )));
    }
    Some(words)
}
