//! Which route goes where, and which need the token.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Request};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Json, Router};

use super::failure::Failure;
use super::runner::{LIVE_PATH, Runner};
use super::{openapi, results, steering};
use crate::apps::bearer::{ADVICE, Bearer};

const LARGEST_BODY: usize = 2 << 20;
const PAGE: &str = concat!(
    include_str!("page.html"),
    "<script>",
    include_str!("page.js"),
    "</script>"
);
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; \
    script-src 'unsafe-inline'; connect-src 'self'; frame-src 'self'; frame-ancestors 'none'";

/// The page holds no data, and a live view's address is a token of its own, which only a caller
/// with the server's is told. All else needs the server's.
pub(super) fn router(runner: Arc<Runner>, token: &str) -> Router {
    let bearer = Bearer::new(token);
    let api = Router::new()
        .route("/openapi.json", get(Json(openapi::document())))
        .route("/v1/runs", post(steering::submit).get(results::list))
        .route("/v1/runs/{run_id}", get(results::state))
        .route("/v1/runs/{run_id}/answer", post(steering::answer))
        .route("/v1/runs/{run_id}/cancel", post(steering::cancel))
        .route("/v1/runs/{run_id}/events", get(results::events))
        .route("/v1/runs/{run_id}/data", get(results::data))
        .route("/v1/runs/{run_id}/downloads/{name}", get(results::download))
        .route("/v1/runs/{run_id}/report", get(results::report))
        .fallback(|| async { Failure::not_found("route") })
        .layer(middleware::from_fn(move |request, next| {
            authorize(bearer, request, next)
        }));
    Router::new()
        .route(
            "/",
            get((
                [("content-security-policy", CONTENT_SECURITY_POLICY)],
                Html(PAGE),
            )),
        )
        .route(&format!("{LIVE_PATH}/{{*rest}}"), any(steering::live_view))
        .merge(api)
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .with_state(runner)
}

async fn authorize(bearer: Bearer, request: Request, next: Next) -> Response {
    if !bearer.is_in(request.headers()) {
        return Failure::new(StatusCode::UNAUTHORIZED, ADVICE).into_response();
    }
    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    headers.insert("cache-control", HeaderValue::from_static("no-store"));
    headers.insert(
        "x-content-type-options",
        HeaderValue::from_static("nosniff"),
    );
    response
}
