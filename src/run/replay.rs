//! A recording with the values and the options for one replay. `player` carries it out.

use std::path::PathBuf;
use std::time::Duration;

use crate::policy::Secrets;
use crate::storage::recording::Recording;
use crate::types::action::Action;
use crate::types::error::{Error, Result};

/// A recording, and how it is to be replayed.
#[derive(Clone)]
pub struct Replay {
    pub(super) original: Recording,
    /// With the values that were given for its variables.
    used: Recording,
    /// One of those differs from the recorded one.
    pub(super) other_data: bool,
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
