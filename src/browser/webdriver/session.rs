//! A WebDriver session, with the processes or the lease behind it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::Method;
use reqwest::header::{AUTHORIZATION, HeaderMap};
use serde_json::{Map, Value, json};
use thirtyfour::bidi::BiDi;
use thirtyfour::common::command::FormatRequestData;
use thirtyfour::error::{WebDriverError, WebDriverErrorInner as Inner};
use thirtyfour::session::http::{Body, HttpClient};
use thirtyfour::{RequestData, SessionId, WebDriver};
use url::Url;

use crate::browser::lease::Lease;
use crate::browser::{BrowserError, Result, SharedBrowserState};
use crate::sys::lock;
use crate::sys::os::{Process, Scratch};
use crate::types::address;
use crate::types::text::{cut, one_line};

pub(super) const LONGEST_CALL: Duration = Duration::from_secs(120);
const CONNECT_LIMIT: Duration = Duration::from_secs(20);
/// How drivers say that a document, frame or tab went away under a command.
const STALE: &[&str] = &[
    "no such",
    "stale",
    "context",
    "unloaded",
    "navigated",
    "destroyed",
    "discarded",
    "not defined",
    "realm",
    "detached",
];
const GONE: &[&str] = &[
    "invalid session id",
    "session deleted",
    "not reachable",
    "disconnected",
    "websocket closed",
    "connection closed",
];

pub(super) struct Session {
    pub driver: WebDriver,
    pub shared_state: SharedBrowserState,
    pub scratch: Scratch,
    pub remote: bool,
    /// The driver, and the screen that it draws on.
    processes: Mutex<Vec<Process>>,
    lease: Option<Lease>,
    /// A dropped connection gets one second chance.
    redialled: Mutex<bool>,
}

#[derive(Debug)]
struct Command<'a>(Method, &'a str, &'a Value);

impl FormatRequestData for Command<'_> {
    fn format_request(&self, session: &SessionId) -> RequestData {
        let request = RequestData::new(
            self.0.clone(),
            format!("session/{session}/{}", self.1).trim_end_matches('/'),
        );
        if self.0 == Method::POST {
            request.add_body(self.2.clone())
        } else {
            request
        }
    }
}

/// Answers the request for a new session with the one that exists, and sends nothing.
#[derive(Clone)]
struct SameSession(Value);

#[async_trait::async_trait]
impl HttpClient for SameSession {
    async fn send(
        &self,
        _: http::Request<Body<'_>>,
    ) -> Result<http::Response<bytes::Bytes>, WebDriverError> {
        Ok(http::Response::new(self.0.to_string().into()))
    }

    async fn new(&self) -> Arc<dyn HttpClient> {
        Arc::new(self.clone())
    }
}

/// The error that a driver's code and message amount to.
pub(super) fn classify(text: &str) -> BrowserError {
    let lower = text.to_lowercase();
    let text = cut(&one_line(text), 300).into_owned();
    match () {
        () if GONE.iter().any(|sign| lower.contains(sign)) => {
            BrowserError::Gone("it closed or crashed".into())
        }
        () if STALE.iter().any(|sign| lower.contains(sign)) => BrowserError::Stale,
        () => BrowserError::Refused(text),
    }
}

/// The driver's own words, without the server's address and the stack trace.
pub(super) fn words(error: &WebDriverError) -> String {
    let text = error.to_string();
    let said = text
        .split_once("Additional info:")
        .map_or(text.as_str(), |(_, info)| info);
    let text = format!(
        "{} {}",
        text.lines().next().unwrap_or_default(),
        said.split("Stacktrace").next().unwrap_or_default()
    );
    match &**error {
        Inner::HttpError(_) | Inner::RequestFailed(_) => "the server cannot be reached".into(),
        _ => cut(&one_line(&text), 500).into(),
    }
}

