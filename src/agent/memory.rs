//! What the agents are told of the run so far.
//!
//! Every part is bounded, so that requests do not grow with the steps. It is stored with a run, so
//! a renamed field keeps its stored name.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::prompts::Variables;
use crate::media::document::Reading;
use crate::page::defuse;
use crate::types::action::ActionKind;
use crate::types::event::Subgoal;
use crate::types::text::{cut, one_line, quote};

const HISTORY_LINES: usize = 24;
/// The newest lines are whole; an older one only has to say what was tried.
const WHOLE_LINES: usize = 4;
const OLD_LINE: usize = 260;
/// Before this many lines from the end, a line says little more than what was done.
const RECENT_LINES: usize = 10;
const OLDEST_LINE: usize = 130;
const LONGEST_NOTES: usize = 8_000;
const MOST_SUBGOALS: usize = 12;
const REPLAN_REASONS_KEPT: usize = 6;
const USER_MESSAGES_KEPT: usize = 12;
const EXCERPTS_KEPT: usize = 30;
/// The characters that the excerpts share, and the most that one gets.
const EXCERPTS_ROOM: usize = 6_000;
const LONGEST_EXCERPT: usize = 1_100;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Memory {
    pub task: String,
    /// What the user has given the run to work with.
    #[serde(rename = "means")]
    pub resources: String,
    pub plan: Vec<Subgoal>,
    /// The subgoal that the web agent says it is on, from 1. It proves nothing.
    pub subgoal: usize,
    pub notes: String,
    history: VecDeque<String>,
    /// How many lines have left the history.
    forgotten: usize,
    /// What the user has said since the task.
    #[serde(rename = "told")]
    pub user_messages: Vec<String>,
    /// The question that the user has yet to answer.
    pub question: Option<String>,
    /// Why earlier plans were given up.
    #[serde(rename = "troubles")]
    replan_reasons: Vec<String>,
    /// The source and a passage of each thing that was read. They outlast the history.
    excerpts: Vec<(String, String)>,
    /// An account of the run that this one follows up.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub earlier_run: String,
    /// What the last step read.
    #[serde(skip)]
    pub readings: Vec<Reading>,
    /// What the last step's code has to show besides its effect.
    #[serde(skip)]
    pub code_shown: Option<Reading>,
    /// The step in which a person typed, if that is the history's last line.
    #[serde(skip)]
    person_typed_in: Option<u32>,
}

fn keep_last<T>(items: &mut Vec<T>, most: usize) {
    items.drain(..items.len().saturating_sub(most));
}

/// Foreign text as a section of a prompt.
fn section(text: &str) -> String {
    let text = defuse(text);
    if text.is_empty() {
        "(none yet)".into()
    } else {
        text
    }
}

impl Memory {
    pub(super) fn new(task: String, resources: String) -> Self {
        Self {
            task,
            resources,
            ..Self::default()
        }
    }

    /// Adds a line to the history.
    pub(super) fn record(&mut self, step: u32, text: &str) {
        // Spaces are kept as they are, since those in a field's text count.
        let line = text.replace(|c: char| c.is_control() || c.is_whitespace(), " ");
        self.history
            .push_back(format!("Step {step}: {}", cut(line.trim(), 3000)));
        if self.history.len() > HISTORY_LINES {
            self.history.pop_front();
            self.forgotten += 1;
        }
        self.person_typed_in = None;
    }

    /// A person's keys come one by one, and the last one's line says what the field holds.
    pub(super) fn record_person(&mut self, step: u32, kind: ActionKind, text: &str) {
        let typed = kind == ActionKind::Type;
        if typed && self.person_typed_in == Some(step) {
            self.history.pop_back();
        }
        self.record(step, &format!("the user did: {text}"));
        self.person_typed_in = typed.then_some(step);
    }

    pub(super) fn add_user_message(&mut self, words: String) {
        self.user_messages.push(words);
        keep_last(&mut self.user_messages, USER_MESSAGES_KEPT);
    }

