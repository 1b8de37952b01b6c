//! Runs a job with live progress, and prints its outcome.

use std::time::Instant;

use browse_url::{Error, Job, Outcome, Status};

use super::args::JobArgs;
use super::print::{self, BAD, DIM, GOOD, PLAIN, WARN, line};
use super::{DONE, FAILED, INTERRUPTED, NOT_DONE, interruption, progress};

pub async fn run(mut job: Job, options: &JobArgs) -> Result<u8, Error> {
    let (began, events, canceller, interrupted) = (Instant::now(), job.events(), job.canceller(), interruption());
    tokio::spawn(async move {
        interrupted.await;
        canceller.cancel();
    });
    let outcome = tokio::join!(job.run(), progress::show(events)).0?;

    let totals = format!("  ({} steps, {} tokens, {})", outcome.steps, outcome.usage.total.total(), progress::time(began.elapsed()));
    match &outcome.error {
        None => line(&[(GOOD.bold(), "done"), (DIM, &totals)]),
        Some(problem) => line(&[(BAD.bold(), &format!("{}: ", outcome.status.name())), (PLAIN, &problem.message), (DIM, &totals)]),
    }
    if options.json {
        print::json(&outcome)
    } else {
        print_answer(&outcome)
    }
    Ok(match outcome.status {
        Status::Done => DONE,
        Status::Failed => FAILED,
        Status::Interrupted => INTERRUPTED,
        _ => NOT_DONE,
    })
}

fn print_answer(outcome: &Outcome) {
    for citation in &outcome.citations {
        let verdict = if citation.verified { (DIM, "source: ") } else { (WARN, "source, not verified: ") };
        line(&[verdict, (DIM, &format!("{} \"{}\"", citation.url, citation.quote))]);
    }
    for file in &outcome.downloads {
        line(&[(DIM, "downloaded: "), (PLAIN, &file.to_string_lossy())]);
    }
    match &outcome.answer {
        Some(answer) if outcome.status == Status::Done => print::out(answer),
        Some(found) => print::out(&format!("Not done ({}). Unchecked, so far: {found}", outcome.status.name())),
        None => {}
    }
}
