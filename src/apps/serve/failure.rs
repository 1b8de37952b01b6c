//! Why a call was refused, as a status and as JSON.

use axum::Json;
use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;

use crate::types::error::Error;
use crate::types::outcome::Problem;

const RETRY_AFTER_SECONDS: &str = "10";

pub(super) struct Failure {
    status: StatusCode,
    message: String,
}

/// The body of every refusal.
#[derive(Serialize, JsonSchema)]
pub(super) struct Refusal {
    error: Problem,
}

impl Failure {
    pub(super) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
        }
    }

    pub(super) fn not_found(what: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("there is no such {what}"))
    }

    /// The call does not fit the state that its run is in.
    pub(super) fn conflict(message: &str) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Input(_) => StatusCode::BAD_REQUEST,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error.to_string())
    }
}

impl From<JsonRejection> for Failure {
    fn from(rejection: JsonRejection) -> Self {
        let status = match rejection.status() {
            StatusCode::UNPROCESSABLE_ENTITY => StatusCode::BAD_REQUEST,
            other => other,
        };
        Self::new(status, rejection.body_text())
    }
}

impl From<QueryRejection> for Failure {
    fn from(rejection: QueryRejection) -> Self {
        Self::new(StatusCode::BAD_REQUEST, rejection.body_text())
    }
}

impl From<PathRejection> for Failure {
    fn from(_: PathRejection) -> Self {
        Self::not_found("run or file")
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let reason = self.status.canonical_reason().unwrap_or_default();
        let error = Problem {
            kind: reason.to_lowercase().replace(' ', "_"),
            message: self.message,
        };
        let header = match self.status {
            StatusCode::UNAUTHORIZED => Some([("www-authenticate", "Bearer")]),
            StatusCode::TOO_MANY_REQUESTS => Some([("retry-after", RETRY_AFTER_SECONDS)]),
            _ => None,
        };
        (self.status, header, Json(Refusal { error })).into_response()
    }
}
