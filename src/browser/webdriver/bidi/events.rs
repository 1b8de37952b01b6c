//! Follows BiDi's events, and keeps the shared state current.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;
use tokio::time::Instant;

use super::downloads;
use crate::browser::json::{items, text};
use crate::browser::webdriver::session::Session;
use crate::browser::{Dialog, DialogKind, Tab};

/// The modules and events that every run subscribes to.
pub(super) const EVENTS: &[&str] = &[
    "browsingContext",
    "network.beforeRequestSent",
    "network.responseCompleted",
    "network.fetchError",
    "network.authRequired",
];

/// Parts of the errors with which a page's request ends though nothing failed.
const HARMLESS_FETCH_ERRORS: [&str; 3] = ["ABORT", "CANCEL", "DOWNLOAD"];

/// The browsing contexts, which are tabs and frames, that the browser has told us of.
#[derive(Default)]
pub(super) struct Contexts {
    /// The tab of each context.
    tabs: HashMap<String, String>,
    /// The tabs that a page opened, until their first page comes.
    blank_popups: HashSet<String>,
    /// The frame whose dialog is open in each tab.
    pub dialog_frames: HashMap<String, String>,
    /// Requests whose challenge has been answered.
    pub answered_challenges: HashSet<String>,
}

impl Contexts {
    /// Takes in a context and its children. Returns the id of a new tab.
    pub(super) fn add(
        &mut self,
        session: &Session,
        info: &Value,
        parent: Option<&str>,
    ) -> Option<String> {
        let id = text(&info["context"]);
        let tab = match parent {
            Some(parent) => self.tabs.get(parent).map_or(parent, String::as_str),
            None => id,
        };
        let was_known = self.tabs.insert(id.into(), tab.into()).is_some();
        for child in items(&info["children"]) {
            self.add(session, child, Some(id));
        }
        if was_known || parent.is_some() {
            return None;
        }
        let opener = info["originalOpener"].as_str();
        self.blank_popups.extend(opener.map(|_| id.into()));
        let tab = Tab {
            id: id.into(),
            opener: opener.and_then(|opener| self.tabs.get(opener)).cloned(),
            url: text(&info["url"]).into(),
            ..Tab::default()
        };
        session.state.write(|state| state.tabs.push(tab));
        Some(id.into())
    }

    /// Returns the id of a new tab.
    pub(super) fn handle(
        &mut self,
        session: &Arc<Session>,
        method: &str,
        params: &Value,
    ) -> Option<String> {
        let event = method.rsplit('.').next().unwrap_or_default();
        match event {
            "contextCreated" => return self.add(session, params, params["parent"].as_str()),
            "entryAdded" => {
                let level = params["method"].as_str().unwrap_or("error");
                let message = text(&params["text"]);
                session.state.add_console_message(level, message);
            }
            "downloadWillBegin" => downloads::on_will_begin(session, params),
            "downloadEnd" => downloads::on_end(session, params),
            _ => {}
        }
        self.on_tab_event(session, event, params);
        None
    }

    /// The popup to which this event brings its first page, if it is such an event.
    pub(super) fn take_loaded_popup(&mut self, method: &str, params: &Value) -> Option<String> {
        if method != "browsingContext.navigationCommitted" || params["url"] == "about:blank" {
            return None;
        }
        self.blank_popups.take(text(&params["context"]))
    }

    fn on_tab_event(&mut self, session: &Session, event: &str, params: &Value) {
        let context = text(&params["context"]);
        let Some(tab) = self.tabs.get(context).cloned() else {
            return;
        };
        session
            .state
            .write_tab(&tab, |tab| update_tab(tab, event, params));
        match event {
            "userPromptOpened" => {
                self.dialog_frames.insert(tab, context.into());
            }
            "contextDestroyed" => {
                self.tabs
                    .retain(|frame, tab| frame != context && tab != context);
                self.blank_popups.remove(context);
                session.state.remove_tab(context);
            }
            _ => {}
        }
    }
}

