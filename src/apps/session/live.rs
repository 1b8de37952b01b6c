//! A session's running browser, and the commands that act on its page.
//!
//! A client can name only the marks of the last listing that it got.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::command::{BrowserCommand, PageAction, Targets};
use super::offer::Trust;
use super::reply::{CommandRefusal, CommandResult, Reply};
use crate::agent::Ending;
use crate::page::actions::script;
use crate::page::effect::Report;
use crate::page::locate::{self, TargetQuery};
use crate::page::{Page, PageSnapshot};
use crate::runtime::browser_session::BrowserSession;
use crate::runtime::perform::{ActionRequest, NoDelegate, Picture};
use crate::types::error::Result;
use crate::types::outcome::Outcome;

/// How long a selector may take to match.
const SELECTOR_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct LiveSession {
    pub session: BrowserSession,
    pub page: Page,
    pub trust: Trust,
    /// The last listing that the client got.
    pub shown: Arc<PageSnapshot>,
    /// The client asked for a marked screenshot after its last action, so the next action takes
    /// one with its snapshot.
    pub wants_screenshots: bool,
    steps: u32,
}

impl LiveSession {
    pub(super) fn new(session: BrowserSession, page: Page, trust: Trust) -> Self {
        Self {
            session,
            page,
            trust,
            shown: Arc::default(),
            wants_screenshots: false,
            steps: 0,
        }
    }

    pub(super) fn is_gone(&self) -> bool {
        let shared = self.session.browser.shared_state();
        shared.read(|state| state.gone.is_some())
    }

    pub(super) async fn close(self) {
        let journal = self.session.journal.clone();
        let mut outcome = Outcome::at_the_end(Ok(Ending::done()), &self.page, &[], None);
        self.session.close().await;
        if let Some(journal) = journal {
            outcome.run_id = journal.id.clone();
            outcome.steps = self.steps;
            let _ = journal.finish(&outcome).await;
        }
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

    /// Adds the page's notices to the effect, and takes the secrets out of both.
    pub(super) fn add_notices(&mut self, reply: &mut Reply) {
        let mut parts = vec![std::mem::take(&mut reply.effect)];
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
        Ok(Reply::with_data(value?))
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
            by_person: false,
            picture,
        };
        let done = self
            .session
            .perform(&mut self.page, request, &mut NoDelegate)
            .await?;
        let mut result = done.result;
        let data = match result.take_report() {
            Some(Report::Read(reading)) => reading.text().into(),
            Some(Report::Structures(structures)) => structures.into(),
            Some(Report::Extracted(table)) => table.rows.into(),
            _ => Value::Null,
        };
        Ok(Reply {
            ok: result.is_ok(),
            effect: result.text,
            data,
            ..Reply::default()
        })
    }
}
