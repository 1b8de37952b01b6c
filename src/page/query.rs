//! Finding and reading elements by a [`Query`], in every frame.
//!
//! A query for one element is strict: it waits while there is none, and is refused if there are two.
//! All that comes out has its secrets masked.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::driver::ProbeReply;
use super::error::{PageError, PageResult, refuse};
use super::locate::add_pinned;
use super::observe::{PageSnapshot, touched};
use super::refusal::{ProbeRefusal, Refusal};
use super::target::FramePath;
use super::{Page, text_search};
use crate::browser::Frame;
use crate::types::error::Result;
use crate::types::query::{ElementState, Property, Query, QueryStep};

/// How many of an ambiguous query's matches are named.
const MATCHES_NAMED: usize = 4;
/// How long a page that is being replaced is waited for, by a reading that waits for nothing else.
const LEAST_PATIENCE: Duration = Duration::from_secs(2);

/// Elements of one frame. None stands for its document.
type Scope = (FramePath, Option<Vec<u64>>);

struct Matches {
    scopes: Vec<Scope>,
    /// How many elements the query's first `nth` chose from.
    among: usize,
}

/// A property of one element.
#[derive(Deserialize)]
pub(crate) struct PropertyValue {
    pub value: Value,
    /// The element is rendered, so a person could have read it.
    pub shown: bool,
}

/// Controls that are ready to be acted on.
pub(crate) struct Located {
    /// Its marks 1, 2 and so on are they.
    pub snapshot: PageSnapshot,
    /// The first words of the first one's row, and among how many it was chosen by its place.
    pub row: String,
    pub among: usize,
}

/// How many elements a reading is of.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Cardinality {
    /// It is waited for.
    One,
    AtMostOne,
    All,
}

impl Matches {
    fn count(&self) -> usize {
        self.elements().count()
    }

    fn elements(&self) -> impl Iterator<Item = (&FramePath, u64)> {
        let scopes = self.scopes.iter();
        scopes.flat_map(|(path, ids)| ids.iter().flatten().map(move |id| (path, *id)))
    }

    fn keep_nth(&mut self, index: i64) {
        let count = self.count();
        if self.among == 0 {
            self.among = count;
        }
        let place = usize::try_from(if index < 0 {
            count as i64 + index
        } else {
            index
        });
        let chosen = place.ok().and_then(|place| self.elements().nth(place));
        let chosen = chosen.map(|(path, id)| (path.clone(), Some(vec![id])));
        self.scopes = chosen.into_iter().collect();
    }
}

/// Tells each frame where its secrets are, so that it compares text without them.
async fn mask_secrets(page: &Page) -> PageResult<()> {
    let driver = &page.driver;
    if driver.secrets().is_empty() {
        return Ok(());
    }
    let frames = driver.probe_all_frames::<Option<Vec<String>>>("textsToMask", Value::Null);
    for (path, runs) in frames.await? {
        let Some(runs) = runs else { continue };
        let request = json!({ "parts": touched(driver.secrets(), &runs) });
        driver
            .probe::<Value>(&path.frame, "maskRuns", request)
            .await?;
    }
    Ok(())
}

async fn evaluate(page: &Page, query: &Query) -> PageResult<Matches> {
    page.check_allowed().await?;
    mask_secrets(page).await?;
    let driver = &page.driver;
    let in_document = |step: &QueryStep| matches!(step, QueryStep::InDocument(_));
    let mut parts = query
        .steps
        .chunk_by(|a, b| in_document(a) && in_document(b));

    let request = json!({ "steps": parts.next().unwrap_or_default(), "within": null });
    let frames = driver.probe_all_frames::<ProbeReply<Vec<u64>>>("queryElements", request);
    let mut matches = Matches {
        scopes: Vec::new(),
        among: 0,
    };
    for (path, ids) in frames.await? {
        matches.scopes.push((path, Some(ids.answer()?)));
    }
    for steps in parts {
        matches
            .scopes
            .retain(|(_, ids)| ids.as_ref().is_none_or(|ids| !ids.is_empty()));
        match steps {
            [QueryStep::Nth { index }] => matches.keep_nth(*index),
            [QueryStep::Frame] => matches.scopes = enter_frames(page, &matches).await,
            _ => {
                for (path, ids) in &mut matches.scopes {
                    let request = json!({ "steps": steps, "within": ids });
                    let found = driver.probe_patiently::<ProbeReply<_>>(
                        &path.frame,
                        "queryElements",
                        request,
                    );
                    *ids = Some(found.await?.answer()?);
                }
            }
        }
    }
    Ok(matches)
}

