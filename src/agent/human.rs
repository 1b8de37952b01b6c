//! Where a person has a say: a question, the approval of an action, a hint, or the page itself.
//!
//! With no one there, the run ends as `needs_input`. Nothing is approved by default.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::resume::InDoubt;
use super::{Agent, Ending};
use crate::page::PageSnapshot;
use crate::runtime::human::{LONGEST_WAIT, UserCommand};
use crate::runtime::perform::{ActionRequest, Actor, NoDelegate, Picture};
use crate::types::action::{Action, Number};
use crate::types::error::Result;
use crate::types::outcome::Status;
use crate::types::text::{cut, one_line, quote};

/// How often the picture is taken again while a person has the page.
pub(super) const REFRESH: Duration = Duration::from_millis(520);
const CHOICES: &str =
    "[y]es, [s]kip, [l]ist the marks, an action in JSON to do in its place, or words for the agent";

pub(super) enum Approval {
    /// For this action, which the person may have put in the place of the proposed one.
    Given(Action),
    Withheld,
    NoOne(Ending),
}

/// What a person typed when they were asked to approve an action.
enum Response {
    Approve,
    Skip,
    List,
    Replace(Action),
    /// Words for the agent, which also decline the action.
    Advice(String),
    /// They are asked again, after these words.
    Unclear(String),
}

impl Response {
    fn parse(typed: &str) -> Self {
        let word = typed.trim().to_lowercase();
        match (word.as_str(), serde_json::from_str::<Action>(typed)) {
            ("y" | "yes", _) => Self::Approve,
            ("s" | "skip" | "n" | "no", _) => Self::Skip,
            ("l", _) => Self::List,
            ("", _) => Self::Unclear(String::new()),
            (_, Ok(action)) if !action.is_verdict() => Self::Replace(action),
            _ if !word.starts_with('{') => Self::Advice(typed.into()),
            (_, Ok(_)) => Self::Unclear("That is no action on the page\n".into()),
            (_, Err(why)) => Self::Unclear(format!("That is no action on the page: {why}\n")),
        }
    }
}

impl Agent<'_> {
    /// Takes in the user's words, as the answer to the open question if there is one.
    pub(super) fn hear(&mut self, words: &str) {
        let words = self.page.redact(words.trim());
        self.add_figures(&words);
        self.session.policy.privacy.hear(&words);
        let asked = match self.memory.question.take() {
            Some(question) => format!(", asked {}", quote(&question)),
            None => String::new(),
        };
        self.memory.add_user_message(format!(
            "The user says{asked}: {}",
            cut(&one_line(&words), 4000)
        ));
        self.stalls.reset();
        self.reporter.notice(format!("the user says: {words}"));
    }

    pub(super) async fn ask_user(&mut self, question: &str) -> Option<Ending> {
        let question = cut(&one_line(question), 1000).into_owned();
        self.remember(&format!("ask_user {}", quote(&question)));
        self.memory.question = Some(question.clone());
        self.save_state(None);
        let Some(answer) = self.human.question(&self.reporter.masked(&question)).await else {
            return Some(Ending::new(Status::NeedsInput, question));
        };
        self.hear(&answer);
        None
    }

    pub(super) async fn approval(&mut self, action: &Action, shown: &PageSnapshot) -> Approval {
        // Code has each of its own actions approved.
        let is_code = matches!(action, Action::RunCode { .. });
        if !self.human.confirm || action.spec().only_looks || is_code {
            return Approval::Given(action.clone());
        }
        let description = action.describe(|mark| shown.name_of(mark));
        let mut preface = String::new();
        loop {
            let proposal = self.reporter.masked(&format!("{preface}{description}"));
            let Some(typed) = self.human.ask(&format!("{proposal}? {CHOICES}")).await else {
                return Approval::NoOne(Ending::new(
                    Status::NeedsInput,
                    format!("no one approved {description}"),
                ));
            };
            match Response::parse(&typed) {
                Response::Approve => return Approval::Given(action.clone()),
                Response::Replace(other) => {
                    self.remember(&format!(
                        "the user did the next action in place of your {description}"
                    ));
                    return Approval::Given(other);
                }
                Response::List => preface = shown.listing() + "\n",
                Response::Unclear(words) => preface = words,
                Response::Skip => break,
                Response::Advice(words) => {
                    self.hear(&words);
                    break;
                }
            }
        }
        self.remember(&format!("{description} -> NOT DONE: the user declined it"));
        Approval::Withheld
    }

    /// Takes the hints of whoever watches, and leaves them the page for as long as they have paused
    /// the run.
    pub(super) async fn follow_live_view(&mut self) -> Result<Option<Ending>> {
        let Some(live_view) = self.human.live_view.clone() else {
            return Ok(None);
        };
        let mut last_action = Instant::now();
        let mut last_click = (0, 0);
        loop {
            let snapshot = self.page.snapshot(true).await?;
            let url = self.reporter.masked(&snapshot.url);
            live_view.show(
                &snapshot,
                url,
                snapshot.jpeg().await?,
                live_view.is_paused(),
            );
            let patience = if live_view.is_paused() {
                REFRESH
            } else {
                Duration::ZERO
            };
            match live_view.next_command(patience).await {
                None if !live_view.is_paused() => return Ok(None),
                None if last_action.elapsed() > LONGEST_WAIT => {
                    return Ok(Some(Ending::new(
                        Status::NeedsInput,
                        "the run was paused for an hour",
                    )));
                }
                Some(UserCommand::Hint { text }) => self.hear(&text),
                Some(UserCommand::Act { action }) => {
                    if let Action::ClickAt { x, y } = action {
                        last_click = (x as i32, y as i32);
                    }
                    self.act_for_person(on_mark_at(action, last_click, &snapshot), &snapshot)
                        .await?;
                    last_action = Instant::now();
                }
                _ => {}
            }
        }
    }

    async fn act_for_person(&mut self, action: Action, shown: &Arc<PageSnapshot>) -> Result<()> {
        let step = self.progress.steps;
        let request = ActionRequest {
            action: &action,
            shown,
            step,
            actor: Actor::Person,
            picture: Picture::Taken,
        };
        // What a person types may be a password, which the state must not hold.
        let is_typing = matches!(action, Action::Fill { .. } | Action::Type { .. });
        let may_change_site = !is_typing && !action.spec().only_looks;
        self.save_state(may_change_site.then(|| InDoubt::of(request)));
        let done = self
            .session
            .perform(self.page, request, &mut NoDelegate)
            .await?;
        let line = format!("{} -> {}", done.description, done.result.text);
        self.memory.record_person(step, action.kind(), &line);
        self.stalls.reset();
        self.save_state(None);
        Ok(())
    }
}

/// A person points, but a replay finds a control again and not a position.
pub(super) fn on_mark_at(action: Action, point: (i32, i32), snapshot: &PageSnapshot) -> Action {
    let Some(mark) = snapshot.mark_at(point) else {
        return action;
    };
    let mark = Number(mark.id.into());
    match action {
        Action::ClickAt { .. } => Action::Click { mark },
        Action::Select { option, .. } => Action::Select { mark, option },
        other => other,
    }
}
