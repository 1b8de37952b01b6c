//! `browse-url profile`

use browse_url::Error;
use browse_url::internal::{self, NotesBySite, ProfileSummary};

use crate::cli::args::command_line::ProfileCommand;
use crate::cli::output::exit::Exit;
use crate::cli::output::print::{self, note};

const MOST_SITES_LISTED: usize = 5;

pub fn run(command: &ProfileCommand) -> Result<Exit, Error> {
    match command {
        ProfileCommand::List { json: true } => print::json(&internal::list_profiles()?),
        ProfileCommand::List { json: false } => print_list(&internal::list_profiles()?),
        ProfileCommand::Import { name, file, site } => {
            let [imported, expired, rejected] =
                internal::import_profile(name, file, site.as_deref())?;
            print::out(&format!(
                "cookies: {imported} imported, {expired} expired, {rejected} rejected"
            ));
        }
        ProfileCommand::Export { name, file } => {
            internal::export_profile(name, file)?;
            let file = file.display();
            note(&format!("wrote {file}; whoever has it is signed in as you"));
        }
        ProfileCommand::Notes {
            name,
            site,
            delete: true,
            ..
        } => internal::delete_notes(name, site.as_deref())?,
        ProfileCommand::Notes {
            name, site, json, ..
        } => {
            let sites = internal::list_notes(name, site.as_deref())?;
            if *json {
                print::json(&sites);
            } else {
                print_notes(&sites);
            }
        }
        ProfileCommand::Delete { name } => internal::delete_profile(name)?,
    }
    Ok(Exit::Done)
}

fn print_list(profiles: &[ProfileSummary]) {
    if profiles.is_empty() {
        note("there are no profiles; `browse-url login URL --profile NAME` makes one");
    }
    for profile in profiles {
        print::out(&format!("{}\t{}", profile.name, describe(profile)));
    }
}

fn print_notes(sites: &NotesBySite) {
    if sites.is_empty() {
        note("there are no notes; a task that is done with --profile leaves them");
    }
    for (site, notes) in sites {
        print::out(site);
        for text in notes {
            print::out(&format!("  {text}"));
        }
    }
}

fn describe(profile: &ProfileSummary) -> String {
    if let Some(error) = &profile.error {
        return error.clone();
    }
    let mut sites: Vec<_> = profile.sites.iter().map(String::as_str).collect();
    if sites.len() > MOST_SITES_LISTED {
        sites.truncate(MOST_SITES_LISTED);
        sites.push("…");
    }
    format!("{} cookies\t{}", profile.cookies, sites.join(", "))
}
