//! The text that the run has had before it, against which an answer's quotes and figures are
//! checked.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};

use super::computed::Computed;
use super::quotes::{self, Passage, fold};
use crate::types::data::figures_in;
use crate::types::text::without_invisible;

/// The oldest texts are forgotten beyond this, and a quote from one of them is then not verified.
const MOST_BYTES: usize = 8 << 20;
const MOST_PASSAGES_COMPARED: usize = 8;

#[derive(Default)]
pub(super) struct Sources {
    texts: VecDeque<Source>,
    known: HashSet<u64>,
    hasher: RandomState,
    bytes: usize,
    /// The bits of every value that a figure in them may have.
    figures: HashSet<u64>,
    /// Addresses whose content a model was shown as pictures.
    pictured: BTreeSet<String>,
    pub computed: Computed,
}

struct Source {
    page: String,
    text: String,
    folded: String,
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
        let text = without_links(&without_invisible(text));
        self.bytes += text.len();
        self.texts.push_back(Source {
            page: page_of(url).into(),
            folded: fold(&text),
            text,
        });
        while self.bytes > MOST_BYTES
            && let Some(oldest) = self.texts.pop_front()
        {
            self.bytes -= oldest.text.len();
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
    pub(super) fn find_quote(&self, url: &str, quote: &str) -> Option<Passage> {
        let folded = fold(&without_links(quote));
        let wanted = folded.trim_matches(['\'', '.']);
        let may_have_it =
            |source: &&Source| source.page == page_of(url) && source.folded.contains(wanted);
        let passages = self
            .texts
            .iter()
            .filter(may_have_it)
            .filter_map(|source| quotes::find(&source.text, wanted));
        // The edge of the view may have cut a sentence that another look has whole.
        passages
            .take(MOST_PASSAGES_COMPARED)
            .max_by_key(|passage| passage.context.len())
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
            assert!(sources.find_quote("u/#top", same).is_some(), "{same}");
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
            assert!(sources.find_quote("u", other).is_none(), "{other}");
        }
        assert!(sources.find_quote("v", "24.50").is_none());
    }
}
