//! Carrying out one action and observing its effect. `docs/actions.md` lists what each one checks.
//!
//! A handler checks its control, sends input, waits for the page to settle, and reports what it
//! read back. How the page changed is found here, the same way for all.

pub(crate) mod capture;
mod choose;
mod expect;
mod extract;
mod fetch;
mod keyboard;
mod navigate;
mod pointer;
mod read;
pub(crate) mod script;
mod scroll;
mod structures;
mod typing;
pub(crate) mod video;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use self::keyboard::Stroke;
use self::pointer::DragEnd;
use super::Page;
use super::effect::expected::{self, Before};
use super::effect::{ActionResult, Comparison, Effect, Report, Trace, pixels_of};
use super::error::{PageResult, refuse};
use super::observe::PageSnapshot;
use super::refusal::Refusal;
use super::target::Target;
use super::wait::Waiter;
use crate::browser::Button;
use crate::types::action::{Action, ActionKind, Detail, Number};
use crate::types::error::Result;
use crate::types::event::Phases;
use crate::types::mark::Mark;

/// The action's marks are those of `shown`. With `picture`, the snapshot afterwards has a
/// screenshot.
pub(crate) async fn act(
    page: &mut Page,
    action: &Action,
    shown: &PageSnapshot,
    picture: bool,
) -> Result<ActionResult> {
    let since = Before::now(page);
    let before = &*since.snapshot;
    let began = Instant::now();
    page.waiter = Waiter::default();

    let mut trace = Trace::default();
    // Boxed, since it holds every handler's future, and those nest deeper than the compiler
    // follows.
    let outcome = Box::pin(dispatch(page, action, shown, &mut trace)).await;
    let outcome = page.recover(outcome).await?;
    let acted = began.elapsed();
    let wait = page.waiter.waited();

    let detail = detail_for(action, shown);
    let compares_pixels = detail == Detail::Pixels && before.screenshot.is_some();
    page.take_snapshot(picture || compares_pixels).await?;
    let phases = Phases {
        act: acted.saturating_sub(wait),
        wait,
        look: began.elapsed() - acted,
    };

    let after = &**page.last_snapshot();
    let comparison = Comparison {
        before,
        after,
        detail,
        read_back: control_read_back(action, shown, before),
    };
    let effect = Effect {
        outcome,
        notices: page.driver.notices.take(page.driver.state()),
        change: Some(comparison.change()),
    };
    Ok(ActionResult {
        text: page.redact(&effect.to_string()),
        page_changed: !before.is_same_page(after) || before.dialog != after.dialog,
        fingerprint: fingerprint(after, detail, &effect),
        expected: expected::record(page, action, &since, &effect.notices),
        effect,
        trace,
        phases,
    })
}

