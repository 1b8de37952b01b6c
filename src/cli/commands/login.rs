//! `browse-url login`

use browse_url::Error;
use browse_url::internal::{self, interruption};

use crate::cli::args::command_line::LoginArgs;
use crate::cli::args::resolve::browser_options;
use crate::cli::output::exit::Exit;
use crate::cli::output::print::{GOOD, line};
use crate::cli::output::progress;

pub async fn run(args: &LoginArgs) -> Result<Exit, Error> {
    let options = browser_options(&args.browser)?;
    let (events, login) = internal::login(&args.url, options, interruption());
    progress::show_during(events, login).await?;
    line(&[(GOOD, "the browser's cookies and storage are saved")]);
    Ok(Exit::Done)
}
