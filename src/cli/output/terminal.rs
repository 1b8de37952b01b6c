//! Questions to the person at the terminal.

use std::io::IsTerminal;
use std::process::Command;

use browse_url::{async_trait, internal};
use tokio::sync::{Mutex, oneshot};

use super::print::{BOLD, PLAIN, line};

type Line = oneshot::Receiver<Option<String>>;

/// A read cannot be called off, so the next question takes over one that was left waiting.
static READING: Mutex<Option<Line>> = Mutex::const_new(None);

pub struct Terminal;

#[async_trait]
impl internal::Terminal for Terminal {
    async fn ask(&self, words: &str) -> Option<String> {
        // The progress so far is printed first.
        tokio::task::yield_now().await;
        print_question(words);
        let mut reading = READING.lock().await;
        // What was typed after the last question was answered elsewhere is no answer to this one.
        if self.is_attended() {
            reading.take_if(|line| !line.is_empty());
        }
        let line = reading.get_or_insert_with(start_reading).await;
        *reading = None;
        line.ok()?
    }

    async fn relay(&self, question: &str) -> Option<String> {
        self.ask(&format!("The agent asks: {question}")).await
    }

    fn has_person(&self) -> bool {
        self.is_attended()
    }

    fn tell(&self, words: &str) {
        print_question(words);
    }

    async fn ask_hidden(&self, words: &str) -> Option<String> {
        let _echo_off = EchoOff::new()?;
        self.ask(words).await
    }

    fn is_attended(&self) -> bool {
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }
}

/// Dropping it turns the echo on again, so that Ctrl-C and a time limit do too.
struct EchoOff;

impl EchoOff {
    /// None on a system without `stty`.
    fn new() -> Option<Self> {
        if stty("-echo") { Some(Self) } else { None }
    }
}

impl Drop for EchoOff {
    fn drop(&mut self) {
        stty("echo");
    }
}

fn stty(setting: &str) -> bool {
    let status = Command::new("stty").arg(setting).status();
    status.is_ok_and(|status| status.success())
}

fn print_question(question: &str) {
    let mut lines = question.lines().peekable();
    while let Some(text) = lines.next() {
        let is_last = lines.peek().is_none();
        line(&[(if is_last { BOLD } else { PLAIN }, text)]);
    }
}

/// A thread of its own reads, since the runtime would wait for its own reader when Ctrl-C ends the run.
fn start_reading() -> Line {
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(|| sender.send(std::io::stdin().lines().next().and_then(Result::ok)));
    receiver
}
