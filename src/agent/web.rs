//! The question to the web agent: one snapshot in, a few actions out.

use serde_json::Value;

use super::caller::{ModelCaller, Question};
use super::prompts::Variables;
use super::schemas::{self, AvailableActions};
use crate::types::action::{Action, lenient_text};
use crate::types::error::Result;
use crate::types::event::Cost;

const MOST_ACTIONS: usize = 12;

pub(super) struct Decision {
    pub notes: String,
    pub subgoal: Option<usize>,
    pub actions: Vec<Action>,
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
        serde_json::from_value(json).map_err(|why| format!("action {number} is wrong: {why}"))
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
        .map(|decision| decision.actions)
}
