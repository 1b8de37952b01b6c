//! Every row of a listing as a Rust type, with a check of our own: `cargo run --example typed_extraction -- URL`

use browse_url::{Error, Job, schemars};

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
struct Product {
    name: String,
    /// Without its currency. Some products have none.
    price: Option<f64>,
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let url = std::env::args()
        .nth(1)
        .unwrap_or("books.toscrape.com".into());
    let job = Job::new("List every product.", url)
        .schema_of::<Vec<Product>>()
        .check(async |answer| match answer.data {
            Some(rows) if rows.get(0).is_some() => Ok(()),
            _ => Err("The list is empty. Find the page with the products.".into()),
        });
    let outcome = job.run().await?;
    for Product { name, price } in outcome.data_as::<Vec<Product>>()? {
        println!("{name}: {price:?}");
    }
    println!(
        "whole: {}",
        outcome
            .extractions
            .iter()
            .all(|extraction| extraction.complete)
    );
    Ok(())
}
