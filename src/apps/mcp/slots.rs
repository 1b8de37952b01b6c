//! The server's one limit on browsers, which all clients and all tools share.
//!
//! A `browse_url` call holds a slot until its run has ended, and a session for as long as it has a
//! browser. Calls that find none free wait in the order in which they came.

use std::num::NonZeroU16;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::sys::env::Env;
use crate::types::error::{Error, Result};

const LIMIT_VARIABLE: &str = "BROWSE_URL_MCP_BROWSERS";
const DEFAULT_LIMIT: usize = 8;
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// The right to one browser, until it is dropped.
pub(super) type Slot = OwnedSemaphorePermit;

#[derive(Clone)]
pub(super) struct Slots {
    free: Arc<Semaphore>,
    limit: usize,
}

impl Slots {
    pub(super) fn new() -> Result<Self> {
        let limit = match Env::load()?.get(LIMIT_VARIABLE) {
            Some(given) => parse_limit(&given)?,
            None => DEFAULT_LIMIT,
        };
        Ok(Self {
            free: Arc::new(Semaphore::new(limit)),
            limit,
        })
    }

    pub(super) fn are_all_taken(&self) -> bool {
        self.free.available_permits() == 0
    }

    pub(super) async fn take(&self) -> Result<Slot> {
        match timeout(LONGEST_WAIT, self.free.clone().acquire_owned()).await {
            Ok(Ok(slot)) => Ok(slot),
            Ok(Err(_)) | Err(_) => Err(Error::Input(format!(
                "nothing was done: all {} browsers of this server stayed in use for {} s. \
                 Close one with browser_session, or have the user raise {LIMIT_VARIABLE}",
                self.limit,
                LONGEST_WAIT.as_secs()
            ))),
        }
    }
}

fn parse_limit(given: &str) -> Result<usize> {
    match given.parse::<NonZeroU16>() {
        Ok(limit) => Ok(limit.get().into()),
        Err(_) => Err(Error::Input(format!(
            "{LIMIT_VARIABLE} must be a number of browsers above 0"
        ))),
    }
}

/// For a call that was given up while it waited.
pub(super) fn cancelled() -> Error {
    Error::Input("nothing was done: the call was cancelled while it waited for a browser".into())
}
