//! The question to the web agent: one snapshot in, a few actions out.

use serde_json::Value;

use super::caller::{ModelCaller, Question};
use super::prompts::Variables;
use super::schemas::{self, AvailableActions};
use crate::types::action::{Action, lenient_text};
use crate::types::error::Result;
use crate::types::event::Cost;
use crate::types::query::Query;

const MOST_ACTIONS: usize = 12;

pub(super) struct Decision {
    pub notes: String,
    pub subgoal: Option<usize>,
    pub actions: Vec<Chosen>,
}

/// An action as a model chose it.
pub(super) struct Chosen {
    pub action: Action,
    /// Its control, if that is named by role and name. It then stands as mark 1.
    pub named: Option<Query>,
    /// It is a `done` that is meant to stand if the actions before it work.
    pub is_ahead: bool,
}

impl Chosen {
    pub(super) fn read(mut json: Value) -> serde_json::Result<Self> {
        let by_fields = json["role"].as_str().zip(json["name"].as_str());
        let in_mark = json["mark"].as_str().and_then(role_and_name);
        let named = in_mark
            .or(by_fields)
            .map(|(role, name)| Query::by_name(role, name));
        if named.is_some() {
            json["mark"] = 1.into();
        }
        let is_ahead = json["type"] == "done" && json["ahead"] == true;
        let action = serde_json::from_value(json)?;
        Ok(Self {
            action,
            named,
            is_ahead,
        })
    }
}

/// From `button "Save"`, as a listing writes it.
fn role_and_name(mark: &str) -> Option<(&str, &str)> {
    let (role, name) = mark.trim().split_once(' ')?;
    let is_role = role.chars().all(|c| c.is_ascii_lowercase());
    is_role.then(|| (role, name.trim().trim_matches(['"', '\''])))
}

pub(super) async fn decide(
    caller: &mut ModelCaller,
    variables: Variables,
    image: Option<Vec<u8>>,
    available: AvailableActions,
) -> Result<(Decision, Cost)> {
    let question = Question {
        system_prompt: "web_agent",
        user_prompt: "step",
        variables: available.add_to(variables),
        image,
        schema: schemas::step(&available),
        required_field: "actions",
    };
    caller.ask(question, read).await
}

fn read(mut reply: Value) -> Result<Decision, String> {
    let listed = match reply["actions"].take() {
        Value::Array(listed) => listed,
        single => vec![single],
    };
    if !(1..=MOST_ACTIONS).contains(&listed.len()) {
        return Err(format!(
            "\"actions\" must hold from 1 to {MOST_ACTIONS} actions"
        ));
    }
    let action = |(number, json)| {
        Chosen::read(json).map_err(|why| format!("action {number} is wrong: {why}"))
    };
    Ok(Decision {
        notes: lenient_text(&reply["notes"]).unwrap_or_default(),
        subgoal: reply["subgoal"].as_u64().map(|number| number as usize),
        actions: (1..).zip(listed).map(action).collect::<Result<_, _>>()?,
    })
}

#[cfg(any(test, fuzzing))]
pub(crate) fn actions_in(reply: &str) -> Result<Vec<Action>, String> {
    crate::llm::extract_json_object(reply, "actions")
        .and_then(read)
        .map(|decision| {
            decision
                .actions
                .into_iter()
                .map(|chosen| chosen.action)
                .collect()
        })
}
