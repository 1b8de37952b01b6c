//! `browse-url doctor`

use browse_url::{BrowserOptions, Error, internal};

use crate::cli::args::options::{ModelArgs, SetupArgs};
use crate::cli::args::resolve::browser_options;
use crate::cli::output::exit::Exit;
use crate::cli::output::print;

pub async fn run(args: &SetupArgs) -> Result<Exit, Error> {
    let options = browser_options(&args.browser)?;
    let required = [
        ("browser", check_browser(&options).await),
        ("model", check_model(&args.model).await),
        ("data folder", check_data_folder()),
    ];
    for (what, finding) in &required {
        match finding {
            Ok(found) => print_finding("ok", what, found),
            Err(why) => print_finding("MISSING", what, why),
        }
    }
    match internal::find_runtime() {
        Ok(library) => print_finding("ok", "detector", library.display()),
        Err(why) => print_finding("optional", "detector", why),
    }
    if let Some((file, _)) = internal::config_file() {
        let verdict = if file.exists() { "ok" } else { "optional" };
        print_finding(verdict, "defaults", file.display());
    }
    let has_all = required.iter().all(|(_, finding)| finding.is_ok());
    Ok(Exit::done_if(has_all))
}

async fn check_browser(options: &BrowserOptions) -> Result<String, Error> {
    browse_url::observe("about:blank", options).await?;
    let name = if internal::is_remote(options) {
        "the remote browser".into()
    } else {
        let (_, program) = internal::find_browser(options)?;
        program.display().to_string()
    };
    Ok(format!("{name} starts and takes screenshots"))
}

async fn check_model(args: &ModelArgs) -> Result<String, Error> {
    let name = internal::find_model(args.model.as_deref(), args.base_url.as_deref()).await?;
    Ok(format!("{name} is set up (it was not called)"))
}

fn check_data_folder() -> Result<String, Error> {
    Ok(internal::data_folder()?.display().to_string())
}

fn print_finding(verdict: &str, what: &str, detail: impl std::fmt::Display) {
    print::out(&format!("{verdict:8} {what}: {detail}"));
}
