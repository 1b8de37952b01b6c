//! Scrolling, finding text, and waiting for it.

use std::time::Duration;

use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::browser::Input;
use crate::page::cursors::FindCursor;
use crate::page::driver::DEEPEST_FRAME;
use crate::page::effect::Report;
use crate::page::error::{PageResult, refuse, unless_interrupted};
use crate::page::refusal::{ProbeRefusal, Refusal};
use crate::page::target::Target;
use crate::page::wait::Requirement;
use crate::page::{Page, text_search};
use crate::types::action::Direction;

const LONGEST_WAIT: Duration = Duration::from_secs(60);
const USUAL_WAIT: Duration = Duration::from_secs(1);
const WAIT_FOR_TEXT: Duration = Duration::from_secs(15);
/// A wait looks up this often to see whether a tab or a dialog has opened.
const SLICE: Duration = Duration::from_millis(500);
/// How far the wheel turns, in viewports: for one step, and to reach an end.
const WHEEL_STEP: f64 = 0.6;
const WHEEL_TO_END: f64 = 100.0;

#[derive(Deserialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
enum ScrollReply {
    Gone,
    /// Nothing in this frame scrolls that way.
    Nothing,
    /// The page moves this pane itself.
    Wheel,
    /// What would scroll is in this frame element.
    Frame {
        id: u64,
    },
    Scrolled {
        moved: u64,
        page: bool,
    },
}

/// Scrolls the pane around a control, or else the page's main one.
pub(super) async fn scroll(
    page: &mut Page,
    direction: Direction,
    around: Option<&Target>,
) -> PageResult<Report> {
    page.begin_action().await?;
    if around.is_some_and(|target| target.drawn.is_some()) {
        return turn_wheel(page, direction, around).await;
    }
    let mut path = around.map_or_else(|| page.driver.top_path(), |target| (*target.path).clone());
    let mut from = around.map(|target| target.element);
    for _ in 0..=DEEPEST_FRAME {
        let request = json!({ "direction": direction, "id": from });
        match page
            .driver
            .probe(&path.frame, "scrollPane", request)
            .await?
        {
            ScrollReply::Gone => return Err(ProbeRefusal::Gone.into()),
            ScrollReply::Scrolled {
                moved,
                page: whole_page,
            } => {
                page.settle(None).await?;
                return Ok(match moved {
                    0 => Report::ScrolledToEnd { whole_page },
                    pixels => Report::Scrolled { whole_page, pixels },
                });
            }
            ScrollReply::Frame { id } => {
                path = page
                    .driver
                    .watched(page.driver.enter_frame(&path, id))
                    .await?
            }
            // The pane may be around the control's frame.
            ScrollReply::Nothing
                if from.is_some()
                    && let Some((owner, element)) = path.owners.pop() =>
            {
                path.frame = owner;
                from = Some(element);
            }
            ScrollReply::Nothing | ScrollReply::Wheel => break,
        }
    }
    turn_wheel(page, direction, around).await
}

/// For maps, slide shows and panes that move themselves.
async fn turn_wheel(
    page: &mut Page,
    direction: Direction,
    around: Option<&Target>,
) -> PageResult<Report> {
    let width = f64::from(page.last_snapshot().size.0);
    let height = f64::from(page.last_snapshot().size.1);
    let (x, y) = match around {
        Some(target) => page.actionable(target, Requirement::Point).await?.point,
        None => (width / 2.0, height / 2.0),
    };
    let wheel = match direction {
        Direction::Up => Input::Wheel(0.0, -WHEEL_STEP * height),
        Direction::Down => Input::Wheel(0.0, WHEEL_STEP * height),
        Direction::Left => Input::Wheel(-WHEEL_STEP * width, 0.0),
        Direction::Right => Input::Wheel(WHEEL_STEP * width, 0.0),
        Direction::Top => Input::Wheel(0.0, -WHEEL_TO_END * height),
        Direction::Bottom => Input::Wheel(0.0, WHEEL_TO_END * height),
    };
    page.driver.send(&[Input::Move(x, y), wheel]).await?;
    page.driver.next_frame().await?;
    page.settle(None).await?;
    Ok(Report::WheelTurned)
}

