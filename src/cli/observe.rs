//! `browse-url observe`

use browse_url::{Error, internal};

use super::DONE;
use super::args::ObserveArgs;
use super::print::{self, DIM, WARN, line};

pub async fn run(args: &ObserveArgs) -> Result<u8, Error> {
    let out = args
        .out
        .clone()
        .unwrap_or_else(|| internal::free_name("observe".as_ref(), "png"));
    internal::output_kind("--out", &out, &["png"])?;
    let observation = browse_url::observe(&args.url, &args.browser.options()?).await?;
    observation
        .notices
        .iter()
        .for_each(|notice| line(&[(WARN, notice)]));
    match &observation.png {
        Some(png) => {
            internal::write_file(&out, png)?;
            line(&[(
                DIM,
                &format!("saved the marked screenshot as {}", out.display()),
            )]);
        }
        None => line(&[(
            WARN,
            "no screenshot was saved: the page cannot be drawn now",
        )]),
    }
    if args.json {
        print::json(&observation)
    } else {
        print::out(&observation.text)
    }
    Ok(DONE)
}
