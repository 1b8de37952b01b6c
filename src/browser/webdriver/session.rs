//! A WebDriver session, with the processes or the lease behind it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use reqwest::Method;
use reqwest::header::{AUTHORIZATION, HeaderMap};
use serde_json::{Map, Value, json};
use thirtyfour::bidi::BiDi;
use thirtyfour::common::command::FormatRequestData;
use thirtyfour::error::WebDriverError;
use thirtyfour::session::http::{Body, HttpClient};
use thirtyfour::{RequestData, SessionId, WebDriver};
use url::Url;

use super::errors::{classify, driver_message, is_timeout, is_unreachable};
use crate::browser::lease::Lease;
use crate::browser::{BrowserError, COMMAND_TIMEOUT, Result, SharedBrowserState};
use crate::sys::http::client_for;
use crate::sys::lock;
use crate::sys::os::{Process, Scratch};
use crate::types::address;
use crate::types::notice::Notice;

/// How long a browser that keeps no data of the user's gets to quit.
pub(super) const QUIT_GRACE: Duration = Duration::from_secs(2);
const NEW_SESSION_TIMEOUT: Duration = Duration::from_secs(120);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const NO_BIDI_SOCKET: &str = "its BiDi socket cannot be opened; \
    if there is none, pass --capabilities '{\"webSocketUrl\": null}'";

pub(super) struct Session {
    driver: WebDriver,
    pub state: SharedBrowserState,
    pub scratch: Scratch,
    pub is_remote: bool,
    /// The driver, and the display that it draws on.
    processes: Mutex<Vec<Process>>,
    lease: Option<Lease>,
    /// A remote server that cannot be reached gets one second chance.
    was_unreachable: AtomicBool,
}

impl Session {
    /// With no processes, the server is someone else's. The error is the driver's own message.
    pub(super) async fn open(
        mut server: Url,
        capabilities: Map<String, Value>,
        processes: Vec<Process>,
        scratch: Scratch,
    ) -> Result<Self, String> {
        let headers = login_headers(&server);
        let password = address::login(&server).map(|(_, password)| password);
        let _ = server.set_username("");
        let _ = server.set_password(None);
        server.set_path(&format!("{}/", server.path().trim_end_matches('/')));
        let client = client_for(&server)
            .timeout(COMMAND_TIMEOUT)
            .default_headers(headers.clone())
            .build()
            .map_err(|why| why.to_string())?;
        let new_session = WebDriver::builder(server.as_str(), capabilities)
            .client(client)
            .connect();
        let driver = tokio::time::timeout(NEW_SESSION_TIMEOUT, new_session)
            .await
            .map_err(|_| format!("no answer in {} s", NEW_SESSION_TIMEOUT.as_secs()))?
            .map_err(|error| redact(driver_message(&error), password.as_deref()))?;
        // We end the session ourselves. Left to its Drop, it would block the runtime that its own
        // requests need.
        let _ = driver.clone().leak();
        let is_remote = processes.is_empty();
        let session_url = server
            .join(&format!("session/{}", driver.session_id()))
            .map_err(|why| why.to_string())?;
        let lease = is_remote.then(|| Lease::new(Method::DELETE, session_url, headers));
        Ok(Self {
            driver,
            state: SharedBrowserState::default(),
            scratch,
            is_remote,
            processes: Mutex::new(processes),
            lease,
            was_unreachable: AtomicBool::new(false),
        })
    }

    pub(super) fn has_bidi(&self) -> bool {
        self.driver
            .capabilities()
            .get("webSocketUrl")
            .is_some_and(Value::is_string)
    }

    pub(super) async fn dial_bidi(&self) -> Result<BiDi> {
        match tokio::time::timeout(CONNECT_TIMEOUT, self.new_bidi_socket()).await {
            Ok(Ok(socket)) => Ok(socket),
            Ok(Err(_)) | Err(_) => Err(self.mark_gone(NO_BIDI_SOCKET)),
        }
    }

