//! Starting from where an earlier run ended, with its notes, its sources and its rows.

use serde_json::Value;

use super::Agent;
use crate::storage::recording::Step;
use crate::storage::runs::Run;
use crate::types::action::Action;
use crate::types::data::{self, Table};
use crate::types::expected_effect::ExpectedEffect;
use crate::types::journal::{CopiedTable, JournalEntry};
use crate::types::text::{cut, one_line};

const LONGEST_PART: usize = 3000;
const MOST_ACTIONS_TOLD: usize = 30;
const LONGEST_ACTION: usize = 160;

/// What the agents are told of the earlier run.
fn account_of(run: &Run) -> String {
    let outcome = run.outcome.as_ref().unwrap_or(&Value::Null);
    let actions = run.events().filter_map(|event| match event {
        JournalEntry::Acted(acted) if acted.ok && !acted.in_code => {
            Some(cut(&one_line(&acted.description), LONGEST_ACTION).into_owned())
        }
        _ => None,
    });
    let actions: Vec<_> = actions.collect();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let data = Some(&outcome["data"]).filter(|data| !data.is_null());
    let parts = [
        ("Its task", run.task.clone()),
        (
            "What it did",
            actions[actions.len().saturating_sub(MOST_ACTIONS_TOLD)..].join("; "),
        ),
        ("Its notes", text(&run.state["memory"]["notes"])),
        ("Its answer", text(&outcome["answer"])),
        ("Its data", data.map(Value::to_string).unwrap_or_default()),
    ];
    let mut account = format!(
        "The task follows up an earlier run, which ended as {}.",
        run.status
    );
    for (heading, part) in parts.iter().filter(|(_, part)| !part.is_empty()) {
        account += &format!("\n{heading}: {}", cut(part, LONGEST_PART));
    }
    account
}

impl Agent<'_> {
    pub(crate) fn follow(&mut self, earlier: Run) {
        let reopen = Action::Navigate {
            url: self.page.url(),
        };
        self.reporter.record(JournalEntry::Follows {
            run: earlier.run_id.clone(),
            recorded: Step::new(&reopen, [], ExpectedEffect::default()).to_json(),
        });
        self.memory.earlier_run = account_of(&earlier);
        self.add_figures(&self.memory.earlier_run.clone());
        for event in earlier.events() {
            if let JournalEntry::Source { url, text } = event {
                self.add_source(url, text);
            }
        }
        self.restore_findings(earlier);
        // What its code did is no reason to leave anything out now.
        self.ledger = Default::default();
        self.earlier_tables = std::mem::take(&mut self.tables);
    }

    /// The planner says whether the new task adds to the earlier rows or wants others.
    pub(super) fn settle_earlier_rows(&mut self, keep: bool) {
        let earlier: Vec<Table> = std::mem::take(&mut self.earlier_tables);
        for table in earlier.into_iter().filter(|_| keep) {
            self.reporter.record(JournalEntry::Table(CopiedTable {
                table: table.clone(),
            }));
            data::add_table(&mut self.tables, table);
        }
    }
}
