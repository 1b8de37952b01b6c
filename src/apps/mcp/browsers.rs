//! The named browsers of an MCP client.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::apps::session::{
    Arguments, Group, NamedSession, Offer, Reply, SavedSession, check_name, delete_runs,
};
use crate::browser::locate;
use crate::sys::env::Env;
use crate::sys::lock;
use crate::sys::os::Scratch;
use crate::types::error::{Error, Result};

const MOST_BROWSERS: usize = 8;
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

/// What becomes of a command that is running when its session is closed.
#[derive(Clone, Copy, PartialEq)]
enum Running {
    Finish,
    Cancel,
}

struct Entry {
    session: tokio::sync::Mutex<NamedSession>,
    saved: SavedSession,
    last_used: Mutex<Instant>,
    killed: CancellationToken,
    _folder: Scratch,
}

impl Entry {
    fn new(offer: &Offer, name: &str) -> Result<Self> {
        let folder = Scratch::new()?;
        let mut saved = SavedSession::read(folder.path(), name)?;
        saved.flags.clone_from(&offer.flags);
        let job = offer.job.clone();
        let session = NamedSession::new(job, offer.trust, saved.clone(), offer.record);
        Ok(Self {
            session: session.into(),
            saved,
            last_used: Instant::now().into(),
            killed: CancellationToken::new(),
            _folder: folder,
        })
    }

    /// One whose first address could not be opened holds nothing, unless a command has it.
    fn is_worth_keeping(self: &Arc<Self>) -> bool {
        let in_use = Arc::strong_count(self) > 1;
        in_use || self.session.try_lock().is_ok_and(|it| it.has_begun())
    }

    fn status(&self, name: &str) -> Value {
        let session = self.session.try_lock();
        let busy = session.is_err();
        let url = session.ok().and_then(|session| session.url());
        json!({ "name": name, "busy": busy, "running": busy || url.is_some(), "url": url })
    }

    async fn close(self: Arc<Self>, running: Running) -> SavedSession {
        if running == Running::Cancel {
            self.killed.cancel();
        }
        self.session.lock().await.close().await;
        self.saved.clone()
    }
}

pub(super) struct Browsers {
    offer: Arc<Offer>,
    entries: Mutex<BTreeMap<String, Arc<Entry>>>,
}

impl Browsers {
    /// A browser that is idle is closed, and starts again where it was at its next command.
    pub(super) fn new(offer: Arc<Offer>, idle_limit: Duration) -> Arc<Self> {
        let browsers = Arc::new(Self {
            offer,
            entries: Mutex::default(),
        });
        tokio::spawn(close_idle(Arc::downgrade(&browsers), idle_limit));
        browsers
    }

    pub(super) async fn kill_when(self: Arc<Self>, gone: CancellationToken) {
        gone.cancelled().await;
        self.close(None, Running::Cancel).await;
    }

    pub(super) async fn run(
        &self,
        name: &str,
        group: Group,
        arguments: &Arguments,
    ) -> Result<Reply> {
        let entry = self.get_or_create(name)?;
        let run = async { entry.session.lock().await.run(group, arguments).await };
        let finished = entry.killed.run_until_cancelled(run).await;
        *lock(&entry.last_used) = Instant::now();
        finished.unwrap_or_else(|| Err(Error::Browser("the session was killed".into())))
    }

    pub(super) async fn manage(&self, name: &str, command: ManageCommand) -> Result<Reply> {
        let data = match command {
            ManageCommand::Setup => self.installed_browser()?,
            ManageCommand::Status => match lock(&self.entries).get(name) {
                Some(entry) => entry.status(name),
                None => json!({ "name": name, "running": false }),
            },
            ManageCommand::List => lock(&self.entries)
                .iter()
                .map(|(name, entry)| entry.status(name))
                .collect(),
            ManageCommand::Close => describe_closed(&self.close(Some(name), Running::Finish).await),
            ManageCommand::CloseAll => describe_closed(&self.close(None, Running::Finish).await),
            ManageCommand::KillAll => describe_closed(&self.close(None, Running::Cancel).await),
            ManageCommand::DeleteData => {
                let closed = self.close(Some(name), Running::Finish).await;
                if self.offer.record {
                    closed.iter().try_for_each(delete_runs)?;
                }
                describe_closed(&closed)
            }
        };
        Ok(Reply::with_data(data))
    }

    fn installed_browser(&self) -> Result<Value> {
        let options = self.offer.job.browser_options();
        if options.is_remote() {
            return Ok("the browser is a remote one".into());
        }
        let installed = locate::browser(options, &Env::load()?)?;
        Ok(json!({ "browser": installed.kind.to_string() }))
    }

    fn get_or_create(&self, name: &str) -> Result<Arc<Entry>> {
        check_name(name)?;
        let mut entries = lock(&self.entries);
        entries.retain(|_, entry| entry.is_worth_keeping());
        if let Some(entry) = entries.get(name) {
            return Ok(entry.clone());
        }
        if entries.len() >= MOST_BROWSERS {
            return Err(Error::Input(format!(
                "{MOST_BROWSERS} sessions are open: close one with browser_session"
            )));
        }
        let entry = Arc::new(Entry::new(&self.offer, name)?);
        entries.insert(name.into(), entry.clone());
        Ok(entry)
    }

    fn all(&self) -> Vec<Arc<Entry>> {
        lock(&self.entries).values().cloned().collect()
    }

    /// Closes all of them, or `only` the one with that name. Returns what they had saved.
    async fn close(&self, only: Option<&str>, running: Running) -> Vec<SavedSession> {
        let removed: Vec<_> = lock(&self.entries)
            .extract_if(.., |name, _| only.is_none_or(|only| only == name))
            .map(|(_, entry)| entry)
            .collect();
        join_all(removed.into_iter().map(|entry| entry.close(running))).await
    }
}

/// Runs until the browsers are dropped.
async fn close_idle(browsers: Weak<Browsers>, idle_limit: Duration) {
    let interval = LONGEST_IDLE_CHECK_INTERVAL.min(idle_limit / 2);
    while let Some(entries) = browsers.upgrade().map(|browsers| browsers.all()) {
        for entry in entries {
            let is_idle = lock(&entry.last_used).elapsed() > idle_limit;
            if is_idle && let Ok(mut session) = entry.session.try_lock() {
                session.close().await;
            }
        }
        tokio::time::sleep(interval).await;
    }
}

fn describe_closed(closed: &[SavedSession]) -> Value {
    let names: Vec<_> = closed.iter().map(|saved| &saved.name).collect();
    json!({ "closed": names })
}
