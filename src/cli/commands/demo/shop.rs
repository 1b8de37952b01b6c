//! The demo shop's server. `shop.html` draws every page; only the login and the deliveries are kept here.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use browse_url::Error;
use tokio::net::TcpListener;
use tokio::sync::Mutex;

pub const USER: &str = "ada";
pub const PASSWORD: &str = "whistle-42";
/// It guards nothing real, so one for all lets a profile's login outlast the shop.
const SESSION_COOKIE: &str = "demo_session=ada";
const PAGE: Html<&str> = Html(include_str!("shop.html"));

type Form = HashMap<String, String>;
type Deliveries = State<Arc<Mutex<Vec<Form>>>>;

/// Serves it on loopback for as long as the process lives, and returns its address. Port 0 is any.
pub async fn serve(port: u16) -> Result<String, Error> {
    let unusable = |why| {
        Error::Input(format!(
            "the demo shop cannot be served at port {port}: {why}"
        ))
    };
    let listener = TcpListener::bind(("127.0.0.1", port))
        .await
        .map_err(unusable)?;
    let url = format!("http://{}/", listener.local_addr().map_err(unusable)?);
    let shop = Router::new()
        .route("/account", get(PAGE))
        .route("/deliveries", get(list_deliveries).post(book_delivery))
        .route_layer(middleware::from_fn(demand_login))
        .route("/session", post(sign_in))
        .fallback(PAGE)
        .with_state(Arc::default());
    tokio::spawn(axum::serve(listener, shop).into_future());
    Ok(url)
}

fn form_in(body: &str) -> Form {
    url::form_urlencoded::parse(body.as_bytes())
        .into_owned()
        .collect()
}

async fn demand_login(request: Request, next: Next) -> Response {
    let cookies = request
        .headers()
        .get(COOKIE)
        .and_then(|cookies| cookies.to_str().ok());
    if cookies.is_some_and(|cookies| cookies.contains(SESSION_COOKIE)) {
        next.run(request).await
    } else {
        Redirect::to("/login").into_response()
    }
}

async fn sign_in(body: String) -> Response {
    let form = form_in(&body);
    let has = |name: &str, value: &str| form.get(name).is_some_and(|given| given == value);
    if has("user", USER) && has("password", PASSWORD) {
        let cookie = format!("{SESSION_COOKIE}; HttpOnly; SameSite=Lax");
        ([(SET_COOKIE, cookie)], Redirect::to("/account")).into_response()
    } else {
        Redirect::to("/login?failed").into_response()
    }
}

async fn list_deliveries(State(deliveries): Deliveries) -> Json<Vec<Form>> {
    Json(deliveries.lock().await.clone())
}

async fn book_delivery(State(deliveries): Deliveries, body: String) -> Redirect {
    deliveries.lock().await.push(form_in(&body));
    Redirect::to("/account")
}
