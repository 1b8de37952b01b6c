//! Where a person has a say: a question, the approval of an action, a hint, or the page itself.

use std::time::{Duration, Instant};

use super::{Agent, Ending};
use crate::page::PageSnapshot;
use crate::runtime::human::{LONGEST_WAIT, Order};
use crate::runtime::perform::{ActionRequest, Picture};
use crate::types::action::{Action, Number};
use crate::types::error::Result;
use crate::types::outcome::Status;
use crate::types::text::{cut, one_line, quote};

/// How often the picture is taken again while a person has the page.
const REFRESH: Duration = Duration::from_millis(520);
const CHOICES: &str =
    "[y]es, [s]kip, [l]ist the marks, an action in JSON to do in its place, or words for the agent";

pub(super) enum Approval {
    Given(Action),
    Withheld,
    NoOne(Ending),
}

impl Agent<'_> {
    /// Takes in the user's words, as the answer to the open question if there is one.
    pub(super) fn hear(&mut self, words: &str) {
        let words = self.page.redact(words.trim());
        self.sources.know_figures(&words);
        let question = self
            .memory
            .question
            .take()
            .map(|question| format!(", asked {}", quote(&question)))
            .unwrap_or_default();
        self.memory.tell(format!(
            "The user says{question}: {}",
            cut(&one_line(&words), 4000)
        ));
        self.stalls.forgive();
        self.reporter.notice(format!("the user says: {words}"));
    }

    pub(super) async fn ask_user(&mut self, question: &str) -> Option<Ending> {
        let question = cut(&one_line(question), 1000).into_owned();
        self.memory.record(
            self.progress.steps,
            &format!("ask_user {}", quote(&question)),
        );
        self.memory.question = Some(question.clone());
        self.save_state(None);
        match self.human.question(&question).await {
            Some(answer) => self.hear(&answer),
            None => return Some(Ending(Status::NeedsInput, question)),
        }
        None
    }

    pub(super) async fn approval(&mut self, action: &Action, shown: &PageSnapshot) -> Approval {
        let description = action.describe(|mark| shown.name_of(mark));
        let mut preface = String::new();
        while self.human.confirm && !action.only_looks() {
            let Some(reply) = self
                .human
                .ask(&format!("{preface}{description}? {CHOICES}"))
                .await
            else {
                return Approval::NoOne(Ending(
                    Status::NeedsInput,
                    format!("no one approved {description}"),
                ));
            };
            preface = match (
                reply.trim().to_lowercase().as_str(),
                serde_json::from_str::<Action>(&reply),
            ) {
                ("y" | "yes", _) => break,
                (_, Ok(other)) if !other.is_verdict() => {
                    self.memory.record(
                        self.progress.steps,
                        &format!("the user did the next action in place of your {description}"),
                    );
                    return Approval::Given(other);
                }
                ("", _) => String::new(),
                ("l", _) => shown.listing() + "\n",
                (json, other) if json.starts_with('{') => {
                    format!(
                        "That is no action on the page{}\n",
                        other
                            .err()
                            .map(|why| format!(": {why}"))
                            .unwrap_or_default()
                    )
                }
                (words, _) => {
                    if !["s", "skip", "n", "no"].contains(&words) {
                        self.hear(&reply);
                    }
                    self.memory.record(
                        self.progress.steps,
                        &format!("{description} -> NOT DONE: the user declined it"),
                    );
                    return Approval::Withheld;
                }
            };
        }
        Approval::Given(action.clone())
    }

    /// Takes the hints of whoever watches, and leaves them the page for as long as they have paused the run.
    pub(super) async fn attend(&mut self) -> Result<Option<Ending>> {
        let Some(watch) = self.human.watch.clone() else {
            return Ok(None);
        };
        let mut last_order = Instant::now();
        let mut clicked = (0, 0);
        loop {
            let view = self.page.observe(true).await?;
            watch.show(&view, view.jpeg().await?, watch.is_paused());
            let action = match watch
                .next_order(if watch.is_paused() {
                    REFRESH
                } else {
                    Duration::ZERO
                })
                .await
            {
                None if !watch.is_paused() => return Ok(None),
                None if last_order.elapsed() > LONGEST_WAIT => {
                    return Ok(Some(Ending(
                        Status::NeedsInput,
                        "the run was paused for an hour".into(),
                    )));
                }
                Some(Order::Hint { text }) => {
                    self.hear(&text);
                    continue;
                }
                Some(Order::Act { action }) => action,
                _ => continue,
            };
            if let Action::ClickAt { x, y } = action {
                clicked = (x as i32, y as i32);
            }
            // A replay finds a control again, and not a position.
            let action = match (
                action,
                view.mark_at(clicked).map(|mark| Number(mark.id.into())),
            ) {
                (Action::ClickAt { .. }, Some(mark)) => Action::Click { mark },
                (Action::Select { option, .. }, Some(mark)) => Action::Select { mark, option },
                (other, _) => other,
            };
            let request = ActionRequest {
                action: &action,
                shown: &view,
                step: self.progress.steps,
                by_person: true,
                picture: Picture::Taken,
            };
            let (description, effect) = self.session.perform(self.page, request).await?;
            self.memory.record_person(
                self.progress.steps,
                &format!("{description} -> {}", effect.text),
            );
            self.stalls.forgive();
            self.save_state(None);
            last_order = Instant::now();
        }
    }
}
