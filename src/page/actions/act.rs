//! One action, from the page before it to its effect.
//!
//! An action is credited only with what it caused, and one that sent anything is never told as
//! having changed nothing.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use super::carry::carry_marks;
use super::circumstances::Done;
use super::dispatch::dispatch;
use super::{disclosure, sent};
use crate::browser::Tab;
use crate::page::Page;
use crate::page::effect::expected::{self, Before};
use crate::page::effect::{ActionResult, Comparison, Effect, PageChange, Report, Trace, pixels_of};
use crate::page::history::{HazardKind, Trigger, names_a_change};
use crate::page::observe::PageSnapshot;
use crate::page::refusal::{ProbeRefusal, Refusal};
use crate::page::repeats::{self, LastAction};
use crate::page::wait::{Waiter, await_approval};
use crate::types::action::{Action, ActionKind, Detail};
use crate::types::error::Result;
use crate::types::event::Phases;
use crate::types::mark::Mark;
use crate::types::notice::Notice;
use crate::types::traffic::SentRequest;

/// The newest messages of one action that are told.
const MOST_EVENTS: usize = 4;

/// An action with the page as it was just before.
struct Attempt<'a> {
    action: &'a Action,
    shown: &'a PageSnapshot,
    before: &'a PageSnapshot,
    detail: Detail,
    /// The tab as the browser had reported it.
    tab: Tab,
}

/// The action's marks are those of `shown`. With `picture`, the snapshot afterwards has a screenshot.
pub(crate) async fn act(
    page: &mut Page,
    action: &Action,
    shown: &PageSnapshot,
    picture: bool,
) -> Result<ActionResult> {
    let may_carry = !page.last_action.as_ref().is_some_and(|last| {
        last.was_unfinished && last.key.may_be(&action.key(|mark| shown.key_of(mark)))
    });
    let result = act_once(page, action, shown, picture).await?;
    let lost_its_page = matches!(
        result.effect.outcome,
        Err(Refusal::Probe(ProbeRefusal::OtherDocument))
    );
    if !lost_its_page || !may_carry {
        return Ok(result);
    }
    let Some(carried) = carry_marks(page, action, shown) else {
        return Ok(result);
    };
    for notice in result
        .effect
        .notices
        .into_iter()
        .chain([Notice::MarkCarried])
    {
        page.driver.notices.add(notice);
    }
    act_once(page, action, &carried, picture).await
}

/// For a person who has the page to themselves: nothing that they type is judged, and nothing is told.
pub(crate) async fn act_for_person(
    page: &mut Page,
    action: &Action,
    shown: &PageSnapshot,
) -> Result<()> {
    let outcome = Box::pin(dispatch(page, action, shown, &mut Trace::default())).await;
    let _refusal = page.recover(outcome).await?;
    page.take_snapshot(true).await
}

