//! Waiting for what an action caused: navigation, requests, short timers and animations.
//!
//! A frame follows only what happens after it was told that an action begins, so
//! [`begin_action`] comes before any input.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{join, join_all};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::downloads::Downloads;
use crate::browser::{BrowserState, Frame};
use crate::page::driver::{FRAME_LIMIT, TabDriver};
use crate::page::error::{PageResult, unless_interrupted};
use crate::page::observe::PageSnapshot;
use crate::page::refusal::Cover;

/// The longest wait for one document.
const LONGEST_SETTLE: Duration = Duration::from_secs(6);
const LONGEST_LINGER: Duration = Duration::from_secs(4);
/// How much later than that a frame's answer may arrive.
const ROUND_TRIP: Duration = Duration::from_millis(500);
/// The longest wait for one script, style sheet or frame.
const LONGEST_LOAD: Duration = Duration::from_secs(3);
/// Redirects by script, and waves of loads that start further loads.
const MOST_ROUNDS: usize = 8;

/// What the frame that was acted in saw of the action.
#[derive(Default, Deserialize)]
pub(in crate::page) struct Settled {
    /// For a click that was guarded.
    #[serde(rename = "hitTest")]
    pub hit_test: Option<HitTest>,
    /// The browser left a click out, and the probe sent it.
    #[serde(rename = "clickSimulated")]
    pub click_simulated: bool,
    /// The file input whose chooser would have opened.
    pub chooser: Option<FileInput>,
    /// A link to save a file was clicked.
    download: bool,
    unfinished: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::page) struct FileInput {
    pub id: u64,
    pub multiple: bool,
    pub folder: bool,
    /// How many files it holds, if it shows them itself.
    pub listed_files: usize,
}

/// Whether a click came down on its control.
#[derive(Deserialize)]
pub(in crate::page) struct HitTest {
    /// None if no pointer event reached the document.
    pub landed: Option<bool>,
    pub cover: Cover,
}

/// Keeps account of the waits of one action.
#[derive(Default)]
pub(in crate::page) struct Waiter {
    timed_out: bool,
    waited: Duration,
}

impl Waiter {
    /// Whether the last wait ended before the page's work did.
    pub(in crate::page) fn timed_out(&self) -> bool {
        self.timed_out
    }

    pub(in crate::page) fn waited(&self) -> Duration {
        self.waited
    }

    /// Waits until the page is quiet. Returns what the frame `acted_in`, or else the tab's own,
    /// saw.
    pub(in crate::page) async fn settle(
        &mut self,
        driver: &mut TabDriver,
        last: &PageSnapshot,
        downloads: &Downloads,
        acted_in: Option<&Frame>,
    ) -> PageResult<Settled> {
        let began = Instant::now();
        let settled = self.settle_rounds(driver, last, acted_in).await;
        if let Ok(settled) = &settled {
            downloads.await_new(driver.state(), settled.download).await;
        }
        self.waited += began.elapsed();
        settled
    }

    /// The same for a tab of which no snapshot is taken, and whose downloads are not wanted.
    pub(in crate::page) async fn settle_alone(&mut self, driver: &mut TabDriver) -> PageResult<()> {
        self.settle_rounds(driver, &PageSnapshot::default(), None)
            .await
            .map(drop)
    }

    /// Waits for the long timers and slow answers of an action that has shown no effect so far.
    pub(in crate::page) async fn linger(&mut self, driver: &TabDriver, frames: &[Frame]) {
        let began = Instant::now();
        let request = json!({ "capMs": LONGEST_LINGER.as_millis() as u64 });
        let linger = |frame| {
            driver.probe_within::<Value>(
                LONGEST_LINGER + ROUND_TRIP,
                frame,
                "linger",
                request.clone(),
            )
        };
        // Whatever ends the wait early is for the snapshot to find.
        let _ = driver
            .watched(join_all(frames.iter().map(linger)).map(Ok))
            .await;
        self.waited += began.elapsed();
    }

