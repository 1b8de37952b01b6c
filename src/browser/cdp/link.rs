//! Reading the link to the browser until it is lost, and dialling once more if it can be.

use std::sync::Arc;

use futures_util::future::try_join_all;
use serde_json::json;
use tokio::sync::mpsc::UnboundedReceiver;

use super::attach::Dialer;
use super::{Shared, auto_attach, events};
use crate::browser::{BrowserError, Result};
use crate::sys::lock;

impl Shared {
    /// Events are handled in step with replies, so a reply never overtakes what was reported before it.
    pub(super) async fn read(
        self: Arc<Self>,
        mut incoming: UnboundedReceiver<String>,
        mut dialer: Option<Dialer>,
    ) {
        let remote = dialer.is_some();
        let why = loop {
            while let Some(message) = incoming.recv().await {
                match self.connection.receive(&message, |method| {
                    events::wanted(method, self.settings.options.session)
                }) {
                    Some(event) if event.method.starts_with("Fetch.") => {
                        drop(tokio::spawn(self.clone().paused(event)))
                    }
                    Some(event) => self.handle(&event),
                    None => {}
                }
            }
            let Some(dialer) = dialer.take().filter(|_| self.connection.is_open()) else {
                break if remote {
                    "the connection dropped a second time"
                } else {
                    "it closed or crashed"
                }
                .into();
            };
            self.linked.send_replace(false);
            lock(&self.registry).forget_sessions();
            self.connection.end(BrowserError::Stale);
            match dialer.dial().await {
                Ok(link) => {
                    incoming = link.incoming;
                    self.connection.resume(link.outgoing);
                    tokio::spawn(self.clone().rejoin());
                }
                Err(why) => {
                    break format!("the connection dropped, and dialling again failed: {why}");
                }
            }
        };
        self.give_up(why);
    }

    fn give_up(&self, why: String) {
        self.shared_state
            .write(|state| state.gone = state.gone.take().or(Some(why.clone())));
        self.connection.end(BrowserError::Gone(why));
        self.linked.send_replace(true);
    }

    async fn rejoin(self: Arc<Self>) {
        let followed = self.follow_targets().await;
        let attached: Vec<_> = lock(&self.registry)
            .targets
            .values()
            .map(|target| target.id.clone())
            .collect();
        if followed.is_err() || attached.is_empty() {
            return self.give_up(
                "the connection dropped, and our tab was gone when we dialled again".into(),
            );
        }
        self.shared_state.write(|state| {
            state.tabs.retain(|tab| attached.contains(&tab.id));
            state
                .tabs
                .iter_mut()
                .for_each(|tab| (tab.navigating, tab.loads) = Default::default());
            state
                .notes
                .push("the connection to the browser dropped and was made again".into());
        });
        self.linked.send_replace(true);
    }

    /// Has the browser report its tabs, present and future, and their downloads.
    pub(super) async fn follow_targets(&self) -> Result<()> {
        let mut downloads = json!({ "behavior": "default", "eventsEnabled": true });
        let context = lock(&self.registry).context.clone();
        // Where the user's own downloads go is not ours to change.
        if self.settings.local && (!self.settings.guest || context.is_some()) {
            downloads["behavior"] = "allowAndName".into();
            downloads["downloadPath"] = json!(self.settings.downloads);
        }
        if let Some(context) = context {
            downloads["browserContextId"] = context.into();
        }
        self.connection
            .tell("", "Browser.setDownloadBehavior", downloads);
        // On the browser itself it covers popups, frames and workers. In someone else's it would pause their tabs too.
        if let Some(interception) = self.interception().filter(|_| !self.settings.guest) {
            self.connection
                .send("", "Fetch.enable", interception)
                .await?;
        }
        let requests = [
            ("Target.setAutoAttach", auto_attach("page")),
            (
                "Target.setDiscoverTargets",
                json!({ "discover": true, "filter": [{ "type": "page" }] }),
            ),
        ];
        try_join_all(requests.map(|(method, params)| self.connection.send("", method, params)))
            .await
            .map(drop)
    }
}
