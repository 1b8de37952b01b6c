//! [`Job`]: a task with its options, whichever way it came in.
//!
//! This file only sets options. `launch` checks them and starts the browser and the models, and
//! `run` goes on from there to the outcome.

mod follow_up;
mod launch;
mod limits;
mod models;
mod passwords;
mod run;
mod template;
mod wind_up;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub(crate) use limits::Narrowing;
use tokio_util::sync::CancellationToken;

use crate::agent::{Call, CustomAction, Rules, Settings, VideoAnswer};
use crate::browser::BrowserOptions;
use crate::llm::{Model, ModelOptions, Quota};
use crate::policy::Limits;
use crate::run::replay::Replay;
use crate::runtime::human::HumanInTheLoop;
use crate::storage::runs::Journal;
use crate::types::error::Result;
use crate::types::event::Events;
use crate::types::outcome::{Answer, Outcome};
use crate::types::reporter::Reporter;

/// A task with its options. See the [crate's documentation](crate) for an example.
#[must_use]
pub struct Job {
    task: String,
    start_url: String,
    search_engine: Option<String>,
    model: Option<ModelSource>,
    planner_model: Option<ModelSource>,
    model_options: ModelOptions,
    /// None leaves it to the model's family.
    grid_points: Option<bool>,
    cost_budget: Option<f64>,
    settings: Settings,
    schema: Option<serde_json::Value>,
    rules: Rules,
    timeout: Option<Duration>,
    /// After which a run without a `timeout` is taken to hang.
    longest: Duration,
    browser: BrowserOptions,
    limits: Limits,
    allowed_files: Vec<PathBuf>,
    download_dir: PathBuf,
    prompts: Option<PathBuf>,
    reporter: Reporter,
    cancel: CancellationToken,
    record: bool,
    memory: bool,
    /// The name of the run that it follows up.
    follows: Option<String>,
    quota: Option<Arc<Quota>>,
    pub(crate) extras: Extras,
}

/// What the command line adds to a job.
#[derive(Clone, Default)]
pub struct Extras {
    /// The record to write. With that of an earlier run, the job goes on from where that stopped.
    pub journal: Option<Journal>,
    /// The answer to what a resumed run has asked.
    pub answer: Option<String>,
    /// Who may step in.
    pub human: HumanInTheLoop,
    /// What to repeat, in place of doing the task.
    pub replay: Option<Replay>,
    /// The job sets it if it could not get a browser, whatever its task and its start page.
    pub no_browser: Arc<OnceLock<()>>,
}

#[derive(Clone)]
enum ModelSource {
    Named(String),
    Own(Arc<dyn Model>),
}

/// Stops a run from elsewhere. The run then ends as [`Interrupted`](crate::Status::Interrupted),
/// with what it had found.
#[derive(Clone, Debug)]
pub struct Canceller(CancellationToken);

impl Canceller {
    /// Stops the run, or keeps it from starting.
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

impl Job {
    /// A job with the same defaults as the command line. The address may lack its scheme, or be the
    /// path of a PDF. If it is empty, the run starts at an address in the task, or else with a search.
    pub fn new(task: impl Into<String>, start_url: impl Into<String>) -> Self {
        Self {
            task: task.into(),
            start_url: start_url.into(),
            search_engine: None,
            model: None,
            planner_model: None,
            model_options: ModelOptions::default(),
            grid_points: None,
            cost_budget: None,
            settings: Settings {
                max_steps: 30,
                token_budget: None,
                screenshots: true,
            },
            schema: None,
            rules: Rules::default(),
            timeout: None,
            longest: Duration::MAX,
            browser: BrowserOptions::default(),
            limits: Limits::default(),
            allowed_files: Vec::new(),
            download_dir: "downloads".into(),
            prompts: None,
            reporter: Reporter::default(),
            cancel: CancellationToken::new(),
            record: false,
            memory: true,
            follows: None,
            quota: None,
            extras: Extras::default(),
        }
    }

    /// The address of a web search, with `%s` for its words. The default is DuckDuckGo's.
    pub fn search_engine(self, template: impl Into<String>) -> Self {
        Self {
            search_engine: Some(template.into()),
            ..self
        }
    }

    /// The most decisions that the web agent may make.
    pub fn max_steps(mut self, steps: u32) -> Self {
        self.settings.max_steps = steps;
        self
    }