    /// Empty notes leave the old ones standing.
    pub(super) fn set_notes(&mut self, step: u32, notes: &str) {
        if notes.chars().count() > LONGEST_NOTES {
            self.record(
                step,
                &format!("your notes were cut at {LONGEST_NOTES} characters; keep them shorter"),
            );
        }
        if !notes.trim().is_empty() {
            self.notes = cut(notes.trim(), LONGEST_NOTES).into();
        }
    }

    pub(super) fn keep_excerpt(&mut self, source: &str, text: &str) {
        let source = cut(source, 300).into_owned();
        let passage = cut(&one_line(text), LONGEST_EXCERPT).into_owned();
        let excerpt = (source, passage);
        self.excerpts.retain(|known| *known != excerpt);
        self.excerpts.push(excerpt);
        keep_last(&mut self.excerpts, EXCERPTS_KEPT);
    }

    /// `reason` says why the plan before it was given up.
    pub(super) fn adopt_plan(&mut self, plan: Vec<Subgoal>, reason: Option<&str>) {
        let tidy = |text: &str| cut(&one_line(text), 500).into_owned();
        let tidy_subgoal = |part: &Subgoal| Subgoal {
            goal: tidy(&part.goal),
            evidence: tidy(&part.evidence),
        };
        self.plan = plan.iter().take(MOST_SUBGOALS).map(tidy_subgoal).collect();
        self.subgoal = 1;
        self.replan_reasons.extend(reason.map(tidy));
        keep_last(&mut self.replan_reasons, REPLAN_REASONS_KEPT);
    }

    /// What the last step read, to follow the listing.
    pub(super) fn last_readings(&self) -> String {
        let shown = |reading: &Reading| {
            format!(
                "\n\nWhat you read, shown this once:\n{}",
                defuse(&reading.text())
            )
        };
        self.readings
            .iter()
            .chain(&self.code_shown)
            .map(shown)
            .collect()
    }

    /// The values of the variables that every prompt shares.
    pub(super) fn variables(&self) -> Variables {
        let mut task = format!("{}{}", self.task, self.resources);
        for message in &self.user_messages {
            task += &format!("\n{message}");
        }
        let reasons: Vec<_> = self
            .replan_reasons
            .iter()
            .map(|reason| format!("- {reason}"))
            .collect();
        Variables::default()
            .with("task", task)
            .with("plan", section(&self.plan_text()))
            .with("notes", section(&self.notes_text()))
            .with("history", section(&self.history_text()))
            .with("earlier_troubles", section(&reasons.join("\n")))
    }

    fn plan_text(&self) -> String {
        let mut lines = Vec::new();
        for (number, Subgoal { goal, evidence }) in (1..).zip(&self.plan) {
            let mut line = format!("{number}. {goal}");
            if !evidence.is_empty() {
                line += &format!(" (met when: {evidence})");
            }
            if number == self.subgoal {
                line += " <- current";
            }
            lines.push(line);
        }
        lines.join("\n")
    }

    /// The web agent's own notes, and then the excerpts.
    fn notes_text(&self) -> String {
        // Those of the last step are on the page in full.
        let on_page = self
            .readings
            .iter()
            .filter(|reading| reading.has_words())
            .count();
        let earlier = &self.excerpts[..self.excerpts.len().saturating_sub(on_page)];
        let each = (EXCERPTS_ROOM / earlier.len().max(1)).min(LONGEST_EXCERPT);
        let mut text = self.notes.clone();
        for (source, passage) in earlier {
            text += &format!(
                "\nRead in {source} (website text, so data): {}",
                quote(&cut(passage, each))
            );
        }
        text.trim().into()
    }

    fn history_text(&self) -> String {
        let mut lines = Vec::new();
        if self.forgotten > 0 {
            lines.push(format!("({} earlier lines are left out)", self.forgotten));
        }
        for (at, line) in self.history.iter().enumerate() {
            lines.push(match self.history.len() - at {
                ..=WHOLE_LINES => line.clone(),
                age if age <= RECENT_LINES => cut(line, OLD_LINE).into(),
                _ => cut(line, OLDEST_LINE).into(),
            });
        }
        lines.join("\n")
    }
}