async fn act_once(
    page: &mut Page,
    action: &Action,
    shown: &PageSnapshot,
    picture: bool,
) -> Result<ActionResult> {
    let since = Before::now(page);
    let began = Instant::now();
    page.waiter = Waiter::default();
    // The last action may have led to another page since its snapshot.
    page.follow_history(None);
    let baseline = page.observer.baseline(&page.driver).await;
    repeats::notice_what_came_between(&page.driver, &since.snapshot, &baseline);
    let attempt = Attempt {
        action,
        shown,
        before: &baseline,
        detail: detail_for(action, shown),
        tab: page.driver.read_tab(Tab::clone).unwrap_or_default(),
    };

    let key = action.key(|mark| shown.key_of(mark));
    let asked = page.driver.policy.writes.questions();
    let mut trace = Trace::default();
    let mut outcome = if repeats::is_blind_repeat(&page.driver, page.last_action.as_ref(), &key)
        && !action.spec().only_looks
    {
        Err(Refusal::BlindRepeat)
    } else {
        attempt.note_trigger(page);
        // Boxed, since it holds every handler's future, and those nest deeper than the compiler follows.
        let outcome = match disclosure::judge(page, action, shown).await {
            Ok(()) => Box::pin(dispatch(page, action, shown, &mut trace)).await,
            Err(refusal) => Err(refusal),
        };
        page.recover(outcome).await?
    };
    if await_approval(&page.driver, asked, &attempt.tab).await {
        let settled = page.settle(None).await;
        let _ = page.recover(settled).await?;
    }
    let act = began.elapsed().saturating_sub(page.waiter.waited());

    let picture = picture || (attempt.detail == Detail::Pixels && baseline.screenshot.is_some());
    page.take_snapshot(picture).await?;
    if matches!(outcome, Ok(Report::Nothing)) {
        attempt.await_slow_effect(page, picture).await?;
    }
    match page.driver.policy.writes.end_action() {
        // Typing is done all the same, though the field's suggestions did not come.
        Some(denial) if action.spec().safe_to_repeat => {
            page.driver.notices.add(Notice::NotSent(denial))
        }
        Some(denial) => outcome = Err(Refusal::Denied(denial)),
        None => {}
    }
    let wait = page.waiter.waited();
    let phases = Phases {
        act,
        wait,
        look: began.elapsed().saturating_sub(act + wait),
    };

    let after = page.last_snapshot().clone();
    let sent = match attempt.detail {
        Detail::PageOnly => Vec::new(),
        _ => sent::since(page, &baseline, &attempt.tab),
    };
    let comparison = attempt.comparison(page, &after, &sent);
    let effect = attempt.effect(page, outcome, &comparison);
    let fingerprint = attempt.fingerprint(page, &effect);
    if sent.iter().any(SentRequest::is_write) {
        page.given_files = None;
    }
    page.last_action = Some(LastAction {
        key,
        fingerprint,
        was_unfinished: !after.lingering_frames.is_empty() || after.loading,
    });
    let wrote = attempt.may_have_written(page, &effect);
    let done = Done {
        action,
        shown,
        before: &baseline,
        after: &after,
        effect: &effect,
    };
    Ok(ActionResult {
        circumstances: done.circumstances(wrote),
        text: page.redact(&effect.to_string()),
        page_changed: !after.continues(&baseline) || baseline.dialog != after.dialog,
        wrote,
        fingerprint,
        expected: expected::record(page, action, &since, &comparison, &effect.notices),
        effect,
        trace,
        phases,
    })
}

impl<'a> Attempt<'a> {
    /// Tells the history what any page that comes now follows from.
    fn note_trigger(&self, page: &mut Page) {
        let named = self
            .action
            .marks()
            .next()
            .and_then(|mark| self.shown.mark(mark));
        page.history.trigger = match self.action.kind() {
            ActionKind::Navigate => Trigger::Address,
            ActionKind::Back => Trigger::Traversal(-1),
            ActionKind::Forward => Trigger::Traversal(1),
            ActionKind::Reload => Trigger::Reload,
            ActionKind::Extract => Trigger::Pager,
            // A page that comes now is still the earlier action's.
            ActionKind::Dialog => return,
            _ if self.action.spec().only_looks => return,
            _ => match named.or(self.before.focused()) {
                Some(mark) => Trigger::Control {
                    role: mark.role.clone(),
                    name: mark.name.clone(),
                },
                None => Trigger::Control {
                    role: String::new(),
                    name: String::new(),
                },
            },
        };
    }

    /// Settling gives up on long timers and slow answers. They are worth waiting for if the model
    /// would otherwise be told that nothing happened.
    async fn await_slow_effect(&self, page: &mut Page, picture: bool) -> Result<()> {
        let after = page.last_snapshot().clone();
        if after.lingering_frames.is_empty() || self.action.kind() == ActionKind::Wait {
            return Ok(());
        }
        if !matches!(
            self.comparison(page, &after, &[]).change(),
            PageChange::None(_)
        ) {
            return Ok(());
        }
        page.waiter
            .linger(&page.driver, &after.lingering_frames)
            .await;
        let settled = page.settle(None).await;
        let _ = page.recover(settled).await?;
        page.take_snapshot(picture).await?;
        page.observer.carry_own_changes(&after);
        Ok(())
    }

