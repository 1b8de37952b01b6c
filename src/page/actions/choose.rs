//! Choosing an option of a list, native or drawn by the page.

use serde::Deserialize;
use serde_json::{Value, json};

use super::keyboard::read_back;
use super::pointer::click_guarded;
use super::typing::{Entry, replace_text};
use crate::browser::{Button, Frame};
use crate::page::effect::Report;
use crate::page::error::{PageResult, refuse, unless_interrupted};
use crate::page::refusal::{Choices, Refusal};
use crate::page::target::Target;
use crate::page::wait::{Actionable, Requirement};
use crate::page::{Page, query};
use crate::types::control_state::ControlState;

#[derive(Deserialize)]
#[serde(untagged)]
enum OptionSearch {
    Found(ListOption),
    Absent(Choices),
}

#[derive(Deserialize)]
struct ListOption {
    label: String,
    /// A native option's label without its group.
    #[serde(default)]
    shown: String,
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
    } else if ready.suggests {
        select_suggestion(page, target, &ready, wanted).await
    } else {
        select_in_widget(page, target, &ready, wanted).await
    }
}

async fn select_native(page: &mut Page, frame: &Frame, wanted: &str) -> PageResult<Report> {
    let toggle = page.holds_command_key;
    let request = json!({ "option": wanted, "toggle": toggle });
    let search = page
        .driver
        .probe::<OptionSearch>(frame, "chooseNative", request)
        .await;
    let search = unless_interrupted(search)?;
    page.settle(Some(frame)).await?;
    // A change that opens a dialog or leaves the page has happened.
    let Some(search) = search else {
        return Ok(Report::Nothing);
    };
    let ListOption {
        label,
        shown,
        chosen,
        ..
    } = search.usable(wanted)?;
    match read_back(page, frame).await?.and_then(|state| state.value) {
        _ if chosen && toggle => Ok(Report::TookOut { label }),
        _ if chosen => Ok(Report::AlreadyChosen { label }),
        Some(value) if !value.contains(&shown) => {
            refuse(Refusal::OptionOverridden { label, value })
        }
        _ => Ok(Report::Chose { label }),
    }
}

/// A `datalist` is chosen from by typing the value.
async fn select_suggestion(
    page: &mut Page,
    target: &Target,
    ready: &Actionable,
    wanted: &str,
) -> PageResult<Report> {
    let frame = target.frame();
    click_guarded(page, target, ready, Button::Left, 1).await?;
    let request = json!({ "option": wanted });
    let search: OptionSearch = page.driver.probe(frame, "findSuggestion", request).await?;
    let label = search.usable(wanted)?.label;
    replace_text(page, frame, &label, Entry::Whole).await?;
    match read_back(page, frame).await?.and_then(|state| state.value) {
        Some(value) if value != label => refuse(Refusal::OptionOverridden { label, value }),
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
    if option.chosen && !page.holds_command_key {
        return Ok(Report::AlreadyChosen {
            label: option.label,
        });
    }
    let row = Target {
        path: target.path.clone(),
        element: option.id,
        name: option.label.clone(),
        state: ControlState::default(),
        signature: None,
        drawn: None,
    };
    let ready = page.actionable(&row, Requirement::Click).await?;
    click_guarded(page, &row, &ready, Button::Left, 1).await?;
    let label = option.label;
    // A list that was open before may be one that never closes.
    if !is_open && query::is_shown(page, target.frame(), option.id).await {
        return Ok(Report::ClickedOptionOfOpenList { label });
    }
    Ok(Report::ClickedOption { label })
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
        .probe_patiently(frame, "findOption", request.clone())
        .await?
    {
        OptionSearch::Absent(listed) => listed,
        found => return Ok(found),
    };
    if !ready.typeable
        && !page
            .driver
            .probe::<bool>(frame, "hasSearchField", Value::Null)
            .await?
    {
        return Ok(OptionSearch::Absent(listed));
    }
    replace_text(page, frame, wanted, Entry::Keys).await?;
    match page
        .driver
        .probe_patiently(frame, "findOption", request)
        .await?
    {
        // At most a line that says "no results" is left, so the first list tells the model more.
        OptionSearch::Absent(narrowed) if narrowed.total <= 1 && listed.total > 0 => {
            replace_text(page, frame, "", Entry::Keys).await?;
            Ok(OptionSearch::Absent(listed))
        }
        narrowed => Ok(narrowed),
    }
}
