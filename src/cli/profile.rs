//! `browse-url login` and `browse-url profile`

use browse_url::{Error, internal};

use super::args::{LoginArgs, ProfileCommand};
use super::print::{self, DIM, GOOD, line};
use super::{DONE, interruption, progress};

pub async fn login(args: &LoginArgs) -> Result<u8, Error> {
    let (events, login) = internal::login(&args.url, args.browser.options()?, interruption());
    tokio::join!(login, progress::show(events)).0?;
    line(&[(GOOD, "the browser's cookies and storage are saved")]);
    Ok(DONE)
}

pub fn manage(command: &ProfileCommand) -> Result<u8, Error> {
    match command {
        ProfileCommand::List { json: true } => print::json(&internal::list_profiles()?),
        ProfileCommand::List { json: false } => list()?,
        ProfileCommand::Import { name, file, site } => {
            let [imported, expired, rejected] =
                internal::import_profile(name, file, site.as_deref())?;
            print::out(&format!(
                "cookies: {imported} imported, {expired} expired, {rejected} rejected"
            ));
        }
        ProfileCommand::Export { name, file } => {
            internal::export_profile(name, file)?;
            line(&[(
                DIM,
                &format!(
                    "wrote {}; whoever has it is signed in as you",
                    file.display()
                ),
            )]);
        }
        ProfileCommand::Delete { name } => internal::delete_profile(name)?,
    }
    Ok(DONE)
}

fn list() -> Result<(), Error> {
    let profiles = internal::list_profiles()?;
    if profiles.is_empty() {
        line(&[(
            DIM,
            "there are no profiles; `browse-url login URL --profile NAME` makes one",
        )]);
    }
    for profile in profiles {
        let sites: Vec<_> = profile
            .sites
            .iter()
            .map(String::as_str)
            .take(5)
            .chain((profile.sites.len() > 5).then_some("…"))
            .collect();
        print::out(&format!(
            "{}\t{}",
            profile.name,
            profile
                .error
                .unwrap_or(format!("{} cookies\t{}", profile.cookies, sites.join(", ")))
        ));
    }
    Ok(())
}