/// Hands an action to its handler.
async fn dispatch(
    page: &mut Page,
    action: &Action,
    shown: &PageSnapshot,
    trace: &mut Trace,
) -> PageResult<Report> {
    if page.driver.open_dialog().is_some() && action.kind() != ActionKind::Dialog {
        return refuse(Refusal::DialogOpen);
    }
    let tab = page.driver.tab().to_owned();
    let target = |mark: &Number| target_of(shown, *mark, &tab);
    let optional = |mark: &Option<Number>| mark.as_ref().map(target).transpose();
    // Where a schema allows no null, a model writes 0 for no mark.
    let unless_zero = |mark: &Option<Number>| optional(&mark.filter(|mark| mark.0 > 0));
    match action {
        Action::Click { mark } => pointer::click(page, target(mark)?, Button::Left, 1).await,
        Action::DoubleClick { mark } => pointer::click(page, target(mark)?, Button::Left, 2).await,
        Action::RightClick { mark } => pointer::click(page, target(mark)?, Button::Right, 1).await,
        Action::Hover { mark } => pointer::hover(page, target(mark)?).await,
        Action::Check { mark } => pointer::set_checked(page, target(mark)?, true).await,
        Action::Uncheck { mark } => pointer::set_checked(page, target(mark)?, false).await,
        Action::ClickAt { x, y } => pointer::click_at(page, (*x, *y)).await,
        Action::Drag {
            mark,
            to,
            x,
            y,
            to_x,
            to_y,
            via,
        } => {
            let from = DragEnd::new(optional(mark)?, x.zip(*y));
            let to = DragEnd::new(optional(to)?, to_x.zip(*to_y));
            pointer::drag(page, from, via, to).await
        }
        Action::Fill { mark, text } => typing::fill(page, target(mark)?, text, trace).await,
        Action::Type { text } => typing::type_text(page, text, trace).await,
        Action::Press { keys } => keyboard::send_keys(page, keys, Stroke::Press).await,
        Action::KeyDown { keys } => keyboard::send_keys(page, keys, Stroke::Down).await,
        Action::KeyUp { keys } => keyboard::send_keys(page, keys, Stroke::Up).await,
        Action::Select { mark, option } => choose::select(page, target(mark)?, option).await,
        Action::Upload { mark, path } => choose::upload(page, target(mark)?, path).await,
        Action::Scroll { direction, mark } => {
            scroll::scroll(page, *direction, optional(mark)?).await
        }
        Action::Find { text } => scroll::find(page, text).await,
        Action::Wait { ms, text } => {
            let time = ms.map(|ms| Duration::from_millis(ms.0));
            scroll::wait(page, time, text.as_deref()).await
        }
        Action::Navigate { url } => navigate::navigate(page, url, trace).await,
        Action::Back => navigate::back(page).await,
        Action::Forward => navigate::forward(page).await,
        Action::Reload => navigate::reload(page).await,
        Action::SwitchTab { tab } => navigate::switch_tab(page, tab.0).await,
        Action::CloseTab { tab } => navigate::close_tab(page, tab.0).await,
        Action::Dialog { accept, text } => {
            navigate::answer_dialog(page, *accept, text.as_deref()).await
        }
        Action::Read {
            page: number,
            query,
            file,
        } => {
            let number = number.map_or(0, |number| number.0 as usize);
            let query = query.as_deref().unwrap_or_default();
            read::read(page, number, query, file.as_deref().unwrap_or_default()).await
        }
        Action::Extract(mapping) if mapping.rows.is_empty() => structures::find(page).await,
        Action::Extract(mapping) => extract::extract(page, mapping).await,
        Action::Zoom { x, y, to_x, to_y } => capture::zoom(page, [*x, *y, *to_x, *to_y]).await,
        Action::Capture { what, mark } => capture::capture(page, *what, unless_zero(mark)?).await,
        Action::Expect { what, text, mark } => {
            expect::expect(page, *what, text, unless_zero(mark)?).await
        }
        Action::AskVideo { .. } => refuse(Refusal::NeedsModel),
        Action::Custom { .. }
        | Action::AskUser { .. }
        | Action::Replan { .. }
        | Action::GiveUp { .. }
        | Action::Done { .. } => refuse(Refusal::NotOnPage),
    }
}

fn target_of<'a>(
    shown: &'a PageSnapshot,
    Number(mark): Number,
    tab: &str,
) -> PageResult<&'a Target> {
    match shown.control(mark) {
        Some((_, target)) if target.frame().tab == tab => Ok(target),
        Some(_) => refuse(Refusal::MarkInOtherTab(mark)),
        None if shown.marks.is_empty() => refuse(Refusal::NothingMarked(mark)),
        None => refuse(Refusal::NoSuchMark {
            mark,
            last: shown.marks.len(),
        }),
    }
}

/// The spec's detail, raised where the target's answer may be in no text.
fn detail_for(action: &Action, shown: &PageSnapshot) -> Detail {
    let is_picture =
        |mark: &Mark| mark.role == "canvas" || (mark.role == "clickable" && mark.name.is_empty());
    let on_picture = || {
        action
            .marks()
            .filter_map(|mark| shown.mark(mark))
            .any(is_picture)
    };
    match action.spec().detail {
        Detail::PageOnly => Detail::PageOnly,
        _ if action.marks().any(|mark| shown.is_drawn(mark)) => Detail::Pixels,
        Detail::LinesOrPixelsOfTarget if on_picture() => Detail::Pixels,
        Detail::LinesOrPixelsOfTarget => Detail::Lines,
        detail => detail,
    }
}

/// The control whose new state is in the action's own report.
fn control_read_back<'a>(
    action: &Action,
    shown: &'a PageSnapshot,
    before: &'a PageSnapshot,
) -> Option<&'a Mark> {
    match action {
        Action::Fill { mark, .. } | Action::Check { mark } | Action::Uncheck { mark } => {
            shown.mark(mark.0)
        }
        Action::Type { .. } => before.focused().filter(|mark| mark.role == "textbox"),
        _ => None,
    }
}

/// A part of a document that has not been read before counts as a new state of the page.
fn fingerprint(after: &PageSnapshot, detail: Detail, effect: &Effect) -> u64 {
    let mut hasher = DefaultHasher::new();
    match &effect.outcome {
        Ok(Report::Read(reading)) => reading.text().hash(&mut hasher),
        Ok(Report::Extracted(table)) => table.summary().hash(&mut hasher),
        _ => {}
    }
    pixels_of(after, detail).hash(&mut hasher);
    after.fingerprint() ^ hasher.finish()
}
