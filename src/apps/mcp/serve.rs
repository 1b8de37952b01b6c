//! The MCP server's two transports: stdio and streamable HTTP.

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use rmcp::ServiceExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::server::{Server, Shared};
use crate::apps::bearer::{ADVICE, Bearer};
use crate::apps::session::ServerSettings;
use crate::types::error::{Error, Result};

const STDIN_BUFFER_BYTES: usize = 64 << 10;

/// Serves until the client closes its end, or `stop` ends.
pub async fn serve_stdio(config: ServerSettings, stop: impl Future<Output = ()>) -> Result<()> {
    let shared = Shared::new(config)?;
    // Running calls stop as the input does.
    let input = read_stdin(shared.stop.clone());
    let serve = async {
        let server = Server::new(shared.clone());
        if let Ok(service) = server.serve((input, tokio::io::stdout())).await {
            let _ = service.waiting().await;
        }
    };
    tokio::select! {
        () = serve => {}
        () = stop => {}
    }
    shared.shut_down().await;
    Ok(())
}

/// A thread of its own reads, since the runtime would wait for its own reader at the end.
fn read_stdin(ended: CancellationToken) -> DuplexStream {
    let (reader, mut writer) = tokio::io::duplex(STDIN_BUFFER_BYTES);
    let runtime = tokio::runtime::Handle::current();
    std::thread::spawn(move || {
        for mut line in std::io::stdin().lines().map_while(Result::ok) {
            line.push('\n');
            if runtime.block_on(writer.write_all(line.as_bytes())).is_err() {
                break;
            }
        }
        ended.cancel();
    });
    reader
}

/// Serves at `/mcp` for whoever has the token, unless a web page of another origin asks.
pub async fn serve_http(
    config: ServerSettings,
    listener: TcpListener,
    token: &str,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let shared = Shared::new(config)?;
    let cannot_listen = |why| Error::Input(format!("the server cannot listen: {why}"));
    let port = listener.local_addr().map_err(cannot_listen)?.port();
    let router = router(shared.clone(), port, token);
    let served = tokio::select! {
        served = axum::serve(listener, router).into_future() => served.map_err(cannot_listen),
        () = stop => Ok(()),
    };
    shared.shut_down().await;
    served
}

fn router(shared: Arc<Shared>, port: u16, token: &str) -> Router {
    let origins = ["127.0.0.1", "localhost"].map(|host| format!("http://{host}:{port}"));
    let config = StreamableHttpServerConfig::default()
        .with_cancellation_token(shared.stop.child_token())
        .with_allowed_origins(origins);
    let service = StreamableHttpService::new(
        move || Ok(Server::new(shared.clone())),
        Arc::new(LocalSessionManager::default()),
        config,
    );
    let bearer = Bearer::new(token);
    let guard = move |request, next| authorize(bearer, request, next);
    Router::new()
        .nest_service("/mcp", service)
        .layer(middleware::from_fn(guard))
}

async fn authorize(bearer: Bearer, request: Request, next: Next) -> Response {
    if bearer.is_in(request.headers()) {
        return next.run(request).await;
    }
    (StatusCode::UNAUTHORIZED, ADVICE).into_response()
}
