//! Hands each CDP event to its handler, and keeps the state of tabs and the console current.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::Shared;
use super::connection::Event;
use crate::browser::json::{items, text};
use crate::browser::{Dialog, DialogKind, Tab};
use crate::sys::lock;

/// The ends of the names of bulky events that nothing reads.
const UNREAD_EVENTS: [&str; 3] = ["SentExtraInfo", "dataReceived", "responseReceived"];
/// The same for those that only a session reads.
const CONSOLE_EVENTS: [&str; 2] = ["consoleAPICalled", "exceptionThrown"];

impl Shared {
    /// Whether an event is worth parsing.
    pub(super) fn wants(&self, method: &str) -> bool {
        let is_one_of = |endings: &[&str]| endings.iter().any(|end| method.ends_with(end));
        if is_one_of(&CONSOLE_EVENTS) {
            return self.settings.options.is_named_session;
        }
        !is_one_of(&UNREAD_EVENTS)
    }

    pub(super) fn handle(self: &Arc<Self>, event: Event) {
        let params = &event.params;
        match event.method.as_str() {
            // The policy may take its time, which must not hold up other messages.
            method if method.starts_with("Fetch.") => {
                tokio::spawn(self.clone().on_request_paused(event));
            }
            "Debugger.paused" => self.on_worker_paused(&event.session),
            "Runtime.bindingCalled" => self.on_guard_call(event),
            "Security.certificateError" => self.on_certificate_error(&event),
            "Target.attachedToTarget" => self.on_attached(&event),
            "Target.detachedFromTarget" => self.on_detached(&event),
            "Target.targetInfoChanged" => self.on_target_info_changed(&params["targetInfo"]),
            "Runtime.executionContextCreated" => self.on_context_created(&event),
            "Runtime.executionContextDestroyed" => self.on_context_destroyed(&event),
            "Runtime.executionContextsCleared" => self.on_contexts_cleared(&event),
            "Browser.downloadWillBegin" => self.on_download_will_begin(params),
            "Browser.downloadProgress" => self.on_download_progress(params),
            "Page.frameNavigated" => {
                self.on_commit(&event);
                self.on_tab_event(&event);
            }
            "Page.javascriptDialogOpening" if self.may_be_forbidden(&event) => {
                let params = json!({ "accept": params["type"] == "beforeunload" });
                self.connection.send_and_forget(
                    &event.session,
                    "Page.handleJavaScriptDialog",
                    params,
                );
            }
            "Runtime.consoleAPICalled" | "Runtime.exceptionThrown"
                if self.may_be_forbidden(&event) => {}
            "Runtime.consoleAPICalled" => self.on_console_call(params),
            "Runtime.exceptionThrown" => {
                let message = remote_object_text(&params["exceptionDetails"]["exception"]);
                self.state.add_console_message("error", &message);
            }
            "Network.responseReceivedExtraInfo" => {
                self.on_response_headers(&params["headers"]);
                self.on_tab_event(&event);
            }
            "Page.windowOpen" => {
                lock(&self.registry).popup_navigates = text(&params["url"]).starts_with("http");
            }
            "Inspector.targetCrashed" => {
                self.on_tab_event(&event);
                self.connection.abandon(&event.session);
            }
            _ => self.on_tab_event(&event),
        }
    }

    fn on_target_info_changed(&self, info: &Value) {
        let is_allowed = self.is_known_allowed(text(&info["url"]));
        let title = if is_allowed { text(&info["title"]) } else { "" };
        self.state
            .write_tab(text(&info["targetId"]), |tab| tab.title = title.into());
    }

    fn on_response_headers(&self, headers: &Value) {
        let mut names = headers
            .as_object()
            .into_iter()
            .flat_map(|headers| headers.keys());
        if names.any(|name| name.eq_ignore_ascii_case("set-cookie")) {
            self.state.write(|state| state.cookie_responses += 1);
        }
    }

    fn on_console_call(&self, params: &Value) {
        let arguments: Vec<_> = items(&params["args"]).map(remote_object_text).collect();
        self.state
            .add_console_message(text(&params["type"]), &arguments.join(" "));
    }

    fn on_tab_event(&self, event: &Event) {
        let registry = lock(&self.registry);
        let Some(target) = registry.targets.get(&event.session) else {
            return;
        };
        let tab = target.tab.clone();
        let source = if target.id == tab {
            Source::Tab
        } else {
            Source::Frame
        };
        drop(registry);
        self.state
            .write_tab(&tab, |tab| update_tab(tab, source, event));
    }
}

/// The target that an event came from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// The tab's own process.
    Tab,
    /// The process of a frame in it.
    Frame,
}

