//! The text that the run has had before it, against which an answer's quotes and figures are
//! checked.
//!
//! A quote may differ from its source in form, and never in its words or its numbers.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};

use unicode_normalization::UnicodeNormalization;

use super::computed::Computed;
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
    pub computed: Computed,
}

/// Stand before and after each number of a folded text, so that none is matched by a part of it.
const NUMBER_START: char = '\u{1}';
const NUMBER_END: char = '\u{2}';

/// Leaves out case, typographic variants, and the signs of our own Markdown.
fn plain_characters(text: &str) -> Vec<char> {
    let plain = |c| match c {
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => None,
        '\\' | '`' | '*' | '#' | '~' | '_' => None,
        '‘' | '’' | '‚' | '′' | '“' | '”' | '„' | '«' | '»' | '"' => Some('\''),
        '‐' | '‑' | '‒' | '–' | '—' | '−' => Some('-'),
        '|' | '^' => Some(' '),
        _ => Some(c),
    };
    // NFKC would make a space and an accent of this apostrophe.
    let characters = text.chars().map(|c| if c == '´' { '’' } else { c });
    characters
        .nfkc()
        .flat_map(char::to_lowercase)
        .filter_map(plain)
        .collect()
}

/// The text in the form in which quotes are compared: plain, without white space, and with its
/// numbers fenced.
fn fold(text: &str) -> String {
    let characters = plain_characters(text);
    let mut folded = String::new();
    for (at, &c) in characters.iter().enumerate() {
        // Beyond either end there is white space.
        let near = |offset| {
            at.checked_add_signed(offset)
                .and_then(|at| characters.get(at))
                .copied()
                .unwrap_or(' ')
        };
        let is_digit = |offset| near(offset).is_ascii_digit();
        let is_minus = |offset| {
            near(offset) == '-' && is_digit(offset + 1) && !near(offset - 1).is_alphanumeric()
        };
        let number_goes_on = |way| is_digit(way) || (".,".contains(near(way)) && is_digit(2 * way));

        // A hyphen after a letter may only be where a line broke.
        let is_line_break = c == '-' && near(-1).is_alphabetic() && !is_digit(1);
        if c.is_whitespace() || is_line_break {
            continue;
        }
        if is_minus(0) || (is_digit(0) && !number_goes_on(-1) && !is_minus(-1)) {
            folded.push(NUMBER_START);
        }
        folded.push(c);
        if is_digit(0) && !number_goes_on(1) {
            folded.push(NUMBER_END);
        }
    }
    folded
}

/// Markdown with each link as its words alone.
pub(super) fn without_links(text: &str) -> String {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((up_to_address, address_on)) = rest.split_once("](")
        && let Some((_, after)) = address_on.split_once(')')
    {
        let (before, words) = up_to_address
            .rsplit_once('[')
            .unwrap_or((up_to_address, ""));
        plain.extend([before, words]);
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
    pub(super) fn add(&mut self, url: &str, text: &str) -> bool {
        if !self
            .known
            .insert(self.hasher.hash_one((page_of(url), text)))
        {
            return false;
        }
        self.add_figures(text);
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
    pub(super) fn add_figures(&mut self, text: &str) {
        self.figures.extend(
            figures_in(text)
                .into_iter()
                .flat_map(|(_, values)| values)
                .map(f64::to_bits),
        );
    }

    /// False if it was known already.
    pub(super) fn add_pictured(&mut self, url: &str) -> bool {
        self.pictured.insert(page_of(url).into())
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

    /// Whether a figure was seen, or computed by code from what was.
    pub(super) fn supports(&self, value: f64) -> bool {
        self.has_figure(value) || self.computed.page_of(value).is_some()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_quote_may_differ_in_form_but_not_in_its_words_or_figures() {
        let mut sources = super::Sources::default();
        sources.add(
            "u",
            "Steel [kettle](http://a/b) | Price:\n24.50 EUR, 3 left. \
            It’s −5 °C, no, ﬁne and con-\ntained",
        );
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
