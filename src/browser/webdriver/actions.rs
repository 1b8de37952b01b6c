//! Input events as WebDriver actions, which BiDi and classic commands share.

use serde_json::{Value, json};

use crate::browser::{Browser, Button, Frame, Input, Result};

pub(super) enum Batch<'a> {
    Actions(ActionSequence),
    /// Text that no key of the protocol types, and that the probe has to insert.
    Text(&'a str),
}

/// One input source with its actions.
pub(super) struct ActionSequence {
    source: Source,
    actions: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Pointer,
    Wheel,
    Key,
}

impl ActionSequence {
    pub(super) fn to_json(&self) -> Value {
        let source = match self.source {
            Source::Pointer => "pointer",
            Source::Wheel => "wheel",
            Source::Key => "key",
        };
        json!({ "type": source, "id": source, "actions": self.actions })
    }
}

/// A batch for each run of events from one source, since the actions of several sources would be
/// interleaved.
pub(super) fn batches(events: &[Input]) -> Vec<Batch<'_>> {
    let mut batches = Vec::new();
    let mut x = 0;
    let mut y = 0;
    for event in events {
        match event {
            Input::Move(to_x, to_y) => {
                x = whole_pixel(*to_x);
                y = whole_pixel(*to_y);
                let action = json!({ "type": "pointerMove", "x": x, "y": y, "duration": 0 });
                push_action(&mut batches, Source::Pointer, action);
            }
            Input::Down(button, _) => {
                let action = json!({ "type": "pointerDown", "button": button_number(*button) });
                push_action(&mut batches, Source::Pointer, action);
            }
            Input::Up(button, _) => {
                let action = json!({ "type": "pointerUp", "button": button_number(*button) });
                push_action(&mut batches, Source::Pointer, action);
            }
            Input::Wheel(delta_x, delta_y) => {
                let action = json!({
                    "type": "scroll",
                    "x": x,
                    "y": y,
                    "deltaX": *delta_x as i64,
                    "deltaY": *delta_y as i64,
                });
                push_action(&mut batches, Source::Wheel, action);
            }
            Input::KeyDown(key) => {
                let action = json!({ "type": "keyDown", "value": key.webdriver_value() });
                push_action(&mut batches, Source::Key, action);
            }
            Input::KeyUp(key) => {
                let action = json!({ "type": "keyUp", "value": key.webdriver_value() });
                push_action(&mut batches, Source::Key, action);
            }
            Input::Text(text) => batches.push(Batch::Text(text)),
        }
    }
    batches
}

fn push_action(batches: &mut Vec<Batch>, source: Source, action: Value) {
    match batches.last_mut() {
        Some(Batch::Actions(last)) if last.source == source => last.actions.push(action),
        _ => batches.push(Batch::Actions(ActionSequence {
            source,
            actions: vec![action],
        })),
    }
}

fn whole_pixel(coordinate: f64) -> i64 {
    coordinate.max(0.0).round() as i64
}

fn button_number(button: Button) -> u8 {
    match button {
        Button::Left => 0,
        Button::Right => 2,
    }
}

/// Has the probe insert the text of a [`Batch::Text`].
pub(super) async fn insert_text(browser: &impl Browser, focus: &Frame, text: &str) -> Result<()> {
    let request = json!({ "text": text }).to_string();
    browser.call(focus, "insertText", &request).await?;
    Ok(())
}
