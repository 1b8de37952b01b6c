//! A run as JUnit XML: a test case for each assertion, and one for the whole run.

use std::path::Path;
use std::time::Duration;

use browse_url::internal::{self, JournalEntry, Run};
use browse_url::{Error, Outcome, Status};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

pub fn write(run: &Run, outcome: &Outcome, file: &Path) -> Result<(), Error> {
    let mut suite = TestSuite::new(&run.run_id);
    for case in assertion_cases(run) {
        suite.add_test_case(case);
    }
    suite.add_test_case(whole_run_case(run, outcome));
    let xml = Report::new("browse-url")
        .add_test_suite(suite)
        .to_string()
        .map_err(|why| Error::Input(format!("the JUnit result cannot be made: {why}")))?;
    internal::write_file(file, xml.as_bytes())
}

fn assertion_cases(run: &Run) -> Vec<TestCase> {
    let mut cases = Vec::new();
    for entry in run.events() {
        if let JournalEntry::Acted(acted) = entry
            && acted.is_assertion()
        {
            let status = if acted.ok {
                TestCaseStatus::success()
            } else {
                non_success(NonSuccessKind::Failure, &acted.effect)
            };
            cases.push(TestCase::new(xml_text(&acted.description), status));
        }
    }
    cases
}

fn whole_run_case(run: &Run, outcome: &Outcome) -> TestCase {
    let kind = match outcome.status {
        Status::Failed | Status::Interrupted => NonSuccessKind::Error,
        _ => NonSuccessKind::Failure,
    };
    let status = match &outcome.error {
        Some(problem) => non_success(kind, &problem.message),
        None => TestCaseStatus::success(),
    };
    let name = if run.task.is_empty() {
        run.kind.to_string()
    } else {
        run.task.clone()
    };
    let seconds = run.seconds.unwrap_or_default();
    let mut case = TestCase::new(xml_text(&name), status);
    case.set_time(Duration::try_from_secs_f64(seconds).unwrap_or_default());
    case
}

fn non_success(kind: NonSuccessKind, message: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(xml_text(message));
    status
}

/// Spells out as `\uXXXX` what XML forbids. The writer would keep U+FFFE, and drop a control
/// character, with the text after it if it is an escape.
fn xml_text(text: &str) -> String {
    let mut allowed = String::with_capacity(text.len());
    for c in text.chars() {
        if (c.is_control() && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}') {
            allowed.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            allowed.push(c);
        }
    }
    allowed
}
