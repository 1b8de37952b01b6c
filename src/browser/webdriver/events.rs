//! Follows BiDi's events, and keeps the board current.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;
use tokio::time::Instant;

use super::session::Session;
use crate::browser::{Dialog, DialogKind, Download, DownloadState, Tab};

pub(super) const EVENTS: &[&str] = &[
    "browsingContext",
    "network.beforeRequestSent",
    "network.responseCompleted",
    "network.fetchError",
    "network.authRequired",
];

#[derive(Default)]
pub(super) struct Contexts {
    /// The tab of each frame.
    tabs: HashMap<String, String>,
    /// The frame whose dialog is open in each tab.
    pub asking: HashMap<String, String>,
    /// Requests whose challenge has been answered.
    pub challenged: HashSet<String>,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Contexts {
    /// Takes in a context and its children. Returns the id of a new tab.
    pub(super) fn created(
        &mut self,
        session: &Session,
        info: &Value,
        parent: Option<&str>,
    ) -> Option<String> {
        let id = text(&info["context"]);
        let tab = parent
            .map_or(id, |parent| {
                self.tabs.get(parent).map_or(parent, String::as_str)
            })
            .to_owned();
        let known = self.tabs.insert(id.into(), tab).is_some();
        info["children"]
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|child| drop(self.created(session, child, Some(id))));
        if known || parent.is_some() {
            return None;
        }
        let opener = info["originalOpener"]
            .as_str()
            .and_then(|opener| self.tabs.get(opener))
            .cloned();
        session.shared_state.write(|state| {
            state.tabs.push(Tab {
                id: id.into(),
                opener,
                url: text(&info["url"]).into(),
                ..Tab::default()
            })
        });
        Some(id.into())
    }

    /// Returns the id of a new tab.
    pub(super) fn handle(
        &mut self,
        session: &Arc<Session>,
        method: &str,
        params: &Value,
    ) -> Option<String> {
        let context = text(&params["context"]);
        let event = method.rsplit('.').next().unwrap_or_default();
        match event {
            "contextCreated" => return self.created(session, params, params["parent"].as_str()),
            "entryAdded" => session.shared_state.log(
                params["method"].as_str().unwrap_or("error"),
                text(&params["text"]),
            ),
            "downloadWillBegin" | "downloadEnd" => download_changed(session, event, params),
            _ => {}
        }
        let tab = self.tabs.get(context)?.clone();
        session
            .shared_state
            .write_tab(&tab, |tab| tab_changed(tab, event, params));
        match event {
            "userPromptOpened" => drop(self.asking.insert(tab, context.into())),
            "contextDestroyed" => {
                self.tabs
                    .retain(|frame, tab| frame != context && tab != context);
                session
                    .shared_state
                    .write(|state| state.tabs.retain(|tab| tab.id != context));
            }
            _ => {}
        }
        None
    }
}

fn download_changed(session: &Arc<Session>, event: &str, params: &Value) {
    let key = [&params["download"], &params["navigation"], &params["url"]]
        .into_iter()
        .find_map(Value::as_str)
        .unwrap_or_default();
    session.shared_state.write(|state| {
        if event == "downloadWillBegin" {
            let id = format!("{} {key}", state.downloads.len());
            let name = text(&params["suggestedFilename"]).into();
            return state.downloads.push(Download {
                id,
                name,
                state: DownloadState::Running,
            });
        }
        let running = |download: &&mut Download| {
            download.state == DownloadState::Running && download.id.ends_with(key)
        };
        match (
            state.downloads.iter_mut().find(running),
            params["filepath"].as_str(),
        ) {
            (Some(download), Some(path)) => drop(tokio::spawn(
                session
                    .clone()
                    .fetch_download(download.id.clone(), path.into()),
            )),
            (Some(download), None) => {
                download.state = DownloadState::Failed("it was broken off".into())
            }
            (None, _) => {}
        }
    });
}

fn tab_changed(tab: &mut Tab, event: &str, params: &Value) {
    let context = text(&params["context"]);
    let request = &params["request"];
    let own = context == tab.id;
    let is_page = own && params["navigation"].is_string();
    match event {
        "navigationStarted" if own => {
            (tab.navigating, tab.load_error) = (text(&params["url"]) != "about:blank", None)
        }
        "navigationStarted" if text(&params["url"]).starts_with("http") => {
            tab.loads.insert(context.into(), Instant::now());
        }
        "navigationCommitted" if own => {
            if !text(&params["url"]).contains("error") || text(&params["url"]).starts_with("http") {
                tab.url = text(&params["url"]).into();
            }
            tab.navigating = false;
            tab.unseen = true;
            tab.loads.clear();
        }
        "fragmentNavigated" | "historyUpdated" if own => {
            (tab.url, tab.navigating) = (text(&params["url"]).into(), false)
        }
        "domContentLoaded" | "navigationFailed" | "navigationAborted" | "downloadWillBegin"
            if own =>
        {
            tab.navigating = false
        }
        "navigationCommitted" | "navigationFailed" | "navigationAborted" | "contextDestroyed" => {
            tab.loads.remove(context);
        }
        "beforeRequestSent"
            if own && matches!(text(&request["destination"]), "script" | "style") =>
        {
            tab.loads
                .insert(text(&request["request"]).into(), Instant::now());
        }
        // A page with no content is never shown.
        "responseCompleted"
            if is_page && matches!(params["response"]["status"].as_u64(), Some(204 | 205)) =>
        {
            tab.navigating = false
        }
        "fetchError"
            if is_page
                && !["ABORT", "CANCEL", "DOWNLOAD"]
                    .iter()
                    .any(|end| text(&params["errorText"]).contains(end)) =>
        {
            tab.load_error = Some(text(&params["errorText"]).into());
            tab.url = text(&request["url"]).into();
        }
        "responseCompleted" | "fetchError" => drop(tab.loads.remove(text(&request["request"]))),
        "userPromptOpened" => {
            let message = text(&params["message"]).into();
            let default_text = text(&params["defaultValue"]).into();
            // A driver may answer the warning on leaving by itself.
            let waits = params["handler"]
                .as_str()
                .is_none_or(|handler| handler == "ignore");
            tab.dialog = waits.then(|| Dialog {
                kind: DialogKind::named(text(&params["type"])),
                message,
                default_text,
            });
        }
        "userPromptClosed" => tab.dialog = None,
        _ => {}
    }
}
