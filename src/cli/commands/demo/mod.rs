//! `browse-url demo`: the real loop and browser on a bundled shop.

mod recorded;
mod shop;

use std::sync::Arc;

use browse_url::Error;
use browse_url::internal::{Extras, interruption};

use self::recorded::RecordedModel;
use self::shop::{PASSWORD, USER};
use super::run::run_job;
use crate::cli::args::flags::Flags;
use crate::cli::args::options::JobArgs;
use crate::cli::args::resolve::JobConfig;
use crate::cli::output::exit::Exit;
use crate::cli::output::print::{DIM, PLAIN, line, note, warning};

const TASK: &str = "Order two of the cheapest kettle that is in stock, for Ada Lovelace, \
    with express shipping. Report the order number and the total.";

pub async fn run(options: JobArgs, flags: Flags) -> Result<Exit, Error> {
    let shop_url = shop::serve(0).await?;
    let config = JobConfig { options, flags };
    let mut job = config.job(TASK, &shop_url)?;
    if config.options.model.model.is_none() {
        job = job.custom_model(recorded_model(&config.options, &shop_url)?);
    }
    line(&[(DIM, "Task: "), (PLAIN, TASK)]);
    run_job(job, &config, Extras::default()).await
}

/// Keeps the shop open for tasks of the user's own, as in the tutorials.
pub async fn serve(port: u16) -> Result<Exit, Error> {
    let stop = interruption();
    let url = shop::serve(port).await?;
    line(&[(PLAIN, &format!("The demo shop is at {url}"))]);
    note(&format!(
        "Its user is {USER}, with the password {PASSWORD}. Ctrl-C closes it."
    ));
    stop.await;
    Ok(Exit::Done)
}

fn recorded_model(options: &JobArgs, shop_url: &str) -> Result<Arc<RecordedModel>, Error> {
    if options.planner_model.is_some() || options.model.base_url.is_some() {
        return Err(Error::Input(
            "recorded replies cannot be mixed with a live model: add --model".into(),
        ));
    }
    warning(
        "The model's replies in this demo are recorded. \
         The browser, the marks, the effects and the stall are real.",
    );
    note("Add --model PROVIDER/NAME to let a live model do it.");
    Ok(Arc::new(RecordedModel::new(shop_url)))
}
