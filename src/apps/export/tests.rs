//! Which helpers a script gets.

use serde_json::{Value, json};

use super::Format;
use crate::storage::recording::Recording;

const FRAMEWORKS: [Format; 4] = [
    Format::Playwright,
    Format::PlaywrightPython,
    Format::Cypress,
    Format::Selenium,
];

fn script(format: Format, step: Value) -> String {
    let stored = json!({"version": 1, "start_url": "https://example.com/", "steps": [step]});
    let recording = Recording::parse(&stored.to_string()).unwrap();
    format.write(&recording).unwrap()
}

fn typing(text: &str) -> Value {
    json!({"action": {"type": "type", "text": text}})
}

#[test]
fn typed_text_that_looks_like_code_pulls_in_no_helper() {
    let code = "tabs secret( Keys. named( unsupported( re.compile( fill( page.answer(";
    for format in FRAMEWORKS {
        let expected = script(format, typing("PLAIN")).replace("PLAIN", code);
        assert_eq!(script(format, typing(code)), expected, "{format:?}");
    }
}

#[test]
fn a_typed_secret_pulls_in_its_helper() {
    for format in FRAMEWORKS {
        let script = script(format, typing("${PASSWORD}"));
        assert!(script.contains("secret(name"), "{script}");
    }
}

#[test]
fn an_unsupported_step_leaves_no_helper_behind() {
    // The writer requires `fill` before it finds that the target is out of reach.
    let step = json!({
        "action": {"type": "fill", "text": "Ada"},
        "target": {"role": "textbox", "name": "Name", "closed": true},
    });
    let script = script(Format::Selenium, step);
    assert!(script.contains("raise NotImplementedError"), "{script}");
    assert!(!script.contains("def fill("), "{script}");
}
