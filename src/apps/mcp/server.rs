//! The tools, and the state behind them. Their schemas are in `prompts/mcp_tools.json`.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use super::browsers::Browsers;
use super::content::{run_result, tool_result};
use super::elicit::{Call, Parked};
use super::slots::{Slot, Slots, cancelled};
use crate::apps::session::{Arguments, Group, ServerSettings, idle_limit};
use crate::run::job::Job;
use crate::run::start::client_start;
use crate::storage::runs::Journal;
use crate::sys::lock;
use crate::types::error::{Error, Result};
use crate::types::event::Events;
use crate::types::outcome::Outcome;
use crate::types::write::Approver;

const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(30);

type RunIds = Mutex<HashSet<String>>;

enum Tool {
    Task,
    Command(Group),
    Manage,
}

impl Tool {
    fn named(name: &str) -> Result<Self, ErrorData> {
        Ok(match name {
            "browse_url" => Self::Task,
            "browser" => Self::Command(Group::Browser),
            "browser_capture" => Self::Command(Group::Capture),
            "browser_storage" => Self::Command(Group::Storage),
            "browser_session" => Self::Manage,
            _ => {
                return Err(ErrorData::invalid_params(
                    format!("there is no tool {name:?}"),
                    None,
                ));
            }
        })
    }
}

/// What all clients have in common.
pub(super) struct Shared {
    config: Arc<ServerSettings>,
    idle_limit: Duration,
    slots: Slots,
    /// The browsers of clients that keep no connection, and so cannot be told apart.
    browsers: Arc<Browsers>,
    /// The ids of their runs.
    runs: RunIds,
    parked: Parked,
    pub stop: CancellationToken,
    /// Work that has to end before the process does.
    tasks: TaskTracker,
}

/// The server as one client has it.
#[derive(Clone)]
pub(super) struct Server {
    shared: Arc<Shared>,
    /// Set once the client has shaken hands.
    own: Arc<OnceLock<OwnBrowsers>>,
    own_runs: Arc<RunIds>,
}

/// A client's own browsers, which are killed when this is dropped.
struct OwnBrowsers {
    browsers: Arc<Browsers>,
    _kill_on_drop: DropGuard,
}

impl Shared {
    pub(super) fn new(config: ServerSettings) -> Result<Arc<Self>> {
        config.check()?;
        let config = Arc::new(config);
        let idle_limit = idle_limit()?;
        let slots = Slots::new()?;
        let stop = CancellationToken::new();
        let tasks = TaskTracker::new();
        let browsers = Browsers::new(config.clone(), slots.clone(), idle_limit);
        tasks.spawn(browsers.clone().kill_when(stop.clone()));
        Ok(Arc::new(Self {
            config,
            idle_limit,
            slots,
            browsers,
            runs: RunIds::default(),
            parked: Parked::default(),
            stop,
            tasks,
        }))
    }

    pub(super) async fn shut_down(&self) {
        self.stop.cancel();
        self.tasks.close();
        let _ = tokio::time::timeout(SHUTDOWN_TIMEOUT, self.tasks.wait()).await;
    }

    fn browsers_for_client(&self) -> OwnBrowsers {
        let gone = self.stop.child_token();
        let browsers = Browsers::new(self.config.clone(), self.slots.clone(), self.idle_limit);
        self.tasks.spawn(browsers.clone().kill_when(gone.clone()));
        OwnBrowsers {
            browsers,
            _kill_on_drop: gone.drop_guard(),
        }
    }
}

