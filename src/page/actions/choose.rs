//! Choosing an option of a list, and a file to upload.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};

use super::keyboard::read_back;
use super::pointer::click_guarded;
use super::typing::{Entry, replace_text};
use crate::browser::{Button, Frame};
use crate::page::Page;
use crate::page::effect::Report;
use crate::page::error::{PageResult, refuse, unless_interrupted};
use crate::page::refusal::{Choices, Refusal};
use crate::page::target::Target;
use crate::page::wait::{Actionable, Requirement};
use crate::types::control_state::ControlState;

const LARGEST_SENT_MB: u64 = 256;
/// Each piece has to cross a slow connection within one call's deadline.
const PIECE: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(untagged)]
enum OptionSearch {
    Found(ListOption),
    Absent(Choices),
}

#[derive(Deserialize)]
struct ListOption {
    label: String,
    #[serde(default)]
    id: u64,
    #[serde(default)]
    disabled: bool,
    /// It is one of several that are chosen, so a click would take it out.
    #[serde(default)]
    chosen: bool,
}

impl OptionSearch {
    fn usable(self, wanted: &str) -> PageResult<ListOption> {
        match self {
            Self::Found(option) if option.disabled => refuse(Refusal::OptionDisabled(option.label)),
            Self::Found(option) => Ok(option),
            Self::Absent(choices) if choices.total == 0 => refuse(Refusal::NoOptions),
            Self::Absent(choices) => refuse(Refusal::NoSuchOption {
                wanted: wanted.into(),
                choices,
            }),
        }
    }
}

pub(super) async fn select(page: &mut Page, target: &Target, wanted: &str) -> PageResult<Report> {
    if target.drawn.is_some() {
        return refuse(Refusal::DrawnList);
    }
    let ready = page.actionable(target, Requirement::Click).await?;
    if ready.native_list {
        select_native(page, target.frame(), wanted).await
    } else {
        select_in_widget(page, target, &ready, wanted).await
    }
}

async fn select_native(page: &mut Page, frame: &Frame, wanted: &str) -> PageResult<Report> {
    let search = page
        .driver
        .probe::<OptionSearch>(frame, "chooseNative", json!({ "option": wanted }))
        .await;
    let search = unless_interrupted(search)?;
    page.settle(Some(frame)).await?;
    // A change that opens a dialog or leaves the page has happened.
    let Some(search) = search else {
        return Ok(Report::Nothing);
    };
    let label = search.usable(wanted)?.label;
    match read_back(page, frame).await?.and_then(|state| state.value) {
        Some(value) if !value.contains(&label) => {
            refuse(Refusal::OptionOverridden { label, value })
        }
        _ => Ok(Report::Chose { label }),
    }
}

/// Opens the list, finds the option in it, and clicks that.
async fn select_in_widget(
    page: &mut Page,
    target: &Target,
    ready: &Actionable,
    wanted: &str,
) -> PageResult<Report> {
    let is_open: bool = page
        .driver
        .probe(target.frame(), "prepareList", Value::Null)
        .await?;
    if !is_open {
        click_guarded(page, target, ready, Button::Left, 1).await?;
    }
    let option = search_list(page, target.frame(), ready, wanted)
        .await?
        .usable(wanted)?;
    if option.chosen {
        return Ok(Report::AlreadyChosen {
            label: option.label,
        });
    }
    let row = Target {
        path: target.path.clone(),
        element: option.id,
        name: option.label.clone(),
        state: ControlState::default(),
        drawn: None,
    };
    let ready = page.actionable(&row, Requirement::Click).await?;
    click_guarded(page, &row, &ready, Button::Left, 1).await?;
    Ok(Report::ClickedOption {
        label: option.label,
    })
}

/// A list with a search field may show only what was typed for, so the option is typed if it is not
/// there.
async fn search_list(
    page: &mut Page,
    frame: &Frame,
    ready: &Actionable,
    wanted: &str,
) -> PageResult<OptionSearch> {
    let request = json!({ "option": wanted });
    let listed = match page
        .driver
        .probe(frame, "findOption", request.clone())
        .await?
    {
        OptionSearch::Absent(listed) => listed,
        found => return Ok(found),
    };
    if !ready.editable
        && !page
            .driver
            .probe::<bool>(frame, "hasSearchField", Value::Null)
            .await?
    {
        return Ok(OptionSearch::Absent(listed));
    }
    replace_text(page, frame, wanted, Entry::Keys).await?;
    match page.driver.probe(frame, "findOption", request).await? {
        // At most a line that says "no results" is left, so the first list tells the model more.
        OptionSearch::Absent(narrowed) if narrowed.total <= 1 && listed.total > 0 => {
            replace_text(page, frame, "", Entry::Keys).await?;
            Ok(OptionSearch::Absent(listed))
        }
        narrowed => Ok(narrowed),
    }
}

pub(super) async fn upload(page: &mut Page, target: &Target, named: &str) -> PageResult<Report> {
    let file = page.files().upload(named)?;
    let ready = page.actionable(target, Requirement::Click).await?;
    let input = match ready.file_input {
        Some(input) => input,
        None => {
            let settled = click_guarded(page, target, &ready, Button::Left, 1).await?;
            settled.chooser.ok_or(Refusal::NoFileChooser)?
        }
    };
    let frame = target.frame();
    let by_path = page
        .driver
        .browser
        .set_files(frame, input, std::slice::from_ref(&file));
    if unless_interrupted(page.driver.watched(by_path).await)? == Some(false) {
        unless_interrupted(send_content(page, frame, input, &file).await)?;
    }
    page.settle(Some(frame)).await?;
    Ok(Report::Uploaded {
        name: file
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
    })
}

/// For a browser that cannot read our files.
async fn send_content(page: &Page, frame: &Frame, input: u64, file: &Path) -> PageResult<()> {
    if file
        .metadata()
        .is_ok_and(|file| file.len() > LARGEST_SENT_MB << 20)
    {
        return refuse(Refusal::UploadTooLarge {
            megabytes: LARGEST_SENT_MB,
        });
    }
    let bytes = tokio::fs::read(file)
        .await
        .map_err(|why| Refusal::FileUnreadable(Refusal::foreign(why).into()))?;
    for (at, piece) in bytes.chunks(PIECE).enumerate() {
        let request = json!({ "first": at == 0, "base64": BASE64_STANDARD.encode(piece) });
        page.driver
            .probe::<Value>(frame, "appendUploadChunk", request)
            .await?;
    }
    let request = json!({
        "id": input,
        "name": file.file_name().unwrap_or_default().to_string_lossy(),
        "type": mime_guess::from_path(file).first_raw().unwrap_or_default(),
    });
    page.driver
        .probe::<Value>(frame, "giveFile", request)
        .await?;
    Ok(())
}
