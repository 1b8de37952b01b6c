//! Repeating a recording with no model, and handing a step that no longer works to the agents.
//!
//! A step is done only to a control that was clearly found, and counts only if it had its recorded
//! effect.

use async_trait::async_trait;
use serde_json::Value;

use super::replay::Replay;
use crate::agent::{Agent, Callers, Ending, ModelCaller, Rules, Settings, Variables, ask_video};
use crate::page::Page;
use crate::page::actions::capture::save_viewport;
use crate::page::effect::expected::{EffectCheck, Mismatch, Tolerance};
use crate::page::effect::{ActionResult, Report};
use crate::page::locate::{self, TargetQuery};
use crate::page::refusal::Refusal;
use crate::runtime::browser_session::BrowserSession;
use crate::runtime::code::{Ledger, Parts, run_code};
use crate::runtime::perform::{ActionRequest, Actor, Delegate, Picture};
use crate::storage::recording::{Step, steps_from};
use crate::sys::os::write_atomically;
use crate::types::action::{Action, ActionKind};
use crate::types::data::{self, Table};
use crate::types::error::Result;
use crate::types::outcome::{Outcome, Status};

/// The most decisions of the web agent for one broken step.
const HEALING_STEPS: u32 = 8;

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
}

impl Breakage {
    /// An assertion is what the user wants to know about, so no agent may make it true.
    fn may_be_healed(&self) -> bool {
        !matches!(
            self,
            Self::AssertionWithoutTarget(_) | Self::AssertionFalse { .. }
        )
    }

    fn status(&self) -> Status {
        match self {
            Self::NoTarget(_) | Self::Failed { .. } => Status::GaveUp,
            Self::OtherEffect(_)
            | Self::AssertionWithoutTarget(_)
            | Self::AssertionFalse { .. } => Status::CheckFailed,
        }
    }
}

/// The steps that take the place of a broken one.
struct Mend {
    at: usize,
    steps: Vec<Value>,
}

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

/// Whether a step would notice that the page before it is wrong.
fn checks_page((action, step): &(Action, Step)) -> bool {
    step.target.is_some()
        || matches!(
            action.kind(),
            ActionKind::Extract | ActionKind::Expect | ActionKind::RunCode
        )
}

