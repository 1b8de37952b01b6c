//! What a run saves as it goes, and going on from that.
//!
//! An action that was under way when the run stopped may have taken effect. The model is told so,
//! and its first try to repeat it is not carried out.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::memory::Memory;
use super::{Agent, Progress};
use crate::runtime::perform::ActionRequest;
use crate::storage::recording::Step;
use crate::storage::recording::placeholders::names_in;
use crate::storage::runs::Run;
use crate::types::action::{Action, ActionKey};
use crate::types::error::{Error, Result};
use crate::types::expected_effect::ExpectedEffect;
use crate::types::journal::JournalEntry;
use crate::types::notice::Notice;
use crate::types::text::change_texts;
use crate::types::usage::Usage;

const STOPPED: &str =
    "the run was stopped here, and goes on in a new browser. What was typed and not sent is lost";
const OUTCOME_UNKNOWN: &str = "OUTCOME UNKNOWN: the run was stopped during this. Look on the \
    site whether it took effect, and repeat it only if it did not";

/// It is written with a borrowed memory, and read with its own.
#[derive(Serialize, Deserialize)]
struct SavedState<M> {
    memory: M,
    progress: Progress,
    usage: Usage,
    url: String,
    /// The page that the run was on, if loading it again could repeat something.
    #[serde(skip_serializing_if = "Option::is_none")]
    url_not_reopened: Option<String>,
    #[serde(default)]
    downloads: Vec<PathBuf>,
    /// The action that had begun, in words and by its key.
    in_doubt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    in_doubt_key: Option<ActionKey>,
}

/// An action that has begun, and of which it is not known how it ended.
#[derive(Clone)]
pub(super) struct InDoubt {
    pub description: String,
    /// None for a run that was stored without keys.
    key: Option<ActionKey>,
}

impl InDoubt {
    pub(super) fn of(request: ActionRequest<'_>) -> Self {
        Self {
            description: request.description(),
            key: Some(request.key()),
        }
    }

    pub(super) fn may_be(&self, request: ActionRequest<'_>) -> bool {
        match &self.key {
            Some(key) => key.may_be(&request.key()),
            None => {
                without_positions(&self.description).eq(without_positions(&request.description()))
            }
        }
    }
}

/// Run database 1 has only the words of an action, in the form that its release wrote.
fn without_positions(description: &str) -> impl Iterator<Item = &str> {
    description
        .split(' ')
        .filter(|word| !word.starts_with("at=") && !word.starts_with("hint="))
}

pub(crate) struct Resumption {
    state: SavedState<Memory>,
    run: Run,
}

impl Resumption {
    /// None for a run that stopped before it had a plan or had begun anything, and so begins again.
    pub(crate) fn of(run: Run) -> Result<Option<Self>> {
        // State that is not JSON reads as none, so only the entries tell the two apart.
        if run.state.is_null() && !run.events().any(follows_saved_state) {
            return Ok(None);
        }
        match SavedState::<Memory>::deserialize(&run.state) {
            Ok(state) if !state.memory.task.is_empty() => Ok(Some(Self { state, run })),
            _ => Err(unreadable_state(&run)),
        }
    }

    pub(crate) fn run(&self) -> &Run {
        &self.run
    }

    /// What the user has said since the task.
    pub(crate) fn user_messages(&self) -> String {
        self.state.memory.user_messages.join("\n")
    }

    /// Each `${NAME}` in what the agents are told, and in what was typed.
    pub(crate) fn placeholder_names(&self) -> BTreeSet<String> {
        let memory = json!(self.state.memory).to_string();
        let typed = self.run.events().filter_map(|event| match event {
            JournalEntry::Acted(acted) => acted.action["text"].as_str(),
            _ => None,
        });
        let texts = typed.chain([self.run.task.as_str(), &memory]);
        texts.flat_map(names_in).map(String::from).collect()
    }

    /// Puts a password back where the agents had it.
    pub(crate) fn fill_in(&mut self, placeholder: &str, password: &str) -> Result<()> {
        let state = &mut self.state;
        let mut told = json!((&state.memory, &state.in_doubt, &state.in_doubt_key));
        change_texts(&mut told, &|text| text.replace(placeholder, password));
        (state.memory, state.in_doubt, state.in_doubt_key) =
            serde_json::from_value(told).map_err(|_| unreadable_state(&self.run))?;
        Ok(())
    }

