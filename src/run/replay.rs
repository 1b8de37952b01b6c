//! Repeating a recording with no model, and handing a step that no longer works to the agents.

use std::path::PathBuf;
use std::time::Duration;

use crate::agent::{Agent, Ending, ModelCaller, Rules, Settings, ask_video};
use crate::page::{ActionOutput, ActionResult, Page, TargetQuery};
use crate::policy::Secrets;
use crate::runtime::browser_session::BrowserSession;
use crate::runtime::perform::{ActionRequest, Picture};
use crate::storage::recording::{Recording, Step, steps_in};
use crate::types::action::Action;
use crate::types::data;
use crate::types::data::Table;
use crate::types::error::{Error, Result};
use crate::types::outcome::{Outcome, Status};
use crate::types::text::shape;
use crate::types::usage::Usage;

/// The most decisions of the web agent for one broken step.
const HEALING_STEPS: u32 = 8;

/// A recording, and how it is to be replayed.
#[derive(Clone)]
pub struct Replay {
    original: Recording,
    /// With the values that were given for its variables.
    used: Recording,
    other_data: bool,
    /// How long to wait for each control and each effect.
    pub patience: Duration,
    /// Where a mended recording goes. Without it, a broken step ends the replay.
    pub heal: Option<PathBuf>,
}

impl Replay {
    pub fn new<'a>(
        original: Recording,
        values: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self> {
        let mut replay = Self {
            used: original.clone(),
            original,
            other_data: false,
            patience: Duration::from_secs(10),
            heal: None,
        };
        for (name, value) in values {
            replay.other_data |= replay.used.set(name, value)?;
        }
        Ok(replay)
    }

    pub fn recording(&self) -> &Recording {
        &self.used
    }

    /// Refuses at once what would otherwise stop it halfway. Says whether it needs a model.
    pub(crate) fn check(&self, secrets: &Secrets, has_model: bool) -> Result<bool> {
        if self.original.steps.is_empty() {
            return Err(Error::Input(
                "that run did nothing on the page, so there is nothing to repeat".into(),
            ));
        }
        let mut needs_model = self.heal.is_some();
        for (number, (action, step)) in (1..).zip(self.original.resolved()?) {
            if let Some(name) = step.secrets().find(|name| !secrets.declares(name)) {
                let flag = if step.one_time { "--totp" } else { "--secret" };
                return Err(Error::Input(format!(
                    "step {number} types a secret: set the variable {name}, and pass {flag} {name}"
                )));
            }
            if let Action::Custom { name, .. } = &action {
                return Err(Error::Input(format!(
                    "step {number} is the action {name:?} of the program that made the run: take the step out"
                )));
            }
            needs_model |= matches!(action, Action::AskVideo { .. });
            if matches!(action, Action::AskVideo { .. }) && !has_model {
                return Err(Error::Input(format!(
                    "step {number} asks about a video, which needs a model: pass --model, or take the step out"
                )));
            }
        }
        Ok(needs_model)
    }
}

pub(crate) struct Player<'a> {
    pub session: &'a mut BrowserSession,
    pub page: &'a mut Page,
    /// The planner's and the web agent's, if a model is needed.
    pub callers: Option<(ModelCaller, ModelCaller)>,
    pub settings: Settings,
    pub rules: Rules,
    pub found: Findings,
}

/// What a replay has got so far. All of it is fresh.
#[derive(Default)]
pub(crate) struct Findings {
    steps: u32,
    tables: Vec<Table>,
    answers: Vec<String>,
}

/// How a step went wrong.
enum Break {
    NotDone(String),
    /// It was carried out, with another effect.
    Differed(String),
    Unmet(String),
}

