//! Copying the rows of a page, and following the list to its end by scrolling and by its pager.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::list_end::{Doubt, LoadingState};
use super::pace::{LONGEST_PAUSE, pause_after};
use super::row_limit;
use crate::browser::{Button, is_throttling};
use crate::page::Page;
use crate::page::actions::navigate::reload;
use crate::page::actions::pointer::click;
use crate::page::driver::ProbeReply;
use crate::page::error::{PageError, PageResult, refuse, unless_interrupted};
use crate::page::refusal::Refusal;
use crate::page::target::FramePath;
use crate::types::data::copied::{Cells, CopiedRow, Origin, RowPlace};
use crate::types::data::{Field, Mapping, Take, WHOLE_PAGE};
use crate::types::notice::TabFailure;

const MOST_PAGES: usize = 1_000;
const MOST_MINUTES: u64 = 20;
/// How often a next page that was refused as one too many is asked for again.
const MOST_RELOADS: u32 = 3;
/// How long rows may come after the page seems idle.
const LATE_AFTER_SCROLL: Duration = Duration::from_millis(1200);
const LATE_AFTER_CLICK: Duration = Duration::from_secs(6);
const SLOWEST_ROWS: Duration = Duration::from_secs(30);
/// Rows that hold nothing take some of the room, and one more than the limit shows that there are
/// more.
const SPARE_ROWS: usize = 1000;

/// Why the end of a list was not reached.
#[derive(derive_more::Display)]
pub(super) enum Unfinished {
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
    #[display("the grid did not draw some of its cells, which are null")]
    CellsUndrawn,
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
    rows: Vec<NewRow>,
    /// The rows that stay below the others, new or not.
    footer: Vec<NewRow>,
    matched: usize,
    /// None of the earlier rows is left.
    replaced: bool,
    /// Rows were scrolled past unseen.
    gap: bool,
    undrawn: bool,
    /// For each field that a position finds in a table: its column, and its selector within that.
    #[serde(default)]
    columns: Vec<Option<(String, String)>>,
    language: String,
    /// The id of the frame's newest request that has been answered well.
    #[serde(rename = "lastAnswered")]
    last_answered: u64,
}

#[derive(Deserialize)]
struct NewRow {
    values: Vec<Value>,
    place: Option<RowPlace>,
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

/// An extraction under way. Its rows go to the page's `copied`.
struct Extractor<'a> {
    page: &'a mut Page,
    mapping: Mapping,
    /// The frame with the rows.
    path: FramePath,
    limit: usize,
    /// The address of each row's details, with any secret still in it.
    links: Vec<Option<String>>,
    footer: Vec<CopiedRow>,
    /// The hashes of the pages of rows so far.
    pages_seen: HashSet<u64>,
    hasher: RandomState,
    /// What was found missing on the way.
    loss: Option<Unfinished>,
    /// The id of the frame's newest request when rows last came.
    rows_came_after: u64,
}

pub(super) struct CopiedList {
    pub unfinished: Option<Unfinished>,
    /// For each row, if the mapping has details.
    pub links: Vec<Option<String>>,
}

