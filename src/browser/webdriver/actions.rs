//! Input events as WebDriver actions, which BiDi and classic commands share.

use serde_json::{Value, json};

use crate::browser::{Button, Input};

pub(super) enum Batch<'a> {
    /// One device with its actions.
    Source(Value),
    /// Text that no key of the protocol types, and that the probe has to insert.
    Text(&'a str),
}

/// A batch for each run of events on one device, since the actions of several devices would be interleaved.
pub(super) fn batches(events: &[Input]) -> Vec<Batch<'_>> {
    let mut batches = Vec::new();
    let mut pointer = (0, 0);
    let number = |button: &Button| if *button == Button::Left { 0 } else { 2 };
    for event in events {
        let (device, action) = match event {
            Input::Move(x, y) => {
                pointer = (x.max(0.0).round() as i64, y.max(0.0).round() as i64);
                (
                    "pointer",
                    json!({ "type": "pointerMove", "x": pointer.0, "y": pointer.1, "duration": 0 }),
                )
            }
            Input::Down(button, _) => (
                "pointer",
                json!({ "type": "pointerDown", "button": number(button) }),
            ),
            Input::Up(button, _) => (
                "pointer",
                json!({ "type": "pointerUp", "button": number(button) }),
            ),
            Input::Wheel(x, y) => (
                "wheel",
                json!({ "type": "scroll", "x": pointer.0, "y": pointer.1, "deltaX": *x as i64, "deltaY": *y as i64 }),
            ),
            Input::KeyDown(key) => (
                "key",
                json!({ "type": "keyDown", "value": key.webdriver_value() }),
            ),
            Input::KeyUp(key) => (
                "key",
                json!({ "type": "keyUp", "value": key.webdriver_value() }),
            ),
            Input::Text(text) => {
                batches.push(Batch::Text(text));
                continue;
            }
        };
        match batches.last_mut() {
            Some(Batch::Source(source)) if source["type"] == device => source["actions"]
                .as_array_mut()
                .into_iter()
                .for_each(|all| all.push(action.clone())),
            _ => batches.push(Batch::Source(
                json!({ "type": device, "id": device, "actions": [action] }),
            )),
        }
    }
    batches
}
