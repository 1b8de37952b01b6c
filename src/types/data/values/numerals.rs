//! Runs of digits with the marks between them, and the values that one may have.

use std::ops::Range;

/// Marks that only ever group digits.
const GROUP_SEPARATORS: &[char] = &[' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
const DECIMAL_MARKS: [char; 2] = ['.', ','];

/// What an ordinary space before three digits does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Space {
    /// As in a cell that holds one number.
    GroupsDigits,
    /// As in running text.
    SeparatesNumbers,
}

/// Where the numerals are: runs of digits, with the marks between them.
pub(super) fn numerals(text: &str, space: Space) -> Vec<Range<usize>> {
    let mut numerals: Vec<Range<usize>> = Vec::new();
    let mut position = 0;
    while let Some(digits) = next_digits(text, position) {
        position = digits.end;
        match numerals.last_mut() {
            Some(last) if joins(&text[last.end..digits.start], digits.len(), space) => {
                last.end = digits.end;
            }
            _ => numerals.push(digits),
        }
    }
    numerals
}

fn next_digits(text: &str, from: usize) -> Option<Range<usize>> {
    let start = from + text[from..].find(|c: char| c.is_ascii_digit())?;
    let length = text[start..].bytes().take_while(u8::is_ascii_digit).count();
    Some(start..start + length)
}

/// Whether so many digits after this gap belong to the numeral before it.
fn joins(gap: &str, digits: usize, space: Space) -> bool {
    match gap {
        "." | "," => true,
        " " if space == Space::SeparatesNumbers => false,
        _ => digits == 3 && gap.strip_prefix(GROUP_SEPARATORS) == Some(""),
    }
}

/// The numeral with a point for its decimal mark, and no other mark. None if `decimal` cannot be
/// its decimal mark.
pub(super) fn normalize(numeral: &str, decimal: char) -> Option<String> {
    let (whole, fraction) = numeral.split_once(decimal).unwrap_or((numeral, ""));
    let groups: Vec<_> = whole.split(|c: char| !c.is_ascii_digit()).collect();
    if !is_well_grouped(&groups) || !fraction.chars().all(|c| c.is_ascii_digit()) {
        return None;
    }
    let whole = groups.concat();
    if fraction.is_empty() {
        Some(whole)
    } else {
        Some(format!("{whole}.{fraction}"))
    }
}

fn is_well_grouped(groups: &[&str]) -> bool {
    let [first, middle @ .., last] = groups else {
        return true;
    };
    let middle_has = |digits| middle.iter().all(|group| group.len() == digits);
    // In India, all groups but the last have two digits.
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && (middle_has(3) || middle_has(2))
        && last.len() == 3
}

/// Each figure in the text, with the values that it may have.
pub(crate) fn figures_in(text: &str) -> Vec<(Range<usize>, Vec<f64>)> {
    let mut figures = Vec::new();
    for range in numerals(text, Space::SeparatesNumbers) {
        let numeral = &text[range.clone()];
        let values = possible_values(numeral);
        if !values.is_empty() {
            figures.push((range, values));
            continue;
        }
        // A version or a date is a row of figures.
        let mut start = range.start;
        for part in numeral.split(DECIMAL_MARKS) {
            let end = start + part.len();
            figures.push((start..end, possible_values(part)));
            start = end + 1;
        }
    }
    figures
}

fn possible_values(numeral: &str) -> Vec<f64> {
    DECIMAL_MARKS
        .iter()
        .filter_map(|mark| normalize(numeral, *mark)?.parse().ok())
        .collect()
}
