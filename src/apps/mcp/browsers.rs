//! The named browsers of an MCP client.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::MutexGuard;
use tokio_util::sync::CancellationToken;

use super::slots::{Slot, Slots, cancelled};
use crate::apps::session::{
    Arguments, Closing, Group, NamedSession, Reply, SavedSession, ServerSettings, check_name,
    delete_runs,
};
use crate::browser::locate;
use crate::sys::env::Env;
use crate::sys::os::Scratch;
use crate::sys::{blocking, lock};
use crate::types::error::{Error, Result};
use crate::types::write::{Approver, WriteDecision};

/// Of one client, with a browser or without.
const MOST_SESSIONS: usize = 8;
const LONGEST_IDLE_CHECK_INTERVAL: Duration = Duration::from_secs(10);

/// The actions of the `browser_session` tool.
#[derive(Clone, Copy)]
pub(super) enum ManageCommand {
    Setup,
    Status,
    List,
    Close,
    CloseAll,
    KillAll,
    DeleteData,
}

impl FromStr for ManageCommand {
    type Err = Error;

    fn from_str(action: &str) -> Result<Self> {
        match action {
            "setup" => Ok(Self::Setup),
            "status" => Ok(Self::Status),
            "list" => Ok(Self::List),
            "close" => Ok(Self::Close),
            "close_all" => Ok(Self::CloseAll),
            "kill_all" => Ok(Self::KillAll),
            "delete_data" => Ok(Self::DeleteData),
            _ => Err(Error::Input(
                "the action must be setup, status, list, close, close_all, kill_all or delete_data"
                    .into(),
            )),
        }
    }
}

/// A session, which holds one of the server's slots for as long as it has a browser.
struct Slotted {
    session: NamedSession,
    slot: Option<Slot>,
}

impl Slotted {
    async fn close(&mut self, closing: Closing) {
        self.session.close_with(closing).await;
        self.slot = None;
    }
}

/// What is left of a session that was closed.
struct Closed {
    saved: SavedSession,
    notices: Vec<String>,
}

struct Entry {
    slotted: tokio::sync::Mutex<Slotted>,
    saved: SavedSession,
    last_used: Mutex<Instant>,
    /// Asks the client of the command that is running, or that ran last.
    approver: Arc<Mutex<Option<Approver>>>,
    /// Ends a command that waits for a slot.
    closed: CancellationToken,
    /// Ends a running command too.
    killed: CancellationToken,
    _folder: Scratch,
}

impl Entry {
    fn new(config: &ServerSettings, name: &str) -> Result<Self> {
        let folder = Scratch::new()?;
        let mut saved = SavedSession::read(folder.path(), name)?;
        saved.flags.clone_from(&config.flags);
        let approver = Arc::<Mutex<Option<Approver>>>::default();
        let current = approver.clone();
        let job = config
            .job
            .with_task("", "")
            .with_approver(Arc::new(move |write| match &*lock(&current) {
                Some(approver) => approver(write),
                None => Box::pin(async { WriteDecision::NoAnswer }),
            }));
        let job = Arc::new(job);
        let session = NamedSession::new(job, config.trust, saved.clone(), config.record);
        Ok(Self {
            slotted: Slotted {
                session,
                slot: None,
            }
            .into(),
            saved,
            last_used: Instant::now().into(),
            approver,
            closed: CancellationToken::new(),
            killed: CancellationToken::new(),
            _folder: folder,
        })
    }

    /// One whose first address could not be opened holds nothing, unless a command has it.
    fn is_worth_keeping(self: &Arc<Self>) -> bool {
        let in_use = Arc::strong_count(self) > 1;
        in_use
            || self
                .slotted
                .try_lock()
                .is_ok_and(|it| it.session.has_begun())
    }

    fn status(&self, name: &str) -> Value {
        let slotted = self.slotted.try_lock();
        let busy = slotted.is_err();
        let url = slotted.ok().and_then(|slotted| slotted.session.url());
        json!({ "name": name, "busy": busy, "running": busy || url.is_some(), "url": url })
    }

    /// Waits for the commands before this one, and then for a slot unless it has one.
    async fn wait_for_turn(&self, slots: &Slots) -> Result<MutexGuard<'_, Slotted>> {
        let mut slotted = self.slotted.lock().await;
        if slotted.slot.is_none() {
            let slot = tokio::select! {
                biased;
                slot = slots.take() => slot?,
                () = self.closed.cancelled() => return Err(cancelled()),
            };
            slotted.slot = Some(slot);
        }
        Ok(slotted)
    }

    /// A running command is finished first, unless it is to close at once.
    async fn close(self: Arc<Self>, closing: Closing) -> Closed {
        self.closed.cancel();
        if closing == Closing::AtOnce {
            self.killed.cancel();
        }
        let mut slotted = self.slotted.lock().await;
        slotted.close(closing).await;
        Closed {
            saved: self.saved.clone(),
            notices: slotted.session.take_notices(),
        }
    }
}

pub(super) struct Browsers {
    config: Arc<ServerSettings>,
    slots: Slots,
    entries: Mutex<BTreeMap<String, Arc<Entry>>>,
}

