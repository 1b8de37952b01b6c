//! Finding a secret in text that a page has echoed: encoded, escaped, in another case, or cut short
//! by our own limits.

use std::ops::Range;

use crate::types::text::quote;

/// Fewer characters than this beside an ellipsis are taken for chance.
const SHORTEST_PIECE: usize = 3;
/// A shorter secret, such as a PIN, counts only where it stands alone.
const SHORTEST_WITHIN_WORDS: usize = 6;

pub(super) struct Echo {
    /// For each character of the secret, the ways to write it.
    forms: Vec<Vec<String>>,
}

/// The ways in which a URL, HTML, JSON or our own listing may write a character, the longest first.
fn forms_of(character: char) -> Vec<String> {
    let code = character as u32;
    let plain = character.to_string();
    let percent: String = plain.bytes().map(|byte| format!("%{byte:02x}")).collect();
    let utf16: String = plain
        .encode_utf16()
        .map(|unit| format!("\\u{unit:04x}"))
        .collect();
    let quoted = quote(&plain);
    let json = &quoted[1..quoted.len() - 1];
    let mut forms = vec![
        percent.replace('%', "%25"),
        percent,
        utf16,
        format!("&#{code};"),
        format!("&#{code:03};"),
        format!("&#x{code:x};"),
        json.replace('\\', "\\\\").replace('"', "\\\""),
        json.into(),
        character.to_uppercase().collect(),
        character.to_lowercase().collect(),
    ];
    let named: &[&str] = match character {
        '&' => &["&amp;"],
        '<' => &["&lt;"],
        '>' => &["&gt;"],
        '"' => &["&quot;"],
        '\'' => &["&apos;"],
        ' ' => &["+", "%2b"],
        '/' => &["\\/"],
        _ => &[],
    };
    forms.extend(named.iter().map(ToString::to_string));
    // A listing squeezes white space.
    if character.is_whitespace() {
        forms.extend([" ".into(), String::new()]);
    }
    forms.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    forms.dedup();
    forms
}

/// How many bytes both start with, whatever their case.
fn common_prefix(one: &[u8], other: &[u8]) -> usize {
    one.iter()
        .zip(other)
        .take_while(|(a, b)| a.eq_ignore_ascii_case(b))
        .count()
}

impl Echo {
    pub(super) fn of(secret: &str) -> Self {
        Self {
            forms: secret.trim().chars().map(forms_of).collect(),
        }
    }

    /// Where the secret ends, if it stands at `start` from its character `first` on.
    fn end(&self, text: &str, start: usize, first: usize) -> Option<usize> {
        // Forms differ in length, so the characters so far may end at several places.
        let mut places = vec![start];
        let mut cut_short = None;
        for (matched, forms) in self.forms[first..].iter().enumerate() {
            let mut next = Vec::new();
            for &at in &places {
                let rest = &text.as_bytes()[at..];
                for form in forms {
                    let same = common_prefix(rest, form.as_bytes());
                    if same == form.len() {
                        next.push(at + same);
                    } else if matched >= SHORTEST_PIECE && rest[same..].starts_with("…".as_bytes())
                    {
                        cut_short = Some(at + same);
                    }
                }
            }
            next.sort_unstable();
            next.dedup();
            if next.is_empty() {
                return cut_short;
            }
            places = next;
        }
        places.pop().filter(|end| *end > start)
    }

    fn may_start_with(&self, byte: u8) -> bool {
        let mut first_forms = self.forms.iter().take(1).flatten();
        first_forms.any(|form| form.as_bytes()[0].eq_ignore_ascii_case(&byte))
    }

    /// Where an echo that starts here ends. After an ellipsis it may start within the secret.
    fn echo_at(&self, text: &str, start: usize, previous: char) -> Option<usize> {
        let latest_first = match previous {
            '…' => self.forms.len().saturating_sub(SHORTEST_PIECE),
            _ if self.may_start_with(text.as_bytes()[start]) => 0,
            _ => return None,
        };
        let end = (0..=latest_first)
            .filter_map(|first| self.end(text, start, first))
            .max()?;
        let stands_alone =
            !previous.is_alphanumeric() && !text[end..].starts_with(char::is_alphanumeric);
        (stands_alone || self.forms.len() >= SHORTEST_WITHIN_WORDS).then_some(end)
    }

    pub(super) fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found: Vec<Range<usize>> = Vec::new();
        let mut previous = ' ';
        for (start, character) in text.char_indices() {
            let within_last = found.last().is_some_and(|last| start < last.end);
            if !within_last && let Some(end) = self.echo_at(text, start, previous) {
                found.push(start..end);
            }
            previous = character;
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

    use super::Echo;

    fn hidden(secret: &str, text: &str) -> String {
        let mut text = text.to_owned();
        Echo::of(secret)
            .find(&text.clone())
            .into_iter()
            .rev()
            .for_each(|range| text.replace_range(range, "#"));
        text
    }

    #[test]
    fn every_echo_and_every_cut_of_it_is_found() {
        let alphabet: Vec<char> = "abcXYZ019 &<>\"'%+/\\é東🎉".chars().collect();
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let secret: String = "k3y"
                .chars()
                .chain((0..random.usize(3..20)).map(|_| alphabet[random.usize(..alphabet.len())]))
                .chain(['z'])
                .collect();
            let encoded = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
            let html = secret
                .replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('"', "&quot;")
                .replace('\'', "&#39;");
            let form = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
            let json = crate::types::text::quote(&secret);
            for echo in [
                encoded(&secret),
                encoded(&encoded(&secret)),
                html,
                form,
                json[1..json.len() - 1].into(),
                secret.to_uppercase(),
                crate::types::text::one_line(&secret),
            ] {
                assert_eq!(
                    hidden(&secret, &format!("a={echo};")),
                    "a=#;",
                    "{secret:?} as {echo:?}"
                );
                for (at, _) in echo.char_indices().skip(3) {
                    assert_eq!(
                        hidden(&secret, &format!("a={}…", &echo[..at])),
                        "a=#…",
                        "{secret:?} as {echo:?} cut at {at}"
                    );
                }
            }
        }
    }

    #[test]
    fn other_text_is_left_alone() {
        assert_eq!(
            hidden("password1", "…word1 and a passport, pa…"),
            "…# and a passport, pa…"
        );
        assert_eq!(
            hidden("4821", "PIN 4821, order 948217"),
            "PIN #, order 948217"
        );
    }
}
