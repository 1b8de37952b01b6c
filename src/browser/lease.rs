//! A browser that someone else runs, and perhaps bills for, until we give it back.

use std::sync::Mutex;
use std::time::Duration;

use reqwest::Method;
use reqwest::header::HeaderMap;
use url::Url;

use crate::sys::lock;

const DEADLINE: Duration = Duration::from_secs(5);
const ATTEMPTS: usize = 2;

/// The request that gives it back. It is sent once, on drop if not before.
pub(super) struct Lease(Mutex<Option<(Method, Url, HeaderMap)>>);

impl Lease {
    pub(super) fn new(method: Method, url: Url, headers: HeaderMap) -> Self {
        Self(Mutex::new(Some((method, url, headers))))
    }

    /// False if the service did not confirm it.
    pub(super) async fn release(&self) -> bool {
        let request = lock(&self.0).clone();
        let released = match request {
            Some(request) => send(request).await,
            None => true,
        };
        lock(&self.0).take();
        released
    }
}

async fn send((method, url, headers): (Method, Url, HeaderMap)) -> bool {
    let Ok(client) = crate::sys::http::client_for(&url)
        .timeout(DEADLINE)
        .default_headers(headers)
        .build()
    else {
        return false;
    };
    for _ in 0..ATTEMPTS {
        let request = client.request(method.clone(), url.clone());
        let response = if method == Method::POST {
            request.json(&serde_json::json!({}))
        } else {
            request
        }
        .send()
        .await;
        if response.is_ok_and(|response| response.status().is_success() || response.status() == 404)
        {
            return true;
        }
    }
    false
}

impl Drop for Lease {
    /// The process may be about to end, so this waits, on a runtime of its own.
    fn drop(&mut self) {
        if let Some(request) = lock(&self.0).take() {
            let runtime = || {
                tokio::runtime::Builder::new_current_thread()
                    .enable_all()
                    .build()
            };
            let _ = std::thread::spawn(move || {
                runtime().map(|runtime| runtime.block_on(send(request)))
            })
            .join();
        }
    }
}