impl Session {
    /// With no processes, the server is someone else's.
    pub(super) async fn open(
        mut server: Url,
        wanted: Map<String, Value>,
        processes: Vec<Process>,
        scratch: Scratch,
    ) -> Result<Self, String> {
        let headers: HeaderMap = address::basic_authorization(&server)
            .and_then(|login| Some((AUTHORIZATION, login.parse().ok()?)))
            .into_iter()
            .collect();
        let password = address::login(&server)
            .map(|(_, password)| password)
            .filter(|password| !password.is_empty());
        let _ = (server.set_username(""), server.set_password(None));
        server.set_path(&format!("{}/", server.path().trim_end_matches('/')));
        let client = crate::sys::http::client_for(&server)
            .timeout(LONGEST_CALL)
            .default_headers(headers.clone())
            .build()
            .map_err(|why| why.to_string())?;
        let driver = WebDriver::builder(server.as_str(), wanted)
            .client(client)
            .connect()
            .await;
        let driver = driver.map_err(|why| {
            password
                .iter()
                .fold(words(&why), |why, password| why.replace(password, "[key]"))
        })?;
        // We end the session ourselves. Left to its Drop, it would block the runtime that its own requests need.
        let _ = driver.clone().leak();
        let remote = processes.is_empty();
        let own = server
            .join(&format!("session/{}", driver.session_id()))
            .map_err(|why| why.to_string())?;
        let lease = remote.then(|| Lease::new(Method::DELETE, own, headers));
        Ok(Self {
            driver,
            shared_state: SharedBrowserState::default(),
            scratch,
            remote,
            processes: Mutex::new(processes),
            lease,
            redialled: Mutex::new(false),
        })
    }

    pub(super) fn has_bidi(&self) -> bool {
        self.driver
            .capabilities()
            .get("webSocketUrl")
            .is_some_and(Value::is_string)
    }

    /// Opens a BiDi socket. thirtyfour keeps one for each handle, so each gets a new handle on the same session.
    pub(super) async fn dial(&self) -> Result<BiDi> {
        let same = SameSession(
            json!({ "value": { "sessionId": self.driver.session_id().to_string(), "capabilities": self.driver.capabilities() } }),
        );
        let dial = async {
            let handle = WebDriver::builder("http://localhost", Map::new())
                .client(same)
                .connect()
                .await?;
            let _ = handle.clone().leak();
            handle.bidi().await
        };
        match tokio::time::timeout(CONNECT_LIMIT, dial).await {
            Ok(Ok(socket)) => Ok(socket),
            _ => Err(self.lose("its BiDi socket cannot be opened; if there is none, pass --capabilities '{\"webSocketUrl\": null}'")),
        }
    }

    /// True the first time only, and only for a server that is not ours.
    pub(super) fn may_redial(&self) -> bool {
        self.remote && !std::mem::replace(&mut lock(&self.redialled), true)
    }

    pub(super) fn lose(&self, why: &str) -> BrowserError {
        self.shared_state
            .write(|state| state.gone = state.gone.take().or(Some(why.into())));
        BrowserError::Gone(why.into())
    }

    /// Sends a classic command, and keeps the driver's error whole.
    pub(super) async fn request(
        &self,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<Value, WebDriverError> {
        self.driver
            .cmd(Command(method, path, body))
            .await?
            .value_json()
    }

    /// What a command's error means for the browser.
    pub(super) fn fault(&self, error: &WebDriverError) -> BrowserError {
        match (&**error, classify(&words(error))) {
            // The command is not sent again, since it may have been carried out.
            (Inner::HttpError(_) | Inner::RequestFailed(_), _) if self.may_redial() => {
                BrowserError::Stale
            }
            (Inner::HttpError(_) | Inner::RequestFailed(_), _) => {
                self.lose("its driver cannot be reached")
            }
            (Inner::ScriptTimeout(_) | Inner::WebDriverTimeout(_) | Inner::Timeout(_), _) => {
                BrowserError::Timeout
            }
            (_, BrowserError::Gone(why)) => self.lose(&why),
            (_, other) => other,
        }
    }

    pub(super) async fn close(&self, grace: Duration) {
        match &self.lease {
            Some(lease) if !lease.release().await => self
                .shared_state
                .note("the remote session could not be ended".into()),
            Some(_) => {}
            // Quitting, not killing, lets the page's last requests leave.
            None => drop(
                tokio::time::timeout(grace, self.request(Method::DELETE, "", &Value::Null)).await,
            ),
        }
        let processes = std::mem::take(&mut *lock(&self.processes));
        for mut process in processes {
            process.stop(Duration::ZERO).await;
        }
        self.scratch.remove();
    }
}
