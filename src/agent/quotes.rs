//! Finding a quote in a text, with the sentence around it and a link that opens at it.
//!
//! A quote may differ from its source in form, and never in its words or its numbers. It is not found
//! as a part of a longer word or figure.

use std::ops::Range;

use lazy_regex::{regex, regex_is_match, regex_replace_all};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use unicode_normalization::UnicodeNormalization;

use crate::types::data::starts_with_scale;
use crate::types::text::one_line;

/// Stand before and after each number of a folded text, so that none is matched by a part of it.
const NUMBER_START: char = '\u{1}';
const NUMBER_END: char = '\u{2}';
/// How many bytes of a sentence are given on each side of a quote.
const LONGEST_CONTEXT: usize = 300;
/// A link names a longer quote by this many words at each end.
const WORDS_IN_LINK: usize = 5;

/// A quote as it stands in its source.
pub(super) struct Passage {
    /// The sentences that it is a part of.
    pub context: String,
    words: String,
}

/// A character of the folded text, and the bytes of the source that it comes from.
type Folded = (char, Range<usize>);

/// Leaves out case, typographic variants, and the signs of our own Markdown.
fn plain_characters(text: &str) -> Vec<Folded> {
    let plain = |c| match c {
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => None,
        '\\' | '`' | '*' | '#' | '~' | '_' => None,
        '‘' | '’' | '‚' | '′' | '“' | '”' | '„' | '«' | '»' | '"' => Some('\''),
        '‐' | '‑' | '‒' | '–' | '—' | '−' => Some('-'),
        '|' | '^' => Some(' '),
        _ => Some(c),
    };
    let mut characters = Vec::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let source = at..at + c.len_utf8();
        // Normalizing would make 102 of 10², and a space and an accent of this apostrophe.
        if matches!(c, '¹' | '²' | '³' | '⁰'..='⁹' | '¼'..='¾') {
            characters.push((' ', source.clone()));
        }
        let c = if c == '´' { '’' } else { c };
        let parts = c.nfkd().flat_map(char::to_lowercase).filter_map(plain);
        characters.extend(parts.map(|part| (part, source.clone())));
    }
    characters
}

fn folded_characters(text: &str) -> Vec<Folded> {
    let characters = plain_characters(text);
    let mut folded = Vec::new();
    for (at, (c, source)) in characters.iter().enumerate() {
        // Beyond either end there is white space.
        let near = |offset| {
            let character = at
                .checked_add_signed(offset)
                .and_then(|at| characters.get(at));
            character.map_or(' ', |(c, _)| *c)
        };
        let is_digit = |offset| near(offset).is_ascii_digit();
        let is_minus = |offset| {
            near(offset) == '-' && is_digit(offset + 1) && !near(offset - 1).is_alphanumeric()
        };
        let number_goes_on = |way| is_digit(way) || (".,".contains(near(way)) && is_digit(2 * way));

        // A hyphen after a letter may only be where a line broke.
        let is_line_break = *c == '-' && near(-1).is_alphabetic() && !is_digit(1);
        if c.is_whitespace() || is_line_break {
            continue;
        }
        if is_minus(0) || (is_digit(0) && !number_goes_on(-1) && !is_minus(-1)) {
            folded.push((NUMBER_START, source.clone()));
        }
        folded.push((*c, source.clone()));
        if is_digit(0) && !number_goes_on(1) {
            folded.push((NUMBER_END, source.clone()));
        }
    }
    folded
}

/// The text in the form in which quotes are compared: plain, without white space, and with its
/// numbers fenced.
pub(super) fn fold(text: &str) -> String {
    folded_characters(text)
        .into_iter()
        .map(|(c, _)| c)
        .collect()
}

/// The first place where the text has the folded quote whole.
pub(super) fn find(text: &str, wanted: &str) -> Option<Passage> {
    let folded = folded_characters(text);
    let wanted: Vec<_> = wanted.chars().collect();
    let last = wanted.len().checked_sub(1)?;
    let mut windows = folded.windows(wanted.len()).enumerate();
    windows.find_map(|(at, window)| {
        if !window.iter().map(|(c, _)| c).eq(&wanted) {
            return None;
        }
        let place = window[0].1.start..window[last].1.end;
        // `cafe` ends within the last letter of `café`.
        let next = folded.get(at + wanted.len());
        let ends_in_letter = next.is_some_and(|(c, source)| *c != '.' && source.start < place.end);
        let (before, words, after) = (
            &text[..place.start],
            &text[place.clone()],
            &text[place.end..],
        );
        let is_whole = !ends_in_letter && !runs_on(before, words) && !runs_on(words, after);
        is_whole.then(|| Passage {
            context: sentences_around(text, place),
            words: words.into(),
        })
    })
}

