//! The live view: a page on loopback, behind a token, that shows a run and takes a person's input for it.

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
use tokio::sync::{Mutex, mpsc, watch};
use tokio::time::timeout;

use crate::page::PageSnapshot;
use crate::types::action::Action;
use crate::types::error::{Error, Result};
use crate::types::event::Events;

const PAGE: &str = concat!(
    include_str!("live_view.html"),
    "<script>",
    include_str!("live_view.js"),
    "</script>"
);
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'; connect-src 'self'; frame-ancestors 'none'";
const LINES_KEPT: usize = 200;
const MOST_ORDERS: usize = 1000;
const LONGEST_POLL: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
#[serde(tag = "order", rename_all = "snake_case")]
pub(crate) enum Order {
    Pause,
    HandBack,
    Hint { text: String },
    Act { action: Action },
}

#[derive(Clone, Default, Serialize)]
struct Shown {
    /// It grows with each change.
    version: u64,
    /// A person has asked for the page, and has got it.
    paused: bool,
    yours: bool,
    dialog: bool,
    url: String,
    picture: String,
    lines: VecDeque<String>,
}

pub struct LiveView {
    pub url: String,
    shown: watch::Sender<Shown>,
    queue: mpsc::Sender<Order>,
    orders: Mutex<mpsc::Receiver<Order>>,
}

/// Answers once there is something newer than the version that the page has.
async fn state(State(watch): State<Arc<LiveView>>, Path(known): Path<u64>) -> Json<Shown> {
    let _ = timeout(
        LONGEST_POLL,
        watch
            .shown
            .subscribe()
            .wait_for(|shown| shown.version != known),
    )
    .await
    .map(drop);
    Json(watch.shown.borrow().clone())
}

async fn order(State(watch): State<Arc<LiveView>>, Json(order): Json<Order>) -> StatusCode {
    match order {
        Order::Pause => watch.change(|shown| shown.paused = true),
        Order::Act { .. } if !watch.is_paused() => return StatusCode::CONFLICT,
        _ if watch.queue.try_send(order).is_err() => return StatusCode::TOO_MANY_REQUESTS,
        _ => {}
    }
    StatusCode::NO_CONTENT
}

impl LiveView {
    /// Serves until the events end.
    pub async fn serve(mut events: Events) -> Result<Arc<Self>> {
        let cannot = |why| {
            Error::Input(format!(
                "the live view cannot be served on this machine: {why}"
            ))
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0")
            .await
            .map_err(cannot)?;
        let token = uuid::Uuid::new_v4().simple();
        let url = format!("http://{}/{token}/", listener.local_addr().map_err(cannot)?);
        let (queue, orders) = mpsc::channel(MOST_ORDERS);
        let watch = Arc::new(Self {
            url,
            shown: watch::Sender::new(Shown {
                version: 1,
                ..Shown::default()
            }),
            queue,
            orders: orders.into(),
        });
        let router = Router::new()
            .route(
                &format!("/{token}/"),
                get((
                    [
                        ("content-security-policy", POLICY),
                        ("cache-control", "no-store"),
                    ],
                    Html(PAGE),
                )),
            )
            .route(&format!("/{token}/state/{{known}}"), get(state))
            .route(&format!("/{token}/order"), post(order))
            .with_state(watch.clone());
        let server = tokio::spawn(axum::serve(listener, router).into_future());
        let follower = watch.clone();
        tokio::spawn(async move {
            while let Some(event) = events.recv().await {
                follower.change(|shown| {
                    shown.lines.extend(event.line());
                    shown
                        .lines
                        .drain(..shown.lines.len().saturating_sub(LINES_KEPT));
                });
            }
            server.abort();
        });
        Ok(watch)
    }

    fn change(&self, change: impl FnOnce(&mut Shown)) {
        self.shown.send_modify(|shown| {
            shown.version += 1;
            change(shown);
        });
    }

    /// There is no picture while a dialog is open, and the last one then stays.
    pub(crate) fn show(&self, view: &PageSnapshot, jpeg: Option<Vec<u8>>, yours: bool) {
        self.change(|shown| {
            shown.url = view.url.clone();
            shown.dialog = view.has_dialog();
            shown.yours = yours;
            jpeg.into_iter()
                .for_each(|jpeg| shown.picture = BASE64_STANDARD.encode(jpeg));
        });
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.shown.borrow().paused
    }

    pub(crate) async fn paused(&self) {
        let _ = self.shown.subscribe().wait_for(|shown| shown.paused).await;
    }

    /// Handing back waits its turn, so that no key that was typed before it is lost.
    pub(crate) async fn next_order(&self, patience: Duration) -> Option<Order> {
        let order = timeout(patience, self.orders.lock().await.recv())
            .await
            .ok()??;
        if matches!(order, Order::HandBack) {
            self.change(|shown| (shown.paused, shown.yours) = (false, false));
        }
        Some(order)
    }
}
