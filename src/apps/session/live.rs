//! A session's running browser, and the commands that act on its page.
//!
//! A client can name only the marks of the last listing that it got.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::task::unconstrained;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::command::{BrowserCommand, PageAction, Targets};
use super::reply::{CommandRefusal, CommandResult, Reply};
use super::server_settings::Trust;
use crate::agent::Ending;
use crate::browser::DownloadState;
use crate::page::actions::script;
use crate::page::effect::Report;
use crate::page::locate::{self, TargetQuery};
use crate::page::{Page, PageSnapshot};
use crate::runtime::browser_session::BrowserSession;
use crate::runtime::code::{CodeHost, Ledger, Parts, Withheld, run_code};
use crate::runtime::perform::{ActionRequest, Actor, NoDelegate, Performed, Picture};
use crate::types::action::Action;
use crate::types::data::{self, Table, emitted};
use crate::types::error::{Error, Result};
use crate::types::event::{Event, Events};
use crate::types::notice::Notice;
use crate::types::outcome::Outcome;
use crate::types::text::texts_in;

/// How long a selector may take to match.
const SELECTOR_TIMEOUT: Duration = Duration::from_secs(3);
/// How long a running download may hold up the end of a session.
const DOWNLOADS_TIMEOUT: Duration = Duration::from_secs(20);

/// How a session's browser is ended.
pub(super) enum End {
    /// Running downloads get a while to finish.
    Gentle,
    Abrupt,
    /// It has died, or does not answer.
    Failed(Error),
}

pub(super) struct LiveSession {
    pub session: BrowserSession,
    pub page: Page,
    pub trust: Trust,
    /// The last listing that the client got.
    pub shown: Arc<PageSnapshot>,
    /// The client asked for a marked screenshot after its last action, so the next action takes
    /// one with its snapshot.
    pub wants_screenshots: bool,
    /// Of the command that is running. Code does no further action once it is cancelled.
    pub cancellation: CancellationToken,
    steps: u32,
    /// The rows that were copied, for code.
    tables: Vec<Table>,
    /// What its `session` reports, such as a login that could not be saved.
    events: Events,
}

impl LiveSession {
    pub(super) fn new(session: BrowserSession, page: Page, trust: Trust, events: Events) -> Self {
        Self {
            session,
            page,
            trust,
            shown: Arc::default(),
            wants_screenshots: false,
            cancellation: CancellationToken::new(),
            steps: 0,
            tables: Vec::new(),
            events,
        }
    }

    /// Ends the browser and its run. Returns the notices for the client, which the journal has too.
    pub(super) async fn close(mut self, end: End) -> Vec<String> {
        if matches!(end, End::Gentle) {
            let _ = timeout(DOWNLOADS_TIMEOUT, self.page.finish_downloads()).await;
        }
        self.page.collect_downloads();
        for notice in self.page.take_notices() {
            self.session.reporter.notice(notice);
        }

        let journal = self.session.journal.clone();
        let failure = match end {
            End::Failed(error) => {
                self.session.close_failed().await;
                Some(error)
            }
            End::Gentle | End::Abrupt => self.session.close().await.failure.map(Error::from),
        };
        let mut notices = take_reported(&mut self.events);
        if let Some(journal) = journal {
            let ending = failure.map_or_else(|| Ok(Ending::done()), Err);
            let mut outcome = Outcome::at_the_end(ending, &self.page, &[], None);
            outcome.run_id = journal.id.clone();
            outcome.steps = self.steps;
            if let Err(why) = journal.finish(&outcome).await {
                notices.push(format!("the end of the session was not recorded: {why}"));
            }
        }
        notices.iter().map(|text| self.page.redact(text)).collect()
    }

    /// What would have to be told if the process were killed before the next command.
    pub(super) fn notices_if_killed(&self) -> Vec<String> {
        let shared = self.session.browser.shared_state();
        let mut downloads = shared.read(|state| state.downloads.clone());
        downloads.retain(|download| download.state == DownloadState::Running);
        let lost = downloads.iter().map(|download| Notice::DownloadFailed {
            name: self.page.redact(&download.name),
            why: "the session was killed".into(),
        });
        lost.map(|notice| notice.to_string()).collect()
    }

    pub(super) async fn refresh_snapshot(&mut self) -> Result<()> {
        self.shown = self.page.snapshot(false).await?;
        // The detector needs a screenshot, which a page that draws nothing without elements is
        // spared.
        if self.page.observer().wants_picture() {
            self.refresh_snapshot_with_screenshot().await?;
        }
        Ok(())
    }

    pub(super) async fn refresh_snapshot_with_screenshot(&mut self) -> Result<()> {
        self.shown = self.page.snapshot(true).await?;
        Ok(())
    }

    pub(super) fn add_listing(&self, reply: &mut Reply) {
        reply.listing = Some(self.shown.listing());
        reply.marks = serde_json::to_value(&self.shown.marks).unwrap_or_default();
    }

    /// Adds the `earlier` notices and the new ones to the effect, and takes the secrets out of all.
    pub(super) fn add_notices(&mut self, reply: &mut Reply, earlier: Vec<String>) {
        let mut parts = vec![std::mem::take(&mut reply.effect)];
        parts.extend(earlier);
        parts.extend(take_reported(&mut self.events));
        parts.extend(self.page.take_notices());
        parts.retain(|part| !part.is_empty());
        reply.effect = self.page.redact(&parts.join("; "));
    }

