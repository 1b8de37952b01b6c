//! A run's page actions as a file that can be edited, committed and replayed. `docs/runs.md` has the format.

pub(crate) mod variables;

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::storage::runs::Run;
use crate::types::action::Action;
use crate::types::error::{Error, Result};
use crate::types::expected_effect::ExpectedEffect;
use crate::types::locator::Locator;
use crate::types::text::cut;

const VERSION: u64 = 1;
const MOST_STEPS: usize = 10_000;
const LARGEST_FILE_MB: u64 = 64;
/// The secret that stands for a password which was typed without being declared. Further ones get a number.
pub(crate) const PASSWORD: &str = "PASSWORD";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording {
    version: u64,
    #[serde(default)]
    pub task: String,
    pub start_url: String,
    /// The value that each `{{name}}` in a step stands for.
    #[serde(default)]
    pub(crate) variables: BTreeMap<String, String>,
    pub(crate) steps: Vec<Value>,
}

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
}

fn drop_defaults(value: &mut Value) {
    let usual = |field: &Value| {
        [
            Value::Null,
            json!(""),
            json!([]),
            json!({}),
            json!(false),
            json!(0),
        ]
        .contains(field)
    };
    value
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, field| !usual(field)));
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
        let mut take = |field| {
            action
                .as_object_mut()?
                .shift_remove(field)
                .filter(|mark| mark != 0)
                .and_then(|_| locators.next().flatten())
        };
        Self {
            target: take("mark"),
            to: take("to"),
            action,
            effect,
            one_time: false,
        }
    }

    pub(crate) fn to_json(&self) -> Value {
        let mut json = serde_json::to_value(self).unwrap_or_default();
        ["target", "to", "effect"]
            .into_iter()
            .for_each(|part| drop_defaults(&mut json[part]));
        drop_defaults(&mut json);
        json
    }

    pub(crate) fn locators(&self) -> impl Iterator<Item = &Locator> {
        self.target.iter().chain(&self.to)
    }

    /// Its marks count the locators from 1.
    fn parsed(&self) -> Result<Action, String> {
        let mut json = self
            .action
            .as_object()
            .cloned()
            .ok_or("its action must be an object")?;
        let located = [("mark", &self.target), ("to", &self.to)]
            .into_iter()
            .filter(|(field, locator)| (json.shift_remove(*field), locator.is_some()).1);
        let marks: Vec<_> = located
            .zip(1..)
            .map(|((field, _), mark)| (field.into(), mark.into()))
            .collect();
        json.extend(marks);
        match serde_json::from_value::<Action>(json.into())
            .map_err(|why| why.to_string().replace("field `mark`", "its target"))?
        {
            action if action.is_verdict() => Err("it is no action on the page".into()),
            _ if self.locators().any(|locator| locator.role.is_empty()) => {
                Err("its target has no role".into())
            }
            action => Ok(action),
        }
    }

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
        let text = self.action["text"]
            .as_str()
            .filter(|_| self.action["type"] == "fill" || self.action["type"] == "type");
        let names = text
            .unwrap_or_default()
            .split("${")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once('}')?.0));
        names.filter(|name| {
            name.starts_with(char::is_uppercase)
                && name
                    .chars()
                    .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
        })
    }
}

/// The steps in the entries of a run, in order.
pub(crate) fn steps_in(entries: &[&Value]) -> Vec<Value> {
    let mut steps: Vec<Value> = Vec::new();
    for (at, entry) in entries
        .iter()
        .enumerate()
        .filter(|(_, entry)| entry["recorded"].is_object())
    {
        let step = &entry["recorded"];
        let later = &entries[at + 1..];
        // An action that was cut short counts, unless it was done again.
        let concluded = later.iter().find(|next| {
            next["event"] == "intent" || next["event"] == "acted" || next["event"] == "resumed"
        });
        let repeated = || {
            later.iter().any(|next| {
                next["event"] == "acted"
                    && next["ok"] == true
                    && next["description"] == entry["description"]
            })
        };
        if entry["event"] == "intent"
            && (concluded.is_none_or(|next| next["event"] != "resumed") || repeated())
        {
            continue;
        }
        // A person's keys come one by one.
        let typed = |step: &Value| {
            step["action"]["text"]
                .as_str()
                .filter(|_| step["action"]["type"] == "type")
                .map(String::from)
        };
        match (
            steps
                .last_mut()
                .filter(|_| entry["by_person"] == true)
                .and_then(|last| Some((typed(last)?, last))),
            typed(step),
        ) {
            (Some((before, last)), Some(more))
                if !(before.contains("${") || more.contains("${")) || before == more =>
            {
                last["action"]["text"] = if more.contains("${") {
                    more
                } else {
                    before + more.as_str()
                }
                .into();
            }
            _ => steps.push(step.clone()),
        }
    }
    steps
}

