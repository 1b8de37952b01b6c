//! The files that a run leaves besides its data: its script, its report and its JUnit result.

use std::path::{Path, PathBuf};

use browse_url::internal::{self, Format, Journal, Recording, Run, Wishes};
use browse_url::{Error, Outcome, Status};

use super::junit;
use super::print::{DIM, PLAIN, line};
use crate::cli::args::options::JobArgs;

/// Checks their names before the run, so that none of it is lost to a mistyped one.
pub fn check(options: &JobArgs) -> Result<(), Error> {
    if options.export_file.is_some() && options.export.is_none() {
        return Err(Error::Input(
            "--export-file needs --export, which names the framework".into(),
        ));
    }
    if let Some(file) = &options.output {
        internal::output_kind("--output", file, internal::DATA_EXTENSIONS)?;
    }
    if let Some(file) = &options.report {
        internal::output_kind("--report", file, internal::REPORT_EXTENSIONS)?;
    }
    if let Some(file) = &options.export_file {
        internal::output_kind("--export-file", file, &[])?;
    }
    if let Some(file) = &options.junit {
        internal::output_kind("--junit", file, &[])?;
    }
    Ok(())
}

/// Writes those that the flags or the task's words ask for, and returns what went wrong.
pub async fn write(options: &JobArgs, outcome: &Outcome, journal: &Journal) -> Vec<Error> {
    let wishes = journal.wishes().await;
    let script = options.export.or(script_in_task(&wishes));
    let report_in_task = report_in_task(&wishes, &outcome.run_id);
    let report = options.report.clone().or(report_in_task);
    if script.is_none() && report.is_none() && options.junit.is_none() {
        return Vec::new();
    }
    let run = match journal.read(report.is_some()).await {
        Ok(run) => run,
        Err(why) => return vec![why],
    };

    let mut results = Vec::new();
    // An earlier script is worth more than one that stops halfway, unless it stops at its
    // assertion.
    if let Some(format) = script
        && matches!(outcome.status, Status::Done | Status::CheckFailed)
    {
        results.push(write_script(&run, format, options.export_file.as_deref()));
    }
    if let Some(file) = &options.junit {
        results.push(junit::write(&run, outcome, file).map(|()| file.clone()));
    }
    if let Some(file) = report {
        let format = script.unwrap_or(Format::Playwright);
        let browser = options.browser.browser_path.as_deref();
        let written = internal::write_report(&run, format, &file, browser).await;
        results.push(written.map(|()| file));
    }

    let mut errors = Vec::new();
    for result in results {
        match result {
            Ok(file) => line(&[(DIM, "wrote "), (PLAIN, &file.to_string_lossy())]),
            Err(error) => errors.push(error),
        }
    }
    errors
}

/// The framework of the script that the task asks for.
fn script_in_task(wishes: &Wishes) -> Option<Format> {
    wishes.script.as_ref()?.parse().ok()
}

/// A file for the report that the task asks for.
fn report_in_task(wishes: &Wishes, run_id: &str) -> Option<PathBuf> {
    let extension = wishes.report.as_deref()?;
    let is_known = internal::REPORT_EXTENSIONS.contains(&extension);
    is_known.then(|| internal::free_name(run_id.as_ref(), extension))
}

fn write_script(run: &Run, format: Format, file: Option<&Path>) -> Result<PathBuf, Error> {
    let file = match file {
        Some(file) => file.to_owned(),
        None => {
            let (stem, extension) = format.file_name(&run.run_id);
            internal::free_name(stem.as_ref(), extension)
        }
    };
    let script = format.write(&Recording::of(run))?;
    internal::write_file(&file, script.as_bytes())?;
    Ok(file)
}
