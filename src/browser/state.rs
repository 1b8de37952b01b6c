//! What the browser has reported. A backend writes it; the page layer reads it and waits on it.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::watch;
use tokio::time::Instant;

const MOST_ORIGINS: usize = 1000;
const MOST_NOTES: usize = 8;
const MOST_MESSAGES: usize = 500;

#[derive(Default)]
pub(crate) struct BrowserState {
    /// Oldest first.
    pub tabs: Vec<Tab>,
    pub downloads: Vec<Download>,
    /// What a backend has to tell the model or the user. The page layer takes them.
    pub notes: Vec<String>,
    /// The origins that tabs have come to or left. Whoever saves their storage takes them.
    origins: BTreeSet<String>,
    /// The console's messages that no one has taken yet, if they are listened for.
    console: Option<VecDeque<String>>,
    /// Why the browser can no longer be used.
    pub gone: Option<String>,
}

#[derive(Clone, Default)]
pub(crate) struct Tab {
    pub id: String,
    pub opener: Option<String>,
    pub url: String,
    pub title: String,
    /// A new document has been asked for and has not arrived yet.
    pub navigating: bool,
    /// The document has not been looked at yet.
    pub unseen: bool,
    /// Why the last document failed to load.
    pub load_error: Option<String>,
    /// Scripts, style sheets and frames on their way, which no script in the page can see.
    pub loads: HashMap<String, Instant>,
    pub dialog: Option<Dialog>,
    pub crashed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Dialog {
    pub kind: DialogKind,
    pub message: String,
    pub default_text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DialogKind {
    Alert,
    Confirm,
    Prompt,
    BeforeUnload,
}

impl Dialog {
    /// An alert has one button, and leaving a page was already decided.
    pub(crate) fn needs_decision(&self) -> bool {
        matches!(self.kind, DialogKind::Confirm | DialogKind::Prompt)
    }
}

impl DialogKind {
    /// From the name that CDP and BiDi share.
    pub(super) fn named(name: &str) -> Self {
        match name {
            "alert" => Self::Alert,
            "prompt" => Self::Prompt,
            "beforeunload" => Self::BeforeUnload,
            _ => Self::Confirm,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Download {
    pub id: String,
    /// The name that the site suggests, not yet safe to use.
    pub name: String,
    pub state: DownloadState,
}

#[derive(Clone, PartialEq)]
pub(crate) enum DownloadState {
    Running,
    Finished(PathBuf),
    Failed(String),
}

impl BrowserState {
    pub(crate) fn tab(&self, id: &str) -> Option<&Tab> {
        self.tabs.iter().find(|tab| tab.id == id)
    }
}

#[derive(Clone, Default)]
pub(crate) struct SharedBrowserState(Arc<watch::Sender<BrowserState>>);

impl SharedBrowserState {
    pub(crate) fn read<T>(&self, look: impl FnOnce(&BrowserState) -> T) -> T {
        look(&self.0.borrow())
    }

    pub(crate) fn write(&self, change: impl FnOnce(&mut BrowserState)) {
        self.0.send_modify(change);
    }

    pub(crate) fn write_tab(&self, id: &str, change: impl FnOnce(&mut Tab)) {
        self.write(|state| {
            let Some(tab) = state.tabs.iter_mut().find(|tab| tab.id == id) else {
                return;
            };
            let before = tab.url.clone();
            change(tab);
            if tab.url != before && state.origins.len() < MOST_ORIGINS {
                let pages = [&before, &tab.url]
                    .into_iter()
                    .filter(|url| url.starts_with("http") && !url.ends_with(super::BLANK_PATH));
                state.origins.extend(pages.filter_map(|url| {
                    Some(url::Url::parse(url).ok()?.origin().ascii_serialization())
                }));
            }
        });
    }

    pub(crate) fn take_origins(&self) -> BTreeSet<String> {
        let mut origins = BTreeSet::new();
        self.write(|state| origins = std::mem::take(&mut state.origins));
        origins
    }

    pub(crate) fn note(&self, note: String) {
        self.write(|state| {
            state.notes.extend(
                (!state.notes.contains(&note) && state.notes.len() < MOST_NOTES).then_some(note),
            )
        });
    }

    pub(super) fn hear_console(&self, hear: bool) {
        self.write(|state| state.console = hear.then(VecDeque::new));
    }

    /// The oldest messages make room.
    pub(super) fn log(&self, level: &str, message: &str) {
        self.write(|state| {
            state.console.iter_mut().for_each(|console| {
                console.push_back(format!(
                    "{level}: {}",
                    crate::types::text::cut(message, 2000)
                ));
                console.drain(..console.len().saturating_sub(MOST_MESSAGES));
            })
        });
    }

    /// None if the browser does not report its console.
    pub(crate) fn take_console(&self) -> Option<VecDeque<String>> {
        let mut messages = None;
        self.write(|state| messages = state.console.as_mut().map(std::mem::take));
        messages
    }

    pub(crate) fn take_notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        self.write(|state| notes = std::mem::take(&mut state.notes));
        notes
    }

    /// Waits until `look` finds something. The caller supplies the deadline.
    pub(crate) async fn until<T>(&self, mut look: impl FnMut(&BrowserState) -> Option<T>) -> T {
        let mut changes = self.0.subscribe();
        loop {
            if let Some(found) = look(&changes.borrow_and_update()) {
                return found;
            }
            // The sender is `self`, so the channel cannot close.
            let _ = changes.changed().await;
        }
    }
}
