//! The subcommands that list and end sessions.
//!
//! They go by the folders alone and ask no background process, so they work when one hangs.

use browse_url::Error;
use browse_url::internal::{self, SavedSession};
use serde::Serialize;
use serde_json::json;

use super::folder::{SessionFolder, Stop};
use crate::cli::args::session::ManageCommand;
use crate::cli::output::exit::Exit;
use crate::cli::output::print;

pub fn run(command: ManageCommand, folder: SessionFolder, json: bool) -> Result<Exit, Error> {
    let report = match command {
        ManageCommand::Status => Report::Status(Status::of(&folder)),
        ManageCommand::List => {
            let all = SessionFolder::all()?;
            Report::List(all.iter().map(Status::of).filter(Status::exists).collect())
        }
        ManageCommand::Close => end_each(&[folder], Ending::Close)?,
        ManageCommand::CloseAll => end_each(&SessionFolder::all()?, Ending::Close)?,
        ManageCommand::KillAll => end_each(&SessionFolder::all()?, Ending::Kill)?,
        ManageCommand::DeleteData => end_each(&[folder], Ending::DeleteData)?,
    };
    if json {
        report.print_json();
    } else {
        report.print_text();
    }
    Ok(Exit::Done)
}

#[derive(Serialize)]
struct Status {
    name: String,
    running: bool,
    pid: Option<u32>,
    url: Option<String>,
    flags: Vec<String>,
}

impl Status {
    fn of(folder: &SessionFolder) -> Self {
        let saved = SavedSession::read(&folder.path, &folder.name).unwrap_or_default();
        let pid = folder.owner().map(|owner| owner.pid);
        Self {
            name: folder.name.clone(),
            running: pid.is_some(),
            pid,
            url: saved.start_url.is_some().then_some(saved.url),
            flags: saved.flags,
        }
    }

    /// A closed session leaves its folder behind.
    fn exists(&self) -> bool {
        self.running || self.url.is_some()
    }

    fn print_line(&self) {
        let state = if self.running { "running" } else { "stopped" };
        let url = self.url.as_deref().unwrap_or_default();
        print::out(&format!("{}\t{state}\t{url}", self.name));
    }
}

enum Report {
    Status(Status),
    List(Vec<Status>),
    Closed(Vec<String>),
}

impl Report {
    fn print_json(&self) {
        match self {
            Self::Status(status) => print::json(status),
            Self::List(all) => print::json(all),
            Self::Closed(names) => print::json(&json!({ "closed": names })),
        }
    }

    fn print_text(&self) {
        match self {
            Self::Status(status) => status.print_line(),
            Self::List(all) => all.iter().for_each(Status::print_line),
            Self::Closed(names) if names.is_empty() => print::out("no session was open"),
            Self::Closed(names) => print::out(&format!("closed {}", names.join(", "))),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    /// The process ends at once, and the session starts again where it was.
    Kill,
    /// The session forgets its page and its login.
    Close,
    /// Its runs go too.
    DeleteData,
}

fn end_each(folders: &[SessionFolder], ending: Ending) -> Result<Report, Error> {
    let mut closed = Vec::new();
    for folder in folders {
        if end(folder, ending)? {
            closed.push(folder.name.clone());
        }
    }
    Ok(Report::Closed(closed))
}

/// Says whether there was anything to end.
fn end(folder: &SessionFolder, ending: Ending) -> Result<bool, Error> {
    if ending == Ending::Kill {
        return Ok(folder.stop(Stop::AtOnce));
    }
    let existed = Status::of(folder).exists();
    let was_running = folder.stop(Stop::Gently);
    let saved = SavedSession::delete_files(&folder.path);
    if ending == Ending::DeleteData {
        internal::delete_session_runs(&saved)?;
    }
    Ok(existed || was_running)
}
