//! Tokens for Azure OpenAI, from Microsoft Entra ID.

use std::sync::Arc;

use async_trait::async_trait;
use azure_core::credentials::{AccessToken, TokenCredential};
use azure_core::time::{Duration, OffsetDateTime};
use azure_identity::{
    ClientSecretCredential, DeveloperToolsCredential, ManagedIdentityCredential,
    ManagedIdentityCredentialOptions, UserAssignedId, WorkloadIdentityCredential,
};
use tokio::sync::Mutex;

use super::{Signer, add_bearer};
use crate::types::text::with_causes;

const SCOPE: &str = "https://cognitiveservices.azure.com/.default";
/// A token is renewed this long before it expires.
const RENEWAL_MARGIN: Duration = Duration::minutes(5);

#[derive(Default)]
pub(super) struct Entra(Mutex<Option<AccessToken>>);

/// Microsoft's crate has no default chain, so the variables that its other SDKs read choose.
fn credential() -> azure_core::Result<Arc<dyn TokenCredential>> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let client = variable("AZURE_CLIENT_ID");
    if let Some(secret) = variable("AZURE_CLIENT_SECRET") {
        let tenant = variable("AZURE_TENANT_ID").unwrap_or_default();
        let client = client.unwrap_or_default();
        return Ok(ClientSecretCredential::new(
            &tenant,
            client,
            secret.into(),
            None,
        )?);
    }
    if variable("AZURE_FEDERATED_TOKEN_FILE").is_some() {
        return Ok(WorkloadIdentityCredential::new(None)?);
    }
    let named = variable("AZURE_TOKEN_CREDENTIALS");
    if variable("IDENTITY_ENDPOINT").is_some()
        || named.as_deref() == Some("ManagedIdentityCredential")
    {
        let options = ManagedIdentityCredentialOptions {
            user_assigned_id: client.map(UserAssignedId::ClientId),
            ..Default::default()
        };
        return Ok(ManagedIdentityCredential::new(Some(options))?);
    }
    Ok(DeveloperToolsCredential::new(None)?)
}

async fn fresh_token() -> azure_core::Result<AccessToken> {
    credential()?.get_token(&[SCOPE], None).await
}

#[async_trait]
impl Signer for Entra {
    async fn sign(&self, request: &mut reqwest::Request) -> Result<(), String> {
        let mut kept = self.0.lock().await;
        let due = OffsetDateTime::now_utc() + RENEWAL_MARGIN;
        let token = match kept.take().filter(|token| token.expires_on > due) {
            Some(token) => token,
            None => fresh_token().await.map_err(|why| with_causes(&why))?,
        };
        add_bearer(request, kept.insert(token).token.secret())
    }
}
