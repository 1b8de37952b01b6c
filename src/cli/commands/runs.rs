//! `browse-url runs`

use std::path::{Path, PathBuf};

use browse_url::Error;
use browse_url::internal::{self, Extras, Format, Journal, Recording, Run, RunStore};
use serde_json::{Value, json};

use super::interrupt::unless_interrupted;
use super::run::run_job;
use crate::cli::args::command_line::RunsCommand;
use crate::cli::args::flags::Flags;
use crate::cli::args::resolve::JobConfig;
use crate::cli::output::exit::Exit;
use crate::cli::output::print::{self, note};

/// How many characters of a task the list shows.
const LONGEST_TITLE: usize = 70;

pub async fn run(command: RunsCommand, flags: &Flags) -> Result<Exit, Error> {
    let store = RunStore::open()?;
    match command {
        RunsCommand::List { limit, json: true } => print::json(&store.list(limit)?),
        RunsCommand::List { limit, json: false } => print_list(&store.list(limit)?),
        RunsCommand::Show { run, json: true } => print::json(&store.load(&run, false)?),
        RunsCommand::Show { run, json: false } => print_run(&store.load(&run, false)?),
        RunsCommand::Delete { runs, json } => {
            let deleted = delete(&store, &runs)?;
            if json {
                print::json(&json!({ "deleted": deleted }));
            } else {
                note(&format!("deleted {}", deleted.join(", ")));
            }
        }
        RunsCommand::Export { run, to, output } => {
            export(&store.load(&run, false)?, to, output.as_deref())?;
        }
        RunsCommand::Report {
            run,
            output,
            to,
            browser_path,
        } => {
            let run = store.load(&run, true)?;
            return unless_interrupted(report(&run, to, output, browser_path.as_deref())).await;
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
            return resume(&store.find(&run)?, answer, flags).await;
        }
    }
    Ok(Exit::Done)
}

/// Finds all of them first, so that none is deleted if a name is wrong.
fn delete(store: &RunStore, names: &[String]) -> Result<Vec<String>, Error> {
    let mut ids = Vec::new();
    for name in names {
        ids.push(store.find(name)?.run_id);
    }
    ids.iter().map(|id| store.delete(id)).collect()
}

fn export(run: &Run, format: Format, output: Option<&Path>) -> Result<(), Error> {
    let script = format.write(&Recording::of(run))?;
    let Some(file) = output else {
        print::out(script.trim_end());
        return Ok(());
    };
    internal::output_kind("--output", file, &[])?;
    internal::write_file(file, script.as_bytes())
}

async fn report(
    run: &Run,
    format: Format,
    output: Option<PathBuf>,
    browser: Option<&Path>,
) -> Result<Exit, Error> {
    let file = output.unwrap_or_else(|| internal::free_name(run.run_id.as_ref(), "html"));
    internal::write_report(run, format, &file, browser).await?;
    print::out(&file.to_string_lossy());
    Ok(Exit::Done)
}

async fn resume(run: &Run, answer: Option<String>, flags: &Flags) -> Result<Exit, Error> {
    let config = JobConfig::from_flags(flags.over(&run.flags)?)?;
    let extras = Extras {
        journal: Some(Journal::resume(run, config.flags.to_store())?),
        answer,
        ..Extras::default()
    };
    run_job(config.job(&run.task, &run.start_url)?, &config, extras).await
}

fn print_list(runs: &[Run]) {
    if runs.is_empty() {
        note("no run is kept yet");
    }
    for run in runs {
        print::out(&format!(
            "{}  {}  {:13}  {:7}  {}",
            run.run_id,
            run.started,
            run.status,
            run.kind,
            title(run)
        ));
    }
}

fn title(run: &Run) -> String {
    let text = if run.task.is_empty() {
        &run.start_url
    } else {
        &run.task
    };
    let words: Vec<_> = text.split_whitespace().collect();
    words.join(" ").chars().take(LONGEST_TITLE).collect()
}

fn print_run(run: &Run) {
    print::out(&format!(
        "{} {}: {}, begun {}\nTask: {}\nStart: {}",
        run.kind, run.run_id, run.status, run.started, run.task, run.start_url
    ));
    for entry in &run.entries {
        if let Some(text) = describe_entry(&entry.body) {
            print::out(&text);
        }
    }
    let Some(outcome) = &run.outcome else {
        return;
    };
    if let Some(message) = outcome["error"]["message"].as_str() {
        print::out(&format!("Not done: {message}"));
    }
    if let Some(answer) = outcome["answer"].as_str() {
        let label = if run.status == "done" {
            "Answer"
        } else {
            "Unchecked, so far"
        };
        print::out(&format!("{label}: {answer}"));
    }
}

fn describe_entry(body: &Value) -> Option<String> {
    let text = |value: &Value| value.as_str().unwrap_or_default().replace('\n', " ");
    Some(match body["event"].as_str()? {
        "planned" => {
            let mut plan = match body["trouble"].as_str() {
                Some(why) => format!("New plan, because {why}"),
                None => "Plan".into(),
            };
            let subgoals = body["subgoals"].as_array().into_iter().flatten();
            for (number, subgoal) in (1..).zip(subgoals) {
                plan.push_str(&format!("\n  {number}. {}", text(&subgoal["goal"])));
            }
            plan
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
        "checked" => {
            let verdict = if body["accepted"] == true {
                "accepted"
            } else {
                "sent back"
            };
            format!("Answer {verdict}: {}", text(&body["reason"]))
        }
        "resumed" => "Resumed".into(),
        _ => return None,
    })
}
