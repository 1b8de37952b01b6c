//! One step of a recording: an action, the controls that it was done to, and the effect that it
//! had.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::placeholders;
use super::variables::{self, Variables};
use crate::types::action::{Action, ActionParseError};
use crate::types::circumstances::{Anchor, Switch};
use crate::types::expected_effect::ExpectedEffect;
use crate::types::locator::Locator;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Step {
    /// Without its marks, for which the locators stand.
    pub action: Value,
    pub target: Option<Locator>,
    pub to: Option<Locator>,
    #[serde(default)]
    pub effect: ExpectedEffect,
    /// It types a code that is worked out from a seed.
    #[serde(default)]
    pub one_time: bool,
    /// Each `${NAME}` that it types is text, and no secret.
    #[serde(default)]
    pub literal: bool,
    /// For code: the secrets that it typed. Its other `${NAME}` are JavaScript's own.
    #[serde(default)]
    pub typed_secrets: Vec<String>,
    /// It only clears the way, so a replay goes on without it.
    #[serde(default)]
    pub optional: bool,
    /// It is a part of signing in, which a user who is signed in already does without.
    #[serde(default)]
    pub sign_in: bool,
    /// For a field of a sign-in: the address of its form.
    #[serde(default)]
    pub page: String,
    /// The state that a click is to leave its control in.
    pub sets: Option<Switch>,
    /// What the action's points lie on.
    pub at: Option<Anchor>,
    pub to_at: Option<Anchor>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum BadStep {
    #[error("there is no variable {0:?}")]
    UnknownVariable(String),
    #[error("its action must be an object")]
    NoAction,
    #[error("missing its target")]
    NoTarget,
    #[error("its target has no role")]
    NoRole,
    #[error("it is no action on the page")]
    Verdict,
    #[error(transparent)]
    Malformed(#[from] serde_json::Error),
}

/// Leaves out the fields that reading would fill in anyway, which keeps a file short enough to
/// edit.
fn drop_defaults(object: &mut Value) {
    let defaults = [
        Value::Null,
        json!(""),
        json!([]),
        json!({}),
        json!(false),
        json!(0),
    ];
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, field| !defaults.contains(field));
    }
}

impl Step {
    /// The locators are those of the action's marks, in order.
    pub(crate) fn new(
        action: &Action,
        locators: impl IntoIterator<Item = Option<Locator>>,
        effect: ExpectedEffect,
    ) -> Self {
        let mut action = action.to_json();
        let mut locators = locators.into_iter();
        let mut take_mark = |field| {
            let mark = action.as_object_mut()?.shift_remove(field)?;
            if mark == 0 { None } else { locators.next()? }
        };
        let target = take_mark("mark");
        let to = take_mark("to");
        Self {
            action,
            target,
            to,
            effect,
            ..Self::default()
        }
    }

    pub(crate) fn to_json(&self) -> Value {
        let mut json = serde_json::to_value(self).unwrap_or_default();
        for part in ["target", "to", "effect"] {
            drop_defaults(&mut json[part]);
        }
        drop_defaults(&mut json);
        json
    }

    /// A stored step with its variables filled in, and its action, whose marks count the locators
    /// from 1.
    pub(super) fn resolve(
        stored: &Value,
        variables: &Variables,
        by_meaning: bool,
    ) -> Result<(Action, Self), BadStep> {
        let filled =
            variables::filled(stored, variables, by_meaning).map_err(BadStep::UnknownVariable)?;
        let mut step: Self = serde_json::from_value(filled)?;
        let action = step.parse_action()?;
        if let (Action::Edit { old, .. }, Some(target), true) =
            (&action, &mut step.target, by_meaning)
        {
            target.holding.clone_from(old);
        }
        if action.is_verdict() {
            return Err(BadStep::Verdict);
        }
        if step.locators().any(|locator| locator.role.is_empty()) {
            return Err(BadStep::NoRole);
        }
        Ok((action, step))
    }

    fn parse_action(&self) -> Result<Action, BadStep> {
        let mut fields = self.action.as_object().ok_or(BadStep::NoAction)?.clone();
        let mut marks = 0;
        for (field, locator) in [("mark", &self.target), ("to", &self.to)] {
            // A number that was written by hand would name no control.
            fields.shift_remove(field);
            if locator.is_some() {
                marks += 1;
                fields.insert(field.into(), marks.into());
            }
        }
        Action::from_json(fields).map_err(|why| match why {
            ActionParseError::MissingMark => BadStep::NoTarget,
            ActionParseError::Malformed(why) => why.into(),
        })
    }

    pub(crate) fn locators(&self) -> impl Iterator<Item = &Locator> {
        self.target.iter().chain(&self.to)
    }

    /// Its resolved `action` in words.
    pub(crate) fn words(&self, action: &Action) -> String {
        action.describe(|mark| {
            self.locators()
                .nth(mark as usize - 1)
                .map(Locator::words)
                .unwrap_or_default()
        })
    }

    /// The names of the secrets that it types.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        let text = match self.action["type"].as_str() {
            Some("fill" | "type") if !self.literal => {
                self.action["text"].as_str().unwrap_or_default()
            }
            _ => "",
        };
        placeholders::names_in(text).chain(self.typed_secrets.iter().map(String::as_str))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_stored_step_keeps_every_field() {
        let stored: serde_json::Value =
            serde_json::from_str(include_str!("../../../tests/stored/step-1.json")).unwrap();
        let step: super::Step = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(step.to_json(), stored);
    }
}
