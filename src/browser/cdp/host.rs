//! One local Chromium for many runs at once.
//!
//! Each run has a session of its own on the one pipe, and a browser context of its own.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::connection::{BROWSER_SESSION, Connection};
use super::launch::{Chromium, Proxy};
use super::transport::Transport;
use super::{Cdp, Resources, Settings};
use crate::browser::launch::StartError;
use crate::browser::{BrowserError, CLOSED_OR_CRASHED, Launch};
use crate::sys::lock;
use crate::sys::os::{Process, Scratch};
use crate::types::error::{Error, Result};

/// A browser is replaced after this many runs, so that whatever it leaks does not add up.
const MAX_RUNS_PER_BROWSER: usize = 100;
const START_TIMEOUT: Duration = Duration::from_secs(30);
/// A browser that has been running, and does not answer in this time, is taken to be frozen.
const ATTACH_TIMEOUT: Duration = Duration::from_secs(10);

/// It starts a browser when the first run needs one, and another if that has gone or is frozen.
#[derive(Default)]
pub(crate) struct Host {
    current: tokio::sync::Mutex<Option<CurrentBrowser>>,
    /// Finding it takes a process, so it is found once for all runs.
    pub(in crate::browser) user_agent: tokio::sync::OnceCell<Option<String>>,
}

struct CurrentBrowser {
    browser: Arc<HostedBrowser>,
    /// How many runs have joined it so far.
    runs: usize,
}

impl CurrentBrowser {
    fn takes_more_runs(&self) -> bool {
        self.browser.router.connection.is_open() && self.runs < MAX_RUNS_PER_BROWSER
    }
}

impl Host {
    /// Gives a run a tab of its own in the shared browser.
    pub(in crate::browser) async fn join(
        &self,
        program: &Path,
        launch: &Launch<'_>,
    ) -> Result<Cdp, StartError> {
        let (hosted, session) = self.new_session(program, launch).await?;
        let scratch = Scratch::new()?;
        let (route, incoming) = unbounded_channel();
        lock(&hosted.router.routes).insert(session.clone(), route);
        let transport = Transport {
            outgoing: hosted.outgoing.clone(),
            incoming,
        };
        let settings = Settings {
            is_guest: true,
            root_session: session.clone(),
            ..Settings::new(launch, scratch.path())
        };
        let browser = Cdp::new(transport, settings, None);
        browser.hold(Resources {
            process: None,
            lease: None,
            scratch,
            _host_session: Some(HostSession {
                hosted: hosted.clone(),
                session,
            }),
        });
        match browser.enter_as_guest(Proxy::of(launch)).await {
            Ok(browser) => Ok(browser),
            Err(why) => {
                self.retire(&hosted).await;
                Err(Error::Browser(format!("the shared browser cannot be used: {why}")).into())
            }
        }
    }

    /// Keeps later runs out of a browser that answers, and yet opens no tab.
    async fn retire(&self, hosted: &Arc<HostedBrowser>) {
        let mut slot = self.current.lock().await;
        slot.take_if(|current| Arc::ptr_eq(&current.browser, hosted));
    }

    /// A browser that does not answer is replaced, and ends with the last run that is in it.
    async fn new_session(
        &self,
        program: &Path,
        launch: &Launch<'_>,
    ) -> Result<(Arc<HostedBrowser>, String), StartError> {
        let mut slot = self.current.lock().await;
        if let Some(mut current) = slot.take().filter(CurrentBrowser::takes_more_runs)
            && let Some(session) = current.browser.attach(ATTACH_TIMEOUT).await
        {
            current.runs += 1;
            return Ok((slot.insert(current).browser.clone(), session));
        }
        let hosted = Arc::new(HostedBrowser::start(program, launch)?);
        let Some(session) = hosted.attach(START_TIMEOUT).await else {
            let output = hosted.process.log_tail();
            let error = Error::Browser(format!("{} does not answer: {output}", program.display()));
            return Err(StartError::classify(&output, error));
        };
        *slot = Some(CurrentBrowser {
            browser: hosted.clone(),
            runs: 1,
        });
        Ok((hosted, session))
    }
}

