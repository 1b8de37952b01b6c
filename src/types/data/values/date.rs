//! One date, as people write it, in ISO 8601. Nothing that it leaves out is made up: no day, year,
//! century or time zone.

use std::collections::BTreeSet;

use jiff::civil::{Date, Time};
use lazy_regex::{regex, regex_captures, regex_is_match};

use super::language::{DateOrder, Language, WIDESPREAD_LANGUAGES, words_in};
use super::number::without_asides;

/// A later year is of another calendar, such as Thailand's.
const LAST_YEAR: i16 = 2200;
/// The Hijra's years stay below this.
const FIRST_YEAR_BESIDE_OTHER_ERA: i16 = 1600;
/// Words that stand between a date and its time, and say nothing of either.
const CONNECTIVES: &str =
    "at on of um uhr à a las la de às alle om kl o в г st nd rd th er 年 月 日";

/// Each completes a sentence about the text.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum DateError {
    #[error("is not one whole date with a day, a month and a year of four digits")]
    NotWhole,
    #[error("is ambiguous, as neither its language nor its column tells the day from the month")]
    Ambiguous,
    #[error("is no day or time of the calendar")]
    Impossible,
    #[error("is a bound or an estimate, and no exact date")]
    Inexact,
    #[error("has no time of day, or one with a word that is not known")]
    UnclearTime,
}

/// What the dates of one column show of how they are written.
#[derive(Default)]
pub(super) struct DateHabits {
    day_first: bool,
    month_first: bool,
}

impl DateHabits {
    /// Like the parsers, it takes a text that [`Language::plain`] has made.
    pub(super) fn learn(&mut self, text: &str) {
        let Some((_, first, second)) =
            regex_captures!(r"\b(\d\d?)[./-] ?(\d\d?)[./-] ?\d{4}\b", text)
        else {
            return;
        };
        let is_day = |figure: &str| figure.parse::<u8>().is_ok_and(|figure| figure > 12);
        self.day_first |= is_day(first);
        self.month_first |= is_day(second);
    }

    /// The column counts for more than the language, which is often only a template's.
    fn order(&self, language: &Language) -> Option<DateOrder> {
        match (self.day_first, self.month_first) {
            (false, false) => language.date_order,
            (true, false) => Some(DateOrder::DayFirst),
            (false, true) => Some(DateOrder::MonthFirst),
            (true, true) => None,
        }
    }
}

/// A time of day, and its offset as RFC 3339 writes one, or "".
struct Clock {
    time: Time,
    offset: String,
}

/// The day as it is written, whatever time follows it.
pub(super) fn parse_date(
    text: &str,
    language: &Language,
    habits: &DateHabits,
) -> Result<String, DateError> {
    let (day, _) = split_off_time(text)?;
    Ok(day_of(&day, language, habits)?.to_string())
}

pub(super) fn parse_date_time(
    text: &str,
    language: &Language,
    habits: &DateHabits,
) -> Result<String, DateError> {
    let (day, clock) = split_off_time(text)?;
    let date = day_of(&day, language, habits)?;
    // Any other word may name a zone, or the afternoon.
    let is_known = |word: String| {
        CONNECTIVES.split(' ').any(|known| known == word)
            || is_weekday(&word, language)
            || month_named(&word, language).is_some()
    };
    match clock {
        Some(Clock { time, offset }) if words_in(&day).all(is_known) => {
            Ok(format!("{date}T{time}{offset}"))
        }
        _ => Err(DateError::UnclearTime),
    }
}

