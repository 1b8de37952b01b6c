//! Whether a field holds what was typed, once its mask has had its way.
//!
//! A mask may add punctuation, a country code, a unit or decimals. It may not make another number.

/// In characters.
const LONGEST_ADDITION: usize = 3;

pub(super) fn holds(value: &str, text: &str) -> bool {
    if let (Some(has), Some(wanted)) = (Amount::read(value), Amount::read(text))
        && (has.is_written_as_one || wanted.is_written_as_one)
    {
        return has.equals(&wanted);
    }
    let has = essence(value);
    let wanted = essence(text);
    if has == wanted || wanted.is_empty() {
        return has == wanted;
    }
    let has_digits = |addition: &str| addition.contains(|c: char| c.is_ascii_digit());
    let is_country_code = value.trim_start().starts_with(['+', '(']);
    let before = has
        .strip_suffix(&wanted)
        .filter(|code| is_country_code || !has_digits(code));
    let after = has.strip_prefix(&wanted).filter(|unit| !has_digits(unit));
    let looks_masked = value.chars().any(|c| !c.is_alphanumeric());
    looks_masked
        && before
            .or(after)
            .is_some_and(|addition| addition.len() <= LONGEST_ADDITION)
}

fn essence(text: &str) -> String {
    text.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// A text that is one number, with any currency or unit around it.
struct Amount {
    negative: bool,
    /// Without leading zeros.
    whole: String,
    /// Without trailing zeros.
    fraction: String,
    /// It has a sign or a decimal mark, so it is no code or telephone number.
    is_written_as_one: bool,
}

impl Amount {
    fn read(text: &str) -> Option<Self> {
        let start = text.find(|c: char| c.is_ascii_digit())?;
        let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
        let figure = &text[start..end];
        let is_part = |c: char| c.is_ascii_digit() || c.is_whitespace() || ".,'".contains(c);
        if !figure.chars().all(is_part) {
            return None;
        }
        // A mark is the decimal one if it stands once, and last. Three digits after it are
        // thousands, unless there are none before it.
        let decimal = figure.rfind(['.', ',']).filter(|at| {
            let is_only = figure.matches(&figure[*at..=*at]).count() == 1;
            is_only && (figure.len() - at != 4 || &figure[..*at] == "0")
        });
        let (whole, fraction) = figure.split_at(decimal.unwrap_or(figure.len()));
        let digits = |part: &str| part.replace(|c: char| !c.is_ascii_digit(), "");
        let before = &text[..start];
        let negative = before.contains(['-', '−']) && !before.contains(char::is_alphabetic);
        let (whole, fraction) = if before.trim() == "." {
            ("", figure)
        } else {
            (whole, fraction)
        };
        Some(Self {
            negative,
            whole: digits(whole).trim_start_matches('0').into(),
            fraction: digits(fraction).trim_end_matches('0').into(),
            is_written_as_one: negative || !fraction.is_empty(),
        })
    }

    fn equals(&self, other: &Self) -> bool {
        self.negative == other.negative
            && self.whole == other.whole
            && self.fraction == other.fraction
    }
}

#[cfg(test)]
mod tests {
    use super::holds;

    #[test]
    fn a_masks_additions_are_no_mismatch() {
        for (value, text) in [
            ("+1 (555) 010-9999", "5550109999"),
            ("555.010.9999", "5550109999"),
            ("$1,200.00", "1200"),
            ("1.200,50 €", "1200.5"),
            ("12.05.2024", "12052024"),
            ("25 kg", "25"),
            ("0.50", ".5"),
            ("AB-123", "ab123"),
            ("OSLO", "Oslo"),
            ("(___)", ""),
        ] {
            assert!(holds(value, text), "{value} for {text}");
        }
    }

    #[test]
    fn lost_characters_and_another_number_are() {
        for (value, text) in [
            ("555010999", "5550109999"),
            ("OsloLima", "Lima"),
            ("12", "2"),
            ("Oslo", ""),
            ("2.50", "250"),
            ("250.00", "25"),
            ("$2,500", "25"),
            ("$1,025", "025"),
            ("1250", "12.50"),
            ("5", "-5"),
        ] {
            assert!(!holds(value, text), "{value} for {text}");
        }
    }
}