    fn effect(
        &self,
        page: &Page,
        outcome: Result<Report, Refusal>,
        comparison: &Comparison<'_>,
    ) -> Effect {
        let after = comparison.after;
        let mut change = comparison.change();
        let mut notices = page.driver.notices.take(page.driver.state());
        let events: Vec<_> = after.events_since(self.before).collect();
        for event in &events[events.len().saturating_sub(MOST_EVENTS)..] {
            change.leave_out(&event.text);
            notices.push(event.to_notice());
        }
        let selects = self.detail != Detail::PageOnly
            && !matches!(outcome, Ok(Report::Caret(_)))
            && after.selection != self.before.selection;
        Effect {
            outcome,
            sent: sent::worth_telling(page, &self.tab, comparison.sent, &notices),
            notices,
            change: Some(change),
            selection: after.selection.clone().filter(|_| selects),
        }
    }

    fn may_have_written(&self, page: &Page, effect: &Effect) -> bool {
        if effect.sent.0.iter().any(SentRequest::is_write) {
            return true;
        }
        // It has only asked whether to go on.
        let asks = effect.change.as_ref().is_some_and(PageChange::opens_dialog);
        if self.action.spec().safe_to_repeat || asks || effect.outcome.is_err() {
            return false;
        }
        if !page.last_snapshot().continues(self.before) {
            let entry = page.history.current(page.driver.tab());
            let hazard = entry.and_then(|entry| entry.hazard.as_ref());
            return hazard.is_some_and(|hazard| hazard.kind != HazardKind::Unclear);
        }
        let control = self.action.marks().find_map(|mark| self.shown.mark(mark));
        self.before.has_dialog()
            || control.is_some_and(|mark| names_a_change(&mark.role, &mark.name))
    }

    fn comparison(
        &self,
        page: &Page,
        after: &'a PageSnapshot,
        sent: &'a [SentRequest],
    ) -> Comparison<'a> {
        let is_wait = self.action.kind() == ActionKind::Wait;
        Comparison {
            before: self.before,
            after,
            detail: self.detail,
            read_back: control_read_back(self.action, self.shown, self.before),
            sent,
            restless_frames: (!is_wait).then(|| self.restless_frames(page)),
        }
    }

    /// Without the frame that the action was done in, whose next document may be its effect.
    fn restless_frames(&self, page: &Page) -> Vec<usize> {
        let mut frames = page.observer.restless_frames();
        for mark in self.action.marks() {
            let line = self
                .shown
                .lines
                .iter()
                .find(|line| line.mark.map(u64::from) == Some(mark));
            frames.retain(|frame| Some(*frame) != line.and_then(|line| line.frame));
        }
        frames
    }

    /// Equal for equal states of the page. A part of a document that has not been read before counts as a new one.
    fn fingerprint(&self, page: &Page, effect: &Effect) -> u64 {
        // However a restless page differs by now, this action has brought it to no new state.
        let did_nothing = matches!(effect.outcome, Ok(Report::Nothing) | Err(_))
            && matches!(
                effect.change,
                Some(PageChange::None(_) | PageChange::OnlySent(_))
            )
            && self.action.kind() != ActionKind::Wait;
        if did_nothing && let Some(last) = &page.last_action {
            return last.fingerprint;
        }
        let after = page.last_snapshot();
        let mut hasher = DefaultHasher::new();
        match &effect.outcome {
            Ok(Report::Read(reading)) => reading.text().hash(&mut hasher),
            Ok(Report::Extracted(table)) => table.summary().hash(&mut hasher),
            _ => {}
        }
        pixels_of(after, self.detail).hash(&mut hasher);
        after.fingerprint() ^ hasher.finish()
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
        Action::Fill { mark, .. }
        | Action::Edit { mark, .. }
        | Action::Check { mark }
        | Action::Uncheck { mark } => shown.mark(mark.0),
        Action::Type { .. } => before.focused().filter(|mark| mark.role == "textbox"),
        _ => None,
    }
}