/// Copies the rows that the page's mapping names.
pub(super) async fn copy(page: &mut Page) -> PageResult<CopiedList> {
    let mapping = page.copied.mapping.clone();
    let Some(path) = frame_with_most(page, &mapping.rows).await? else {
        return refuse(Refusal::NoRows(mapping.rows));
    };
    let mut extractor = Extractor {
        page,
        limit: row_limit(&mapping),
        mapping,
        path,
        links: Vec::new(),
        footer: Vec::new(),
        pages_seen: HashSet::new(),
        hasher: RandomState::new(),
        loss: None,
        rows_came_after: 0,
    };
    let unfinished = match extractor.copy_all().await {
        Ok(unfinished) => unfinished,
        Err(error) if extractor.page.copied.rows.is_empty() => return Err(error),
        Err(PageError::Recoverable(refusal)) => Some(Unfinished::Refused(refusal)),
        Err(PageError::TabFailed(failure)) => Some(Unfinished::TabFailed(failure)),
        Err(PageError::Interrupted) => Some(Unfinished::Interrupted),
        Err(fatal @ PageError::Fatal(_)) => return Err(fatal),
    };
    let rows = &mut extractor.page.copied.rows;
    rows.truncate(extractor.limit);
    extractor.links.truncate(extractor.limit);
    rows.append(&mut extractor.footer);
    Ok(CopiedList {
        unfinished: unfinished.or(extractor.loss),
        links: extractor.links,
    })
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
        if self.page.copied.rows.is_empty() {
            return refuse(Refusal::EmptyRows);
        }
        if self.mapping.rows == WHOLE_PAGE {
            return Ok(None);
        }
        if self.mapping.follow == Some(false) {
            return Ok(Some(Unfinished::NotFollowed));
        }
        // A virtual list that was scrolled no longer has its first rows.
        if self.scroll(ScrollTo::Start).await?.moved {
            self.page.copied.rows.clear();
            self.links.clear();
            self.pages_seen.clear();
            self.take_rows(After::Nothing).await?;
        }
        self.follow_list(began).await
    }

    async fn follow_list(&mut self, began: Instant) -> PageResult<Option<Unfinished>> {
        let mut pages_turned = 0;
        loop {
            if self.page.copied.rows.len() > self.limit {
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
        let request = json!({ "next": self.mapping.next });
        self.page
            .driver
            .probe_patiently(&self.path.frame, "findPager", request)
            .await
    }

    /// False if the control turned out to lead to no further rows.
    async fn turn_page(&mut self, pager: &Pager) -> PageResult<bool> {
        let real_url = |page: &Page| page.observer.real_url(&page.driver);
        let (target, _) = self.page.driver.pin(&self.path, pager.id).await?;
        let url_before = real_url(self.page);
        click(self.page, &target, Button::Left, 1).await?;
        self.outwait_throttling().await?;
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
        let has_rows = frame_with_most(self.page, &self.mapping.rows)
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

    /// Loads a next page again that the site has refused as one too many, after the pause that it asks.
    async fn outwait_throttling(&mut self) -> PageResult<()> {
        for tries in 1..=MOST_RELOADS {
            let mut throttle = None;
            let driver = &self.page.driver;
            driver
                .state()
                .write_tab(driver.tab(), |tab| throttle = tab.throttle.take());
            let Some(throttle) = throttle else { break };
            self.page.take_snapshot(false).await?;
            let snapshot = self.page.last_snapshot();
            let pause = pause_after(tries, throttle.retry_after);
            let is_refused = is_throttling(snapshot.status) || snapshot.load_error.is_some();
            if !is_refused || pause > LONGEST_PAUSE {
                break;
            }
            tokio::time::sleep(pause).await;
            match reload(self.page).await {
                Ok(_) | Err(PageError::Recoverable(Refusal::LoadFailed(_))) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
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
                let path = frame_with_most(self.page, &self.mapping.rows).await?;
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
        let mapping = &self.mapping;
        let link = mapping.details.as_ref().map(|details| Field {
            selector: details.link.clone(),
            take: Take::Link,
            ..Field::default()
        });
        let fields: Vec<_> = mapping.fields.iter().chain(&link).collect();
        let request = json!({
            "rows": mapping.rows,
            "fields": fields,
            "hidden": mapping.hidden,
            "after": after,
            "most": self.limit.saturating_sub(self.page.copied.rows.len()) + SPARE_ROWS,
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
        let values: Vec<_> = new.rows.iter().map(|row| &row.values).collect();
        let seen_before = new.replaced && !self.pages_seen.insert(self.hasher.hash_one(values));
        if seen_before && new.rows.len() > 1 {
            return Ok(false);
        }
        if new.gap {
            self.loss = Some(Unfinished::RowsSkipped);
        } else if new.undrawn {
            self.loss.get_or_insert(Unfinished::CellsUndrawn);
        }
        self.rows_came_after = new.last_answered;
        self.page.copied.turned_pages |= new.replaced && after == After::Click;
        if after == After::Nothing {
            self.page.copied.named_fields = self.mapping.fields_in(new.columns);
        }
        let origin = Arc::new(Origin {
            url: self.page.url(),
            language: new.language,
        });
        self.footer = new
            .footer
            .into_iter()
            .map(|row| self.copied_row(row, &origin))
            .collect();
        for row in new.rows {
            if link.is_some() {
                self.links
                    .push(row.values.last().and_then(Value::as_str).map(String::from));
            }
            let row = self.copied_row(row, &origin);
            self.page.copied.rows.push(row);
        }
        Ok(true)
    }

    fn copied_row(&self, NewRow { mut values, place }: NewRow, origin: &Arc<Origin>) -> CopiedRow {
        values.resize(self.mapping.fields.len(), Value::Null);
        for value in &mut values {
            self.page.driver.secrets().redact_json(value);
        }
        CopiedRow {
            cells: Cells {
                texts: values,
                origin: origin.clone(),
            },
            place,
            details: Default::default(),
        }
    }
}
