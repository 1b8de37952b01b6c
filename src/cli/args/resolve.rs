//! From parsed flags to the library's options, reading the files that they name.
//!
//! Every command gets its `Job` from [`JobConfig::job`], so a new flag is applied here alone.

use std::path::Path;

use browse_url::internal::{self, ModelOptions};
use browse_url::{BrowserOptions, Error, Job, WriteDecision};
use clap::FromArgMatches;
use serde_json::{Map, Value};

use super::config::Defaults;
use super::flags::{Flags, first_line, inline_json, job_parser};
use super::options::{BrowserArgs, JobArgs, LimitArgs, ModelArgs};

/// A job's options, with the flags that they came from.
pub struct JobConfig {
    /// With the user's defaults for what has no flag.
    pub options: JobArgs,
    /// What a run stores of them.
    pub flags: Flags,
}

impl JobConfig {
    /// For flags that are not simply this command line's: those of an earlier run or of a client.
    pub fn from_flags(flags: Flags) -> Result<Self, Error> {
        let options = Defaults::load(&flags)?
            .apply(job_parser())
            .try_get_matches_from(flags.as_slice())
            .and_then(|matches| JobArgs::from_arg_matches(&matches))
            .map_err(|why| {
                let why = first_line(&why);
                Error::Input(format!("the options of the run cannot be used: {why}"))
            })?;
        Ok(Self { options, flags })
    }

    /// A job with no task yet, as the pattern of those of a batch, a session or an MCP server.
    pub fn template(&self) -> Result<Job, Error> {
        self.job("", "")
    }

    pub fn job(&self, task: &str, start_url: &str) -> Result<Job, Error> {
        let options = &self.options;
        let mut job = Job::new(task, start_url)
            .browser(browser_options(&options.browser)?)
            .max_steps(options.max_steps)
            .memory(!options.no_memory)
            .screenshots(!options.no_screenshots);
        job = with_model(job, &options.model)?;
        if let Some(units) = &options.points {
            job = job.grid_points(units == "grid");
        }
        if let Some(dollars) = options.cost_budget {
            job = job.cost_budget(dollars);
        }
        if let Some(model) = &options.planner_model {
            job = job.planner_model(model);
        }
        if let Some(folder) = &options.prompts {
            job = job.prompts(folder);
        }
        if let Some(tokens) = options.token_budget {
            job = job.token_budget(tokens);
        }
        if let Some(time) = options.timeout {
            job = job.timeout(time);
        }
        if let Some(given) = &options.schema {
            job = job.schema(parse_schema(given)?);
        }
        if let Some(template) = &options.search_engine {
            job = job.search_engine(template);
        }
        job = options.require.iter().fold(job, Job::require);
        Ok(with_limits(job, &options.limits))
    }
}

pub fn model_options(args: &ModelArgs) -> Result<ModelOptions, Error> {
    let headers = args.model_header.iter();
    Ok(ModelOptions {
        base_url: args.base_url.clone(),
        headers: headers
            .map(|header| parse_header("--model-header", header))
            .collect::<Result<_, _>>()?,
        effort: args.reasoning_effort.clone(),
        prices: args.price.clone(),
    })
}

fn with_model(mut job: Job, args: &ModelArgs) -> Result<Job, Error> {
    let options = model_options(args)?;
    job = args.model.iter().fold(job, Job::model);
    job = options.base_url.iter().fold(job, Job::base_url);
    job = options.effort.iter().fold(job, Job::reasoning_effort);
    for (name, value) in options.headers {
        job = job.model_header(name, value);
    }
    Ok(options.prices.iter().fold(job, Job::price))
}

pub fn with_limits(mut job: Job, limits: &LimitArgs) -> Job {
    job = limits.allow_domain.iter().fold(job, Job::allow_domain);
    job = limits.allow_file.iter().fold(job, Job::allow_file);
    job = limits.secret.iter().fold(job, Job::secret);
    job = limits.totp.iter().fold(job, Job::totp);
    job = limits.http_auth.iter().fold(job, Job::http_auth);
    job = limits.allow_write.iter().fold(job, Job::allow_write);
    if limits.confirm_writes {
        // A command that has someone to ask puts them in this place.
        job = job.confirm_writes(|_| async { WriteDecision::NoAnswer });
    }
    if limits.keep_private || limits.no_keep_private {
        job = job.keep_private(!limits.no_keep_private);
    }
    job.read_only(limits.read_only)
        .strict_domains(limits.strict_domains)
        .allow_private(limits.allow_private)
        .download_dir(&limits.download_dir)
}

/// Headers and capabilities are parsed here, since clap's errors would repeat their credentials.
pub fn browser_options(args: &BrowserArgs) -> Result<BrowserOptions, Error> {
    if args.cdp_url.len() > 1 {
        return Err(Error::Input(
            "only a batch takes more than one --cdp-url".into(),
        ));
    }
    let mut options = BrowserOptions::default();
    options.kind = args.browser;
    options.backend = args.backend;
    options.path = args.browser_path.clone();
    options.headed = args.headed;
    options.viewport = args.viewport;
    options.proxy = args.proxy.clone();
    options.user_agent = args.user_agent.clone();
    options.locale = args.locale.clone();
    options.trusted_hosts = args.trust_certificate.clone();
    options.args = args.browser_arg.clone();
    options.cdp_url = args.cdp_url.first().cloned();
    options.webdriver_url = args.webdriver_url.clone();
    options.attach = args.attach;
    options.steel = args.steel;
    options.vision = args.vision;
    options.detector = args.detector.clone();
    options.profile = args.profile.clone();
    options.cookies = args.cookies.clone();
    options.user_data_dir = args.user_data_dir.clone();
    for header in &args.cdp_header {
        options
            .cdp_headers
            .push(parse_header("--cdp-header", header)?);
    }
    if let Some(given) = &args.capabilities {
        options.capabilities = parse_capabilities(given)?;
    }
    Ok(options)
}

fn parse_header(flag: &str, header: &str) -> Result<(String, String), Error> {
    let (name, value) = header
        .split_once(':')
        .ok_or_else(|| Error::Input(format!("write {flag} like \"Name: value\"")))?;
    Ok((name.into(), value.into()))
}

/// A JSON object, or the name of a file with one.
fn parse_capabilities(given: &str) -> Result<Map<String, Value>, Error> {
    let json = if given.trim_start().starts_with('{') {
        given.to_owned()
    } else {
        internal::read_file(given.as_ref())?
    };
    serde_json::from_str(&json).map_err(|why| {
        Error::Input(format!(
            "--capabilities is not a JSON object: see line {}, column {}",
            why.line(),
            why.column()
        ))
    })
}

/// JSON, or the name of a file with it.
fn parse_schema(given: &Path) -> Result<Value, Error> {
    let (name, json) = match inline_json(given.as_os_str()) {
        Some(json) => ("--schema".into(), json.to_owned()),
        None => (given.to_string_lossy(), internal::read_file(given)?),
    };
    internal::typed_json(&json).map_err(|why| Error::Input(format!("{name} is not JSON: {why}")))
}
