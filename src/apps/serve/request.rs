//! What a caller posts, and the job that it makes of the server's template.
//!
//! No field names a path, a program or a variable of the environment, and none widens a limit.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::run::job::{Job, Narrowing};
use crate::run::replay::Replay;
use crate::run::start::client_start;
use crate::storage::recording::Recording;
use crate::storage::runs::RunStore;
use crate::types::error::{Error, Result};

/// A run to start: a `task`, or a `replay` or a `recording`. A limit above the server's counts as the
/// server's.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct RunRequest {
    /// What to do, in plain words.
    pub task: String,
    /// The first page. Without it, an address in the task is used, or a search.
    start_url: String,
    /// The id of a run of this server, whose page, login and data the task starts from.
    pub follow_up: Option<String>,
    /// The id of a stored run to repeat, with no model.
    replay: Option<String>,
    /// What `runs export --to json` wrote, to repeat with no model.
    recording: Option<Map<String, Value>>,
    /// Other values for the variables of what is repeated.
    variables: BTreeMap<String, String>,
    /// A JSON Schema that `data` must fit.
    schema: Option<Map<String, Value>>,
    /// Conditions that the answer must meet.
    require: Vec<String>,
    /// Someone follows the run, and will answer its questions. Otherwise one ends it as `needs_input`.
    pub interactive: bool,
    /// The most decisions of the web agent.
    max_steps: Option<NonZeroU32>,
    /// No further step begins after this many tokens.
    token_budget: Option<NonZeroU64>,
    /// No further step begins after this many US dollars.
    #[schemars(extend("exclusiveMinimum" = 0))]
    cost_budget: Option<f64>,
    /// In seconds, from when it leaves the queue.
    timeout: Option<NonZeroU32>,
    /// Only these hosts and their subdomains are opened. Each must lie within the server's.
    allow_domains: Vec<String>,
    /// Nothing is sent that would change a site.
    read_only: bool,
    /// The first write of each action waits for approval.
    confirm_writes: bool,
}

impl RunRequest {
    pub(super) async fn job(&self, template: &Job) -> Result<Job> {
        let replay = self.replay().await?;
        let (task, start_url) = match replay.as_ref().map(Replay::recording) {
            Some(recording) => (&recording.task, &recording.start_url),
            None => (&self.task, &self.start_url),
        };
        let mut job = template
            .with_task(task, &client_start(start_url)?)
            .narrowed(&Narrowing {
                max_steps: self.max_steps.map(NonZeroU32::get),
                token_budget: self.token_budget.map(NonZeroU64::get),
                cost_budget: self.cost_budget,
                timeout: self
                    .timeout
                    .map(|seconds| Duration::from_secs(seconds.get().into())),
                domains: &self.allow_domains,
                read_only: self.read_only,
                confirm_writes: self.confirm_writes,
            })?;
        job = self.require.iter().fold(job, Job::require);
        job = self.follow_up.iter().fold(job, Job::follow_up);
        if let Some(schema) = &self.schema {
            job = job.schema(schema.clone().into());
        }
        job.check_options()?;
        // A follow-up has its start only once its earlier run is read.
        let has_start = self.follow_up.is_none();
        job.check_start(replay.as_ref().map(Replay::recording), has_start)
            .await?;
        job.extras.replay = replay;
        Ok(job)
    }

    async fn replay(&self) -> Result<Option<Replay>> {
        let has_task =
            !self.task.is_empty() || !self.start_url.is_empty() || self.follow_up.is_some();
        let recording = match (self.replay.clone(), &self.recording, has_task) {
            (None, None, _) if self.variables.is_empty() => return Ok(None),
            (Some(id), None, false) => {
                RunStore::with(move |store| recording_of(store, &id)).await?
            }
            (None, Some(json), false) => {
                Recording::parse(&Value::from(json.clone()).to_string())
                    .map_err(|why| Error::Input(format!("the recording cannot be used: {why}")))?
            }
            _ => {
                return Err(Error::Input(
                    "give a task, or else one of replay and recording; variables go with those two"
                        .into(),
                ));
            }
        };
        let values = self
            .variables
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()));
        Replay::new(recording, values).map(Some)
    }
}

/// Only by its whole id, so that a caller cannot try its way to a run that it was not told of.
fn recording_of(store: &RunStore, id: &str) -> Result<Recording> {
    match store.by_id(id)? {
        Some(_) => Ok(Recording::of(&store.load(id, false)?)),
        None => Err(Error::Input(
            "replay names no stored run: give its whole id".into(),
        )),
    }
}
