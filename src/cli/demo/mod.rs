//! `browse-url demo`: the real loop and browser on a bundled shop.

mod recorded;

use std::sync::Arc;

use axum::Router;
use axum::response::Html;
use browse_url::Error;

use super::args::JobArgs;
use super::flags::Flags;
use super::print::{DIM, PLAIN, WARN, line};

const TASK: &str = "Order two of the cheapest kettle that is in stock, for Ada Lovelace, with express shipping. \
    Report the order number and the total.";

pub async fn run(options: &JobArgs, flags: &Flags) -> Result<u8, Error> {
    let cannot = |why| {
        Error::Input(format!(
            "the demo shop cannot be served on this machine: {why}"
        ))
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0")
        .await
        .map_err(cannot)?;
    let url = format!("http://{}/", listener.local_addr().map_err(cannot)?);
    tokio::spawn(
        axum::serve(
            listener,
            Router::new().fallback(Html(include_str!("shop.html"))),
        )
        .into_future(),
    );

    let mut job = options.job(TASK, &url)?;
    if options.model.model.is_none() {
        if options.planner_model.is_some() || options.model.base_url.is_some() {
            return Err(Error::Input(
                "recorded replies cannot be mixed with a live model: add --model".into(),
            ));
        }
        line(&[(
            WARN,
            "The model's replies in this demo are recorded. The browser, the marks, the effects and the stall are real.",
        )]);
        line(&[(DIM, "Add --model PROVIDER/NAME to let a live model do it.")]);
        job = job.custom_model(Arc::new(recorded::Recorded::new(&url)));
    }
    line(&[(DIM, "Task: "), (PLAIN, TASK)]);
    super::run::run(job, options, flags, Default::default()).await
}
