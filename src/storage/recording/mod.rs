//! A run's page actions as a file that can be edited, committed and replayed.
//!
//! Steps are kept as JSON until they are replayed, since a variable may stand anywhere in one.
//! `docs/replays.md` has the format.

mod items;
mod journalled;
mod meaning;
pub(crate) mod placeholders;
mod step;
pub(crate) mod variables;

use std::collections::BTreeMap;
use std::path::Path;

pub(crate) use journalled::steps_from;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
pub(crate) use step::Step;

use self::variables::Braces;
use crate::storage::runs::Run;
use crate::sys::os::read_text_within;
use crate::types::action::{Action, Claim};
use crate::types::address;
use crate::types::circumstances::GoalCheck;
use crate::types::error::{Error, Result};
use crate::types::journal::JournalEntry;
use crate::types::task_values::replace_words;
use crate::types::text::cut;

/// Version 1 has the steps as they were done, and version 2 as they were meant.
const VERSION: u64 = 2;
const MOST_STEPS: usize = 10_000;
const LARGEST_FILE_MB: u64 = 64;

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
    /// What the last page shows if the task is done.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    checks: Vec<GoalCheck>,
    /// What its rows have to fit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) schema: Option<Value>,
}

/// Why a text is no recording.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BadRecording {
    #[error("it is not JSON ({0})")]
    NotJson(serde_json::Error),
    #[error("its format {0} is that of a newer browse-url: upgrade")]
    Newer(u64),
    #[error(
        "it has no \"version\": 1 or 2; `browse-url runs export RUN --to json` writes a recording"
    )]
    NoVersion,
    #[error(transparent)]
    Malformed(serde_json::Error),
    #[error(transparent)]
    Steps(#[from] Error),
}

impl Recording {
    /// A run that an earlier version stored gives a recording of version 1, as it did then.
    pub fn of(run: &Run) -> Self {
        let by_meaning = run.events().any(
            |event| matches!(event, JournalEntry::Acted(acted) if acted.circumstances.is_some()),
        );
        let mut steps = steps_from(&run.entries, 0, by_meaning);
        let variables = variables::name_inputs(&mut steps, by_meaning);
        let mut recording = Self {
            version: if by_meaning { VERSION } else { 1 },
            task: run.task.clone(),
            start_url: run.start_url.clone(),
            variables,
            steps,
            checks: Vec::new(),
            schema: None,
        };
        if by_meaning {
            items::name_items(&run.task, &mut recording.steps, &mut recording.variables);
            recording.add_goal(run);
        }
        recording
    }

    fn add_goal(&mut self, run: &Run) {
        for event in run.events() {
            match event {
                JournalEntry::Goal { checks } => self.checks.clone_from(checks),
                JournalEntry::Schema { schema } => self.schema = Some(schema.clone()),
                _ => {}
            }
        }
        self.checks.retain(|check| !check.text.contains("{{"));
        for check in &mut self.checks {
            check.text =
                items::with_variables(&check.text, check.what == Claim::Url, &self.variables);
        }
        // Where the model wrote a part of the data, a replay has only the rows.
        let has_written_data = run
            .events()
            .any(|event| matches!(event, JournalEntry::Checked { .. }))
            && !self.steps.iter().any(|step| {
                matches!(
                    step["action"]["type"].as_str(),
                    Some("extract" | "run_code")
                )
            });
        self.schema.take_if(|_| has_written_data);
        if let Some(fields) = self.schema.as_mut().and_then(Value::as_object_mut) {
            fields.shift_remove("required");
        }
    }

    /// Whether its steps say what was meant.
    pub(crate) fn is_by_meaning(&self) -> bool {
        self.version > 1
    }

