//! Work that blocks, such as a file lock or a key derivation.
//!
//! It stays off the runtime's one thread, which all batch rows and MCP calls share.

use crate::types::error::{Error, Result};

/// Runs `work` on a thread of its own. It goes on to its end even if this future is dropped.
pub(crate) async fn unblock<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|why| Error::Input(format!("work on a file broke down: {why}")))?
}
