//! This machine: processes, files, sockets, the environment and our own HTTP requests.
//!
//! It knows nothing of browsers or models. Code for one operating system stays in `os`.

pub(crate) mod csv_text;
pub(crate) mod download;
pub(crate) mod encoding;
pub(crate) mod env;
pub(crate) mod http;
pub(crate) mod os;
pub(crate) mod tunnel;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// What our locks guard stays whole through a panic, so poisoning is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does work that waits for a lock, a disk or a pipe on a thread of its own, so that other tasks
/// go on meanwhile. It runs to its end even if the future is dropped, so it needs its own deadline.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(ended) => match ended.try_into_panic() {
            Ok(panic) => std::panic::resume_unwind(panic),
            // The runtime is shutting down, and drops this future next.
            Err(_) => std::future::pending().await,
        },
    }
}
