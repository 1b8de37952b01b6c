//! A loopback site. Its pages call `tell(value)` to let the test know what really happened.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};

/// A synchronous request, so that what a page tells has arrived before its action is over.
const PRELUDE: &str = r#"<!doctype html><meta charset="utf-8"><script>
window.tell = (value) => {
  const request = new XMLHttpRequest();
  request.open("POST", "/tell", false);
  request.send(String(value))
}</script>"#;

#[derive(Default)]
struct Shared {
    pages: Mutex<HashMap<String, String>>,
    /// Each with its type. One under /private/ needs the cookie `in=1`.
    files: Mutex<HashMap<String, (&'static str, Vec<u8>)>>,
    told: Mutex<Vec<String>>,
    /// Each request's host and path, then its headers.
    requests: Mutex<Vec<String>>,
}

/// A web server for one test. `respond` has the paths that every site serves.
#[derive(Clone)]
pub struct Site {
    /// Its address on 127.0.0.1, with no slash at the end.
    pub origin: String,
    /// The same server as another site. Pages write it `{other}`, and their own origin `{origin}`.
    pub other: String,
    shared: Arc<Shared>,
}

/// Serves the router on a free port, and returns the port.
pub async fn serve(router: Router) -> u16 {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(axum::serve(listener, router).into_future());
    port
}

impl Site {
    /// Starts a site with this HTML at `/`.
    pub async fn new(start_page: &str) -> Self {
        let shared = Arc::<Shared>::default();
        let port = serve(Router::new().fallback(respond).with_state(shared.clone())).await;
        Self {
            origin: format!("http://127.0.0.1:{port}"),
            other: format!("http://localhost:{port}"),
            shared,
        }
        .page("/", start_page)
    }

    /// Adds or replaces a page, in every clone of this site. A `.js` path is served as a script.
    pub fn page(self, path: &str, html: &str) -> Self {
        self.shared
            .pages
            .lock()
            .unwrap()
            .insert(path.into(), self.expand(html));
        self
    }

    /// Adds or replaces a file with the content type `kind`.
    pub fn file(self, path: &str, kind: &'static str, bytes: impl Into<Vec<u8>>) -> Self {
        self.shared
            .files
            .lock()
            .unwrap()
            .insert(path.into(), (kind, bytes.into()));
        self
    }

    /// Replaces `{origin}` and `{other}` with this site's addresses.
    pub fn expand(&self, text: &str) -> String {
        text.replace("{origin}", &self.origin)
            .replace("{other}", &self.other)
    }

    /// What the pages have told since the last call.
    pub fn told(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.told.lock().unwrap())
    }

    /// Every request so far, one a line: its host and path, then its headers.
    pub fn requests(&self) -> String {
        self.shared.requests.lock().unwrap().join("\n")
    }
}

async fn respond(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let path = request.uri().path().to_owned();
    let query = request.uri().query().unwrap_or_default().to_owned();
    let query = percent_encoding::percent_decode_str(&query)
        .decode_utf8_lossy()
        .into_owned();
    let headers = request.headers().clone();
    let header = |name: &str| {
        headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
            .to_owned()
    };
    shared
        .requests
        .lock()
        .unwrap()
        .push(format!("{}{path} {headers:?}", header("host")));
    let page = shared.pages.lock().unwrap().get(&path).cloned();
    let file = shared.files.lock().unwrap().get(&path).cloned();
    if path.starts_with("/private/") && !header("cookie").contains("in=1") {
        return StatusCode::FORBIDDEN.into_response();
    }
    if let Some((kind, bytes)) = file {
        return range_response(kind, bytes, &header("range"));
    }
    if let Some(page) = page {
        if path.ends_with(".js") {
            return ([("content-type", "text/javascript")], page).into_response();
        }
        let html = Html(format!("{PRELUDE}{page}"));
        return ([("cache-control", "no-store")], html).into_response();
    }
    match path.as_str() {
        "/tell" => {
            let body = axum::body::to_bytes(request.into_body(), usize::MAX)
                .await
                .unwrap();
            shared
                .told
                .lock()
                .unwrap()
                .push(String::from_utf8_lossy(&body).into());
            ().into_response()
        }
        "/after" => {
            tokio::time::sleep(Duration::from_millis(query.parse().unwrap())).await;
            ([("cache-control", "no-store")], Html("late")).into_response()
        }
        "/set" => [("set-cookie", query)].into_response(),
        "/cookies" => ([("cache-control", "no-store")], header("cookie")).into_response(),
        "/guarded" if header("authorization") == query => Html("Let in").into_response(),
        "/guarded" => (
            StatusCode::UNAUTHORIZED,
            [("www-authenticate", "Basic realm=\"site\"")],
            Html("Kept out"),
        )
            .into_response(),
        "/redirect" => Redirect::temporary(&query).into_response(),
        "/see-other" => Redirect::to(&query).into_response(),
        "/file" => {
            let disposition = format!("attachment; filename=\"{query}\"");
            let headers = [
                ("content-disposition", disposition.as_str()),
                ("content-type", "application/octet-stream"),
            ];
            (headers, "the file").into_response()
        }
        _ => match path.strip_prefix("/npm/") {
            Some(file) => npm_file(file),
            None => (StatusCode::NOT_FOUND, Html("No such page")).into_response(),
        },
    }
}

/// A player can seek only if the server takes ranges.
fn range_response(kind: &'static str, bytes: Vec<u8>, range: &str) -> Response {
    let Some(from) = range
        .strip_prefix("bytes=")
        .and_then(|range| range.split('-').next()?.parse::<usize>().ok())
    else {
        return ([("content-type", kind)], bytes).into_response();
    };
    let headers = [
        ("content-type", kind.into()),
        (
            "content-range",
            format!("bytes {from}-{}/{}", bytes.len() - 1, bytes.len()),
        ),
    ];
    (StatusCode::PARTIAL_CONTENT, headers, bytes[from..].to_vec()).into_response()
}

fn npm_file(path: &str) -> Response {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("node_modules");
    assert!(
        folder.is_dir(),
        "the widget libraries are missing: run `npm ci`"
    );
    let kind = if path.ends_with(".css") {
        "text/css"
    } else {
        "text/javascript; charset=utf-8"
    };
    std::fs::read(folder.join(path)).map_or(StatusCode::NOT_FOUND.into_response(), |bytes| {
        ([("content-type", kind)], bytes).into_response()
    })
}
