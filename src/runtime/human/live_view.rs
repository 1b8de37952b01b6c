//! The live view: a page that shows a run and takes a person's input for it.
//!
//! It is served on loopback only, and every path starts with a random token.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tokio::sync::{Mutex, mpsc, watch};
use tokio::time::timeout;
use uuid::Uuid;

use crate::page::PageSnapshot;
use crate::types::action::Action;
use crate::types::error::{Error, Result};
use crate::types::event::{Event, Events};

const PAGE: &str = concat!(
    include_str!("live_view.html"),
    "<script>",
    include_str!("live_view.js"),
    "</script>"
);
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; img-src data:; \
    style-src 'unsafe-inline'; script-src 'unsafe-inline'; connect-src 'self'; \
    frame-ancestors 'none'";
const LINES_KEPT: usize = 200;
const MOST_QUEUED_COMMANDS: usize = 1000;
const LONG_POLL_TIMEOUT: Duration = Duration::from_secs(20);

/// What the person asks for.
#[derive(Deserialize)]
#[serde(tag = "order", rename_all = "snake_case")]
pub(crate) enum UserCommand {
    Pause,
    HandBack,
    Hint { text: String },
    Act { action: Action },
}

/// What `live_view.js` draws.
#[derive(Clone, Default, Serialize)]
struct ViewState {
    /// It grows with each change.
    version: u64,
    /// A person has asked for the page.
    paused: bool,
    /// They have got it.
    #[serde(rename = "yours")]
    person_in_control: bool,
    dialog: bool,
    url: String,
    /// A JPEG in base64.
    picture: String,
    lines: VecDeque<String>,
}

pub struct LiveView {
    pub url: String,
    state: watch::Sender<ViewState>,
    command_sender: mpsc::Sender<UserCommand>,
    commands: Mutex<mpsc::Receiver<UserCommand>>,
}

impl LiveView {
    /// Serves until the events end.
    pub async fn serve(mut events: Events) -> Result<Arc<Self>> {
        let cannot_serve = |why| {
            Error::Input(format!(
                "the live view cannot be served on this machine: {why}"
            ))
        };
        let listener = TcpListener::bind("127.0.0.1:0")
            .await
            .map_err(cannot_serve)?;
        let address = listener.local_addr().map_err(cannot_serve)?;
        let token = Uuid::new_v4().simple().to_string();
        let live_view = Arc::new(Self::new(format!("http://{address}/{token}/")));
        let router = router(&token, live_view.clone());
        let server = tokio::spawn(axum::serve(listener, router).into_future());
        let follower = live_view.clone();
        tokio::spawn(async move {
            while let Some(event) = events.recv().await {
                follower.log(event);
            }
            server.abort();
        });
        Ok(live_view)
    }

    fn new(url: String) -> Self {
        let (command_sender, commands) = mpsc::channel(MOST_QUEUED_COMMANDS);
        // The page starts at version 0, so its first poll is answered at once.
        let state = ViewState {
            version: 1,
            ..ViewState::default()
        };
        Self {
            url,
            state: watch::Sender::new(state),
            command_sender,
            commands: commands.into(),
        }
    }

    fn update(&self, change: impl FnOnce(&mut ViewState)) {
        self.state.send_modify(|state| {
            state.version += 1;
            change(state);
        });
    }

    fn log(&self, event: Event) {
        self.update(|state| {
            state.lines.extend(event.line());
            let excess = state.lines.len().saturating_sub(LINES_KEPT);
            state.lines.drain(..excess);
        });
    }

    /// There is no picture while a dialog is open, and the last one then stays.
    pub(crate) fn show(
        &self,
        snapshot: &PageSnapshot,
        url: String,
        jpeg: Option<Vec<u8>>,
        person_in_control: bool,
    ) {
        self.update(|state| {
            state.url = url;
            state.dialog = snapshot.has_dialog();
            state.person_in_control = person_in_control;
            if let Some(jpeg) = jpeg {
                state.picture = BASE64_STANDARD.encode(jpeg);
            }
        });
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.state.borrow().paused
    }

    /// Waits until a person asks for the page.
    pub(crate) async fn paused(&self) {
        let _ = self.state.subscribe().wait_for(|state| state.paused).await;
    }

    /// Handing back waits its turn, so that no key that was typed before it is lost.
    pub(crate) async fn next_command(&self, limit: Duration) -> Option<UserCommand> {
        let received = timeout(limit, self.commands.lock().await.recv()).await;
        let command = received.ok()??;
        if matches!(command, UserCommand::HandBack) {
            self.update(|state| {
                state.paused = false;
                state.person_in_control = false;
            });
        }
        Some(command)
    }
}

fn router(token: &str, live_view: Arc<LiveView>) -> Router {
    let headers = [
        ("content-security-policy", CONTENT_SECURITY_POLICY),
        ("cache-control", "no-store"),
    ];
    Router::new()
        .route(&format!("/{token}/"), get((headers, Html(PAGE))))
        .route(&format!("/{token}/state/{{known}}"), get(poll_state))
        .route(&format!("/{token}/order"), post(take_command))
        .with_state(live_view)
}

/// Answers once there is something newer than the version that the page has.
async fn poll_state(
    State(live_view): State<Arc<LiveView>>,
    Path(known_version): Path<u64>,
) -> Json<ViewState> {
    let mut updates = live_view.state.subscribe();
    let changed = updates.wait_for(|state| state.version != known_version);
    let _ = timeout(LONG_POLL_TIMEOUT, changed).await;
    Json(live_view.state.borrow().clone())
}

async fn take_command(
    State(live_view): State<Arc<LiveView>>,
    Json(command): Json<UserCommand>,
) -> StatusCode {
    match command {
        UserCommand::Pause => {
            live_view.update(|state| state.paused = true);
            StatusCode::NO_CONTENT
        }
        UserCommand::Act { .. } if !live_view.is_paused() => StatusCode::CONFLICT,
        UserCommand::Act { .. } | UserCommand::Hint { .. } | UserCommand::HandBack => {
            match live_view.command_sender.try_send(command) {
                Ok(()) => StatusCode::NO_CONTENT,
                Err(_) => StatusCode::TOO_MANY_REQUESTS,
            }
        }
    }
}
