//! The ways in which a person can step into a run: a terminal, and a live view.

mod live_view;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
pub use live_view::LiveView;
pub(crate) use live_view::UserCommand;

pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(3600);

#[async_trait]
pub trait Terminal: Send + Sync {
    /// Shows the words and reads a line. None if the input has ended.
    async fn ask(&self, words: &str) -> Option<String>;

    /// The same without showing what is typed. None also if the terminal cannot hide it.
    async fn ask_hidden(&self, words: &str) -> Option<String>;

    /// Whether someone is there who did not say that they would be.
    fn is_attended(&self) -> bool;
}

#[derive(Clone, Default)]
pub struct HumanInTheLoop {
    pub terminal: Option<Arc<dyn Terminal>>,
    /// Each action that changes the page needs approval.
    pub confirm: bool,
    pub live_view: Option<Arc<LiveView>>,
}

impl HumanInTheLoop {
    pub(crate) async fn ask(&self, words: &str) -> Option<String> {
        tokio::time::timeout(LONGEST_WAIT, self.terminal.as_ref()?.ask(words))
            .await
            .ok()?
    }

    /// None if no one answers.
    pub(crate) async fn question(&self, words: &str) -> Option<String> {
        if !self.confirm && !self.terminal.as_ref()?.is_attended() {
            return None;
        }
        let answer = self.ask(&format!("The agent asks: {words}")).await?;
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
