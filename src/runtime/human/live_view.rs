//! The live view: a page that shows a run and takes a person's input for it.
//!
//! Every path of it has a random token. By itself it is served on loopback only.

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

use super::question::{OpenQuestion, QuestionReply};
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
    frame-ancestors 'self'";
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
    question: Option<OpenQuestion>,
    /// Why the person was given the page, if they did not ask for it.
    offer: String,
}

pub struct LiveView {
    /// Only a path, if another server serves it.
    pub url: String,
    /// With a slash at each end.
    path: String,
    state: watch::Sender<ViewState>,
    command_sender: mpsc::Sender<UserCommand>,
    commands: Mutex<mpsc::Receiver<UserCommand>>,
    asking: Mutex<()>,
    /// Where the answer to the open question goes.
    answer: std::sync::Mutex<Option<oneshot::Sender<QuestionReply>>>,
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
    pub async fn serve(events: Events) -> Result<Arc<Self>> {
        let (live_view, server) = Self::serve_alone().await?;
        let follower = live_view.clone();
        tokio::spawn(async move {
            let _server = server;
            follower.follow(events).await;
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
        let live_view = Arc::new(Self::new(&format!("http://{address}"), ""));
        let router = live_view.router();
        let server = tokio::spawn(axum::serve(listener, router).into_future());
        Ok((live_view, AbortOnDropHandle::new(server)))
    }

    /// For a server that passes the requests below this path on to its [`router`](Self::router).
    pub(crate) fn below(prefix: &str) -> Arc<Self> {
        Arc::new(Self::new("", prefix))
    }

    fn new(origin: &str, prefix: &str) -> Self {
        let path = format!("{prefix}/{}/", Uuid::new_v4().simple());
        let (command_sender, commands) = mpsc::channel(MOST_QUEUED_COMMANDS);
        // The page starts at version 0, so its first poll is answered at once.
        let state = ViewState {
            version: 1,
            ..ViewState::default()
        };
        Self {
            url: format!("{origin}{path}"),
            path,
            state: watch::Sender::new(state),
            command_sender,
            commands: commands.into(),
            asking: Mutex::default(),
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

    /// Shows the events until they end.
    pub(crate) async fn follow(&self, mut events: Events) {
        while let Some(event) = events.recv().await {
            self.log(event);
        }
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

    pub(crate) async fn decide(&self, write: &HeldWrite) -> WriteDecision {
        let reply = self.open_question(Some(write.clone()), None).await;
        reply.map_or(WriteDecision::NoAnswer, QuestionReply::decision)
    }

    pub(crate) async fn ask(&self, text: &str) -> Option<String> {
        Some(self.open_question(None, Some(text.into())).await?.words)
    }

    /// Whoever asks sets the deadline. A page's late write may come while the agent asks.
    async fn open_question(
        &self,
        write: Option<HeldWrite>,
        text: Option<String>,
    ) -> Option<QuestionReply> {
        let _turn = self.asking.lock().await;
        let (answer, answered) = oneshot::channel();
        *lock(&self.answer) = Some(answer);
        let _asking = Asking(self);
        self.update(|state| {
            state.question = Some(OpenQuestion {
                number: state.version,
                write,
                text,
            })
        });
        answered.await.ok()
    }

    pub(crate) fn question(&self) -> Option<OpenQuestion> {
        self.state.borrow().question.clone()
    }

    /// False if no question of that number is open.
    pub(crate) fn answer(&self, reply: QuestionReply) -> bool {
        let is_open = self
            .question()
            .is_some_and(|open| open.number == reply.number);
        let answer = lock(&self.answer).take_if(|_| is_open);
        answer.is_some_and(|answer| answer.send(reply).is_ok())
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

    pub(crate) fn router(self: &Arc<Self>) -> Router {
        let headers = [
            ("content-security-policy", CONTENT_SECURITY_POLICY),
            ("cache-control", "no-store"),
        ];
        let path = &self.path;
        Router::new()
            .route(path, get((headers, Html(PAGE))))
            .route(&format!("{path}state/{{known}}"), get(poll_state))
            .route(&format!("{path}order"), post(take_command))
            .route(&format!("{path}answer"), post(take_answer))
            .with_state(self.clone())
    }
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
    Json(reply): Json<QuestionReply>,
) -> StatusCode {
    if live_view.answer(reply) {
        StatusCode::NO_CONTENT
    } else {
        StatusCode::CONFLICT
    }
}
