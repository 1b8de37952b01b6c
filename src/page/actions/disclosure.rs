//! What an action would tell a site, judged before any of it is done.

use serde_json::Value;

use super::keyboard::find_focus;
use crate::page::Page;
use crate::page::error::PageResult;
use crate::page::observe::PageSnapshot;
use crate::types::action::Action;

enum Disclosure<'a> {
    Text(&'a str),
    /// What cannot be looked into, in words.
    Unseen(&'static str),
}

/// An address is judged where it is parsed.
pub(super) async fn judge(page: &Page, action: &Action, shown: &PageSnapshot) -> PageResult<()> {
    let privacy = &page.driver.policy.privacy;
    if !privacy.has_read_any() {
        return Ok(());
    }
    match disclosure_of(page, action) {
        Some(Disclosure::Text(text)) => {
            let parts = privacy.parts_in_typing(text);
            if !parts.is_empty() {
                privacy.judge(&parts, &receiver(page, action, shown).await?)?;
            }
            privacy.note_typed(text);
        }
        Some(Disclosure::Unseen(what)) => {
            privacy.judge_unseen(what, &receiver(page, action, shown).await?)?;
        }
        None => {}
    }
    Ok(())
}

fn disclosure_of<'a>(page: &Page, action: &'a Action) -> Option<Disclosure<'a>> {
    Some(match action {
        Action::Fill { text, .. }
        | Action::Type { text }
        | Action::Edit { new: text, .. }
        // It may be typed into the list's search.
        | Action::Select { option: text, .. }
        | Action::Dialog { text: Some(text), .. } => Disclosure::Text(text),
        Action::Press { keys } | Action::KeyDown { keys } => {
            let key = keys.rsplit('+').next().unwrap_or_default();
            let key = key.trim_start_matches("Digit").trim_start_matches("Key").trim_start_matches("Numpad");
            let is_shortcut = page.holds_command_key || keys.contains('+');
            if key.eq_ignore_ascii_case("insert") || (is_shortcut && key.eq_ignore_ascii_case("v")) {
                Disclosure::Unseen("what is on the clipboard")
            } else {
                Disclosure::Text(Some(key).filter(|key| key.chars().count() == 1)?)
            }
        }
        Action::Upload { path, more, .. } => {
            let is_download = |name| page.files().download(name).is_ok();
            let mut names = std::iter::once(path).chain(more).map(String::as_str);
            names.any(is_download).then_some(Disclosure::Unseen("a downloaded file"))?
        }
        _ => return None,
    })
}

/// The origin of the document that gets the input. Empty if that cannot be told.
async fn receiver(page: &Page, action: &Action, shown: &PageSnapshot) -> PageResult<String> {
    if let Some((_, target)) = action.marks().next().and_then(|mark| shown.control(mark)) {
        return page
            .driver
            .probe(target.frame(), "originOfDocument", Value::Null)
            .await;
    }
    Ok(match action {
        // Nothing can be asked of a page while its dialog is open.
        Action::Dialog { .. } => page.observer.real_url(&page.driver),
        // A tab may take the focus into another site's frame.
        Action::Type { text } if text.trim_end().contains('\t') && !shown.frames.is_empty() => {
            String::new()
        }
        _ => find_focus(page).await?.origin,
    })
}
