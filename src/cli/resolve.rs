//! From parsed flags to the library's options, reading the files that they name.

use browse_url::{BrowserOptions, Error, Job, internal};

use super::args::{BrowserArgs, JobArgs};

impl BrowserArgs {
    /// Headers and capabilities are read here, since the parser's errors would repeat the credentials in them.
    pub fn options(&self) -> Result<BrowserOptions, Error> {
        if self.cdp_url.len() > 1 {
            return Err(Error::Input(
                "only a batch takes more than one --cdp-url".into(),
            ));
        }
        let mut options = BrowserOptions::default();
        options.path.clone_from(&self.browser_path);
        options.headed = self.headed;
        options.vision = self.vision;
        options.detector = self.detector.clone();
        options.kind = self.browser;
        options.backend = self.backend;
        options.viewport = self.viewport;
        options.steel = self.steel;
        options.proxy = self.proxy.clone();
        options.user_agent = self.user_agent.clone();
        options.locale = self.locale.clone();
        options.args = self.browser_arg.clone();
        options.cdp_url = self.cdp_url.first().cloned();
        options.webdriver_url = self.webdriver_url.clone();
        options.profile = self.profile.clone();
        options.cookies = self.cookies.clone();
        options.user_data_dir = self.user_data_dir.clone();
        for header in &self.cdp_header {
            let (name, value) = header
                .split_once(':')
                .ok_or_else(|| Error::Input("write --cdp-header like \"Name: value\"".into()))?;
            options.cdp_headers.push((name.into(), value.into()));
        }
        if let Some(given) = &self.capabilities {
            let json = if given.trim_start().starts_with('{') {
                given.clone()
            } else {
                internal::read_file(given.as_ref())?
            };
            let invalid = |why: serde_json::Error| {
                Error::Input(format!(
                    "--capabilities is not a JSON object: see line {}, column {}",
                    why.line(),
                    why.column()
                ))
            };
            options.capabilities = serde_json::from_str(&json).map_err(invalid)?;
        }
        Ok(options)
    }
}

fn json_file(path: &std::path::Path) -> Result<serde_json::Value, Error> {
    serde_json::from_str(&internal::read_file(path)?)
        .map_err(|why| Error::Input(format!("{} is not JSON: {why}", path.display())))
}

/// Applies a setter for each of the values.
fn with<T>(job: Job, values: impl IntoIterator<Item = T>, set: fn(Job, T) -> Job) -> Job {
    values.into_iter().fold(job, set)
}

impl JobArgs {
    pub fn job(&self, task: &str, start_url: &str) -> Result<Job, Error> {
        let limits = &self.limits;
        let job = Job::new(task, start_url)
            .browser(self.browser.options()?)
            .max_steps(self.max_steps);
        let job = job
            .screenshots(!self.no_screenshots)
            .download_dir(&limits.download_dir);
        let job = with(job, &self.model.model, Job::model);
        let job = with(job, &self.model.base_url, Job::base_url);
        let job = with(job, &self.planner_model, Job::planner_model);
        let job = with(job, &self.prompts, Job::prompts);
        let job = with(job, self.token_budget, Job::token_budget);
        let job = with(job, self.timeout, Job::timeout);
        let job = with(
            job.strict_domains(limits.strict_domains)
                .allow_private(limits.allow_private),
            &limits.allow_domain,
            Job::allow_domain,
        );
        let job = with(
            job,
            self.schema.as_deref().map(json_file).transpose()?,
            Job::schema,
        );
        let job = with(job, &self.require, Job::require);
        let job = with(job, &limits.secret, Job::secret);
        let job = with(job, &limits.totp, Job::totp);
        let job = with(job, &limits.http_auth, Job::http_auth);
        Ok(with(job, &limits.allow_file, Job::allow_file))
    }
}