    pub(crate) fn url(&self) -> &str {
        &self.state.url
    }
}

/// Whether the state was saved before such an entry. One that cannot be read may be any.
fn follows_saved_state(event: &JournalEntry) -> bool {
    matches!(
        event,
        JournalEntry::Planned { .. }
            | JournalEntry::Decided { .. }
            | JournalEntry::Intent(_)
            | JournalEntry::Acted(_)
            | JournalEntry::Resumed { .. }
            | JournalEntry::Unknown
    )
}

fn unreadable_state(run: &Run) -> Error {
    let id = &run.run_id;
    Error::Input(format!(
        "the run {id} cannot be resumed: its saved state cannot be read, and starting afresh could \
         do something twice. `browse-url runs show {id}` tells what it did: check the site, then \
         give what is left as a new task"
    ))
}

impl Agent<'_> {
    /// `under_way` is the action that is about to be done.
    pub(super) fn save_state(&self, under_way: Option<InDoubt>) {
        let Some(journal) = &self.session.journal else {
            return;
        };
        let in_doubt = under_way.as_ref().or(self.in_doubt.as_ref());
        let state = SavedState {
            memory: &self.memory,
            progress: self.progress,
            usage: self.callers.usage(),
            url: self.page.url_to_reopen(),
            url_not_reopened: self.page.url_not_to_reopen(),
            downloads: self.page.files().downloads.clone(),
            in_doubt: in_doubt.map(|action| action.description.clone()),
            in_doubt_key: in_doubt.and_then(|action| action.key.clone()),
        };
        journal.set_state(json!(state));
    }

    /// `answer` is the user's, to what the run had asked.
    pub(crate) fn resume(&mut self, Resumption { state, run }: Resumption, answer: Option<&str>) {
        // The task and its resources are as this run's options give them.
        let given = std::mem::replace(&mut self.memory, state.memory);
        self.memory.task = given.task;
        self.memory.resources = given.resources;
        self.resume_budgets(state.progress, state.usage);
        self.remember(STOPPED);
        if let Some(url) = state.url_not_reopened {
            self.remember(&Notice::NotReopened(url).to_string());
        }
        self.restore_downloads(state.downloads, &run);
        self.restore_findings(run);
        if let Some(description) = state.in_doubt {
            self.remember(&format!("{description} -> {OUTCOME_UNKNOWN}"));
            self.in_doubt = Some(InDoubt {
                description,
                key: state.in_doubt_key,
            });
        }
        if let Some(answer) = answer {
            self.hear(answer);
        }
        // What was just told is not told again, so it has to outlast another stop.
        self.save_state(None);
        let reopen = Action::Navigate {
            url: self.page.url(),
        };
        let recorded = Step::new(&reopen, [], ExpectedEffect::default()).to_json();
        self.reporter.record(JournalEntry::Resumed { recorded });
    }

    /// The counts go on, and the budgets are given anew on top of them.
    fn resume_budgets(&mut self, progress: Progress, usage: Usage) {
        self.progress = Progress {
            steps: progress.steps,
            replans: progress.replans,
            ..Progress::default()
        };
        self.callers.planner.tokens = usage.planner;
        self.callers.web.tokens = usage.web_agent;
        self.settings.max_steps = self.settings.max_steps.saturating_add(progress.steps);
        if let Some(budget) = &mut self.settings.token_budget {
            *budget = budget.saturating_add(usage.total.total());
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_stored_state_keeps_every_field() {
        let mut stored: serde_json::Value =
            serde_json::from_str(include_str!("../../tests/stored/run-state-1.json")).unwrap();
        let read: super::SavedState<super::Memory> =
            serde_json::from_value(stored.clone()).unwrap();
        // It was stored without a cost, which is therefore unknown.
        for usage in ["/usage", "/usage/planner", "/usage/web_agent"] {
            stored.pointer_mut(usage).unwrap()["cost_usd"] = serde_json::Value::Null;
        }
        assert_eq!(serde_json::json!(read), stored);
    }
}
