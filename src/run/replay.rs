//! A recording with the values and the options for one replay. `player` carries it out.

use std::path::PathBuf;
use std::time::Duration;

use crate::policy::Secrets;
use crate::storage::recording::{Recording, Step};
use crate::types::action::Action;
use crate::types::error::{Error, Result};
use crate::types::expected_effect::ExpectedEffect;
use crate::types::locator::Leeway;

/// A recording, and how it is to be replayed.
#[derive(Clone)]
pub struct Replay {
    pub(super) original: Recording,
    /// With the values that were given for its variables.
    used: Recording,
    /// One of those differs from the recorded one.
    other_data: bool,
    /// How long to wait for each control and each effect.
    pub patience: Duration,
    /// Where a mended recording goes. Without it, a broken step ends the replay.
    pub heal: Option<PathBuf>,
    /// Another run on the same site, whose sign-in serves if this one has none and needs one.
    pub sign_in: Option<Recording>,
}

/// A step with its variables filled in.
#[derive(Clone)]
pub(super) struct Planned {
    /// Its marks count the step's locators from 1.
    pub action: Action,
    pub step: Step,
}

impl Planned {
    fn all(steps: Vec<(Action, Step)>) -> Vec<Self> {
        steps
            .into_iter()
            .map(|(action, step)| Self { action, step })
            .collect()
    }

    pub(super) fn words(&self) -> String {
        self.step.words(&self.action)
    }

    pub(super) fn without_effect(&self) -> Self {
        let mut planned = self.clone();
        planned.step.effect = ExpectedEffect::default();
        planned
    }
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
            sign_in: None,
        };
        for (name, value) in values {
            replay.other_data |= replay.used.set(name, value)?;
        }
        Ok(replay)
    }

    pub fn recording(&self) -> &Recording {
        &self.used
    }

    pub(super) fn leeway(&self) -> Leeway {
        Leeway {
            other_data: self.other_data,
            by_meaning: self.original.is_by_meaning(),
        }
    }

    pub(super) fn steps(&self) -> Result<Vec<Planned>> {
        let mut steps = Planned::all(self.used.resolved()?);
        let recorded = self
            .original
            .resolved()?
            .into_iter()
            .filter(|_| self.original.is_by_meaning());
        for (Planned { step, .. }, (_, recorded)) in steps.iter_mut().zip(recorded) {
            for (locator, recorded) in step
                .target
                .iter_mut()
                .chain(&mut step.to)
                .zip(recorded.locators())
            {
                locator.forget_item(recorded);
            }
        }
        Ok(steps)
    }

    pub(super) fn goal(&self) -> Result<Vec<Planned>> {
        self.used.goal().map(Planned::all)
    }

    /// Its own first sign-in, or else that of the other run.
    pub(super) fn sign_in_steps(&self) -> Result<Vec<Planned>> {
        let mut sources = [Some(&self.used), self.sign_in.as_ref()]
            .into_iter()
            .flatten();
        let Some(recording) = sources.find(|recording| recording.signs_in()) else {
            return Ok(Vec::new());
        };
        let steps = Planned::all(recording.resolved()?).into_iter();
        Ok(steps
            .skip_while(|planned| !planned.step.sign_in)
            .take_while(|planned| planned.step.sign_in)
            .collect())
    }

    /// Refuses at once what would otherwise stop it halfway. Says whether it needs a model.
    ///
    /// A browser that `has_login` may need no sign-in, and so none of its secrets.
    pub(crate) fn check(
        &self,
        secrets: &Secrets,
        has_model: bool,
        has_login: bool,
    ) -> Result<bool> {
        if self.original.steps.is_empty() {
            return Err(Error::Input(
                "that run did nothing on the page, so there is nothing to repeat".into(),
            ));
        }
        let mut needs_model = self.heal.is_some();
        for (number, (action, step)) in (1..).zip(self.original.resolved()?) {
            let mut undeclared = step.secrets().filter(|name| !secrets.declares(name));
            if let Some(name) = undeclared.next().filter(|_| !(step.sign_in && has_login)) {
                let flag = if step.one_time { "--totp" } else { "--secret" };
                return Err(Error::Input(format!(
                    "step {number} types a secret: set the variable {name}, and pass {flag} {name}"
                )));
            }
            if step.literal && !secrets.offers().is_empty() {
                return Err(Error::Input(format!(
                    "step {number} types a ${{NAME}} as text, which a replay with secrets would \
                     take for one: replay it without --secret and --totp, or take the step out"
                )));
            }
            if let Action::Custom { name, .. } = &action {
                return Err(Error::Input(format!(
                    "step {number} is the action {name:?} of the program that made the run: take \
                     the step out"
                )));
            }
            needs_model |= matches!(action, Action::AskVideo { .. });
            if matches!(action, Action::AskVideo { .. }) && !has_model {
                return Err(Error::Input(format!(
                    "step {number} asks about a video, which needs a model: pass --model, or \
                     take the step out"
                )));
            }
        }
        Ok(needs_model)
    }
}
