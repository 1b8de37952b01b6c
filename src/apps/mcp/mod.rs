//! The MCP server's tools: the whole job, and a session's four groups of commands.

mod browsers;
mod serve;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
pub use serve::{serve_http, serve_stdio};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::browsers::Browsers;
use crate::apps::session::{Command, Group, Reply, Trust};
use crate::page::defuse;
use crate::run::job::Job;
use crate::storage::runs::Journal;
use crate::types::error::{Error, Result};
use crate::types::outcome::Status;

/// More would crowd out the rest of a client's context.
const LONGEST_DATA: usize = 100_000;

/// What the command line offers to every client, and holds it to.
pub struct Offer {
    pub job: Arc<Job>,
    pub trust: Trust,
    pub flags: Vec<String>,
    pub record: bool,
}

/// What all clients have in common.
struct Common {
    offer: Arc<Offer>,
    idle: Duration,
    /// The browsers of clients that keep no connection, and so cannot be told apart.
    browsers: Arc<Browsers>,
    stop: CancellationToken,
    /// Work that has to end before the process does.
    work: TaskTracker,
}

struct Server {
    common: Arc<Common>,
    /// A client that has shaken hands has browsers of its own, which go when `gone` is dropped with it.
    own: OnceLock<(Arc<Browsers>, tokio_util::sync::DropGuard)>,
}

impl Common {
    /// New browsers, which are closed when `gone` is cancelled.
    fn closing(
        work: &TaskTracker,
        browsers: Arc<Browsers>,
        gone: CancellationToken,
    ) -> Arc<Browsers> {
        let closed = browsers.clone();
        work.spawn(async move {
            gone.cancelled().await;
            closed.close(None, true).await;
        });
        browsers
    }
}

fn result_of(reply: Reply) -> CallToolResult {
    let data = Some(crate::storage::output::cell_text(&reply.data)).filter(|data| !data.is_empty());
    let parts = [
        Some(reply.effect).filter(|effect| !effect.is_empty()),
        reply
            .file
            .map(|file| format!("The file is {}", file.display())),
        data.map(|data| {
            if data.chars().count() > LONGEST_DATA {
                format!(
                    "{} (cut; ask for less)",
                    crate::types::text::cut(&data, LONGEST_DATA)
                )
            } else {
                data
            }
        })
        .map(|data| defuse(&data)),
        reply
            .listing
            .map(|listing| format!("<page>\n{listing}\n</page>")),
    ];
    let text = parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
    let mut content: Vec<_> = Some(text)
        .filter(|text| !text.is_empty() || reply.image.is_none())
        .map(ContentBlock::text)
        .into_iter()
        .collect();
    content.extend(
        reply
            .image
            .map(|png| ContentBlock::image(BASE64_STANDARD.encode(png), "image/png")),
    );
    if reply.ok {
        CallToolResult::success(content)
    } else {
        CallToolResult::error(content)
    }
}

impl Server {
    async fn browse(
        &self,
        arguments: &Command,
        context: RequestContext<RoleServer>,
    ) -> Result<Reply> {
        let offer = &self.common.offer;
        let text = |name| {
            arguments
                .get(name)
                .and_then(Value::as_str)
                .unwrap_or_default()
        };
        if crate::types::address::start(text("start_url"))?.scheme() == "file" {
            return Err(Error::Input(
                "file: addresses are closed: start on an http or https address".into(),
            ));
        }
        let mut job = offer
            .job
            .like(text("task"), text("start_url"))
            .within_steps(arguments.get("max_steps").and_then(Value::as_u64));
        if let Some(schema) = arguments.get("schema").filter(|schema| !schema.is_null()) {
            job = job.schema(schema.clone());
        }
        job.extras.journal = offer
            .record
            .then(|| Journal::start(true, offer.flags.clone()))
            .transpose()?;
        let mut events = job.events();
        let canceller = job.canceller();
        let stop = self.common.stop.clone();
        // As a task of its own, the run ends in order even if this request is dropped.
        let run = self.common.work.spawn(job.run());
        let request = context.ct.child_token();
        let _ends_with_this = request.clone().drop_guard();
        tokio::spawn(async move {
            stop.run_until_cancelled(request.cancelled()).await;
            canceller.cancel();
        });
        let mut count = 0.0;
        while let Some(event) = events.recv().await {
            if let Some((token, line)) = context.meta.get_progress_token().zip(event.line()) {
                count += 1.0;
                let _ = context
                    .peer
                    .notify_progress(
                        ProgressNotificationParam::new(token, count).with_message(line),
                    )
                    .await;
            }
        }
        let outcome = run
            .await
            .map_err(|why| Error::Browser(format!("the run broke down: {why}")))??;
        Ok(Reply {
            ok: outcome.status == Status::Done,
            effect: serde_json::to_string(&outcome).unwrap_or_default(),
            ..Reply::default()
        })
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("browse-url", env!("CARGO_PKG_VERSION")))
    }

    async fn on_initialized(&self, _: NotificationContext<RoleServer>) {
        let Common {
            offer,
            idle,
            stop,
            work,
            ..
        } = &*self.common;
        let gone = stop.child_token();
        self.own.get_or_init(|| {
            (
                Common::closing(work, Browsers::new(offer.clone(), *idle), gone.clone()),
                gone.drop_guard(),
            )
        });
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        serde_json::from_str(include_str!("tools.json"))
            .map(ListToolsResult::with_all_items)
            .map_err(|why| ErrorData::internal_error(why.to_string(), None))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default();
        let browsers = self.own.get().map_or(&self.common.browsers, |(own, _)| own);
        let text = |name| {
            arguments
                .get(name)
                .and_then(Value::as_str)
                .filter(|text| !text.is_empty())
        };
        let name = text("session").unwrap_or("default");
        let reply = match &*request.name {
            "browse_url" => self.browse(&arguments, context).await,
            "browser" => browsers.run(name, Group::Browser, &arguments).await,
            "browser_capture" => browsers.run(name, Group::Capture, &arguments).await,
            "browser_storage" => browsers.run(name, Group::Storage, &arguments).await,
            "browser_session" => {
                browsers
                    .manage(name, text("action").unwrap_or_default())
                    .await
            }
            other => {
                return Err(ErrorData::invalid_params(
                    format!("there is no tool {other:?}"),
                    None,
                ));
            }
        };
        let failure = |error: Error| match error {
            Error::Browser(why) => format!(
                "{why}. It is not known whether the action took effect; the next call starts a browser again"
            ),
            other => other.to_string(),
        };
        Ok(result_of(reply.unwrap_or_else(|error| Reply {
            effect: failure(error),
            ..Reply::default()
        }))
        .into())
    }
}