/// Whether one word or one figure reaches from the end of `left` into `right`.
fn runs_on(left: &str, right: &str) -> bool {
    let left = &left[left.floor_char_boundary(left.len().saturating_sub(16))..];
    let right = &right[..right.floor_char_boundary(40)];
    let seam = format!("{left}\0{right}");
    // Other scripts put no space between words, and a capital may begin the next inline element.
    let is_one_word = regex_is_match!(r"[\p{Latin}\p{Cyrillic}\p{Greek}]\x00\p{Ll}", &seam);
    let is_one_figure = regex_is_match!(
        r"(?x) \b\d{1,3} (?: \x00 [\ \u{a0}\u{202f}\u{2009}'’] | [\ \u{a0}\u{202f}\u{2009}'’] \x00 ) \d{3}\b
        | \d (?: \x00\^ | \^\x00 ) \d\d | \b10 \x00 [\^¹²³⁴-⁹] | \d \x00 [¼-¾] | \d \x00 [eE][+-]?\d
        | (?:^|[^\p{L}\d]) [-−–] (?: \x00 \p{Sc} | \p{Sc} \x00 ) \d
        | (?:^|[\s\p{Sc}]) \. \x00 \d",
        &seam
    );
    let ends_in_figure = left.ends_with(|c: char| c.is_ascii_digit());
    is_one_word || is_one_figure || (ends_in_figure && starts_with_scale(right, left))
}

fn sentences_around(text: &str, place: Range<usize>) -> String {
    // A line that goes on in lower case was only wrapped, as in a PDF.
    let sentence_end = regex!(r"([.!?]\s+|\n\s*)[^\p{Ll}\s]|([。！？])");
    let end_of =
        |found: lazy_regex::Captures<'_>| found.get(1).or(found.get(2)).map(|gap| gap.end());
    let from = text.floor_char_boundary(place.start.saturating_sub(LONGEST_CONTEXT));
    let to = text.floor_char_boundary(place.end + LONGEST_CONTEXT);
    let ends: Vec<_> = sentence_end
        .captures_iter(&text[from..to])
        .filter_map(end_of)
        .map(|end| from + end)
        .collect();
    let start = ends
        .iter()
        .rfind(|end| **end <= place.start)
        .copied()
        .unwrap_or(from);
    let end = ends
        .iter()
        .find(|end| **end >= place.end)
        .copied()
        .unwrap_or(to);
    let cut_before = if start == from && from > 0 { "…" } else { "" };
    let cut_after = if end == to && to < text.len() {
        "…"
    } else {
        ""
    };
    format!("{cut_before}{}{cut_after}", one_line(&text[start..end]))
}

impl Passage {
    /// The address with a text fragment. None for a file that was downloaded.
    pub(super) fn link(&self, url: &str) -> Option<String> {
        let url = url
            .split(":~:")
            .next()
            .filter(|url| url.starts_with("http"))?;
        let words = regex_replace_all!(r"~~|\*\*|[\^\\]", &self.words, "");
        // One term of a fragment matches within one block, such as a line or a cell.
        let blocks = regex!(r"\n[-# ]*| \| ").split(&words);
        let blocks: Vec<Vec<_>> = blocks
            .map(|block| block.split_whitespace().collect())
            .collect();
        let blocks: Vec<_> = blocks.iter().filter(|block| !block.is_empty()).collect();
        let term =
            |words: &[&str]| utf8_percent_encode(&words.join(" "), NON_ALPHANUMERIC).to_string();
        let (first, last) = (blocks.first()?, blocks.last()?);
        let terms = if blocks.len() == 1 && first.len() <= WORDS_IN_LINK * 2 {
            term(first)
        } else {
            let start = &first[..first.len().min(WORDS_IN_LINK)];
            let end = &last[last.len().saturating_sub(WORDS_IN_LINK)..];
            format!("{},{}", term(start), term(end))
        };
        let hash = if url.contains('#') { "" } else { "#" };
        Some(format!("{url}{hash}:~:text={terms}"))
    }
}

#[cfg(test)]
mod tests {
    use super::{find, fold};

    #[test]
    fn a_part_of_a_longer_word_or_figure_is_not_found() {
        for (text, part) in [
            ("1 240 000 people", "240 000 people"),
            ("1\u{202f}240\u{202f}000", "1 240"),
            ("CHF 1’240", "240"),
            ("Revenue was $3.2 billion", "Revenue was $3.2"),
            ("12k users", "12"),
            ("Only $19^99", "$19"),
            ("Only $19^99", "99"),
            ("Profit: -$45", "$45"),
            ("Fee $.50", "50"),
            ("10² cells", "102"),
            ("It is unsafe", "safe"),
            ("café", "cafe"),
        ] {
            assert!(find(text, &fold(part)).is_none(), "{part} in {text}");
            assert!(find(text, &fold(text)).is_some(), "{text}");
        }
        for (text, part) in [
            ("in 2024 150 came", "150 came"),
            ("5 km", "5"),
            ("12 | 345", "345"),
        ] {
            assert!(find(text, &fold(part)).is_some(), "{part} in {text}");
        }
    }

    #[test]
    fn a_passage_has_its_sentence_and_a_link() {
        let text = "Care\nWash it. The jug is not\ndishwasher-safe, sadly. Dry it.";
        let passage = find(text, &fold("Dishwasher-safe")).unwrap();
        assert_eq!(passage.context, "The jug is not dishwasher-safe, sadly.");
        assert_eq!(
            passage.link("http://a.test/jug").unwrap(),
            "http://a.test/jug#:~:text=dishwasher%2Dsafe"
        );
        let row = find("| Jug | 4.50 |", &fold("jug 4.50")).unwrap();
        assert_eq!(
            row.link("http://a.test/#/x").unwrap(),
            "http://a.test/#/x:~:text=Jug,4%2E50"
        );
        assert_eq!(row.link("prices.xlsx"), None);
    }
}
