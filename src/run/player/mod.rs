//! Repeating a recording with no model.
//!
//! A step is done only to a control that was clearly found, and counts only if it had its recorded
//! effect. The replay is done only if the checks of its goal hold after the last one.

mod heal;
mod new_ids;
mod step;
mod way;

use self::heal::Mend;
use self::new_ids::NewIds;
use super::replay::{Planned, Replay};
use crate::agent::{Callers, Ending, Rules, Settings};
use crate::page::Page;
use crate::page::actions::capture::save_viewport;
use crate::page::effect::expected::Mismatch;
use crate::page::refusal::Refusal;
use crate::page::way::looks_signed_out;
use crate::runtime::browser_session::BrowserSession;
use crate::types::action::ActionKind;
use crate::types::data::{self, Table};
use crate::types::error::Result;
use crate::types::outcome::{Outcome, Status};

/// How many banners and the like are closed for one step.
const MOST_OBSTACLES: usize = 3;

pub(super) struct Player<'a> {
    pub session: &'a mut BrowserSession,
    pub page: &'a mut Page,
    /// None if no model is needed.
    pub callers: Option<Callers>,
    pub settings: Settings,
    pub rules: Rules,
    pub found: Findings,
}

/// What a replay has got so far. All of it is fresh.
#[derive(Default)]
pub(super) struct Findings {
    steps: u32,
    tables: Vec<Table>,
    /// What code put out, and what videos showed.
    answers: Vec<String>,
    new_ids: NewIds,
    /// A step may have changed the site, so the replay cannot start again.
    has_written: bool,
    /// Since the last write, a step was left out as having been done already.
    was_set_already: bool,
    mends: Vec<Mend>,
}

/// How a step went wrong.
#[derive(derive_more::Display)]
enum Breakage {
    #[display("was not done: {_0}")]
    NoTarget(Refusal),
    #[display("failed: {effect}")]
    Failed { effect: String },
    #[display("was done, but {_0}")]
    OtherEffect(Mismatch),
    #[display("cannot be checked: {_0}")]
    AssertionWithoutTarget(Refusal),
    #[display("is false: {effect}")]
    AssertionFalse { effect: String },
    #[display("failed: {effect}")]
    Covered { effect: String },
    #[display("needs a sign-in{}", secret.as_ref().map(|name| format!(", which needs --secret {name}")).unwrap_or_default())]
    SignedOut { secret: Option<String> },
}

impl Breakage {
    /// An assertion is what the user wants to know about, so no agent may make it true.
    fn may_be_healed(&self) -> bool {
        !matches!(
            self,
            Self::AssertionWithoutTarget(_)
                | Self::AssertionFalse { .. }
                | Self::SignedOut { secret: Some(_) }
        )
    }

    fn status(&self) -> Status {
        match self {
            Self::NoTarget(_) | Self::Failed { .. } | Self::Covered { .. } => Status::GaveUp,
            Self::SignedOut { .. } => Status::NeedsLogin,
            Self::OtherEffect(_)
            | Self::AssertionWithoutTarget(_)
            | Self::AssertionFalse { .. } => Status::CheckFailed,
        }
    }
}

/// Whether a step would notice that the page before it is wrong.
fn checks_page(Planned { action, step }: &Planned) -> bool {
    let has_place = step.target.is_some() || step.at.is_some();
    (has_place && !step.optional)
        || matches!(
            action.kind(),
            ActionKind::Extract | ActionKind::Expect | ActionKind::RunCode
        )
}

