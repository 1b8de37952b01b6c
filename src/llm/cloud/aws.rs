//! Signing Bedrock's requests, with the credentials that the AWS command line would use.

use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use aws_config::Region;
use aws_config::default_provider::credentials::DefaultCredentialsChain;
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use tokio::sync::Mutex;

use super::Signer;
use crate::sys::http::insert_header;
use crate::types::text::with_causes;

/// Credentials are renewed this long before they expire.
const RENEWAL_MARGIN: Duration = Duration::from_secs(300);

pub(super) struct SigV4 {
    region: String,
    credentials: Mutex<Option<Credentials>>,
}

impl SigV4 {
    pub(super) fn new(region: &str) -> Self {
        Self {
            region: region.into(),
            credentials: Mutex::default(),
        }
    }

    async fn credentials(&self) -> Result<Credentials, String> {
        let mut kept = self.credentials.lock().await;
        let due = SystemTime::now() + RENEWAL_MARGIN;
        let lasts = |credentials: &&Credentials| credentials.expiry().is_none_or(|end| end > due);
        if let Some(credentials) = kept.as_ref().filter(lasts) {
            return Ok(credentials.clone());
        }
        let region = Region::new(self.region.clone());
        let chain = DefaultCredentialsChain::builder()
            .region(region)
            .build()
            .await;
        let fresh = chain.provide_credentials().await;
        Ok(kept.insert(fresh.map_err(|why| with_causes(&why))?).clone())
    }
}

#[async_trait]
impl Signer for SigV4 {
    async fn sign(&self, request: &mut reqwest::Request) -> Result<(), String> {
        let identity = self.credentials().await?.into();
        let params = SigningParams::builder()
            .identity(&identity)
            .region(&self.region)
            .name("bedrock")
            .time(SystemTime::now())
            .settings(SigningSettings::default())
            .build()
            .map_err(|why| why.to_string())?;
        let body = request.body().and_then(reqwest::Body::as_bytes);
        let signable = SignableRequest::new(
            request.method().as_str(),
            request.url().as_str(),
            std::iter::empty(),
            SignableBody::Bytes(body.unwrap_or_default()),
        );
        let signed = signable.and_then(|signable| sign(signable, &params.into()));
        let (instructions, _) = signed.map_err(|why| why.to_string())?.into_parts();
        for (name, value) in instructions.headers() {
            insert_header(request.headers_mut(), name, value).ok_or("its token cannot be sent")?;
        }
        Ok(())
    }
}
