//! A session's life: its browser starts on demand, and starts again where it was after it ended.
//!
//! A browser that has failed is ended at once, so the next command never meets it. No action is
//! repeated in the one that takes its place.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::command::{Arguments, BrowserCommand, Group, SessionCommand};
use super::live::{End, LiveSession};
use super::notices::NoticeFile;
use super::reply::{CommandError, CommandRefusal, Reply};
use super::saved::SavedSession;
use super::server_settings::Trust;
use crate::run::job::Job;
use crate::run::start;
use crate::storage::runs::Journal;
use crate::types::address;
use crate::types::error::{Error, Result};

pub struct NamedSession {
    job: Arc<Job>,
    trust: Trust,
    saved: SavedSession,
    /// Whether the store keeps what it does.
    record: bool,
    live: Option<LiveSession>,
    /// Notices from the end of a browser, for the next reply.
    untold: Vec<String>,
    notice_file: NoticeFile,
}

/// Whether closing a session waits for its running downloads.
#[derive(Clone, Copy, PartialEq)]
pub enum Closing {
    Gently,
    AtOnce,
}

/// What it took to have a browser for a command.
#[derive(Clone, Copy)]
enum Startup {
    AlreadyRunning,
    FirstStart,
    Restart,
}

impl NamedSession {
    /// The job gives its browser and its limits.
    pub fn new(job: Arc<Job>, trust: Trust, saved: SavedSession, record: bool) -> Self {
        let (notice_file, untold) = NoticeFile::open(saved.folder());
        Self {
            job,
            trust,
            saved,
            record,
            live: None,
            untold,
            notice_file,
        }
    }

    /// Whether it has ever had a page.
    pub fn has_begun(&self) -> bool {
        self.saved.start_url.is_some()
    }

    /// The address of its tab, if it has a browser.
    pub fn url(&self) -> Option<String> {
        self.live.as_ref().map(|live| live.page.url())
    }

    /// Whether it has a browser.
    pub fn is_running(&self) -> bool {
        self.live.is_some()
    }

    /// What it has saved stays, so that it can start again where it was.
    pub async fn close(&mut self) {
        self.close_with(Closing::Gently).await;
    }

    pub async fn close_with(&mut self, closing: Closing) {
        let end = match closing {
            Closing::Gently => End::Gentle,
            Closing::AtOnce => End::Abrupt,
        };
        self.end(end).await;
    }

    /// What the end of its browser has left to tell, for a session that gets no further command.
    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.untold)
    }

    async fn end(&mut self, end: End) {
        if let Some(live) = self.live.take() {
            self.untold.extend(Box::pin(live.close(end)).await);
            self.notice_file.write(self.untold.clone()).await;
        }
    }

    /// After an [`Error::Browser`] it has no browser, and the next command starts one.
    /// `cancellation` stops code between two of its actions.
    pub async fn run(
        &mut self,
        group: Group,
        arguments: &Arguments,
        cancellation: &CancellationToken,
    ) -> Result<Reply> {
        let result = self.run_command(group, arguments, cancellation).await;
        if let Err(Error::Browser(why)) = &result {
            self.end(End::Failed(Error::Browser(why.clone()))).await;
        }
        result
    }

    async fn run_command(
        &mut self,
        group: Group,
        arguments: &Arguments,
        cancellation: &CancellationToken,
    ) -> Result<Reply> {
        let command = SessionCommand::parse(group, arguments)?;
        // Boxed, since a launch nests deeper than the compiler follows when it lays a future out.
        let startup = Box::pin(self.ensure_browser(command.url_to_open())).await?;
        let Some(live) = &mut self.live else {
            return Ok(Reply::default());
        };

        live.cancellation = cancellation.clone();
        live.session.check_login().await;
        let needs_listing = matches!(command, SessionCommand::Browser(_));
        let result = match command {
            SessionCommand::Browser(command) => match (startup, command) {
                (Startup::FirstStart, _) => Ok(Reply::with_effect("opened")),
                (Startup::AlreadyRunning, command)
                | (Startup::Restart, command @ BrowserCommand::Open { .. }) => {
                    live.run_browser_command(command).await
                }
                (Startup::Restart, _) => Err(CommandRefusal::Restarted.into()),
            },
            SessionCommand::Capture(command) => live.run_capture_command(command).await,
            SessionCommand::Storage(command) => live.run_storage_command(command).await,
        };
        let mut reply = match result {
            Ok(reply) => reply,
            Err(CommandError::Refused(refusal)) => Reply::failure(refusal.to_string()),
            Err(CommandError::Fatal(error)) => return Err(error),
        };

        if needs_listing {
            live.refresh_snapshot().await?;
            live.add_listing(&mut reply);
        }
        self.saved
            .update(live.page.url_to_reopen(), live.page.last_number())
            .await?;
        live.add_notices(&mut reply, std::mem::take(&mut self.untold));
        reply.url = Some(live.page.url());
        self.notice_file.write(live.notices_if_killed()).await;
        Ok(reply)
    }

    async fn ensure_browser(&mut self, url: Option<&str>) -> Result<Startup> {
        if let Some(why) = self.live.as_ref().and_then(|live| live.session.gone()) {
            self.end(End::Failed(why.into())).await;
        }
        if self.live.is_some() {
            return Ok(Startup::AlreadyRunning);
        }
        let startup = if self.has_begun() {
            Startup::Restart
        } else {
            Startup::FirstStart
        };
        self.start(url).await?;
        Ok(startup)
    }

    /// Starts where the session was, or else at `url`.
    async fn start(&mut self, url: Option<&str>) -> Result<()> {
        let Some(start_url) = self.saved.start_url.as_deref().or(url) else {
            return Err(Error::Input(
                "this session has no page yet: open an address first".into(),
            ));
        };
        let start = match self.trust.files {
            true => start::typed(start_url)?,
            false => address::start(start_url)?,
        };
        if !self.trust.files && start.scheme() == "file" {
            return Err(Error::Input(
                "file: addresses are closed: open an http or https address".into(),
            ));
        }

        let mut job = self.job.with_task("", start.as_str());
        if self.record {
            let flags = self.saved.flags.clone();
            let journal = Journal::start_async(true, flags).await?;
            job.extras.journal = Some(journal.under(self.saved.key()));
        }
        let events = job.events();
        let last_url = self.has_begun().then_some(self.saved.url.as_str());
        let (session, mut page) = job.open_session(self.saved.login_file(), last_url).await?;
        page.observer().keep_numbers(self.saved.last_number);

        let without_login = address::without_login(start.as_str());
        let storable = page.redact(&without_login);
        self.saved.start_url.get_or_insert(storable);
        self.live = Some(LiveSession::new(session, page, self.trust, events));
        Ok(())
    }
}
