//! The text that the run has had in view, against which an answer's quotes are checked.

use std::collections::VecDeque;

use crate::action::Quote;
use crate::outcome::{Citation, Evidence};
use crate::page::View;

/// The oldest views are forgotten beyond this, and a quote from one of them is then not verified.
const MOST_BYTES: usize = 2 << 20;
const MOST_CITATIONS: usize = 50;

#[derive(Default)]
pub(super) struct Sources {
    /// Each view's address and folded text.
    views: VecDeque<(String, String)>,
    bytes: usize,
}

/// Leaves out what a listing and a model change: white space, case and the punctuation around words.
fn fold(text: &str) -> String {
    let characters: Vec<_> = text.chars().collect();
    let digit = |at: Option<usize>| at.and_then(|at| characters.get(at)).is_some_and(char::is_ascii_digit);
    let kept = characters.iter().enumerate().filter(|&(at, c)| match c {
        '.' | ',' | ':' => digit(at.checked_sub(1)) && digit(Some(at + 1)),
        '-' => digit(Some(at + 1)),
        _ => !c.is_whitespace() && !"\"'“”‘’`|;()[]·•…–—*!?".contains(*c),
    });
    let mut folded = String::new();
    for (at, c) in kept {
        // Two numbers stay two, and a number is never matched by a part of it.
        let edge = |inner: Option<usize>, outer: Option<usize>| {
            c.is_ascii_digit()
                && !digit(inner)
                && !(inner.and_then(|at| characters.get(at)).is_some_and(|c| ".,:".contains(*c)) && digit(outer))
        };
        folded.extend(edge(at.checked_sub(1), at.checked_sub(2)).then_some('<'));
        folded.extend(c.to_lowercase());
        folded.extend(edge(Some(at + 1), Some(at + 2)).then_some('>'));
    }
    folded
}

fn page_of(url: &str) -> &str {
    url.split('#').next().unwrap_or(url).trim_end_matches('/')
}

impl Sources {
    pub(super) fn saw(&mut self, view: &View) {
        let seen = (page_of(&view.url).to_owned(), fold(&view.words()));
        if self.views.contains(&seen) {
            return;
        }
        self.bytes += seen.0.len() + seen.1.len();
        self.views.push_back(seen);
        while self.bytes > MOST_BYTES
            && let Some((url, text)) = self.views.pop_front()
        {
            self.bytes -= url.len() + text.len();
        }
    }

    pub(super) fn verify(&self, quotes: Vec<Quote>) -> Vec<Citation> {
        let check = |Quote { url, quote }| {
            let wanted = fold(&quote);
            let verified = !wanted.is_empty() && self.views.iter().any(|(page, text)| page == page_of(&url) && text.contains(&wanted));
            Citation { url, quote, verified, evidence: if verified { Evidence::Text } else { Evidence::None } }
        };
        quotes.into_iter().take(MOST_CITATIONS).map(check).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::fold;

    #[test]
    fn a_quote_may_differ_in_form_but_not_in_its_figures() {
        let page = fold("Steel kettle | Price:\n24.50 EUR, 3 left. It’s −5 °C");
        for same in ["steel kettle - price: 24.50 EUR".replace(" -", ""), "It's −5 °C".into(), "24.50".into()] {
            assert!(page.contains(&fold(&same)), "{same}");
        }
        for other in ["4.50 EUR", "Price: 24", "2450", "24.50 USD", "It's 5 °C"] {
            assert!(!page.contains(&fold(other)), "{other}");
        }
    }
}