    /// The snapshot in which the targets are marks.
    pub(super) async fn locate(&mut self, targets: &Targets) -> CommandResult<Arc<PageSnapshot>> {
        let Targets { marks, selectors } = targets;
        if !marks.is_empty() && !selectors.is_empty() {
            return Err(CommandRefusal::MarksAndSelectors.into());
        }
        if let Some(&unknown) = marks.iter().find(|&&mark| self.shown.mark(mark).is_none()) {
            return Err(CommandRefusal::UnknownMark(unknown).into());
        }
        if selectors.is_empty() {
            return Ok(self.shown.clone());
        }
        let queries: Vec<_> = selectors
            .iter()
            .map(|selector| TargetQuery::Selector(selector))
            .collect();
        let found = locate::resolve(&mut self.page, &queries, SELECTOR_TIMEOUT).await?;
        Ok(Arc::new(found?))
    }

    pub(super) async fn run_browser_command(&mut self, command: BrowserCommand) -> CommandResult {
        match command {
            BrowserCommand::Open { navigate, .. } => self.perform(navigate).await,
            BrowserCommand::Act(action) => self.perform(action).await,
            BrowserCommand::Eval { script } => self.eval(&script).await,
            BrowserCommand::Resize { width, height } => self.resize(width, height).await,
            BrowserCommand::Invalid(refusal) => Err(refusal.into()),
        }
    }

    async fn eval(&mut self, source: &str) -> CommandResult {
        if !self.trust.eval {
            return Err(CommandRefusal::EvalOff.into());
        }
        let value = script::evaluate(&mut self.page, source).await?;
        // A script may have changed the login before it threw.
        self.session.save_login(&self.page).await;
        let value = value?;
        self.session
            .policy
            .privacy
            .read(&self.page.url(), || texts_in([&value]));
        Ok(Reply::with_data(value))
    }

    async fn resize(&mut self, width: u32, height: u32) -> CommandResult {
        let resized = script::resize(&mut self.page, (width, height)).await?;
        resized?;
        Ok(Reply::with_effect(format!("the view is {width}x{height}")))
    }

    pub(super) async fn perform(&mut self, command: PageAction) -> CommandResult {
        // The page may have moved on by itself since the last command.
        self.page.snapshot(false).await?;
        let shown = self.locate(&command.targets).await?;
        let action = command.action?;

        self.steps += 1;
        let wants_screenshot = std::mem::take(&mut self.wants_screenshots);
        let picture = if action.marks().any(|mark| shown.is_drawn(mark)) {
            Picture::Kept
        } else if wants_screenshot {
            Picture::Taken
        } else {
            Picture::None
        };
        let request = ActionRequest {
            action: &action,
            shown: &shown,
            step: self.steps,
            actor: Actor::Agent,
            picture,
        };
        if let Action::RunCode { code } = &action {
            return self.run_code(request, code).await;
        }
        let done = self
            .session
            .perform(&mut self.page, request, &mut NoDelegate)
            .await?;
        let mut result = done.result;
        let data = match result.take_report() {
            Some(Report::Read(reading)) => reading.text().into(),
            Some(Report::Structures(structures)) => structures.into(),
            Some(Report::Extracted(table)) => {
                let rows = table.rows.clone();
                data::add_table(&mut self.tables, *table);
                rows.into()
            }
            _ => Value::Null,
        };
        Ok(Reply {
            ok: result.is_ok(),
            effect: result.text,
            data,
            ..Reply::default()
        })
    }

    /// A session has no data of its own, so the reply has the rows.
    async fn run_code(&mut self, request: ActionRequest<'_>, code: &str) -> CommandResult {
        let result = run_code(self, request, code, Ledger::default())
            .await?
            .result;
        emitted::clear(&mut self.tables);
        let report = result.code_report();
        let report =
            report.filter(|report| !report.returned.is_null() || !report.emitted.is_empty());
        let data =
            report.map(|report| json!({ "returned": report.returned, "rows": report.emitted }));
        Ok(Reply {
            ok: result.is_ok(),
            data: data.unwrap_or_default(),
            effect: result.text,
            ..Reply::default()
        })
    }
}

#[async_trait]
impl CodeHost for LiveSession {
    fn parts(&mut self) -> Parts<'_> {
        Parts {
            session: &mut self.session,
            page: &mut self.page,
            tables: &mut self.tables,
            schema: None,
        }
    }

    async fn perform(&mut self, request: ActionRequest<'_>) -> Result<Result<Performed, Withheld>> {
        if self.cancellation.is_cancelled() {
            return Ok(Err(Withheld::Cancelled));
        }
        self.parts().perform(request).await
    }
}

/// The notices among the events so far.
fn take_reported(events: &mut Events) -> Vec<String> {
    let mut notices = Vec::new();
    // Unconstrained, since a task that has used up its turn would find the queue empty.
    while let Some(Some(event)) = unconstrained(events.recv()).now_or_never() {
        if let Event::Notice { text } = event {
            notices.push(text);
        }
    }
    notices
}
