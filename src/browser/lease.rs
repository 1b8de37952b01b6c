//! A browser that someone else runs, and perhaps bills for, until we give it back.

use std::sync::Mutex;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Method, StatusCode};
use serde_json::json;
use url::Url;

use crate::sys::http::client_for;
use crate::sys::lock;

const RELEASE_TIMEOUT: Duration = Duration::from_secs(5);
const RELEASE_ATTEMPTS: usize = 2;

/// Holds the request that gives the browser back. It is sent once, on drop if not before.
pub(super) struct Lease(Mutex<Option<ReleaseRequest>>);

#[derive(Clone)]
struct ReleaseRequest {
    method: Method,
    url: Url,
    headers: HeaderMap,
}

impl Lease {
    pub(super) fn new(method: Method, url: Url, headers: HeaderMap) -> Self {
        let request = ReleaseRequest {
            method,
            url,
            headers,
        };
        Self(Mutex::new(Some(request)))
    }

    /// False if the service did not confirm it.
    pub(super) async fn release(&self) -> bool {
        // The request stays in place meanwhile, so that it is sent on drop if this is cancelled.
        let Some(request) = lock(&self.0).clone() else {
            return true;
        };
        let released = request.send().await;
        *lock(&self.0) = None;
        released
    }
}

impl Drop for Lease {
    /// The process may be about to end, so this waits, on a runtime of its own.
    fn drop(&mut self) {
        let Some(request) = lock(&self.0).take() else {
            return;
        };
        let thread = std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build();
            if let Ok(runtime) = runtime {
                runtime.block_on(request.send());
            }
        });
        let _ = thread.join();
    }
}

impl ReleaseRequest {
    /// True if the browser was released, or is unknown to the service.
    async fn send(self) -> bool {
        let builder = client_for(&self.url)
            .timeout(RELEASE_TIMEOUT)
            .default_headers(self.headers);
        let Ok(client) = builder.build() else {
            return false;
        };
        for _ in 0..RELEASE_ATTEMPTS {
            let mut request = client.request(self.method.clone(), self.url.clone());
            if self.method == Method::POST {
                request = request.json(&json!({}));
            }
            if let Ok(response) = request.send().await
                && (response.status().is_success() || response.status() == StatusCode::NOT_FOUND)
            {
                return true;
            }
        }
        false
    }
}
