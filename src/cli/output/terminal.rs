//! Questions to the person at the terminal.

use std::io::IsTerminal;

use browse_url::{async_trait, internal};

use super::print::{BOLD, PLAIN, line};

pub struct Terminal;

#[async_trait]
impl internal::Terminal for Terminal {
    async fn ask(&self, words: &str) -> Option<String> {
        // The progress so far is printed first.
        tokio::task::yield_now().await;
        print_question(words);
        // A thread of its own reads, since the runtime would wait for its own reader when Ctrl-C
        // ends the run.
        let (sender, receiver) = tokio::sync::oneshot::channel();
        std::thread::spawn(|| sender.send(read_line()));
        receiver.await.ok()?
    }

    fn is_attended(&self) -> bool {
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }
}

fn print_question(question: &str) {
    let mut lines = question.lines().peekable();
    while let Some(text) = lines.next() {
        let is_last = lines.peek().is_none();
        line(&[(if is_last { BOLD } else { PLAIN }, text)]);
    }
}

fn read_line() -> Option<String> {
    std::io::stdin().lines().next()?.ok()
}