impl Player<'_> {
    pub(super) async fn run(&mut self, replay: &Replay) -> Result<Ending> {
        let steps = replay.recording().resolved()?;
        let mut mends = Vec::new();
        for (at, (action, step)) in steps.iter().enumerate() {
            self.found.steps += 1;
            let later = &steps[at + 1..];
            let tolerance = Tolerance {
                other_data: replay.other_data,
                checked_later: later.iter().any(checks_page),
            };
            let Some(breakage) = self.play(action, step, tolerance, replay).await? else {
                continue;
            };
            let mut trouble = format!("step {}, {}, {breakage}", at + 1, step.words(action));
            if replay.heal.is_some() && breakage.may_be_healed() {
                match self
                    .heal(&replay.recording().task, &trouble, step, later.first())
                    .await?
                {
                    Ok(mut steps) => {
                        // The step was done, and the agents went on from there.
                        if matches!(breakage, Breakage::OtherEffect(_)) {
                            steps.insert(0, without_effect(replay.original.steps[at].clone()));
                        }
                        mends.push(Mend { at, steps });
                        continue;
                    }
                    Err(why) => trouble += &format!(". The agents could not mend it: {why}"),
                }
            }
            if let Some(file) = save_viewport(self.page, &format!("step {}.png", at + 1)).await {
                trouble += &format!(". See {}", file.display());
            }
            return Ok(Ending::new(breakage.status(), trouble));
        }
        self.write_mended(replay, mends)?;
        Ok(self.check_schema())
    }

    async fn play(
        &mut self,
        action: &Action,
        step: &Step,
        tolerance: Tolerance,
        replay: &Replay,
    ) -> Result<Option<Breakage>> {
        let has_drawn_target = step.locators().any(|locator| !locator.patch.is_empty());
        self.page.snapshot(has_drawn_target).await?;
        let query = |locator| TargetQuery::Recorded {
            locator,
            other_data: tolerance.other_data,
        };
        let queries: Vec<_> = step.locators().map(query).collect();
        let shown = match locate::resolve(self.page, &queries, replay.patience).await? {
            Ok(shown) => shown,
            Err(why) if action.kind() == ActionKind::Expect => {
                return Ok(Some(Breakage::AssertionWithoutTarget(why)));
            }
            Err(why) => return Ok(Some(Breakage::NoTarget(why))),
        };
        let check = EffectCheck::prepare(self.page, &step.effect, tolerance).await?;

        let request = ActionRequest {
            action,
            shown: &shown,
            step: self.found.steps,
            actor: Actor::Agent,
            picture: Picture::Kept,
        };
        if let Action::RunCode { code } = action {
            return self.play_code(request, code, step).await;
        }
        let mut delegate = VideoQuestions {
            web: self.callers.as_mut().map(|callers| &mut callers.web),
            answers: &mut self.found.answers,
        };
        let mut result = self
            .session
            .perform(self.page, request, &mut delegate)
            .await?
            .result;
        if result.is_unmet() {
            return Ok(Some(Breakage::AssertionFalse {
                effect: result.text,
            }));
        }
        if !result.is_ok() {
            return Ok(Some(Breakage::Failed {
                effect: result.text,
            }));
        }
        if let Some(Report::Extracted(table)) = result.take_report() {
            data::add_table(&mut self.found.tables, *table);
        }
        let mismatch = check
            .verify(self.page, &result.expected, replay.patience)
            .await?;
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

    /// Returns the steps that the agents took in the place of `step`, or why they did not get
    /// there.
    async fn heal(
        &mut self,
        task: &str,
        trouble: &str,
        step: &Step,
        next: Option<&(Action, Step)>,
    ) -> Result<Result<Vec<Value>, String>> {
        let (Some(callers), Some(journal)) = (self.callers.clone(), self.session.journal.clone())
        else {
            return Ok(Err("there is no model".into()));
        };
        self.session
            .reporter
            .notice(format!("{trouble}; the agents take it over"));
        let variables = Variables::default()
            .with("task", task)
            .with("trouble", trouble)
            .with("effect", step.to_json()["effect"].to_string())
            .with(
                "next",
                next.map_or("(none)".into(), |(action, step)| step.words(action)),
            );
        let task = callers.planner.prompts.render("heal", &variables)?;
        let entries_before = journal.read(false).await?.entries.len();

        let settings = Settings {
            max_steps: HEALING_STEPS,
            ..self.settings
        };
        let mut agent = Agent::new(
            self.session,
            self.page,
            callers,
            &task,
            settings,
            Rules::default(),
        );
        let ending = agent.run().await;
        self.callers = Some(agent.callers);
        for table in agent.tables {
            data::add_table(&mut self.found.tables, table);
        }
        let ending = ending?;
        if ending.status != Status::Done {
            return Ok(Err(ending.reason));
        }
        let entries = journal.read(false).await?.entries;
        Ok(Ok(steps_from(&entries, entries_before)))
    }

    fn write_mended(&self, replay: &Replay, mends: Vec<Mend>) -> Result<()> {
        let Some(file) = &replay.heal else {
            return Ok(());
        };
        if mends.is_empty() {
            return Ok(());
        }
        let mut mended = replay.original.clone();
        // From the last, so that a mend does not move the places before it.
        for Mend { at, steps } in mends.into_iter().rev() {
            mended.mend(at, steps, replay.recording());
        }
        write_atomically(file, mended.to_text().as_bytes())?;
        self.session
            .reporter
            .notice(format!("the mended recording is {}", file.display()));
        Ok(())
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

fn without_effect(mut step: Value) -> Value {
    if let Some(fields) = step.as_object_mut() {
        fields.shift_remove("effect");
    }
    step
}
