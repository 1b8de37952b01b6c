//! One step of a replay: finding its controls, doing it, and checking its effect.

use async_trait::async_trait;

use super::{Breakage, Player};
use crate::agent::{ModelCaller, ask_video};
use crate::page::effect::expected::{EffectCheck, Tolerance};
use crate::page::effect::{ActionResult, Report};
use crate::page::locate::{self, TargetQuery};
use crate::page::refusal::Refusal;
use crate::page::{Page, PageSnapshot, way};
use crate::run::replay::{Planned, Replay};
use crate::runtime::code::{Ledger, Parts, run_code};
use crate::runtime::perform::{ActionRequest, Actor, Delegate, Picture};
use crate::storage::recording::Step;
use crate::types::action::{Action, ActionKind};
use crate::types::data;
use crate::types::error::Result;
use crate::types::locator::Locator;

/// Answers `ask_video`, which is the one recorded action that needs a model.
struct VideoQuestions<'a> {
    web: Option<&'a mut ModelCaller>,
    answers: &'a mut Vec<String>,
}

#[async_trait]
impl Delegate for VideoQuestions<'_> {
    async fn perform(
        &mut self,
        page: &mut Page,
        request: ActionRequest<'_>,
    ) -> Result<Option<(Action, ActionResult)>> {
        let (Action::AskVideo { text }, Some(web)) = (request.action, &mut self.web) else {
            return Ok(None);
        };
        let answer = ask_video(page, web, text).await?.map(|found| found.answer);
        self.answers.extend(answer.as_ref().ok().cloned());
        let result = ActionResult::off_page(answer.map(Report::Foreign));
        Ok(Some((request.action.clone(), result)))
    }
}

impl Player<'_> {
    /// `checked_later` says that a later step or the goal would notice a page that is wrong.
    pub(super) async fn play(
        &mut self,
        planned: &Planned,
        checked_later: bool,
        replay: &Replay,
    ) -> Result<Option<Breakage>> {
        let Planned { action, step } = planned;
        let shown = match self.find_controls(step, replay).await? {
            Ok(shown) => shown,
            Err(why) if action.kind() == ActionKind::Expect => {
                return Ok(Some(Breakage::AssertionWithoutTarget(why)));
            }
            Err(_) if self.shows_opposite(planned, replay).await? => {
                return Ok(self.leave_out(planned));
            }
            Err(why) => return Ok(Some(Breakage::NoTarget(why))),
        };
        if step.sets.is_some_and(|switch| shown.is_switched(switch)) {
            return Ok(self.leave_out(planned));
        }
        let action = match self.at_present_points(planned, replay).await? {
            Ok(action) => action,
            Err(why) => return Ok(Some(Breakage::NoTarget(why))),
        };
        let request = ActionRequest {
            action: &action,
            shown: &shown,
            step: self.found.steps,
            actor: Actor::Agent,
            picture: Picture::Kept,
        };
        if let Action::RunCode { code } = &action {
            self.found.has_written = true;
            return self.play_code(request, code, step).await;
        }
        let tolerance = Tolerance {
            leeway: replay.leeway(),
            checked_later,
            may_be_idle: self.found.was_set_already,
        };
        self.act_and_verify(request, step, tolerance, replay).await
    }

    async fn find_controls(
        &mut self,
        step: &Step,
        replay: &Replay,
    ) -> Result<Result<PageSnapshot, Refusal>> {
        let has_drawn_target = step.locators().any(|locator| !locator.patch.is_empty());
        self.page.snapshot(has_drawn_target).await?;
        let query = |locator| TargetQuery::Recorded {
            locator,
            leeway: replay.leeway(),
        };
        let queries: Vec<_> = step.locators().map(query).collect();
        locate::resolve(self.page, &queries, replay.patience).await
    }

    /// Whether the page has `Unwatch` in the place of `Watch`, or the like.
    async fn shows_opposite(&mut self, planned: &Planned, replay: &Replay) -> Result<bool> {
        let is_toggle = replay.leeway().by_meaning && planned.action.kind() == ActionKind::Click;
        let opposites = planned
            .step
            .target
            .iter()
            .filter(|_| is_toggle)
            .flat_map(Locator::opposites);
        for opposite in opposites.collect::<Vec<_>>() {
            if self.shows(&opposite, replay.leeway()).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn leave_out(&mut self, planned: &Planned) -> Option<Breakage> {
        self.found.was_set_already = true;
        let words = planned.words();
        self.session
            .reporter
            .notice(format!("{words} is left out, since it is so already"));
        None
    }

    /// The action with each point where its anchor is now.
    async fn at_present_points(
        &mut self,
        planned: &Planned,
        replay: &Replay,
    ) -> Result<Result<Action, Refusal>> {
        let step = &planned.step;
        let mut points = [None, None];
        for (index, anchor) in [&step.at, &step.to_at].into_iter().enumerate() {
            let Some(anchor) = anchor else { continue };
            match way::point_of(self.page, anchor, index == 0, replay.patience).await? {
                Ok(point) => points[index] = Some(point),
                Err(why) => return Ok(Err(why)),
            }
        }
        Ok(Ok(planned.action.with_points(points)))
    }

    async fn act_and_verify(
        &mut self,
        request: ActionRequest<'_>,
        step: &Step,
        tolerance: Tolerance,
        replay: &Replay,
    ) -> Result<Option<Breakage>> {
        let check = EffectCheck::prepare(self.page, &step.effect, tolerance).await?;
        let mut delegate = VideoQuestions {
            web: self.callers.as_mut().map(|callers| &mut callers.web),
            answers: &mut self.found.answers,
        };
        let mut result = self
            .session
            .perform(self.page, request, &mut delegate)
            .await?
            .result;
        self.found.has_written |= result.wrote && !step.sign_in;
        if result.is_unmet() {
            return Ok(Some(Breakage::AssertionFalse {
                effect: result.text,
            }));
        }
        if result.was_covered() {
            return Ok(Some(Breakage::Covered {
                effect: result.text,
            }));
        }
        if !result.is_ok() {
            return Ok(Some(Breakage::Failed {
                effect: result.text,
            }));
        }
        let mismatch = check.verify(self.page, &result, replay.patience).await?;
        if let Some(Report::Extracted(table)) = result.take_report() {
            data::add_table(&mut self.found.tables, *table);
        }
        if !step.effect.sends.is_empty() {
            self.found.was_set_already = false;
        }
        if mismatch.is_none() && tolerance.leeway.by_meaning {
            self.found
                .new_ids
                .learn(&step.effect.path, &self.page.url());
        }
        Ok(mismatch.map(Breakage::OtherEffect))
    }

    /// Code that stopped when it was recorded may stop at the same line again, since later steps go
    /// on from there.
    async fn play_code(
        &mut self,
        request: ActionRequest<'_>,
        code: &str,
        step: &Step,
    ) -> Result<Option<Breakage>> {
        let mut parts = Parts {
            session: self.session,
            page: self.page,
            tables: &mut self.found.tables,
            schema: self.rules.schema.as_deref(),
        };
        let result = run_code(&mut parts, request, code, Ledger::default())
            .await?
            .result;
        let as_recorded =
            step.effect.stops_at > 0 && result.expected.stops_at == step.effect.stops_at;
        if !result.is_ok() && !as_recorded {
            return Ok(Some(Breakage::Failed {
                effect: result.text,
            }));
        }
        let output = result.code_report().map(|report| report.output.clone());
        self.found
            .answers
            .extend(output.filter(|output| result.is_ok() && !output.is_empty()));
        Ok(None)
    }
}
