//! Finding secrets in text that a page has echoed: encoded, escaped, wrapped, in another case, or
//! cut short by our own limits.
//!
//! The text is read once, for all secrets together, and never from an earlier place again.

use std::collections::HashMap;
use std::ops::Range;

use unicode_normalization::char::decompose_canonical;

use super::encodings::encodings_of;
use super::escapes::{Reading, add_readings, starts_escape};

const ELLIPSIS: char = '…';
/// Fewer characters than this beside an ellipsis are taken for chance.
const SHORTEST_PIECE: usize = 3;
const SHORTEST_ENCODED_PIECE: usize = 8;
/// A shorter secret, such as a PIN, counts only where it stands alone, and on one line.
const SHORTEST_WITHIN_WORDS: usize = 6;
/// A shorter one with spaces put into it, such as `1 2 3 4 5 6`, is taken for chance.
const SHORTEST_SPACED: usize = 8;
/// A line of a secret that is this long is a secret itself, since a page may number the lines.
const SHORTEST_LINE: usize = 16;
/// In bytes: how much of an escape a cut may leave.
const LONGEST_CUT_ESCAPE: usize = 32;

/// A place at which a secret stands.
pub(super) struct Echo {
    pub at: Range<usize>,
    /// The number that the secret was added with.
    pub secret: usize,
}

#[derive(Default)]
pub(super) struct Echoes {
    patterns: Vec<Pattern>,
    /// By character: the patterns that start with it.
    starts: HashMap<char, Vec<usize>>,
    /// By character: each pattern that has it, with its index there.
    places: HashMap<char, Vec<(usize, usize)>>,
}

/// One form of a secret, in lower case and without its white space.
struct Pattern {
    secret: usize,
    characters: Vec<char>,
    /// For each character, whether white space came before it.
    follows_space: Vec<bool>,
    /// In characters, as it was written.
    length: usize,
    shortest_piece: usize,
}

/// A match in progress.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Attempt {
    /// Where in the text it goes on.
    at: usize,
    pattern: usize,
    /// The index of the character that it needs.
    next: usize,
    start: usize,
    /// The index of the character that it began with, which is 0 unless an ellipsis came before.
    first: usize,
}

/// Gives the characters by which one is compared, whatever its case and its composition.
fn fold(character: char, folded: &mut Vec<char>) {
    if character.is_ascii() {
        return folded.push(character.to_ascii_lowercase());
    }
    decompose_canonical(character, |part| {
        let upper = part.to_lowercase().flat_map(char::to_uppercase);
        folded.extend(upper.flat_map(char::to_lowercase));
    });
}

/// White space, and what else draws nothing, is squeezed, changed and put in on the way.
fn is_blank(character: char) -> bool {
    character.is_whitespace()
        || character.is_control()
        || matches!(character, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}')
}

impl Pattern {
    fn new(secret: usize, text: &str, shortest_piece: usize) -> Self {
        let mut characters = Vec::new();
        let mut follows_space = Vec::new();
        let mut previous = ELLIPSIS;
        for character in text.chars() {
            if !is_blank(character) {
                fold(character, &mut characters);
                follows_space.push(is_blank(previous));
                follows_space.resize(characters.len(), false);
            }
            previous = character;
        }
        Self {
            secret,
            characters,
            follows_space,
            length: text.trim().chars().count(),
            shortest_piece,
        }
    }

    /// Whether `extra`, which `rest` follows, may stand before the character at `next`.
    fn may_skip(&self, next: usize, extra: char, rest: &str) -> bool {
        let may_wrap = self.length >= SHORTEST_WITHIN_WORDS;
        match extra {
            // As a form sends a space.
            '+' => self.follows_space[next],
            // CSV and SQL double their quotes.
            '"' | '\'' => self.characters[next - 1] == extra,
            // Each level of quoting adds more of them.
            '\\' => true,
            '-' => may_wrap && rest.starts_with(['\r', '\n']),
            ' ' => self.follows_space[next] || self.length >= SHORTEST_SPACED,
            _ => is_blank(extra) && (self.follows_space[next] || may_wrap),
        }
    }
}

impl Echoes {
    pub(super) fn add(&mut self, secret: usize, value: &str) {
        self.add_pattern(Pattern::new(secret, value, SHORTEST_PIECE));
        for line in value.lines().map(str::trim) {
            if line.len() >= SHORTEST_LINE && line != value.trim() {
                self.add_pattern(Pattern::new(secret, line, SHORTEST_ENCODED_PIECE));
            }
        }
        for encoded in encodings_of(value) {
            self.add_pattern(Pattern::new(secret, &encoded, SHORTEST_ENCODED_PIECE));
        }
    }

    fn add_pattern(&mut self, pattern: Pattern) {
        let Some(&first) = pattern.characters.first() else {
            return;
        };
        let number = self.patterns.len();
        self.starts.entry(first).or_default().push(number);
        for (index, &character) in pattern.characters.iter().enumerate() {
            let places = self.places.entry(character).or_default();
            places.push((number, index));
        }
        self.patterns.push(pattern);
    }

    /// In no order. They may overlap.
    pub(super) fn find(&self, text: &str) -> Vec<Echo> {
        if self.patterns.is_empty() {
            return Vec::new();
        }
        let mut search = Search {
            echoes: self,
            text,
            found: Vec::new(),
            last_whole: HashMap::new(),
            attempts: Vec::new(),
            due: Vec::new(),
            folded: Vec::new(),
        };
        search.run();
        search.found
    }
}

