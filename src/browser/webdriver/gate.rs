//! Pausing requests for the gate, as BiDi messages.

use serde_json::{Value, json};

use crate::browser::Board;
use crate::browser::gate::{BLANK_PAGE, BLANK_PATH, Gate, Passage, passage};

/// The parameters of each `network.addIntercept` that the run needs.
pub(super) fn intercepts(gate: &dyn Gate) -> Vec<Value> {
    let needs = gate.needs();
    let blank = json!({ "phases": ["beforeRequestSent"], "urlPatterns": [{ "type": "pattern", "pathname": BLANK_PATH }] });
    let requests = if needs.judging {
        Some(json!({ "phases": ["beforeRequestSent"] }))
    } else {
        needs.logins.then_some(blank)
    };
    requests
        .into_iter()
        .chain(
            needs
                .credentials
                .then(|| json!({ "phases": ["authRequired"] })),
        )
        .collect()
}

/// The command that lets a paused request go on, or ends it. `again` says that it was challenged before.
pub(super) async fn answer(
    gate: &dyn Gate,
    board: &Board,
    method: &str,
    params: &Value,
    again: bool,
) -> (&'static str, Value) {
    let (request, url) = (
        &params["request"]["request"],
        params["request"]["url"].as_str().unwrap_or_default(),
    );
    if method == "network.authRequired" {
        let answer = match gate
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
    match passage(
        gate,
        url,
        params["navigation"].is_string()
            || matches!(
                destination,
                "document" | "iframe" | "frame" | "object" | "embed"
            ),
    )
    .await
    {
        Passage::Open => ("network.continueRequest", json!({ "request": request })),
        Passage::Blank => {
            let headers = json!([{ "name": "Content-Type", "value": { "type": "string", "value": "text/html" } }]);
            let body = json!({ "type": "string", "value": BLANK_PAGE });
            (
                "network.provideResponse",
                json!({ "request": request, "statusCode": 200, "headers": headers, "body": body }),
            )
        }
        Passage::Blocked(note) => {
            board.note(note);
            // Firefox reports no end of a navigation that was stopped this way.
            board.write_tab(params["context"].as_str().unwrap_or_default(), |tab| {
                (tab.navigating, tab.load_error) = (false, Some("it was blocked".into()))
            });
            ("network.failRequest", json!({ "request": request }))
        }
    }
}
