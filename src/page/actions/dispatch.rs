//! Hands each action to its handler.

use std::time::Duration;

use super::keyboard::{self, Stroke};
use super::pointer::{self, DragEnd};
use super::{capture, choose, edit, expect, extract, navigate, read, scroll, typing, upload};
use crate::browser::Button;
use crate::page::Page;
use crate::page::effect::{Report, Trace};
use crate::page::error::{PageResult, refuse};
use crate::page::observe::PageSnapshot;
use crate::page::refusal::Refusal;
use crate::page::target::Target;
use crate::types::action::{Action, ActionKind, Number};

pub(super) async fn dispatch(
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
    // A model may write 0 for no mark.
    let optional = |mark: &Option<Number>| {
        let named = mark.as_ref().filter(|mark| mark.0 > 0);
        named.map(target).transpose()
    };
    match action {
        Action::Click { mark } => pointer::click(page, target(mark)?, Button::Left, 1).await,
        Action::DoubleClick { mark } => pointer::click(page, target(mark)?, Button::Left, 2).await,
        Action::RightClick { mark } => pointer::click(page, target(mark)?, Button::Right, 1).await,
        Action::Hover { mark } => pointer::hover(page, target(mark)?).await,
        Action::Check { mark } => pointer::set_checked(page, target(mark)?, true).await,
        Action::Uncheck { mark } => pointer::set_checked(page, target(mark)?, false).await,
        Action::ClickAt { x, y } => pointer::click_at(page, (*x, *y)).await,
        Action::HoverAt { x, y } => pointer::hover_at(page, (*x, *y)).await,
        Action::Hold { mark, ms } => {
            let time = ms.map(|ms| Duration::from_millis(ms.0));
            pointer::hold(page, target(mark)?, time).await
        }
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
        Action::Edit { mark, old, new } => edit::edit(page, target(mark)?, old, new).await,
        Action::Type { text } => typing::type_text(page, text, trace).await,
        Action::Press { keys } => keyboard::send_keys(page, keys, Stroke::Press).await,
        Action::KeyDown { keys } => keyboard::send_keys(page, keys, Stroke::Down).await,
        Action::KeyUp { keys } => keyboard::send_keys(page, keys, Stroke::Up).await,
        Action::Select { mark, option } => choose::select(page, target(mark)?, option).await,
        Action::Upload { mark, path, more } => {
            let names = std::iter::once(path).chain(more).collect();
            upload::upload(page, target(mark)?, names).await
        }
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
        Action::Extract(mapping) => extract::extract(page, mapping).await,
        Action::Zoom { x, y, to_x, to_y } => capture::zoom(page, [*x, *y, *to_x, *to_y]).await,
        Action::Capture { what, mark } => capture::capture(page, *what, optional(mark)?).await,
        Action::Expect { what, text, mark } => {
            expect::expect(page, *what, text, optional(mark)?).await
        }
        Action::AskVideo { .. } => refuse(Refusal::NeedsModel),
        Action::RunCode { .. }
        | Action::Custom { .. }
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
