//! The one retry layer, around any model.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;

use super::{Model, ModelError, ModelErrorKind, Quota, Reply, Request};
use crate::types::reporter::Reporter;
use crate::types::usage::Tokens;

const ATTEMPTS_WHEN_BUSY: u32 = 7;
/// With a backoff between them, they take about four minutes: most limits count by the minute.
const ATTEMPTS_WHEN_RATE_LIMITED: u32 = 15;
const ATTEMPTS_WHEN_UNREACHABLE: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// The largest share that is taken off a backoff at random.
const JITTER: f64 = 0.25;
/// A provider that asks for a longer wait has a quota that waiting will not cure.
const MAX_RETRY_DELAY: Duration = Duration::from_secs(120);
/// The deadline of a model that has none of its own.
const CALL_TIMEOUT: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub(crate) struct Client {
    pub model: Arc<dyn Model>,
    pub reporter: Reporter,
    pub quota: Option<Arc<Quota>>,
}

impl Client {
    /// The tokens of a reply, and of an error, include those of the attempts before it.
    pub(crate) async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        let purpose = request.schema_name.as_str();
        let call = || self.model.complete(request);
        let mut wasted = Tokens::default();
        let mut result = self.with_retries(purpose, call, &mut wasted).await;
        let tokens = match &mut result {
            Ok(reply) => &mut reply.tokens,
            Err(error) => &mut error.tokens,
        };
        tokens.add(wasted);
        tracing::debug!(
            purpose,
            input_tokens = tokens.input,
            output_tokens = tokens.output,
            cached_tokens = tokens.cached,
            "model usage"
        );
        if let Some(quota) = &self.quota {
            quota.spend(*tokens);
        }
        result
    }

    pub(crate) async fn transcribe(&self, wave: Vec<u8>) -> Result<String, ModelError> {
        let call = || self.model.transcribe(wave.clone());
        self.with_retries("transcript", call, &mut Tokens::default())
            .await
    }

    /// `purpose` names the call in the log. What the attempts before the last one cost is added to
    /// `wasted`.
    async fn with_retries<'a, T>(
        &self,
        purpose: &str,
        call: impl Fn() -> BoxFuture<'a, Result<T, ModelError>>,
        wasted: &mut Tokens,
    ) -> Result<T, ModelError> {
        let mut attempt = 1;
        loop {
            if let Some(quota) = &self.quota {
                quota.wait_for_turn().await;
            }
            let started = Instant::now();
            let Ok(result) = tokio::time::timeout(CALL_TIMEOUT, call()).await else {
                return Err(ModelError::new(
                    ModelErrorKind::Unreachable,
                    "the model gave no answer in an hour",
                ));
            };
            let ms = started.elapsed().as_millis();
            let failure = result.as_ref().err().map(|error| error.kind);
            tracing::debug!(purpose, attempt, ms, ?failure, "model call");
            let error = match result {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };

            let delay = retry_delay(&error, attempt)?;
            tracing::debug!(
                purpose,
                attempt,
                delay_ms = delay.as_millis(),
                "model retry"
            );
            wasted.add(error.tokens);
            let patience = if is_open_ended_rate_limit(&error) {
                "this rate limit is waited out for about 4 minutes; "
            } else {
                ""
            };
            self.reporter.notice(format!(
                "{error}; {patience}trying again in {:.1} s",
                delay.as_secs_f64()
            ));
            if error.kind == ModelErrorKind::Busy
                && let Some(quota) = &self.quota
            {
                quota.pause_for(delay);
            }
            tokio::time::sleep(delay).await;
            attempt += 1;
        }
    }
}

/// How long to wait after this failed attempt, or else the error to give up with.
fn retry_delay(error: &ModelError, attempt: u32) -> Result<Duration, ModelError> {
    let give_up = |reason: String| ModelError {
        message: format!("{error} ({reason})"),
        ..error.clone()
    };
    let Some(max_attempts) = max_attempts(error) else {
        return Err(error.clone());
    };
    if attempt >= max_attempts {
        return Err(give_up(format!("tried {attempt} times")));
    }
    let delay = error.retry_after.unwrap_or_else(|| backoff(attempt));
    if delay > MAX_RETRY_DELAY {
        let seconds = delay.as_secs();
        return Err(give_up(format!("it asks for a wait of {seconds} s")));
    }
    Ok(delay)
}

fn is_open_ended_rate_limit(error: &ModelError) -> bool {
    error.is_rate_limit && error.retry_after.is_none()
}

/// None for a failure that another attempt would only repeat.
fn max_attempts(error: &ModelError) -> Option<u32> {
    match error.kind {
        ModelErrorKind::Busy if is_open_ended_rate_limit(error) => Some(ATTEMPTS_WHEN_RATE_LIMITED),
        ModelErrorKind::Busy => Some(ATTEMPTS_WHEN_BUSY),
        ModelErrorKind::Unreachable => Some(ATTEMPTS_WHEN_UNREACHABLE),
        ModelErrorKind::Key
        | ModelErrorKind::Billing
        | ModelErrorKind::UnknownModel
        | ModelErrorKind::Refused
        | ModelErrorKind::CutOff
        | ModelErrorKind::NoImages
        | ModelErrorKind::BadReply
        | ModelErrorKind::Other => None,
    }
}

fn backoff(attempt: u32) -> Duration {
    let full = LONGEST_BACKOFF.min(FIRST_BACKOFF * 2u32.pow(attempt - 1));
    full.mul_f64(1.0 - fastrand::f64() * JITTER)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_limit_is_waited_out_for_minutes_and_a_failing_server_is_not() {
        let seconds_waited = |is_rate_limit| {
            let error = ModelError {
                is_rate_limit,
                ..ModelError::new(ModelErrorKind::Busy, "")
            };
            let delays = (1..).map_while(|attempt| retry_delay(&error, attempt).ok());
            delays.sum::<Duration>().as_secs()
        };
        assert!((200..300).contains(&seconds_waited(true)));
        assert!(seconds_waited(false) < 40);
    }
}
