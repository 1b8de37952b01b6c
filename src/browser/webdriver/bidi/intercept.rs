//! Pausing requests for the request interceptor, with BiDi's `network` module.

use std::sync::Arc;

use serde_json::{Value, json};
use thirtyfour::bidi::RawEvent;

use super::connection::Connection;
use crate::browser::Result;
use crate::browser::intercept::{BLANK_PAGE, BLANK_PATH, InterceptDecision, decide};
use crate::browser::json::text;
use crate::sys::lock;
use crate::types::intercept::{Outgoing, Purpose, RequestInterceptor};
use crate::types::notice::Notice;

const PROXY_AUTHENTICATION_REQUIRED: u16 = 407;

/// The parameters of each `network.addIntercept` that the run needs.
pub(super) fn intercept_params(interceptor: &dyn RequestInterceptor) -> Vec<Value> {
    let options = interceptor.intercept_options();
    let mut intercepts = Vec::new();
    if options.check_navigations {
        intercepts.push(json!({ "phases": ["beforeRequestSent"] }));
    } else if options.logins {
        intercepts.push(json!({
            "phases": ["beforeRequestSent"],
            "urlPatterns": [{ "type": "pattern", "pathname": BLANK_PATH }],
        }));
    }
    if options.credentials {
        intercepts.push(json!({ "phases": ["authRequired"] }));
    }
    intercepts
}

impl Connection {
    /// Lets a paused request go on, or ends it.
    pub(super) async fn on_request_paused(self: Arc<Self>, event: RawEvent) -> Result<Value> {
        let params = &event.params;
        if event.method == "network.authRequired" {
            let response = self.challenge_response(params);
            return self.send("network.continueWithAuth", response).await;
        }
        let id = &params["request"]["request"];
        let request = Outgoing {
            method: text(&params["request"]["method"]).into(),
            url: text(&params["request"]["url"]).into(),
            body: None,
            content_type: String::new(),
            purpose: if is_page_request(params) {
                Purpose::Page
            } else {
                Purpose::Other
            },
        };
        match decide(&*self.interceptor, &request).await {
            InterceptDecision::Dropped(None) => {
                self.send("network.failRequest", json!({ "request": id }))
                    .await
            }
            InterceptDecision::Open => {
                self.send("network.continueRequest", json!({ "request": id }))
                    .await
            }
            InterceptDecision::Blank => self.send("network.provideResponse", blank_page(id)).await,
            InterceptDecision::Blocked(denial) | InterceptDecision::Dropped(Some(denial)) => {
                let state = &self.session.state;
                state.add_notice(Notice::Blocked(denial));
                // Firefox reports no end of a navigation that was stopped this way. An embedded
                // file's request names the tab too, whose page stays.
                let destination = text(&params["request"]["destination"]);
                if !["object", "embed"].contains(&destination) {
                    state.write_tab(text(&params["context"]), |tab| {
                        tab.navigating = false;
                        tab.load_error = Some("it was blocked".into());
                    });
                }
                self.send("network.failRequest", json!({ "request": id }))
                    .await
            }
        }
    }

    /// Gives the credentials to a request's first challenge from its server or its proxy.
    fn challenge_response(&self, params: &Value) -> Value {
        let id = &params["request"]["request"];
        let url = text(&params["request"]["url"]);
        let status = &params["response"]["status"];
        let is_first = lock(&self.contexts)
            .answered_challenges
            .insert(format!("{id}{status}"));
        let is_from_proxy = *status == PROXY_AUTHENTICATION_REQUIRED;
        match self.interceptor.credentials(url, is_from_proxy) {
            Some((username, password)) if is_first => json!({
                "request": id,
                "action": "provideCredentials",
                "credentials": { "type": "password", "username": username, "password": password },
            }),
            _ => json!({ "request": id, "action": "cancel" }),
        }
    }
}

/// Whether a tab or a frame is to show the response.
fn is_page_request(params: &Value) -> bool {
    let destination = text(&params["request"]["destination"]);
    params["navigation"].is_string()
        || ["document", "iframe", "frame", "object", "embed"].contains(&destination)
}

fn blank_page(request_id: &Value) -> Value {
    let content_type = json!({ "type": "string", "value": "text/html" });
    json!({
        "request": request_id,
        "statusCode": 200,
        "headers": [{ "name": "Content-Type", "value": content_type }],
        "body": { "type": "string", "value": BLANK_PAGE },
    })
}
