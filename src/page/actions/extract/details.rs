//! From a list to its details: the page that each row links to is read in a side tab, several at once.
//!
//! A page gives values only if it is the row's own. An error page and a sign-in form have headings
//! too.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};
use url::Url;

use super::pace::{LONGEST_PAUSE, MOST_TRIES, Pace, pause_after};
use super::side_tabs::{SideTab, SideTabs};
use super::structures::Structure;
use crate::browser::{Throttle, is_throttling};
use crate::page::Page;
use crate::page::effect::Report;
use crate::page::error::{PageError, PageResult, refuse};
use crate::page::history::asks_for_change;
use crate::page::refusal::Refusal;
use crate::policy::Policy;
use crate::types::address::without_login;
use crate::types::data::Details;
use crate::types::data::copied::{Cells, DetailPage, Origin, is_empty};
use crate::types::intercept::RequestInterceptor;
use crate::types::notice::TabFailure;

/// A browser opens no more connections to one host.
const USUAL_TABS: usize = 6;
const MOST_TABS: usize = 12;
/// A tab's process frees its old pages late, so the tab is then given up for a new one.
const PAGES_IN_ONE_TAB: usize = 30;
const MOST_MINUTES: u64 = 120;
const MOST_FAILURES_IN_A_ROW: usize = 20;
const STATUS_UNKNOWN: &str =
    "this browser tells no page's HTTP status, so details may be from error pages";

/// Why not all pages were asked for.
#[derive(derive_more::Display)]
pub(super) enum Stopped {
    #[display("the site asked for a pause of {} s, and {} s are waited at most", _0.as_secs(), LONGEST_PAUSE.as_secs())]
    PauseTooLong(Duration),
    #[display("the site refused a page {MOST_TRIES} times as too many requests")]
    KeptRefusing,
    #[display("{MOST_FAILURES_IN_A_ROW} of the rows' pages in a row could not be read")]
    KeptFailing,
    #[display("the rows' pages took more than {MOST_MINUTES} minutes")]
    OutOfTime,
}

/// Why one page gave no values.
#[derive(derive_more::Display)]
enum Unread {
    #[display("the site refused it as too many requests")]
    Throttled(Throttle),
    #[display("its page has the HTTP status {_0}")]
    Status(u16),
    #[display("its link leads to a file, or to no page")]
    NoPage,
    #[display("its link leads to a sign-in form")]
    SignIn,
    #[display("its link leads to the same page as other rows' links")]
    SharedPage,
    #[display("its page has none of the fields")]
    NoFields,
    #[display("its page was still loading")]
    StillLoading,
    #[display("its page kept changing")]
    Restless,
    Refused(Refusal),
    TabFailed(TabFailure),
}

/// A page as `readRecord` in `injected/cells.js` reads it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    values: Vec<Value>,
    language: String,
    url: String,
    document: u64,
    /// None in a browser that does not tell it.
    status: Option<u16>,
    asks_for_password: bool,
    is_html: bool,
}

/// An address, and the rows that link to it.
struct Visit {
    link: String,
    rows: Vec<usize>,
    tries: u32,
}

/// A side tab, and the document that was last read in it.
struct Reader {
    tab: SideTab,
    last_document: u64,
    pages: usize,
}

struct Visited {
    visit: Visit,
    started: Instant,
    /// None if its tab was closed.
    reader: Option<Reader>,
    result: PageResult<Result<Record, Unread>>,
}

/// The address of a row's page, if it may be opened.
async fn destination(policy: &Policy, link: &str) -> PageResult<Url> {
    let url = Url::parse(link).map_err(Refusal::foreign)?;
    policy.may_fetch(&url, "").await?;
    if asks_for_change(&url) {
        return refuse(Refusal::LinkChangesSite);
    }
    Ok(url)
}

/// What the pages at these links hold, for a model to name the fields from.
pub(super) async fn describe(page: &Page, links: Vec<String>) -> PageResult<Report> {
    let tabs = SideTabs::beside(&page.driver);
    let mut found = refuse(Refusal::NoLinks);
    for link in links {
        let survey = async {
            let url = destination(&page.driver.policy, &link).await?;
            let mut tab = tabs.open().await?;
            tab.load(&url).await?;
            let record: Record = tab.ask("readRecord", json!({ "fields": [] })).await?;
            page.driver.policy.judge(&record.url).await?;
            if let Some(status @ 400..) = record.status {
                return refuse(Refusal::LoadFailed(format!("HTTP status {status}")));
            }
            tab.ask::<Structure>("describeRecord", json!({})).await
        };
        found = match (found, survey.await) {
            (Ok(known), Ok(more)) => Ok(Structure::merged(known, more)),
            (Ok(known), Err(_)) => Ok(known),
            // The page is not to be replaced for the failure of a tab beside it.
            (Err(_), Err(PageError::TabFailed(failure))) => refuse(Refusal::foreign(failure)),
            (Err(_), survey) => survey,
        };
    }
    tabs.close(&page.driver).await;
    Ok(Report::Structures(page.redact(&found?.to_string())))
}

