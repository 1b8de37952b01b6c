//! A scripted model that reads only its requests, and a run of the library with it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use browse_url::{
    BrowserOptions, Event, Job, Model, ModelError, Outcome, Reply, Request, Status, async_trait,
};
use serde_json::{Value, json};

use super::Site;

/// The browser that the page tests run on: `TEST_BROWSER` is `cdp`, `webdriver`, `firefox` or
/// `webkit`.
pub fn browser() -> BrowserOptions {
    browser_named(&std::env::var("TEST_BROWSER").unwrap_or("cdp".into()))
}

/// The command-line flags that choose the same browser as [`browser`].
pub fn browser_flags() -> String {
    let name = std::env::var("TEST_BROWSER").unwrap_or("cdp".into());
    let flag = if browser().kind.is_some() {
        "browser"
    } else {
        "backend"
    };
    format!("--{flag} {name}")
}

/// Options for the backend or the browser with this name.
pub fn browser_named(name: &str) -> BrowserOptions {
    let mut options = BrowserOptions::default();
    match name.parse() {
        Ok(backend) => options.backend = Some(backend),
        Err(_) => options.kind = Some(name.parse().unwrap()),
    }
    options
}

/// An action on the mark whose name starts with `name`.
pub fn on(kind: &str, name: &str) -> Value {
    json!({ "type": kind, "mark": name })
}

/// Clicks the mark with this name. [`mark_in`] says how names are matched.
pub fn click(name: &str) -> Value {
    on("click", name)
}

/// Replaces the text of the field with this name.
pub fn fill(name: &str, text: &str) -> Value {
    json!({ "type": "fill", "mark": name, "text": text })
}

/// Chooses an option in the list with this name.
pub fn select(name: &str, option: &str) -> Value {
    json!({ "type": "select", "mark": name, "option": option })
}

/// Presses a key or a combination, such as `Control+a`.
pub fn press(keys: &str) -> Value {
    json!({ "type": "press", "keys": keys })
}

/// Opens an address in the current tab.
pub fn navigate(url: &str) -> Value {
    json!({ "type": "navigate", "url": url })
}

/// A `run_code` action.
pub fn code(source: &str) -> Value {
    json!({ "type": "run_code", "code": source })
}

/// Ends the run with this answer.
pub fn done(answer: &str) -> Value {
    json!({ "type": "done", "answer": answer })
}

/// An assertion on the page. `what` is its kind, such as `text` or `url`.
pub fn expect(what: &str, text: &str) -> Value {
    json!({ "type": "expect", "what": what, "text": text })
}

/// An action that takes no arguments, such as `reload`.
pub fn bare(kind: &str) -> Value {
    json!({ "type": kind })
}

/// The same action, which the model takes `ms` milliseconds to reply with.
pub fn after_thinking(ms: u64, mut action: Value) -> Value {
    action["think"] = ms.into();
    action
}

/// The first mark in a listing whose name starts with `name`; `Edit#2` is the second, and `@10,20`
/// the vision mark there.
pub fn mark_in(listing: &str, name: &str) -> Option<u32> {
    if let Some(point) = name.strip_prefix('@') {
        return drawn_mark_at(listing, point);
    }
    let (name, nth) = name
        .rsplit_once('#')
        .and_then(|(name, nth)| Some((name, nth.parse::<usize>().ok()?)))
        .unwrap_or((name, 1));
    let marks = listing
        .lines()
        .filter_map(|line| line.strip_prefix('[')?.split_once("] "));
    let mut named = marks.filter(|(_, control)| {
        control
            .split_once(" \"")
            .is_some_and(|(_, rest)| rest.starts_with(name))
    });
    named.nth(nth - 1)?.0.parse().ok()
}

