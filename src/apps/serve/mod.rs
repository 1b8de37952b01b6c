//! The HTTP API of `browse-url serve`, and its one web page.
//!
//! `request` turns what a caller posts into a job, `ledger` keeps it across a restart, and `runner`
//! does it in its turn. `steering` and `results` answer callers, and `openapi` describes them.

mod failure;
mod ledger;
mod openapi;
mod request;
mod results;
mod routes;
mod runner;
mod steering;

use tokio::net::TcpListener;

pub use self::runner::{Capacity, Runner};
use crate::types::error::{Error, Result};

/// Serves until `stop` ends. The runs that have not ended by then go on at the next start.
pub async fn serve(
    runner: Runner,
    listener: TcpListener,
    token: &str,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let runner = runner.start().await?;
    let router = routes::router(runner.clone(), token);
    let served = tokio::select! {
        served = axum::serve(listener, router).into_future() => served,
        () = stop => Ok(()),
    };
    runner.shut_down().await;
    served.map_err(|why| Error::Input(format!("the server cannot listen: {why}")))
}
