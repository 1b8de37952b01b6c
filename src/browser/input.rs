//! Input events, and the names of keys.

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

/// `key`, `keyCode`, WebDriver's character for it, and other names in lower case.
const NAMED: &[(&str, u32, char, &[&str])] = &[
    ("Enter", 13, '\u{e006}', &["return"]),
    ("Tab", 9, '\u{e004}', &[]),
    ("Escape", 27, '\u{e00c}', &["esc"]),
    ("Backspace", 8, '\u{e003}', &[]),
    ("Delete", 46, '\u{e017}', &["del"]),
    ("Insert", 45, '\u{e016}', &["ins"]),
    ("Home", 36, '\u{e011}', &[]),
    ("End", 35, '\u{e010}', &[]),
    ("PageUp", 33, '\u{e00e}', &["pgup"]),
    ("PageDown", 34, '\u{e00f}', &["pgdn"]),
    ("ArrowLeft", 37, '\u{e012}', &["left"]),
    ("ArrowUp", 38, '\u{e013}', &["up"]),
    ("ArrowRight", 39, '\u{e014}', &["right"]),
    ("ArrowDown", 40, '\u{e015}', &["down"]),
    ("Shift", 16, '\u{e008}', &[]),
    ("Control", 17, '\u{e009}', &["ctrl"]),
    ("Alt", 18, '\u{e00a}', &["option"]),
    ("Meta", 91, '\u{e03d}', &["cmd", "command", "win", "super"]),
];

/// The characters of a key without and with Shift, its `code` and its `keyCode`.
const PUNCTUATION: &[(char, char, &str, u32)] = &[
    (' ', ' ', "Space", 32),
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
];
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

impl Key {
    /// The key that types this character.
    pub(crate) fn typing(character: char) -> Self {
        let upper = character.to_ascii_uppercase();
        let digit = character
            .to_digit(10)
            .or_else(|| SHIFTED_DIGITS.find(character).map(|at| at as u32));
        let sign = PUNCTUATION
            .iter()
            .find(|(plain, shifted, ..)| character == *plain || character == *shifted);
        let (code, key_code) = match (digit, sign) {
            (Some(digit), _) => (format!("Digit{digit}"), 48 + digit),
            (_, Some((.., code, key_code))) => ((*code).to_owned(), *key_code),
            _ if upper.is_ascii_uppercase() => (format!("Key{upper}"), upper as u32),
            _ => (String::new(), 0),
        };
        Self {
            key: character.into(),
            code,
            key_code,
        }
    }

    fn named(name: &str) -> Option<Self> {
        let mut characters = name.chars();
        if let (Some(only), None) = (characters.next(), characters.next()) {
            return (!only.is_control()).then(|| Self::typing(only));
        }
        let lower = name.to_lowercase().replace('_', "");
        if let Some(number @ 1..=12) = lower
            .strip_prefix('f')
            .and_then(|number| number.parse::<u32>().ok())
        {
            return Some(Self {
                key: format!("F{number}"),
                code: format!("F{number}"),
                key_code: 111 + number,
            });
        }
        if let Some((plain, ..)) = PUNCTUATION
            .iter()
            .find(|(.., code, _)| code.eq_ignore_ascii_case(&lower))
        {
            return Some(Self::typing(*plain));
        }
        if let Some(rest) = lower
            .strip_prefix("key")
            .or(lower.strip_prefix("digit"))
            .filter(|rest| rest.len() == 1)
        {
            return Self::named(rest);
        }
        let (key, key_code, ..) = NAMED.iter().find(|(key, .., others)| {
            key.eq_ignore_ascii_case(&lower) || others.contains(&lower.as_str())
        })?;
        let side = if matches!(key_code, 16..=18 | 91) {
            "Left"
        } else {
            ""
        };
        Some(Self {
            key: (*key).to_owned(),
            code: format!("{key}{side}"),
            key_code: *key_code,
        })
    }

    /// The keys of `Control+a` or `Enter`, in the order in which they go down. The error is the unknown name.
    pub(crate) fn chord(text: &str) -> Result<Vec<Self>, String> {
        let text = if text == " " { "Space" } else { text.trim() };
        let (names, plus) = match text.strip_suffix('+') {
            Some(rest) if rest.is_empty() || rest.ends_with('+') => {
                (rest.trim_end_matches('+'), Some("+"))
            }
            _ => (text, None),
        };
        let names = names
            .split('+')
            .filter(|_| !names.is_empty() || plus.is_none())
            .chain(plus);
        let mut keys: Vec<_> = names
            .map(|name| Self::named(name.trim()).ok_or_else(|| name.to_owned()))
            .collect::<Result<_, _>>()?;
        // `Control+A` means the A key, not Shift; `Shift+a` types a capital.
        let held = keys.iter().fold(0, |bits, key| bits | key.modifier());
        for key in keys
            .iter_mut()
            .filter(|key| key.key.len() == 1 && held != 0)
        {
            key.key = if held & 8 != 0 {
                key.key.to_ascii_uppercase()
            } else {
                key.key.to_ascii_lowercase()
            };
        }
        Ok(keys)
    }

    /// This key's bit among CDP's modifiers, or 0.
    pub(crate) fn modifier(&self) -> u8 {
        match self.key.as_str() {
            "Alt" => 1,
            "Control" => 2,
            "Meta" => 4,
            "Shift" => 8,
            _ => 0,
        }
    }

    /// The character by which WebDriver knows it.
    pub(super) fn webdriver_value(&self) -> String {
        let function = (112..=123)
            .contains(&self.key_code)
            .then(|| char::from_u32(0xe031 + self.key_code - 112))
            .flatten();
        NAMED
            .iter()
            .find(|(key, ..)| *key == self.key)
            .map(|(_, _, value, _)| *value)
            .or(function)
            .map_or(self.key.clone(), String::from)
    }

    /// What pressing it types, if anything.
    pub(super) fn text(&self) -> Option<&str> {
        match self.key.as_str() {
            "Enter" => Some("\r"),
            key => (key.chars().count() == 1).then_some(key),
        }
    }
}

impl Input {
    /// Each key goes down in order, and up in reverse.
    pub(crate) fn press(keys: &[Key]) -> Vec<Self> {
        keys.iter()
            .cloned()
            .map(Self::KeyDown)
            .chain(keys.iter().rev().cloned().map(Self::KeyUp))
            .collect()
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
        assert_eq!(keys("Control++"), ["Control", "+"]);
        assert_eq!(keys("+"), ["+"]);
        assert_eq!(keys("page_down"), ["PageDown"]);
        assert_eq!(keys("Space"), [" "]);
        assert_eq!(keys("f5"), ["F5"]);
        assert_eq!(Key::chord("Control+Hyper"), Err("Hyper".into()));
        assert!(Key::chord("").is_err());
    }
}
