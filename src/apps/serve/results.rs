//! The routes that tell of a run: its state, its events, and its files.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{Html, IntoResponse};
use futures_util::{StreamExt, stream};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::failure::Failure;
use super::ledger::Accepted;
use super::request::RunRequest;
use super::runner::Runner;
use super::steering::{RunId, Runs};
use crate::apps::export::Format;
use crate::apps::report;
use crate::runtime::human::OpenQuestion;
use crate::storage::runs::RunStore;
use crate::sys::blocking;
use crate::sys::os::Scratch;
use crate::types::error::Error;
use crate::types::outcome::{Outcome, Status};
use crate::types::text::cut;

const MOST_LISTED: usize = 100;
const LONGEST_LISTED_TASK: usize = 300;
const EVENT_POLL: Duration = Duration::from_millis(250);
/// The kinds of a run's entries that are events.
const EVENTS: [&str; 5] = ["notice", "planned", "decided", "acted", "checked"];

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    Queued,
    Running,
    #[serde(untagged)]
    Ended(Status),
}

/// What the server adds to an outcome.
#[derive(Serialize, JsonSchema)]
pub(super) struct Progress {
    status: Stage,
    /// What the run waits for an answer to.
    question: Option<OpenQuestion>,
    /// The path of its live view, until it ends. Whoever has it can steer the run.
    live_view: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Listed {
    run_id: String,
    task: String,
    status: Stage,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(super) enum DataFormat {
    #[default]
    Json,
    Jsonl,
    Csv,
    Xlsx,
    Md,
}

#[derive(Deserialize)]
pub(super) struct DataQuery {
    #[serde(default)]
    format: DataFormat,
}

/// None until it has ended, and once `runs delete` has removed it.
fn outcome_of(accepted: &Accepted, store: &RunStore) -> Result<Option<Outcome>, Error> {
    let json = match &accepted.outcome {
        _ if accepted.request.is_some() => None,
        Some(text) => serde_json::from_str(text).ok(),
        None => store.by_id(&accepted.id)?.and_then(|run| run.outcome),
    };
    Ok(json.and_then(|json| serde_json::from_value(json).ok()))
}

impl Runner {
    fn stage_before_the_end(&self, id: &str) -> Stage {
        match self.active(id) {
            Some(active) if !active.has_begun.load(Ordering::Relaxed) => Stage::Queued,
            _ => Stage::Running,
        }
    }

    async fn outcome(self: &Arc<Self>, id: &str) -> Result<Option<Outcome>, Failure> {
        let accepted = self.accepted(id).await?;
        if accepted.request.is_some() {
            return Ok(None);
        }
        let outcome = RunStore::with(move |store| outcome_of(&accepted, store)).await?;
        outcome
            .map(Some)
            .ok_or_else(|| Failure::not_found("run any more"))
    }

    async fn ended(self: &Arc<Self>, id: &str) -> Result<Outcome, Failure> {
        self.outcome(id)
            .await?
            .ok_or_else(|| Failure::conflict("the run has not ended yet"))
    }

    /// The object of `--json` with [`Progress`] over it. A download is given by its name alone.
    async fn state(self: &Arc<Self>, id: &str) -> Result<Value, Failure> {
        let (mut outcome, status) = match self.outcome(id).await? {
            Some(outcome) => (outcome.clone(), Stage::Ended(outcome.status)),
            None => (Outcome::pending(id), self.stage_before_the_end(id)),
        };
        for file in &mut outcome.downloads {
            *file = file.file_name().unwrap_or_default().into();
        }
        let view = self
            .active(id)
            .filter(|_| !matches!(status, Stage::Ended(_)))
            .map(|active| active.view.clone());
        let progress = Progress {
            status,
            question: view.as_ref().and_then(|view| view.question()),
            live_view: view.map(|view| view.url.clone()),
        };
        let mut state = json!(outcome);
        for (name, value) in json!(progress).as_object().into_iter().flatten() {
            state[name] = value.clone();
        }
        Ok(state)
    }
}

pub(super) async fn state(State(runner): Runs, id: RunId) -> Result<Json<Value>, Failure> {
    runner.state(&id?).await.map(Json)
}

pub(super) async fn list(State(runner): Runs) -> Result<Json<Vec<Listed>>, Failure> {
    let newest = runner
        .with_ledger(|ledger| ledger.newest(MOST_LISTED))
        .await?;
    let list = move |store: &RunStore| {
        let mut listed = Vec::new();
        for accepted in newest {
            let request = accepted
                .request
                .as_deref()
                .map(serde_json::from_str::<RunRequest>);
            let status = match outcome_of(&accepted, store)? {
                Some(outcome) => Stage::Ended(outcome.status),
                None if request.is_some() => runner.stage_before_the_end(&accepted.id),
                None => continue,
            };
            let task = match store.by_id(&accepted.id)? {
                Some(run) => run.task,
                None => request.and_then(Result::ok).unwrap_or_default().task,
            };
            let task = cut(&task, LONGEST_LISTED_TASK).into();
            listed.push(Listed {
                run_id: accepted.id,
                task,
                status,
            });
        }
        Ok(listed)
    };
    Ok(Json(RunStore::with(list).await?))
}

/// Follows one run's entries in the store, so that it goes on across a restart.
struct Follower {
    runner: Arc<Runner>,
    id: String,
    /// How many entries have been looked at.
    seen: usize,
    last_question: Option<Value>,
    has_ended: bool,
}

impl Follower {
    /// None after the last.
    async fn next_events(&mut self) -> Option<Vec<Event>> {
        if self.has_ended {
            return None;
        }
        // Before the entries, so that none comes between them and the end.
        let state = self.runner.state(&self.id).await.ok()?;
        let (id, seen) = (self.id.clone(), self.seen);
        let entries = RunStore::with(move |store| store.bodies_after(&id, seen))
            .await
            .ok()?;
        let mut events = Vec::new();
        for body in entries {
            self.seen += 1;
            if EVENTS.iter().any(|name| body["event"] == *name) {
                events.push(
                    Event::default()
                        .id(self.seen.to_string())
                        .data(body.to_string()),
                );
            }
        }
        let question = Some(&state["question"]).filter(|question| !question.is_null());
        if question.is_some() && question != self.last_question.as_ref() {
            events.push(
                Event::default()
                    .data(json!({ "event": "asked", "question": question }).to_string()),
            );
        }
        self.last_question = question.cloned();
        self.has_ended = state["status"] != "queued" && state["status"] != "running";
        if self.has_ended {
            events.push(
                Event::default().data(json!({ "event": "ended", "outcome": state }).to_string()),
            );
        } else if events.is_empty() {
            tokio::time::sleep(EVENT_POLL).await;
        }
        Some(events)
    }
}

pub(super) async fn events(
    State(runner): Runs,
    id: RunId,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Failure> {
    let last_id = headers
        .get("last-event-id")
        .and_then(|id| id.to_str().ok()?.parse::<u32>().ok());
    let follower = Follower {
        id: runner.accepted(&id?).await?.id,
        runner,
        seen: last_id.unwrap_or_default() as usize,
        last_question: None,
        has_ended: false,
    };
    let batches = stream::unfold(follower, |mut follower| async move {
        Some((follower.next_events().await?, follower))
    });
    let events = batches.flat_map(stream::iter).map(Ok::<_, Error>);
    Ok(Sse::new(events).keep_alive(KeepAlive::default()))
}

/// As a file to save, since a site wrote it.
fn as_attachment(name: &str) -> [(&'static str, String); 1] {
    let name = utf8_percent_encode(name, NON_ALPHANUMERIC);
    [(
        "content-disposition",
        format!("attachment; filename*=UTF-8''{name}"),
    )]
}

pub(super) async fn data(
    State(runner): Runs,
    id: RunId,
    query: Result<Query<DataQuery>, QueryRejection>,
) -> Result<impl IntoResponse, Failure> {
    let extension: &str = query?.format.into();
    let outcome = runner.ended(&id?).await?;
    if outcome.status != Status::Done {
        return Err(Failure::conflict(
            "the run is not done: what it has found is in its `data`",
        ));
    }
    let name = format!("{}.{extension}", outcome.run_id);
    let disposition = as_attachment(&name);
    let render = move || {
        let scratch = Scratch::new()?;
        let file = scratch.path().join(&name);
        outcome.save(&file)?;
        std::fs::read(&file).map_err(Error::file(&file))
    };
    let content_type = mime_guess::from_ext(extension)
        .first_or_octet_stream()
        .to_string();
    Ok((
        [("content-type", content_type)],
        disposition,
        blocking(render).await?,
    ))
}

pub(super) async fn download(
    State(runner): Runs,
    path: Result<Path<(String, String)>, PathRejection>,
) -> Result<impl IntoResponse, Failure> {
    let Path((id, name)) = path?;
    let downloads = runner.ended(&id).await?.downloads;
    // The name is only compared, and never made a path.
    let file = downloads
        .iter()
        .find(|file| file.file_name() == Some(name.as_ref()));
    let file = file.ok_or_else(|| Failure::not_found("download"))?;
    let opened = tokio::fs::File::open(file)
        .await
        .map_err(|_| Failure::not_found("download any more"))?;
    let body = axum::body::Body::from_stream(tokio_util::io::ReaderStream::new(opened));
    Ok((
        [("content-type", "application/octet-stream")],
        as_attachment(&name),
        body,
    ))
}

pub(super) async fn report(State(runner): Runs, id: RunId) -> Result<Html<String>, Failure> {
    let id = runner.ended(&id?).await?.run_id;
    let render = move |store: &RunStore| match store.by_id(&id)? {
        Some(_) => report::html(&store.load(&id, true)?, Format::Playwright).map(Some),
        None => Ok(None),
    };
    let html = RunStore::with(render).await?;
    html.map(Html)
        .ok_or_else(|| Failure::not_found("report, since the run never began"))
}