fn update_tab(tab: &mut Tab, source: Source, event: &Event) {
    let params = &event.params;
    let is_main_frame = params["frameId"] == tab.id;
    match event.method.as_str() {
        "Page.frameRequestedNavigation"
            if is_main_frame && params["disposition"] == "currentTab" =>
        {
            tab.navigating = text(&params["url"]).starts_with("http");
        }
        "Page.frameStartedNavigating" if is_main_frame && !is_same_document(params) => {
            tab.navigating = true;
            tab.load_error = None;
        }
        "Page.frameNavigated" => on_frame_navigated(tab, &params["frame"]),
        "Page.navigatedWithinDocument" if is_main_frame => {
            tab.url = text(&params["url"]).into();
            tab.navigating = false;
        }
        "Page.frameStoppedLoading" if is_main_frame => tab.navigating = false,
        "Page.frameStoppedLoading" | "Page.frameDetached" => {
            tab.pending_loads.remove(text(&params["frameId"]));
        }
        "Network.requestWillBeSent" => on_request(tab, source, params),
        "Network.responseReceivedExtraInfo" => {
            let mut headers = params["headers"].as_object().into_iter().flatten();
            let pause = headers.find(|(name, _)| name.eq_ignore_ascii_case("retry-after"));
            let pause = pause.map(|(_, value)| text(value));
            tab.on_response(
                text(&params["requestId"]),
                params["statusCode"].as_u64(),
                pause,
            );
        }
        "Network.loadingFinished" => {
            tab.pending_loads.remove(text(&params["requestId"]));
        }
        "Network.loadingFailed" => on_loading_failed(tab, source, params),
        "Page.javascriptDialogOpening" => {
            tab.dialog = Some(Dialog {
                kind: DialogKind::named(text(&params["type"])),
                message: text(&params["message"]).into(),
                default_text: text(&params["defaultPrompt"]).into(),
            });
        }
        "Page.javascriptDialogClosed" => tab.dialog = None,
        "Inspector.targetCrashed" if source == Source::Tab => tab.crashed = true,
        _ => {}
    }
}

fn is_same_document(navigation: &Value) -> bool {
    let kind = text(&navigation["navigationType"]);
    kind.to_lowercase().contains("samedocument")
}

fn on_frame_navigated(tab: &mut Tab, frame: &Value) {
    if frame["id"] != tab.id {
        tab.pending_loads.remove(text(&frame["id"]));
        return;
    }
    if let Some(url) = frame["unreachableUrl"].as_str() {
        tab.url = url.into();
    } else {
        tab.url = format!("{}{}", text(&frame["url"]), text(&frame["urlFragment"]));
        tab.load_error = None;
    }
    tab.navigating = false;
    tab.crashed = false;
    tab.commits += 1;
    tab.unseen = true;
    tab.pending_loads.clear();
}

fn on_request(tab: &mut Tab, source: Source, params: &Value) {
    let id = text(&params["requestId"]);
    let method = text(&params["request"]["method"]);
    let url = text(&params["request"]["url"]);
    // A beacon only reports.
    if params["type"] != "Ping" {
        tab.on_request(id, method, url);
    }
    let key = match text(&params["type"]) {
        // A frame's document is over once it commits, perhaps in another process, so it is kept
        // by frame.
        "Document" => &params["frameId"],
        // A worker's script has no loader, and its end is told to the worker alone.
        "Script" if params["loaderId"] == "" => return,
        "Script" | "Stylesheet" if source == Source::Tab => &params["requestId"],
        _ => return,
    };
    if *key == tab.id {
        tab.on_page_request(id, method, url);
    } else {
        tab.pending_loads.insert(text(key).into(), Instant::now());
    }
}

fn on_loading_failed(tab: &mut Tab, source: Source, params: &Value) {
    tab.pending_loads.remove(text(&params["requestId"]));
    let is_page = source == Source::Tab && tab.navigating && params["type"] == "Document";
    let why = text(&params["errorText"]);
    // The answer was a download or had no content, or another navigation took over.
    let is_harmless = why == "net::ERR_ABORTED";
    if is_page && !is_harmless {
        tab.load_error = Some(why.into());
    }
}

/// A value of the page's, as its console shows it.
pub(super) fn remote_object_text(object: &Value) -> String {
    match object.get("value") {
        Some(Value::String(string)) => return string.clone(),
        Some(value) => return value.to_string(),
        None => {}
    }
    if object["subtype"] != "error"
        && let Some(properties) = object["preview"]["properties"].as_array()
    {
        let fields: Vec<_> = properties
            .iter()
            .map(|field| format!("{}: {}", text(&field["name"]), text(&field["value"])))
            .collect();
        return format!("{{{}}}", fields.join(", "));
    }
    let description = object["description"].as_str();
    description.unwrap_or(text(&object["type"])).into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_page_s_script_is_waited_for_and_a_worker_s_is_not() {
        let mut tab = Tab::default();
        for (id, loader) in [("page", "L1"), ("worker", "")] {
            let params = json!({ "requestId": id, "type": "Script", "loaderId": loader });
            on_request(&mut tab, Source::Tab, &params);
        }
        assert_eq!(tab.pending_loads.keys().collect::<Vec<_>>(), ["page"]);
    }
}