async fn enter_frames(page: &Page, owners: &Matches) -> Vec<Scope> {
    let mut documents = Vec::new();
    for (path, id) in owners.elements() {
        let frames = page.driver.child_frames(path, &[id]).await;
        documents.extend(frames.into_iter().map(|frame| (frame, None)));
    }
    documents
}

async fn property_of(
    page: &Page,
    matches: &Matches,
    property: Property,
    name: &str,
) -> PageResult<Vec<PropertyValue>> {
    let mut values = Vec::new();
    for (path, ids) in &matches.scopes {
        let Some(ids) = ids.as_ref().filter(|ids| !ids.is_empty()) else {
            continue;
        };
        let request = json!({ "ids": ids, "property": property, "name": name });
        let reply = page
            .driver
            .probe_patiently::<ProbeReply<Vec<PropertyValue>>>(
                &path.frame,
                "readProperty",
                request,
            );
        values.extend(reply.await?.answer()?);
    }
    for read in &mut values {
        page.driver.secrets().redact_json(&mut read.value);
    }
    Ok(values)
}

/// False too for an element that cannot be asked about any more.
pub(super) async fn is_shown(page: &Page, frame: &Frame, element: u64) -> bool {
    let request = json!({ "ids": [element], "property": Property::Visible });
    let reply = page
        .driver
        .probe::<ProbeReply<Vec<PropertyValue>>>(frame, "readProperty", request);
    let visible = reply.await.and_then(ProbeReply::answer);
    visible.is_ok_and(|visible| visible.iter().any(|visible| visible.value == true))
}

async fn matches_of(page: &Page, query: &Query, cardinality: Cardinality) -> PageResult<Matches> {
    let mut matches = evaluate(page, query).await?;
    match (matches.count(), cardinality) {
        (0, Cardinality::One) => refuse(Refusal::NoMatch(query.words.clone())),
        (count @ 2.., Cardinality::One | Cardinality::AtMostOne) => {
            for ids in matches
                .scopes
                .iter_mut()
                .filter_map(|(_, ids)| ids.as_mut())
            {
                ids.truncate(MATCHES_NAMED);
            }
            let summaries = property_of(page, &matches, Property::Summary, "").await?;
            let words = summaries
                .iter()
                .filter_map(|summary| summary.value.as_str());
            refuse(Refusal::Ambiguous {
                query: query.words.clone(),
                count,
                first: words.take(MATCHES_NAMED).map(String::from).collect(),
            })
        }
        _ => Ok(matches),
    }
}

/// Tries again for as long as waiting may help.
struct Retries {
    deadline: Instant,
    began: Instant,
}

impl Retries {
    fn within(patience: Duration) -> Self {
        let began = Instant::now();
        Self {
            deadline: began + patience,
            began,
        }
    }

    /// Returns the refusal that ends the tries, or else waits for the page to change.
    async fn after(&self, page: &mut Page, error: PageError) -> Result<Option<Refusal>> {
        let is_passing = matches!(
            error,
            PageError::Interrupted | PageError::Recoverable(Refusal::Probe(ProbeRefusal::Gone))
        );
        let Err(refusal) = page.recover::<()>(Err(error)).await? else {
            return Ok(None);
        };
        if page.driver.open_dialog().is_some() {
            return Ok(Some(Refusal::DialogHidesTarget));
        }
        let is_awaited = matches!(
            refusal,
            Refusal::NoMatch(_) | Refusal::MatchHidden(_) | Refusal::StateNotReached { .. }
        );
        let in_time = Instant::now() < self.deadline;
        let may_pass = is_passing && (in_time || self.began.elapsed() < LEAST_PATIENCE);
        let may_come = is_awaited && in_time;
        if !may_pass && !may_come {
            return Ok(Some(refusal));
        }
        let changed = text_search::await_change(&page.driver).await;
        let _ = page.recover(changed).await?;
        page.driver.follow_tabs().await?;
        Ok(None)
    }
}

/// The result of an expression that awaits, which is tried until it works or waiting cannot help.
macro_rules! retrying {
    ($page:ident, $patience:expr, $attempt:expr) => {{
        let retries = Retries::within($patience);
        loop {
            match $attempt {
                Ok(value) => break Ok(value),
                Err(error) => match retries.after($page, error).await? {
                    Some(refusal) => break Err(refusal),
                    None => {}
                },
            }
        }
    }};
}

pub(crate) async fn count(page: &mut Page, query: &Query) -> Result<Result<usize, Refusal>> {
    let matches = retrying!(page, Duration::ZERO, evaluate(page, query).await);
    Ok(matches.map(|matches| matches.count()))
}

/// `name` is that of the attribute, if the property is one.
pub(crate) async fn read(
    page: &mut Page,
    query: &Query,
    (property, name): (Property, &str),
    cardinality: Cardinality,
    patience: Duration,
) -> Result<Result<Vec<PropertyValue>, Refusal>> {
    Ok(retrying!(page, patience, {
        match matches_of(page, query, cardinality).await {
            Ok(matches) => property_of(page, &matches, property, name).await,
            Err(error) => Err(error),
        }
    }))
}

