//! What the user lets a client do.

use std::sync::Arc;

use crate::run::job::Job;
use crate::types::error::Result;

/// What a client may do besides working pages.
#[derive(Clone, Copy)]
pub struct Trust {
    pub eval: bool,
    pub cookie_values: bool,
    /// It may name any file, and start on one. Otherwise its files lie in the download folder.
    pub files: bool,
}

/// What a server offers to every client, and holds it to.
pub struct ServerSettings {
    /// The template that gives the models, the browser and the limits.
    pub job: Arc<Job>,
    pub trust: Trust,
    /// The flags to store with each run.
    pub flags: Vec<String>,
    /// Whether runs are stored.
    pub record: bool,
}

impl ServerSettings {
    /// Refuses options that cannot be used, or that are unsafe once a client picks the start URL.
    pub fn check(&self) -> Result<()> {
        self.job.check_for_clients()
    }

    /// A client's task. The client may lower the step limit, and never raise it.
    pub fn job_for(&self, task: &str, start_url: &str, max_steps: Option<u64>) -> Job {
        self.job.with_task(task, start_url).within_steps(max_steps)
    }
}
