//! What a backend asks before a request leaves. The answers are the policy's.

use crate::types::denial::Denial;
use crate::types::intercept::RequestInterceptor;

/// A page at this path is answered by us, empty, so that an origin's storage can be reached
/// without asking its server.
pub(crate) const BLANK_PATH: &str = "/.browse-url-blank";

/// Its icon keeps the browser from asking the server for one.
pub(super) const BLANK_PAGE: &str = "<!doctype html><link rel=icon href=\"data:,\">";

pub(super) enum InterceptDecision {
    Open,
    Blank,
    Blocked(Denial),
}

/// The fate of a request that a backend has paused.
pub(super) async fn decide(
    interceptor: &dyn RequestInterceptor,
    url: &str,
    is_page: bool,
) -> InterceptDecision {
    if !is_page {
        return InterceptDecision::Open;
    }
    if url.ends_with(BLANK_PATH) {
        return InterceptDecision::Blank;
    }
    match interceptor.judge(url).await {
        Ok(()) => InterceptDecision::Open,
        Err(denial) => InterceptDecision::Blocked(denial),
    }
}

/// A name that never resolves. As the proxy for all other hosts, it closes sockets and workers
/// that no interception sees.
pub(super) const NO_PROXY: &str = "blocked.invalid:80";

/// The value of Chromium's `net.network_prediction_options` at which it loads no page ahead.
pub(super) const NEVER_PRELOAD: u8 = 2;
