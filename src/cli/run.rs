//! Runs a job with live progress, and prints its outcome.

use std::sync::Arc;
use std::time::Instant;

use browse_url::internal::{self, Extras, HumanInTheLoop, Journal, LiveView};
use browse_url::{Error, Evidence, Job, Outcome, Status};

use super::args::JobArgs;
use super::flags::Flags;
use super::print::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARN, line};
use super::stream::Stream;
use super::terminal::Terminal;
use super::{BAD_INPUT, DONE, FAILED, INTERRUPTED, NOT_DONE, files, interruption, progress};

pub async fn run(
    mut job: Job,
    options: &JobArgs,
    flags: &Flags,
    extras: Extras,
) -> Result<u8, Error> {
    files::check(options)?;
    let journal = extras
        .journal
        .clone()
        .map_or_else(|| Journal::start(!options.no_record, flags.to_keep()), Ok)?;
    let mut stream = Stream::open(options.events.as_deref())?;
    let resumable = journal.lasts() && extras.replay.is_none();
    let watch = if options.watch {
        Some(LiveView::serve(job.events()).await?)
    } else {
        None
    };
    watch
        .iter()
        .for_each(|watch| line(&[(BOLD, "Watch at "), (PLAIN, &watch.url)]));
    let human = HumanInTheLoop {
        terminal: Some(Arc::new(Terminal)),
        confirm: options.confirm,
        watch,
    };
    let began = Instant::now();
    let shown = job.events();
    let streamed = job.events();
    let canceller = job.canceller();
    let interrupted = interruption();
    tokio::spawn(async move {
        interrupted.await;
        canceller.cancel();
    });
    let job = internal::extend(
        job,
        Extras {
            journal: Some(journal.clone()),
            human,
            ..extras
        },
    );
    let outcome = tokio::join!(job.run(), progress::show(shown), stream.follow(streamed)).0?;
    stream.end(&outcome).await;

    let totals = format!(
        "  ({} steps, {} tokens, {})",
        outcome.steps,
        outcome.usage.total.total(),
        progress::time(began.elapsed())
    );
    match &outcome.error {
        None => line(&[(GOOD.bold(), "done"), (DIM, &totals)]),
        Some(problem) => line(&[
            (BAD.bold(), &format!("{}: ", outcome.status.name())),
            (PLAIN, &problem.message),
            (DIM, &totals),
        ]),
    }
    if resumable
        && matches!(
            outcome.status,
            Status::OutOfBudget | Status::Interrupted | Status::Failed | Status::NeedsInput
        )
    {
        let answer = if outcome.status == Status::NeedsInput {
            " --answer \"...\""
        } else {
            ""
        };
        line(&[(
            DIM,
            &format!(
                "to go on: browse-url runs resume {}{answer}",
                outcome.run_id
            ),
        )]);
    }
    // A file from an earlier run is worth more than half of a new one.
    let saved = options
        .output
        .as_ref()
        .filter(|_| outcome.status == Status::Done)
        .map(|file| outcome.save(file));
    if options.json {
        print::json(&outcome)
    } else {
        print_answer(&outcome, !matches!(saved, Some(Ok(()))))
    }
    let unwritten: Vec<_> = saved
        .and_then(Result::err)
        .into_iter()
        .chain(files::write(options, &outcome, &journal).await)
        .collect();
    unwritten
        .iter()
        .for_each(|why| print::problem(&why.to_string()));
    Ok(match outcome.status {
        Status::Done if !unwritten.is_empty() => BAD_INPUT,
        Status::Done => DONE,
        Status::Failed => FAILED,
        Status::Interrupted => INTERRUPTED,
        _ => NOT_DONE,
    })
}

fn print_answer(outcome: &Outcome, with_data: bool) {
    match &outcome.answer {
        Some(answer) if outcome.status == Status::Done => print::out(answer),
        Some(found) => print::out(&format!(
            "Not done ({}). Unchecked, so far: {found}",
            outcome.status.name()
        )),
        None => {}
    }
    outcome
        .data
        .iter()
        .filter(|_| with_data)
        .for_each(print::json);
    for citation in &outcome.citations {
        let verdict = match citation.evidence {
            Evidence::Text => (DIM, "source: "),
            Evidence::Derived => (DIM, "derived: "),
            Evidence::Pixels => (WARN, "source, read from pictures and not verified: "),
            _ => (WARN, "source, not verified: "),
        };
        line(&[
            verdict,
            (DIM, &format!("{} \"{}\"", citation.url, citation.quote)),
        ]);
    }
    if !outcome.unsupported_figures.is_empty() {
        line(&[
            (WARN, "figures in no source: "),
            (PLAIN, &outcome.unsupported_figures.join("; ")),
        ]);
    }
    for extraction in &outcome.extractions {
        let verdict = if extraction.complete {
            (DIM, "to the end")
        } else {
            (WARN, "NOT to the end")
        };
        line(&[
            (
                DIM,
                &format!("copied {} rows from {}, ", extraction.rows, extraction.url),
            ),
            verdict,
        ]);
        extraction
            .problems
            .iter()
            .for_each(|problem| line(&[(WARN, "  "), (PLAIN, problem)]));
    }
    for file in &outcome.downloads {
        line(&[(DIM, "downloaded: "), (PLAIN, &file.to_string_lossy())]);
    }
}
