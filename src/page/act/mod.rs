//! Carrying out one action and observing its effect. `docs/actions.md` lists what each one checks.

mod choose;
mod expect;
mod navigate;
mod pointer;
mod scroll;
mod typing;

use std::time::{Duration, Instant};

use super::effect::{ActionResult, Detail};
use super::view::{PageSnapshot, Target};
use super::watch::{Fault, Outcome, told};
use super::{Page, effect};
use crate::browser::Button;
use crate::types::action::{Action, Number};
use crate::types::error::Result;
use crate::types::event::Phases;
use crate::types::mark::{Mark, MarkSource};
use crate::types::text::quote;

impl Page {
    /// The action's marks are those of `shown`. With `picture`, the look afterwards has a screenshot.
    pub(crate) async fn act(
        &mut self,
        action: &Action,
        shown: &PageSnapshot,
        picture: bool,
    ) -> Result<ActionResult> {
        let before = self.view.clone();
        let downloads = self.files.downloads.len();
        let began = Instant::now();
        self.waited = Duration::ZERO;
        self.overdue = false;
        let report = self.perform(action, shown).await;
        let report = self.for_the_model(report).await?;
        let acted = began.elapsed();
        let wait = self.waited;
        let detail = detail_for(action, shown);
        self.look(picture || (detail == Detail::Pixels && before.screenshot.is_some()))
            .await?;
        let phases = Phases {
            act: acted.saturating_sub(wait),
            wait,
            look: began.elapsed() - acted,
        };

        let ok = report.is_ok();
        let mut parts: Vec<_> = [report.unwrap_or_else(|why| why)]
            .into_iter()
            .filter(|report| !report.is_empty())
            .collect();
        parts.extend(self.take_notices());
        let read_back = match action {
            Action::Fill { mark, .. } | Action::Check { mark } | Action::Uncheck { mark } => {
                shown.mark(mark.0)
            }
            Action::Type { .. } => before.focused().filter(|mark| mark.role == "textbox"),
            _ => None,
        };
        let read_back = read_back.map(|mark| format!("{} {}", mark.role, quote(&mark.name)));
        parts.extend(effect::difference(
            &before,
            &self.view,
            detail,
            read_back.as_deref(),
        ));
        if parts.is_empty() {
            parts.push(
                if self.view.loading {
                    "nothing changed yet; the page is still working"
                } else if detail == Detail::Pixels && before.screenshot.is_some() {
                    "nothing changed in the text, the controls or the picture"
                } else {
                    "nothing changed in the text or controls in view"
                }
                .into(),
            );
        }
        let page_changed = effect::page_changed(&before, &self.view);
        let state = effect::state(&self.view, detail, self.found.as_ref());
        let text = self.policy.secrets.redact(&parts.join("; "));
        let signs = self.signs(action, &before, downloads, &parts);
        Ok(ActionResult {
            ok,
            text,
            page_changed,
            state,
            phases,
            found: self.found.take(),
            signs,
        })
    }

    /// Sorts the faults into those that end the run and, inside, those that a model is told.
    pub(super) async fn for_the_model<T>(
        &mut self,
        outcome: Outcome<T>,
    ) -> Result<Result<T, String>> {
        Ok(match outcome {
            Ok(value) => Ok(value),
            Err(Fault::Told(why)) => Err(why),
            Err(Fault::Interrupted) => {
                Err("the page changed before the action was complete".into())
            }
            Err(Fault::Hung(why)) => {
                self.recover(why, true).await?;
                Err("it is not known whether the action took effect".into())
            }
            Err(Fault::Fatal(error)) => return Err(error),
        })
    }

