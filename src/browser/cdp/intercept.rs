//! Pausing requests for the request interceptor, with CDP's `Fetch` domain.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Shared;
use super::connection::Event;
use crate::browser::intercept::{BLANK_PAGE, BLANK_PATH, InterceptDecision, decide};
use crate::browser::json::{items, text};
use crate::sys::lock;
use crate::types::intercept::{Outgoing, Purpose};
use crate::types::notice::Notice;

/// How many challenges are remembered, so that a wrong password is sent once and not for ever.
const MAX_CHALLENGES: usize = 1000;

impl Shared {
    /// The parameters of `Fetch.enable`.
    pub(super) fn fetch_params(&self) -> Value {
        let options = self.settings.interceptor.intercept_options();
        let requests = if options.credentials || options.writes {
            Some(json!({ "urlPattern": "*" }))
        } else if options.check_navigations {
            Some(json!({ "resourceType": "Document" }))
        } else if options.logins {
            Some(json!({ "urlPattern": format!("*{BLANK_PATH}") }))
        } else {
            None
        };
        let responses = json!({ "resourceType": "Document", "requestStage": "Response" });
        let patterns: Vec<_> = requests.into_iter().chain([responses]).collect();
        json!({ "patterns": patterns, "handleAuthRequests": options.credentials })
    }

    pub(super) async fn on_request_paused(self: Arc<Self>, event: Event) {
        let send = |method, params| {
            self.connection
                .send_and_forget(&event.session, method, params);
        };
        let params = &event.params;
        let id = &params["requestId"];
        if event.method == "Fetch.authRequired" {
            let response = self.challenge_response(params);
            let params = json!({ "requestId": id, "authChallengeResponse": response });
            return send("Fetch.continueWithAuth", params);
        }
        if !params["responseStatusCode"].is_null() || !params["responseErrorReason"].is_null() {
            self.keep_if_pdf(&event).await;
            return send("Fetch.continueRequest", json!({ "requestId": id }));
        }
        let request = outgoing(params);
        let paused = (text(id).to_owned(), event.session.clone());
        lock(&self.registry).paused_requests.extend([paused]);
        let decision = decide(&*self.settings.interceptor, &request).await;
        lock(&self.registry).paused_requests.remove(text(id));
        match decision {
            InterceptDecision::Open => send("Fetch.continueRequest", json!({ "requestId": id })),
            InterceptDecision::Blank => {
                let params = json!({
                    "requestId": id,
                    "responseCode": 200,
                    "responseHeaders": [{ "name": "Content-Type", "value": "text/html" }],
                    "body": BASE64_STANDARD.encode(BLANK_PAGE),
                });
                send("Fetch.fulfillRequest", params);
            }
            InterceptDecision::Blocked(denial) => {
                self.state.add_notice(Notice::Blocked(denial));
                // `Aborted` would leave a popup whose screenshot hangs.
                let params = json!({ "requestId": id, "errorReason": "BlockedByClient" });
                send("Fetch.failRequest", params);
            }
            InterceptDecision::Dropped(denial) => {
                if let Some(denial) = denial {
                    self.state.add_notice(Notice::NotSent(denial));
                }
                if request.purpose == Purpose::Page {
                    // "No content" leaves the page as it is, with what was typed into its form.
                    send(
                        "Fetch.fulfillRequest",
                        json!({ "requestId": id, "responseCode": 204 }),
                    );
                } else {
                    send(
                        "Fetch.failRequest",
                        json!({ "requestId": id, "errorReason": "BlockedByClient" }),
                    );
                }
            }
        }
    }

    /// Has the browser ask about each certificate that it would refuse, if any host's is trusted.
    pub(super) fn judge_certificates(&self, session: &str) {
        if self.settings.options.trusted_hosts.is_empty() {
            return;
        }
        let send = |method, params| self.connection.send_and_forget(session, method, params);
        send("Security.enable", json!({}));
        // Its successor can only ignore the errors of all hosts.
        send(
            "Security.setOverrideCertificateErrors",
            json!({ "override": true }),
        );
    }

    pub(super) fn on_certificate_error(&self, event: &Event) {
        let url = text(&event.params["requestURL"]);
        let is_trusted = self.settings.interceptor.trusts_certificate(url);
        if !is_trusted {
            // The browser reports a load that we cancel as one that had no page to show.
            let why = text(&event.params["errorType"]);
            self.state.write(|state| state.fail_page_load(url, why));
        }
        let action = if is_trusted { "continue" } else { "cancel" };
        let params = json!({ "eventId": event.params["eventId"], "action": action });
        self.connection
            .send_and_forget(&event.session, "Security.handleCertificateError", params);
    }

    /// Gives the credentials to a request's first challenge from its server or its proxy.
    fn challenge_response(&self, params: &Value) -> Value {
        let cancel = json!({ "response": "CancelAuth" });
        let url = text(&params["request"]["url"]);
        let source = &params["authChallenge"]["source"];
        let answered = &mut lock(&self.registry).answered_challenges;
        if answered.len() > MAX_CHALLENGES {
            answered.clear();
        }
        let interceptor = &self.settings.interceptor;
        let Some((username, password)) = interceptor.credentials(url, source == "Proxy") else {
            return cancel;
        };
        let is_first = answered.insert(format!("{}{source}", params["requestId"]));
        if !is_first {
            return cancel;
        }
        json!({ "response": "ProvideCredentials", "username": username, "password": password })
    }
}

fn outgoing(paused: &Value) -> Outgoing {
    let request = &paused["request"];
    let mut headers = request["headers"].as_object().into_iter().flatten();
    let content_type = headers.find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
    // A file's bytes are not among the entries.
    let entries = items(&request["postDataEntries"]);
    let bytes = entries.flat_map(|entry| BASE64_STANDARD.decode(text(&entry["bytes"])));
    let body = bytes.collect::<Vec<_>>().concat();
    Outgoing {
        method: text(&request["method"]).into(),
        url: text(&request["url"]).into(),
        body: (!body.is_empty()).then(|| String::from_utf8_lossy(&body).into()),
        content_type: content_type.map_or("", |(_, value)| text(value)).into(),
        purpose: match text(&paused["resourceType"]) {
            "Document" => Purpose::Page,
            "Ping" | "CSPViolationReport" => Purpose::Beacon,
            _ => Purpose::Other,
        },
    }
}
