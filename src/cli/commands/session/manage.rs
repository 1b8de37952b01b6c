//! The subcommands that list and end sessions.
//!
//! They go by the folders alone and ask no background process, so they work when one hangs.

use browse_url::Error;
use browse_url::internal::{self, SavedSession};
use serde::Serialize;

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
    let all_done = !matches!(&report, Report::Ended(ended) if !ended.left.is_empty());
    Ok(Exit::done_if(all_done))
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
    Ended(Ended),
}

#[derive(Default, Serialize)]
struct Ended {
    closed: Vec<String>,
    /// What the sessions had left to tell, such as a download that was lost.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notices: Vec<String>,
    /// For each session whose data was not removed, the file and the reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    left: Vec<String>,
}

impl Ended {
    fn print_text(&self) {
        for notice in &self.notices {
            print::warning(notice);
        }
        for why in &self.left {
            print::error(why);
        }
        if !self.closed.is_empty() {
            print::out(&format!("closed {}", self.closed.join(", ")));
        } else if self.left.is_empty() {
            print::out("no session was open");
        }
    }
}

impl Report {
    fn print_json(&self) {
        match self {
            Self::Status(status) => print::json(status),
            Self::List(all) => print::json(all),
            Self::Ended(ended) => print::json(ended),
        }
    }

    fn print_text(&self) {
        match self {
            Self::Status(status) => status.print_line(),
            Self::List(all) => all.iter().for_each(Status::print_line),
            Self::Ended(ended) => ended.print_text(),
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

/// A session whose files have to stay does not keep the others from ending.
fn end_each(folders: &[SessionFolder], ending: Ending) -> Result<Report, Error> {
    let mut ended = Ended::default();
    for folder in folders {
        end(folder, ending, &mut ended)?;
    }
    Ok(Report::Ended(ended))
}

fn end(folder: &SessionFolder, ending: Ending, ended: &mut Ended) -> Result<(), Error> {
    let name = &folder.name;
    let existed = Status::of(folder).exists();
    let was_running = folder.stop(match ending {
        Ending::Kill => Stop::AtOnce,
        Ending::Close | Ending::DeleteData => Stop::Gently,
    });
    for notice in SavedSession::take_notices(&folder.path) {
        ended.notices.push(format!("{name}: {notice}"));
    }
    if ending == Ending::Kill {
        if was_running {
            ended.closed.push(name.clone());
        }
        return Ok(());
    }
    let saved = match SavedSession::delete_files(&folder.path) {
        Ok(saved) => saved,
        Err(why) => {
            ended
                .left
                .push(format!("the session {name} keeps its data: {why}"));
            return Ok(());
        }
    };
    if ending == Ending::DeleteData {
        internal::delete_session_runs(&saved)?;
    }
    if existed || was_running {
        ended.closed.push(name.clone());
    }
    Ok(())
}
