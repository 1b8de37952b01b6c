//! `--driver`: a run that another program follows and answers, as the Python package does.
//!
//! Each message is a line of JSON. Ours start with a record separator, which sets them apart from
//! the outcome that follows on stdout. The program's first is its [`Setup`], and the run is cancelled
//! when its input ends. The package and the binary ship together, so this may change between them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use browse_url::internal::{self, Extras};
use browse_url::{Error, Events, Job, WriteDecision, async_trait};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use crate::cli::args::options::JobArgs;
use crate::cli::output::print;

const RECORD_SEPARATOR: char = '\u{1e}';

#[derive(Deserialize)]
struct Setup {
    actions: Vec<ActionSetup>,
    answers_questions: bool,
}

#[derive(Deserialize)]
struct ActionSetup {
    name: String,
    description: String,
    schema: Value,
}

#[derive(Deserialize)]
struct Answer {
    number: usize,
    value: Value,
}

#[derive(Default)]
struct Asked {
    count: usize,
    open: HashMap<usize, oneshot::Sender<Value>>,
}

#[derive(Clone, Default)]
struct Driver(Arc<Mutex<Asked>>);

impl Driver {
    fn asked(&self) -> std::sync::MutexGuard<'_, Asked> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whoever asks sets the deadline.
    async fn request(&self, kind: &str, about: Value) -> Value {
        let (answer, answered) = oneshot::channel();
        let number = {
            let mut asked = self.asked();
            asked.count += 1;
            let number = asked.count;
            asked.open.insert(number, answer);
            number
        };
        // The events so far are sent first.
        tokio::task::yield_now().await;
        send(&json!({ "request": kind, "number": number, "about": about }));
        answered.await.unwrap_or_default()
    }

    fn take_in(&self, line: &str) {
        if let Ok(Answer { number, value }) = serde_json::from_str(line)
            && let Some(answer) = self.asked().open.remove(&number)
        {
            let _ = answer.send(value);
        }
    }

    fn with_action(&self, job: Job, action: ActionSetup) -> Job {
        let (driver, name) = (self.clone(), action.name.clone());
        job.action(
            action.name,
            action.description,
            action.schema,
            move |call| {
                let (driver, about) =
                    (driver.clone(), json!({ "name": name, "input": call.input }));
                async move {
                    let answer = driver.request("action", about).await;
                    let text = |field: &str| answer[field].as_str().map(String::from);
                    text("returned").ok_or_else(|| text("raised").unwrap_or_default())
                }
            },
        )
    }

    fn with_approvals(&self, job: Job) -> Job {
        let driver = self.clone();
        job.confirm_writes(move |write| {
            let driver = driver.clone();
            async move {
                match driver.request("write", json!(write)).await {
                    Value::Bool(true) => WriteDecision::Approve,
                    Value::Bool(false) => WriteDecision::Refuse(String::new()),
                    Value::String(word) if word == "always" => WriteDecision::ApproveKind,
                    Value::String(words) => WriteDecision::Refuse(words),
                    _ => WriteDecision::NoAnswer,
                }
            }
        })
    }
}

#[async_trait]
impl internal::Terminal for Driver {
    async fn ask(&self, words: &str) -> Option<String> {
        self.request("question", words.into())
            .await
            .as_str()
            .map(String::from)
    }
}

fn send(message: &Value) {
    print::raw_line(&format!("{RECORD_SEPARATOR}{message}"));
}

/// A thread of its own reads, since the runtime would wait for its own reader at the end.
fn read_stdin() -> mpsc::UnboundedReceiver<String> {
    let (sender, lines) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        std::io::stdin()
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(line))
    });
    lines
}

/// Puts the program in the place of the person at the terminal.
pub async fn connect(mut job: Job, extras: &mut Extras, options: &JobArgs) -> Result<Job, Error> {
    let mut lines = read_stdin();
    let setup: Setup = serde_json::from_str(&lines.recv().await.unwrap_or_default())
        .map_err(|why| Error::Input(format!("--driver got no setup on stdin: {why}")))?;
    let driver = Driver::default();
    extras.human.terminal = setup
        .answers_questions
        .then(|| Arc::new(driver.clone()) as _);
    job = setup
        .actions
        .into_iter()
        .fold(job, |job, action| driver.with_action(job, action));
    if options.limits.confirm_writes {
        job = driver.with_approvals(job);
    }
    if let Some(view) = &extras.human.live_view {
        send(&json!({ "event": "notice", "text": format!("Watch at {}", view.url) }));
    }
    let canceller = job.canceller();
    tokio::spawn(async move {
        while let Some(line) = lines.recv().await {
            driver.take_in(&line);
        }
        canceller.cancel();
    });
    Ok(job)
}

pub async fn send_events(mut events: Events) {
    while let Some(event) = events.recv().await {
        if let Some(json) = internal::event_json(&event) {
            send(&json);
        }
    }
}
