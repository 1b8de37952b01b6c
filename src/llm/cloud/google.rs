//! Tokens for Vertex AI, from Google's Application Default Credentials.

use std::sync::Arc;

use async_trait::async_trait;
use gcp_auth::TokenProvider;
use tokio::sync::OnceCell;

use super::{Signer, add_bearer};
use crate::types::text::with_causes;

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

/// The provider keeps a token until it expires.
#[derive(Default)]
pub(super) struct DefaultCredentials(OnceCell<Arc<dyn TokenProvider>>);

#[async_trait]
impl Signer for DefaultCredentials {
    async fn sign(&self, request: &mut reqwest::Request) -> Result<(), String> {
        let in_words = |why: gcp_auth::Error| with_causes(&why);
        let provider = self.0.get_or_try_init(gcp_auth::provider).await;
        let token = provider.map_err(in_words)?.token(&[SCOPE]).await;
        add_bearer(request, token.map_err(in_words)?.as_str())
    }
}