impl Player<'_> {
    pub(super) async fn run(&mut self, replay: &Replay) -> Result<Ending> {
        let steps = replay.steps()?;
        let goal = replay.goal()?;
        let mut may_sign_in = replay.leeway().by_meaning;
        let mut at = 0;
        while at < steps.len() {
            let (count, breakage) = self
                .advance(&steps[at..], &steps[..at], !goal.is_empty(), replay)
                .await?;
            let Some(mut breakage) = breakage else {
                at += count;
                continue;
            };
            let may_start_again =
                !self.found.has_written && !steps[at].step.sign_in && self.found.mends.is_empty();
            if may_sign_in && may_start_again && looks_signed_out(self.page).await? {
                may_sign_in = false;
                match self.sign_in_again(replay).await? {
                    Some(why_not) => breakage = why_not,
                    None => {
                        self.found.tables.clear();
                        at = 0;
                        continue;
                    }
                }
            }
            let trouble = format!("step {}, {}, {breakage}", at + 1, steps[at].words());
            if let Some(ending) = self
                .mend_or_stop(at, &steps[at..], &breakage, trouble, replay)
                .await?
            {
                return Ok(ending);
            }
            at += 1;
        }
        if let Some(ending) = self.check_goal(&goal, steps.len(), replay).await? {
            return Ok(ending);
        }
        let mends = std::mem::take(&mut self.found.mends);
        self.write_mended(replay, mends)?;
        Ok(self.check_schema())
    }

    /// Does the first of the steps, or passes over those that are not needed. Returns how many it has
    /// dealt with.
    async fn advance(
        &mut self,
        steps: &[Planned],
        earlier: &[Planned],
        has_goal: bool,
        replay: &Replay,
    ) -> Result<(usize, Option<Breakage>)> {
        let planned = self.found.new_ids.put_in(&steps[0]);
        let begins_sign_in =
            planned.step.sign_in && earlier.last().is_none_or(|last| !last.step.sign_in);
        if begins_sign_in || planned.step.optional {
            let count = steps
                .iter()
                .take_while(|other| other.step.sign_in && begins_sign_in)
                .count()
                .max(1);
            let next = steps[count..].iter().find(|other| !other.step.optional);
            if !self.is_needed(&planned, next, replay).await? {
                return Ok((count, None));
            }
            if let Some(missing) = self.missing_secret(&steps[..count]) {
                return Ok((1, Some(missing)));
            }
        }
        self.found.steps += 1;
        if planned.step.optional {
            self.play(&planned.without_effect(), true, replay).await?;
            return Ok((1, None));
        }
        let checked_later = has_goal || steps[1..].iter().any(checks_page);
        let mut breakage = self.play(&planned, checked_later, replay).await?;
        for _ in 0..MOST_OBSTACLES {
            let was_not_done = matches!(
                breakage,
                Some(Breakage::NoTarget(_) | Breakage::Covered { .. })
            );
            if !was_not_done || !replay.leeway().by_meaning || !self.clear_obstacle().await? {
                break;
            }
            breakage = self.play(&planned, checked_later, replay).await?;
        }
        Ok((1, breakage))
    }

    /// None if all its checks hold, if need be after the agents have had their turn.
    async fn check_goal(
        &mut self,
        goal: &[Planned],
        at: usize,
        replay: &Replay,
    ) -> Result<Option<Ending>> {
        let Some((check, why)) = self.unmet_check(goal, replay).await? else {
            return Ok(None);
        };
        let trouble = format!(
            "all steps were done, and the goal is not met: {} {why}",
            check.words()
        );
        if replay.heal.is_some()
            && let Ok(steps) = self.heal(replay, &trouble, &check, None).await?
            && self.unmet_check(goal, replay).await?.is_none()
        {
            self.found.mends.push(Mend::of(at, steps, &why, replay));
            return Ok(None);
        }
        Ok(Some(
            self.stop(Status::CheckFailed, trouble, "goal.png").await,
        ))
    }

    async fn unmet_check(
        &mut self,
        goal: &[Planned],
        replay: &Replay,
    ) -> Result<Option<(Planned, Breakage)>> {
        for check in goal {
            let check = self.found.new_ids.put_in(check);
            if let Some(breakage) = self.play(&check, false, replay).await? {
                return Ok(Some((check, breakage)));
            }
        }
        Ok(None)
    }

    /// None if the agents have mended the first of the steps.
    async fn mend_or_stop(
        &mut self,
        at: usize,
        steps: &[Planned],
        breakage: &Breakage,
        mut trouble: String,
        replay: &Replay,
    ) -> Result<Option<Ending>> {
        if replay.heal.is_some() && breakage.may_be_healed() {
            match self.heal(replay, &trouble, &steps[0], steps.get(1)).await? {
                Ok(mended) => {
                    self.found
                        .mends
                        .push(Mend::of(at, mended, breakage, replay));
                    return Ok(None);
                }
                Err(why) => trouble += &format!(". The agents could not mend it: {why}"),
            }
        }
        let picture = format!("step {}.png", at + 1);
        Ok(Some(self.stop(breakage.status(), trouble, &picture).await))
    }

    async fn stop(&mut self, status: Status, mut trouble: String, picture: &str) -> Ending {
        if let Some(file) = save_viewport(self.page, picture).await {
            trouble += &format!(". See {}", file.display());
        }
        Ending::new(status, trouble)
    }

    fn check_schema(&self) -> Ending {
        let Some(schema) = self.rules.schema.as_deref() else {
            return Ending::done();
        };
        let data = data::assemble(None, &self.found.tables, Some(schema));
        match schema.violations(&data.unwrap_or_default(), "") {
            Some(faults) => Ending::new(
                Status::CheckFailed,
                format!("the data does not fit the schema: {faults}"),
            ),
            None => Ending::done(),
        }
    }

    pub(super) fn outcome(&self, ending: Result<Ending>) -> Outcome {
        let schema = self.rules.schema.as_deref();
        let mut outcome = Outcome::at_the_end(ending, self.page, &self.found.tables, schema);
        outcome.steps = self.found.steps;
        outcome.usage = self
            .callers
            .as_ref()
            .map(Callers::usage)
            .unwrap_or_default();
        outcome.answer = Some(self.found.answers.join("\n")).filter(|answer| !answer.is_empty());
        outcome
    }
}
