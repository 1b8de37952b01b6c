//! One local Chromium for many runs at once. Each has a session of its own on the one pipe, and a context of its own.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::connection::{Connection, Link};
use super::{Cdp, Holding, Settings, launch};
use crate::browser::{BrowserError, Launch};
use crate::sys::lock;
use crate::sys::os::{Process, Scratch};
use crate::types::error::{Error, Result};

/// A browser is replaced after this many runs, so that whatever it leaks does not add up.
const MOST_GUESTS: usize = 100;
const JOIN_LIMIT: Duration = Duration::from_secs(30);

/// It starts a browser when the first run needs one, and another if that has gone.
#[derive(Default)]
pub(crate) struct Host(tokio::sync::Mutex<Option<(Arc<Running>, usize)>>);

/// The browser ends with the last run that holds this.
pub(super) struct Running {
    switchboard: Arc<Switchboard>,
    outgoing: UnboundedSender<String>,
    _process: Process,
    _scratch: Scratch,
}

struct Switchboard {
    own: Connection,
    /// The run that each session belongs to.
    routes: Mutex<HashMap<String, UnboundedSender<String>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    session_id: Option<String>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

impl Switchboard {
    async fn route(self: Arc<Self>, mut incoming: UnboundedReceiver<String>) {
        while let Some(message) = incoming.recv().await {
            let Ok(Envelope {
                session_id,
                method,
                params,
            }) = serde_json::from_str(&message)
            else {
                continue;
            };
            let mut routes = lock(&self.routes);
            let Some(session) = session_id else {
                // The refusal of a command for a session that has gone names no session. Only its sender knows its id.
                self.own.receive(&message, |_| false);
                routes
                    .values()
                    .filter(|_| method.is_none())
                    .for_each(|route| drop(route.send(message.clone())));
                continue;
            };
            let Some(route) = routes.get(&session).cloned() else {
                continue;
            };
            let child = || {
                serde_json::from_str::<Envelope>(params?.get())
                    .ok()?
                    .session_id
            };
            match method.as_deref() {
                Some("Target.attachedToTarget") => {
                    routes.extend(child().map(|child| (child, route.clone())))
                }
                Some("Target.detachedFromTarget") => {
                    drop(child().and_then(|child| routes.remove(&child)))
                }
                _ => {}
            }
            let _ = route.send(message);
        }
        self.own
            .end(BrowserError::Gone("it closed or crashed".into()));
        lock(&self.routes).clear();
    }
}

/// A run's place in the browser, which it gives up when this is dropped.
pub(super) struct Seat(Arc<Running>, String);

impl Drop for Seat {
    fn drop(&mut self) {
        let Switchboard { own, routes } = &*self.0.switchboard;
        own.tell(
            "",
            "Target.detachFromTarget",
            json!({ "sessionId": self.1 }),
        );
        let mut routes = lock(routes);
        routes
            .remove(&self.1)
            .into_iter()
            .for_each(|ours| routes.retain(|_, route| !route.same_channel(&ours)));
    }
}

impl Host {
    pub(in crate::browser) async fn admit(
        &self,
        program: &Path,
        launch: &Launch<'_>,
    ) -> Result<Cdp> {
        let mut current = self.0.lock().await;
        let (running, guests) = match current
            .take()
            .filter(|(running, guests)| running.switchboard.own.is_open() && *guests < MOST_GUESTS)
        {
            Some(usable) => usable,
            None => {
                let (_process, _scratch, Link { outgoing, incoming }) =
                    launch::start(program, launch)?;
                let switchboard = Arc::new(Switchboard {
                    own: Connection::new(outgoing.clone(), String::new()),
                    routes: Mutex::default(),
                });
                tokio::spawn(switchboard.clone().route(incoming));
                (
                    Arc::new(Running {
                        switchboard,
                        outgoing,
                        _process,
                        _scratch,
                    }),
                    0,
                )
            }
        };
        let attached = tokio::time::timeout(
            JOIN_LIMIT,
            running
                .switchboard
                .own
                .send("", "Target.attachToBrowserTarget", json!({})),
        )
        .await;
        let session = attached
            .ok()
            .and_then(|reply| reply.ok()?["sessionId"].as_str().map(String::from));
        let session = session.ok_or_else(|| {
            Error::Browser(format!(
                "{} does not answer: {}",
                program.display(),
                running._process.log_tail()
            ))
        })?;
        *current = Some((running.clone(), guests + 1));
        drop(current);

        let (route, incoming) = unbounded_channel();
        let scratch = Scratch::new()?;
        lock(&running.switchboard.routes).insert(session.clone(), route);
        let settings = Settings {
            guest: true,
            root: session.clone(),
            ..Settings::new(launch, scratch.path())
        };
        let browser = Cdp::new(
            Link {
                outgoing: running.outgoing.clone(),
                incoming,
            },
            settings,
            None,
        );
        *lock(&browser.holding) = Some(Holding {
            process: None,
            lease: None,
            scratch,
            _seat: Some(Seat(running, session)),
        });
        browser
            .enter_as_guest(launch::proxy(launch))
            .await
            .map_err(|why| Error::Browser(format!("the shared browser cannot be used: {why}")))
    }
}
