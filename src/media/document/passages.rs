//! Splitting text at its lines, and ranking the pieces against a query.

use bm25::{DefaultTokenizer, Language, SearchEngineBuilder, Tokenizer};
use tokio_util::sync::CancellationToken;

use crate::types::text::one_line;

/// The characters in a passage, the piece of text that a search ranks.
pub(super) const PASSAGE: usize = 1000;
const LONGEST_TABLE_HEADER: usize = 400;
/// So many bytes at a word's start find its other forms.
const PREFIX_BYTES: usize = 5;
/// It outweighs any BM25 score.
const EXACT_MATCH_SCORE: f32 = 1000.0;

/// Pieces of about `size` characters at most, from Markdown.
///
/// One that starts inside a table repeats the table's header.
pub(super) fn split(text: &str, size: usize) -> Vec<String> {
    let mut pieces = Vec::new();
    let mut piece = String::new();
    let mut length = 0;
    let mut table_header = "";
    let mut previous_line = "";
    for line in text.lines() {
        if line.starts_with("| --- |") && previous_line.len() <= LONGEST_TABLE_HEADER {
            table_header = previous_line;
        } else if !line.starts_with('|') {
            table_header = "";
        }
        previous_line = line;
        let is_heading = line.starts_with('#');
        for part in wrap(line, size) {
            let part_length = part.chars().count() + 1;
            let mostly_full = length > size * 3 / 4;
            if length + part_length > size || (is_heading && mostly_full) {
                pieces.push(std::mem::take(&mut piece));
                if !table_header.is_empty() {
                    piece = format!("{table_header}\n");
                }
                length = piece.chars().count();
            }
            piece.push_str(part.trim_end());
            piece.push('\n');
            length += part_length;
        }
    }
    pieces.push(piece);
    pieces
        .iter()
        .filter(|piece| !piece.trim().is_empty())
        .map(|piece| piece.trim_matches('\n').to_owned())
        .collect()
}

/// The line in parts of at most `size` characters, each broken after a word if it has one.
fn wrap(line: &str, size: usize) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut rest = line;
    while let Some((limit, _)) = rest.char_indices().nth(size) {
        let end = rest[..limit].rfind(' ').map_or(limit, |space| space + 1);
        parts.push(&rest[..end]);
        rest = &rest[end..];
    }
    parts.push(rest);
    parts
}

struct Candidate {
    text_index: usize,
    passage: String,
    /// In lower case, on one line.
    normalized: String,
    score: f32,
}

/// The passages that match, each with the index of its text.
///
/// Those that hold the query word for word come first, then BM25 decides.
pub(crate) fn best_passages(texts: &[&str], query: &str) -> Vec<(usize, String)> {
    best_passages_until(texts, query, &CancellationToken::new())
}

/// The engine has no way to be stopped, but is soon through texts that have no words.
struct Cancellable<'a> {
    tokenizer: DefaultTokenizer,
    cancel: &'a CancellationToken,
}

impl Tokenizer for Cancellable<'_> {
    fn tokenize(&self, text: &str) -> Vec<String> {
        if self.cancel.is_cancelled() {
            return Vec::new();
        }
        self.tokenizer.tokenize(text)
    }
}

/// Once it is cancelled it returns soon, with a result that is of no use.
pub(super) fn best_passages_until(
    texts: &[&str],
    query: &str,
    cancel: &CancellationToken,
) -> Vec<(usize, String)> {
    let query = normalize(query);
    let mut candidates = candidates(texts, &query, cancel);
    let corpus = candidates.iter().map(|found| found.normalized.as_str());
    let tokenizer = Cancellable {
        tokenizer: DefaultTokenizer::new(Language::English),
        cancel,
    };
    let engine =
        SearchEngineBuilder::<u32, u32, _>::with_tokenizer_and_corpus(tokenizer, corpus).build();
    for hit in engine.search(&query, None) {
        candidates[hit.document.id as usize].score += hit.score;
    }
    candidates.retain(|candidate| candidate.score > 0.0);
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    candidates
        .into_iter()
        .map(|candidate| (candidate.text_index, candidate.passage))
        .collect()
}

/// The passages with the start of one of the query's words. No other is worth the stemmer's time.
fn candidates(texts: &[&str], query: &str, cancel: &CancellationToken) -> Vec<Candidate> {
    let prefixes = word_prefixes(query);
    let mut candidates = Vec::new();
    for (text_index, text) in texts.iter().enumerate() {
        for passage in split(text, PASSAGE) {
            if cancel.is_cancelled() {
                return Vec::new();
            }
            let normalized = normalize(&passage);
            if !prefixes.iter().any(|prefix| normalized.contains(prefix)) {
                continue;
            }
            let is_exact = normalized.contains(query);
            candidates.push(Candidate {
                text_index,
                passage,
                normalized,
                score: if is_exact { EXACT_MATCH_SCORE } else { 0.0 },
            });
        }
    }
    candidates
}

/// A word of one or two letters is left out, unless it is the whole query.
fn word_prefixes(query: &str) -> Vec<&str> {
    let is_short = |word: &str| word.len() <= 2 && word.chars().all(char::is_alphabetic);
    query
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !is_short(word) || word.len() == query.len())
        .map(|word| &word[..word.floor_char_boundary(PREFIX_BYTES)])
        .collect()
}

fn normalize(text: &str) -> String {
    one_line(text).to_lowercase()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cancelled_search_ranks_nothing() {
        let cancel = super::CancellationToken::new();
        let search = || super::best_passages_until(&["a steel kettle"], "kettle", &cancel);
        assert_eq!(search().len(), 1);
        cancel.cancel();
        assert!(search().is_empty());
    }

    #[test]
    fn pieces_are_bounded_and_lose_nothing() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..200 {
            let text: String = (0..random.usize(..3000))
                .map(|_| ["é", "語語語語語語語語", " ", "word", "\n", "# "][random.usize(..6)])
                .collect();
            let pieces = super::split(&text, 20);
            assert!(pieces.iter().all(|piece| piece.chars().count() <= 20));
            assert_eq!(
                pieces.concat().replace([' ', '\n'], ""),
                text.replace([' ', '\n'], "")
            );
        }
    }
}
