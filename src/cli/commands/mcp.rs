//! `browse-url mcp`

use std::sync::Arc;

use browse_url::Error;
use browse_url::internal::{self, ServerSettings, Trust, interruption};
use tokio::net::TcpListener;

use super::token::Token;
use crate::cli::args::command_line::McpArgs;
use crate::cli::args::flags::Flags;
use crate::cli::args::resolve::JobConfig;
use crate::cli::output::exit::Exit;
use crate::cli::output::print::{PLAIN, line};

pub async fn run(args: McpArgs, flags: Flags) -> Result<Exit, Error> {
    flags.refuse_single_run_flags(&["output", "json"])?;
    let config = JobConfig {
        options: args.options,
        flags,
    };
    let server = ServerSettings {
        job: Arc::new(config.template()?),
        trust: Trust {
            eval: args.allow_eval,
            cookie_values: args.allow_cookie_values,
            files: false,
        },
        flags: config.flags.to_store(),
        record: !config.options.no_record,
    };
    match args.http {
        Some(port) => serve_http(server, port).await?,
        None => internal::serve_stdio(server, interruption()).await?,
    }
    Ok(Exit::Done)
}

async fn serve_http(server: ServerSettings, port: u16) -> Result<(), Error> {
    let token = Token::load("BROWSE_URL_MCP_TOKEN")?;
    let unusable = |why| {
        Error::Input(format!(
            "port {port} cannot be used: {why}. Give another to --http"
        ))
    };
    let listener = TcpListener::bind(("127.0.0.1", port))
        .await
        .map_err(unusable)?;
    // Whoever reads the next line may send a signal at once.
    let stop = interruption();
    let address = listener.local_addr().map_err(unusable)?;
    let shown = &token.shown;
    let message = format!("serving http://{address}/mcp with the bearer token {shown}");
    line(&[(PLAIN, &message)]);
    internal::serve_http(server, listener, &token.value, stop).await
}
