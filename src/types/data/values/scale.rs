//! The word after a number that multiplies it, as in `3.2 Billion`, `2,5 Mio.` and `12k`.
//!
//! A word that may be such a one, and is not surely so, makes the number unreadable.

use lazy_regex::regex_is_match;

use super::language::{Language, WIDESPREAD_LANGUAGES};

/// What people write on pages in any language, and ICU does not.
const COMMON_WORDS: &[(&str, i32)] = &[
    ("hundred", 2),
    ("thousand", 3),
    ("thousands", 3),
    ("tsd", 3),
    ("lakh", 5),
    ("lakhs", 5),
    ("million", 6),
    ("millions", 6),
    ("mio", 6),
    ("mln", 6),
    ("mn", 6),
    ("crore", 7),
    ("crores", 7),
    ("billion", 9),
    ("billions", 9),
    ("bn", 9),
    ("bln", 9),
    ("mrd", 9),
    ("trillion", 12),
    ("trillions", 12),
    ("tn", 12),
    ("trn", 12),
    ("百", 2),
    ("千", 3),
    ("百万", 6),
    ("千万", 7),
    ("十億", 9),
    ("十亿", 9),
    ("백만", 6),
];
const LETTERS: [(&str, i32); 4] = [("k", 3), ("m", 6), ("b", 9), ("t", 12)];

/// It stands for a word that may multiply the number or not.
pub(super) struct UnclearScale;

/// What follows a numeral.
pub(super) struct Suffix<'a> {
    /// Without a currency at its start.
    pub text: &'a str,
    pub is_money: bool,
}

/// The text after the word, if it starts with that whole word in any case.
fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    // These scripts put no space between words.
    let goes_on = regex_is_match!(
        r"^[\p{L}--\p{Han}--\p{Hangul}--\p{Katakana}--\p{Hiragana}]",
        rest
    );
    (start.to_lowercase() == word.to_lowercase() && !goes_on).then_some(rest)
}

fn is_letter(word: &str) -> bool {
    word.len() == 1
}

/// The power of ten that the suffix starts with, or 0, and the rest of it.
pub(super) fn leading<'a>(
    suffix: &Suffix<'a>,
    language: &Language,
) -> Result<(i32, &'a str), UnclearScale> {
    match scale_word(suffix.text.trim_start(), language) {
        Some((power, rest)) if has_other_power(suffix.text, rest, power, language) => {
            Err(UnclearScale)
        }
        Some(found) => Ok(found),
        None => scale_letter(suffix, language),
    }
}

/// The same, unless the rest may scale the number too.
pub(super) fn split<'a>(
    suffix: &Suffix<'a>,
    language: &Language,
) -> Result<(i32, &'a str), UnclearScale> {
    if suffix.text.trim().is_empty() {
        return Ok((0, suffix.text));
    }
    let (power, rest) = leading(suffix, language)?;
    let after_money = suffix.is_money && regex_is_match!(r"(?i)^\s*(mm|g|md|mds|bi|mi|l)\b", rest);
    if after_money || may_scale(rest, language) {
        return Err(UnclearScale);
    }
    Ok((power, rest))
}

/// The longest that fits, and of two that are as long the language's own.
fn scale_word<'a>(text: &'a str, language: &Language) -> Option<(i32, &'a str)> {
    let own = language.scale_words.iter();
    // A word in another script can be no unit of this language.
    let foreign = WIDESPREAD_LANGUAGES
        .iter()
        .flat_map(|other| &other.scale_words)
        .filter(|scale| !scale.word.contains(|c: char| c.is_ascii()) && scale.word != "兆");
    own.chain(foreign)
        .map(|scale| (scale.word.as_str(), scale.power))
        .chain(COMMON_WORDS.iter().copied())
        .filter(|(word, _)| !is_letter(word))
        .filter_map(|(word, power)| Some((power, after_word(text, word)?)))
        .min_by_key(|(_, rest)| rest.len())
}

/// Whether the language also uses the word, which ends where `rest` begins, for another power.
fn has_other_power(text: &str, rest: &str, power: i32, language: &Language) -> bool {
    let word = text[..text.len() - rest.len()].trim();
    let mut own = language.scale_words.iter();
    own.any(|scale| scale.word == word && scale.power != power)
}

/// A single letter is as often a unit: `5 K` is a temperature, and `5m` may be a length.
fn scale_letter<'a>(
    suffix: &Suffix<'a>,
    language: &Language,
) -> Result<(i32, &'a str), UnclearScale> {
    let text = suffix.text.trim_start();
    let touches = text.len() == suffix.text.len();
    let mut own_letters = language.scale_words.iter();
    let own =
        own_letters.find(|scale| is_letter(&scale.word) && after_word(text, &scale.word).is_some());
    let english = LETTERS
        .into_iter()
        .find_map(|(letter, power)| Some((power, after_word(text, letter)?)));
    let (power, rest) = match (own, english) {
        (None, None) => return Ok((0, suffix.text)),
        (Some(own), Some((power, _))) if own.power != power => return Err(UnclearScale),
        (_, Some(found)) => found,
        (Some(own), None) => (own.power, &text[1..]),
    };
    let letter = &text[..1];
    let is_as_in_language = own.is_some_and(|own| own.word == letter && own.stands_apart);
    match letter {
        _ if suffix.is_money => Ok((power, rest)),
        "k" | "K" | "M" | "B" if touches => Ok((power, rest)),
        "k" | "M" if is_as_in_language => Ok((power, rest)),
        _ if is_as_in_language => Err(UnclearScale),
        "m" if touches => Err(UnclearScale),
        "m" | "t" => Ok((0, suffix.text)),
        _ => Err(UnclearScale),
    }
}

/// Whether the text has a word that scales numbers in some language, or an amount's code with a
/// scale in it, such as `TEUR`.
pub(super) fn may_scale(text: &str, language: &Language) -> bool {
    let languages = WIDESPREAD_LANGUAGES.iter().chain([language]);
    let mut known = languages
        .flat_map(|language| &language.scale_words)
        .map(|scale| scale.word.as_str())
        .chain(COMMON_WORDS.iter().map(|(word, _)| *word))
        .filter(|word| word.len() > 2);
    let starts = lazy_regex::regex!(r"\b\p{L}|\p{Han}").find_iter(text);
    let words: Vec<_> = starts.map(|start| &text[start.start()..]).collect();
    if words.is_empty() {
        return false;
    }
    known.any(|scale| words.iter().any(|word| after_word(word, scale).is_some()))
        || regex_is_match!(
            r"(?i)\b([kmtb](eur|usd|gbp|chf|sek|nok|dkk|kr)|dozens?|grand|mill?|bill?|lacs?|quadrillions?)\b",
            text
        )
}
