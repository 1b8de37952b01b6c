//! What a command does on Ctrl-C or a signal to end.

use browse_url::Error;
use browse_url::internal::interruption;

use crate::cli::output::exit::Exit;

/// Drops the command, for one that has nothing to save.
pub async fn unless_interrupted(
    command: impl Future<Output = Result<Exit, Error>>,
) -> Result<Exit, Error> {
    tokio::select! {
        () = interruption() => Ok(Exit::Interrupted),
        result = command => result,
    }
}

/// Calls `stop`, for a command that ends in order. Signals are caught from this call on.
pub fn on_interrupt(stop: impl FnOnce() + Send + 'static) {
    let interrupted = interruption();
    tokio::spawn(async move {
        interrupted.await;
        stop();
    });
}
