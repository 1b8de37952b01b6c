//! Filling fields, typing, and pressing keys.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::browser::{Button, Frame, Input, Key};
use crate::page::Page;
use crate::page::aim::Need;
use crate::page::probe::DEEPEST_FRAME;
use crate::page::view::{Place, Target};
use crate::page::watch::{Fault, Outcome, told, unless_interrupted};
use crate::types::text::{cut, quote};

/// Longer text arrives whole, but for its last character, which pages that listen for keys need.
const MOST_KEYSTROKES: usize = 64;

#[derive(Deserialize)]
pub(super) struct ReadBack {
    pub value: Option<String>,
    pub checked: Option<bool>,
    password: bool,
    focused: bool,
}

#[derive(Deserialize)]
struct Field {
    /// It keeps a selection of its own, and may turn keystrokes into commands.
    editor: bool,
    /// Its text is not in the element that takes the keys.
    opaque: bool,
    empty: bool,
    multiline: bool,
}

#[derive(Deserialize)]
struct Focus {
    frame: Option<u64>,
    label: Option<String>,
    origin: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace<'a> {
    /// For a secret. Keys go wherever the focus has moved to, so it is inserted by the document of this origin itself.
    Within(&'a str),
    Keys,
    /// A frame passes after each key, for masks that move the caret late.
    SlowKeys,
    Whole,
}

fn chord(keys: &str) -> Outcome<Vec<Key>> {
    Key::chord(keys).map_err(|name| {
        Fault::Told(format!(
            "{} is not a key; write Enter, Tab, ArrowDown or Control+a, and use type for text",
            quote(&name)
        ))
    })
}

fn select_all() -> Outcome<Vec<Key>> {
    chord(if crate::sys::os::SYSTEM.has_command_key {
        "Meta+a"
    } else {
        "Control+a"
    })
}

/// Text as input. What no key types, line breaks included, arrives as from an input method.
fn keystrokes(text: &str) -> Vec<Vec<Input>> {
    let whole = if text.chars().count() > MOST_KEYSTROKES {
        text.char_indices().last().map_or(0, |(at, _)| at)
    } else {
        0
    };
    let mut strokes = Vec::from_iter((whole > 0).then(|| vec![Input::Text(text[..whole].into())]));
    for character in text[whole..].chars() {
        match strokes.last_mut().and_then(|last| last.last_mut()) {
            _ if character == ' ' || character.is_ascii_graphic() => {
                strokes.push(Input::press(&[Key::typing(character)]))
            }
            Some(Input::Text(run)) => run.push(character),
            _ => strokes.push(vec![Input::Text(character.into())]),
        }
    }
    strokes
}

/// Whether the field holds the text, allowing for a mask's punctuation and for its case.
fn holds(value: &str, text: &str) -> bool {
    let essence = |text: &str| {
        text.chars()
            .filter(|c| c.is_alphanumeric())
            .flat_map(char::to_lowercase)
            .collect::<String>()
    };
    let has = essence(value);
    let wanted = essence(text);
    let mut extra = has
        .strip_suffix(&wanted)
        .or(has.strip_prefix(&wanted))
        .filter(|_| !wanted.is_empty())
        .into_iter();
    // A mask may add a country code, a unit or decimals.
    has == wanted
        || extra.any(|extra| extra.len() <= 3 && value.chars().any(|c| !c.is_alphanumeric()))
}

impl ReadBack {
    fn tell(&self) -> String {
        match &self.value {
            Some(_) if self.password => "it is filled".into(),
            Some(value) => format!("it now reads {}", quote(&cut(value, 200))),
            None => "its value cannot be read".into(),
        }
    }
}

impl Page {
    /// None if the control has gone.
    pub(super) async fn read_back(&self, frame: &Frame) -> Outcome<Option<ReadBack>> {
        if frame.tab != self.tabs.current {
            return Ok(None);
        }
        Ok(unless_interrupted(self.ask(frame, "readBack", Value::Null).await)?.flatten())
    }

