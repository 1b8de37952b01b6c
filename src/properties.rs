//! What must hold of our parsers for any input.
//!
//! `fuzz/` searches for exceptions, and the tests below try seeded ones.

use serde_json::json;
use url::Url;

use crate::agent::actions_in;
use crate::apps::batch::rows;
use crate::apps::export::Format;
use crate::browser::{Cookie, Input, Key};
use crate::storage::profile::formats::Document;
use crate::storage::profile::state::Change;
use crate::storage::recording::Recording;
use crate::types::action::Action;

/// A reply's actions are read back the same from the JSON that a recording keeps of them.
pub fn replies(bytes: &[u8]) {
    let Ok(actions) = actions_in(&String::from_utf8_lossy(bytes)) else {
        return;
    };
    for action in &actions {
        // It must not panic.
        action.describe(|mark| mark.to_string());
    }
    let written: Vec<_> = actions.iter().map(Action::to_json).collect();
    let read_back = actions_in(&json!({ "actions": written }).to_string());
    let rewritten = read_back.map(|actions| actions.iter().map(Action::to_json).collect());
    assert_eq!(rewritten, Ok(written));
}

/// A file that is written back holds the same cookies, and takes or refuses a change without
/// losing another.
pub fn cookies(bytes: &[u8]) {
    let site = Url::parse("https://example.com").ok();
    let read_back = |document: &Document| {
        let parsed = Document::parse(&document.render(), site.as_ref());
        parsed.map(|document| document.contents().state.cookies)
    };
    let Ok(mut document) = Document::parse(bytes, site.as_ref()) else {
        return;
    };
    let mut expected = document.contents().state.cookies;
    assert_eq!(read_back(&document).as_ref(), Ok(&expected));

    let added = Cookie {
        name: "added".into(),
        value: "1".into(),
        domain: "example.com".into(),
        path: "/".into(),
        ..Cookie::default()
    };
    if expected.contains_key(&added.key()) {
        return;
    }
    let taken = document.apply(&[&Change::Cookie {
        key: added.key(),
        old_value: None,
        new: Some(added.clone()),
    }]);
    if taken {
        expected.insert(added.key(), added);
        assert_eq!(read_back(&document), Ok(expected));
    }
}

/// A recording that is accepted can be saved, read again, and written for every framework.
pub fn recordings(bytes: &[u8]) {
    let Ok(recording) = Recording::parse(&String::from_utf8_lossy(bytes)) else {
        return;
    };
    let outline = |recording: &Recording| (recording.steps.len(), recording.variables.clone());
    let read_back = Recording::parse(&recording.to_text()).map_err(|why| why.to_string());
    assert_eq!(read_back.as_ref().map(outline), Ok(outline(&recording)));
    for format in [
        Format::Playwright,
        Format::PlaywrightPython,
        Format::Cypress,
        Format::Selenium,
    ] {
        let script = format.write(&recording);
        let is_clean = script.is_ok_and(|script| !script.contains(['\u{2028}', '\r', '\0']));
        assert!(is_clean, "{format:?}");
    }
}

/// A chord has keys, releases each that it presses, and is read back the same from their names.
pub fn chords(bytes: &[u8]) {
    let Ok(keys) = Key::chord(&String::from_utf8_lossy(bytes)) else {
        return;
    };
    assert!(!keys.is_empty());
    assert_eq!(Input::press(&keys).len(), 2 * keys.len());
    let names: Option<Vec<_>> = keys.iter().map(name_in_a_chord).collect();
    if let Some(names) = names {
        assert_eq!(Key::chord(&names.join("+")), Ok(keys));
    }
}

/// None for a key that would be taken for the separator, or trimmed away.
fn name_in_a_chord(key: &Key) -> Option<&str> {
    match key.key.as_str() {
        " " => Some("Space"),
        name if name == "+" || name.trim().is_empty() => None,
        name => Some(name),
    }
}

/// Rows keep their order, and there is always one.
pub fn batches(bytes: &[u8]) {
    let Ok(rows) = rows::parse(bytes) else {
        return;
    };
    assert!(!rows.is_empty());
    assert!(rows.is_sorted_by(|a, b| a.number < b.number));
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    const INPUTS_TRIED: usize = 2000;
    /// Texts that mean something to one of the parsers.
    const TOKENS: &[&str] = &[
        "\t", "\n", "\r", "\"", "'", ";", "=", "[", "]", "{", "}", "{{", "${", ",", "+", "\\", "0",
        "-1e999", "null", "é", "\\ud800",
    ];

    /// Replaces a few short ranges by a random byte, another part of the sample, or a token.
    fn mutate(sample: &[u8], random: &mut Rng) -> Vec<u8> {
        let mut bytes = sample.to_vec();
        for _ in 0..random.usize(0..4) {
            let start = random.usize(..=bytes.len());
            let end = bytes.len().min(start + random.usize(..6));
            let source = random.usize(..sample.len());
            let replacement = match random.u8(..4) {
                0 => vec![random.u8(..)],
                1 => sample[source..sample.len().min(source + random.usize(..30))].to_vec(),
                _ => TOKENS[random.usize(..TOKENS.len())].into(),
            };
            bytes.splice(start..end, replacement);
        }
        bytes
    }

    /// Tries each of the fuzzer's first inputs, as it is and mutated.
    fn holds(property: fn(&[u8]), folder: &str) {
        let files = std::fs::read_dir(format!("{}/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let mut samples: Vec<_> = files
            .map(|file| std::fs::read(file.unwrap().path()).unwrap())
            .collect();
        samples.sort();
        for seed in 0..INPUTS_TRIED {
            let sample = &samples[seed % samples.len()];
            let bytes = if seed < samples.len() {
                sample.clone()
            } else {
                mutate(sample, &mut Rng::with_seed(seed as u64))
            };
            let held = std::panic::catch_unwind(|| property(&bytes)).is_ok();
            assert!(held, "seed {seed}: {:?}", String::from_utf8_lossy(&bytes));
        }
    }

    #[test]
    fn replies() {
        holds(super::replies, "fuzz/seeds/replies");
    }

    #[test]
    fn cookies() {
        holds(super::cookies, "fuzz/seeds/cookies");
    }

    #[test]
    fn recordings() {
        holds(super::recordings, "fuzz/seeds/recordings");
    }

    #[test]
    fn chords() {
        holds(super::chords, "fuzz/seeds/chords");
    }

    #[test]
    fn batches() {
        holds(super::batches, "fuzz/seeds/batches");
    }
}
