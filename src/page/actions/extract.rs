//! `extract`: copies rows, and follows the list to its end by scrolling and by its pager.
//!
//! A table is `complete` only if the end was seen. Rows that were copied survive any later failure.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::list_end::{Doubt, LoadingState};
use super::pointer::click;
use crate::browser::Button;
use crate::page::Page;
use crate::page::driver::ProbeReply;
use crate::page::effect::Report;
use crate::page::error::{PageError, PageResult, refuse, unless_interrupted};
use crate::page::refusal::Refusal;
use crate::page::target::FramePath;
use crate::types::data::{Extraction, Mapping, NumberStyle, Table};
use crate::types::notice::TabFailure;

const MOST_ROWS: usize = 100_000;
const MOST_FIELDS: usize = 100;
const MOST_PAGES: usize = 1_000;
const MOST_MINUTES: u64 = 20;
/// How long rows may come after the page seems idle.
const LATE_AFTER_SCROLL: Duration = Duration::from_millis(1200);
const LATE_AFTER_CLICK: Duration = Duration::from_secs(6);
const SLOWEST_ROWS: Duration = Duration::from_secs(30);
/// Rows that hold nothing take some of the room, and one more than the limit shows that there are
/// more.
const SPARE_ROWS: usize = 1000;

/// Why the end of a list was not reached.
#[derive(derive_more::Display)]
enum Unfinished {
    #[display("further rows were not looked for")]
    NotFollowed,
    #[display("it stopped at the limit of {_0} rows")]
    RowLimit(usize),
    #[display("it stopped at the limit of {MOST_PAGES} pages or {MOST_MINUTES} minutes")]
    PageLimit,
    #[display("the list moves only by the mouse wheel, which is not followed")]
    WheelOnly,
    #[display("the page was still loading")]
    StillLoading,
    #[display("rows were skipped while the list scrolled")]
    RowsSkipped,
    #[display("the page changed or opened a dialog")]
    Interrupted,
    Doubted(Doubt),
    Refused(Refusal),
    TabFailed(TabFailure),
}

/// What was done since rows were last taken.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum After {
    Nothing,
    Scroll,
    Click,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum ScrollTo {
    Start,
    /// The last row that is there.
    Last,
    /// Past whatever follows the rows.
    End,
}

/// The rows that are new since the last call.
#[derive(Deserialize)]
struct NewRows {
    rows: Vec<Vec<Value>>,
    matched: usize,
    /// None of the earlier rows is left.
    replaced: bool,
    /// Rows were scrolled past unseen.
    gap: bool,
    numbers: Option<NumberStyle>,
    /// The id of the frame's newest request that has been answered well.
    #[serde(rename = "lastAnswered")]
    last_answered: u64,
}

#[derive(Deserialize)]
struct Scrolled {
    moved: bool,
    /// The list moves only by the mouse wheel.
    wheel: bool,
}

/// A control that shows further rows.
#[derive(Deserialize)]
struct Pager {
    id: u64,
    /// It stands close to the rows, and so is surely theirs.
    near: bool,
}

/// An extraction under way.
struct Extractor<'a> {
    page: &'a mut Page,
    table: Table,
    /// The frame with the rows.
    path: FramePath,
    limit: usize,
    /// The hashes of the pages of rows so far.
    pages_seen: HashSet<u64>,
    hasher: RandomState,
    skipped_rows: bool,
    /// The id of the frame's newest request when rows last came.
    rows_came_after: u64,
}

pub(super) async fn extract(page: &mut Page, mapping: &Mapping) -> PageResult<Report> {
    if !(1..=MOST_FIELDS).contains(&mapping.fields.len()) {
        return refuse(Refusal::FieldCount { most: MOST_FIELDS });
    }
    let table = empty_table(page, mapping);
    let Some(path) = frame_with_most(page, &mapping.rows).await? else {
        return refuse(Refusal::NoRows(mapping.rows.clone()));
    };
    let asked_limit = mapping.limit.filter(|limit| *limit > 0);
    let mut extractor = Extractor {
        page,
        table,
        path,
        limit: asked_limit.unwrap_or(MOST_ROWS).min(MOST_ROWS),
        pages_seen: HashSet::new(),
        hasher: RandomState::new(),
        skipped_rows: false,
        rows_came_after: 0,
    };
    let unfinished = match extractor.copy_all().await {
        Ok(unfinished) => unfinished,
        Err(error) if extractor.table.rows.is_empty() => return Err(error),
        Err(PageError::Recoverable(refusal)) => Some(Unfinished::Refused(refusal)),
        Err(PageError::TabFailed(failure)) => Some(Unfinished::TabFailed(failure)),
        Err(PageError::Interrupted) => Some(Unfinished::Interrupted),
        Err(fatal @ PageError::Fatal(_)) => return Err(fatal),
    };
    let unfinished = unfinished.or(extractor.skipped_rows.then_some(Unfinished::RowsSkipped));
    let mut table = extractor.table;
    table.report.complete = unfinished.is_none();
    if let Some(why) = unfinished {
        table.report.problems.insert(0, why.to_string());
    }
    Ok(Report::Extracted(Box::new(table)))
}