fn split_off_time(text: &str) -> Result<(String, Option<Clock>), DateError> {
    let text = without_asides(text);
    let pattern = regex!(
        r"(?ix) (?:\b|T) (?<hour>\d\d?) : (?<minute>\d\d) (?: : (?<second>\d\d) (?<fraction>\.\d{1,9})? )?
        (?: \ ? (?<half>[ap]) \.?\ ?m\b\.? )?
        (?: \ ? (?<utc>Z\b|UTC|GMT) )? (?: \ ? (?<hours>[+-]\d\d) :? (?<minutes>\d\d) $ )?"
    );
    let Some(found) = pattern.captures(&text) else {
        return Ok((text, None));
    };
    let part = |name| found.name(name).map_or("", |part| part.as_str());
    let figure = |name| part(name).parse::<i8>().unwrap_or_default();
    let hour = match (part("half"), figure("hour")) {
        ("", hour) | (_, hour @ 13..) => hour,
        ("a" | "A", hour) => hour % 12,
        (_, hour) => hour % 12 + 12,
    };
    let clock = format!(
        "{hour:02}:{}:{:02}{}",
        part("minute"),
        figure("second"),
        part("fraction")
    );
    let offset = match (part("hours"), part("utc")) {
        ("", "") => String::new(),
        ("", _) => "Z".into(),
        (hours, _) => format!("{hours}:{}", part("minutes")),
    };
    let time = clock.parse().map_err(|_| DateError::Impossible)?;
    let day = pattern.replace(&text, " ").into_owned();
    Ok((day, Some(Clock { time, offset })))
}

fn is_weekday(word: &str, language: &Language) -> bool {
    let mut languages = WIDESPREAD_LANGUAGES.iter().chain([language]);
    languages.any(|language| language.weekdays.contains(word))
}

/// In the page's language, or else in the widespread ones, if those agree.
fn month_named(word: &str, language: &Language) -> Option<i8> {
    if let Some(month) = language.months.get(word) {
        return Some(*month);
    }
    let languages = WIDESPREAD_LANGUAGES.iter();
    let mut months: BTreeSet<_> = languages
        .filter_map(|language| language.months.get(word).copied())
        .collect();
    months.pop_first().filter(|_| months.is_empty())
}

fn day_of(text: &str, language: &Language, habits: &DateHabits) -> Result<Date, DateError> {
    if regex_is_match!(
        r"(?i)[<>~≈?]|\b(before|after|until|circa|ca|c|bc|bce|vor|nach|bis|chr|avant|après|antes|después)\b",
        text
    ) {
        return Err(DateError::Inexact);
    }
    let figures: Vec<_> = regex!(r"\d+")
        .find_iter(text)
        .map(|found| found.as_str())
        .collect();
    let mut named: Vec<_> = words_in(text)
        .filter_map(|word| Some((month_named(&word, language)?, word)))
        .collect();
    // Spanish has `mar` for both Tuesday and March.
    let has_other_month = named.len() > 1 || figures.len() == 3;
    if has_other_month
        && named
            .first()
            .is_some_and(|(_, word)| is_weekday(word, language))
    {
        named.remove(0);
    }
    let small = |figure: &str| figure.parse::<i8>().map_err(|_| DateError::NotWhole);
    let (year, month, day) = match (&named[..], &figures[..]) {
        ([(month, _)], [day, year] | [year, day]) if year.len() == 4 => (year, *month, small(day)?),
        ([], [year, month, day]) if year.len() == 4 => (year, small(month)?, small(day)?),
        ([], [first, second, year]) if year.len() == 4 => {
            let (month, day) =
                month_and_day(small(first)?, small(second)?, habits.order(language))?;
            (year, month, day)
        }
        _ => return Err(DateError::NotWhole),
    };
    let year = year.parse().map_err(|_| DateError::NotWhole)?;
    let is_other_era = language.may_use_other_era && year < FIRST_YEAR_BESIDE_OTHER_ERA;
    if year > LAST_YEAR || is_other_era || (named.is_empty() && !are_joined(text)) {
        return Err(DateError::NotWhole);
    }
    Date::new(year, month, day).map_err(|_| DateError::Impossible)
}

/// Whether three figures stand together as a date's do, and not as in `3-5 Foo 2013`.
fn are_joined(text: &str) -> bool {
    regex_is_match!(r"\d ?[./年년-] ?\d+ ?[./月월-] ?\d", text)
}

fn month_and_day(first: i8, second: i8, order: Option<DateOrder>) -> Result<(i8, i8), DateError> {
    match order {
        _ if first > 12 || first == second => Ok((second, first)),
        _ if second > 12 => Ok((first, second)),
        Some(DateOrder::DayFirst) => Ok((second, first)),
        Some(DateOrder::MonthFirst) => Ok((first, second)),
        None => Err(DateError::Ambiguous),
    }
}
