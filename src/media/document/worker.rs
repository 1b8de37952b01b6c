//! Work on a document, on a thread of its own and with a deadline.
//!
//! The work is told to stop once no one waits for it. A thread keeps its slot until it has ended,
//! so work that cannot be stopped takes a bounded number of them.

use std::time::Duration;

use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::error::DocumentError;

pub(super) const LONGEST: Duration = Duration::from_secs(120);
const MOST_THREADS: usize = 4;
/// A PDF's forms and fonts nest, and are followed by recursion.
const STACK: usize = 256 << 20;

static READERS: Workers = Workers::new();

/// Reads a file on a thread of its own, so that one that makes a parser panic or spin costs only this
/// call.
pub(super) async fn read_apart<T: Send + 'static>(
    work: impl FnOnce(&CancellationToken) -> Result<T, DocumentError> + Send + 'static,
) -> Result<T, DocumentError> {
    match READERS.run(work).await? {
        Ok(result) => result,
        Err(Unfinished::Panicked) => Err(DocumentError::broken("its reader gave up")),
        Err(Unfinished::Late) => Err(DocumentError::Slow {
            seconds: LONGEST.as_secs(),
        }),
    }
}

/// The threads for one kind of work.
pub(super) struct Workers(Semaphore);

/// Why work gave no result.
pub(super) enum Unfinished {
    Late,
    Panicked,
}

impl Workers {
    pub(super) const fn new() -> Self {
        Self(Semaphore::const_new(MOST_THREADS))
    }

    /// The work gets a token that is cancelled when its time is up, or when this is dropped.
    pub(super) async fn run<T: Send + 'static>(
        &'static self,
        work: impl FnOnce(&CancellationToken) -> T + Send + 'static,
    ) -> Result<Result<T, Unfinished>, DocumentError> {
        let Ok(Ok(slot)) = timeout(LONGEST, self.0.acquire()).await else {
            return Err(DocumentError::Busy);
        };
        let cancel = CancellationToken::new();
        let _cancel_on_drop = cancel.clone().drop_guard();
        let (sender, result) = oneshot::channel();
        let thread = std::thread::Builder::new().stack_size(STACK);
        thread.spawn(move || {
            let _slot = slot;
            let _ = sender.send(work(&cancel));
        })?;
        Ok(match timeout(LONGEST, result).await {
            Ok(sent) => sent.map_err(|_| Unfinished::Panicked),
            Err(_) => Err(Unfinished::Late),
        })
    }
}