fn empty_table(page: &Page, mapping: &Mapping) -> Table {
    Table {
        mapping: mapping.clone(),
        report: Extraction {
            url: page.url(),
            ..Extraction::default()
        },
        ..Table::default()
    }
}

/// The first of the frames that have the most rows. None if no frame has any.
async fn frame_with_most(page: &Page, rows: &str) -> PageResult<Option<FramePath>> {
    let counts = page
        .driver
        .probe_all_frames::<ProbeReply<usize>>("countRows", json!({ "rows": rows }))
        .await?;
    let mut best = None;
    let mut most = 0;
    for (path, count) in counts {
        let count = count.answer()?;
        if count > most {
            most = count;
            best = Some(path);
        }
    }
    Ok(best)
}

impl Extractor<'_> {
    /// Returns why the end was not reached, if it was not.
    async fn copy_all(&mut self) -> PageResult<Option<Unfinished>> {
        let began = Instant::now();
        self.take_rows(After::Nothing).await?;
        if self.table.rows.is_empty() {
            return refuse(Refusal::EmptyRows);
        }
        if self.table.is_record() {
            return Ok(None);
        }
        if self.table.mapping.follow == Some(false) {
            return Ok(Some(Unfinished::NotFollowed));
        }
        // A virtual list that was scrolled no longer has its first rows.
        if self.scroll(ScrollTo::Start).await?.moved {
            self.table = empty_table(self.page, &self.table.mapping);
            self.pages_seen.clear();
            self.take_rows(After::Nothing).await?;
        }
        self.follow_list(began).await
    }

    async fn follow_list(&mut self, began: Instant) -> PageResult<Option<Unfinished>> {
        let mut pages_turned = 0;
        loop {
            if self.table.rows.len() > self.limit {
                self.table.rows.truncate(self.limit);
                self.table.report.rows = self.limit;
                return Ok(Some(Unfinished::RowLimit(self.limit)));
            }
            if pages_turned >= MOST_PAGES || began.elapsed() > Duration::from_mins(MOST_MINUTES) {
                return Ok(Some(Unfinished::PageLimit));
            }
            let scrolled = self.scroll(ScrollTo::Last).await?;
            if scrolled.moved && self.take_rows(After::Scroll).await? {
                continue;
            }
            let pager = self.find_pager().await?;
            pages_turned += usize::from(pager.is_some());
            let more_came = match &pager {
                Some(pager) => self.turn_page(pager).await?,
                None => self.late_rows_come().await? || self.slow_rows_come(After::Scroll).await?,
            };
            if more_came {
                continue;
            }
            if let Some(doubt) = self.doubt().await? {
                return Ok(Some(Unfinished::Doubted(doubt)));
            }
            // A request that was answered just now leaves no doubt, but its rows are not taken yet.
            if pager.is_none() && self.take_rows(After::Scroll).await? {
                continue;
            }
            return Ok(match pager {
                Some(_) => None,
                None if scrolled.wheel => Some(Unfinished::WheelOnly),
                None => self
                    .page
                    .waiter
                    .timed_out()
                    .then_some(Unfinished::StillLoading),
            });
        }
    }

    async fn doubt(&self) -> PageResult<Option<Doubt>> {
        let state = LoadingState::of(&self.page.driver, &self.path.frame).await?;
        Ok(state.doubt(self.rows_came_after))
    }

    /// Waits for as long as a request for further rows is open.
    async fn slow_rows_come(&mut self, after: After) -> PageResult<bool> {
        let deadline = Instant::now() + SLOWEST_ROWS;
        while Instant::now() < deadline && matches!(self.doubt().await?, Some(Doubt::Unanswered(_)))
        {
            if self.await_rows(after, LATE_AFTER_SCROLL).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// An endless list may load on a timer, or only once the end of its page is in view.
    async fn late_rows_come(&mut self) -> PageResult<bool> {
        if self.await_rows(After::Scroll, LATE_AFTER_SCROLL).await? {
            return Ok(true);
        }
        Ok(self.scroll(ScrollTo::End).await?.moved
            && self.await_rows(After::Scroll, LATE_AFTER_SCROLL).await?)
    }

    async fn find_pager(&self) -> PageResult<Option<Pager>> {
        let request = json!({ "next": self.table.mapping.next });
        self.page
            .driver
            .probe(&self.path.frame, "findPager", request)
            .await
    }

    /// False if the control turned out to lead to no further rows.
    async fn turn_page(&mut self, pager: &Pager) -> PageResult<bool> {
        let real_url = |page: &Page| page.observer.real_url(&page.driver);
        let (target, _) = self.page.driver.pin(&self.path, pager.id).await?;
        let url_before = real_url(self.page);
        click(self.page, &target, Button::Left, 1).await?;
        if self.await_rows(After::Click, LATE_AFTER_CLICK).await?
            || self.slow_rows_come(After::Click).await?
        {
            return Ok(true);
        }
        // The request that failed says more than the page does, and the caller tells it.
        if matches!(self.doubt().await?, Some(Doubt::Failed(_))) {
            return Ok(false);
        }
        // No rows came. That is the list's end only if nothing shows that the click failed.
        self.page.take_snapshot(false).await?;
        let has_rows = frame_with_most(self.page, &self.table.mapping.rows)
            .await?
            .is_some();
        let still_offered = self.find_pager().await?.is_some();
        let snapshot = self.page.last_snapshot();
        if let Some(why) = &snapshot.load_error {
            refuse(Refusal::NextPageFailed(why.clone()))
        } else if snapshot.is_http_error() {
            refuse(Refusal::NextPageFailed(format!(
                "HTTP status {}",
                snapshot.status
            )))
        } else if !has_rows && pager.near {
            refuse(Refusal::PagerLedAway { pager: target.name })
        } else if has_rows && still_offered && url_before == real_url(self.page) {
            refuse(Refusal::PagerStuck { pager: target.name })
        } else {
            Ok(false)
        }
    }

    async fn scroll(&mut self, to: ScrollTo) -> PageResult<Scrolled> {
        let frame = &self.path.frame;
        self.page
            .driver
            .probe::<Value>(frame, "begin", Value::Null)
            .await?;
        let scrolled: Scrolled = self
            .page
            .driver
            .probe(frame, "scrollRows", json!({ "to": to }))
            .await?;
        if scrolled.moved {
            self.page.settle(Some(frame)).await?;
        }
        Ok(scrolled)
    }

    /// Takes the rows that come within this time. False if none do.
    async fn await_rows(&mut self, after: After, time: Duration) -> PageResult<bool> {
        let deadline = Instant::now() + time;
        loop {
            // The click may have replaced the frame along with the page.
            if self.path.depth() > 0 && after == After::Click {
                let path = frame_with_most(self.page, &self.table.mapping.rows).await?;
                self.path = path.unwrap_or(self.page.driver.top_path());
            }
            if unless_interrupted(self.take_rows(after).await)? == Some(true) {
                return Ok(true);
            }
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() || self.page.driver.open_dialog().is_some() {
                return Ok(false);
            }
            let frame = &self.path.frame;
            let request = json!({ "capMs": left.as_millis() as u64 });
            unless_interrupted(
                self.page
                    .driver
                    .probe::<Value>(frame, "nextChange", request)
                    .await,
            )?;
            self.page.settle(Some(frame)).await?;
        }
    }

    /// Takes the new rows, in one call. False if there were none.
    async fn take_rows(&mut self, after: After) -> PageResult<bool> {
        let mapping = &self.table.mapping;
        let request = json!({
            "rows": mapping.rows,
            "fields": mapping.fields,
            "hidden": mapping.hidden,
            "after": after,
            "most": self.limit.saturating_sub(self.table.rows.len()) + SPARE_ROWS,
        });
        let reply: ProbeReply<NewRows> = self
            .page
            .driver
            .probe_patiently(&self.path.frame, "harvest", request)
            .await?;
        let new = reply.answer()?;
        if new.matched == 0 || new.rows.is_empty() {
            return Ok(false);
        }
        // Some sites answer a page beyond the last with the last again, or with the first.
        let seen_before = new.replaced && !self.pages_seen.insert(self.hasher.hash_one(&new.rows));
        if seen_before && new.rows.len() > 1 {
            return Ok(false);
        }
        self.skipped_rows |= new.gap;
        self.rows_came_after = new.last_answered;
        self.table.turned_pages |= new.replaced && after == After::Click;
        let style = new.numbers.unwrap_or_default();
        for mut row in new.rows {
            for value in &mut row {
                self.page.driver.secrets().redact_json(value);
            }
            self.table.add(row, &style);
        }
        Ok(true)
    }
}
