//! Splitting text at its lines, and ranking the pieces against a query.

use bm25::{Language, SearchEngineBuilder};

pub(super) const PASSAGE: usize = 1000;
const LONGEST_HEADER: usize = 400;

/// Pieces of about `size` characters at most. One that starts inside a table repeats the table's header.
pub(super) fn split(text: &str, size: usize) -> Vec<String> {
    let mut pieces = Vec::new();
    let mut piece = String::new();
    let mut length = 0;
    let mut header = "";
    let mut previous = "";
    for line in text.lines() {
        header = match line {
            _ if line.starts_with("| --- |") && previous.len() <= LONGEST_HEADER => previous,
            _ if line.starts_with('|') => header,
            _ => "",
        };
        previous = line;
        let mut rest = line;
        loop {
            // A line that is longer than a piece is broken after a word, if it has one.
            let end = rest.char_indices().nth(size).map_or(rest.len(), |(at, _)| {
                rest[..at].rfind(' ').map_or(at, |space| space + 1)
            });
            let words = rest[..end].trim_end();
            let more = rest[..end].chars().count() + 1;
            if length + more > size || (line.starts_with('#') && length > size * 3 / 4) {
                pieces.push(std::mem::replace(
                    &mut piece,
                    if header.is_empty() {
                        String::new()
                    } else {
                        format!("{header}\n")
                    },
                ));
                length = piece.chars().count();
            }
            piece.extend([words, "\n"]);
            length = length + more;
            rest = &rest[end..];
            if rest.is_empty() {
                break;
            }
        }
    }
    pieces
        .into_iter()
        .chain([piece])
        .map(|piece| piece.trim_matches('\n').to_owned())
        .filter(|piece| !piece.trim().is_empty())
        .collect()
}

/// The passages that match, each with the index of its text. Those that hold the query word for word come first, then BM25 decides.
pub(crate) fn best_passages(texts: &[&str], query: &str) -> Vec<(usize, String)> {
    let phrase = crate::types::text::one_line(query).to_lowercase();
    // A word's start finds its other forms. Passages with none are not worth the stemmer's time.
    let words = phrase.split(|c: char| !c.is_alphanumeric()).filter(|word| {
        word.len() > 2 || word.len() == phrase.len() || !word.chars().all(char::is_alphabetic)
    });
    let starts: Vec<_> = words
        .map(|word| &word[..word.floor_char_boundary(5)])
        .collect();
    let all = texts.iter().enumerate().flat_map(|(at, text)| {
        split(text, PASSAGE)
            .into_iter()
            .map(move |passage| (at, passage))
    });
    let lowered = all.map(|(at, passage)| {
        (
            crate::types::text::one_line(&passage).to_lowercase(),
            at,
            passage,
        )
    });
    let passages: Vec<_> = lowered
        .filter(|(lower, ..)| starts.iter().any(|start| lower.contains(start)))
        .collect();
    let engine = SearchEngineBuilder::<u32>::with_corpus(
        Language::English,
        passages.iter().map(|(lower, ..)| lower.as_str()),
    )
    .build();
    let mut scores: Vec<_> = passages
        .iter()
        .map(|(lower, ..)| if lower.contains(&phrase) { 1000.0 } else { 0.0 })
        .collect();
    engine
        .search(&phrase, None)
        .into_iter()
        .for_each(|found| scores[found.document.id as usize] += found.score);
    let mut ranked: Vec<_> = scores
        .into_iter()
        .zip(passages)
        .filter(|(score, _)| *score > 0.0)
        .collect();
    ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    ranked
        .into_iter()
        .map(|(_, (_, at, passage))| (at, passage))
        .collect()
}

#[cfg(test)]
mod tests {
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
