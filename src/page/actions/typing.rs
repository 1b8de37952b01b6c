//! Filling fields and typing text.
//!
//! A secret is never sent as keys, which go wherever the focus has moved to. The document of its
//! own origin inserts it.

use serde::Deserialize;
use serde_json::{Value, json};

use super::keyboard::{ReadBack, find_focus, press, read_back, select_all};
use super::pointer;
use super::typed_value::holds;
use crate::browser::{Button, Frame, Input, Key};
use crate::page::Page;
use crate::page::driver::ProbeReply;
use crate::page::effect::{Report, Trace};
use crate::page::error::{PageResult, refuse, unless_interrupted};
use crate::page::refusal::Refusal;
use crate::page::target::{DrawnControl, Target};
use crate::page::wait::Requirement;

/// Longer text arrives whole, but for its last character, which pages that listen for keys need.
const MOST_KEYSTROKES: usize = 64;

/// The field that has just had its content selected.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Field {
    /// It keeps a selection of its own, and may turn keystrokes into commands.
    editor: bool,
    /// Its text is not in the element that takes the keys.
    opaque: bool,
    empty: bool,
    multiline: bool,
    /// Further small fields follow it, which may take the rest of its text.
    in_row_of_boxes: bool,
}

/// A way to get text into a field.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Entry<'a> {
    Keys,
    /// A frame passes after each key, for masks that move the caret late.
    SlowKeys,
    /// As from an input method.
    Whole,
    /// The same with no key before it, for a field that is rendered anew at each change.
    Overwrite,
    Secret {
        origin: &'a str,
    },
}

pub(super) async fn fill(
    page: &mut Page,
    target: &Target,
    text: &str,
    trace: &mut Trace,
) -> PageResult<Report> {
    if let Some(drawn) = &target.drawn {
        return fill_drawn(page, target, drawn, text, trace).await;
    }
    let ready = page.actionable(target, Requirement::Edit).await?;
    let frame = target.frame();
    let secret = page.driver.secrets().fill_in(text, &ready.origin)?;
    let text = secret.as_deref().unwrap_or(text);
    if let Some(form) = &ready.value_form {
        return set_value(page, frame, text, form).await;
    }
    pointer::click_guarded(page, target, &ready, Button::Left, 1).await?;

    let entries: &[Entry] = match secret {
        Some(_) => &[Entry::Secret {
            origin: &ready.origin,
        }],
        None => &[Entry::Keys, Entry::SlowKeys, Entry::Whole],
    };
    let mut refusal = Refusal::PasswordNotTaken;
    let mut entries = entries.iter().copied();
    let mut next = entries.next();
    while let Some(entry) = next {
        let field = replace_text(page, frame, text, entry).await?;
        let Some(mut state) = read_back(page, frame).await?.filter(|_| !field.opaque) else {
            return Ok(Report::FillUnconfirmed);
        };
        // A mask may have changed a secret beyond recognition.
        state.password |= secret.is_some();
        trace.typed_password |= state.password;
        if took_text(&state, text, field) {
            // The caret is at the end, and the start says more.
            state.around_caret = None;
            return Ok(Report::Filled(state.content()));
        }
        refusal = if state.password {
            Refusal::PasswordNotTaken
        } else {
            Refusal::TextNotTaken(state.content())
        };
        next = match entry {
            _ if field.in_row_of_boxes => None,
            Entry::Keys if state.replaced => {
                refocus(page, frame).await?.then_some(Entry::Overwrite)
            }
            Entry::Overwrite => None,
            // A code's last digit often sends it.
            _ => entries.next().filter(|_| state.focused),
        };
    }
    refuse(refusal)
}

async fn refocus(page: &Page, frame: &Frame) -> PageResult<bool> {
    page.driver.probe(frame, "refocus", Value::Null).await
}

fn took_text(state: &ReadBack, text: &str, field: Field) -> bool {
    let value = state.value.as_deref().unwrap_or_default();
    // The parts of a date or a telephone number do that. A row of like boxes is read back whole.
    let passed_focus_on =
        !state.focused && !state.replaced && !value.is_empty() && !field.in_row_of_boxes;
    // A tag field takes each entry out as its comma is typed.
    let made_tags = text.contains([',', ';']) && text.ends_with(value);
    holds(value, text) || passed_focus_on || made_tags
}

/// A drawn field cannot be read back. One that looks blank is not cleared, since not every such
/// field knows how to be.
async fn fill_drawn(
    page: &mut Page,
    target: &Target,
    drawn: &DrawnControl,
    text: &str,
    trace: &mut Trace,
) -> PageResult<Report> {
    pointer::click(page, target, Button::Left, 1).await?;
    if !drawn.is_blank() {
        let clear = [press(select_all())?, press("Backspace")?].concat();
        page.driver.send(&clear).await?;
    }
    // Such a field listens for keys, and would miss long text that came whole.
    for word in text.replace(['\r', '\n', '\t'], " ").split_inclusive(' ') {
        type_text(page, word, trace).await?;
    }
    Ok(Report::FilledDrawn)
}

/// For a date, a colour or a range, which take no keys in a form that holds everywhere.
async fn set_value(page: &mut Page, frame: &Frame, text: &str, form: &str) -> PageResult<Report> {
    let fits: bool = page
        .driver
        .probe(frame, "setWhole", json!({ "text": text.trim() }))
        .await?;
    page.settle(Some(frame)).await?;
    if !fits {
        return refuse(Refusal::WrongValueForm { form: form.into() });
    }
    let state = read_back(page, frame).await?;
    Ok(state.map_or(Report::Nothing, |state| Report::Filled(state.content())))
}

