//! What a run saves as it goes, and going on from that.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::memory::Memory;
use super::{Agent, Progress};
use crate::storage::recording::Step;
use crate::storage::runs::Run;
use crate::types::action::Action;
use crate::types::data;
use crate::types::data::Table;
use crate::types::usage::Usage;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State<M> {
    memory: M,
    progress: Progress,
    usage: Usage,
    url: String,
    downloads: Vec<PathBuf>,
    /// The action that had begun, in words.
    in_doubt: Option<String>,
}

pub(crate) struct Resumption {
    state: State<Memory>,
    run: Run,
}

impl Resumption {
    /// None for a run that stopped before it had a plan, and so begins again.
    pub(crate) fn of(run: Run) -> Option<Self> {
        Some(Self {
            state: State::deserialize(&run.state).ok()?,
            run,
        })
    }

    pub(crate) fn url(&self) -> &str {
        &self.state.url
    }
}

impl Agent<'_> {
    /// `under_way` is the action that is about to be done.
    pub(super) fn save_state(&self, under_way: Option<String>) {
        let Some(journal) = &self.session.journal else {
            return;
        };
        let url = self.page.url();
        let downloads = self.page.files.downloads.clone();
        let in_doubt = under_way.or(self.in_doubt.clone());
        journal.set_state(json!(State {
            memory: &self.memory,
            progress: self.progress,
            usage: self.usage(),
            url,
            downloads,
            in_doubt
        }));
    }

    /// The budgets count anew.
    pub(crate) fn resume(&mut self, Resumption { state, run }: Resumption, answer: Option<&str>) {
        let State {
            mut memory,
            progress,
            usage,
            downloads,
            in_doubt,
            ..
        } = state;
        memory.task = std::mem::take(&mut self.memory.task);
        memory.means = std::mem::take(&mut self.memory.means);
        self.memory = memory;
        self.progress = Progress {
            steps: progress.steps,
            replans: progress.replans,
            ..Progress::default()
        };
        self.planner.tokens = usage.planner;
        self.web.tokens = usage.web_agent;
        self.page.files.downloads = downloads;
        self.settings.max_steps = self.settings.max_steps.saturating_add(progress.steps);
        self.settings.token_budget = self
            .settings
            .token_budget
            .map(|budget| budget.saturating_add(usage.total.total()));
        for source in run.events("source") {
            self.sources.saw(
                source["url"].as_str().unwrap_or_default(),
                source["text"].as_str().unwrap_or_default(),
            );
        }
        run.events("table")
            .filter_map(|entry| Table::deserialize(&entry["table"]).ok())
            .for_each(|table| data::keep(&mut self.tables, table));

        self.memory.record(progress.steps, "the run was stopped here, and goes on in a new browser. What was typed and not sent is lost");
        if let Some(action) = &in_doubt {
            let warning = "OUTCOME UNKNOWN: the run was stopped during this. Look on the site whether it took effect, and repeat it only if it did not";
            self.memory
                .record(progress.steps, &format!("{action} -> {warning}"));
        }
        self.in_doubt = in_doubt;
        answer.into_iter().for_each(|answer| self.hear(answer));
        let reopening = Step::new(
            &Action::Navigate {
                url: self.page.url(),
            },
            [],
            Default::default(),
        );
        self.reporter.keep(|| {
            (
                json!({ "event": "resumed", "recorded": reopening.to_json() }),
                None,
            )
        });
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_stored_state_keeps_every_field() {
        let stored: serde_json::Value =
            serde_json::from_str(include_str!("../../tests/stored/run-state-1.json")).unwrap();
        let read: super::State<super::Memory> = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(serde_json::json!(read), stored);
    }
}