/// The browser ends with the last run that holds this.
struct HostedBrowser {
    router: Arc<Router>,
    outgoing: UnboundedSender<String>,
    process: Process,
    _scratch: Scratch,
}

impl HostedBrowser {
    fn start(program: &Path, launch: &Launch) -> Result<Self> {
        let chromium = Chromium::spawn(program, launch)?;
        let Transport { outgoing, incoming } = chromium.transport;
        let router = Arc::new(Router {
            connection: Connection::new(outgoing.clone(), BROWSER_SESSION.into()),
            routes: Mutex::default(),
        });
        tokio::spawn(router.clone().run(incoming));
        Ok(Self {
            router,
            outgoing,
            process: chromium.process,
            _scratch: chromium.scratch,
        })
    }

    /// The id of a new session with the browser itself.
    async fn attach(&self, patience: Duration) -> Option<String> {
        let connection = &self.router.connection;
        let reply = connection.send(BROWSER_SESSION, "Target.attachToBrowserTarget", json!({}));
        let Ok(Ok(reply)) = tokio::time::timeout(patience, reply).await else {
            return None;
        };
        reply["sessionId"].as_str().map(String::from)
    }
}

/// A run's session with the shared browser, which ends when this is dropped.
pub(super) struct HostSession {
    hosted: Arc<HostedBrowser>,
    session: String,
}

impl Drop for HostSession {
    fn drop(&mut self) {
        let Router { connection, routes } = &*self.hosted.router;
        let params = json!({ "sessionId": self.session });
        connection.send_and_forget(BROWSER_SESSION, "Target.detachFromTarget", params);
        let mut routes = lock(routes);
        if let Some(our_route) = routes.remove(&self.session) {
            routes.retain(|_, route| !route.same_channel(&our_route));
        }
    }
}

/// Hands each message of the browser to the run that it is for.
struct Router {
    /// For the host's own commands.
    connection: Connection,
    /// The run that each session belongs to.
    routes: Mutex<HashMap<String, UnboundedSender<String>>>,
}

/// As much of a message as it takes to route it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    session_id: Option<String>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

impl Envelope<'_> {
    /// The session that was attached or detached.
    fn child_session(&self) -> Option<String> {
        let params: Envelope = serde_json::from_str(self.params?.get()).ok()?;
        params.session_id
    }
}

impl Router {
    async fn run(self: Arc<Self>, mut incoming: UnboundedReceiver<String>) {
        while let Some(message) = incoming.recv().await {
            self.route(message);
        }
        let gone = BrowserError::Gone(CLOSED_OR_CRASHED.into());
        self.connection.close(gone);
        lock(&self.routes).clear();
    }

    fn route(&self, message: String) {
        let Ok(envelope) = serde_json::from_str::<Envelope>(&message) else {
            return;
        };
        let mut routes = lock(&self.routes);
        let Some(session) = &envelope.session_id else {
            self.connection.receive(&message, |_| false);
            // The refusal of a command for a session that has gone names no session. Only its
            // sender knows its id, so every run gets it.
            let is_reply = envelope.method.is_none();
            if is_reply {
                for route in routes.values() {
                    let _ = route.send(message.clone());
                }
            }
            return;
        };
        let Some(route) = routes.get(session).cloned() else {
            return;
        };
        match envelope.method.as_deref() {
            Some("Target.attachedToTarget") if let Some(child) = envelope.child_session() => {
                routes.insert(child, route.clone());
            }
            Some("Target.detachedFromTarget") if let Some(child) = envelope.child_session() => {
                routes.remove(&child);
            }
            _ => {}
        }
        let _ = route.send(message);
    }
}
