//! The task that reads from the browser until it is gone, and reconnects once if it can.
//!
//! Events are handled in step with replies, so a reply never overtakes what was reported before it.

use std::sync::Arc;

use tokio::sync::mpsc::UnboundedReceiver;

use super::Shared;
use super::transport::Dialer;
use crate::browser::{BrowserError, CLOSED_OR_CRASHED};
use crate::sys::lock;

const DROPPED_AGAIN: &str = "the connection dropped a second time";

impl Shared {
    pub(super) async fn read_until_gone(
        self: Arc<Self>,
        incoming: UnboundedReceiver<String>,
        dialer: Option<Dialer>,
    ) {
        self.read_all(incoming).await;
        let Some(dialer) = dialer else {
            return self.give_up(CLOSED_OR_CRASHED);
        };
        if !self.connection.is_open() {
            return self.give_up(DROPPED_AGAIN);
        }

        tracing::debug!(backend = "cdp", "reconnecting");
        self.reconnecting.send_replace(true);
        lock(&self.registry).forget_sessions();
        self.connection.close(BrowserError::Stale);
        match dialer.dial().await {
            Ok(transport) => {
                self.connection.reopen(transport.outgoing);
                // It needs the replies that this task reads.
                tokio::spawn(self.clone().reattach());
                self.read_all(transport.incoming).await;
                self.give_up(DROPPED_AGAIN);
            }
            Err(why) => self.give_up(&format!(
                "the connection dropped, and dialling again failed: {why}"
            )),
        }
    }

    async fn read_all(self: &Arc<Self>, mut incoming: UnboundedReceiver<String>) {
        let wanted = |method: &str| self.wants(method);
        while let Some(message) = incoming.recv().await {
            if let Some(event) = self.connection.receive(&message, wanted) {
                self.handle(event);
            }
        }
    }

    fn give_up(&self, why: &str) {
        self.state.mark_gone(why);
        self.connection.close(BrowserError::Gone(why.into()));
        self.reconnecting.send_replace(false);
    }

    async fn reattach(self: Arc<Self>) {
        let followed = self.follow_targets().await;
        let attached: Vec<_> = lock(&self.registry)
            .targets
            .values()
            .map(|target| target.id.clone())
            .collect();
        if followed.is_err() || attached.is_empty() {
            self.give_up("the connection dropped, and our tab was gone when we dialled again");
            return;
        }
        self.state.write(|state| {
            state.tabs.retain(|tab| attached.contains(&tab.id));
            state.reconnected();
        });
        self.reconnecting.send_replace(false);
        tracing::debug!(backend = "cdp", "reconnected");
    }
}
