//! `browse-url serve`

use browse_url::Error;
use browse_url::internal::{self, Capacity, Runner, interruption};
use tokio::net::TcpListener;

use super::token::Token;
use crate::cli::args::command_line::ServeArgs;
use crate::cli::args::flags::Flags;
use crate::cli::args::resolve::JobConfig;
use crate::cli::output::exit::Exit;
use crate::cli::output::print::{PLAIN, line, warning};

pub async fn run(args: ServeArgs, flags: Flags) -> Result<Exit, Error> {
    flags.refuse_single_run_flags(&["output", "json", "no-record"])?;
    let token = Token::load("BROWSE_URL_TOKEN")?;
    let config = JobConfig {
        options: args.options,
        flags,
    };
    let capacity = Capacity {
        jobs: args.jobs.into(),
        queue: args.queue.into(),
    };
    let runner = Runner::new(config.template()?, config.flags.to_store(), capacity)?;

    let unusable = |why| {
        Error::Input(format!(
            "--listen {} cannot be used: {why}. Give another ADDRESS:PORT",
            args.listen
        ))
    };
    let listener = TcpListener::bind(&args.listen).await.map_err(unusable)?;
    let address = listener.local_addr().map_err(unusable)?;
    // Whoever reads the next line may send a signal at once.
    let stop = interruption();
    line(&[(
        PLAIN,
        &format!(
            "serving http://{address}/ with the bearer token {}",
            token.shown
        ),
    )]);
    if !address.ip().is_loopback() {
        warning(
            "this is plain HTTP: put a proxy with TLS before it, or the token travels in the clear",
        );
    }
    internal::serve(runner, listener, &token.value, stop).await?;
    Ok(Exit::Done)
}