impl Server {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        Self {
            shared,
            own: Arc::default(),
            own_runs: Arc::default(),
        }
    }

    fn browsers(&self) -> &Browsers {
        match self.own.get() {
            Some(own) => &own.browsers,
            None => &self.shared.browsers,
        }
    }

    /// The runs that this client may follow up.
    fn runs(&self) -> &RunIds {
        match self.own.get() {
            Some(_) => &self.own_runs,
            None => &self.shared.runs,
        }
    }

    fn job(&self, arguments: &Arguments) -> Result<Job> {
        let config = &self.shared.config;
        let start_url = &client_start(text(arguments, "start_url"))?;
        let max_steps = arguments.get("max_steps").and_then(Value::as_u64);
        let mut job = config.job_for(text(arguments, "task"), start_url, max_steps);
        if let Some(schema) = arguments.get("schema")
            && !schema.is_null()
        {
            job = job.schema(schema.clone());
        }
        match text(arguments, "follow_up") {
            "" => {}
            // Another run's login and data are not this client's.
            id if lock(self.runs()).contains(id) => job = job.follow_up(id),
            _ => return Err(Error::Input("follow_up needs the run_id of an earlier browse_url call of yours, on a server that records runs".into())),
        }
        Ok(job)
    }

    async fn wait_for_slot(&self, context: &RequestContext<RoleServer>) -> Result<Slot> {
        let slots = &self.shared.slots;
        if slots.are_all_taken() {
            notify_progress(context, 0.0, "waiting for a free browser".into()).await;
        }
        tokio::select! {
            biased;
            () = context.ct.cancelled() => Err(cancelled()),
            () = self.shared.stop.cancelled() => Err(cancelled()),
            slot = slots.take() => slot,
        }
    }

    async fn browse(
        &self,
        arguments: &Arguments,
        context: RequestContext<RoleServer>,
        approver: Approver,
    ) -> Result<Outcome> {
        let mut job = self.job(arguments)?.with_approver(approver);
        let slot = self.wait_for_slot(&context).await?;
        if self.shared.config.record {
            let flags = self.shared.config.flags.clone();
            let journal = Journal::start_async(true, flags).await?;
            lock(self.runs()).insert(journal.id.clone());
            job.extras.journal = Some(journal);
        }
        let events = job.events();
        let canceller = job.canceller();
        // As a task of its own, the run ends in order even if this request is dropped.
        let run = self.shared.tasks.spawn(async move {
            let _slot = slot;
            job.run().await
        });

        let stop = self.shared.stop.clone();
        let request = context.ct.child_token();
        let _cancel_on_drop = request.clone().drop_guard();
        tokio::spawn(async move {
            stop.run_until_cancelled(request.cancelled()).await;
            canceller.cancel();
        });

        report_progress(events, &context).await;
        run.await
            .map_err(|why| Error::Browser(format!("the run broke down: {why}")))?
    }

    /// `context.ct` cancels the call, which may outlast the request that began it.
    async fn call(
        self,
        tool: Tool,
        arguments: Arguments,
        context: RequestContext<RoleServer>,
        approver: Approver,
    ) -> CallToolResult {
        let session = match text(&arguments, "session") {
            "" => "default",
            name => name,
        };
        let browsers = self.browsers();
        tool_result(match tool {
            Tool::Task => return run_result(self.browse(&arguments, context, approver).await),
            Tool::Command(group) => {
                browsers
                    .run(session, group, &arguments, &context.ct, approver)
                    .await
            }
            Tool::Manage => match text(&arguments, "action").parse() {
                Ok(command) => browsers.manage(session, command).await,
                Err(error) => Err(error),
            },
        })
    }
}

/// Reads the events to their end, and passes them on if the client asked for progress.
async fn report_progress(mut events: Events, context: &RequestContext<RoleServer>) {
    let mut count = 0.0;
    while let Some(event) = events.recv().await {
        if let Some(line) = event.line() {
            count += 1.0;
            notify_progress(context, count, line).await;
        }
    }
}

async fn notify_progress(context: &RequestContext<RoleServer>, count: f64, line: String) {
    if let Some(token) = context.meta.get_progress_token() {
        let progress = ProgressNotificationParam::new(token, count).with_message(line);
        let _ = context.peer.notify_progress(progress).await;
    }
}

/// Empty if it is missing or no text.
fn text<'a>(arguments: &'a Arguments, field: &str) -> &'a str {
    let value = arguments.get(field);
    value.and_then(Value::as_str).unwrap_or_default()
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("browse-url", env!("CARGO_PKG_VERSION")))
    }

    async fn on_initialized(&self, _: NotificationContext<RoleServer>) {
        self.own.get_or_init(|| self.shared.browsers_for_client());
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        serde_json::from_str(include_str!("../../../prompts/mcp_tools.json"))
            .map(ListToolsResult::with_all_items)
            .map_err(|why| ErrorData::internal_error(why.to_string(), None))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = Tool::named(&request.name)?;
        let parked = &self.shared.parked;
        let call = parked.resume(&request)?.unwrap_or_else(|| {
            Call::begin(|approver, cancel| {
                let mut context = context.clone();
                context.ct = cancel;
                let arguments = request.arguments.unwrap_or_default();
                tokio::spawn(self.clone().call(tool, arguments, context, approver))
            })
        });
        parked.follow(call, &context).await
    }
}
