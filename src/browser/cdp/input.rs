//! Input events as CDP commands, each of which carries the whole state of the pointer and the
//! modifiers.

use serde_json::{Value, json};

use crate::browser::input::modifier::{ALT, CONTROL, META, SHIFT};
use crate::browser::{Button, Input, Key};
use crate::sys::os::SYSTEM;

const MOUSE_EVENT: &str = "Input.dispatchMouseEvent";
const KEY_EVENT: &str = "Input.dispatchKeyEvent";
/// The pressure of a mouse, which has no sensor for it, while a button is down.
const MOUSE_PRESSURE: f64 = 0.5;

#[derive(Default)]
pub(super) struct InputState {
    x: f64,
    y: f64,
    held_button: Option<Button>,
    modifiers: u8,
}

impl InputState {
    /// Takes the event in, and returns the method and the parameters that send it.
    pub(super) fn apply(&mut self, event: &Input) -> (&'static str, Value) {
        match *event {
            Input::Move(x, y) => {
                self.x = x;
                self.y = y;
                (MOUSE_EVENT, self.mouse("mouseMoved", self.held_button, 0))
            }
            Input::Down(button, count) => {
                self.held_button = Some(button);
                (MOUSE_EVENT, self.mouse("mousePressed", Some(button), count))
            }
            Input::Up(button, count) => {
                self.held_button = None;
                let params = self.mouse("mouseReleased", Some(button), count);
                (MOUSE_EVENT, params)
            }
            Input::Wheel(delta_x, delta_y) => {
                let mut params = self.mouse("mouseWheel", None, 0);
                params["deltaX"] = delta_x.into();
                params["deltaY"] = delta_y.into();
                (MOUSE_EVENT, params)
            }
            Input::KeyDown(ref key) => {
                self.modifiers |= key.modifier();
                (KEY_EVENT, self.key_down(key))
            }
            Input::KeyUp(ref key) => {
                self.modifiers &= !key.modifier();
                (KEY_EVENT, self.key("keyUp", key))
            }
            Input::Text(ref text) => ("Input.insertText", json!({ "text": text })),
        }
    }

    fn holds_any(&self, modifiers: u8) -> bool {
        self.modifiers & modifiers != 0
    }

    fn key_down(&self, key: &Key) -> Value {
        let mut params = self.key("rawKeyDown", key);
        // With Control, Alt or Meta held, a key is a shortcut and types nothing.
        if !self.holds_any(CONTROL | ALT | META)
            && let Some(text) = key.text()
        {
            params["type"] = "keyDown".into();
            params["text"] = text.into();
        }
        if SYSTEM.has_command_key {
            params["commands"] = editing_command(self.modifiers, &key.key)
                .into_iter()
                .collect();
        }
        params
    }

    fn key(&self, kind: &str, key: &Key) -> Value {
        json!({
            "type": kind,
            "key": key.key,
            "code": key.code,
            "windowsVirtualKeyCode": key.key_code,
            "text": "",
            "modifiers": self.modifiers,
            "commands": [],
        })
    }

    fn mouse(&self, kind: &str, button: Option<Button>, click_count: u8) -> Value {
        let button = match button {
            None => "none",
            Some(Button::Left) => "left",
            Some(Button::Right) => "right",
        };
        let held_bits = match self.held_button {
            None => 0,
            Some(Button::Left) => 1,
            Some(Button::Right) => 2,
        };
        json!({
            "type": kind,
            "x": self.x,
            "y": self.y,
            "button": button,
            "buttons": held_bits,
            "clickCount": click_count,
            "modifiers": self.modifiers,
            "force": if self.held_button.is_some() { MOUSE_PRESSURE } else { 0.0 },
        })
    }
}

/// On macOS it is the system that turns a shortcut into a command, and our keys do not pass it. Those
/// that a model knows from other systems do what they do there.
fn editing_command(modifiers: u8, key: &str) -> Option<String> {
    let selects = modifiers & SHIFT != 0;
    let is_shortcut = modifiers & (CONTROL | META) != 0;
    let movement = match (is_shortcut, key.to_lowercase().as_str()) {
        (true, "a") => return Some("selectAll".into()),
        (true, "c") => return Some("copy".into()),
        (true, "x") => return Some("cut".into()),
        (true, "v") => return Some("paste".into()),
        (true, "z") if !selects => return Some("undo".into()),
        (true, "z" | "y") => return Some("redo".into()),
        (true, "home" | "arrowup") => "moveToBeginningOfDocument",
        (true, "end" | "arrowdown") => "moveToEndOfDocument",
        (false, "home") => "moveToBeginningOfLine",
        (false, "end") => "moveToEndOfLine",
        _ => return None,
    };
    let suffix = if selects { "AndModifySelection" } else { "" };
    Some(format!("{movement}{suffix}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn macos_gets_the_command_of_each_editing_shortcut() {
        for (modifiers, key, command) in [
            (CONTROL, "End", Some("moveToEndOfDocument")),
            (
                META | SHIFT,
                "Home",
                Some("moveToBeginningOfDocumentAndModifySelection"),
            ),
            (META, "v", Some("paste")),
            (META | SHIFT, "Z", Some("redo")),
            (0, "a", None),
        ] {
            assert_eq!(editing_command(modifiers, key).as_deref(), command);
        }
    }
}