    /// No further step begins once both agents together have used this many tokens.
    pub fn token_budget(mut self, tokens: u64) -> Self {
        self.settings.token_budget = Some(tokens);
        self
    }

    /// The longest that the whole run may take.
    pub fn timeout(self, time: Duration) -> Self {
        Self {
            timeout: Some(time),
            ..self
        }
    }

    /// With false, the models get the listing alone.
    pub fn screenshots(mut self, send: bool) -> Self {
        self.settings.screenshots = send;
        self
    }

    /// Which browser to use, and how.
    pub fn browser(self, browser: BrowserOptions) -> Self {
        Self { browser, ..self }
    }

    /// The folder for downloads, which is made when the first one arrives.
    pub fn download_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            download_dir: folder.into(),
            ..self
        }
    }

    /// A folder whose files replace the built-in prompts of the same names.
    pub fn prompts(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            prompts: Some(folder.into()),
            ..self
        }
    }

    /// A JSON Schema that the outcome's `data` must fit. A run whose data never does ends as
    /// [`CheckFailed`](crate::Status::CheckFailed).
    pub fn schema(self, schema: serde_json::Value) -> Self {
        Self {
            schema: Some(schema),
            ..self
        }
    }

    /// The same, for the schema of a type. [`Outcome::data_as`] then gives the data as that type.
    pub fn schema_of<T: schemars::JsonSchema>(self) -> Self {
        self.schema(schemars::schema_for!(T).to_value())
    }

    /// A condition, in words, that the planner holds the answer to.
    pub fn require(mut self, condition: impl Into<String>) -> Self {
        self.rules.requirements.push(condition.into());
        self
    }

    /// A check of your own on the answer. An error sends the run back, with the error as its
    /// correction. An answer is sent back twice at most, and the run then ends as
    /// [`CheckFailed`](crate::Status::CheckFailed).
    pub fn check<F>(mut self, check: impl Fn(Answer) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), String>> + Send + 'static,
    {
        self.rules
            .checks
            .push(Arc::new(move |answer| Box::pin(check(answer))));
        self
    }

    /// Gives the web agent a further action, whose input must fit the JSON Schema. The agent is
    /// told what the handler returns, up to 2,500 characters, and an error counts as a failed
    /// action. A call may take 10 minutes.
    pub fn action<F>(
        mut self,
        name: impl Into<String>,
        description: impl Into<String>,
        schema: serde_json::Value,
        handler: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<String, String>> + Send + 'static,
    {
        let name = name.into();
        let description = description.into();
        self.rules.actions.push(CustomAction {
            name,
            description,
            schema,
            handler: Arc::new(move |call| Box::pin(handler(call))),
        });
        self
    }

    /// With true, the run is kept in the data folder as the command line keeps its own, for
    /// `browse-url runs` and `browse-url replay`.
    pub fn record(self, record: bool) -> Self {
        Self { record, ..self }
    }

    /// With false, a job with a profile neither reads nor leaves notes on how its sites work.
    pub fn memory(self, memory: bool) -> Self {
        Self { memory, ..self }
    }

    /// Starts from the page, the login, the notes and the data of a recorded run, by its
    /// [`run_id`](Outcome::run_id). The start URL may then be empty. That run's options, such as its
    /// profile, are not taken over.
    pub fn follow_up(self, run_id: impl Into<String>) -> Self {
        Self {
            follows: Some(run_id.into()),
            ..self
        }
    }

    /// A stream of this run's events. Each call gives a stream of its own.
    pub fn events(&mut self) -> Events {
        self.reporter.listen()
    }

    /// A handle that stops this run.
    pub fn canceller(&self) -> Canceller {
        Canceller(self.cancel.clone())
    }
}

/// Does `task`, starting at `start_url`, with every option at its default.
///
/// # Errors
/// As [`Job::run`].
pub async fn browse_url(task: impl Into<String>, start_url: impl Into<String>) -> Result<Outcome> {
    Job::new(task, start_url).run().await
}

/// Answers a question about the video at `url`, with every option at its default.
///
/// # Errors
/// As [`Job::ask_video`].
pub async fn ask_video(question: impl Into<String>, url: impl Into<String>) -> Result<VideoAnswer> {
    Job::new(question, url).ask_video().await
}