/// Gives each of the page's copied rows its details. `links` has an entry for each row.
pub(super) async fn join(
    page: &mut Page,
    details: &Details,
    links: Vec<Option<String>>,
) -> PageResult<Option<Stopped>> {
    let mut queue: VecDeque<Visit> = VecDeque::new();
    let mut places = HashMap::new();
    for (row, link) in links.into_iter().enumerate() {
        let Some(link) = link else {
            page.copied.rows[row].details = DetailPage::NoLink;
            continue;
        };
        let place = *places.entry(link.clone()).or_insert(queue.len());
        if place == queue.len() {
            queue.push_back(Visit {
                link,
                rows: Vec::new(),
                tries: 0,
            });
        }
        queue[place].rows.push(row);
    }
    let wished = details
        .tabs
        .filter(|tabs| *tabs > 0)
        .unwrap_or(USUAL_TABS)
        .min(MOST_TABS);
    let at_once = page.driver.browser.loads_tabs_at_once();
    let tabs = SideTabs::beside(&page.driver);
    let request = json!({ "fields": details.fields, "hidden": page.copied.mapping.hidden });
    let mut crawl = Crawl {
        page,
        queue,
        pace: Pace::new(if at_once { wished } else { 1 }),
        idle: Vec::new(),
        redirected: HashMap::new(),
        failures_in_a_row: 0,
    };
    let stopped = crawl.run(&tabs, &request).await;
    tabs.close(&page.driver).await;
    stopped
}

struct Crawl<'a> {
    page: &'a mut Page,
    queue: VecDeque<Visit>,
    pace: Pace,
    idle: Vec<Reader>,
    /// The rows whose links led on to each address.
    redirected: HashMap<String, Vec<usize>>,
    failures_in_a_row: usize,
}

impl Crawl<'_> {
    async fn run(&mut self, tabs: &SideTabs, request: &Value) -> PageResult<Option<Stopped>> {
        let deadline = Instant::now() + Duration::from_mins(MOST_MINUTES);
        let policy = self.page.driver.policy.clone();
        let mut under_way = FuturesUnordered::new();
        while Instant::now() < deadline {
            let has_room = under_way.len() < self.pace.tabs && !self.queue.is_empty();
            tokio::select! {
                // A refusal that has come counts before another page is asked for.
                biased;
                Some(visited) = under_way.next() => {
                    if let Some(stopped) = self.take_in(visited)? {
                        return Ok(Some(stopped));
                    }
                }
                () = sleep_until(self.pace.next_start), if has_room => {
                    let next = self.queue.pop_front();
                    under_way.extend(next.map(|next| visit(next, self.idle.pop(), tabs, &policy, request)));
                    self.pace.on_start();
                }
                else => return Ok(None),
            }
        }
        Ok(Some(Stopped::OutOfTime))
    }

    fn take_in(&mut self, visited: Visited) -> PageResult<Option<Stopped>> {
        let mut visit = visited.visit;
        self.idle.extend(visited.reader);
        visit.tries += 1;
        let result = match visited.result {
            Ok(result) => result,
            Err(PageError::Recoverable(refusal)) => Err(Unread::Refused(refusal)),
            Err(PageError::Interrupted) => Err(Unread::Restless),
            Err(PageError::TabFailed(failure)) => Err(Unread::TabFailed(failure)),
            Err(fatal @ PageError::Fatal(_)) => return Err(fatal),
        };
        let unread = match result.and_then(|record| self.keep(&visit, record)) {
            Ok(()) => {
                self.pace.on_answer();
                self.failures_in_a_row = 0;
                return Ok(None);
            }
            Err(unread) => unread,
        };
        self.fail(&visit.rows, &unread);
        match unread {
            Unread::Throttled(Throttle { retry_after }) => {
                let pause = pause_after(visit.tries, retry_after);
                if pause > LONGEST_PAUSE {
                    return Ok(Some(Stopped::PauseTooLong(pause)));
                }
                if visit.tries >= MOST_TRIES {
                    return Ok(Some(Stopped::KeptRefusing));
                }
                self.pace.on_refusal(visited.started, pause);
                self.queue.push_front(visit);
            }
            // These may pass, so the page gets one more try after the others.
            Unread::Status(500..) | Unread::TabFailed(_) | Unread::StillLoading
                if visit.tries == 1 =>
            {
                self.failures_in_a_row += 1;
                self.queue.push_back(visit);
            }
            // The site was not asked, or has answered for this row alone.
            Unread::Refused(Refusal::Denied(_) | Refusal::LinkChangesSite)
            | Unread::Status(404 | 410)
            | Unread::NoFields => {}
            _ => self.failures_in_a_row += 1,
        }
        Ok((self.failures_in_a_row >= MOST_FAILURES_IN_A_ROW).then_some(Stopped::KeptFailing))
    }

    fn keep(&mut self, visit: &Visit, mut record: Record) -> Result<(), Unread> {
        // A page that is gone often leads to the start page or the list, as do the others that are.
        if record.url != visit.link {
            let is_list = self.page.redact(&record.url) == self.page.copied.url;
            let earlier = self.redirected.entry(record.url.clone()).or_default();
            let sharing = earlier.clone();
            earlier.extend(&visit.rows);
            let is_start_page =
                Url::parse(&record.url).is_ok_and(|url| url[url::Position::BeforePath..] == *"/");
            if is_list || is_start_page || !sharing.is_empty() {
                self.fail(&sharing, &Unread::SharedPage);
                return Err(Unread::SharedPage);
            }
        }
        let fields = self
            .page
            .copied
            .mapping
            .details()
            .map_or(0, |details| details.fields.len());
        record.values.resize(fields, Value::Null);
        for value in &mut record.values {
            self.page.driver.secrets().redact_json(value);
        }
        let cells = Cells {
            texts: record.values,
            origin: Arc::new(Origin {
                url: self.page.redact(&without_login(&record.url)),
                language: record.language,
            }),
        };
        let copied = &mut self.page.copied;
        if record.status.is_none() {
            copied.caveat = Some(STATUS_UNKNOWN);
        }
        for row in &visit.rows {
            copied.rows[*row].details = DetailPage::Read(cells.clone());
        }
        Ok(())
    }

    fn fail(&mut self, rows: &[usize], why: &Unread) {
        let why = self.page.redact(&why.to_string());
        for row in rows {
            self.page.copied.rows[*row].details = DetailPage::Failed(why.clone());
        }
    }
}