    /// thirtyfour keeps one socket for each handle, so each gets a new handle on the same session.
    async fn new_bidi_socket(&self) -> Result<BiDi, WebDriverError> {
        let existing = ExistingSession(json!({
            "value": {
                "sessionId": self.driver.session_id().to_string(),
                "capabilities": self.driver.capabilities(),
            },
        }));
        let handle = WebDriver::builder("http://localhost", Map::new())
            .client(existing)
            .connect()
            .await?;
        let _ = handle.clone().leak();
        handle.bidi().await
    }

    /// Records that the browser can no longer be used, and returns the error that says so.
    pub(super) fn mark_gone(&self, why: &str) -> BrowserError {
        self.state.mark_gone(why);
        BrowserError::Gone(why.into())
    }

    /// Sends a classic command, and keeps the driver's error whole.
    pub(super) async fn request(
        &self,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<Value, WebDriverError> {
        // The rest of a path may hold an id that came from the page.
        let command = path.split('/').next().unwrap_or_default();
        tracing::trace!(%method, command, "WebDriver command");
        let response = self.driver.cmd(Command { method, path, body }).await?;
        response.value_json()
    }

    /// What a classic command's error means for the browser.
    pub(super) fn handle_error(&self, error: &WebDriverError) -> BrowserError {
        if is_unreachable(error) {
            return self.handle_unreachable();
        }
        if is_timeout(error) {
            return BrowserError::Timeout;
        }
        match classify(&driver_message(error)) {
            BrowserError::Gone(why) => self.mark_gone(&why),
            other => other,
        }
    }

    fn handle_unreachable(&self) -> BrowserError {
        let is_first_time = !self.was_unreachable.swap(true, Ordering::Relaxed);
        if self.is_remote && is_first_time {
            tracing::debug!(backend = "webdriver", "reconnecting at the next command");
            // The command is not sent again, since it may have been carried out.
            return BrowserError::Stale;
        }
        self.mark_gone("its driver cannot be reached")
    }

    pub(super) async fn close(&self, grace: Duration) {
        if let Some(lease) = &self.lease {
            if !lease.release().await {
                self.state.add_notice(Notice::RemoteSessionNotEnded);
            }
        } else {
            // Quitting, not killing, lets the page's last requests leave.
            let quit = self.request(Method::DELETE, "", &Value::Null);
            let _ = tokio::time::timeout(grace, quit).await;
        }
        let processes = std::mem::take(&mut *lock(&self.processes));
        for mut process in processes {
            process.stop(Duration::ZERO).await;
        }
        self.scratch.remove();
        tracing::info!(backend = "webdriver", "browser closed");
    }
}

/// The user and the password of the server's address, as a header.
fn login_headers(server: &Url) -> HeaderMap {
    let mut headers = HeaderMap::new();
    if let Some(login) = address::basic_authorization(server)
        && let Ok(value) = login.parse()
    {
        headers.insert(AUTHORIZATION, value);
    }
    headers
}

fn redact(message: String, password: Option<&str>) -> String {
    match password {
        Some(password) if !password.is_empty() => message.replace(password, "[key]"),
        _ => message,
    }
}

/// Any classic command.
#[derive(Debug)]
struct Command<'a> {
    method: Method,
    /// Below the session's own.
    path: &'a str,
    body: &'a Value,
}

impl FormatRequestData for Command<'_> {
    fn format_request(&self, session: &SessionId) -> RequestData {
        let path = format!("session/{session}/{}", self.path);
        let request = RequestData::new(self.method.clone(), path.trim_end_matches('/'));
        if self.method == Method::POST {
            request.add_body(self.body.clone())
        } else {
            request
        }
    }
}

/// Answers the request for a new session with the one that exists, and sends nothing.
#[derive(Clone)]
struct ExistingSession(Value);

#[async_trait]
impl HttpClient for ExistingSession {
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