fn update_tab(tab: &mut Tab, event: &str, params: &Value) {
    let context = text(&params["context"]);
    let url = text(&params["url"]);
    let request = &params["request"];
    let request_id = text(&request["request"]);
    let is_main_frame = context == tab.id;
    let is_page_request = is_main_frame && params["navigation"].is_string();
    match event {
        "beforeRequestSent" if request["initiatorType"] != "beacon" => {
            tab.on_request(request_id, text(&request["method"]), text(&request["url"]));
        }
        "responseCompleted" => {
            let response = &params["response"];
            let mut headers = items(&response["headers"]);
            let pause =
                headers.find(|header| text(&header["name"]).eq_ignore_ascii_case("retry-after"));
            let pause = pause.map(|header| text(&header["value"]["value"]));
            tab.on_response(request_id, response["status"].as_u64(), pause);
        }
        _ => {}
    }
    match event {
        "navigationStarted" if is_main_frame => {
            tab.navigating = url != "about:blank";
            tab.load_error = None;
        }
        "navigationStarted" if url.starts_with("http") => {
            tab.pending_loads.insert(context.into(), Instant::now());
        }
        "navigationCommitted" if is_main_frame => {
            if !is_error_page(url) {
                tab.url = url.into();
            }
            tab.navigating = false;
            tab.unseen = true;
            tab.commits += 1;
            tab.pending_loads.clear();
        }
        "fragmentNavigated" | "historyUpdated" if is_main_frame => {
            tab.url = url.into();
            tab.navigating = false;
        }
        "domContentLoaded" | "navigationFailed" | "navigationAborted" | "downloadWillBegin"
            if is_main_frame =>
        {
            tab.navigating = false;
        }
        "navigationCommitted" | "navigationFailed" | "navigationAborted" | "contextDestroyed" => {
            tab.pending_loads.remove(context);
        }
        "beforeRequestSent" if is_page_request => {
            tab.on_page_request(request_id, text(&request["method"]), text(&request["url"]))
        }
        "beforeRequestSent" if is_main_frame && is_script_or_style(request) => {
            tab.pending_loads.insert(request_id.into(), Instant::now());
        }
        // A page with no content is never shown.
        "responseCompleted" if is_page_request && has_no_content(&params["response"]) => {
            tab.navigating = false;
        }
        "fetchError" if is_page_request && !is_harmless(text(&params["errorText"])) => {
            tab.load_error = Some(text(&params["errorText"]).into());
            tab.url = text(&request["url"]).into();
        }
        "responseCompleted" | "fetchError" => {
            tab.pending_loads.remove(request_id);
        }
        "userPromptOpened" => tab.dialog = waiting_dialog(params),
        "userPromptClosed" => tab.dialog = None,
        _ => {}
    }
}

/// Whether it is one of the browser's own, such as `about:neterror`.
fn is_error_page(url: &str) -> bool {
    url.contains("error") && !url.starts_with("http")
}

fn is_script_or_style(request: &Value) -> bool {
    matches!(text(&request["destination"]), "script" | "style")
}

fn has_no_content(response: &Value) -> bool {
    matches!(response["status"].as_u64(), Some(204 | 205))
}

fn is_harmless(fetch_error: &str) -> bool {
    HARMLESS_FETCH_ERRORS
        .iter()
        .any(|part| fetch_error.contains(part))
}

/// None if the driver answers it by itself, as it may the warning on leaving.
fn waiting_dialog(params: &Value) -> Option<Dialog> {
    let handler = params["handler"].as_str();
    let waits = handler.is_none_or(|handler| handler == "ignore");
    waits.then(|| Dialog {
        kind: DialogKind::named(text(&params["type"])),
        message: text(&params["message"]).into(),
        default_text: text(&params["defaultValue"]).into(),
    })
}
