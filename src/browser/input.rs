//! Input events, and the names of keys.

use std::ops::RangeInclusive;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Input {
    /// To a point in CSS pixels of the tab's viewport.
    Move(f64, f64),
    /// With its place in a double click: 1 or 2.
    Down(Button, u8),
    Up(Button, u8),
    Wheel(f64, f64),
    KeyDown(Key),
    KeyUp(Key),
    /// Text that arrives whole, as from an input method.
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Button {
    Left,
    Right,
}

/// A key of a US keyboard, as `KeyboardEvent` describes it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Key {
    pub key: String,
    pub code: String,
    pub key_code: u32,
}

/// The bits of CDP's `modifiers`.
pub(super) mod modifier {
    pub const ALT: u8 = 1;
    pub const CONTROL: u8 = 2;
    pub const META: u8 = 4;
    pub const SHIFT: u8 = 8;
}

/// A key that has a name in place of a character.
struct NamedKey {
    key: &'static str,
    key_code: u32,
    /// The private-use character by which WebDriver knows it.
    webdriver: char,
    /// In lower case.
    aliases: &'static [&'static str],
}

const fn named_key(
    key: &'static str,
    key_code: u32,
    webdriver: char,
    aliases: &'static [&'static str],
) -> NamedKey {
    NamedKey {
        key,
        key_code,
        webdriver,
        aliases,
    }
}

const NAMED_KEYS: &[NamedKey] = &[
    named_key("Enter", 13, '\u{e006}', &["return"]),
    named_key("Tab", 9, '\u{e004}', &[]),
    named_key("Escape", 27, '\u{e00c}', &["esc"]),
    named_key("Backspace", 8, '\u{e003}', &[]),
    named_key("Delete", 46, '\u{e017}', &["del"]),
    named_key("Insert", 45, '\u{e016}', &["ins"]),
    named_key("Home", 36, '\u{e011}', &[]),
    named_key("End", 35, '\u{e010}', &[]),
    named_key("PageUp", 33, '\u{e00e}', &["pgup"]),
    named_key("PageDown", 34, '\u{e00f}', &["pgdn"]),
    named_key("ArrowLeft", 37, '\u{e012}', &["left"]),
    named_key("ArrowUp", 38, '\u{e013}', &["up"]),
    named_key("ArrowRight", 39, '\u{e014}', &["right"]),
    named_key("ArrowDown", 40, '\u{e015}', &["down"]),
    named_key("Shift", 16, '\u{e008}', &[]),
    named_key("Control", 17, '\u{e009}', &["ctrl"]),
    named_key("Alt", 18, '\u{e00a}', &["option"]),
    named_key("Meta", 91, '\u{e03d}', &["cmd", "command", "win", "super"]),
];

/// A key that types neither a letter nor a digit.
struct SymbolKey {
    plain: char,
    shifted: char,
    code: &'static str,
    key_code: u32,
}

const fn symbol_key(plain: char, shifted: char, code: &'static str, key_code: u32) -> SymbolKey {
    SymbolKey {
        plain,
        shifted,
        code,
        key_code,
    }
}

const SYMBOL_KEYS: &[SymbolKey] = &[
    symbol_key(' ', ' ', "Space", 32),
    symbol_key(';', ':', "Semicolon", 186),
    symbol_key('=', '+', "Equal", 187),
    symbol_key(',', '<', "Comma", 188),
    symbol_key('-', '_', "Minus", 189),
    symbol_key('.', '>', "Period", 190),
    symbol_key('/', '?', "Slash", 191),
    symbol_key('`', '~', "Backquote", 192),
    symbol_key('[', '{', "BracketLeft", 219),
    symbol_key('\\', '|', "Backslash", 220),
    symbol_key(']', '}', "BracketRight", 221),
    symbol_key('\'', '"', "Quote", 222),
];

/// What the keys from 0 to 9 type with Shift.
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";
const DIGIT_0_KEY_CODE: u32 = 48;
const FUNCTION_KEY_NUMBERS: RangeInclusive<u32> = 1..=12;
const F1_KEY_CODE: u32 = 112;
const F1_WEBDRIVER: u32 = 0xe031;

impl Key {
    /// The key that types this character.
    pub(crate) fn typing(character: char) -> Self {
        let with_code = |code: String, key_code: u32| Self {
            key: character.into(),
            code,
            key_code,
        };
        let shifted_digit = SHIFTED_DIGITS.find(character).map(|at| at as u32);
        if let Some(digit) = character.to_digit(10).or(shifted_digit) {
            return with_code(format!("Digit{digit}"), DIGIT_0_KEY_CODE + digit);
        }
        let types_it = |key: &&SymbolKey| key.plain == character || key.shifted == character;
        if let Some(symbol) = SYMBOL_KEYS.iter().find(types_it) {
            return with_code(symbol.code.into(), symbol.key_code);
        }
        if character.is_ascii_alphabetic() {
            let capital = character.to_ascii_uppercase();
            return with_code(format!("Key{capital}"), capital as u32);
        }
        with_code(String::new(), 0)
    }

    /// From a character, a `key`, a `code` or an alias, with no regard to case and underscores.
    fn named(name: &str) -> Option<Self> {
        if let Ok(character) = name.parse::<char>() {
            return (!character.is_control()).then(|| Self::typing(character));
        }
        let name = name.to_lowercase().replace('_', "");
        Self::function_key(&name)
            .or_else(|| Self::by_code(&name))
            .or_else(|| Self::by_key_or_alias(&name))
    }

