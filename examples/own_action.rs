//! Gives the web agent an action that no page has: looking up an article in your own stock list.

use browse_url::{Call, Error, Job};
use serde_json::json;

async fn stock_of(call: Call) -> Result<String, String> {
    match call.input["article"].as_str() {
        Some("Steel kettle") => Ok("2 are in our stock".into()),
        _ => Err("our stock list has no such article".into()),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let url = std::env::args().nth(1).unwrap_or("shop.example".into());
    let schema = json!({ "type": "object", "properties": { "article": { "type": "string" } }, "required": ["article"] });
    let job = Job::new(
        "Which of this shop's kettles do we have fewer than 5 of?",
        url,
    );
    let outcome = job
        .action(
            "our_stock",
            "Says how many of an article we have.",
            schema,
            stock_of,
        )
        .run()
        .await?;
    println!(
        "{}: {}",
        outcome.status.name(),
        outcome.answer.unwrap_or_default()
    );
    Ok(())
}
