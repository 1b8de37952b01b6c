//! `browse-url runs`

use std::path::{Path, PathBuf};

use browse_url::Error;
use browse_url::internal::{self, Extras, Format, Journal, JournalEntry, Recording, Run, RunStore};
use serde_json::json;

use super::interrupt::unless_interrupted;
use super::replay::warn_of_unreadable_entries;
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
        RunsCommand::Show { run, json: true } => {
            let run = store.load(&run, false)?;
            let mut shown = json!(run);
            shown["variables"] = Recording::of(&run).values().collect();
            print::json(&shown);
        }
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
        RunsCommand::Continue { run, task, .. } => {
            let earlier = store.find(&run)?;
            let config = JobConfig::from_flags(flags.over_for_follow_up(&earlier.flags)?)?;
            let job = config.job(&task, "")?.follow_up(earlier.run_id);
            return run_job(job, &config, Extras::default()).await;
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
    warn_of_unreadable_entries(run);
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
    warn_of_unreadable_entries(run);
    let file = output.unwrap_or_else(|| internal::free_name(run.run_id.as_ref(), "html"));
    internal::write_report(run, format, &file, browser).await?;
    // It may be stdout, where the name would end up in the report.
    if !internal::is_stream(&file) {
        print::out(&file.to_string_lossy());
    }
    Ok(Exit::Done)
}

async fn resume(run: &Run, answer: Option<String>, flags: &Flags) -> Result<Exit, Error> {
    let config = JobConfig::from_flags(flags.over(&run.flags)?)?;
    let extras = Extras {
        journal: Some(Journal::resume_async(run.clone(), config.flags.to_store()).await?),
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
    warn_of_unreadable_entries(run);
    print::out(&format!(
        "{} {}: {}, begun {}\nTask: {}\nStart: {}",
        run.kind, run.run_id, run.status, run.started, run.task, run.start_url
    ));
    for entry in run.events() {
        if let Some(text) = describe_entry(entry) {
            print::out(&text);
        }
    }
    for (name, value) in Recording::of(run).values() {
        print::out(&format!("Variable {name}: {}", json!(value)));
    }
    let Some(outcome) = &run.outcome else {
        return;
    };
    if let Some(message) = outcome["error"]["message"].as_str() {
        print::out(&format!("Not done: {message}"));
    }
    if let Some(answer) = outcome["answer"].as_str() {
        let label = if run.is_done() {
            "Answer"
        } else {
            "Unchecked, so far"
        };
        print::out(&format!("{label}: {answer}"));
    }
}

/// None for an entry that is only for the program.
fn describe_entry(entry: &JournalEntry) -> Option<String> {
    let line = |text: &str| text.replace('\n', " ");
    Some(match entry {
        JournalEntry::Planned {
            subgoals, trouble, ..
        } => {
            let mut plan = match trouble {
                Some(why) => format!("New plan, because {why}"),
                None => "Plan".into(),
            };
            for (number, subgoal) in (1..).zip(subgoals) {
                plan.push_str(&format!("\n  {number}. {}", line(&subgoal.goal)));
            }
            plan
        }
        JournalEntry::Acted(acted) => {
            let who = match acted {
                _ if acted.by_person => "a person: ",
                _ if acted.in_code => "in code: ",
                _ => "",
            };
            let verdict = if acted.ok { "" } else { "failed: " };
            let action = line(&acted.description);
            let effect = line(&acted.effect);
            format!("Step {}: {who}{action} -> {verdict}{effect}", acted.step)
        }
        JournalEntry::Checked {
            accepted, reason, ..
        } => {
            let verdict = if *accepted { "accepted" } else { "sent back" };
            format!("Answer {verdict}: {}", line(reason))
        }
        JournalEntry::Resumed { .. } => "Resumed".into(),
        JournalEntry::Follows { run, .. } => format!("Follows the run {run}"),
        JournalEntry::Goal { checks } => {
            let lines: Vec<_> = checks
                .iter()
                .map(|check| format!("A replay checks {}", line(&check.to_string())))
                .collect();
            lines.join("\n")
        }
        JournalEntry::Notice { .. }
        | JournalEntry::Wishes(_)
        | JournalEntry::Request { .. }
        | JournalEntry::Decided { .. }
        | JournalEntry::Intent(_)
        | JournalEntry::Source { .. }
        | JournalEntry::Table(_)
        | JournalEntry::Emitted { .. }
        | JournalEntry::EmittedCleared
        | JournalEntry::Computed(_)
        | JournalEntry::Figures { .. }
        | JournalEntry::Pictured { .. }
        | JournalEntry::Download(_)
        | JournalEntry::Placeholders(_)
        | JournalEntry::Typing { .. }
        | JournalEntry::Schema { .. }
        | JournalEntry::Unknown => return None,
    })
}