    /// Returns what the action itself read back, which may be nothing.
    async fn perform(&mut self, action: &Action, shown: &PageSnapshot) -> Outcome<String> {
        if self.open_dialog().is_some() && !matches!(action, Action::Dialog { .. }) {
            return told("a dialog is open; answer it with `dialog` first");
        }
        let current = self.tabs.current.clone();
        let target = |mark: &Number| target_of(shown, *mark, &current);
        match action {
            Action::Click { mark } => self.click(target(mark)?, Button::Left, 1).await,
            Action::DoubleClick { mark } => self.click(target(mark)?, Button::Left, 2).await,
            Action::RightClick { mark } => self.click(target(mark)?, Button::Right, 1).await,
            Action::Hover { mark } => self.hover(target(mark)?).await,
            Action::Check { mark } => self.set_checked(target(mark)?, true).await,
            Action::Uncheck { mark } => self.set_checked(target(mark)?, false).await,
            Action::ClickAt { x, y } => self.click_at((*x, *y)).await,
            Action::Drag {
                mark,
                to,
                x,
                y,
                to_x,
                to_y,
                via,
            } => {
                let from = mark.as_ref().map(target).transpose()?;
                let to = to.as_ref().map(target).transpose()?;
                self.drag((from, x.zip(*y)), via, (to, to_x.zip(*to_y)))
                    .await
            }
            Action::Fill { mark, text } if let Some(spot) = &target(mark)?.spot => {
                self.fill_drawn(target(mark)?, spot.is_blank(), text).await
            }
            Action::Select { mark, .. } if target(mark)?.spot.is_some() => {
                told("this control is only drawn; click it, and then the option")
            }
            Action::Fill { mark, text } => self.fill(target(mark)?, text).await,
            Action::Type { text } => self.type_text(text).await,
            Action::Press { keys } => self.keys(keys, true, true).await,
            Action::KeyDown { keys } => self.keys(keys, true, false).await,
            Action::KeyUp { keys } => self.keys(keys, false, true).await,
            Action::Select { mark, option } => self.select(target(mark)?, option).await,
            Action::Upload { mark, path } => self.upload(target(mark)?, path).await,
            Action::Scroll { direction, mark } => {
                self.scroll(*direction, mark.as_ref().map(target).transpose()?)
                    .await
            }
            Action::Find { text } => self.find(text).await,
            Action::Wait { ms, text } => {
                self.wait(ms.map(|ms| Duration::from_millis(ms.0)), text.as_deref())
                    .await
            }
            Action::Navigate { url } => self.navigate(url).await,
            Action::Back => self.traverse(-1).await,
            Action::Forward => self.traverse(1).await,
            Action::Reload => self.reload().await,
            Action::SwitchTab { tab } => self.switch_tab(tab.0).await,
            Action::CloseTab { tab } => self.close_tab(tab.0).await,
            Action::Dialog { accept, text } => self.answer(*accept, text.as_deref()).await,
            Action::Read { page, query, file } => {
                self.read(
                    page.map_or(0, |page| page.0 as usize),
                    query.as_deref().unwrap_or_default(),
                    file.as_deref().unwrap_or_default(),
                )
                .await
            }
            Action::Extract(mapping) => self.extract(mapping).await,
            Action::Zoom { x, y, to_x, to_y } => self.zoom([*x, *y, *to_x, *to_y]).await,
            Action::Capture { what, mark } => {
                self.capture(
                    *what,
                    mark.as_ref()
                        .filter(|mark| mark.0 > 0)
                        .map(target)
                        .transpose()?,
                )
                .await
            }
            Action::Expect { what, text, mark } => {
                self.expect(
                    *what,
                    text,
                    mark.as_ref()
                        .filter(|mark| mark.0 > 0)
                        .map(target)
                        .transpose()?,
                )
                .await
            }
            Action::AskVideo { .. } => told("this needs a model"),
            Action::Custom { .. }
            | Action::AskUser { .. }
            | Action::Replan { .. }
            | Action::GiveUp { .. }
            | Action::Done { .. } => told("this is not an action on the page"),
        }
    }
}

fn target_of<'a>(shown: &'a PageSnapshot, Number(mark): Number, tab: &str) -> Outcome<&'a Target> {
    match shown.control(mark).map(|(_, target)| target) {
        Some(target) if target.place.frame.tab == tab => Ok(target),
        Some(_) => told(format!("mark {mark} is in another tab")),
        None if shown.marks.is_empty() => told(format!(
            "there is no mark {mark}; nothing in view is marked"
        )),
        None => told(format!(
            "there is no mark {mark}; the marks went from 1 to {}",
            shown.marks.len()
        )),
    }
}

fn detail_for(action: &Action, shown: &PageSnapshot) -> Detail {
    match action {
        Action::Scroll { .. }
        | Action::Find { .. }
        | Action::Read { .. }
        | Action::Extract(_)
        | Action::Zoom { .. }
        | Action::Capture { .. }
        | Action::Expect { .. } => Detail::PageOnly,
        Action::Drag { .. } => Detail::Pixels,
        _ if action.marks().any(|mark| {
            shown
                .mark(mark)
                .is_some_and(|mark| mark.source == MarkSource::Vision)
        }) =>
        {
            Detail::Pixels
        }
        Action::ClickAt { .. } | Action::Type { .. } | Action::Press { .. } => {
            Detail::LinesAndPixels
        }
        Action::Click { mark } | Action::DoubleClick { mark }
            if shown.mark(mark.0).is_some_and(is_a_picture) =>
        {
            Detail::Pixels
        }
        _ => Detail::Lines,
    }
}

/// A surface or a bare shape, whose answer to a click may be in no text.
fn is_a_picture(mark: &Mark) -> bool {
    mark.role == "canvas" || (mark.role == "clickable" && mark.name.is_empty())
}
