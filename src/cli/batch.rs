//! `browse-url batch`

use std::io::Write;
use std::path::PathBuf;

use browse_url::internal::{self, Batch, BatchOptions, Pattern, Results};
use browse_url::{Error, Job, Status};
use clap::{Args, value_parser};
use indicatif::{ProgressBar, ProgressStyle};
use tokio_util::sync::CancellationToken;

use super::args::JobArgs;
use super::flags::Flags;
use super::print::{self, BAD, DIM, GOOD, PLAIN, line};
use super::{DONE, INTERRUPTED, NOT_DONE, interruption, replay};

#[derive(Args)]
pub struct BatchArgs {
    /// JSON Lines or CSV, with the columns task and start_url, and perhaps id
    file: PathBuf,
    /// How many tasks run at once
    #[arg(long, short, value_name = "N", default_value_t = 4, value_parser = value_parser!(u16).range(1..=256))]
    jobs: u16,
    /// How many of them may have started on one site [default: all]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    site_jobs: Option<u16>,
    /// Begin no further step of any task after this many tokens in all
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    total_token_budget: Option<u64>,
    /// One task for all rows, in which {{column}} stands for a row's cell
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: Option<String>,
    /// The same, for the start URL of rows that have none
    #[arg(long, value_name = "URL")]
    start_url: Option<String>,
    /// Replay this for each row, with its variables from the columns
    #[arg(long, value_name = "RUN|FILE", conflicts_with = "task")]
    recording: Option<String>,
    /// Also begin again the tasks that ended without being done
    #[arg(long)]
    retry: bool,
    /// Do every task again, the done ones too
    #[arg(long)]
    restart: bool,
    /// Check the file, and print each row's task in place of doing it
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    options: JobArgs,
}

fn prepare(args: &BatchArgs, flags: Flags) -> Result<(Job, Pattern, BatchOptions), Error> {
    let (recording, flags) = match args.recording.as_deref().map(replay::source).transpose()? {
        Some((recording, kept, _)) => (Some(recording), flags.over_for_replay(&kept, false)?),
        None => (None, flags),
    };
    let mut options = flags.parsed()?;
    let cdp_urls = options.browser.cdp_url.clone();
    options.browser.cdp_url.truncate(1);
    let BatchArgs {
        jobs,
        site_jobs,
        retry,
        restart,
        ..
    } = *args;
    let (jobs, site_jobs, flags) = (
        jobs.into(),
        site_jobs.unwrap_or(jobs).into(),
        flags.without("output").to_keep(),
    );
    let limits = BatchOptions {
        jobs,
        site_jobs,
        token_budget: args.total_token_budget,
        cdp_urls,
        retry,
        restart,
        flags,
    };
    Ok((
        options.job("", "")?,
        Pattern {
            task: args.task.clone(),
            start_url: args.start_url.clone(),
            recording,
        },
        limits,
    ))
}

pub async fn run(args: &BatchArgs, flags: Flags) -> Result<u8, Error> {
    flags.refuse_those_of_one_run(&[])?;
    if args.options.no_record {
        return Err(Error::Input(
            "a batch knows its finished rows by their records: drop --no-record".into(),
        ));
    }
    let output = args.options.output.as_ref();
    let kind = output
        .map(|file| internal::output_kind("--output", file, &["jsonl", "ndjson", "csv"]))
        .transpose()?;
    if output.is_some_and(|file| {
        file.canonicalize()
            .is_ok_and(|file| args.file.canonicalize().is_ok_and(|input| input == file))
    }) {
        return Err(Error::Input(
            "--output names the batch's own file: name another".into(),
        ));
    }
    let (job, pattern, limits) = prepare(args, flags)?;
    if args.dry_run {
        pattern
            .items(&args.file, &job)
            .await?
            .iter()
            .for_each(|item| print::out(&serde_json::json!(item).to_string()));
        return Ok(DONE);
    }
    let format = if kind == Some("csv") {
        Results::Csv
    } else {
        Results::JsonLines
    };
    let batch = Batch::new(&args.file, job, pattern, limits).await?;
    let mut earlier = format.heading();
    let mut done = 0;
    let left = batch.earlier(|item, outcome| {
        earlier.extend(format.line(item, outcome));
        done += usize::from(outcome.status == Status::Done);
    })?;
    let unwritable = |why: std::io::Error| {
        Error::Input(format!(
            "the results cannot be written: {why}. The same command goes on from here"
        ))
    };
    let mut sink: Box<dyn Write> = match output {
        Some(file) => internal::write_file(file, &earlier)
            .and_then(|()| {
                std::fs::File::options()
                    .append(true)
                    .open(file)
                    .map_err(unwritable)
            })
            .map(Box::new)?,
        None => std::io::stdout()
            .write_all(&earlier)
            .map(|()| Box::new(std::io::stdout()))
            .map_err(unwritable)?,
    };
    drop(earlier);

    let all = batch.count();
    let stop = CancellationToken::new();
    if left.len() < all {
        line(&[(
            DIM,
            &format!(
                "{} of {all} rows were finished earlier; --retry does those again that are not done, and --restart all",
                all - left.len()
            ),
        )]);
    }
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(left.len() as u64).with_style(style);
    let stopper = stop.clone();
    let interrupted = interruption();
    bar.tick();
    tokio::spawn(async move { (interrupted.await, stopper.cancel()) });
    let ran = batch.run(left, &stop, |item, outcome| {
        done += usize::from(outcome.status == Status::Done);
        bar.inc(1);
        bar.suspend(|| {
            outcome.error.iter().for_each(|problem| {
                line(&[
                    (
                        BAD,
                        &format!("row {}, {}: ", item.row, outcome.status.name()),
                    ),
                    (PLAIN, &problem.message),
                ])
            });
            sink.write_all(&format.line(item, outcome))
                .map_err(unwritable)
        })
    });
    let unbegun = ran.await.inspect_err(|_| bar.finish_and_clear())?;
    bar.finish_and_clear();
    let rest = if unbegun > 0 {
        format!("; {unbegun} were not begun, and the same command goes on with them")
    } else {
        String::new()
    };
    line(&[
        (
            if done == all { GOOD } else { BAD }.bold(),
            &format!("{done} of {all} tasks are done"),
        ),
        (PLAIN, &rest),
    ]);
    Ok(if done == all {
        DONE
    } else if stop.is_cancelled() {
        INTERRUPTED
    } else {
        NOT_DONE
    })
}
