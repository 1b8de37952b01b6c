//! Input events as CDP commands, each of which carries the whole state of the pointer and the modifiers.

use serde_json::{Value, json};

use crate::browser::{Button, Input};

#[derive(Default)]
pub(super) struct Devices {
    x: f64,
    y: f64,
    held: Option<Button>,
    modifiers: u8,
}

impl Devices {
    pub(super) fn command(&mut self, event: &Input) -> (&'static str, Value) {
        match event {
            Input::Move(x, y) => {
                self.x = *x;
                self.y = *y;
                self.mouse("mouseMoved", self.held, 0)
            }
            Input::Down(button, count) => {
                self.held = Some(*button);
                self.mouse("mousePressed", Some(*button), *count)
            }
            Input::Up(button, count) => {
                self.held = None;
                self.mouse("mouseReleased", Some(*button), *count)
            }
            Input::Wheel(x, y) => {
                let (method, mut params) = self.mouse("mouseWheel", None, 0);
                params["deltaX"] = (*x).into();
                params["deltaY"] = (*y).into();
                (method, params)
            }
            Input::KeyDown(key) | Input::KeyUp(key) => {
                let down = matches!(event, Input::KeyDown(_));
                self.modifiers = if down {
                    self.modifiers | key.modifier()
                } else {
                    self.modifiers & !key.modifier()
                };
                // With Control, Alt or Meta held, a key is a shortcut and types nothing.
                let text = key.text().filter(|_| down && self.modifiers & 7 == 0);
                let kind = match (down, text) {
                    (false, _) => "keyUp",
                    (true, None) => "rawKeyDown",
                    (true, Some(_)) => "keyDown",
                };
                let select_all = crate::sys::os::SYSTEM.has_command_key
                    && down
                    && self.modifiers & 6 != 0
                    && key.key == "a";
                let params = json!({
                    "type": kind, "key": key.key, "code": key.code, "windowsVirtualKeyCode": key.key_code,
                    "text": text.unwrap_or_default(), "modifiers": self.modifiers,
                    "commands": if select_all { &["selectAll"][..] } else { &[] },
                });
                ("Input.dispatchKeyEvent", params)
            }
            Input::Text(text) => ("Input.insertText", json!({ "text": text })),
        }
    }

    fn mouse(&self, kind: &str, button: Option<Button>, count: u8) -> (&'static str, Value) {
        let describe = |button| match button {
            None => ("none", 0),
            Some(Button::Left) => ("left", 1),
            Some(Button::Right) => ("right", 2),
        };
        let params = json!({
            "type": kind, "x": self.x, "y": self.y, "button": describe(button).0, "buttons": describe(self.held).1,
            "clickCount": count, "modifiers": self.modifiers, "force": if self.held.is_some() { 0.5 } else { 0.0 },
        });
        ("Input.dispatchMouseEvent", params)
    }
}