    pub(super) async fn fill(&mut self, target: &Target, text: &str) -> Outcome<String> {
        let aimed = self.aim(target, Need::Edit, true).await?;
        let frame = &target.place.frame;
        let secret = self
            .policy
            .secrets
            .fill_in(text, &aimed.origin)
            .map_err(Fault::Told)?;
        let (paces, text) = match &secret {
            Some(filled) => (vec![Pace::Within(&aimed.origin)], filled.as_str()),
            None => (vec![Pace::Keys, Pace::SlowKeys, Pace::Whole], text),
        };
        if let Some(form) = &aimed.value_form {
            return self.set_whole(frame, text, form).await;
        }
        self.press(target, &aimed, Button::Left, 1).await?;
        let mut mismatch = String::new();
        for pace in paces {
            let readable = self.replace_text(frame, text, pace).await?;
            let Some(mut state) = self.read_back(frame).await?.filter(|_| readable) else {
                return Ok("the text was typed, and could not be read back from the field".into());
            };
            // A mask may have changed a secret beyond recognition.
            state.password |= secret.is_some();
            self.typed_a_password |= state.password;
            let value = state.value.as_deref().unwrap_or_default();
            // Code boxes pass the focus on, and tag fields take each entry out as its comma is typed.
            if holds(value, text)
                || (!state.focused && !value.is_empty())
                || (text.contains([',', ';']) && text.ends_with(value))
            {
                return Ok(state.tell());
            }
            mismatch = if state.password {
                "it holds something else".into()
            } else {
                state.tell()
            };
            if !state.focused {
                break;
            }
        }
        told(format!("the field did not take the text: {mismatch}"))
    }

    /// A drawn field cannot be read back. One that looks blank is not cleared, since not every such field knows how to be.
    pub(super) async fn fill_drawn(
        &mut self,
        target: &Target,
        blank: bool,
        text: &str,
    ) -> Outcome<String> {
        self.click(target, Button::Left, 1).await?;
        if !blank {
            self.send(
                &[
                    Input::press(&select_all()?),
                    Input::press(&chord("Backspace")?),
                ]
                .concat(),
            )
            .await?;
        }
        // Such a field listens for keys, and would miss long text that came whole.
        for piece in text.replace(['\r', '\n', '\t'], " ").split_inclusive(' ') {
            self.type_text(piece).await?;
        }
        Ok("the text was typed; check it in the picture".into())
    }

    async fn set_whole(&mut self, frame: &Frame, text: &str, form: &str) -> Outcome<String> {
        let fits: bool = self
            .ask(frame, "setWhole", json!({ "text": text.trim() }))
            .await?;
        self.settle(Some(frame)).await?;
        if !fits {
            return told(format!("this field takes its value as {form}"));
        }
        Ok(self
            .read_back(frame)
            .await?
            .map(|state| state.tell())
            .unwrap_or_default())
    }

    /// Types over the content of the field that was just clicked. False if the result cannot be read from it.
    pub(super) async fn replace_text(
        &mut self,
        frame: &Frame,
        text: &str,
        pace: Pace<'_>,
    ) -> Outcome<bool> {
        let Some(field) = self
            .ask::<Option<Field>>(frame, "selectContent", Value::Null)
            .await?
        else {
            return told("no text field took the focus");
        };
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let text = if field.multiline {
            text
        } else {
            text.trim_matches('\n').replace('\n', " ")
        };
        if field.editor {
            self.send(&Input::press(&select_all()?)).await?;
        }
        let clear = !field.empty && (text.is_empty() || field.editor || pace != Pace::Keys);
        let mut strokes = Vec::from_iter(clear.then_some(Input::press(&chord("Backspace")?)));
        match pace {
            _ if text.is_empty() => {}
            Pace::Within(origin) => {
                self.send_to(frame, &strokes.concat()).await?;
                self.insert_secret(frame, &text, origin).await?;
                strokes.clear();
            }
            Pace::Whole => strokes.push(vec![Input::Text(text)]),
            Pace::Keys if field.editor => strokes.push(vec![Input::Text(text)]),
            _ => strokes.extend(keystrokes(&text)),
        }
        if pace == Pace::Keys && !field.editor {
            strokes = vec![strokes.concat()];
        }
        for stroke in strokes {
            if pace != Pace::Keys || field.editor {
                self.ask::<Value>(frame, "nextFrame", Value::Null).await?;
            }
            self.send_to(frame, &stroke).await?;
        }
        self.settle(Some(frame)).await.map(|_| !field.opaque)
    }