async fn check_state(page: &Page, query: &Query, state: ElementState) -> PageResult<()> {
    let matches = matches_of(page, query, Cardinality::AtMostOne).await?;
    let visible = property_of(page, &matches, Property::Visible, "").await?;
    let is_visible = visible.iter().any(|visible| visible.value == true);
    let holds = match state {
        ElementState::Attached => !visible.is_empty(),
        ElementState::Detached => visible.is_empty(),
        ElementState::Visible => is_visible,
        ElementState::Hidden => !is_visible,
    };
    if holds {
        return Ok(());
    }
    let query = query.words.clone();
    refuse(Refusal::StateNotReached { query, state })
}

pub(crate) async fn wait_for(
    page: &mut Page,
    query: &Query,
    state: ElementState,
    patience: Duration,
) -> Result<Result<(), Refusal>> {
    Ok(retrying!(
        page,
        patience,
        check_state(page, query, state).await
    ))
}

/// Returns whether it had to scroll.
async fn add_match(page: &Page, query: &Query, found: &mut Located) -> PageResult<bool> {
    let matches = matches_of(page, query, Cardinality::One).await?;
    let lead = property_of(page, &matches, Property::RowLead, "").await?;
    let (Some((path, element)), Some(lead)) = (matches.elements().next(), lead.first()) else {
        return refuse(Refusal::NoMatch(query.words.clone()));
    };
    if !lead.shown {
        check_state(page, query, ElementState::Visible)
            .await
            .map_err(|_| Refusal::MatchHidden(query.words.clone()))?;
    }
    if found.snapshot.marks.is_empty() {
        found.row = lead.value.as_str().unwrap_or_default().into();
        found.among = matches.among;
    }
    add_pinned(page, path, element, &mut found.snapshot).await
}

/// Waits for each of the controls, and brings it into view.
pub(crate) async fn locate(
    page: &mut Page,
    queries: &[Query],
    patience: Duration,
) -> Result<Result<Located, Refusal>> {
    let mut found = Located {
        snapshot: PageSnapshot::default(),
        row: String::new(),
        among: 0,
    };
    let mut scrolled = false;
    for query in queries {
        match retrying!(page, patience, add_match(page, query, &mut found).await) {
            Ok(scrolls) => scrolled |= scrolls,
            Err(refusal) => return Ok(Err(refusal)),
        }
    }
    // An effect is told against the view that the scrolling has led to.
    if scrolled {
        page.observer.invalidate();
    }
    page.snapshot(false).await?;
    found.snapshot.url = page.url();
    Ok(Ok(found))
}

/// The JSON that the documents of the tab have received, oldest first.
pub(crate) async fn responses(page: &mut Page) -> Result<Result<Vec<Value>, Refusal>> {
    #[derive(Deserialize)]
    struct Kept {
        url: String,
        status: u16,
        body: String,
    }
    if let Err(denial) = page.check_allowed().await {
        return Ok(Err(Refusal::Denied(denial)));
    }
    let logs = page
        .driver
        .probe_all_frames::<String>("listResponses", Value::Null)
        .await;
    let logs = match page.recover(logs).await? {
        Ok(logs) => logs,
        Err(refusal) => return Ok(Err(refusal)),
    };
    let mut responses = Vec::new();
    for (_, log) in logs {
        // The page can forge its log, so one that is broken is empty.
        for kept in serde_json::from_str::<Vec<Kept>>(&log).unwrap_or_default() {
            let Ok(mut body) = serde_json::from_str(&kept.body) else {
                continue;
            };
            hide_credentials(&mut body);
            let mut response = json!({ "url": kept.url, "status": kept.status, "json": body });
            page.driver.secrets().redact_foreign_json(&mut response);
            responses.push(response);
        }
    }
    Ok(Ok(responses))
}

/// A site's answers hold the keys to its login, which no page would show.
fn hide_credentials(value: &mut Value) {
    const NAMES: [&str; 8] = [
        "token",
        "secret",
        "password",
        "apikey",
        "jwt",
        "cookie",
        "authorization",
        "sessionid",
    ];
    match value {
        Value::Array(items) => items.iter_mut().for_each(hide_credentials),
        Value::Object(fields) => {
            for (name, field) in fields {
                let name = name.to_lowercase().replace(['_', '-'], "");
                if field.is_string() && NAMES.iter().any(|known| name.contains(known)) {
                    *field = "(hidden)".into();
                }
                hide_credentials(field);
            }
        }
        _ => {}
    }
}
