//! The planner: writes the plan, revises it, and checks the answer.

use serde::Deserialize;
use serde_json::{Value, json};

use super::caller::{ModelCaller, Question};
use super::schemas;
use crate::types::error::Result;
use crate::types::event::{Cost, Subgoal};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Verdict {
    Continue,
    Impossible,
    NeedsLogin,
    NeedsInput,
}

pub(super) struct Revision {
    pub verdict: Verdict,
    pub reason: String,
    pub subgoals: Vec<Subgoal>,
}

#[derive(Deserialize)]
pub(super) struct Check {
    pub accept: bool,
    #[serde(default)]
    pub reason: String,
}

type Values<'a> = &'a [(&'a str, &'a str)];

fn subgoals(reply: &Value) -> Result<Vec<Subgoal>, String> {
    let one = |part: &Value| match part.as_str() {
        Some(goal) => Some(Subgoal {
            goal: goal.into(),
            ..Subgoal::default()
        }),
        None => Subgoal::deserialize(part).ok(),
    };
    let all: Vec<_> = reply["subgoals"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(one)
        .filter(|part| !part.goal.trim().is_empty())
        .collect();
    if all.is_empty() {
        Err("\"subgoals\" must hold at least one object with a \"goal\"".into())
    } else {
        Ok(all)
    }
}

/// With the subgoals comes an entry for the record, which says what files the task asks for.
pub(super) async fn plan(
    caller: &mut ModelCaller,
    values: Values<'_>,
    image: Option<Vec<u8>>,
) -> Result<((Vec<Subgoal>, Value), Cost)> {
    let read = |reply: Value| {
        Ok((
            subgoals(&reply)?,
            json!({ "event": "wishes", "script": reply["script"], "report": reply["report"] }),
        ))
    };
    caller
        .ask(
            Question {
                role: "planner",
                name: "plan",
                values,
                image,
                schema: schemas::plan(),
                key: "subgoals",
            },
            read,
        )
        .await
}

pub(super) async fn revise(
    caller: &mut ModelCaller,
    values: Values<'_>,
    image: Option<Vec<u8>>,
) -> Result<(Revision, Cost)> {
    let read = |reply: Value| {
        let verdict = Verdict::deserialize(&reply["verdict"])
            .map_err(|why| format!("\"verdict\" is wrong: {why}"))?;
        let subgoals = if verdict == Verdict::Continue {
            subgoals(&reply)?
        } else {
            Vec::new()
        };
        Ok(Revision {
            verdict,
            reason: reply["reason"].as_str().unwrap_or_default().into(),
            subgoals,
        })
    };
    caller
        .ask(
            Question {
                role: "planner",
                name: "revision",
                values,
                image,
                schema: schemas::revision(),
                key: "verdict",
            },
            read,
        )
        .await
}

pub(super) async fn check(
    caller: &mut ModelCaller,
    values: Values<'_>,
    image: Option<Vec<u8>>,
) -> Result<(Check, Cost)> {
    let read = |reply| serde_json::from_value(reply).map_err(|why| why.to_string());
    caller
        .ask(
            Question {
                role: "checker",
                name: "check",
                values,
                image,
                schema: schemas::check(),
                key: "accept",
            },
            read,
        )
        .await
}
