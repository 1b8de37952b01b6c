//! The one retry layer, around any model.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::{Model, ModelError, ModelErrorKind, Quota, Reply, Request};
use crate::types::event::Reporter;

const ATTEMPTS_WHEN_BUSY: u32 = 7;
const ATTEMPTS_WHEN_UNREACHABLE: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// A provider that asks for a longer wait has a quota that waiting will not cure.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// The deadline of a model that has none of its own.
const LONGEST_CALL: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub(crate) struct Client {
    pub model: Arc<dyn Model>,
    pub reporter: Reporter,
    pub quota: Option<Arc<Quota>>,
}

impl Client {
    pub(crate) async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        self.retrying(|| self.model.complete(request))
            .await
            .inspect(|reply| {
                self.quota
                    .iter()
                    .for_each(|quota| quota.spend(reply.tokens.total()))
            })
    }

    pub(crate) async fn transcribe(&self, wave: Vec<u8>) -> Result<String, ModelError> {
        self.retrying(|| self.model.transcribe(wave.clone())).await
    }

    async fn retrying<'a, T>(
        &self,
        call: impl Fn() -> BoxFuture<'a, Result<T, ModelError>>,
    ) -> Result<T, ModelError> {
        let mut attempt = 1;
        loop {
            if let Some(quota) = &self.quota {
                quota.turn().await;
            }
            let error = match tokio::time::timeout(LONGEST_CALL, call()).await {
                Ok(Ok(reply)) => return Ok(reply),
                Ok(Err(error)) => error,
                Err(_) => {
                    return Err(ModelError::new(
                        ModelErrorKind::Unreachable,
                        "the model gave no answer in an hour",
                    ));
                }
            };
            let attempts = match error.kind {
                ModelErrorKind::Busy => ATTEMPTS_WHEN_BUSY,
                ModelErrorKind::Unreachable => ATTEMPTS_WHEN_UNREACHABLE,
                _ => return Err(error),
            };
            let wait = error.retry_after.unwrap_or_else(|| {
                (FIRST_BACKOFF * 2u32.pow(attempt - 1)).mul_f64(1.0 - fastrand::f64() / 4.0)
            });
            if attempt >= attempts {
                return Err(ModelError {
                    message: format!("{error} (tried {attempt} times)"),
                    ..error
                });
            }
            if wait > LONGEST_WAIT {
                return Err(ModelError {
                    message: format!("{error} (it asks for a wait of {} s)", wait.as_secs()),
                    ..error
                });
            }
            self.reporter.notice(format!(
                "{error}; trying again in {:.1} s",
                wait.as_secs_f64()
            ));
            self.quota
                .iter()
                .filter(|_| error.kind == ModelErrorKind::Busy)
                .for_each(|quota| quota.hold_off(wait));
            tokio::time::sleep(wait).await;
            attempt += 1;
        }
    }
}