/// The vision mark whose box holds the point `x,y`.
fn drawn_mark_at(listing: &str, point: &str) -> Option<u32> {
    let numbers = |text: &str| {
        text.split(|c: char| !c.is_ascii_digit())
            .filter_map(|digits| digits.parse().ok())
            .collect::<Vec<u32>>()
    };
    let wanted = numbers(point);
    let mut marks = listing
        .lines()
        .filter(|line| line.ends_with("source: vision"))
        .map(numbers);
    // A line's numbers are the mark's own, then its centre and its size.
    let holds_point = |mark: &Vec<u32>| {
        (0..2).all(|axis| mark[1 + axis].abs_diff(wanted[axis]) <= mark[3 + axis] / 2)
    };
    marks.find(holds_point).map(|mark| mark[0])
}

type Decider = Box<dyn Fn(&str) -> Value + Send + Sync>;

/// A model whose replies are written by the test.
///
/// Each step is an action, a list of them, or a string that is sent as it is. After the last comes
/// `done`.
#[derive(Default)]
pub struct Script {
    steps: Mutex<VecDeque<Value>>,
    /// Replies to the planner, each with the kind of request that it is for. Without one, all is
    /// well.
    planner: Mutex<Vec<(&'static str, Value)>>,
    /// Gives each step from its request alone, in place of the list.
    decide: Option<Decider>,
    /// Each request that came through the library's [`Model`] trait.
    pub requests: Mutex<Vec<Request>>,
    /// The text and the picture of each request that came over HTTP.
    pub sent: Mutex<Vec<(String, Vec<u8>)>>,
}

impl Script {
    /// A model that replies with these steps in order.
    pub fn new(steps: impl IntoIterator<Item = Value>) -> Arc<Self> {
        Arc::new(Self {
            steps: Mutex::new(steps.into_iter().collect()),
            ..Self::default()
        })
    }

    /// A model that chooses each step from the text of its request.
    pub fn deciding(decide: impl Fn(&str) -> Value + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self {
            decide: Some(Box::new(decide)),
            ..Self::default()
        })
    }

    /// Queues one reply to a request of this kind, such as `plan`, `revision` or `check`.
    pub fn planner_says(self: Arc<Self>, kind: &'static str, reply: Value) -> Arc<Self> {
        self.planner.lock().unwrap().push((kind, reply));
        self
    }

    /// The reply to a request, with the names of marks replaced by their numbers in `text`.
    pub async fn answer(&self, kind: &str, text: &str) -> String {
        if kind != "step" {
            let mut replies = self.planner.lock().unwrap();
            let all_is_well = json!({
                "reason": "Fine.",
                "accept": true,
                "verdict": "continue",
                "subgoals": [{ "goal": "Do it", "evidence": "Done" }],
            });
            let queued = replies.iter().position(|(its, _)| *its == kind);
            return queued
                .map_or(all_is_well, |at| replies.remove(at).1)
                .to_string();
        }
        let decided = self.decide.as_ref().map(|decide| decide(text));
        let listed = self.steps.lock().unwrap().pop_front();
        let step = decided.or(listed).unwrap_or(done("Finished."));
        let think_ms = step["think"].as_u64().unwrap_or_default();
        tokio::time::sleep(Duration::from_millis(think_ms)).await;
        let mut actions = match step {
            Value::String(raw) => return raw,
            Value::Array(actions) => actions,
            action => vec![action],
        };
        for (field, value) in actions
            .iter_mut()
            .flat_map(|action| action.as_object_mut().unwrap())
        {
            let names_a_mark = field == "mark" || field == "to";
            if names_a_mark && let Some(name) = value.as_str() {
                *value = mark_in(text, name)
                    .unwrap_or_else(|| panic!("no mark is named {name:?} in:\n{text}"))
                    .into();
            }
        }
        json!({ "notes": actions[0]["notes"], "actions": actions }).to_string()
    }

    /// Whether the last of the listed steps has been asked for.
    pub fn is_used_up(&self) -> bool {
        self.steps.lock().unwrap().is_empty()
    }

    /// The text of each request of this kind.
    pub fn asked(&self, kind: &str) -> Vec<String> {
        self.requests
            .lock()
            .unwrap()
            .iter()
            .filter(|request| request.schema_name == kind)
            .map(|request| request.text.clone())
            .collect()
    }
}

#[async_trait]
impl Model for Script {
    fn can_transcribe(&self) -> bool {
        true
    }