    async fn settle_rounds(
        &mut self,
        driver: &mut TabDriver,
        last: &PageSnapshot,
        mut acted_in: Option<&Frame>,
    ) -> PageResult<Settled> {
        let mut first = None;
        let mut deadline = Instant::now() + LONGEST_SETTLE;
        self.timed_out = true;
        for _ in 0..MOST_ROUNDS {
            if driver.is_navigating() {
                await_navigation(driver).await?;
                deadline = Instant::now() + LONGEST_SETTLE;
            }
            // After the first round that frame may be gone.
            let main = acted_in
                .take()
                .cloned()
                .unwrap_or_else(|| driver.top_frame());
            let settled = settle_frames(driver, last, &main, deadline).await?;
            let unfinished = settled.as_ref().is_some_and(|settled| settled.unfinished);
            let more_came =
                settled.is_none() || await_loads(driver, deadline).await || driver.is_navigating();
            first.get_or_insert(settled.unwrap_or_default());
            let changed_tab = driver.follow_tabs().await?;

            let quiet = !more_came && !changed_tab;
            let out_of_time = Instant::now() >= deadline;
            if quiet || driver.open_dialog().is_some() || (out_of_time && !driver.is_navigating()) {
                self.timed_out = unfinished || out_of_time;
                break;
            }
        }
        Ok(first.unwrap_or_default())
    }
}

/// Tells the tab's frames that an action begins, so that they follow what it causes.
pub(in crate::page) async fn begin_action(
    driver: &TabDriver,
    last: &PageSnapshot,
) -> PageResult<()> {
    let top = driver.top_frame();
    let (begun, ()) = join(
        driver.probe::<Value>(&top, "begin", Value::Null),
        begin_beside(driver, last, &top),
    )
    .await;
    begun.map(drop)
}

/// The same for the frames besides `main`.
pub(super) async fn begin_beside(driver: &TabDriver, last: &PageSnapshot, main: &Frame) {
    let frames = frames_beside(driver, last, main);
    let begin = |frame| driver.probe_within::<Value>(FRAME_LIMIT, frame, "begin", Value::Null);
    join_all(frames.iter().map(begin)).await;
}

/// The frames besides `main` that may react to an action: the tab's own, and those in view.
fn frames_beside(driver: &TabDriver, last: &PageSnapshot, main: &Frame) -> Vec<Frame> {
    let in_view = last.frames.iter().filter(|frame| frame.tab == driver.tab());
    let all = std::iter::once(driver.top_frame()).chain(in_view.cloned());
    all.filter(|frame| frame != main).collect()
}

async fn await_navigation(driver: &TabDriver) -> PageResult<()> {
    let arrived = |state: &BrowserState| {
        let tab = state.tab(driver.tab())?;
        (!tab.navigating).then_some(Ok(()))
    };
    unless_interrupted(driver.watched(driver.state().until(arrived)).await).map(drop)
}

/// None if the document went away meanwhile.
async fn settle_frames(
    driver: &TabDriver,
    last: &PageSnapshot,
    main: &Frame,
    deadline: Instant,
) -> PageResult<Option<Settled>> {
    let left = deadline.saturating_duration_since(Instant::now());
    let request = json!({ "capMs": left.as_millis() as u64 });
    let others = frames_beside(driver, last, main);
    let settle_other =
        |frame| driver.probe_within::<Value>(left + ROUND_TRIP, frame, "settle", request.clone());
    let all = async {
        let settle_main = driver.probe_unwatched(main, "settle", request.clone());
        let (settled, _) = join(settle_main, join_all(others.iter().map(settle_other))).await;
        settled
    };
    unless_interrupted(driver.watched(all).await)
}

/// Waits for scripts, style sheets and frames that are on their way. True if there were any.
async fn await_loads(driver: &TabDriver, deadline: Instant) -> bool {
    let worth_waiting_until = |state: &BrowserState| {
        let tab = state.tab(driver.tab()).filter(|tab| tab.dialog.is_none())?;
        let until = *tab.pending_loads.values().max()? + LONGEST_LOAD;
        (until > Instant::now()).then_some(until)
    };
    let Some(until) = driver.state().read(worth_waiting_until) else {
        return false;
    };
    let loaded = driver
        .state()
        .until(|state| worth_waiting_until(state).is_none().then_some(()));
    let _ = timeout_at(until.min(deadline), loaded).await;
    true
}
