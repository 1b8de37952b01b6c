//! Taking a snapshot of the current tab: the probe beside the screenshot, with marks from both.
//!
//! Every snapshot that leaves here has its secrets masked, in its text and in its picture.

mod answer;
mod assemble;
mod frame_reloads;
mod listing;
mod mask;
mod numbering;
mod probe;
mod snapshot;
mod vision_marks;

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::try_join;
pub(crate) use listing::defuse;
pub(super) use mask::touched;
pub(super) use snapshot::{ClassChange, Layer, Line, is_container};
pub(crate) use snapshot::{ListInView, PageSnapshot};
use tokio::time::timeout;

use self::answer::ProbedDocument;
use self::frame_reloads::FrameReloads;
use self::numbering::Numbering;
use self::probe::{Purpose, probe_tab};
use self::snapshot::MOST_MARKS;
use self::vision_marks::VisionMarker;
use super::driver::{FRAME_LIMIT, TabDriver};
use super::error::PageResult;
use crate::browser::{self, BrowserError, BrowserState, Dialog, Tab};
use crate::media::vision::Detector;
use crate::types::address::{without_login, without_query};
use crate::types::text::{cut, one_line, quote};

/// A snapshot that is older, because a model was thinking, is taken again.
const FRESH: Duration = Duration::from_millis(500);

/// Holds the last snapshot, and what carries over from one to the next.
pub(crate) struct Observer {
    last: Arc<PageSnapshot>,
    /// When that was taken. None if the page is known to have changed since.
    taken: Option<Instant>,
    vision: VisionMarker,
    /// Without it, each snapshot numbers its marks from 1.
    numbering: Option<Numbering>,
    frame_reloads: FrameReloads,
}

/// What the probe and the screenshot gave at one moment.
pub(super) struct RawSnapshot {
    document: ProbedDocument,
    screenshot: Option<Arc<[u8]>>,
}

impl RawSnapshot {
    /// Probes the tab, and with `picture` takes a screenshot. A tab that leaves meanwhile
    /// interrupts it.
    pub(super) async fn take(driver: &TabDriver, picture: bool) -> PageResult<Self> {
        let leaves = |state: &BrowserState| {
            state
                .tab(driver.tab())
                .filter(|tab| tab.navigating)
                .map(drop)
        };
        let unless_it_leaves = async {
            tokio::select! {
                () = driver.state().until(leaves) => Err(BrowserError::Stale),
                raw = Self::take_unwatched(driver, picture) => raw,
            }
        };
        driver.watched(unless_it_leaves).await
    }

    async fn take_unwatched(driver: &TabDriver, picture: bool) -> browser::Result<Self> {
        let screenshot = async {
            if !picture {
                return Ok(None);
            }
            Ok(Some(driver.screenshot_unwatched().await?.into()))
        };
        if driver.secrets().is_empty() {
            let (document, screenshot) =
                try_join(probe_tab(driver, Purpose::Snapshot), screenshot).await?;
            return Ok(Self {
                document,
                screenshot,
            });
        }
        // A secret may move or appear while the picture is taken, so its places before and after
        // are both masked.
        let masks_before = if picture {
            probe_tab(driver, Purpose::Snapshot).await?.masks
        } else {
            Vec::new()
        };
        let screenshot = screenshot.await?;
        let mut document = probe_tab(driver, Purpose::Snapshot).await?;
        document.masks.extend(masks_before);
        mask::redact_across_lines(document.texts_mut(), driver.secrets());
        Ok(Self {
            document,
            screenshot,
        })
    }

    /// Whether the page was still working on the last action.
    pub(super) fn is_busy(&self) -> bool {
        self.document.busy
    }

    pub(super) fn url(&self) -> &str {
        &self.document.url
    }
}

impl Observer {
    pub(super) fn new(detector: Arc<Detector>) -> Self {
        Self {
            last: Arc::default(),
            taken: None,
            vision: VisionMarker::new(detector),
            numbering: None,
            frame_reloads: FrameReloads::default(),
        }
    }

    pub(super) fn last(&self) -> &Arc<PageSnapshot> {
        &self.last
    }

    /// Whether the last snapshot will do for someone who asks now.
    pub(super) fn is_fresh(&self, picture: bool) -> bool {
        let recent = self.taken.is_some_and(|taken| taken.elapsed() < FRESH);
        recent && (!picture || self.last.screenshot.is_some())
    }

    /// The page as it is just before an action, so that what it did while a model thought is not
    /// taken for that action's effect. It is the last snapshot if that is fresh, or of another page.
    pub(super) async fn baseline(&mut self, driver: &TabDriver) -> Arc<PageSnapshot> {
        if self.is_fresh(false) || driver.is_navigating() || driver.open_dialog().is_some() {
            return self.last.clone();
        }
        // Whatever is wrong with the page is for the action to find.
        let Ok(Ok(mut document)) = timeout(FRAME_LIMIT, probe_tab(driver, Purpose::Baseline)).await
        else {
            return self.last.clone();
        };
        mask::redact_across_lines(document.texts_mut(), driver.secrets());
        let mut baseline = document.into_snapshot(driver.tab());
        baseline.url = without_login(&baseline.url);
        mask::redact_snapshot(&mut baseline, driver.secrets());
        if !baseline.continues(&self.last) {
            return self.last.clone();
        }
        baseline.screenshot = self.last.screenshot.clone();
        baseline.load_error = self.last.load_error.clone();
        baseline.tabs = self.last.tabs.clone();
        self.frame_reloads.count(&self.last, &baseline);
        Arc::new(baseline)
    }

