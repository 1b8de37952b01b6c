//! The token that a server's callers have to send.

use axum::http::HeaderMap;
use sha2::digest::Output;
use sha2::{Digest, Sha256};

pub(super) const ADVICE: &str = "send the server's token as `Authorization: Bearer TOKEN`";

/// Hashes are compared, so that the time that it takes says nothing of the token.
#[derive(Clone, Copy)]
pub(super) struct Bearer(Output<Sha256>);

impl Bearer {
    pub(super) fn new(token: &str) -> Self {
        Self(Sha256::digest(format!("Bearer {token}")))
    }

    pub(super) fn is_in(self, headers: &HeaderMap) -> bool {
        let given = headers.get("authorization");
        given.is_some_and(|given| Sha256::digest(given.as_bytes()) == self.0)
    }
}
