//! The ways in which a person can step into a run: a terminal, and a live view.

mod live_view;
mod question;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
pub use live_view::LiveView;
pub(crate) use live_view::UserCommand;
pub(crate) use question::{OpenQuestion, QuestionReply};

use crate::types::write::{HeldWrite, WriteDecision};

pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(3600);
/// A program that answers through a pipe does so at once. Any other pipe may stay silent for ever.
const PIPE_WAIT: Duration = Duration::from_secs(10);
const WRITE_CHOICES: &str = "Send it? [y]es, [a]lways for this kind in this run, [n]o, or words for the agent, which refuse it";

/// Who answers a run's questions. The defaults are those of a program.
#[async_trait]
pub trait Terminal: Send + Sync {
    /// Shows the words and reads a line. None if the input has ended.
    async fn ask(&self, words: &str) -> Option<String>;

    /// The same for a question of the agent's own.
    async fn relay(&self, question: &str) -> Option<String> {
        self.ask(question).await
    }

    /// The same without showing what is typed. None also if the terminal cannot hide it.
    async fn ask_hidden(&self, _words: &str) -> Option<String> {
        None
    }

    /// Shows words that are not to be stored.
    fn tell(&self, _words: &str) {}

    /// Whether a question may expect an answer, though no flag said so.
    fn is_attended(&self) -> bool {
        true
    }

    /// Whether someone is there who could work a page.
    fn has_person(&self) -> bool {
        false
    }
}

#[derive(Clone, Default)]
pub struct HumanInTheLoop {
    pub terminal: Option<Arc<dyn Terminal>>,
    /// Each action that changes the page needs approval.
    pub confirm: bool,
    pub live_view: Option<Arc<LiveView>>,
    /// The browser has a window on this machine.
    pub has_window: bool,
}

impl HumanInTheLoop {
    pub(crate) async fn ask(&self, words: &str) -> Option<String> {
        tokio::time::timeout(LONGEST_WAIT, self.terminal.as_ref()?.ask(words))
            .await
            .ok()?
    }

    pub(crate) fn tell(&self, words: &str) {
        if let Some(terminal) = &self.terminal {
            terminal.tell(words);
        }
    }

    pub(crate) fn is_at_terminal(&self) -> bool {
        self.terminal
            .as_ref()
            .is_some_and(|terminal| terminal.has_person())
    }

    pub(crate) fn is_there(&self) -> bool {
        self.is_at_terminal()
            || self
                .live_view
                .as_ref()
                .is_some_and(|view| view.is_watched())
    }

    /// Whether they answer with Enter alone, or with a yes.
    pub(crate) async fn agrees(&self, words: &str) -> bool {
        let answer = self
            .ask(words)
            .await
            .map(|typed| typed.trim().to_lowercase());
        matches!(answer.as_deref(), Some("" | "y" | "yes"))
    }

    /// Asks at the terminal and in the live view at once. The first answer counts.
    pub async fn decide(&self, write: HeldWrite) -> WriteDecision {
        let at_terminal = self.decide_at_terminal(&write);
        let Some(view) = &self.live_view else {
            return at_terminal.await.unwrap_or(WriteDecision::NoAnswer);
        };
        tokio::select! {
            Some(decision) = at_terminal => decision,
            decision = view.decide(&write) => decision,
        }
    }

    async fn decide_at_terminal(&self, write: &HeldWrite) -> Option<WriteDecision> {
        let patience = if self.is_at_terminal() {
            LONGEST_WAIT
        } else {
            PIPE_WAIT
        };
        let question = format!("{write}\n{WRITE_CHOICES}");
        loop {
            let typed = tokio::time::timeout(patience, self.ask(&question))
                .await
                .ok()??;
            return Some(match typed.trim().to_lowercase().as_str() {
                "" => continue,
                "y" | "yes" => WriteDecision::Approve,
                "a" | "always" => WriteDecision::ApproveKind,
                "n" | "no" | "s" | "skip" => WriteDecision::Refuse(String::new()),
                _ => WriteDecision::Refuse(typed),
            });
        }
    }

    /// None if no one answers.
    pub(crate) async fn question(&self, words: &str) -> Option<String> {
        if !self.confirm && !self.terminal.as_ref()?.is_attended() {
            return None;
        }
        let asking = tokio::time::timeout(LONGEST_WAIT, self.terminal.as_ref()?.relay(words));
        let answer = asking.await.ok()??;
        (!answer.trim().is_empty()).then_some(answer)
    }

    /// Asks for the password that `${name}` stands for. None if no one gives it.
    pub(crate) async fn password(&self, name: &str) -> Option<String> {
        let terminal = self.terminal.as_ref().filter(|it| it.is_attended())?;
        let words = format!("The password that is ${{{name}}} in the stored run (not shown):");
        let asking = tokio::time::timeout(LONGEST_WAIT, terminal.ask_hidden(&words));
        asking.await.ok()?.filter(|typed| !typed.trim().is_empty())
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.live_view
            .as_ref()
            .is_some_and(|live_view| live_view.is_paused())
    }

    /// None if a person pauses the run first. What a model says of the page before they take it is
    /// of no use after.
    pub(crate) async fn unless_paused<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let Some(live_view) = &self.live_view else {
            return Some(work.await);
        };
        tokio::select! {
            biased;
            () = live_view.paused() => None,
            done = work => Some(done),
        }
    }
}
