//! `edit`: replacing one passage of a field, a rich text or a code editor.
//!
//! The passage must stand in the text exactly once, and the whole text is read back afterwards.

use std::ops::Range;

use serde::Deserialize;
use serde_json::{Value, json};

use super::keyboard::press;
use super::pointer::click_guarded;
use crate::browser::{Button, Frame, Input};
use crate::page::Page;
use crate::page::driver::ProbeReply;
use crate::page::effect::Report;
use crate::page::error::{PageResult, refuse};
use crate::page::refusal::{ProbeRefusal, Refusal};
use crate::page::target::Target;
use crate::page::wait::Requirement;
use crate::policy::has_placeholder;

/// In bytes: how much text on each side of the change is read back, and the most of the change.
const CONTEXT: usize = 60;
const LONGEST_TOLD: usize = 400;

#[derive(Deserialize)]
struct Edited {
    text: String,
    kind: EditorKind,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum EditorKind {
    Plain,
    /// Its white space is the editor's to arrange.
    Rich,
    /// It can only be given its whole text.
    Code,
}

pub(super) async fn edit(
    page: &mut Page,
    target: &Target,
    old: &str,
    new: &str,
) -> PageResult<Report> {
    if target.drawn.is_some() {
        return Err(ProbeRefusal::TextOutOfReach.into());
    }
    if has_placeholder(new) && !page.driver.secrets().is_empty() {
        return refuse(Refusal::SecretInEdit);
    }
    let frame = target.frame();
    let ready = page.actionable(target, Requirement::Edit).await?;
    click_guarded(page, target, &ready, Button::Left, 1).await?;
    let before = read(page, frame).await?;
    let new = new.replace("\r\n", "\n");
    let passage = locate(&before.text, old)?;
    let mut wanted = before.text.clone();
    wanted.replace_range(passage.clone(), &new);

    if before.kind == EditorKind::Code {
        replace_all(page, frame, &wanted).await?;
    } else {
        let (replaced, typed) = least_change(&before.text, passage.clone(), &new);
        replace_part(page, frame, &before.text, replaced, typed).await?;
    }
    page.settle(Some(frame)).await?;

    let after = read(page, frame).await?.text;
    let is_as_wanted = match before.kind {
        EditorKind::Rich => squeezed(&after).0 == squeezed(&wanted).0,
        EditorKind::Plain | EditorKind::Code => after == wanted,
    };
    if is_as_wanted {
        return Ok(Report::Edited(around(&after, passage.start, new.len())));
    }
    let differs_at = common_prefix(&after, &wanted);
    refuse(Refusal::EditNotTaken(around(&after, differs_at, new.len())))
}

async fn read(page: &Page, frame: &Frame) -> PageResult<Edited> {
    let reply = page
        .driver
        .probe::<ProbeReply<Edited>>(frame, "readEdited", Value::Null);
    reply.await?.answer()
}

async fn replace_all(page: &Page, frame: &Frame, text: &str) -> PageResult<()> {
    let request = json!({ "text": text });
    page.driver
        .probe::<Value>(frame, "pasteEdited", request)
        .await?;
    if text.is_empty() {
        page.driver.send(&press("Backspace")?).await?;
    }
    Ok(())
}

async fn replace_part(
    page: &Page,
    frame: &Frame,
    text: &str,
    replaced: Range<usize>,
    typed: &str,
) -> PageResult<()> {
    let input = match (typed.is_empty(), replaced.is_empty()) {
        (true, true) => return Ok(()),
        (true, false) => press("Backspace")?,
        (false, _) => vec![Input::Text(typed.into())],
    };
    // JavaScript counts in UTF-16.
    let offset = |bytes: usize| text[..bytes].encode_utf16().count();
    let request = json!({ "start": offset(replaced.start), "end": offset(replaced.end) });
    page.driver
        .probe::<Value>(frame, "selectEdited", request)
        .await?;
    page.driver.send_to(frame, &input).await
}

/// Where the passage stands: as it is written, or else but for its white space.
fn locate(text: &str, passage: &str) -> Result<Range<usize>, Refusal> {
    if passage.is_empty() && text.trim().is_empty() {
        return Ok(0..text.len());
    }
    if let Some(start) = only_place(text, passage)? {
        return Ok(start..start + passage.len());
    }
    let (letters, places) = squeezed(text);
    let (wanted, _) = squeezed(passage);
    let start = only_place(&letters, &wanted)?.ok_or(Refusal::PassageMissing)?;
    Ok(places[start]..places[start + wanted.len() - 1] + 1)
}

/// Places that overlap count too, as the two of `aa` in `aaa` do.
fn only_place(text: &str, passage: &str) -> Result<Option<usize>, Refusal> {
    let Some(first) = text.find(passage).filter(|_| !passage.is_empty()) else {
        return Ok(None);
    };
    if text.rfind(passage) == Some(first) {
        return Ok(Some(first));
    }
    Err(Refusal::PassageAmbiguous(
        text.matches(passage).count().max(2),
    ))
}

/// The text without its white space, and for each byte of that its place in the text.
fn squeezed(text: &str) -> (String, Vec<usize>) {
    let mut letters = String::new();
    let mut places = Vec::new();
    for (at, character) in text.char_indices() {
        if !character.is_whitespace() && !matches!(character, '\u{200b}' | '\u{feff}') {
            letters.push(character);
            places.extend(at..at + character.len_utf8());
        }
    }
    (letters, places)
}

/// In bytes.
fn common_prefix(a: &str, b: &str) -> usize {
    let same = a.chars().zip(b.chars()).take_while(|(a, b)| a == b);
    same.map(|(character, _)| character.len_utf8()).sum()
}

/// The part of the passage that differs, and what it becomes. The words around it keep their
/// formatting that way.
fn least_change<'a>(text: &str, passage: Range<usize>, new: &'a str) -> (Range<usize>, &'a str) {
    let old = &text[passage.clone()];
    let shared = &old[..common_prefix(old, new)];
    let head = if shared == old {
        old.len()
    } else {
        shared.trim_end_matches(char::is_alphanumeric).len()
    };
    let backwards = old[head..].chars().rev().zip(new[head..].chars().rev());
    let same = backwards.take_while(|(a, b)| a == b);
    let length: usize = same.map(|(character, _)| character.len_utf8()).sum();
    let shared = &old[old.len() - length..];
    let starts_in_word =
        |whole: &str| whole[..whole.len() - length].ends_with(char::is_alphanumeric);
    let tail = if starts_in_word(old) || starts_in_word(new) {
        shared.trim_start_matches(char::is_alphanumeric).len()
    } else {
        length
    };
    (
        passage.start + head..passage.end - tail,
        &new[head..new.len() - tail],
    )
}

