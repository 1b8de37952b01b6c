//! The routes that start and steer runs.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::{JsonRejection, PathRejection};
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tower_service::Service;

use super::failure::Failure;
use super::request::RunRequest;
use super::runner::Runner;
use crate::runtime::human::QuestionReply;

pub(super) const LONGEST_KEY: usize = 255;

pub(super) type Runs = State<Arc<Runner>>;
pub(super) type RunId = Result<Path<String>, PathRejection>;

#[derive(Serialize, JsonSchema)]
pub(super) struct Submitted {
    run_id: String,
}

fn idempotency_key(headers: &HeaderMap) -> Result<Option<String>, Failure> {
    match headers.get("idempotency-key").map(HeaderValue::to_str) {
        None => Ok(None),
        Some(Ok(key))
            if (1..=LONGEST_KEY).contains(&key.len())
                && key.bytes().all(|byte| byte.is_ascii_graphic()) =>
        {
            Ok(Some(key.into()))
        }
        Some(_) => Err(Failure::new(
            StatusCode::BAD_REQUEST,
            format!("an Idempotency-Key has 1 to {LONGEST_KEY} characters of ASCII, and no spaces"),
        )),
    }
}

pub(super) async fn submit(
    State(runner): Runs,
    headers: HeaderMap,
    request: Result<Json<Object<RunRequest>>, JsonRejection>,
) -> Result<impl IntoResponse, Failure> {
    let run_id = runner
        .submit(request?.0.fields, idempotency_key(&headers)?)
        .await?;
    let location = [("location", format!("/v1/runs/{run_id}"))];
    Ok((StatusCode::ACCEPTED, location, Json(Submitted { run_id })))
}

pub(super) async fn answer(
    State(runner): Runs,
    id: RunId,
    reply: Result<Json<Object<QuestionReply>>, JsonRejection>,
) -> Result<StatusCode, Failure> {
    let reply = reply?.0.fields;
    let id = runner.accepted(&id?).await?.id;
    match runner.active(&id) {
        Some(active) if active.view.answer(reply) => Ok(StatusCode::NO_CONTENT),
        _ => Err(Failure::conflict("no question of that number is open")),
    }
}

pub(super) async fn cancel(State(runner): Runs, id: RunId) -> Result<StatusCode, Failure> {
    runner.cancel(&id?).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn live_view(State(runner): Runs, request: Request) -> Result<Response, Failure> {
    let view = runner
        .view_at(request.uri().path())
        .ok_or_else(|| Failure::not_found("live view"))?;
    // Without what our own route has noted of the path.
    let (mut parts, body) = request.into_parts();
    parts.extensions.clear();
    let Ok(response) = view.router().call(Request::from_parts(parts, body)).await;
    Ok(response)
}

/// serde would read a struct from a list too.
#[derive(Deserialize)]
#[serde(try_from = "Map<String, Value>", bound = "T: DeserializeOwned")]
pub(super) struct Object<T> {
    fields: T,
}

impl<T: DeserializeOwned> TryFrom<Map<String, Value>> for Object<T> {
    type Error = serde_json::Error;

    fn try_from(map: Map<String, Value>) -> Result<Self, Self::Error> {
        serde_json::from_value(map.into()).map(|fields| Self { fields })
    }
}
