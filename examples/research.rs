//! Answers a question from the web, with the model whose key is in the environment.
//!
//! `cargo run --example research -- URL`

use browse_url::{Error, Status, browse_url};

#[tokio::main]
async fn main() -> Result<(), Error> {
    let url = std::env::args()
        .nth(1)
        .unwrap_or("arxiv.org/abs/1706.03762".into());
    let outcome = browse_url("What are the main contributions of this paper?", url).await?;
    match (outcome.status, outcome.error) {
        (Status::Done, _) => println!("{}", outcome.answer.unwrap_or_default()),
        (status, problem) => println!(
            "{}: {}",
            status.name(),
            problem.map(|problem| problem.message).unwrap_or_default()
        ),
    }
    for citation in outcome.citations {
        println!(
            "{} {:?} at {}",
            if citation.verified {
                "verified"
            } else {
                "NOT verified"
            },
            citation.quote,
            citation.url
        );
    }
    Ok(())
}
