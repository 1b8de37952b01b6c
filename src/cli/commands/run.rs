//! `browse-url --task ...`: runs a job with live progress, and prints its outcome.
//!
//! The demo, a replay and a resumed run end up here too.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use browse_url::internal::{self, Extras, HumanInTheLoop, Journal, LiveView};
use browse_url::{Error, Job, Outcome, Status};
use futures_util::future::OptionFuture;

use super::driver;
use super::interrupt::on_interrupt;
use crate::cli::args::flags::Flags;
use crate::cli::args::options::JobArgs;
use crate::cli::args::resolve::JobConfig;
use crate::cli::output::event_stream::EventStream;
use crate::cli::output::exit::Exit;
use crate::cli::output::outcome::{print_answer, print_resume_hint, print_sources, print_status};
use crate::cli::output::print::{self, BOLD, PLAIN, WARN, line};
use crate::cli::output::terminal::Terminal;
use crate::cli::output::{files, progress};

pub async fn run(
    task: &str,
    start_url: &str,
    options: JobArgs,
    flags: Flags,
) -> Result<Exit, Error> {
    let config = JobConfig { options, flags };
    run_job(config.job(task, start_url)?, &config, Extras::default()).await
}

pub async fn run_job(mut job: Job, config: &JobConfig, mut extras: Extras) -> Result<Exit, Error> {
    let options = &config.options;
    files::check(options)?;
    let journal = match extras.journal.take() {
        Some(journal) => journal,
        None => Journal::start_async(!options.no_record, config.flags.to_store()).await?,
    };
    let mut stream = EventStream::open(options.events.as_deref()).await?;
    let resumable = journal.lasts() && extras.replay.is_none();
    extras.journal = Some(journal.clone());
    extras.human = human_in_the_loop(&mut job, options).await?;
    if options.limits.confirm_writes {
        let human = extras.human.clone();
        job = job.confirm_writes(move |write| {
            let human = human.clone();
            async move { human.decide(write).await }
        });
    }

    let mut to_driver = None;
    if options.driver {
        job = driver::connect(job, &mut extras, options).await?;
        to_driver = Some(driver::send_events(job.events()));
    }

    let began = Instant::now();
    let running = run_to_end(internal::extend(job, extras), &mut stream);
    let outcome = tokio::join!(running, OptionFuture::from(to_driver)).0?;
    stream.end(&outcome).await;

    print_status(&outcome, began.elapsed());
    if resumable {
        print_resume_hint(&outcome);
    }
    Ok(deliver(&outcome, options, &journal).await)
}

async fn human_in_the_loop(job: &mut Job, options: &JobArgs) -> Result<HumanInTheLoop, Error> {
    let mut live_view = None;
    if options.watch {
        let view = LiveView::serve(job.events()).await?;
        line(&[(BOLD, "Watch at "), (PLAIN, &view.url)]);
        live_view = Some(view);
    }
    Ok(HumanInTheLoop {
        terminal: Some(Arc::new(Terminal)),
        confirm: options.confirm,
        live_view,
        has_window: options.browser.headed || options.browser.attach,
    })
}

async fn run_to_end(mut job: Job, stream: &mut EventStream) -> Result<Outcome, Error> {
    let to_show = job.events();
    let to_stream = job.events();
    let canceller = job.canceller();
    on_interrupt(move || canceller.cancel());
    let (outcome, (), ()) =
        tokio::join!(job.run(), progress::show(to_show), stream.follow(to_stream));
    outcome
}

/// Prints the result, and writes the files that were asked for.
async fn deliver(outcome: &Outcome, options: &JobArgs, journal: &Journal) -> Exit {
    let is_done = outcome.status == Status::Done;
    let mut errors = Vec::new();
    let mut data_is_saved = false;
    if let Some(file) = &options.output {
        match save_data(outcome, file) {
            Ok(is_saved) => data_is_saved = is_saved,
            Err(error) => errors.push(error),
        }
    }

    if options.json {
        print::json(outcome);
    } else {
        print_answer(outcome);
        if !data_is_saved && let Some(data) = &outcome.data {
            print::json(data);
        }
        print_sources(outcome);
    }

    errors.extend(files::write(options, outcome, journal).await);
    for error in &errors {
        print::error(&error.to_string());
    }
    if is_done && !errors.is_empty() {
        Exit::BadInput
    } else {
        Exit::of_status(outcome.status)
    }
}

/// False if nothing was written. A file from an earlier run is worth more than a part of a new one,
/// so a part gets a name of its own.
fn save_data(outcome: &Outcome, file: &Path) -> Result<bool, Error> {
    if outcome.status == Status::Done {
        return outcome.save(file).map(|()| true);
    }
    let partial = outcome.save_partial(file)?;
    if let Some(partial) = &partial {
        line(&[
            (WARN, "the rows so far, which are only a part: "),
            (PLAIN, &partial.to_string_lossy()),
        ]);
    }
    Ok(partial.is_some())
}
