//! A chore that needs a login. The first run signs in with a secret; later ones find the profile signed in.
//!
//! `WIKI_PASSWORD=… cargo run --example logged_in -- https://wiki.example`

use browse_url::{BrowserOptions, Error, Job};

#[tokio::main]
async fn main() -> Result<(), Error> {
    let site = std::env::args().nth(1).unwrap_or_default();
    let mut browser = BrowserOptions::default();
    browser.profile = Some("wiki".into());

    let task = "Sign in as ada if you are not signed in. Then tell me the three pages that were changed last.";
    let outcome = Job::new(task, &site)
        .browser(browser)
        .secret("WIKI_PASSWORD")
        .allow_domain(&site)
        .run()
        .await?;
    match outcome.error {
        None => println!(
            "{} ({} steps)",
            outcome.answer.unwrap_or_default(),
            outcome.steps
        ),
        // For a sign-in that needs a person, this says which command to run.
        Some(problem) => println!("{}: {}", problem.kind, problem.message),
    }
    Ok(())
}
