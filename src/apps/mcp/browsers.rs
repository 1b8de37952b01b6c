//! The named browsers of an MCP client.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::Offer;
use crate::apps::session::{
    Command, Group, NamedSession, Reply, SavedSession, check_name, delete_runs,
};
use crate::sys::lock;
use crate::sys::os::Scratch;
use crate::types::error::{Error, Result};

const MOST_BROWSERS: usize = 8;

struct Named {
    session: tokio::sync::Mutex<NamedSession>,
    saved: SavedSession,
    used: Mutex<Instant>,
    killed: CancellationToken,
    _folder: Scratch,
}

pub(super) struct Browsers {
    offer: Arc<Offer>,
    named: Mutex<BTreeMap<String, Arc<Named>>>,
}

impl Browsers {
    /// A browser that is idle is closed, and starts again where it was at its next command.
    pub(super) fn new(offer: Arc<Offer>, idle: Duration) -> Arc<Self> {
        let browsers = Arc::new(Self {
            offer,
            named: Mutex::default(),
        });
        let watched = Arc::downgrade(&browsers);
        tokio::spawn(async move {
            while let Some(all) = watched
                .upgrade()
                .map(|browsers| lock(&browsers.named).values().cloned().collect::<Vec<_>>())
            {
                for named in all
                    .into_iter()
                    .filter(|named| lock(&named.used).elapsed() > idle)
                {
                    if let Ok(mut session) = named.session.try_lock() {
                        session.close().await;
                    }
                }
                tokio::time::sleep(idle.min(Duration::from_secs(20)) / 2).await;
            }
        });
        browsers
    }

    fn get(&self, name: &str) -> Result<Arc<Named>> {
        check_name(name)?;
        let mut all = lock(&self.named);
        // One whose first address could not be opened holds nothing.
        all.retain(|_, named| {
            Arc::strong_count(named) > 1
                || named
                    .session
                    .try_lock()
                    .is_ok_and(|session| session.has_begun())
        });
        if !all.contains_key(name) && all.len() >= MOST_BROWSERS {
            return Err(Error::Input(format!(
                "{MOST_BROWSERS} sessions are open: close one with browser_session"
            )));
        }
        if let Some(named) = all.get(name) {
            return Ok(named.clone());
        }
        let Offer {
            job,
            trust,
            flags,
            record,
        } = &*self.offer;
        let folder = Scratch::new()?;
        let mut saved = SavedSession::read(folder.path(), name)?;
        saved.flags.clone_from(flags);
        let session = NamedSession::new(job.clone(), *trust, saved.clone(), *record).into();
        let named = Arc::new(Named {
            session,
            saved,
            used: Instant::now().into(),
            killed: CancellationToken::new(),
            _folder: folder,
        });
        all.insert(name.into(), named.clone());
        Ok(named)
    }

    pub(super) async fn run(&self, name: &str, group: Group, command: &Command) -> Result<Reply> {
        let named = self.get(name)?;
        let run = async { named.session.lock().await.run(group, command).await };
        let reply = named
            .killed
            .run_until_cancelled(run)
            .await
            .unwrap_or(Err(Error::Browser("the session was killed".into())));
        *lock(&named.used) = Instant::now();
        reply
    }

    /// All of them, or the one with this name. Returns what they had kept.
    pub(super) async fn close(&self, only: Option<&str>, kill: bool) -> Vec<SavedSession> {
        let taken: Vec<_> = lock(&self.named)
            .extract_if(.., |name, _| only.is_none_or(|only| only == name))
            .map(|(_, named)| named)
            .collect();
        let close = |named: Arc<Named>| async move {
            kill.then(|| named.killed.cancel());
            named.session.lock().await.close().await;
            named.saved.clone()
        };
        join_all(taken.into_iter().map(close)).await
    }

    pub(super) async fn manage(&self, name: &str, action: &str) -> Result<Reply> {
        let describe = |(name, named): (&String, &Arc<Named>)| {
            let url = named.session.try_lock().map(|session| session.url());
            json!({ "name": name, "busy": url.is_err(), "running": url.as_ref().is_ok_and(Option::is_some) || url.is_err(), "url": url.ok() })
        };
        let data = match action {
            "setup" if self.offer.job.browser_options().is_remote() => {
                "the browser is a remote one".into()
            }
            "setup" => {
                json!({ "browser": crate::browser::locate::browser(self.offer.job.browser_options(), &crate::sys::env::Env::load()?)?.kind.to_string() })
            }
            "list" => lock(&self.named).iter().map(describe).collect(),
            "status" => lock(&self.named)
                .get_key_value(name)
                .map_or(json!({ "name": name, "running": false }), describe),
            "close" | "close_all" | "kill_all" | "delete_data" => {
                let closed = self
                    .close(
                        Some(name).filter(|_| !action.ends_with("_all")),
                        action == "kill_all",
                    )
                    .await;
                closed
                    .iter()
                    .filter(|_| action == "delete_data" && self.offer.record)
                    .try_for_each(|saved| delete_runs(saved).map(drop))?;
                json!({ "closed": closed.iter().map(|saved| &saved.name).collect::<Vec<_>>() })
            }
            _ => return Err(Error::Input(
                "the action must be setup, status, list, close, close_all, kill_all or delete_data"
                    .into(),
            )),
        };
        Ok(Reply {
            ok: true,
            data,
            ..Reply::default()
        })
    }
}