    /// For a second snapshot after one action: what the page did by itself before the first counts too.
    pub(super) fn carry_own_changes(&mut self, first: &PageSnapshot) {
        Arc::make_mut(&mut self.last)
            .own_changes
            .extend_from_slice(&first.own_changes);
    }

    /// The frames of the last snapshot that load new documents by themselves, as advertisements do.
    pub(super) fn restless_frames(&self) -> Vec<usize> {
        self.frame_reloads.restless_in(&self.last)
    }

    pub(crate) fn invalidate(&mut self) {
        self.taken = None;
    }

    /// Has the detector search the whole viewport for as long as this page lasts.
    pub(crate) fn detect_everywhere(&mut self) {
        self.vision.widen_for(&self.last);
        self.invalidate();
    }

    /// Whether a screenshot of the last snapshot could give further marks.
    pub(crate) fn wants_picture(&self) -> bool {
        self.vision.wants_picture(&self.last)
    }

    /// From now on a control keeps its number, and new ones get numbers above `last`.
    pub(crate) fn keep_numbers(&mut self, last: u32) {
        self.numbering = Some(Numbering::above(last));
        self.invalidate();
    }

    pub(super) fn last_number(&self) -> u32 {
        self.numbering.as_ref().map_or(0, Numbering::last)
    }

    /// The current tab's address, with any secret in it.
    pub(super) fn real_url(&self, driver: &TabDriver) -> String {
        let reported = driver.read_tab(|tab| tab.url.clone());
        reported.unwrap_or_else(|| self.last.url.clone())
    }

    /// The same, as it may be shown.
    pub(super) fn url(&self, driver: &TabDriver) -> String {
        driver
            .secrets()
            .redact(&without_login(&self.real_url(driver)))
    }

    /// Makes a raw snapshot the last snapshot. `loading` says that the wait for the page ran out.
    pub(super) async fn adopt(&mut self, driver: &TabDriver, raw: RawSnapshot, loading: bool) {
        let mut snapshot = raw.document.into_snapshot(driver.tab());
        snapshot.screenshot = raw.screenshot;
        snapshot.loading = loading;
        let room = MOST_MARKS - snapshot.marks.len();
        self.vision.add_marks(driver, &mut snapshot, room).await;
        self.publish(driver, snapshot);
    }

    /// The same with what is known without asking the tab, which may be blocked by a `dialog`.
    pub(super) fn adopt_unprobed(&mut self, driver: &TabDriver, dialog: Option<Dialog>) {
        let mut snapshot = PageSnapshot {
            url: self.url(driver),
            tab: driver.tab().into(),
            frames: self.last.frames.clone(),
            dialog,
            ..PageSnapshot::default()
        };
        if self.last.tab == snapshot.tab && self.last.url == snapshot.url {
            snapshot.document = self.last.document;
            snapshot.title = self.last.title.clone();
        }
        self.publish(driver, snapshot);
    }

    /// Completes the snapshot with what the browser knows, masks it, and makes it the last one.
    fn publish(&mut self, driver: &TabDriver, mut snapshot: PageSnapshot) {
        driver.state().write_tab(driver.tab(), |tab| {
            tab.title = snapshot.title.clone();
            tab.unseen = false;
        });
        snapshot.load_error = driver.read_tab(|tab| tab.load_error.clone()).flatten();
        snapshot.tabs = driver.state().read(|state| {
            state
                .tabs
                .iter()
                .filter_map(|tab| tab_label(driver, tab))
                .collect()
        });
        // An error page has an address of the browser's own.
        snapshot.url = if snapshot.url.starts_with("http") {
            without_login(&snapshot.url)
        } else {
            self.url(driver)
        };
        mask::redact_snapshot(&mut snapshot, driver.secrets());
        if let Some(numbering) = &mut self.numbering {
            numbering.apply(&mut snapshot);
        }
        let privacy = &driver.policy.privacy;
        privacy.read(&snapshot.url, || snapshot.all_text());
        tracing::debug!(
            url = without_query(&snapshot.url),
            marks = snapshot.marks.len(),
            picture = snapshot.screenshot.is_some(),
            "took a snapshot"
        );
        self.last = Arc::new(snapshot);
        self.taken = Some(Instant::now());
    }
}

/// A tab as the listing names it. None for one that has no number yet.
fn tab_label(driver: &TabDriver, tab: &Tab) -> Option<String> {
    let number = driver.tabs.number(&tab.id)?;
    let title = if tab.title.is_empty() {
        &tab.url
    } else {
        &tab.title
    };
    let name = quote(&cut(&one_line(&without_login(title)), 60));
    let current = if tab.id == driver.tab() {
        " (current)"
    } else {
        ""
    };
    Some(format!("{number} {name}{current}"))
}