    /// It says how loud the sound is.
    async fn transcribe(&self, wave: Vec<u8>) -> Result<String, ModelError> {
        let peak = wave[44..]
            .chunks_exact(2)
            .map(|sample| i16::from_le_bytes([sample[0], sample[1]]))
            .max()
            .unwrap();
        let transcript = if wave.starts_with(b"RIFF") && peak > 1000 {
            "A loud tone."
        } else {
            "Silence."
        };
        Ok(transcript.into())
    }

    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        self.requests.lock().unwrap().push(request.clone());
        Ok(Reply::new(self.answer(&request.schema_name, &request.text).await).with_tokens(100, 10))
    }
}

/// A finished run of the library, with what the model and the site saw of it.
pub struct Run {
    pub outcome: Outcome,
    pub script: Arc<Script>,
    /// Each action's effect. That of a failed one starts with `FAILED`.
    pub effects: Vec<String>,
    /// The listing that each step was shown.
    pub pages: Vec<String>,
    /// What the pages passed to `tell`, in order.
    pub told: Vec<String>,
    /// The texts of all notices, joined.
    pub notices: String,
}

impl Run {
    /// The listing that the last step was shown.
    pub fn last_page(&self) -> &str {
        self.pages.last().unwrap()
    }

    /// Asserts that the run ended well with no failed action, and the site saw exactly this.
    #[track_caller]
    pub fn did(&self, told: &[&str]) {
        let context = format!(
            "{:#?}\n{}",
            self.effects,
            self.pages.last().map_or("", String::as_str)
        );
        assert_eq!(
            self.outcome.status,
            Status::Done,
            "{:?}\n{context}",
            self.outcome.error
        );
        let any_failed = self
            .effects
            .iter()
            .any(|effect| effect.starts_with("FAILED"));
        assert!(!any_failed, "{context}");
        assert_eq!(self.told, told, "{context}");
    }
}

impl Site {
    /// A job that starts on this site, with the script as its model.
    pub fn job(&self, script: &Arc<Script>) -> Job {
        Job::new("Do what the page asks.", &self.origin)
            .custom_model(script.clone())
            .browser(browser())
            .timeout(Duration::from_secs(150))
    }

    /// Runs these steps on this site. `{origin}` and `{other}` in them are expanded.
    pub async fn run(&self, steps: impl IntoIterator<Item = Value>) -> Run {
        self.run_with(steps, |job| job).await
    }

    /// Like [`Self::run`], with a job that `adjust` changes first.
    pub async fn run_with(
        &self,
        steps: impl IntoIterator<Item = Value>,
        adjust: impl FnOnce(Job) -> Job,
    ) -> Run {
        let steps = steps
            .into_iter()
            .map(|step| serde_json::from_str(&self.expand(&step.to_string())).unwrap());
        self.play(Script::new(steps), adjust).await
    }

    /// Like [`Self::run_with`], for a script that the test has built. Nothing in it is expanded.
    pub async fn play(&self, script: Arc<Script>, adjust: impl FnOnce(Job) -> Job) -> Run {
        let mut job = adjust(self.job(&script));
        let mut events = job.events();
        let outcome = job.run().await.unwrap();
        let mut effects = Vec::new();
        let mut notices = String::new();
        while let Some(event) = events.recv().await {
            match event {
                Event::Acted {
                    ok: true, effect, ..
                } => effects.push(effect),
                Event::Acted { effect, .. } => effects.push(format!("FAILED: {effect}")),
                Event::Notice { text, .. } => notices += text.as_str(),
                _ => {}
            }
        }
        let listing = |text: &String| {
            let (_, rest) = text.split_once("<page>\n").unwrap();
            let (listing, _) = rest.split_once("\n</page>").unwrap();
            listing.to_owned()
        };
        Run {
            outcome,
            effects,
            notices,
            pages: script.asked("step").iter().map(listing).collect(),
            script,
            told: self.told(),
        }
    }
}

/// Runs the steps on a site of one page.
pub async fn run(html: &str, steps: impl IntoIterator<Item = Value>) -> Run {
    Site::new(html).await.run(steps).await
}
