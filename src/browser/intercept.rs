//! What a backend asks before a request leaves. The answers are the policy's.

use crate::types::denial::Denial;
use crate::types::intercept::{Outgoing, Purpose, RequestInterceptor, Verdict};

/// A page at this path is answered by us, empty, so that an origin's storage can be reached
/// without asking its server.
pub(crate) const BLANK_PATH: &str = "/.browse-url-blank";

/// Its icon keeps the browser from asking the server for one.
pub(super) const BLANK_PAGE: &str = "<!doctype html><link rel=icon href=\"data:,\">";

pub(super) enum InterceptDecision {
    Open,
    Blank,
    Blocked(Denial),
    /// Its place is open, and what it carries is not.
    Dropped(Option<Denial>),
}

/// The fate of a request that a backend has paused.
pub(super) async fn decide(
    interceptor: &dyn RequestInterceptor,
    request: &Outgoing,
) -> InterceptDecision {
    if request.purpose == Purpose::Page {
        if request.url.ends_with(BLANK_PATH) {
            return InterceptDecision::Blank;
        }
        if let Err(denial) = interceptor.judge(&request.url).await {
            return InterceptDecision::Blocked(denial);
        }
    }
    match interceptor.judge_request(request).await {
        Verdict::Send => InterceptDecision::Open,
        Verdict::Drop(denial) => InterceptDecision::Dropped(denial),
    }
}

/// A name that never resolves. As the proxy for all other hosts, it closes sockets and workers
/// that no interception sees.
pub(super) const NO_PROXY: &str = "blocked.invalid:80";

/// The value of Chromium's `net.network_prediction_options` at which it loads no page ahead.
pub(super) const NEVER_PRELOAD: u8 = 2;
