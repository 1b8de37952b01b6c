//! The targets, sessions and worlds that the browser has told us of.

use std::collections::{HashMap, HashSet};

use futures_util::future::{BoxFuture, Shared};
use serde_json::Value;

use crate::browser::json::text;

/// A tab, or a frame that runs in a process of its own.
pub(super) struct Target {
    pub id: String,
    pub tab: String,
    /// Ends when its set-up has been answered. A navigation that overtakes the set-up crashes the
    /// tab.
    pub ready: Shared<BoxFuture<'static, ()>>,
    /// The origins of the pages that it has come to, in order. None is a page of no site.
    pub sites: Vec<Option<String>>,
}

/// A frame's isolated world.
#[derive(Clone)]
pub(super) struct World {
    pub session: String,
    pub id: i64,
    pub unique_id: String,
}

#[derive(Default)]
pub(super) struct Registry {
    /// By session.
    pub targets: HashMap<String, Target>,
    /// By frame.
    pub worlds: HashMap<String, World>,
    /// Whether the window that a page last opened has somewhere to go.
    pub popup_navigates: bool,
    /// In someone else's browser, the tabs that we or our pages opened.
    pub own_tabs: HashSet<String>,
    /// Our own cookies and storage in someone else's browser, if we need them.
    pub browser_context: Option<String>,
    /// The session of each request that waits for the policy, by its id.
    pub paused_requests: HashMap<String, String>,
    /// Requests whose challenge has been answered.
    pub answered_challenges: HashSet<String>,
}

impl Registry {
    /// The target with this id, and its session.
    pub(super) fn find_target(&self, id: &str) -> Option<(&String, &Target)> {
        self.targets.iter().find(|(_, target)| target.id == id)
    }

    /// The tab's own session, and those of its frames.
    pub(super) fn sessions_of_tab(&self, tab: &str) -> Vec<String> {
        self.targets
            .iter()
            .filter(|(_, target)| target.tab == tab)
            .map(|(session, _)| session.clone())
            .collect()
    }

    pub(super) fn forget_sessions(&mut self) {
        self.targets.clear();
        self.worlds.clear();
    }

    /// Counts a page among our own tabs if one of those opened it, or if it is in our context.
    pub(super) fn adopt_if_ours(&mut self, info: &Value) {
        let opened_by_ours = self.own_tabs.contains(text(&info["openerId"]));
        let in_our_context = self
            .browser_context
            .as_deref()
            .is_some_and(|context| info["browserContextId"] == context);
        if opened_by_ours || in_our_context {
            self.own_tabs.insert(text(&info["targetId"]).into());
        }
    }

    /// Whether a page that was attached to is one to work in, and is not attached already.
    pub(super) fn is_new_tab(&self, info: &Value, is_guest: bool) -> bool {
        let id = text(&info["targetId"]);
        let is_ours = !is_guest || self.own_tabs.contains(id);
        info["subtype"].is_null() && is_ours && self.find_target(id).is_none()
    }
}
