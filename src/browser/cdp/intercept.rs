//! Pausing requests for the gate.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Shared;
use super::connection::Event;
use crate::browser::intercept::{BLANK_PAGE, BLANK_PATH, InterceptDecision, decide};
use crate::sys::lock;

/// How many challenges are remembered, so that a wrong password is sent once and not for ever.
const MOST_CHALLENGES: usize = 1000;

impl Shared {
    /// The parameters of `Fetch.enable`, if any request has to be paused.
    pub(super) fn interception(&self) -> Option<Value> {
        let intercept_options = self.settings.interceptor.intercept_options();
        let pattern = match () {
            () if intercept_options.credentials => json!({ "urlPattern": "*" }),
            () if intercept_options.judging => json!({ "resourceType": "Document" }),
            () if intercept_options.logins => json!({ "urlPattern": format!("*{BLANK_PATH}") }),
            () => return None,
        };
        Some(json!({ "patterns": [pattern], "handleAuthRequests": intercept_options.credentials }))
    }

    pub(super) async fn paused(
        self: Arc<Self>,
        Event {
            method,
            session,
            params,
        }: Event,
    ) {
        let id = &params["requestId"];
        let url = params["request"]["url"].as_str().unwrap_or_default();
        let interceptor = &*self.settings.interceptor;
        let (command, answer) = if method == "Fetch.authRequired" {
            let mut registry = lock(&self.registry);
            if registry.challenged.len() > MOST_CHALLENGES {
                registry.challenged.clear();
            }
            let source = &params["authChallenge"]["source"];
            let response = match interceptor
                .credentials(url, source == "Proxy")
                .filter(|_| registry.challenged.insert(format!("{id}{source}")))
            {
                Some((username, password)) => {
                    json!({ "response": "ProvideCredentials", "username": username, "password": password })
                }
                None => json!({ "response": "CancelAuth" }),
            };
            (
                "Fetch.continueWithAuth",
                json!({ "requestId": id, "authChallengeResponse": response }),
            )
        } else {
            match decide(interceptor, url, params["resourceType"] == "Document").await {
                InterceptDecision::Open => ("Fetch.continueRequest", json!({ "requestId": id })),
                InterceptDecision::Blank => {
                    let headers = json!([{ "name": "Content-Type", "value": "text/html" }]);
                    (
                        "Fetch.fulfillRequest",
                        json!({ "requestId": id, "responseCode": 200, "responseHeaders": headers, "body": BASE64_STANDARD.encode(BLANK_PAGE) }),
                    )
                }
                InterceptDecision::Blocked(note) => {
                    self.shared_state.note(note);
                    // `Aborted` would leave a popup whose screenshot hangs.
                    (
                        "Fetch.failRequest",
                        json!({ "requestId": id, "errorReason": "BlockedByClient" }),
                    )
                }
            }
        };
        self.connection.tell(&session, command, answer);
    }
}