async fn visit(
    visit: Visit,
    mut reader: Option<Reader>,
    tabs: &SideTabs,
    policy: &Policy,
    request: &Value,
) -> Visited {
    let started = Instant::now();
    let reading = async {
        let url = destination(policy, &visit.link).await?;
        let reader = match &mut reader {
            Some(reader) => reader,
            none => none.insert(Reader {
                tab: tabs.open().await?,
                last_document: 0,
                pages: 0,
            }),
        };
        reader.pages += 1;
        reader.read(&url, policy, request).await
    };
    let result = reading.await;
    let has_failed = matches!(
        result,
        Err(PageError::TabFailed(_) | PageError::Interrupted)
    );
    if let Some(spent) = reader.take_if(|reader| has_failed || reader.pages >= PAGES_IN_ONE_TAB) {
        spent.tab.close().await;
    }
    tabs.close_popups().await;
    Visited {
        visit,
        started,
        reader,
        result,
    }
}

impl Reader {
    async fn read(
        &mut self,
        url: &Url,
        policy: &Policy,
        request: &Value,
    ) -> PageResult<Result<Record, Unread>> {
        // A refusal with no body is no page at all.
        if let Err(error) = self.tab.load(url).await {
            return self
                .tab
                .throttle()
                .map(|throttle| Err(Unread::Throttled(throttle)))
                .ok_or(error);
        }
        let mut record: Record = self.tab.ask("readRecord", request.clone()).await?;
        let is_new = std::mem::replace(&mut self.last_document, record.document) != record.document;
        if !is_new || !record.is_html || !record.url.starts_with("http") {
            return Ok(Err(Unread::NoPage));
        }
        if let Some(status @ 400..) = record.status {
            let throttle = is_throttling(status).then(|| self.tab.throttle().unwrap_or_default());
            return Ok(Err(
                throttle.map_or(Unread::Status(status), Unread::Throttled)
            ));
        }
        if record.values.iter().all(is_empty) && self.tab.throttle().is_none() {
            self.tab.await_change().await?;
            record = self.tab.ask("readRecord", request.clone()).await?;
        }
        // Not every browser can stop a redirect.
        policy.judge(&record.url).await?;
        let lacks_some = record.values.iter().any(is_empty);
        Ok(match self.tab.throttle() {
            Some(throttle) if lacks_some => Err(Unread::Throttled(throttle)),
            _ if record.asks_for_password && (lacks_some || record.url != url.as_str()) => {
                Err(Unread::SignIn)
            }
            _ if lacks_some && self.tab.is_still_loading() => Err(Unread::StillLoading),
            _ if record.values.iter().all(is_empty) => Err(Unread::NoFields),
            _ => Ok(record),
        })
    }
}
