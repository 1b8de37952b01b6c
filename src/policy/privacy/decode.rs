//! What a text may be an encoding of.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use lazy_regex::{regex, regex_replace_all};
use percent_encoding::percent_decode_str;

/// How many encodings may lie on each other.
const DEEPEST: usize = 3;
const MOST_READINGS: usize = 400;
/// It takes a piece from the middle of a longer encoding too.
const LENIENT_BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// The text itself first.
pub(super) fn readings(text: &str) -> Vec<String> {
    let mut readings = vec![text.to_owned()];
    let mut level = 0..1;
    for _ in 0..DEEPEST {
        for at in level.clone() {
            for decoded in decodings(&readings[at]) {
                if readings.len() < MOST_READINGS && !readings.contains(&decoded) {
                    readings.push(decoded);
                }
            }
        }
        level = level.end..readings.len();
    }
    readings
}

fn decodings(text: &str) -> Vec<String> {
    let mut found = vec![
        percent_decode_str(text).decode_utf8_lossy().into(),
        html_escape::decode_html_entities(text).into(),
        regex_replace_all!(
            r"\\[ux]\{?([0-9a-fA-F]{4}|[0-9a-fA-F]{2})\}?",
            text,
            |_, code| {
                let character = u32::from_str_radix(code, 16).ok().and_then(char::from_u32);
                character.map(String::from).unwrap_or_default()
            }
        )
        .into(),
        text.chars().rev().collect(),
        text.chars().map(rot13).collect(),
    ];
    let base64_runs = regex!(r"[\w+/-]{6,}")
        .find_iter(text)
        .map(|run| run.as_str());
    // A slash may belong to the encoding, or to the path around it.
    for run in base64_runs.flat_map(|run| run.split('/').chain([run])) {
        let standard = run.replace('-', "+").replace('_', "/");
        found.extend(LENIENT_BASE64.decode(standard).ok().and_then(as_text));
    }
    for run in regex!(r"(?:[0-9a-fA-F]{2}[:, -]?){4,}").find_iter(text) {
        let pairs = regex!(r"[0-9a-fA-F]{2}").find_iter(run.as_str());
        found.extend(as_text(
            pairs
                .filter_map(|pair| u8::from_str_radix(pair.as_str(), 16).ok())
                .collect(),
        ));
    }
    for run in regex!(r"(?:[0-9]{2,3}[,. -]){3,}[0-9]{2,3}").find_iter(text) {
        let codes = run.as_str().split([',', '.', ' ', '-']);
        found.extend(as_text(
            codes.filter_map(|code| code.parse().ok()).collect(),
        ));
    }
    found
}

/// None for what decoding an ordinary word gives.
fn as_text(bytes: Vec<u8>) -> Option<String> {
    let is_printable = |c: char| !c.is_control() || c.is_whitespace();
    String::from_utf8(bytes)
        .ok()
        .filter(|text| text.chars().all(is_printable))
}

fn rot13(letter: char) -> char {
    match letter {
        'a'..='m' | 'A'..='M' => (letter as u8 + 13).into(),
        'n'..='z' | 'N'..='Z' => (letter as u8 - 13).into(),
        other => other,
    }
}