impl Player<'_> {
    pub(crate) async fn run(&mut self, replay: &Replay) -> Result<Ending> {
        let steps = replay.used.resolved()?;
        let mut mends = Vec::new();
        for (at, (action, step)) in steps.iter().enumerate() {
            self.found.steps += 1;
            let checks = |(action, step): &(Action, Step)| {
                step.target.is_some()
                    || matches!(action, Action::Extract(_) | Action::Expect { .. })
            };
            let Some(broken) = self
                .play(action, step, replay, steps[at + 1..].iter().any(checks))
                .await?
            else {
                continue;
            };
            let (Break::NotDone(why) | Break::Differed(why) | Break::Unmet(why)) = &broken;
            let mut trouble = format!("step {}, {}, {why}", at + 1, step.words(action));
            if replay.heal.is_some() && !matches!(broken, Break::Unmet(_)) {
                let next = steps.get(at + 1).map(|(action, step)| step.words(action));
                match self.heal(&replay.used.task, &trouble, step, next).await? {
                    Ok(mut done) => {
                        let mut kept = replay.original.steps[at].clone();
                        kept.as_object_mut()
                            .and_then(|fields| fields.shift_remove("effect"));
                        done.splice(..0, matches!(broken, Break::Differed(_)).then_some(kept));
                        mends.push((at, done));
                        continue;
                    }
                    Err(why) => trouble += &format!(". The agents could not mend it: {why}"),
                }
            }
            let picture = self
                .page
                .save_picture(&format!("step {}.png", at + 1))
                .await
                .map(|file| format!(". See {}", file.display()));
            let status = if matches!(broken, Break::NotDone(_)) {
                Status::GaveUp
            } else {
                Status::CheckFailed
            };
            return Ok(Ending(
                status,
                trouble + picture.unwrap_or_default().as_str(),
            ));
        }
        self.page.finish_downloads().await;
        if let Some(file) = replay.heal.as_ref().filter(|_| !mends.is_empty()) {
            let mut mended = replay.original.clone();
            mends
                .into_iter()
                .rev()
                .for_each(|(at, steps)| mended.mend(at, steps, &replay.used));
            crate::sys::os::write_whole(file, mended.to_text().as_bytes())?;
            self.session
                .reporter
                .notice(format!("the mended recording is {}", file.display()));
        }
        let schema = self.rules.schema.as_deref();
        let misfit = schema.and_then(|schema| {
            schema.faults(
                &data::assemble(None, &self.found.tables, Some(schema)).unwrap_or_default(),
                "",
            )
        });
        Ok(
            misfit.map_or(Ending(Status::Done, String::new()), |faults| {
                Ending(
                    Status::CheckFailed,
                    format!("the data does not fit the schema: {faults}"),
                )
            }),
        )
    }

    async fn play(
        &mut self,
        action: &Action,
        step: &Step,
        replay: &Replay,
        checked_later: bool,
    ) -> Result<Option<Break>> {
        let Replay {
            other_data,
            patience,
            ..
        } = *replay;
        let sought: Vec<_> = step
            .locators()
            .map(|locator| TargetQuery::Recorded {
                locator,
                other_data,
            })
            .collect();
        let drawn = step.locators().any(|locator| !locator.patch.is_empty());
        self.page.observe(drawn).await?;
        let shown = match self.page.seek(&sought, patience).await? {
            Ok(shown) => shown,
            Err(why) if matches!(action, Action::Expect { .. }) => {
                return Ok(Some(Break::Unmet(format!("cannot be checked: {why}"))));
            }
            Err(why) => return Ok(Some(Break::NotDone(format!("was not done: {why}")))),
        };
        let mut before = self.page.baseline(&step.effect).await?;
        before.other_data = other_data;
        before.checked_later = checked_later;
        let request = ActionRequest {
            action,
            shown: &shown,
            step: self.found.steps,
            by_person: false,
            picture: Picture::Kept,
        };
        let effect = match (action, &mut self.callers) {
            (Action::AskVideo { text }, Some((_, web))) => {
                let answer = ask_video(self.page, web, text)
                    .await?
                    .map(|found| found.answer);
                self.found.answers.extend(answer.clone());
                let effect = ActionResult::of(answer.is_ok(), answer.unwrap_or_else(|why| why));
                self.session
                    .record_result(self.page, request, &effect, Vec::new())
                    .await
                    .map(|_| effect)?
            }
            _ => self.session.perform(self.page, request).await?.1,
        };
        match effect.found {
            Some(ActionOutput::Unmet) => {
                return Ok(Some(Break::Unmet(format!("is false: {}", effect.text))));
            }
            _ if !effect.ok => return Ok(Some(Break::NotDone(format!("failed: {}", effect.text)))),
            Some(ActionOutput::Table(table)) => data::keep(&mut self.found.tables, *table),
            _ => {}
        }
        let lack = match &effect.signs.alert {
            alert if !alert.is_empty() && shape(alert) != shape(&step.effect.alert) => {
                Some(format!("an alert said {alert}"))
            }
            _ => {
                self.page
                    .await_signs(&step.effect, &before, patience)
                    .await?
            }
        };
        Ok(lack.map(|lack| Break::Differed(format!("was done, but {lack}"))))
    }

    /// Returns the steps that the agents took in its place.
    async fn heal(
        &mut self,
        task: &str,
        trouble: &str,
        step: &Step,
        next: Option<String>,
    ) -> Result<Result<Vec<serde_json::Value>, String>> {
        let (Some(callers), Some(journal)) = (self.callers.clone(), self.session.journal.clone())
        else {
            return Ok(Err("there is no model".into()));
        };
        self.session
            .reporter
            .notice(format!("{trouble}; the agents take it over"));
        let effect = step.to_json()["effect"].to_string();
        let next = next.unwrap_or("(none)".into());
        let task = callers.0.prompts.render(
            "heal",
            &[
                ("task", task),
                ("trouble", trouble),
                ("effect", &effect),
                ("next", &next),
            ],
        )?;
        let known = journal.read(false).await?.entries.len();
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
        let (callers, tables) = agent.into_parts();
        self.callers = Some(callers);
        tables
            .into_iter()
            .for_each(|table| data::keep(&mut self.found.tables, table));
        Ok(match ending? {
            Ending(Status::Done, _) => Ok(steps_in(
                &journal.read(false).await?.entries[known..]
                    .iter()
                    .map(|entry| &entry.body)
                    .collect::<Vec<_>>(),
            )),
            Ending(_, why) => Err(why),
        })
    }

    pub(crate) fn outcome(&self, ending: Result<Ending>) -> Outcome {
        let Findings {
            steps,
            tables,
            answers,
        } = &self.found;
        let schema = self.rules.schema.as_deref();
        let usage = self
            .callers
            .as_ref()
            .map(|(planner, web)| Usage::of(planner.tokens, web.tokens))
            .unwrap_or_default();
        let outcome = Outcome {
            steps: *steps,
            usage,
            ..Outcome::at_the_end(ending, self.page, tables, schema)
        };
        Outcome {
            answer: Some(answers.join("\n")).filter(|answer| !answer.is_empty()),
            ..outcome
        }
    }
}
