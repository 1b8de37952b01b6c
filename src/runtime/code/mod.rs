//! `run_code`: a model's JavaScript over the checked actions.
//!
//! The code runs in an engine of our own, never in the page. Each of its actions goes through
//! [`BrowserSession::perform`](super::browser_session::BrowserSession::perform) as a single one
//! does, and the first that fails stops it.

mod call;
mod emitter;
mod engine;
mod host;
mod ledger;
mod runner;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

pub(crate) use host::{CodeHost, Parts, Withheld};
pub(crate) use ledger::Ledger;

use self::runner::Runner;
use super::perform::{ActionRequest, Performed, Picture};
use crate::page::effect::{ActionResult, Report};
use crate::page::refusal::Refusal;
use crate::types::error::Result;

/// Runs the `code` of the request's action, from its intent to its record.
pub(crate) async fn run_code(
    host: &mut dyn CodeHost,
    request: ActionRequest<'_>,
    code: &str,
    ledger: Ledger,
) -> Result<Performed> {
    let began = Instant::now();
    host.parts().session.record_intent(request).await?;
    let (report, typed_secrets) = Runner::new(host, code, request.step, ledger).run().await?;

    let Parts { session, page, .. } = host.parts();
    let snapshot = page.snapshot(request.picture != Picture::None).await?;
    let mut hasher = DefaultHasher::new();
    (
        snapshot.fingerprint(),
        &report.output,
        report.emitted_in_all,
    )
        .hash(&mut hasher);
    let has_acted = report.actions > 0;
    let stop_line = report.stop.as_ref().and_then(|stop| stop.line.as_ref());
    let stops_at = match stop_line {
        Some((number, _)) if has_acted || !report.emitted.is_empty() => *number,
        _ => 0,
    };
    let mut result = ActionResult::off_page(match report.stop {
        None => Ok(Report::Code(report.into())),
        Some(_) => Err(Refusal::Code(report.into())),
    });
    result.page_changed = has_acted;
    result.fingerprint = hasher.finish();
    result.phases.act = began.elapsed();
    result.expected.stops_at = stops_at;
    result.trace.typed_secrets = typed_secrets;
    session
        .record_result(page, request, result, Vec::new())
        .await
}
