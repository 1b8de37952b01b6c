//! What code has made of what it read: its figures and its words count as derived.
//!
//! Whatever stands in the code itself may be a literal that it merely returned, and never counts.

use std::collections::{HashMap, HashSet};

use crate::types::data::figures_in;
use crate::types::journal::Computation;
use crate::types::text::one_line;

/// Older outputs are forgotten, and a quote from one of them is then not verified.
const MOST_OUTPUTS: usize = 30;

#[derive(Default)]
pub(super) struct Computed {
    /// By the bits of each value: the page that its code ended on.
    figures: HashMap<u64, String>,
    outputs: Vec<Output>,
}

/// Both are in lower case, and on one line.
struct Output {
    text: String,
    code: String,
}

fn values_in(text: &str) -> impl Iterator<Item = u64> {
    let readings = figures_in(text).into_iter().flat_map(|(_, values)| values);
    readings.map(f64::to_bits)
}

fn comparable(text: &str) -> String {
    one_line(text).to_lowercase()
}

impl Computed {
    pub(super) fn add(&mut self, Computation { url, code, output }: &Computation) {
        // A comma in code parts two numbers, and one in its texts may not.
        let literals: HashSet<_> = values_in(code)
            .chain(values_in(&code.replace(',', " , ")))
            .collect();
        for value in values_in(output).filter(|value| !literals.contains(value)) {
            self.figures.insert(value, url.clone());
        }
        self.outputs.push(Output {
            text: comparable(output),
            code: comparable(code),
        });
        self.outputs
            .drain(..self.outputs.len().saturating_sub(MOST_OUTPUTS));
    }

    /// The page that the code which computed this figure ended on.
    pub(super) fn page_of(&self, value: f64) -> Option<&str> {
        self.figures.get(&value.abs().to_bits()).map(String::as_str)
    }

    /// Whether code has put out these words, of which some are not its own.
    pub(super) fn has_quote(&self, quote: &str) -> bool {
        let quote = comparable(quote);
        let words: Vec<_> = quote.split(|c: char| !c.is_alphanumeric()).collect();
        self.outputs.iter().any(|Output { text, code }| {
            text.contains(&quote) && words.iter().any(|word| !code.contains(word))
        })
    }
}
