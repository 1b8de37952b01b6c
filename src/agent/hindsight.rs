//! What a run that ended well leaves for later ones: the checks of its goal, and notes on the site.
//!
//! The planner proposes both with its last verdict, so they cost no call. Code decides what is kept.

use lazy_regex::{regex_is_match, regex_replace_all};
use serde::Deserialize;
use serde_json::Value;

use super::Agent;
use crate::page::actions::expect;
use crate::types::action::Claim;
use crate::types::circumstances::GoalCheck;
use crate::types::journal::JournalEntry;
use crate::types::task_values::{marked_in, quoted_in, replace_words};
use crate::types::text::{change_texts, one_line, without_ages};

const MOST_CHECKS: usize = 5;
const LONGEST_CHECK: usize = 200;
const MOST_NOTES: usize = 8;
/// A shorter value is as likely a word of the note's own.
const SHORTEST_VALUE: usize = 3;
/// How many rows of each table are compared with a note.
const ROWS_COMPARED: usize = 1000;

/// As the planner proposes it. What is malformed in it is left out, and never costs a call.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Hindsight {
    proof: Value,
    site_notes: Value,
}

fn listed<T: for<'a> Deserialize<'a>>(list: &Value) -> impl Iterator<Item = T> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(|item| T::deserialize(item).ok())
}

/// Whether a check would hold again next week: it has no age, and no figure but the task's.
fn is_lasting(check: &GoalCheck, task: &str) -> bool {
    let without_values = marked_in(task)
        .into_iter()
        .fold(check.text.clone(), |text, value| {
            replace_words(&text, value, "")
        });
    let has_own_figure = without_values.contains(|c: char| c.is_ascii_digit());
    let has_age = without_ages(&check.text) != check.text;
    !has_own_figure && !has_age && check.text.chars().count() <= LONGEST_CHECK
}

/// The note without what is particular to this run's records.
fn generalised(note: &str, values: &[String]) -> String {
    let without_values = values.iter().fold(one_line(note), |note, value| {
        replace_words(&note, value, "…")
    });
    let without_addresses = regex_replace_all!(
        r"https?://[^/\s]+(/)?|\w[\w.+-]*@[\w-]+\.[\w.]+",
        &without_values,
        |_, slash: &str| { if slash.is_empty() { "…" } else { "/" } }
    );
    regex_replace_all!(r"([/#=])\d+\b|\d[\d.,]{2,}\d", &without_addresses, "${1}N").into()
}

impl Agent<'_> {
    pub(crate) async fn look_back(&mut self) {
        let hindsight = std::mem::take(&mut self.hindsight);
        let checks = self.confirmed_checks(&hindsight).await;
        if !checks.is_empty() {
            self.reporter.record(JournalEntry::Goal { checks });
        }
        let Some(site_notes) = self.rules.site_notes.clone() else {
            return;
        };
        let actions = self.journalled_actions().await;
        let values = self.record_values(&actions);
        let proposed = listed::<String>(&hindsight.site_notes).take(MOST_NOTES);
        let code = actions
            .iter()
            .rev()
            .find_map(|action| action["code"].as_str())
            .map(|code| format!("This code worked: {code}"));
        let safe = proposed.chain(code).filter(|note| !self.has_secret(note));
        // A later run would take them for this site's own.
        let privacy = &self.session.policy.privacy;
        let safe = safe.filter(|note| !privacy.is_foreign_to(note, &self.page.url()));
        let notes = safe.map(|note| generalised(&note, &values)).collect();
        if let Err(why) = site_notes.add(&self.page.url(), notes).await {
            self.reporter
                .notice(format!("the notes on the site were not saved: {why}"));
        }
    }

    fn has_secret(&self, text: &str) -> bool {
        self.page.redact(text) != text
            || regex_is_match!(r"\$\{[A-Z]\w*\}", text)
            || self.reporter.masked(text) != text
    }

    /// The planner's own, and what the last subgoal's evidence and the task have in quotes.
    async fn confirmed_checks(&self, hindsight: &Hindsight) -> Vec<GoalCheck> {
        let task = &self.memory.task;
        let evidence = self
            .memory
            .plan
            .last()
            .map_or("", |subgoal| &subgoal.evidence);
        let shown = |text: &str| GoalCheck {
            what: Claim::Text,
            text: text.into(),
        };
        let mut proposed: Vec<GoalCheck> = listed(&hindsight.proof).collect();
        if proposed.is_empty() {
            proposed.extend(quoted_in(evidence).chain(quoted_in(task)).map(shown));
        }
        let mut checks = Vec::new();
        for check in proposed {
            let is_wanted = checks.len() < MOST_CHECKS && !checks.contains(&check);
            let is_fit = is_lasting(&check, task) && !self.has_secret(&check.text);
            if is_wanted && is_fit && expect::holds(self.page, &check).await {
                checks.push(check);
            }
        }
        checks
    }

    /// Those that worked.
    async fn journalled_actions(&self) -> Vec<Value> {
        let Some(journal) = &self.session.journal else {
            return Vec::new();
        };
        let entries = journal
            .read(false)
            .await
            .map(|run| run.entries)
            .unwrap_or_default();
        let action = |event| match event {
            JournalEntry::Acted(acted) if acted.ok => Some(acted.action),
            _ => None,
        };
        entries
            .into_iter()
            .filter_map(|entry| action(entry.event))
            .collect()
    }

    /// What the task named, what was typed, what was cited, and what was copied. The longest come first.
    fn record_values(&self, actions: &[Value]) -> Vec<String> {
        let mut values: Vec<String> = marked_in(&self.memory.task)
            .into_iter()
            .map(String::from)
            .collect();
        let typed = actions
            .iter()
            .flat_map(|action| ["text", "new", "option"].map(|field| action[field].as_str()));
        values.extend(typed.flatten().map(String::from));
        let mut data: Vec<Value> = Vec::new();
        if let Some(answer) = &self.offered {
            values.extend(
                answer
                    .citations
                    .iter()
                    .map(|citation| citation.quote.clone()),
            );
            data.extend(answer.data.clone().filter(|_| self.tables.is_empty()));
        }
        data.extend(
            self.tables
                .iter()
                .flat_map(|table| table.rows.iter().take(ROWS_COMPARED).cloned()),
        );
        let texts = std::cell::RefCell::new(values);
        change_texts(&mut Value::from(data), &|text| {
            texts.borrow_mut().push(text.into());
            String::new()
        });
        let mut values = texts.into_inner();
        values.retain(|value| value.chars().count() >= SHORTEST_VALUE);
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_with_a_new_id_a_count_or_an_age_does_not_last() {
        let lasts = |text: &str| {
            is_lasting(
                &GoalCheck {
                    what: Claim::Text,
                    text: text.into(),
                },
                "Close issue 23",
            )
        };
        assert!(lasts("#23 Closed"));
        assert!(!lasts("24 open") && !lasts("closed 23 minutes ago"));
    }

    #[test]
    fn a_note_loses_values_ids_and_addresses_of_people() {
        let note =
            "https://a.example/issues/26 has 'Jam jar' for 1,200.50 by bo@b.example; press F2";
        assert_eq!(
            generalised(note, &["Jam jar".into()]),
            "/issues/N has '…' for N by …; press F2"
        );
    }
}
