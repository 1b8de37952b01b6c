//! The live view: a page that shows a run and takes a person's input for it.
//!
//! It is served on loopback only, and every path starts with a random token.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tokio::sync::{Mutex, mpsc, oneshot, watch};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use crate::page::PageSnapshot;
use crate::sys::lock;
use crate::types::action::Action;
use crate::types::error::{Error, Result};
use crate::types::event::{Event, Events};
use crate::types::write::{HeldWrite, WriteDecision};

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

/// What the person says to the write of this number.
#[derive(Deserialize)]
struct Reply {
    number: u64,
    choice: Choice,
    #[serde(default)]
    words: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Choice {
    Once,
    Always,
    Refuse,
}

#[derive(Clone, Serialize)]
struct OpenQuestion {
    /// It keeps a late click from answering the next question.
    number: u64,
    write: HeldWrite,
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
    question: Option<OpenQuestion>,
    /// Why the person was given the page, if they did not ask for it.
    offer: String,
}

pub struct LiveView {
    pub url: String,
    state: watch::Sender<ViewState>,
    command_sender: mpsc::Sender<UserCommand>,
    commands: Mutex<mpsc::Receiver<UserCommand>>,
    /// Where the answer to the open question goes.
    answer: std::sync::Mutex<Option<oneshot::Sender<WriteDecision>>>,
    last_polled: std::sync::Mutex<Option<Instant>>,
}

/// Takes the question off the page, however it ends.
struct Asking<'a>(&'a LiveView);

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        self.0.update(|state| state.question = None);
    }
}

impl LiveView {
    /// Serves until the events end.
    pub async fn serve(mut events: Events) -> Result<Arc<Self>> {
        let (live_view, server) = Self::serve_alone().await?;
        let follower = live_view.clone();
        tokio::spawn(async move {
            let _server = server;
            while let Some(event) = events.recv().await {
                follower.log(event);
            }
        });
        Ok(live_view)
    }

    /// With no log, and for as long as the handle is kept.
    pub(crate) async fn serve_alone() -> Result<(Arc<Self>, AbortOnDropHandle<io::Result<()>>)> {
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
        Ok((live_view, AbortOnDropHandle::new(server)))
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
            answer: None.into(),
            last_polled: None.into(),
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

    /// Whether a page of it is open somewhere.
    pub(crate) fn is_watched(&self) -> bool {
        lock(&self.last_polled).is_some_and(|polled| polled.elapsed() < LONG_POLL_TIMEOUT * 2)
    }

    /// Pauses the run for the person, who has not asked for that.
    pub(crate) fn offer(&self, why: &str) {
        self.update(|state| {
            state.paused = true;
            state.offer = why.into();
        });
    }

    /// The caller sets the deadline.
    pub(super) async fn decide(&self, write: &HeldWrite) -> WriteDecision {
        let (answer, answered) = oneshot::channel();
        *lock(&self.answer) = Some(answer);
        let _asking = Asking(self);
        self.update(|state| {
            let write = write.clone();
            state.question = Some(OpenQuestion {
                number: state.version,
                write,
            });
        });
        answered.await.unwrap_or(WriteDecision::NoAnswer)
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
                state.offer.clear();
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
        .route(&format!("/{token}/answer"), post(take_answer))
        .with_state(live_view)
}

/// Answers once there is something newer than the version that the page has.
async fn poll_state(
    State(live_view): State<Arc<LiveView>>,
    Path(known_version): Path<u64>,
) -> Json<ViewState> {
    *lock(&live_view.last_polled) = Some(Instant::now());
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

async fn take_answer(
    State(live_view): State<Arc<LiveView>>,
    Json(reply): Json<Reply>,
) -> StatusCode {
    let open = live_view
        .state
        .borrow()
        .question
        .as_ref()
        .map(|question| question.number);
    let Some(answer) = lock(&live_view.answer).take_if(|_| open == Some(reply.number)) else {
        return StatusCode::CONFLICT;
    };
    let _ = answer.send(match reply.choice {
        Choice::Once => WriteDecision::Approve,
        Choice::Always => WriteDecision::ApproveKind,
        Choice::Refuse => WriteDecision::Refuse(reply.words),
    });
    StatusCode::NO_CONTENT
}
