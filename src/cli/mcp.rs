//! `browse-url mcp`

use std::sync::Arc;

use browse_url::Error;
use browse_url::internal::{self, Offer, Trust};
use clap::Args;

use super::args::JobArgs;
use super::flags::Flags;
use super::print::{PLAIN, line};
use super::{DONE, interruption};

const TOKEN_VARIABLE: &str = "BROWSE_URL_MCP_TOKEN";
const SHORTEST_TOKEN: usize = 16;

#[derive(Args)]
pub struct McpArgs {
    /// Serve streamable HTTP on this loopback port in place of stdio; 0 takes a free one
    #[arg(long, value_name = "PORT")]
    http: Option<u16>,
    /// Let clients run JavaScript in pages, which no limit then holds
    #[arg(long)]
    allow_eval: bool,
    /// Let clients read the values of cookies, and save them to a file
    #[arg(long)]
    allow_cookie_values: bool,
    #[command(flatten)]
    options: JobArgs,
}

pub async fn run(args: &McpArgs, flags: &Flags) -> Result<u8, Error> {
    flags.refuse_those_of_one_run(&["output", "json"])?;
    let trust = Trust {
        eval: args.allow_eval,
        cookie_values: args.allow_cookie_values,
        files: false,
    };
    let offer = Offer {
        job: Arc::new(args.options.job("", "")?),
        trust,
        flags: flags.to_keep(),
        record: !args.options.no_record,
    };
    let Some(port) = args.http else {
        return internal::serve_stdio(offer, interruption())
            .await
            .map(|()| DONE);
    };

    let given = internal::setting(TOKEN_VARIABLE)?;
    if given
        .as_ref()
        .is_some_and(|token| token.len() < SHORTEST_TOKEN)
    {
        return Err(Error::Input(format!(
            "{TOKEN_VARIABLE} must have at least {SHORTEST_TOKEN} characters"
        )));
    }
    let cannot = |why| {
        Error::Input(format!(
            "port {port} cannot be used: {why}. Give another to --http"
        ))
    };
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port))
        .await
        .map_err(cannot)?;
    let stop = interruption();
    let token = given
        .clone()
        .unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string());
    let shown = if given.is_some() {
        format!("in {TOKEN_VARIABLE}")
    } else {
        token.clone()
    };
    line(&[(
        PLAIN,
        &format!(
            "serving http://{}/mcp with the bearer token {shown}",
            listener.local_addr().map_err(cannot)?
        ),
    )]);
    internal::serve_http(offer, listener, &token, stop)
        .await
        .map(|()| DONE)
}
