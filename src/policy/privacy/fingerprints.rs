//! The parts of a text by which it is known again elsewhere.
//!
//! Case, spaces and punctuation do not count. A lone word is too common to tell where it came from,
//! so a part is a number, a code, an e-mail address, a name or a phrase.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Range, RangeInclusive};

use lazy_regex::{regex, regex_is_match};

/// In letters. About three words.
const PHRASE: usize = 16;
/// A character of Chinese, Japanese or Korean says as much as this many letters.
const IDEOGRAPH: usize = 3;
const FIRST_IDEOGRAPH: char = '\u{2e80}';
/// A longer code or number is known by any run of this many of its characters.
const CODE: usize = 8;
/// A run across words needs this many digits, which is more than a year has.
const DIGITS_IN_A_RUN: usize = 5;
const SHORT_CODE: RangeInclusive<usize> = 4..=CODE - 1;
const SHORTEST_NAME: usize = 7;

pub(super) type Fingerprint = u64;

struct Word {
    /// Its place in [`Squashed::letters`].
    place: Range<usize>,
    is_capitalised: bool,
    /// One space, and nothing else, lies between it and the word before.
    follows_a_space: bool,
}

/// A text's letters and digits, in lower case.
pub(super) struct Squashed {
    letters: Vec<char>,
    words: Vec<Word>,
    /// Amounts and e-mail addresses, which punctuation has split into several words.
    wholes: Vec<Range<usize>>,
}

impl Squashed {
    pub(super) fn of(text: &str) -> Self {
        let mut squashed = Self {
            letters: Vec::new(),
            words: Vec::new(),
            wholes: Vec::new(),
        };
        let mut starts = Vec::new();
        let mut last_end = 0;
        for word in regex!(r"[\p{L}\p{M}\p{N}]+").find_iter(text) {
            let start = squashed.letters.len();
            squashed
                .letters
                .extend(word.as_str().chars().flat_map(char::to_lowercase));
            squashed.words.push(Word {
                place: start..squashed.letters.len(),
                is_capitalised: word.as_str().starts_with(char::is_uppercase),
                follows_a_space: &text[last_end..word.start()] == " ",
            });
            starts.push(word.start());
            last_end = word.end();
        }
        let place_of = |offset| {
            let word = squashed
                .words
                .get(starts.partition_point(|start| *start < offset));
            word.map_or(squashed.letters.len(), |word| word.place.start)
        };
        let wholes = regex!(r"[\w.+-]+@[\w-]+(\.[\w-]+)+|\b[0-9]+([.,'-][0-9]+)+").find_iter(text);
        let wholes = wholes.map(|whole| place_of(whole.start())..place_of(whole.end()));
        squashed.wholes = wholes.collect();
        squashed
    }

    pub(super) fn fingerprint(&self, place: &Range<usize>) -> Fingerprint {
        let mut hasher = DefaultHasher::new();
        self.letters[place.clone()].hash(&mut hasher);
        hasher.finish()
    }

    pub(super) fn text(&self, place: &Range<usize>) -> String {
        self.letters[place.clone()].iter().collect()
    }

    /// The words that a part touches.
    pub(super) fn words_in(&self, place: &Range<usize>) -> impl Iterator<Item = String> {
        let first = self
            .words
            .partition_point(|word| word.place.end <= place.start);
        let touched = self.words[first..]
            .iter()
            .take_while(|word| word.place.start < place.end);
        touched.map(|word| self.text(&word.place))
    }

    pub(super) fn all(&self) -> Range<usize> {
        0..self.letters.len()
    }

    /// The parts that are particular enough to tell that they came from this text.
    pub(super) fn telling_parts(&self) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        for word in &self.words {
            let place = word.place.clone();
            // These scripts have no spaces at which a phrase could start.
            let ideographs = place
                .clone()
                .filter(|at| self.letters[*at] >= FIRST_IDEOGRAPH);
            let starts = ideographs.chain([place.start]);
            parts.extend(starts.filter_map(|start| self.phrase_at(start)));
            if self.digits_in(&place) > 0 {
                parts.extend(codes_in(&place));
                parts.extend(self.is_short_code(&place).then_some(place));
            }
        }
        parts.extend(codes_in(&self.all()).filter(|run| self.digits_in(run) >= DIGITS_IN_A_RUN));
        parts.extend(
            self.wholes
                .iter()
                .filter(|whole| whole.len() >= *SHORT_CODE.start())
                .cloned(),
        );
        let names = self.words.array_windows().filter(|[first, second]| {
            first.is_capitalised && second.is_capitalised && second.follows_a_space
        });
        let names = names.map(|[first, second]| first.place.start..second.place.end);
        parts.extend(names.filter(|name| name.len() >= SHORTEST_NAME));
        parts
    }

    /// Each part that may be a telling one of another text.
    pub(super) fn candidate_parts(&self) -> Vec<Range<usize>> {
        let words = self.words.iter().map(|word| word.place.clone());
        let pairs = self
            .words
            .array_windows()
            .map(|[first, second]| first.place.start..second.place.end);
        let phrases = self.all().filter_map(|start| self.phrase_at(start));
        let wholes = self.wholes.iter().cloned().chain([self.all()]);
        phrases
            .chain(codes_in(&self.all()))
            .chain(wholes)
            .chain(pairs)
            .chain(words)
            .collect()
    }

    fn phrase_at(&self, start: usize) -> Option<Range<usize>> {
        let mut weight = 0;
        let last = self.letters[start..].iter().position(|letter| {
            weight += if *letter >= FIRST_IDEOGRAPH {
                IDEOGRAPH
            } else {
                1
            };
            weight >= PHRASE
        })?;
        Some(start..start + last + 1)
    }

    fn digits_in(&self, place: &Range<usize>) -> usize {
        self.letters[place.clone()]
            .iter()
            .filter(|letter| letter.is_numeric())
            .count()
    }

    fn is_short_code(&self, word: &Range<usize>) -> bool {
        let is_year = || regex_is_match!(r"^(19|20)\d\d$", &self.text(word));
        SHORT_CODE.contains(&word.len()) && self.digits_in(word) > 1 && !is_year()
    }
}

/// Each run in it that is as long as a code.
fn codes_in(place: &Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
    (place.start..place.end.saturating_sub(CODE - 1)).map(|start| start..start + CODE)
}
