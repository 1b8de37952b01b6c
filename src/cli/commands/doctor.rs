//! `browse-url doctor`

use browse_url::internal::{self, Trial};
use browse_url::{BrowserOptions, Error};

use super::setup::fonts;
use crate::cli::args::options::{ModelArgs, SetupArgs};
use crate::cli::args::resolve::{browser_options, model_options};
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
            Err(Error::Model(why)) => print_finding("FAILED", what, why),
            Err(why) => print_finding("MISSING", what, why),
        }
    }
    match internal::find_runtime() {
        Ok(library) => print_finding("ok", "detector", library.display()),
        Err(why) => print_finding("optional", "detector", why),
    }
    let scripts = fonts::missing().await.join(", ");
    if !scripts.is_empty() && !internal::is_remote(&options) {
        let lack = format!("screenshots cannot show {scripts}: run `browse-url setup`");
        print_finding("optional", "fonts", lack);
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
    let (name, trial) = internal::try_model(args.model.as_deref(), &model_options(args)?).await?;
    Ok(match trial {
        Trial::NotStarted => {
            format!("{name} is set up (it is started, and so called, only by a run)")
        }
        Trial::Passed(tokens) => format!(
            "{name} read a picture and kept to a schema ({})",
            internal::tokens_and_cost(tokens)
        ),
        Trial::Blind(why) => format!("{name} answers, but {why}"),
    })
}

fn check_data_folder() -> Result<String, Error> {
    Ok(internal::data_folder()?.display().to_string())
}

fn print_finding(verdict: &str, what: &str, detail: impl std::fmt::Display) {
    print::out(&format!("{verdict:8} {what}: {detail}"));
}