impl Recording {
    pub fn of(run: &Run) -> Self {
        let mut recording = Self {
            version: VERSION,
            task: run.task.clone(),
            start_url: run.start_url.clone(),
            variables: BTreeMap::new(),
            steps: Vec::new(),
        };
        recording.steps = steps_in(
            &run.entries
                .iter()
                .map(|entry| &entry.body)
                .collect::<Vec<_>>(),
        );
        variables::name_inputs(&mut recording.steps, &mut recording.variables);
        recording
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = crate::sys::os::read_text_within(path, LARGEST_FILE_MB)?;
        Self::parse(&text)
            .map_err(|why| Error::Input(format!("{} cannot be replayed: {why}", path.display())))
    }

    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let json: Value =
            serde_json::from_str(text).map_err(|why| format!("it is not JSON ({why})"))?;
        match json["version"].as_u64() {
            Some(VERSION) => {}
            Some(newer) if newer > VERSION => return Err(format!("its format {newer} is that of a newer browse-url: upgrade")),
            _ => return Err("it has no \"version\": 1; `browse-url runs export RUN --to json` writes a recording".into()),
        }
        let recording: Self = serde_json::from_value(json).map_err(|why| why.to_string())?;
        recording
            .resolved()
            .map(|_| recording)
            .map_err(|why| why.to_string())
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// The names that [`set`](Self::set) takes.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.variables
            .keys()
            .map(String::as_str)
            .chain(["start_url"])
    }

    /// True if that changes the data of a step.
    pub fn set(&mut self, name: &str, value: &str) -> Result<bool> {
        match self.variables.get_mut(name) {
            _ if name == "start_url" => self.move_to(value)?,
            Some(known) => return Ok(std::mem::replace(known, value.into()) != value),
            None => {
                let names = self.names().collect::<Vec<_>>().join(", ");
                return Err(Error::Input(format!(
                    "the recording has no variable {:?}; it has {names}",
                    cut(name, 60)
                )));
            }
        }
        Ok(false)
    }

    /// The addresses that it goes to on its own site move with the start URL, so that a replay on a test site stays there.
    fn move_to(&mut self, start_url: &str) -> Result<()> {
        let old = crate::types::address::start(&self.start_url)?;
        let new = crate::types::address::start(start_url)?;
        let moves = [".", "/"].map(|base| old.join(base).ok().zip(new.join(base).ok()));
        for url in self
            .steps
            .iter_mut()
            .filter_map(|step| step.pointer_mut("/action/url"))
        {
            let moved = moves.iter().flatten().find_map(|(old, new)| {
                Some(format!(
                    "{new}{}",
                    url.as_str()?.strip_prefix(old.as_str())?
                ))
            });
            moved.into_iter().for_each(|moved| *url = moved.into());
        }
        self.start_url = start_url.into();
        Ok(())
    }

    /// Each step with its variables filled in.
    pub(crate) fn resolved(&self) -> Result<Vec<(Action, Step)>> {
        if self.steps.len() > MOST_STEPS {
            return Err(Error::Input(format!("it has more than {MOST_STEPS} steps")));
        }
        let resolve = |(number, step): (usize, &Value)| {
            let step = variables::filled(step, &self.variables).and_then(|step| {
                serde_json::from_value::<Step>(step).map_err(|why| why.to_string())
            });
            step.and_then(|step| Ok((step.parsed()?, step)))
                .map_err(|why| Error::Input(format!("step {number} is wrong: {}", cut(&why, 300))))
        };
        (1..).zip(&self.steps).map(resolve).collect()
    }

    /// The same with other steps in the place of one. They name the variables' values as these are in `used`.
    pub(crate) fn mend(&mut self, at: usize, mut steps: Vec<Value>, used: &Self) {
        for (name, value) in &used.variables {
            steps
                .iter_mut()
                .for_each(|step| variables::stand_in(step, name, value, false));
        }
        self.steps.splice(at..=at, steps);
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
