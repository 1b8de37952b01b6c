//! Handing a step that no longer works to the agents, and writing the mended recording.

use serde_json::Value;

use super::{Breakage, Player};
use crate::agent::{Agent, Rules, Settings, Variables};
use crate::run::replay::{Planned, Replay};
use crate::storage::recording::steps_from;
use crate::sys::os::write_atomically;
use crate::types::data;
use crate::types::error::Result;
use crate::types::outcome::Status;

/// The most decisions of the web agent for one broken step.
const HEALING_STEPS: u32 = 8;

/// The steps that take the place of a broken one.
pub(super) struct Mend {
    at: usize,
    steps: Vec<Value>,
}

impl Mend {
    /// `at` is past the last step for a goal that did not hold.
    pub(super) fn of(
        at: usize,
        mut steps: Vec<Value>,
        breakage: &Breakage,
        replay: &Replay,
    ) -> Self {
        // The step was done, and the agents went on from there.
        if matches!(breakage, Breakage::OtherEffect(_)) {
            steps.insert(0, without_effect(replay.original.steps[at].clone()));
        }
        Self { at, steps }
    }
}

impl Player<'_> {
    /// Returns the steps that the agents took in the place of `step`, or why they did not get
    /// there.
    pub(super) async fn heal(
        &mut self,
        replay: &Replay,
        trouble: &str,
        broken: &Planned,
        next: Option<&Planned>,
    ) -> Result<Result<Vec<Value>, String>> {
        let (Some(callers), Some(journal)) = (self.callers.clone(), self.session.journal.clone())
        else {
            return Ok(Err("there is no model".into()));
        };
        self.session
            .reporter
            .notice(format!("{trouble}; the agents take it over"));
        let variables = Variables::default()
            .with("task", &replay.recording().task)
            .with("trouble", trouble)
            .with("effect", broken.step.to_json()["effect"].to_string())
            .with("next", next.map_or("(none)".into(), Planned::words));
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
        Ok(Ok(steps_from(
            &entries,
            entries_before,
            replay.leeway().by_meaning,
        )))
    }

    pub(super) fn write_mended(&self, replay: &Replay, mends: Vec<Mend>) -> Result<()> {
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
}

fn without_effect(mut step: Value) -> Value {
    if let Some(fields) = step.as_object_mut() {
        fields.shift_remove("effect");
    }
    step
}
