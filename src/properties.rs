//! What must hold of our parsers for any input. `fuzz/` searches for exceptions, and the tests below try seeded ones.

use crate::apps::export::Format;
use crate::browser::{Input, Key};
use crate::storage::recording::Recording;

/// A reply's actions are read back the same from the JSON that a recording keeps of them.
pub fn replies(bytes: &[u8]) {
    let Ok(actions) = crate::agent::actions_in(&String::from_utf8_lossy(bytes)) else {
        return;
    };
    let written: Vec<_> = actions
        .iter()
        .map(|action| (action.describe(|mark| mark.to_string()), action.to_json()).1)
        .collect();
    let again = crate::agent::actions_in(&serde_json::json!({ "actions": written }).to_string());
    assert_eq!(
        again.map(|again| again.iter().map(|action| action.to_json()).collect()),
        Ok(written)
    );
}

/// A file that is written back holds the same cookies, and takes or refuses a change without losing another.
pub fn cookies(bytes: &[u8]) {
    crate::storage::profile::formats::check_writing_back(bytes);
}

/// A recording that is accepted can be saved, read again, and written for every framework.
pub fn recordings(bytes: &[u8]) {
    let Ok(recording) = Recording::parse(&String::from_utf8_lossy(bytes)) else {
        return;
    };
    let steps = |recording: &Recording| (recording.steps.len(), recording.variables.clone());
    assert_eq!(
        Recording::parse(&recording.to_text()).map(|again| steps(&again)),
        Ok(steps(&recording))
    );
    for format in [
        Format::Playwright,
        Format::PlaywrightPython,
        Format::Cypress,
        Format::Selenium,
    ] {
        assert!(
            format
                .write(&recording)
                .is_ok_and(|script| !script.contains(['\u{2028}', '\r', '\0'])),
            "{format:?}"
        );
    }
}

/// A chord has keys, releases each that it presses, and is read back the same from its keys' names.
pub fn chords(bytes: &[u8]) {
    let Ok(keys) = Key::chord(&String::from_utf8_lossy(bytes)) else {
        return;
    };
    assert!(!keys.is_empty() && Input::press(&keys).len() == 2 * keys.len());
    if keys
        .iter()
        .all(|key| key.key != "+" && (key.key == " " || !key.key.trim().is_empty()))
    {
        let names: Vec<_> = keys
            .iter()
            .map(|key| if key.key == " " { "Space" } else { &key.key })
            .collect();
        assert_eq!(Key::chord(&names.join("+")), Ok(keys));
    }
}

/// Rows keep their order, and there is always one.
pub fn batches(bytes: &[u8]) {
    let Ok(rows) = crate::apps::batch::rows::parse(bytes) else {
        return;
    };
    assert!(!rows.is_empty() && rows.is_sorted_by(|a, b| a.number < b.number));
}

#[cfg(test)]
mod tests {
    const SIGNS: &[&str] = &[
        "\t", "\n", "\r", "\"", "'", ";", "=", "[", "]", "{", "}", "{{", "${", ",", "+", "\\", "0",
        "-1e999", "null", "é", "\\ud800",
    ];

    fn damaged(sample: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
        let mut bytes = sample.to_vec();
        for _ in 0..random.usize(0..4) {
            let at = random.usize(..=bytes.len());
            let gone = at..bytes.len().min(at + random.usize(..6));
            let from = random.usize(..sample.len());
            let new = match random.u8(..4) {
                0 => vec![random.u8(..)],
                1 => sample[from..sample.len().min(from + random.usize(..30))].to_vec(),
                _ => SIGNS[random.usize(..SIGNS.len())].into(),
            };
            bytes.splice(gone, new);
        }
        bytes
    }

    /// Each of the fuzzer's first inputs, as it is and damaged.
    fn holds(property: fn(&[u8]), folder: &str) {
        let files = std::fs::read_dir(format!("{}/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let mut samples: Vec<_> = files
            .map(|file| std::fs::read(file.unwrap().path()).unwrap())
            .collect();
        samples.sort();
        for seed in 0..2000 {
            let sample = &samples[seed % samples.len()];
            let bytes = if seed < samples.len() {
                sample.clone()
            } else {
                damaged(sample, &mut fastrand::Rng::with_seed(seed as u64))
            };
            assert!(
                std::panic::catch_unwind(|| property(&bytes)).is_ok(),
                "seed {seed}: {:?}",
                String::from_utf8_lossy(&bytes)
            );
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
