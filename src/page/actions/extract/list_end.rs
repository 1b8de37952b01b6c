//! Telling the end of a list from a site that refused, failed or is slow to give more of it.
//!
//! A page makes many requests that have nothing to do with its rows. One counts if the same path
//! has been answered before, or if the extraction set it off after the last rows came.

use serde::Deserialize;
use serde_json::Value;

use crate::browser::Frame;
use crate::page::driver::TabDriver;
use crate::page::error::PageResult;
use crate::types::address::without_query;
use crate::types::text::quote;
use crate::types::traffic::{Answer, Channel, Destination, SentRequest};

/// Why a list that gives no more rows may still have some.
#[derive(derive_more::Display)]
pub(super) enum Doubt {
    #[display("the site did not give further rows: {_0}")]
    Failed(SentRequest),
    #[display("the page was still waiting for {_0}")]
    Unanswered(SentRequest),
    #[display("the page says {}", quote(_0))]
    ErrorShown(String),
}

/// A frame's requests, and any error beside its rows.
#[derive(Default)]
pub(super) struct LoadingState {
    requests: Vec<SentRequest>,
    error: String,
}

#[derive(Deserialize)]
struct Reply {
    origin: String,
    requests: String,
    error: String,
}

/// Addresses that differ only in their numbers, as the parts of a list do, have the same.
fn route(request: &SentRequest) -> String {
    without_query(&request.url).replace(|c: char| c.is_ascii_digit(), "")
}

fn succeeded(request: &SentRequest) -> bool {
    matches!(request.answer, Answer::Status(..400) | Answer::Answered)
}

impl LoadingState {
    pub(super) async fn of(driver: &TabDriver, frame: &Frame) -> PageResult<Self> {
        let reply: Reply = driver
            .probe_patiently(frame, "loadingTrouble", Value::Null)
            .await?;
        let mut requests = SentRequest::read_log(&reply.requests, 0, &reply.origin);
        requests.retain(|request| request.channel != Channel::Worker);
        for request in &mut requests {
            request.url = driver.secrets().redact(&request.url);
        }
        Ok(Self {
            requests,
            error: driver.secrets().redact(&reply.error),
        })
    }

    /// `rows_came_after` is the last request that was known when rows last came.
    pub(super) fn doubt(&self, rows_came_after: u64) -> Option<Doubt> {
        let is_for_more = |request: &SentRequest| request.by_action && request.id > rows_came_after;
        let route_works = |request: &SentRequest| {
            self.requests
                .iter()
                .any(|other| succeeded(other) && route(other) == route(request))
        };
        let was_retried = |request: &SentRequest| {
            self.requests
                .iter()
                .any(|later| later.id > request.id && later.url == request.url && succeeded(later))
        };
        for request in self.requests.iter().rev() {
            let is_own = request.destination != Destination::ThirdParty;
            let concerns_rows = route_works(request) || (is_for_more(request) && is_own);
            if request.has_failed() && concerns_rows && !was_retried(request) {
                return Some(Doubt::Failed(request.clone()));
            }
            if request.answer == Answer::Awaited && is_for_more(request) && concerns_rows {
                return Some(Doubt::Unanswered(request.clone()));
            }
        }
        (!self.error.is_empty()).then(|| Doubt::ErrorShown(self.error.clone()))
    }
}
