//! The MCP server's two transports.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware;
use axum::middleware::Next;
use axum::response::IntoResponse;
use rmcp::ServiceExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::{Browsers, Common, Offer, Server};
use crate::types::error::{Error, Result};

const LONGEST_END: Duration = Duration::from_secs(30);

impl Common {
    fn new(offer: Offer) -> Result<Arc<Self>> {
        offer.job.check_for_clients()?;
        let offer = Arc::new(offer);
        let idle = crate::apps::session::idle_limit()?;
        let stop = CancellationToken::new();
        let work = TaskTracker::new();
        let browsers = Self::closing(&work, Browsers::new(offer.clone(), idle), stop.clone());
        Ok(Arc::new(Self {
            offer,
            idle,
            browsers,
            stop,
            work,
        }))
    }

    fn server(self: &Arc<Self>) -> Server {
        Server {
            common: self.clone(),
            own: Default::default(),
        }
    }

    async fn end(&self) {
        self.stop.cancel();
        self.work.close();
        let _ = tokio::time::timeout(LONGEST_END, self.work.wait()).await;
    }
}

/// Serves until the client closes its end, or `stop` ends.
pub async fn serve_stdio(offer: Offer, stop: impl Future<Output = ()>) -> Result<()> {
    let common = Common::new(offer)?;
    let (input, mut feed) = tokio::io::duplex(1 << 16);
    // A thread of its own reads, since the runtime would wait for its own reader at the end. Running calls stop as the input does.
    let runtime = tokio::runtime::Handle::current();
    let ended = common.stop.clone();
    std::thread::spawn(move || {
        let _ = std::io::stdin()
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| runtime.block_on(feed.write_all((line + "\n").as_bytes())));
        ended.cancel();
    });
    let serve = async {
        if let Ok(service) = common.server().serve((input, tokio::io::stdout())).await {
            let _ = service.waiting().await;
        }
    };
    tokio::select! {
        () = serve => {}
        () = stop => {}
    }
    common.end().await;
    Ok(())
}

/// Serves at `/mcp` for whoever has the token, unless a web page of another origin asks.
pub async fn serve_http(
    offer: Offer,
    listener: TcpListener,
    token: &str,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let common = Common::new(offer)?;
    let cannot = |why: std::io::Error| Error::Input(format!("the server cannot listen: {why}"));
    let origins = ["127.0.0.1", "localhost"].map(|host| {
        listener
            .local_addr()
            .map(|address| format!("http://{host}:{}", address.port()))
    });
    let config =
        StreamableHttpServerConfig::default().with_cancellation_token(common.stop.child_token());
    let config = config.with_allowed_origins(
        origins
            .into_iter()
            .collect::<Result<Vec<_>, _>>()
            .map_err(cannot)?,
    );
    let servers = common.clone();
    let service = StreamableHttpService::new(
        move || Ok(servers.server()),
        Arc::new(LocalSessionManager::default()),
        config,
    );
    // Hashes are compared, so that the time that it takes says nothing of the token.
    let wanted = Sha256::digest(format!("Bearer {token}"));
    let guard = move |request: Request, next: Next| async move {
        match request
            .headers()
            .get("authorization")
            .filter(|given| Sha256::digest(given.as_bytes()) == wanted)
        {
            Some(_) => next.run(request).await,
            None => (
                StatusCode::UNAUTHORIZED,
                "send the server's token as `Authorization: Bearer TOKEN`",
            )
                .into_response(),
        }
    };
    let router = axum::Router::new()
        .nest_service("/mcp", service)
        .layer(middleware::from_fn(guard));
    let served = tokio::select! {
        served = axum::serve(listener, router).into_future() => served.map_err(cannot),
        () = stop => Ok(()),
    };
    common.end().await;
    served
}
