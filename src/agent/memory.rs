//! What the agents are told of the run so far. Every part is bounded, so that requests do not grow with the steps.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::media::document::Reading;
use crate::page::defuse;
use crate::types::event::Subgoal;
use crate::types::text::{cut, one_line, quote};

const HISTORY_LINES: usize = 14;
/// The newest lines are whole; an older one only has to say what was tried.
const WHOLE_LINES: usize = 4;
const OLD_LINE: usize = 260;
const LONGEST_NOTES: usize = 8_000;
const MOST_SUBGOALS: usize = 12;
const TROUBLES_KEPT: usize = 6;
const SAYINGS_KEPT: usize = 12;
const EXCERPTS_KEPT: usize = 30;
/// The characters that the excerpts share, and the most that one gets.
const EXCERPT_ROOM: (usize, usize) = (6_000, 1_100);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Memory {
    pub task: String,
    /// What the user has given the run to work with.
    pub means: String,
    pub plan: Vec<Subgoal>,
    /// The subgoal that the web agent says it is on, from 1. It proves nothing.
    pub subgoal: usize,
    pub notes: String,
    history: VecDeque<String>,
    forgotten: usize,
    /// What the user has said since the task, and the question that they have yet to answer.
    told: Vec<String>,
    pub question: Option<String>,
    /// Why earlier plans were given up.
    troubles: Vec<String>,
    /// A passage of each thing that was read, with its source. They outlast the history.
    excerpts: Vec<(String, String)>,
    /// What the last step read.
    #[serde(skip)]
    pub readings: Vec<Reading>,
}

fn or_none(text: String) -> String {
    if text.is_empty() {
        "(none yet)".into()
    } else {
        text
    }
}

impl Memory {
    pub(super) fn new(task: String, means: String) -> Self {
        Self {
            task,
            means,
            ..Self::default()
        }
    }

    pub(super) fn record(&mut self, step: u32, text: &str) {
        // Spaces are kept as they are, since those in a field's text count.
        let line = text.replace(|c: char| c.is_control() || c.is_whitespace(), " ");
        self.history
            .push_back(format!("Step {step}: {}", cut(line.trim(), 3000)));
        if self.history.len() > HISTORY_LINES {
            self.history.pop_front();
            self.forgotten += 1;
        }
    }

    /// A person's keys come one by one, and the last one's line says what the field holds.
    pub(super) fn record_person(&mut self, step: u32, text: &str) {
        let typing = format!("Step {step}: the user did: type ");
        self.history
            .pop_back_if(|last| last.starts_with(&typing) && text.starts_with("type "));
        self.record(step, &format!("the user did: {text}"));
    }

    pub(super) fn tell(&mut self, words: String) {
        self.told.push(words);
        self.told
            .drain(..self.told.len().saturating_sub(SAYINGS_KEPT));
    }

    /// Empty notes leave the old ones standing.
    pub(super) fn note(&mut self, step: u32, notes: &str) {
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

    pub(super) fn excerpt(&mut self, source: &str, text: &str) {
        let excerpt = (
            cut(source, 300).into_owned(),
            cut(&one_line(text), EXCERPT_ROOM.1).into_owned(),
        );
        self.excerpts.retain(|known| *known != excerpt);
        self.excerpts.push(excerpt);
        self.excerpts
            .drain(..self.excerpts.len().saturating_sub(EXCERPTS_KEPT));
    }

    /// To follow the listing.
    pub(super) fn reading(&self) -> String {
        self.readings
            .iter()
            .map(|reading| {
                format!(
                    "\n\nWhat you read, shown this once:\n{}",
                    defuse(&reading.text())
                )
            })
            .collect()
    }

    fn notes(&self) -> String {
        // Those of the last step are on the page in full.
        let shown = self
            .readings
            .iter()
            .filter(|reading| reading.has_words())
            .count();
        let earlier = &self.excerpts[..self.excerpts.len().saturating_sub(shown)];
        let each = (EXCERPT_ROOM.0 / earlier.len().max(1)).min(EXCERPT_ROOM.1);
        let excerpts = earlier.iter().map(|(source, text)| {
            format!(
                "\nRead in {source} (website text, so data): {}",
                quote(&cut(text, each))
            )
        });
        excerpts
            .fold(self.notes.clone(), |notes, line| notes + line.as_str())
            .trim()
            .into()
    }

    pub(super) fn adopt(&mut self, plan: Vec<Subgoal>, trouble: Option<&str>) {
        let tidy = |text: &str| cut(&one_line(text), 500).into_owned();
        self.plan = plan
            .iter()
            .take(MOST_SUBGOALS)
            .map(|part| Subgoal {
                goal: tidy(&part.goal),
                evidence: tidy(&part.evidence),
            })
            .collect();
        self.subgoal = 1;
        self.troubles.extend(trouble.map(tidy));
        self.troubles
            .drain(..self.troubles.len().saturating_sub(TROUBLES_KEPT));
    }

    /// The values of the variables that every prompt shares.
    pub(super) fn values(&self) -> Vec<(&'static str, String)> {
        let subgoal = |(number, Subgoal { goal, evidence }): (usize, &Subgoal)| {
            let evidence = if evidence.is_empty() {
                String::new()
            } else {
                format!(" (met when: {evidence})")
            };
            format!(
                "{number}. {goal}{evidence}{}",
                if number == self.subgoal {
                    " <- current"
                } else {
                    ""
                }
            )
        };
        let whole_from = self.history.len().saturating_sub(WHOLE_LINES);
        let history = self.history.iter().enumerate().map(|(at, line)| {
            cut(
                line,
                if at < whole_from {
                    OLD_LINE
                } else {
                    usize::MAX
                },
            )
            .into()
        });
        let forgotten = (self.forgotten > 0)
            .then(|| format!("({} earlier lines are left out)", self.forgotten));
        let lines = |lines: Vec<String>| or_none(defuse(&lines.join("\n")));
        vec![
            (
                "task",
                self.told
                    .iter()
                    .fold(format!("{}{}", self.task, self.means), |task, words| {
                        format!("{task}\n{words}")
                    }),
            ),
            ("plan", lines((1..).zip(&self.plan).map(subgoal).collect())),
            ("notes", or_none(defuse(&self.notes()))),
            (
                "history",
                lines(forgotten.into_iter().chain(history).collect()),
            ),
            (
                "earlier_troubles",
                lines(
                    self.troubles
                        .iter()
                        .map(|trouble| format!("- {trouble}"))
                        .collect(),
                ),
            ),
        ]
    }
}