    /// The value that each `{{name}}` stands for, but for the one that stands for braces.
    pub fn values(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self
            .variables
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()));
        all.filter(|(_, value)| *value != "{{")
    }

    pub fn signs_in(&self) -> bool {
        self.steps.iter().any(|step| step["sign_in"] == true)
    }

    /// The goal's checks as `expect` steps, with their variables filled in.
    pub(crate) fn goal(&self) -> Result<Vec<(Action, Step)>> {
        let step = |check: &GoalCheck| json!({ "action": { "type": "expect", "what": check.what, "text": check.text } });
        self.resolve("check", &self.checks.iter().map(step).collect::<Vec<_>>())
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text_within(path, LARGEST_FILE_MB)?;
        Self::parse(&text)
            .map_err(|why| Error::Input(format!("{} cannot be replayed: {why}", path.display())))
    }

    pub(crate) fn parse(text: &str) -> Result<Self, BadRecording> {
        let json: Value = serde_json::from_str(text).map_err(BadRecording::NotJson)?;
        match json["version"].as_u64() {
            Some(1..=VERSION) => {}
            Some(newer) if newer > VERSION => return Err(BadRecording::Newer(newer)),
            _ => return Err(BadRecording::NoVersion),
        }
        let recording: Self = serde_json::from_value(json).map_err(BadRecording::Malformed)?;
        recording.resolved()?;
        recording.goal()?;
        Ok(recording)
    }

    pub fn to_text(&self) -> String {
        let json = serde_json::to_string_pretty(self).unwrap_or_default();
        let mut text = String::with_capacity(json.len() + 1);
        for c in json.chars() {
            // JSON allows these in a string, but printing drops them and editors break lines there.
            if matches!(c, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}') {
                text.push_str(&format!("\\u{:04x}", u32::from(c)));
            } else {
                text.push(c);
            }
        }
        text + "\n"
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
        if name == "start_url" {
            self.move_to(value)?;
            return Ok(false);
        }
        let Some(known) = self.variables.get_mut(name) else {
            let names = self.names().collect::<Vec<_>>().join(", ");
            return Err(Error::Input(format!(
                "the recording has no variable {:?}; it has {names}",
                cut(name, 60)
            )));
        };
        let changed = known != value;
        // The agents that mend a replay are told its task.
        if self.version > 1 {
            self.task = replace_words(&self.task, known, value);
        }
        *known = value.into();
        Ok(changed)
    }

    /// The addresses that it goes to on its own site move with the start URL, so that a replay on a
    /// test site stays there.
    fn move_to(&mut self, start_url: &str) -> Result<()> {
        let old = address::start(&self.start_url)?;
        let new = address::start(start_url)?;
        // An address in the start URL's own folder moves with that, and any other with the site.
        let moves = [".", "/"].map(|base| old.join(base).ok().zip(new.join(base).ok()));
        fn address_in(step: &mut Value) -> Option<&mut Value> {
            let place = if step["page"].is_null() {
                "/action/url"
            } else {
                "/page"
            };
            step.pointer_mut(place)
        }
        for url in self.steps.iter_mut().filter_map(address_in) {
            let moved = moves.iter().flatten().find_map(|(old, new)| {
                Some(format!(
                    "{new}{}",
                    url.as_str()?.strip_prefix(old.as_str())?
                ))
            });
            if let Some(moved) = moved {
                *url = moved.into();
            }
        }
        self.start_url = start_url.into();
        Ok(())
    }

    /// Each step with its variables filled in.
    pub(crate) fn resolved(&self) -> Result<Vec<(Action, Step)>> {
        self.resolve("step", &self.steps)
    }

    fn resolve(&self, noun: &str, steps: &[Value]) -> Result<Vec<(Action, Step)>> {
        if steps.len() > MOST_STEPS {
            return Err(Error::Input(format!("it has more than {MOST_STEPS} steps")));
        }
        let resolve = |(number, step): (usize, &Value)| {
            Step::resolve(step, &self.variables, self.is_by_meaning()).map_err(|why| {
                Error::Input(format!(
                    "{noun} {number} is wrong: {}",
                    cut(&why.to_string(), 300)
                ))
            })
        };
        (1..).zip(steps).map(resolve).collect()
    }

    /// The same with other steps in the place of one. They name the variables' values as these are
    /// in `used`.
    pub(crate) fn mend(&mut self, at: usize, mut steps: Vec<Value>, used: &Self) {
        let braces = Braces::escape_in(&mut steps, &mut self.variables);
        for (name, value) in &used.variables {
            for step in &mut steps {
                variables::replace_value(step, name, &braces.escape(value), false);
            }
        }
        if self.is_by_meaning() {
            items::put_all_in(&mut steps, &used.variables);
        }
        // At the end it takes no step's place.
        self.steps.splice(at..(at + 1).min(self.steps.len()), steps);
    }
}
