//! The text that the run has had before it, against which an answer's quotes and figures are checked.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};

use unicode_normalization::UnicodeNormalization;

use crate::types::data::figures_in;

/// The oldest texts are forgotten beyond this, and a quote from one of them is then not verified.
const MOST_BYTES: usize = 8 << 20;

#[derive(Default)]
pub(super) struct Sources {
    /// Each text's address, and its folded form.
    texts: VecDeque<(String, String)>,
    known: HashSet<u64>,
    hasher: RandomState,
    bytes: usize,
    /// The bits of every value that a figure in them may have.
    figures: HashSet<u64>,
    /// Addresses whose content a model was shown as pictures.
    pictured: BTreeSet<String>,
}

/// Leaves out white space, case, typographic variants, and the signs of our own Markdown.
fn fold(text: &str) -> String {
    let plain = text
        .chars()
        .map(|c| if c == '´' { '’' } else { c })
        .nfkc()
        .flat_map(char::to_lowercase)
        .filter_map(|c| match c {
            '\u{ad}'
            | '\u{200b}'..='\u{200f}'
            | '\u{2060}'
            | '\u{feff}'
            | '\\'
            | '`'
            | '*'
            | '#' => None,
            '‘' | '’' | '‚' | '′' | '“' | '”' | '„' | '«' | '»' | '"' => Some('\''),
            '‐' | '‑' | '‒' | '–' | '—' | '−' => Some('-'),
            '|' => Some(' '),
            _ => Some(c),
        });
    let characters: Vec<_> = plain.collect();
    let is = |at: Option<usize>, test: fn(&char) -> bool| {
        at.and_then(|at| characters.get(at)).is_some_and(test)
    };
    let digit = |at| is(at, char::is_ascii_digit);
    let mut folded = String::new();
    for (at, c) in characters.iter().enumerate() {
        let before = at.checked_sub(1);
        let after = Some(at + 1);
        // A hyphen after a letter may only be where a line broke.
        if c.is_whitespace() || (*c == '-' && is(before, |c| c.is_alphabetic()) && !digit(after)) {
            continue;
        }
        // Two numbers stay two, and a number is never matched by a part of it, or without its sign.
        let edge = |inner, outer| {
            c.is_ascii_digit()
                && !digit(inner)
                && !(is(inner, |c| ".,".contains(*c)) && digit(outer))
        };
        let sign = |at: Option<usize>| {
            is(at, |c| *c == '-')
                && digit(at.map(|at| at + 1))
                && !is(at.and_then(|at| at.checked_sub(1)), |c| c.is_alphanumeric())
        };
        folded.extend(
            (sign(Some(at)) || (edge(before, at.checked_sub(2)) && !sign(before)))
                .then_some('\u{1}'),
        );
        folded.push(*c);
        folded.extend(edge(after, Some(at + 2)).then_some('\u{2}'));
    }
    folded
}

/// Markdown with each link as its words alone.
fn without_links(text: &str) -> String {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, (_, after))) = rest
        .split_once("](")
        .and_then(|(before, link)| Some((before, link.split_once(')')?)))
    {
        plain.extend(<[&str; 2]>::from(
            before.rsplit_once('[').unwrap_or((before, "")),
        ));
        rest = after;
    }
    plain + rest
}

fn page_of(url: &str) -> &str {
    url.split('#')
        .next()
        .unwrap_or(url)
        .trim()
        .trim_end_matches('/')
}

impl Sources {
    /// False if this text was known at this address already.
    pub(super) fn saw(&mut self, url: &str, text: &str) -> bool {
        if !self
            .known
            .insert(self.hasher.hash_one((page_of(url), text)))
        {
            return false;
        }
        self.know_figures(text);
        let folded = fold(&without_links(text));
        self.bytes += folded.len();
        self.texts.push_back((page_of(url).into(), folded));
        while self.bytes > MOST_BYTES
            && let Some((_, text)) = self.texts.pop_front()
        {
            self.bytes -= text.len();
            self.known.clear();
        }
        true
    }

    /// For text that supports a figure but no quote, such as the task.
    pub(super) fn know_figures(&mut self, text: &str) {
        self.figures.extend(
            figures_in(text)
                .into_iter()
                .flat_map(|(_, values)| values)
                .map(f64::to_bits),
        );
    }

    pub(super) fn saw_pictures_of(&mut self, url: &str) {
        self.pictured.insert(page_of(url).into());
    }

    pub(super) fn is_pictured(&self, url: &str) -> bool {
        self.pictured.contains(page_of(url))
    }

    /// The marks that a writer puts around a quote are not part of it.
    pub(super) fn has_quote(&self, url: &str, quote: &str) -> bool {
        let folded = fold(&without_links(quote));
        let wanted = folded.trim_matches(['\'', '.']);
        !wanted.is_empty()
            && self
                .texts
                .iter()
                .any(|(page, text)| page == page_of(url) && text.contains(wanted))
    }

    pub(super) fn has_figure(&self, value: f64) -> bool {
        self.figures.contains(&value.abs().to_bits())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_quote_may_differ_in_form_but_not_in_its_words_or_figures() {
        let mut sources = super::Sources::default();
        sources.saw("u", "Steel [kettle](http://a/b) | Price:\n24.50 EUR, 3 left. It’s −5 °C, no, ﬁne and con-\ntained");
        for same in [
            "steel kettle price: 24.50 EUR",
            "“It's -5 °C…”",
            "24.50",
            "fine and contained.",
        ] {
            assert!(sources.has_quote("u/#top", same), "{same}");
        }
        for other in [
            "4.50 EUR",
            "Price: 24",
            "2450",
            "24.50 USD",
            "It's 5 °C",
            "5 °C",
            "no fine",
            "...",
        ] {
            assert!(!sources.has_quote("u", other), "{other}");
        }
        assert!(!sources.has_quote("v", "24.50"));
    }
}