    async fn insert_secret(&self, frame: &Frame, text: &str, origin: &str) -> Outcome<()> {
        if unless_interrupted(
            self.ask(
                frame,
                "insertSecret",
                json!({ "text": text, "origin": origin }),
            )
            .await,
        )? == Some(false)
        {
            return told("the secret was not typed: no text field of its site has the focus");
        }
        // Some forms enable their button only when a key goes up.
        self.send(&Input::press(&chord("Shift")?)).await
    }

    /// The frame that has the keyboard, what has it there, and the frame's origin.
    async fn focus(&self) -> Outcome<(Frame, Option<String>, String)> {
        self.begin().await?;
        let mut place = Place::top(self.top());
        loop {
            match self.ask(&place.frame, "describeFocus", Value::Null).await? {
                Focus {
                    frame: Some(element),
                    ..
                } if place.owners.len() < DEEPEST_FRAME => {
                    place = self.watched(self.enter(&place, element)).await?
                }
                Focus { label, origin, .. } => return Ok((place.frame, label, origin)),
            }
        }
    }

    pub(super) async fn type_text(&mut self, text: &str) -> Outcome<String> {
        let (frame, label, origin) = self.focus().await?;
        let mut input = Vec::new();
        let has_secret = self
            .policy
            .secrets
            .fill_in(text, &origin)
            .map_err(Fault::Told)?
            .is_some();
        for piece in text.replace("\r\n", "\n").split_inclusive(['\n', '\t']) {
            let words = piece.trim_end_matches(['\n', '\t']);
            match self
                .policy
                .secrets
                .fill_in(words, &origin)
                .map_err(Fault::Told)?
            {
                Some(filled) => {
                    self.send_to(&frame, &std::mem::take(&mut input)).await?;
                    self.insert_secret(&frame, &filled, &origin).await?;
                }
                None => input.extend(keystrokes(words).concat()),
            }
            if let Some(key) = piece
                .ends_with('\n')
                .then_some("Enter")
                .or(piece.ends_with('\t').then_some("Tab"))
            {
                input.extend(Input::press(&chord(key)?));
            }
        }
        self.send_to(&frame, &input).await?;
        self.settle(Some(&frame)).await?;
        let state = self.read_back(&frame).await?.map(|state| ReadBack {
            password: state.password || has_secret,
            ..state
        });
        self.typed_a_password |= has_secret || state.as_ref().is_some_and(|state| state.password);
        Ok(match (label, state.filter(|state| state.value.is_some())) {
            (Some(label), Some(state)) => format!("typed into {label}; {}", state.tell()),
            (Some(label), None) => format!("the keys went to {label}"),
            (None, _) => "no field had the focus, so the keys went to the page".into(),
        })
    }

    pub(super) async fn keys(&mut self, names: &str, down: bool, up: bool) -> Outcome<String> {
        let keys = chord(names)?;
        let (frame, before, _) = self.focus().await?;
        let wanted = |event: &Input| {
            if matches!(event, Input::KeyDown(_)) {
                down
            } else {
                up
            }
        };
        self.send(
            &Input::press(&keys)
                .into_iter()
                .filter(wanted)
                .collect::<Vec<_>>(),
        )
        .await?;
        self.settle(Some(&frame)).await?;
        if down != up {
            return Ok(if down {
                "it is held down until key_up"
            } else {
                "it is released"
            }
            .into());
        }
        if keys == select_all()?
            || keys
                .iter()
                .any(|key| matches!(key.key.as_str(), "Home" | "End"))
        {
            return Ok(unless_interrupted(
                self.ask::<Option<String>>(&frame, "describeCaret", Value::Null)
                    .await,
            )?
            .flatten()
            .unwrap_or_default());
        }
        if !keys.iter().any(|key| key.key == "Tab") {
            return Ok(String::new());
        }
        let after = unless_interrupted(self.focus().await)?
            .and_then(|(_, label, _)| label)
            .filter(|after| Some(after) != before.as_ref());
        Ok(after
            .map(|label| format!("the focus is now on {label}"))
            .unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::holds;

    #[test]
    fn a_masks_additions_are_no_mismatch_but_lost_characters_are() {
        assert!(
            holds("+1 (555) 010-9999", "5550109999")
                && holds("$1,200.00", "1200")
                && holds("OSLO", "Oslo")
                && holds("(___)", "")
        );
        assert!(
            !holds("555010999", "5550109999")
                && !holds("OsloLima", "Lima")
                && !holds("12", "2")
                && !holds("Oslo", "")
        );
    }
}