    /// From `f5`.
    fn function_key(name: &str) -> Option<Self> {
        let number: u32 = name.strip_prefix('f')?.parse().ok()?;
        FUNCTION_KEY_NUMBERS.contains(&number).then(|| Self {
            key: format!("F{number}"),
            code: format!("F{number}"),
            key_code: F1_KEY_CODE + number - 1,
        })
    }

    /// From `comma`, `keya` or `digit1`.
    fn by_code(name: &str) -> Option<Self> {
        let has_code = |key: &&SymbolKey| key.code.eq_ignore_ascii_case(name);
        if let Some(symbol) = SYMBOL_KEYS.iter().find(has_code) {
            return Some(Self::typing(symbol.plain));
        }
        let character = name.strip_prefix("key").or(name.strip_prefix("digit"))?;
        if character.len() != 1 {
            return None;
        }
        Self::named(character)
    }

    /// From `escape` or `esc`.
    fn by_key_or_alias(name: &str) -> Option<Self> {
        let named = NAMED_KEYS
            .iter()
            .find(|named| named.key.eq_ignore_ascii_case(name) || named.aliases.contains(&name))?;
        let mut key = Self {
            key: named.key.into(),
            code: named.key.into(),
            key_code: named.key_code,
        };
        // A keyboard has each modifier twice.
        if key.modifier() != 0 {
            key.code.push_str("Left");
        }
        Some(key)
    }

    /// The keys of `Control+a` or `Enter`, in the order in which they go down. The error is the
    /// unknown name.
    pub(crate) fn chord(text: &str) -> Result<Vec<Self>, String> {
        let text = if text == " " { "Space" } else { text.trim() };
        let mut keys = Vec::new();
        for name in split_chord(text) {
            keys.push(Self::named(name.trim()).ok_or(name)?);
        }
        // `Control+A` means the A key, not Shift; `Shift+a` types a capital.
        let held = keys.iter().fold(0, |bits, key| bits | key.modifier());
        for key in keys.iter_mut().filter(|key| key.key.len() == 1) {
            if held & modifier::SHIFT != 0 {
                key.key = key.key.chars().map(shifted).collect();
            } else if held != 0 {
                key.key.make_ascii_lowercase();
            }
        }
        Ok(keys)
    }

    /// This key's bit among CDP's modifiers, or 0.
    pub(crate) fn modifier(&self) -> u8 {
        match self.key.as_str() {
            "Alt" => modifier::ALT,
            "Control" => modifier::CONTROL,
            "Meta" => modifier::META,
            "Shift" => modifier::SHIFT,
            _ => 0,
        }
    }

    /// The character by which WebDriver knows it.
    pub(super) fn webdriver_value(&self) -> String {
        if let Some(named) = NAMED_KEYS.iter().find(|named| named.key == self.key) {
            return named.webdriver.into();
        }
        if let Some(after_f1) = self.key_code.checked_sub(F1_KEY_CODE)
            && FUNCTION_KEY_NUMBERS.contains(&(after_f1 + 1))
            && let Some(character) = char::from_u32(F1_WEBDRIVER + after_f1)
        {
            return character.into();
        }
        self.key.clone()
    }

    /// What pressing it types, if anything.
    pub(super) fn text(&self) -> Option<&str> {
        match self.key.as_str() {
            "Enter" => Some("\r"),
            key => (key.chars().count() == 1).then_some(key),
        }
    }
}

/// What the key of a character types while Shift is held.
fn shifted(character: char) -> char {
    let symbol = SYMBOL_KEYS.iter().find(|key| key.plain == character);
    let digit = character.to_digit(10);
    let over_digit = digit.and_then(|digit| SHIFTED_DIGITS.chars().nth(digit as usize));
    let sign = symbol.map(|key| key.shifted).or(over_digit);
    sign.unwrap_or(character.to_ascii_uppercase())
}

/// The names between the plus signs. A last plus sign that joins nothing is the key itself.
fn split_chord(chord: &str) -> Vec<&str> {
    let ends_with_plus_key = chord == "+" || chord.ends_with("++");
    if !ends_with_plus_key {
        return chord.split('+').collect();
    }
    match chord.trim_end_matches('+') {
        "" => vec!["+"],
        others => others.split('+').chain(["+"]).collect(),
    }
}

impl Input {
    /// Each key goes down in order, and up in reverse.
    pub(crate) fn press(keys: &[Key]) -> Vec<Self> {
        let downs = keys.iter().cloned().map(Self::KeyDown);
        let ups = keys.iter().rev().cloned().map(Self::KeyUp);
        downs.chain(ups).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Key;

    fn keys(chord: &str) -> Vec<String> {
        Key::chord(chord)
            .unwrap()
            .into_iter()
            .map(|key| key.key)
            .collect()
    }

    #[test]
    fn reads_chords_as_models_write_them() {
        assert_eq!(keys("ctrl + A"), ["Control", "a"]);
        assert_eq!(keys("Shift+a"), ["Shift", "A"]);
        assert_eq!(keys("Shift+/"), ["Shift", "?"]);
        assert_eq!(keys("Shift+2"), ["Shift", "@"]);
        assert_eq!(keys("Control++"), ["Control", "+"]);
        assert_eq!(keys("+"), ["+"]);
        assert_eq!(keys("page_down"), ["PageDown"]);
        assert_eq!(keys("Space"), [" "]);
        assert_eq!(keys("f5"), ["F5"]);
        assert_eq!(Key::chord("Control+Hyper"), Err("Hyper".into()));
        assert!(Key::chord("").is_err());
    }
}