impl Browsers {
    /// A browser that is idle is closed, and starts again where it was at its next command.
    pub(super) fn new(
        config: Arc<ServerSettings>,
        slots: Slots,
        idle_limit: Duration,
    ) -> Arc<Self> {
        let browsers = Arc::new(Self {
            config,
            slots,
            entries: Mutex::default(),
        });
        tokio::spawn(close_idle(Arc::downgrade(&browsers), idle_limit));
        browsers
    }

    pub(super) async fn kill_when(self: Arc<Self>, gone: CancellationToken) {
        gone.cancelled().await;
        self.close(None, Closing::AtOnce).await;
    }

    /// Once `request` is cancelled, a command that has not begun never does, and code stops.
    pub(super) async fn run(
        &self,
        name: &str,
        group: Group,
        arguments: &Arguments,
        request: &CancellationToken,
        approver: Approver,
    ) -> Result<Reply> {
        let entry = self.get_or_create(name)?;
        let run = async {
            let mut slotted = tokio::select! {
                biased;
                () = request.cancelled() => return Err(cancelled()),
                slotted = entry.wait_for_turn(&self.slots) => slotted?,
            };
            *lock(&entry.approver) = Some(approver);
            let reply = slotted.session.run(group, arguments, request).await;
            if !slotted.session.is_running() {
                slotted.slot = None;
            }
            reply
        };
        let finished = entry.killed.run_until_cancelled(run).await;
        *lock(&entry.last_used) = Instant::now();
        finished.unwrap_or_else(|| Err(Error::Browser("the session was killed".into())))
    }

    pub(super) async fn manage(&self, name: &str, command: ManageCommand) -> Result<Reply> {
        let data = match command {
            ManageCommand::Setup => self.installed_browser().await?,
            ManageCommand::Status => match lock(&self.entries).get(name) {
                Some(entry) => entry.status(name),
                None => json!({ "name": name, "running": false }),
            },
            ManageCommand::List => lock(&self.entries)
                .iter()
                .map(|(name, entry)| entry.status(name))
                .collect(),
            ManageCommand::Close => describe_closed(&self.close(Some(name), Closing::Gently).await),
            ManageCommand::CloseAll => describe_closed(&self.close(None, Closing::Gently).await),
            ManageCommand::KillAll => describe_closed(&self.close(None, Closing::AtOnce).await),
            ManageCommand::DeleteData => self.delete_data(name).await?,
        };
        Ok(Reply::with_data(data))
    }

    async fn delete_data(&self, name: &str) -> Result<Value> {
        let closed = self.close(Some(name), Closing::Gently).await;
        let described = describe_closed(&closed);
        if self.config.record {
            blocking(move || closed.iter().try_for_each(|it| delete_runs(&it.saved))).await?;
        }
        Ok(described)
    }

    async fn installed_browser(&self) -> Result<Value> {
        let options = self.config.job.browser_options().clone();
        if options.is_remote() {
            return Ok("the browser is a remote one".into());
        }
        let installed = blocking(move || locate::browser(&options, &Env::load()?)).await?;
        Ok(json!({ "browser": installed.kind.to_string() }))
    }

    fn get_or_create(&self, name: &str) -> Result<Arc<Entry>> {
        check_name(name)?;
        let mut entries = lock(&self.entries);
        entries.retain(|_, entry| entry.is_worth_keeping());
        if let Some(entry) = entries.get(name) {
            return Ok(entry.clone());
        }
        if entries.len() >= MOST_SESSIONS {
            return Err(Error::Input(format!(
                "{MOST_SESSIONS} sessions are open: close one with browser_session"
            )));
        }
        let entry = Arc::new(Entry::new(&self.config, name)?);
        entries.insert(name.into(), entry.clone());
        Ok(entry)
    }

    fn all(&self) -> Vec<Arc<Entry>> {
        lock(&self.entries).values().cloned().collect()
    }

    /// Closes all of them, or `only` the one with that name.
    async fn close(&self, only: Option<&str>, closing: Closing) -> Vec<Closed> {
        let removed: Vec<_> = lock(&self.entries)
            .extract_if(.., |name, _| only.is_none_or(|only| only == name))
            .map(|(_, entry)| entry)
            .collect();
        join_all(removed.into_iter().map(|entry| entry.close(closing))).await
    }
}

/// Runs until the browsers are dropped.
async fn close_idle(browsers: Weak<Browsers>, idle_limit: Duration) {
    let interval = LONGEST_IDLE_CHECK_INTERVAL.min(idle_limit / 2);
    while let Some(entries) = browsers.upgrade().map(|browsers| browsers.all()) {
        for entry in entries {
            let is_idle = lock(&entry.last_used).elapsed() > idle_limit;
            if is_idle && let Ok(mut slotted) = entry.slotted.try_lock() {
                slotted.close(Closing::Gently).await;
            }
        }
        tokio::time::sleep(interval).await;
    }
}

fn describe_closed(closed: &[Closed]) -> Value {
    let mut names = Vec::new();
    let mut notices = Vec::new();
    for Closed {
        saved,
        notices: its,
    } in closed
    {
        names.push(&saved.name);
        notices.extend(its.iter().map(|text| format!("{}: {text}", saved.name)));
    }
    let mut described = json!({ "closed": names });
    if !notices.is_empty() {
        described["notices"] = notices.into();
    }
    described
}
