//! `browse-url batch`
//!
//! Each result is written as its task ends, after those of the rows that were finished earlier.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use browse_url::internal::{
    self, Batch, BatchOptions, Item, OutputFile, Pattern, ResultFormat, ResultSink,
};
use browse_url::{Error, Job, Outcome, Status, Tokens};
use indicatif::ProgressBar;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::interrupt::on_interrupt;
use super::replay::Source;
use crate::cli::args::command_line::BatchArgs;
use crate::cli::args::flags::Flags;
use crate::cli::args::resolve::JobConfig;
use crate::cli::output::bar;
use crate::cli::output::exit::Exit;
use crate::cli::output::print::{self, BAD, DIM, GOOD, PLAIN, line, note, warning};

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
    let earlier = batch.earlier(format).await?;
    let sink = Sink::begin(output, earlier.results).await;
    let sink = sink.map_err(unwritable)?;
    let total = batch.count();
    print_earlier(batch, total - earlier.left.len());

    let stop = CancellationToken::new();
    let stop_on_signal = stop.clone();
    on_interrupt(move || stop_on_signal.cancel());
    let mut results = ResultWriter {
        format,
        sink,
        done: earlier.done,
        bar: bar::new(Some(earlier.left.len() as u64), TASK_BAR),
    };
    results.bar.tick();
    let ran = batch.run(earlier.left, &stop, &mut results).await;
    results.bar.finish_and_clear();
    let ended = ran?;
    if let Some(file) = output {
        format.finish(file)?;
    }

    if let Some(problem) = &ended.halt {
        print::error(&format!(
            "the batch stopped, and the same command goes on once this is mended: {}",
            problem.message
        ));
    }
    if let Some(why) = ended.out_of_budget.filter(|_| results.done < total) {
        line(&[(BAD.bold(), "out_of_budget: "), (PLAIN, &why)]);
    }
    print_summary(results.done, total, ended.not_begun, ended.used);
    Ok(if results.done == total {
        Exit::Done
    } else if stop.is_cancelled() {
        Exit::Interrupted
    } else if ended.halt.is_some() {
        Exit::Failed
    } else {
        Exit::NotDone
    })
}

fn print_earlier(batch: &Batch, finished: usize) {
    let total = batch.count();
    if batch.continues_restart() {
        note(&format!(
            "going on with an unfinished --restart, which has finished {finished} of {total} \
             rows; once it has ended, --restart begins all again"
        ));
    } else if finished > 0 {
        note(&format!(
            "{finished} of {total} rows were finished earlier; \
             --retry does those again that are not done, and --restart all"
        ));
    }
}

/// Where the results go.
enum Sink {
    File(OutputFile),
    Terminal,
    /// Stdout, when it is a pipe or a file.
    Redirected,
    /// Whoever watched has left.
    Closed,
}

impl Sink {
    async fn begin(output: Option<&Path>, start: Vec<u8>) -> io::Result<Self> {
        let mut stdout = match output {
            Some(file) => return OutputFile::replace(file, start).await.map(Self::File),
            None if io::stdout().is_terminal() => Self::Terminal,
            None => Self::Redirected,
        };
        stdout.write(start).await?;
        Ok(stdout)
    }

    /// The store has every result, so the batch outlasts its terminal. It outlasts a pipe only
    /// under `nohup`, since one that ends in `head` is meant to stop.
    async fn write(&mut self, bytes: Vec<u8>) -> io::Result<()> {
        let is_terminal = match self {
            Self::File(file) => return file.write(bytes).await,
            Self::Closed => return Ok(()),
            Self::Terminal => true,
            Self::Redirected => false,
        };
        let written = tokio::task::spawn_blocking(move || {
            let write = || io::stdout().write_all(&bytes);
            if is_terminal {
                bar::suspend(write)
            } else {
                write()
            }
        });
        match written.await? {
            Err(why) if is_terminal || is_hangup(&why) => {
                warning("stdout is closed; the same command prints all results again");
                *self = Self::Closed;
                Ok(())
            }
            written => written,
        }
    }
}

/// A terminal that was closed before we started is not known as one.
fn is_hangup(why: &io::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    internal::ignores_hangup() && !matches!(why.kind(), StorageFull | FileTooLarge | QuotaExceeded)
}

struct ResultWriter {
    format: ResultFormat,
    sink: Sink,
    /// How many of the tasks written so far are done.
    done: usize,
    bar: ProgressBar,
}

impl ResultSink for ResultWriter {
    async fn add(
        &mut self,
        item: &Item,
        outcome: &Outcome,
        stops_batch: bool,
    ) -> Result<(), Error> {
        self.bar.inc(1);
        self.done += usize::from(outcome.status == Status::Done);
        if let Some(problem) = &outcome.error
            && !stops_batch
        {
            let row = format!("row {}, {}: ", item.row, outcome.status.name());
            bar::suspend(|| line(&[(BAD, &row), (PLAIN, &problem.message)]));
        }
        let result = self.format.line(item, outcome);
        self.sink.write(result).await.map_err(unwritable)
    }
}

fn unwritable(why: io::Error) -> Error {
    Error::Input(format!(
        "the results cannot be written: {why}. The same command goes on from here"
    ))
}

fn print_summary(done: usize, total: usize, not_begun: usize, used: Tokens) {
    let style = if done == total { GOOD } else { BAD };
    let summary = format!("{done} of {total} tasks are done");
    let rest = if not_begun > 0 {
        format!("; {not_begun} were not begun, and the same command goes on with them")
    } else {
        String::new()
    };
    let used = format!("  ({})", internal::tokens_and_cost(used));
    line(&[(style.bold(), &summary), (PLAIN, &rest), (DIM, &used)]);
}
