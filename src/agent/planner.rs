//! The three questions to the planner: for a plan, for a revised one, and whether an answer stands.

use serde::Deserialize;
use serde_json::Value;

use super::briefing::Briefing;
use super::caller::{ModelCaller, Question, deserialize};
use super::hindsight::Hindsight;
use super::schemas;
use crate::page::defuse;
use crate::types::error::Result;
use crate::types::event::{Cost, Subgoal};
use crate::types::journal::Wishes;

pub(super) struct Plan {
    pub subgoals: Vec<Subgoal>,
    pub wishes: Wishes,
    /// Whether the rows of the run that is followed up stay in the data.
    pub keeps_rows: bool,
    /// The mark that leads to where the work begins.
    pub open: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ReplanDecision {
    Continue,
    Impossible,
    NeedsLogin,
    NeedsInput,
}

pub(super) struct Revision {
    pub verdict: ReplanDecision,
    pub reason: String,
    pub subgoals: Vec<Subgoal>,
}

#[derive(Deserialize)]
pub(super) struct Check {
    pub accept: bool,
    #[serde(default)]
    pub reason: String,
    #[serde(flatten)]
    pub hindsight: Hindsight,
}

fn subgoals(reply: &Value) -> Result<Vec<Subgoal>, String> {
    let read = |part: &Value| match part.as_str() {
        // A model that is held to no schema may list bare goals.
        Some(goal) => Some(Subgoal {
            goal: goal.into(),
            ..Subgoal::default()
        }),
        None => Subgoal::deserialize(part).ok(),
    };
    let listed = reply["subgoals"].as_array().into_iter().flatten();
    let subgoals: Vec<_> = listed
        .filter_map(read)
        .filter(|part| !part.goal.trim().is_empty())
        .collect();
    if subgoals.is_empty() {
        return Err("\"subgoals\" must hold at least one object with a \"goal\"".into());
    }
    Ok(subgoals)
}

pub(super) async fn plan(
    caller: &mut ModelCaller,
    briefing: Briefing,
    has_earlier_rows: bool,
) -> Result<(Plan, Cost)> {
    let question = Question {
        system_prompt: "planner",
        user_prompt: "plan",
        variables: briefing
            .variables
            .with_flag("earlier_rows", has_earlier_rows),
        image: briefing.image,
        schema: schemas::plan(has_earlier_rows),
        required_field: "subgoals",
    };
    let read = |reply: Value| {
        let word = |field: &str| reply[field].as_str().map(String::from);
        Ok(Plan {
            subgoals: subgoals(&reply)?,
            keeps_rows: reply["keep_rows"] != false,
            open: reply["open"].as_u64(),
            wishes: Wishes {
                script: word("script"),
                report: word("report"),
            },
        })
    };
    caller.ask(question, read).await
}

pub(super) async fn revise(
    caller: &mut ModelCaller,
    briefing: Briefing,
    trouble: &str,
) -> Result<(Revision, Cost)> {
    let question = Question {
        system_prompt: "planner",
        user_prompt: "revision",
        variables: briefing.variables.with("trouble", defuse(trouble)),
        image: briefing.image,
        schema: schemas::revision(),
        required_field: "verdict",
    };
    let read = |reply: Value| {
        let verdict = ReplanDecision::deserialize(&reply["verdict"])
            .map_err(|why| format!("\"verdict\" is wrong: {why}"))?;
        let subgoals = if verdict == ReplanDecision::Continue {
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
    caller.ask(question, read).await
}

/// `grounds` is what code found out about the answer.
pub(super) async fn check(
    caller: &mut ModelCaller,
    briefing: Briefing,
    answer: &str,
    grounds: &str,
    takes_notes: bool,
) -> Result<(Check, Cost)> {
    let question = Question {
        system_prompt: "checker",
        user_prompt: "check",
        variables: briefing
            .variables
            .with("answer", defuse(answer))
            .with("citations", defuse(grounds))
            .with_flag("site_notes", takes_notes),
        image: briefing.image,
        schema: schemas::check(takes_notes),
        required_field: "accept",
    };
    caller.ask(question, deserialize).await
}
