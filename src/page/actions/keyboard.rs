//! Pressing keys, and asking the page what has the focus and what a control holds.

use serde::Deserialize;
use serde_json::Value;

use crate::browser::{Frame, Input, Key};
use crate::page::Page;
use crate::page::driver::DEEPEST_FRAME;
use crate::page::effect::{Caret, ControlName, Report};
use crate::page::error::{PageResult, unless_interrupted};
use crate::page::refusal::{FieldContent, Refusal};
use crate::sys::os::SYSTEM;

/// Which half of a key press is sent.
#[derive(Clone, Copy)]
pub(super) enum Stroke {
    Press,
    Down,
    Up,
}

/// What has the keyboard.
pub(super) struct Focus {
    pub frame: Frame,
    /// None if it is the document itself.
    pub control: Option<ControlName>,
    /// Of the frame.
    pub origin: String,
}

#[derive(Deserialize)]
struct FocusInFrame {
    /// The frame element, if the focus is further in.
    frame: Option<u64>,
    control: Option<ControlName>,
    origin: String,
}

/// The state of the control that was just acted on.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReadBack {
    pub value: Option<String>,
    /// For a value that is too long to be told whole.
    pub around_caret: Option<String>,
    pub checked: Option<bool>,
    pub password: bool,
    pub focused: bool,
    /// The page has rendered it anew.
    pub replaced: bool,
}

impl ReadBack {
    /// What may be told of its value.
    pub(super) fn content(&self) -> FieldContent {
        match &self.value {
            Some(_) if self.password => FieldContent::Password,
            Some(_) if let Some(passage) = &self.around_caret => {
                FieldContent::AroundCaret(passage.clone())
            }
            Some(value) => FieldContent::Text(value.clone()),
            None => FieldContent::Unreadable,
        }
    }
}

/// None if the control has gone.
pub(super) async fn read_back(page: &Page, frame: &Frame) -> PageResult<Option<ReadBack>> {
    if frame.tab != page.driver.tab() {
        return Ok(None);
    }
    let state = page.driver.probe(frame, "readBack", Value::Null).await;
    Ok(unless_interrupted(state)?.flatten())
}

/// It also begins an action, on the control that it finds.
pub(super) async fn find_focus(page: &Page) -> PageResult<Focus> {
    page.begin_action().await?;
    let driver = &page.driver;
    let mut path = driver.top_path();
    loop {
        let FocusInFrame {
            frame,
            control,
            origin,
        } = driver
            .probe(&path.frame, "describeFocus", Value::Null)
            .await?;
        match frame {
            Some(element) if path.depth() < DEEPEST_FRAME => {
                path = driver.watched(driver.enter_frame(&path, element)).await?
            }
            _ => {
                return Ok(Focus {
                    frame: path.frame,
                    control,
                    origin,
                });
            }
        }
    }
}

fn chord(names: &str) -> PageResult<Vec<Key>> {
    Ok(Key::chord(names).map_err(Refusal::UnknownKey)?)
}

/// The events that press and release a chord, such as `Control+a`.
pub(super) fn press(names: &str) -> PageResult<Vec<Input>> {
    Ok(Input::press(&chord(names)?))
}

pub(super) fn select_all() -> &'static str {
    if SYSTEM.has_command_key {
        "Meta+a"
    } else {
        "Control+a"
    }
}

pub(super) async fn send_keys(page: &mut Page, names: &str, stroke: Stroke) -> PageResult<Report> {
    let keys = chord(names)?;
    let focus = find_focus(page).await?;
    let mut events = Input::press(&keys);
    match stroke {
        Stroke::Press => {}
        Stroke::Down => events.retain(|event| matches!(event, Input::KeyDown(_))),
        Stroke::Up => events.retain(|event| !matches!(event, Input::KeyDown(_))),
    }
    if keys
        .iter()
        .any(|key| key.key == "Control" || key.key == "Meta")
    {
        page.holds_command_key = matches!(stroke, Stroke::Down);
    }
    page.driver.send(&events).await?;
    page.settle(Some(&focus.frame)).await?;
    match stroke {
        Stroke::Press => report_press(page, &keys, focus).await,
        Stroke::Down => Ok(Report::KeyHeld),
        Stroke::Up => Ok(Report::KeyReleased),
    }
}

/// The caret and the focus move without a change in the listing, so the keys that move them say
/// where to.
async fn report_press(page: &Page, keys: &[Key], before: Focus) -> PageResult<Report> {
    let has = |name: &str| keys.iter().any(|key| key.key == name);
    if keys == chord(select_all())? || has("Home") || has("End") {
        let caret = page
            .driver
            .probe::<Option<Caret>>(&before.frame, "describeCaret", Value::Null)
            .await;
        return Ok(unless_interrupted(caret)?
            .flatten()
            .map_or(Report::Nothing, Report::Caret));
    }
    if has("Tab")
        && let Some(after) = unless_interrupted(find_focus(page).await)?
        && after.control != before.control
        && let Some(control) = after.control
    {
        return Ok(Report::FocusMoved(control));
    }
    Ok(Report::Nothing)
}
