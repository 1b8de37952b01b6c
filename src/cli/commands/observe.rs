//! `browse-url observe`

use browse_url::{Error, Job, internal};

use crate::cli::args::command_line::ObserveArgs;
use crate::cli::args::resolve::{browser_options, with_limits};
use crate::cli::output::exit::Exit;
use crate::cli::output::print::{self, note, warning};

pub async fn run(args: &ObserveArgs) -> Result<Exit, Error> {
    let file = match &args.out {
        Some(file) => file.clone(),
        None => internal::free_name("observe".as_ref(), "png"),
    };
    internal::output_kind("--out", &file, &["png"])?;
    let job = Job::new("", &args.url).browser(browser_options(&args.browser)?);
    let observation = with_limits(job, &args.limits).observe().await?;

    for notice in &observation.notices {
        warning(notice);
    }
    match &observation.png {
        Some(png) => {
            internal::write_file(&file, png)?;
            note(&format!(
                "saved the marked screenshot as {}",
                file.display()
            ));
        }
        None => warning("no screenshot was saved: the page cannot be drawn now"),
    }
    if args.json {
        print::json(&observation);
    } else {
        print::out(&observation.text);
    }
    Ok(Exit::Done)
}
