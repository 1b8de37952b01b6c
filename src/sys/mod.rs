//! This machine: processes, files, sockets, the environment and our own HTTP requests.
//!
//! It knows nothing of browsers or models. Code for one operating system stays in `os`.

pub(crate) mod download;
pub(crate) mod encoding;
pub(crate) mod env;
pub(crate) mod http;
pub(crate) mod os;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// What our locks guard stays whole through a panic, so poisoning is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
