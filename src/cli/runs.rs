//! `browse-url runs`

use std::path::PathBuf;

use browse_url::Error;
use browse_url::internal::{self, Extras, Format, Journal, Recording, Run, RunStore};
use clap::Subcommand;
use serde_json::json;

use super::args::JobArgs;
use super::flags::Flags;
use super::print::{self, DIM, line};
use super::{DONE, unless_interrupted};

#[derive(Subcommand)]
pub enum RunsCommand {
    /// List the runs, newest first
    List {
        /// The most runs to list
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: u32,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show what a run did
    Show {
        /// An id, the start of one, or `last`
        run: String,
        /// Print JSON, with all that the models were sent and answered
        #[arg(long)]
        json: bool,
    },
    /// Delete runs, with their pictures and kept logins
    Delete {
        #[arg(required = true, value_name = "RUN")]
        runs: Vec<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write a run as a test script, or as a recording
    Export {
        run: String,
        /// playwright, playwright-python, cypress, selenium or json
        #[arg(long, value_name = "FRAMEWORK")]
        to: Format,
        /// Where to write it [default: stdout]
        #[arg(long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Write a run's report
    Report {
        run: String,
        /// An .html or a .pdf file [default: RUN.html]
        #[arg(long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// The framework of the script in it
        #[arg(long, value_name = "FRAMEWORK", default_value = "playwright")]
        to: Format,
        /// The browser that prints a PDF [default: an installed one]
        #[arg(long, value_name = "PATH")]
        browser_path: Option<PathBuf>,
    },
    /// Go on with a run that is not done. It has its earlier options, but for those that you give
    Resume {
        run: String,
        /// The answer to what it asked, or a hint
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        answer: Option<String>,
        #[command(flatten)]
        options: Box<JobArgs>,
    },
}

pub async fn run(command: RunsCommand, flags: Flags) -> Result<u8, Error> {
    let store = RunStore::open()?;
    match command {
        RunsCommand::List { limit, json: true } => print::json(&store.list(limit)?),
        RunsCommand::List { limit, json: false } => list(&store.list(limit)?),
        RunsCommand::Show { run, json: true } => print::json(&store.load(&run, false)?),
        RunsCommand::Show { run, json: false } => show(&store.load(&run, false)?),
        RunsCommand::Delete { runs, json } => {
            let ids: Vec<_> = runs
                .iter()
                .map(|run| store.find(run).map(|run| run.run_id))
                .collect::<Result<_, _>>()?;
            let deleted: Vec<_> = ids
                .iter()
                .map(|id| store.delete(id))
                .collect::<Result<_, _>>()?;
            if json {
                print::json(&json!({ "deleted": deleted }))
            } else {
                line(&[(DIM, &format!("deleted {}", deleted.join(", ")))])
            }
        }
        RunsCommand::Export { run, to, output } => {
            let script = to.write(&Recording::of(&store.load(&run, false)?))?;
            match output {
                Some(file) => internal::output_kind("--output", &file, &[])
                    .and_then(|_| internal::write_file(&file, script.as_bytes()))?,
                None => print::out(script.trim_end()),
            }
        }
        RunsCommand::Report {
            run,
            output,
            to,
            browser_path,
        } => {
            let run = store.load(&run, true)?;
            let file = output.unwrap_or_else(|| internal::free_name(run.run_id.as_ref(), "html"));
            let write = async {
                internal::write_report(&run, to, &file, browser_path.as_deref())
                    .await
                    .map(|()| print::out(&file.to_string_lossy()))
                    .map(|()| DONE)
            };
            return unless_interrupted(write).await;
        }
        RunsCommand::Resume {
            run,
            answer,
            options,
        } => {
            if options.no_record {
                return Err(Error::Input(
                    "a resumed run is always recorded: drop --no-record".into(),
                ));
            }
            let run = store.find(&run)?;
            let flags = flags.over(&run.flags)?;
            let options = flags.parsed()?;
            let journal = Some(Journal::resume(&run, flags.to_keep())?);
            return super::run::run(
                options.job(&run.task, &run.start_url)?,
                &options,
                &flags,
                Extras {
                    journal,
                    answer,
                    ..Extras::default()
                },
            )
            .await;
        }
    }
    Ok(DONE)
}

fn list(runs: &[Run]) {
    if runs.is_empty() {
        line(&[(DIM, "no run is kept yet")]);
    }
    for Run {
        run_id,
        started,
        status,
        kind,
        task,
        start_url,
        ..
    } in runs
    {
        let words = if task.is_empty() { start_url } else { task }
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        print::out(&format!(
            "{run_id}  {started}  {status:13}  {kind:7}  {}",
            words.chars().take(70).collect::<String>()
        ));
    }
}

fn show(run: &Run) {
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().replace('\n', " ");
    print::out(&format!(
        "{} {}: {}, begun {}\nTask: {}\nStart: {}",
        run.kind, run.run_id, run.status, run.started, run.task, run.start_url
    ));
    for body in run.entries.iter().map(|entry| &entry.body) {
        print::out(&match body["event"].as_str().unwrap_or_default() {
            "planned" => {
                let goals = body["subgoals"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .zip(1..)
                    .map(|(part, number)| format!("\n  {number}. {}", text(&part["goal"])));
                goals.fold(
                    body["trouble"]
                        .as_str()
                        .map_or("Plan".into(), |why| format!("New plan, because {why}")),
                    |all, goal| all + goal.as_str(),
                )
            }
            "acted" => {
                let who = if body["by_person"] == true {
                    "a person: "
                } else {
                    ""
                };
                let verdict = if body["ok"] == true { "" } else { "failed: " };
                format!(
                    "Step {}: {who}{} -> {verdict}{}",
                    body["step"],
                    text(&body["description"]),
                    text(&body["effect"])
                )
            }
            "checked" => format!(
                "Answer {}: {}",
                if body["accepted"] == true {
                    "accepted"
                } else {
                    "sent back"
                },
                text(&body["reason"])
            ),
            "resumed" => "Resumed".into(),
            _ => continue,
        });
    }
    for (label, place) in [("Not done", "/error/message"), ("Answer", "/answer")] {
        let label = if label == "Answer" && run.status != "done" {
            "Unchecked, so far"
        } else {
            label
        };
        run.outcome
            .as_ref()
            .and_then(|outcome| outcome.pointer(place)?.as_str())
            .into_iter()
            .for_each(|words| print::out(&format!("{label}: {words}")));
    }
}
