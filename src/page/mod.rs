//! Seeing and working a page, written once for every browser backend.

mod act;
mod aim;
mod capture;
mod direct;
mod downloads;
mod effect;
mod extract;
mod fetch;
mod listing;
mod locate;
mod look;
mod mask;
mod numbering;
mod probe;
mod read;
mod settle;
mod signs;
mod spots;
mod survey;
mod tabs;
mod video;
mod view;
mod watch;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

pub(crate) use effect::{ActionOutput, ActionResult};
pub(crate) use listing::defuse;
pub(crate) use locate::TargetQuery;
use url::Url;
pub(crate) use video::clock;
pub(crate) use view::PageSnapshot;

use self::watch::Fault;
use crate::browser::{Browser, Frame, Scripts};
use crate::media::vision::Detector;
use crate::policy::{Files, Policy};
use crate::sys::lock;
use crate::types::error::{Error, Result};

/// The parts share one scope, and a second run in the same document does nothing.
macro_rules! probe_of {
    ($($part:literal),*) => {
        concat!("(() => {\nif (globalThis.__browseUrl) return;\n", $(include_str!(concat!("injected/", $part, ".js")),)* "})();")
    };
}

pub(crate) const SCRIPTS: Scripts = Scripts {
    probe: probe_of!(
        "dom",
        "bridge",
        "out_of_flow",
        "names",
        "interactive",
        "walk",
        "reach",
        "listing",
        "ticking",
        "observe",
        "settle",
        "identity",
        "actionability",
        "fields",
        "choices",
        "scroll",
        "drag",
        "shown",
        "storage",
        "query",
        "markdown",
        "bytes",
        "structures",
        "rows",
        "pager",
        "video",
        "locate",
        "entry"
    ),
    tracker: include_str!("injected/tracker.js"),
};
const MOST_NOTICES: usize = 8;

/// A browser, with the tab that is being worked in and the last look at it.
pub(crate) struct Page {
    browser: Arc<dyn Browser>,
    policy: Arc<Policy>,
    detector: Arc<Detector>,
    /// The document and the address at which the run last stalled.
    stalled_on: Option<(u64, String)>,
    tabs: tabs::Tabs,
    view: Arc<PageSnapshot>,
    /// Without it, each look numbers its marks from 1.
    numbering: Option<numbering::Numbering>,
    /// What happened besides the action: alerts, tabs, downloads. Told once.
    notices: Mutex<Vec<String>>,
    /// The frame that each frame element shows.
    frames: Mutex<HashMap<u64, Frame>>,
    /// The last wait ended before the page's work did.
    overdue: bool,
    /// The text that was last looked for, and which match was shown.
    last_find: (String, usize),
    /// Downloads that have been told, and whether their end has been.
    told_downloads: HashMap<String, bool>,
    /// How long the current action has waited for the page.
    waited: std::time::Duration,
    /// What the current action has found.
    found: Option<ActionOutput>,
    /// The PDF that was read last, and what names it.
    last_read: Option<(String, Arc<crate::media::document::Document>)>,
    pub files: Files,
    pub typed_a_password: bool,
}

impl Page {
    /// The browser must have been opened with [`SCRIPTS`]. Whoever opened it closes it.
    pub(crate) fn new(
        browser: Arc<dyn Browser>,
        policy: Arc<Policy>,
        detector: Arc<Detector>,
        files: Files,
    ) -> Self {
        let tabs = browser.shared_state().read(tabs::Tabs::new);
        Self {
            browser,
            policy,
            detector,
            stalled_on: None,
            typed_a_password: false,
            tabs,
            view: Arc::default(),
            numbering: None,
            notices: Mutex::default(),
            frames: Mutex::default(),
            overdue: false,
            last_find: Default::default(),
            told_downloads: HashMap::new(),
            waited: Default::default(),
            found: None,
            last_read: None,
            files,
        }
    }

    /// Opens the start page. One that cannot be reached is bad input.
    pub(crate) async fn open(&mut self, url: &Url) -> Result<()> {
        let shown = self
            .policy
            .secrets
            .redact(&crate::types::address::without_login(url.as_str()));
        match self.go_to(url).await {
            Ok(()) | Err(Fault::Interrupted) => Ok(()),
            Err(Fault::Told(why)) => {
                let blocked = self
                    .take_notices()
                    .into_iter()
                    .find(|notice| notice.contains("was blocked"));
                let why = blocked.unwrap_or(format!(
                    "{}. Check the address and the network",
                    self.policy.secrets.redact(&why)
                ));
                Err(Error::Input(format!("{shown} cannot be opened: {why}")))
            }
            Err(Fault::Hung(why)) => Err(Error::Browser(format!("{shown} cannot be used: {why}"))),
            Err(Fault::Fatal(error)) => Err(error),
        }
    }

    /// The address of the current tab, as it may be shown.
    pub(crate) fn url(&self) -> String {
        self.policy
            .secrets
            .redact(&crate::types::address::without_login(&self.real_url()))
    }

    pub(crate) fn redact(&self, text: &str) -> String {
        self.policy.secrets.redact(text)
    }

    fn real_url(&self) -> String {
        let now = self
            .browser
            .shared_state()
            .read(|state| state.tab(&self.tabs.current).map(|tab| tab.url.clone()));
        now.unwrap_or_else(|| self.view.url.clone())
    }

    /// What the user has given the run to work with, as lines to follow the task.
    pub(crate) fn means(&self) -> String {
        let files: Vec<_> = self
            .files
            .allowed()
            .iter()
            .map(|path| crate::types::text::quote(&path.to_string_lossy()))
            .collect();
        let lists = self
            .policy
            .briefing()
            .into_iter()
            .chain([("Files you may upload", files)]);
        lists
            .filter(|(_, items)| !items.is_empty())
            .map(|(what, items)| format!("\n{what}: {}", items.join(", ")))
            .collect()
    }

    pub(crate) fn take_notices(&self) -> Vec<String> {
        self.browser
            .shared_state()
            .take_notes()
            .into_iter()
            .for_each(|note| self.notice(note));
        std::mem::take(&mut lock(&self.notices))
    }

    fn notice(&self, text: String) {
        let mut notices = lock(&self.notices);
        let text = self.policy.secrets.redact(&text);
        if notices.len() < MOST_NOTICES && !notices.contains(&text) {
            notices.push(text);
        }
    }

    fn top(&self) -> Frame {
        Frame::top(&self.tabs.current)
    }
}