/// Scrolls to the first match, or to the next if the same was looked for last.
pub(super) async fn find(page: &mut Page, text: &str) -> PageResult<Report> {
    page.begin_action().await?;
    let document = page.last_snapshot().document;
    let mut show = page.find_cursor.next(document, text);
    let mut matches = text_search::search(&page.driver, text, Some(show)).await?;
    if matches.count == 0 {
        if let Some(in_editor) = find_undrawn(page, text, matches.hidden).await? {
            return Ok(in_editor);
        }
        show = 0;
        matches = text_search::search(&page.driver, text, Some(show)).await?;
    }
    if show >= matches.count {
        show = 0;
        text_search::search(&page.driver, text, Some(show)).await?;
    }
    page.find_cursor = FindCursor::at(document, text, show);
    page.settle(None).await?;
    let top = page.driver.top_frame();
    Ok(Report::Found {
        number: show + 1,
        count: matches.count.max(1),
        drawn_only: page
            .driver
            .probe_patiently(&top, "showsVirtualPane", Value::Null)
            .await?,
    })
}

#[derive(Deserialize)]
struct EditorMatch {
    line: usize,
    passage: String,
}

#[derive(Deserialize)]
struct Sweep {
    found: bool,
    /// How much was searched, of the list of which least was.
    percent: u8,
}

/// Looks in what code editors and virtual lists have not drawn. None if a list now draws the text.
async fn find_undrawn(page: &Page, text: &str, hidden: usize) -> PageResult<Option<Report>> {
    let driver = &page.driver;
    let request = json!({ "text": text });
    let sweeps = driver.probe_all_frames::<Sweep>("seekUndrawnText", request.clone());
    let sweeps = sweeps.await?;
    if sweeps.iter().any(|(_, sweep)| sweep.found) {
        return Ok(None);
    }
    let editors = driver.probe_all_frames::<Option<EditorMatch>>("findInEditors", request);
    let mut found = editors.await?.into_iter().filter_map(|(_, found)| found);
    if let Some(EditorMatch { line, passage }) = found.next() {
        return Ok(Some(Report::FoundInEditor { line, passage }));
    }
    let text = text.into();
    refuse(match sweeps.iter().map(|(_, sweep)| sweep.percent).min() {
        Some(percent @ ..100) => Refusal::TextNotInPart { text, percent },
        _ if hidden > 0 => Refusal::TextHidden(text),
        _ => Refusal::TextAbsent(text),
    })
}

/// Waits for a time, or at most that long for a text. A dialog ends the wait.
pub(super) async fn wait(
    page: &mut Page,
    time: Option<Duration>,
    text: Option<&str>,
) -> PageResult<Report> {
    let text = text.filter(|text| !text.trim().is_empty());
    let usual = if text.is_some() {
        WAIT_FOR_TEXT
    } else {
        USUAL_WAIT
    };
    let asked = time.filter(|time| !time.is_zero()).unwrap_or(usual);
    let time = asked.min(LONGEST_WAIT);
    let appeared = await_text(page, text, Instant::now() + time).await?;
    page.settle(None).await?;
    match text {
        Some(text) if appeared => Ok(Report::Appeared(text.into())),
        Some(text) if page.driver.open_dialog().is_none() => refuse(Refusal::WaitTimedOut {
            text: text.into(),
            seconds: time.as_secs_f64(),
        }),
        _ if asked > time => Ok(Report::WaitShortened {
            seconds: time.as_secs(),
        }),
        _ => Ok(Report::Nothing),
    }
}

/// True if the text came before the deadline.
async fn await_text(page: &mut Page, text: Option<&str>, deadline: Instant) -> PageResult<bool> {
    while page.driver.open_dialog().is_none() && Instant::now() < deadline {
        page.driver.follow_tabs().await?;
        let Some(text) = text else {
            let slice = SLICE.min(deadline.saturating_duration_since(Instant::now()));
            unless_interrupted(page.driver.watched(sleep(slice).map(Ok)).await)?;
            continue;
        };
        let count = unless_interrupted(text_search::count(&page.driver, text).await)?;
        if count.is_some_and(|count| count > 0) {
            return Ok(true);
        }
        text_search::await_change(&page.driver).await?;
    }
    Ok(false)
}
