//! Pausing requests for the gate.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Shared;
use super::connection::Event;
use crate::browser::gate::{BLANK_PAGE, BLANK_PATH, Passage, passage};
use crate::lock;

/// How many challenges are remembered, so that a wrong password is sent once and not for ever.
const MOST_CHALLENGES: usize = 1000;

impl Shared {
    /// The parameters of `Fetch.enable`, if any request has to be paused.
    pub(super) fn interception(&self) -> Option<Value> {
        let needs = self.settings.gate.needs();
        let pattern = match () {
            () if needs.credentials => json!({ "urlPattern": "*" }),
            () if needs.judging => json!({ "resourceType": "Document" }),
            () if needs.logins => json!({ "urlPattern": format!("*{BLANK_PATH}") }),
            () => return None,
        };
        Some(json!({ "patterns": [pattern], "handleAuthRequests": needs.credentials }))
    }

    pub(super) async fn paused(
        self: Arc<Self>,
        Event {
            method,
            session,
            params,
        }: Event,
    ) {
        let (id, url, gate) = (
            &params["requestId"],
            params["request"]["url"].as_str().unwrap_or_default(),
            &*self.settings.gate,
        );
        let (command, answer) = if method == "Fetch.authRequired" {
            let mut registry = lock(&self.registry);
            if registry.challenged.len() > MOST_CHALLENGES {
                registry.challenged.clear();
            }
            let source = &params["authChallenge"]["source"];
            let response = match gate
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
            match passage(gate, url, params["resourceType"] == "Document").await {
                Passage::Open => ("Fetch.continueRequest", json!({ "requestId": id })),
                Passage::Blank => {
                    let headers = json!([{ "name": "Content-Type", "value": "text/html" }]);
                    (
                        "Fetch.fulfillRequest",
                        json!({ "requestId": id, "responseCode": 200, "responseHeaders": headers, "body": BASE64_STANDARD.encode(BLANK_PAGE) }),
                    )
                }
                Passage::Blocked(note) => {
                    self.board.note(note);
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