/// The text from a little before `start` to a little after `length` more bytes.
fn around(text: &str, start: usize, length: usize) -> String {
    let from = text.floor_char_boundary(start.saturating_sub(CONTEXT));
    let to = text.floor_char_boundary(start + length.min(LONGEST_TOLD) + CONTEXT);
    let cut = |is_cut: bool| if is_cut { "…" } else { "" };
    [cut(from > 0), &text[from..to], cut(to < text.len())].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passage_is_found_once_or_refused() {
        let text = "é = 1\n  mode = standby\naaa";
        assert_eq!(
            &text[locate(text, "1 mode=standby").unwrap()],
            "1\n  mode = standby"
        );
        assert!(matches!(
            locate(text, " = "),
            Err(Refusal::PassageAmbiguous(2))
        ));
        assert!(matches!(
            locate(text, "aa"),
            Err(Refusal::PassageAmbiguous(2))
        ));
        for missing in ["active", "", "\t"] {
            assert!(matches!(
                locate(text, missing),
                Err(Refusal::PassageMissing)
            ));
        }
    }

    #[test]
    fn only_the_words_that_differ_are_typed() {
        let change = |old: &'static str, new| {
            let (replaced, typed) = least_change(old, 0..old.len(), new);
            (&old[replaced], typed)
        };
        assert_eq!(
            change("on Monday, ok", "on Tuesday, ok"),
            ("Monday", "Tuesday")
        );
        assert_eq!(change("for help.", "for help. Thanks"), ("", " Thanks"));
        assert_eq!(change("a é b", "a b"), ("é ", ""));
    }
}
