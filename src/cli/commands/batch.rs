//! `browse-url batch`
//!
//! Each result is written as its task ends, after those of the rows that were finished earlier.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use browse_url::internal::{self, Batch, BatchOptions, Item, Pattern, ResultFormat};
use browse_url::{Error, Job, Outcome, Status};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::interrupt::on_interrupt;
use super::replay::Source;
use crate::cli::args::command_line::BatchArgs;
use crate::cli::args::flags::Flags;
use crate::cli::args::resolve::JobConfig;
use crate::cli::output::bar;
use crate::cli::output::exit::Exit;
use crate::cli::output::print::{self, BAD, GOOD, PLAIN, line, note};

const TASK_BAR: &str = "{wide_bar} {pos}/{len}, {eta} left";

pub async fn run(args: &BatchArgs, flags: Flags) -> Result<Exit, Error> {
    flags.refuse_single_run_flags(&[])?;
    if args.options.no_record {
        return Err(Error::Input(
            "a batch knows its finished rows by their records: drop --no-record".into(),
        ));
    }
    let output = args.options.output.as_deref();
    let format = results_format(output, &args.file)?;
    let Plan {
        job,
        pattern,
        options,
    } = Plan::new(args, flags)?;
    if args.dry_run {
        for item in pattern.items(&args.file, &job).await? {
            print::out(&json!(item).to_string());
        }
        return Ok(Exit::Done);
    }
    let batch = Batch::new(&args.file, job, pattern, options).await?;
    run_batch(&batch, format, output).await
}

struct Plan {
    job: Job,
    pattern: Pattern,
    options: BatchOptions,
}

impl Plan {
    fn new(args: &BatchArgs, mut flags: Flags) -> Result<Self, Error> {
        let mut recording = None;
        if let Some(name) = &args.recording {
            let source = Source::load(name)?;
            flags = flags.over_for_replay(&source.flags, false)?;
            recording = Some(source.recording);
        }
        let mut config = JobConfig::from_flags(flags)?;
        let options = BatchOptions {
            jobs: args.jobs.into(),
            site_jobs: args.site_jobs.unwrap_or(args.jobs).into(),
            token_budget: args.total_token_budget,
            cdp_urls: config.options.browser.cdp_url.clone(),
            retry: args.retry,
            restart: args.restart,
            flags: config.flags.without("output").to_store(),
        };
        // A job has one browser. The batch hands out the others.
        config.options.browser.cdp_url.truncate(1);
        Ok(Self {
            job: config.template()?,
            pattern: Pattern {
                task: args.task.clone(),
                start_url: args.start_url.clone(),
                recording,
            },
            options,
        })
    }
}

/// Checks `--output`, and says which format it asks for.
fn results_format(output: Option<&Path>, input: &Path) -> Result<ResultFormat, Error> {
    let Some(output) = output else {
        return Ok(ResultFormat::JsonLines);
    };
    let extension = internal::output_kind("--output", output, &["jsonl", "ndjson", "csv"])?;
    if is_same_file(output, input) {
        return Err(Error::Input(
            "--output names the batch's own file: name another".into(),
        ));
    }
    Ok(match extension {
        "csv" => ResultFormat::Csv,
        _ => ResultFormat::JsonLines,
    })
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    match (one.canonicalize(), other.canonicalize()) {
        (Ok(one), Ok(other)) => one == other,
        _ => false,
    }
}

async fn run_batch(
    batch: &Batch,
    format: ResultFormat,
    output: Option<&Path>,
) -> Result<Exit, Error> {
    let (mut results, remaining) = ResultWriter::begin(batch, format, output)?;
    let total = batch.count();
    let finished_earlier = total - remaining.len();
    if finished_earlier > 0 {
        note(&format!(
            "{finished_earlier} of {total} rows were finished earlier; \
             --retry does those again that are not done, and --restart all"
        ));
    }

    let stop = CancellationToken::new();
    let stop_on_signal = stop.clone();
    on_interrupt(move || stop_on_signal.cancel());
    let bar = bar::new(Some(remaining.len() as u64), TASK_BAR);
    bar.tick();
    let ran = batch
        .run(remaining, &stop, |item, outcome| {
            bar.inc(1);
            results.add(item, outcome)
        })
        .await;
    bar.finish_and_clear();
    let not_begun = ran?;

    print_summary(results.done, total, not_begun);
    Ok(if results.done == total {
        Exit::Done
    } else if stop.is_cancelled() {
        Exit::Interrupted
    } else {
        Exit::NotDone
    })
}

struct ResultWriter {
    format: ResultFormat,
    sink: Box<dyn Write>,
    /// How many of the tasks written so far are done.
    done: usize,
}

impl ResultWriter {
    /// Writes the results of the rows that were finished earlier, and returns the other rows.
    fn begin(
        batch: &Batch,
        format: ResultFormat,
        output: Option<&Path>,
    ) -> Result<(Self, VecDeque<usize>), Error> {
        let mut earlier = format.heading();
        let mut done = 0;
        let remaining = batch.earlier(|item, outcome| {
            earlier.extend(format.line(item, outcome));
            done += usize::from(outcome.status == Status::Done);
        })?;
        let sink: Box<dyn Write> = match output {
            Some(file) => {
                internal::write_file(file, &earlier)?;
                Box::new(
                    File::options()
                        .append(true)
                        .open(file)
                        .map_err(unwritable)?,
                )
            }
            None => {
                io::stdout().write_all(&earlier).map_err(unwritable)?;
                Box::new(io::stdout())
            }
        };
        Ok((Self { format, sink, done }, remaining))
    }

    fn add(&mut self, item: &Item, outcome: &Outcome) -> Result<(), Error> {
        self.done += usize::from(outcome.status == Status::Done);
        let result = self.format.line(item, outcome);
        bar::suspend(|| {
            if let Some(problem) = &outcome.error {
                let row = format!("row {}, {}: ", item.row, outcome.status.name());
                line(&[(BAD, &row), (PLAIN, &problem.message)]);
            }
            self.sink.write_all(&result).map_err(unwritable)
        })
    }
}

fn unwritable(why: io::Error) -> Error {
    Error::Input(format!(
        "the results cannot be written: {why}. The same command goes on from here"
    ))
}

fn print_summary(done: usize, total: usize, not_begun: usize) {
    let style = if done == total { GOOD } else { BAD };
    let summary = format!("{done} of {total} tasks are done");
    let rest = if not_begun > 0 {
        format!("; {not_begun} were not begun, and the same command goes on with them")
    } else {
        String::new()
    };
    line(&[(style.bold(), &summary), (PLAIN, &rest)]);
}
