//! The files that a run leaves: its data, its script, its report and its JUnit result.

use std::path::{Path, PathBuf};
use std::time::Duration;

use browse_url::internal::{self, Format, Journal, Recording, Run};
use browse_url::{Error, Outcome, Status};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::args::JobArgs;
use super::print::{DIM, PLAIN, line};

/// Before the run, so that none of it is lost to a mistyped name.
pub fn check(options: &JobArgs) -> Result<(), Error> {
    let JobArgs {
        output,
        report,
        export_file,
        junit,
        ..
    } = options;
    let files = [
        ("--output", output, internal::DATA_EXTENSIONS),
        ("--report", report, internal::REPORT_EXTENSIONS),
        ("--export-file", export_file, &[]),
        ("--junit", junit, &[]),
    ];
    if export_file.is_some() && options.export.is_none() {
        return Err(Error::Input(
            "--export-file needs --export, which names the framework".into(),
        ));
    }
    files.into_iter().try_for_each(|(flag, file, extensions)| {
        file.iter()
            .try_for_each(|file| internal::output_kind(flag, file, extensions).map(drop))
    })
}

fn junit(run: &Run, outcome: &Outcome, file: &Path) -> Result<(), Error> {
    let case = |name: &str, failure: Option<(NonSuccessKind, &str)>| {
        let mut status = failure.map_or(TestCaseStatus::success(), |(kind, _)| {
            TestCaseStatus::non_success(kind)
        });
        failure
            .into_iter()
            .for_each(|(_, why)| _ = status.set_message(why));
        TestCase::new(name, status)
    };
    let mut suite = TestSuite::new(&run.run_id);
    let mut report = Report::new("browse-url");
    for body in run
        .entries
        .iter()
        .map(|entry| &entry.body)
        .filter(|body| body["recorded"]["action"]["type"] == "expect")
    {
        let failure = body["effect"]
            .as_str()
            .filter(|_| body["ok"] != true)
            .map(|why| (NonSuccessKind::Failure, why));
        suite.add_test_case(case(
            body["description"].as_str().unwrap_or_default(),
            failure,
        ));
    }
    let kind = if matches!(outcome.status, Status::Failed | Status::Interrupted) {
        NonSuccessKind::Error
    } else {
        NonSuccessKind::Failure
    };
    let mut whole = case(
        if run.task.is_empty() {
            &run.kind
        } else {
            &run.task
        },
        outcome
            .error
            .as_ref()
            .map(|problem| (kind, problem.message.as_str())),
    );
    whole
        .set_time(Duration::try_from_secs_f64(run.seconds.unwrap_or_default()).unwrap_or_default());
    suite.add_test_case(whole);
    let xml = report
        .add_test_suite(suite)
        .to_string()
        .map_err(|why| Error::Input(format!("the JUnit result cannot be made: {why}")))?;
    internal::write_file(file, xml.as_bytes())
}

/// Writes those that the flags or the task's words ask for, and returns what went wrong.
pub async fn write(options: &JobArgs, outcome: &Outcome, journal: &Journal) -> Vec<Error> {
    let wish = |kind| journal.last("wishes", kind);
    let wished_script = wish("script").await.and_then(|name| name.parse().ok());
    let wished_report = wish("report").await;
    let named = |(stem, extension): (String, &str)| internal::free_name(stem.as_ref(), extension);
    let script: Option<Format> = options.export.or(wished_script);
    let wished_report =
        wished_report.filter(|kind| internal::REPORT_EXTENSIONS.contains(&kind.as_str()));
    let report = options
        .report
        .clone()
        .or(wished_report.map(|kind| named((outcome.run_id.clone(), &kind))));
    if script.is_none() && report.is_none() && options.junit.is_none() {
        return Vec::new();
    }
    let run = match journal.read(report.is_some()).await {
        Ok(run) => run,
        Err(why) => return vec![why],
    };
    let mut results: Vec<(PathBuf, _)> = Vec::new();
    // An earlier script is worth more than one that stops halfway, unless it stops at its assertion.
    if let Some(format) =
        script.filter(|_| matches!(outcome.status, Status::Done | Status::CheckFailed))
    {
        let file = options
            .export_file
            .clone()
            .unwrap_or_else(|| named(format.file_name(&run.run_id)));
        results.push((
            file.clone(),
            format
                .write(&Recording::of(&run))
                .and_then(|text| internal::write_file(&file, text.as_bytes())),
        ));
    }
    results.extend(
        options
            .junit
            .iter()
            .map(|file| (file.clone(), junit(&run, outcome, file))),
    );
    if let Some(file) = report {
        let written = internal::write_report(
            &run,
            script.unwrap_or(Format::Playwright),
            &file,
            options.browser.browser_path.as_deref(),
        )
        .await;
        results.push((file, written));
    }
    results
        .into_iter()
        .filter_map(|(file, result)| {
            result
                .map(|()| line(&[(DIM, "wrote "), (PLAIN, &file.to_string_lossy())]))
                .err()
        })
        .collect()
}
