//! Pausing requests for the gate, as BiDi messages.

use serde_json::{Value, json};

use crate::browser::SharedBrowserState;
use crate::browser::intercept::{BLANK_PAGE, BLANK_PATH, InterceptDecision, decide};
use crate::types::intercept::RequestInterceptor;

/// The parameters of each `network.addIntercept` that the run needs.
pub(super) fn intercepts(interceptor: &dyn RequestInterceptor) -> Vec<Value> {
    let intercept_options = interceptor.intercept_options();
    let blank = json!({ "phases": ["beforeRequestSent"], "urlPatterns": [{ "type": "pattern", "pathname": BLANK_PATH }] });
    let requests = if intercept_options.judging {
        Some(json!({ "phases": ["beforeRequestSent"] }))
    } else {
        intercept_options.logins.then_some(blank)
    };
    requests
        .into_iter()
        .chain(
            intercept_options
                .credentials
                .then(|| json!({ "phases": ["authRequired"] })),
        )
        .collect()
}

/// The command that lets a paused request go on, or ends it. `again` says that it was challenged before.
pub(super) async fn answer(
    interceptor: &dyn RequestInterceptor,
    shared_state: &SharedBrowserState,
    method: &str,
    params: &Value,
    again: bool,
) -> (&'static str, Value) {
    let (request, url) = (
        &params["request"]["request"],
        params["request"]["url"].as_str().unwrap_or_default(),
    );
    if method == "network.authRequired" {
        let answer = match interceptor
            .credentials(url, params["response"]["status"] == 407)
            .filter(|_| !again)
        {
            Some((username, password)) => {
                json!({ "request": request, "action": "provideCredentials", "credentials": { "type": "password", "username": username, "password": password } })
            }
            None => json!({ "request": request, "action": "cancel" }),
        };
        return ("network.continueWithAuth", answer);
    }
    let destination = params["request"]["destination"]
        .as_str()
        .unwrap_or_default();
    match decide(
        interceptor,
        url,
        params["navigation"].is_string()
            || matches!(
                destination,
                "document" | "iframe" | "frame" | "object" | "embed"
            ),
    )
    .await
    {
        InterceptDecision::Open => ("network.continueRequest", json!({ "request": request })),
        InterceptDecision::Blank => {
            let headers = json!([{ "name": "Content-Type", "value": { "type": "string", "value": "text/html" } }]);
            let body = json!({ "type": "string", "value": BLANK_PAGE });
            (
                "network.provideResponse",
                json!({ "request": request, "statusCode": 200, "headers": headers, "body": body }),
            )
        }
        InterceptDecision::Blocked(note) => {
            shared_state.note(note);
            // Firefox reports no end of a navigation that was stopped this way.
            shared_state.write_tab(params["context"].as_str().unwrap_or_default(), |tab| {
                (tab.navigating, tab.load_error) = (false, Some("it was blocked".into()))
            });
            ("network.failRequest", json!({ "request": request }))
        }
    }
}