/// What comes before a place in the text.
#[derive(Clone, Copy, PartialEq)]
enum Before {
    Word,
    Boundary,
    Ellipsis,
}

struct Search<'a> {
    echoes: &'a Echoes,
    text: &'a str,
    found: Vec<Echo>,
    /// By pattern: its latest match.
    last_whole: HashMap<usize, Range<usize>>,
    /// Those that go on at a later place.
    attempts: Vec<Attempt>,
    /// Those that go on at the current place.
    due: Vec<Attempt>,
    /// The current reading, as it is compared.
    folded: Vec<char>,
}

impl Search<'_> {
    fn run(&mut self) {
        let mut readings = Vec::new();
        // In `%3D4821` the PIN stands alone, though a letter comes before it.
        let mut ends_of_escapes = Vec::new();
        let mut before = Before::Boundary;
        for (at, character) in self.text.char_indices() {
            if !ends_of_escapes.is_empty() {
                if before == Before::Word && ends_of_escapes.contains(&at) {
                    before = Before::Boundary;
                }
                ends_of_escapes.retain(|&end| end > at);
            }
            let literal = Reading {
                character,
                end: at + character.len_utf8(),
            };
            self.take_due(at);
            self.read(at, literal, before);
            if starts_escape(character) {
                add_readings(self.text, literal, &mut readings);
                for reading in readings.drain(..) {
                    self.read(at, reading, before);
                    if !reading.character.is_alphanumeric() {
                        ends_of_escapes.push(reading.end);
                    }
                }
            }
            if character == ELLIPSIS || starts_escape(character) {
                self.end_at_cut(at);
            }
            before = match character {
                ELLIPSIS => Before::Ellipsis,
                _ if character.is_alphanumeric() => Before::Word,
                _ => Before::Boundary,
            };
        }
    }

    /// Of attempts that need the same, only the one that began first goes on. That bounds their
    /// number, however long the text is.
    fn take_due(&mut self, at: usize) {
        self.due.clear();
        if self.attempts.is_empty() {
            return;
        }
        let due = self.attempts.extract_if(.., |attempt| attempt.at == at);
        self.due.extend(due);
        if self.due.len() > 1 {
            self.due.sort_unstable();
            self.due
                .dedup_by_key(|attempt| (attempt.pattern, attempt.next));
            let last_whole = &self.last_whole;
            self.due.retain(|attempt| {
                let last = last_whole.get(&attempt.pattern);
                last.is_none_or(|last| attempt.start <= last.start || attempt.start >= last.end)
            });
        }
    }

    /// Goes on with each attempt that the reading fits, and begins those that it can begin.
    fn read(&mut self, at: usize, reading: Reading, before: Before) {
        let echoes = self.echoes;
        self.folded.clear();
        fold(reading.character, &mut self.folded);
        for index in 0..self.due.len() {
            let attempt = self.due[index];
            self.advance(attempt, reading.end);
            let rest = &self.text[reading.end..];
            if echoes.patterns[attempt.pattern].may_skip(attempt.next, reading.character, rest) {
                self.attempts.push(Attempt {
                    at: reading.end,
                    ..attempt
                });
            }
        }

        let beginning = |pattern, first| Attempt {
            at,
            pattern,
            next: first,
            start: at,
            first,
        };
        let character = self.folded[0];
        if before == Before::Ellipsis {
            for &(pattern, first) in echoes.places.get(&character).into_iter().flatten() {
                self.advance(beginning(pattern, first), reading.end);
            }
        } else if let Some(patterns) = echoes.starts.get(&character) {
            for &pattern in patterns {
                let length = echoes.patterns[pattern].length;
                if before == Before::Boundary || length >= SHORTEST_WITHIN_WORDS {
                    self.advance(beginning(pattern, 0), reading.end);
                }
            }
        }
    }

    /// Takes the current reading, which ends at `end`, if it is what the attempt needs.
    fn advance(&mut self, attempt: Attempt, end: usize) {
        let pattern = &self.echoes.patterns[attempt.pattern];
        if !pattern.characters[attempt.next..].starts_with(&self.folded) {
            return;
        }
        let next = attempt.next + self.folded.len();
        if next < pattern.characters.len() {
            return self.attempts.push(Attempt {
                at: end,
                next,
                ..attempt
            });
        }
        let is_enough = attempt.first == 0 || next - attempt.first >= pattern.shortest_piece;
        let stands_alone = !self.text[end..].starts_with(char::is_alphanumeric);
        if is_enough && (stands_alone || pattern.length >= SHORTEST_WITHIN_WORDS) {
            let at = attempt.start..end;
            self.last_whole.insert(attempt.pattern, at.clone());
            let secret = pattern.secret;
            self.found.push(Echo { at, secret });
        }
    }

    /// Counts the attempts as found if the text was cut here, or within an escape that starts here.
    fn end_at_cut(&mut self, at: usize) {
        if self.due.is_empty() {
            return;
        }
        let in_escape = |byte: &u8| byte.is_ascii_alphanumeric() || b"%&\\#{".contains(byte);
        let following = self.text[at..].bytes().take(LONGEST_CUT_ESCAPE);
        let end = at + following.take_while(in_escape).count();
        if !self.text[end..].starts_with(ELLIPSIS) {
            return;
        }
        for attempt in &self.due {
            let pattern = &self.echoes.patterns[attempt.pattern];
            if attempt.next - attempt.first >= pattern.shortest_piece {
                self.found.push(Echo {
                    at: attempt.start..end,
                    secret: pattern.secret,
                });
            }
        }
    }
}
