//! The values that a task names, and finding a value in other texts.

use std::ops::Range;

use lazy_regex::regex;
use percent_encoding::percent_decode_str;

/// Words that stand between a value and the word that says what it is.
const FILLERS: &str =
    "a an and as at by called for from in into it its named number of on the then titled to with";

/// What the text has between quotation marks.
pub(crate) fn quoted_in(text: &str) -> impl Iterator<Item = &str> {
    let quoted = regex!(
        r#"(?:^|\W)(?:"([^"\n]+)"|'([^'\n]+)'\B|“([^”\n]+)”|‘([^’\n]+)’|„([^“\n]+)“|`([^`\n]+)`)"#
    );
    quoted
        .captures_iter(text)
        .filter_map(|found| found.iter().skip(1).flatten().next())
        .map(|inside| inside.as_str())
}

/// What a task surely gives as a value: each text in quotes, and each word that no sentence would
/// have, such as `23`, `v1.1` or `notes.md`. The longest come first.
pub(crate) fn marked_in(task: &str) -> Vec<&str> {
    let mut values: Vec<_> = quoted_in(task).collect();
    let is_quoted = |word: &str| quoted_in(task).any(|quoted| find_words(quoted, word).is_some());
    let words = regex!(r"\w+(?:[.:@/-]\w+)*")
        .find_iter(task)
        .map(|word| word.as_str());
    let is_value = |word: &&str| word.contains(|c: char| c.is_ascii_digit() || ".:@_".contains(c));
    values.extend(words.filter(is_value).filter(|word| !is_quoted(word)));
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    values.dedup();
    values
}

/// The word before a value in the task, which mostly says what it is, as `issue` does of `23`.
pub(crate) fn noun_of(task: &str, value: &str) -> Option<String> {
    let before = task[..find_words(task, value)?.start].to_lowercase();
    // The words of an earlier value say nothing of this one.
    let earlier = quoted_in(&before)
        .last()
        .and_then(|quoted| before.rfind(quoted).map(|at| at + quoted.len()));
    let before = &before[earlier.unwrap_or(0)..];
    let words = before.rsplit(|c: char| !c.is_alphabetic());
    let mut nouns =
        words.filter(|word| word.len() > 1 && !FILLERS.split(' ').any(|filler| filler == *word));
    nouns.next().map(String::from)
}

/// An address or a part of one, whichever way its site spells a space.
pub(crate) fn address_words(address: &str) -> String {
    let decoded = percent_decode_str(address).decode_utf8_lossy();
    decoded.to_lowercase().replace(['_', '+', '-'], " ")
}

/// The first place where `words` stand whole: not within a longer word or figure, nor in a `{{name}}`.
pub(crate) fn find_words(text: &str, words: &str) -> Option<Range<usize>> {
    let joins = |c: char| c.is_alphanumeric() || "{}_".contains(c);
    let mut places = text
        .match_indices(words)
        .map(|(at, _)| at..at + words.len());
    places.find(|place| {
        let (before, after) = (&text[..place.start], &text[place.end..]);
        let goes_on =
            words.ends_with(|c: char| c.is_ascii_digit()) && regex!(r"^[.,]\d").is_match(after);
        let began =
            words.starts_with(|c: char| c.is_ascii_digit()) && regex!(r"\d[.,]$").is_match(before);
        !words.is_empty()
            && !before.ends_with(joins)
            && !after.starts_with(joins)
            && !goes_on
            && !began
    })
}

/// With `replacement` in each such place.
pub(crate) fn replace_words(text: &str, words: &str, replacement: &str) -> String {
    let mut replaced = String::new();
    let mut rest = text;
    while let Some(place) = find_words(rest, words) {
        replaced.extend([&rest[..place.start], replacement]);
        rest = &rest[place.end..];
    }
    replaced + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_marks_values_by_quotes_and_by_their_form() {
        let task =
            "Don't close issue 23 of ada's shop; add 'Release notes 3' to the file notes.md.";
        assert_eq!(marked_in(task), ["Release notes 3", "notes.md", "23"]);
        assert_eq!(noun_of(task, "23").as_deref(), Some("issue"));
        assert_eq!(
            replace_words("23, 123, 2.23, #23", "23", "N"),
            "N, 123, 2.23, #N"
        );
    }
}