/// Types over the content of the field that was just clicked.
pub(super) async fn replace_text(
    page: &mut Page,
    frame: &Frame,
    text: &str,
    entry: Entry<'_>,
) -> PageResult<Field> {
    let field: Option<ProbeReply<Field>> = page
        .driver
        .probe(frame, "selectContent", Value::Null)
        .await?;
    let field = field.ok_or(Refusal::NoFieldFocused)?.answer()?;
    let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
    if !field.multiline {
        text = text.trim_matches('\n').replace('\n', " ");
    }
    if field.editor {
        page.driver.send(&press(select_all())?).await?;
    }
    // Plain keys replace the selection by themselves, and need no frames between them.
    let in_one_go = entry == Entry::Keys && !field.editor;
    let box_by_box = in_one_go && field.in_row_of_boxes && !text.is_empty();
    let mut strokes = Vec::new();
    let replaces_selection = in_one_go || entry == Entry::Overwrite;
    if !field.empty && (text.is_empty() || !replaces_selection) {
        strokes.push(press("Backspace")?);
    }
    match entry {
        _ if text.is_empty() => {}
        Entry::Secret { origin } => {
            page.driver
                .send_to(frame, &std::mem::take(&mut strokes).concat())
                .await?;
            insert_secret(page, frame, &text, origin).await?;
        }
        Entry::Whole | Entry::Overwrite => strokes.push(vec![Input::Text(text)]),
        Entry::Keys if field.editor => strokes.push(vec![Input::Text(text)]),
        Entry::Keys | Entry::SlowKeys => strokes.extend(keystrokes(&text)),
    }
    if box_by_box {
        for stroke in strokes {
            page.driver.send_to(frame, &stroke).await?;
            let moved = page
                .driver
                .probe::<Value>(frame, "awaitNextBox", Value::Null);
            unless_interrupted(moved.await)?;
        }
    } else if in_one_go {
        page.driver.send_to(frame, &strokes.concat()).await?;
    } else {
        for stroke in strokes {
            page.driver
                .probe::<Value>(frame, "nextFrame", Value::Null)
                .await?;
            page.driver.send_to(frame, &stroke).await?;
        }
    }
    page.settle(Some(frame)).await?;
    Ok(field)
}

/// Text as input. What no key types, line breaks included, arrives as from an input method.
fn keystrokes(text: &str) -> Vec<Vec<Input>> {
    let mut strokes = Vec::new();
    let mut rest = text;
    if text.chars().count() > MOST_KEYSTROKES
        && let Some((last, _)) = text.char_indices().last()
    {
        strokes.push(vec![Input::Text(text[..last].into())]);
        rest = &text[last..];
    }
    for character in rest.chars() {
        // No protocol has keys for what lies beyond 16 bits.
        let is_letter = character.is_alphanumeric() && character.len_utf16() == 1;
        if character == ' ' || character.is_ascii_graphic() || is_letter {
            strokes.push(Input::press(&[Key::typing(character)]));
        } else if let Some(Input::Text(run)) = strokes.last_mut().and_then(|last| last.last_mut()) {
            run.push(character);
        } else {
            strokes.push(vec![Input::Text(character.into())]);
        }
    }
    strokes
}

async fn insert_secret(page: &Page, frame: &Frame, text: &str, origin: &str) -> PageResult<()> {
    let request = json!({ "text": text, "origin": origin });
    let inserted = page.driver.probe(frame, "insertSecret", request).await;
    if unless_interrupted(inserted)? == Some(false) {
        return refuse(Refusal::SecretNotTyped);
    }
    // Some forms enable their button only when a key goes up.
    page.driver.send(&press("Shift")?).await
}

/// Types into whatever has the focus. A line break presses Enter, and a tab Tab.
pub(super) async fn type_text(
    page: &mut Page,
    text: &str,
    trace: &mut Trace,
) -> PageResult<Report> {
    let focus = find_focus(page).await?;
    let secrets = page.driver.secrets();
    // Nothing is typed if any secret in the text may not go here.
    let has_secret = secrets.fill_in(text, &focus.origin)?.is_some();
    let mut input = Vec::new();
    for piece in text.replace("\r\n", "\n").split_inclusive(['\n', '\t']) {
        let words = piece.trim_end_matches(['\n', '\t']);
        match secrets.fill_in(words, &focus.origin)? {
            Some(filled) => {
                page.driver
                    .send_to(&focus.frame, &std::mem::take(&mut input))
                    .await?;
                insert_secret(page, &focus.frame, &filled, &focus.origin).await?;
            }
            None => input.extend(keystrokes(words).concat()),
        }
        if piece.ends_with('\n') {
            input.extend(press("Enter")?);
        } else if piece.ends_with('\t') {
            input.extend(press("Tab")?);
        }
    }
    page.driver.send_to(&focus.frame, &input).await?;
    page.settle(Some(&focus.frame)).await?;

    let state = read_back(page, &focus.frame).await?;
    let password = has_secret || state.as_ref().is_some_and(|state| state.password);
    trace.typed_password |= password;
    let Some(field) = focus.control else {
        return Ok(Report::KeysWentToPage);
    };
    Ok(match state {
        Some(state) if state.value.is_some() => Report::Typed {
            field,
            content: ReadBack { password, ..state }.content(),
        },
        _ => Report::KeysWentTo(field),
    })
}
