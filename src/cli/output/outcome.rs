//! A run's outcome in words: the answer on stdout, and what it rests on on stderr.

use std::time::Duration;

use browse_url::{Citation, Evidence, Extraction, Outcome, Status, internal};

use super::print::{self, BAD, DIM, GOOD, PLAIN, WARN, line, note};
use super::progress::format_duration;

/// How the run ended, and what it took.
pub fn print_status(outcome: &Outcome, elapsed: Duration) {
    let totals = format!(
        "  ({} steps, {}, {})",
        outcome.steps,
        internal::tokens_and_cost(outcome.usage.total),
        format_duration(elapsed)
    );
    match &outcome.error {
        None => line(&[(GOOD.bold(), "done"), (DIM, &totals)]),
        Some(problem) => line(&[
            (BAD.bold(), &format!("{}: ", outcome.status.name())),
            (PLAIN, &problem.message),
            (DIM, &totals),
        ]),
    }
}

/// The command that goes on with the run, if it ended in a way that allows that.
pub fn print_resume_hint(outcome: &Outcome) {
    let answer = match outcome.status {
        Status::NeedsInput => " --answer \"...\"",
        Status::OutOfBudget | Status::Interrupted | Status::Failed => "",
        _ => return,
    };
    let id = &outcome.run_id;
    note(&format!("to go on: browse-url runs resume {id}{answer}"));
}

pub fn print_answer(outcome: &Outcome) {
    match &outcome.answer {
        Some(answer) if outcome.status == Status::Done => print::out(answer),
        Some(found) => {
            let status = outcome.status.name();
            print::out(&format!("Not done ({status}). Unchecked, so far: {found}"));
        }
        None => {}
    }
}

/// Its citations, its figures without a source, its extractions and its downloads.
pub fn print_sources(outcome: &Outcome) {
    for citation in &outcome.citations {
        print_citation(citation);
    }
    if !outcome.unsupported_figures.is_empty() {
        let figures = outcome.unsupported_figures.join("; ");
        line(&[(WARN, "figures in no source: "), (PLAIN, &figures)]);
    }
    for extraction in &outcome.extractions {
        print_extraction(extraction);
    }
    for file in &outcome.downloads {
        line(&[(DIM, "downloaded: "), (PLAIN, &file.to_string_lossy())]);
    }
}

fn print_citation(citation: &Citation) {
    let verdict = match citation.evidence {
        Evidence::Text => (DIM, "source: "),
        Evidence::Derived => (DIM, "derived: "),
        Evidence::Pixels => (WARN, "source, read from pictures and not verified: "),
        _ => (WARN, "source, not verified: "),
    };
    let source = format!("{} \"{}\"", citation.url, citation.quote);
    line(&[verdict, (DIM, &source)]);
    let context = citation.context.as_ref();
    if let Some(context) = context.filter(|context| context.len() > citation.quote.len() + 1) {
        line(&[(DIM, &format!("  in \"{context}\""))]);
    }
}

fn print_extraction(extraction: &Extraction) {
    let copied = format!("copied {} rows from {}, ", extraction.rows, extraction.url);
    let verdict = if extraction.complete {
        (DIM, "to the end")
    } else {
        (WARN, "NOT to the end")
    };
    line(&[(DIM, &copied), verdict]);
    if !extraction.totals.is_empty() {
        let count = extraction.totals.len();
        line(&[(
            DIM,
            &format!("  {count} total rows are left out; --json has them"),
        )]);
    }
    for problem in &extraction.problems {
        line(&[(WARN, "  "), (PLAIN, problem)]);
    }
}
