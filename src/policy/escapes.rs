//! The characters that a place in a text may stand for, in a URL, HTML, JSON or a quoted string.
//!
//! Escapes nest, as in `%26amp%3B`. Only a bounded stretch of text is looked at for one place.

/// How many escapes may lie on top of each other.
const DEEPEST: usize = 4;
/// In characters, between `&` and `;` or between braces.
const LONGEST_NAME: usize = 24;

/// A character, with the place at which its writing ends.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Reading {
    pub character: char,
    pub end: usize,
}

pub(super) fn starts_escape(character: char) -> bool {
    matches!(character, '%' | '&' | '\\')
}

/// Adds all that an escape which starts with `literal` may stand for, at each depth.
pub(super) fn add_readings(text: &str, literal: Reading, readings: &mut Vec<Reading>) {
    let mut outer = literal;
    for _ in 0..DEEPEST {
        let mut rest = Cursor {
            text,
            at: outer.end,
        };
        let inner = match outer.character {
            '%' => rest.percent(),
            '&' => rest.entity(),
            '\\' => rest.backslash(),
            _ => None,
        };
        let Some(character) = inner else {
            return;
        };
        outer = Reading {
            character,
            end: rest.at,
        };
        readings.push(outer);
    }
}

/// Reads what follows the first character of an escape.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl Cursor<'_> {
    fn take(&mut self, expected: &str) -> bool {
        let is_there = self.text[self.at..].starts_with(expected);
        if is_there {
            self.at += expected.len();
        }
        is_there
    }

    fn hex(&mut self, digits: usize) -> Option<u32> {
        let written = self.text.get(self.at..self.at + digits)?;
        let digit = |sum: u32, digit: char| Some(sum * 16 + digit.to_digit(16)?);
        let number = written.chars().try_fold(0, digit)?;
        self.at += digits;
        Some(number)
    }

    /// A byte like `%3B`, however often its `%` was encoded again.
    fn percent_byte(&mut self) -> Option<u8> {
        if !self.take("%") {
            return None;
        }
        for _ in 1..DEEPEST {
            self.take("25");
        }
        u8::try_from(self.hex(2)?).ok()
    }

    /// An escape's own punctuation may have been percent-encoded with it.
    fn next(&mut self) -> Option<char> {
        let mut encoded = *self;
        if let Some(byte) = encoded.percent_byte().filter(u8::is_ascii_punctuation) {
            *self = encoded;
            return Some(byte.into());
        }
        let character = self.text[self.at..].chars().next()?;
        self.at += character.len_utf8();
        Some(character)
    }

    fn take_punctuation(&mut self, expected: char) -> bool {
        let mut rest = *self;
        let is_there = rest.next() == Some(expected);
        if is_there {
            *self = rest;
        }
        is_there
    }

    fn name_until(&mut self, last: char) -> Option<String> {
        let mut name = String::new();
        while name.len() <= LONGEST_NAME {
            match self.next()? {
                character if character == last => return Some(name),
                character @ ('#' | '0'..='9' | 'a'..='z' | 'A'..='Z') => name.push(character),
                _ => break,
            }
        }
        None
    }

    fn percent(&mut self) -> Option<char> {
        // As JavaScript's `escape` writes.
        if self.take("u") {
            return self.utf16();
        }
        let first = u8::try_from(self.hex(2)?).ok()?;
        // A page that is not in UTF-8 most often sends Latin-1.
        Some(self.utf8(first).unwrap_or(first.into()))
    }

    fn utf8(&mut self, first: u8) -> Option<char> {
        let mut rest = *self;
        let mut bytes = vec![first];
        for _ in 1..first.leading_ones() {
            bytes.push(rest.percent_byte()?);
        }
        let character = str::from_utf8(&bytes).ok()?.chars().next()?;
        *self = rest;
        Some(character)
    }

    /// Four digits, and for the first half of a surrogate pair the escape of the second.
    fn utf16(&mut self) -> Option<char> {
        let first = self.hex(4)?;
        if let Some(character) = char::from_u32(first) {
            return Some(character);
        }
        (0..2 * DEEPEST).find(|_| self.next() == Some('u'))?;
        let units = [first as u16, self.hex(4)? as u16];
        char::decode_utf16(units).next()?.ok()
    }

    fn entity(&mut self) -> Option<char> {
        let name = self.name_until(';')?;
        let Some(number) = name.strip_prefix('#') else {
            let entity = format!("&{name};");
            let decoded = html_escape::decode_html_entities(&entity);
            return decoded.chars().next().filter(|_| decoded != entity);
        };
        let code = match number.strip_prefix(['x', 'X']) {
            Some(digits) => u32::from_str_radix(digits, 16),
            None => number.parse(),
        };
        char::from_u32(code.ok()?)
    }

    fn backslash(&mut self) -> Option<char> {
        match self.next()? {
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            'f' => Some('\u{c}'),
            'b' => Some('\u{8}'),
            'x' => char::from_u32(self.hex(2)?),
            'u' if self.take_punctuation('{') => {
                char::from_u32(u32::from_str_radix(&self.name_until('}')?, 16).ok()?)
            }
            'u' => self.utf16(),
            character => character.is_ascii_punctuation().then_some(character),
        }
    }
}
