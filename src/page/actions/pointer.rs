//! Clicking, ticking, hovering and dragging.
//!
//! A click on a mark is guarded: the page stops one that would land on anything else.

use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Value, json};

use super::keyboard::read_back;
use crate::browser::{Button, Frame, Input};
use crate::page::Page;
use crate::page::effect::Report;
use crate::page::error::{PageResult, refuse, unless_interrupted};
use crate::page::geometry::Point;
use crate::page::refusal::{Cover, Refusal};
use crate::page::target::Target;
use crate::page::wait::{Actionable, HitTest, Requirement, Settled};

const CLICK_TRIES: usize = 3;
/// Libraries start a drag after a few pixels, and follow it from frame to frame.
const DRAG_START_PIXELS: f64 = 6.0;
const DRAG_STEPS: usize = 8;
/// A sortable list makes room once the pointer is past the middle of a row.
const OVERSHOOT_PIXELS: f64 = 3.0;
/// A drag that goes further than this both ways goes across first.
const LEAST_DIAGONAL_PIXELS: f64 = 40.0;
const MOST_VIA: usize = 200;
const USUAL_HOLD: Duration = Duration::from_secs(1);
const LONGEST_HOLD: Duration = Duration::from_secs(10);

fn clicks((x, y): Point, button: Button, count: u8) -> Vec<Input> {
    let presses = (1..=count).flat_map(|nth| [Input::Down(button, nth), Input::Up(button, nth)]);
    std::iter::once(Input::Move(x, y)).chain(presses).collect()
}

/// Clicks a control that has just passed its checks, and again if the page stopped the click
/// because it would have missed.
pub(super) async fn click_guarded(
    page: &mut Page,
    target: &Target,
    ready: &Actionable,
    button: Button,
    count: u8,
) -> PageResult<Settled> {
    let mut point = ready.point;
    let mut in_the_way = Cover::default();
    for tries in 0..CLICK_TRIES {
        if tries > 0 {
            point = page.actionable(target, Requirement::Click).await?.point;
        }
        page.driver.send(&clicks(point, button, count)).await?;
        let settled = page.settle(Some(target.frame())).await?;
        match settled.hit_test {
            Some(HitTest {
                landed: Some(false),
                cover,
            }) => in_the_way = cover,
            _ => return Ok(settled),
        }
    }
    refuse(Refusal::ClickIntercepted(in_the_way))
}

pub(super) async fn click(
    page: &mut Page,
    target: &Target,
    button: Button,
    count: u8,
) -> PageResult<Report> {
    let ready = page.actionable(target, Requirement::Click).await?;
    // The browser draws that list itself, where no screenshot shows it.
    if ready.native_list && button == Button::Left {
        page.settle(Some(target.frame())).await?;
        return refuse(Refusal::NativeList);
    }
    let settled = click_guarded(page, target, &ready, button, count).await?;
    Ok(if settled.chooser.is_some() {
        Report::OpensFileChooser
    } else if settled.hit_test.is_some_and(|hit| hit.landed.is_none()) {
        Report::ClickNotSeen
    } else if settled.click_simulated {
        Report::ClickSimulated
    } else {
        Report::Nothing
    })
}

pub(super) async fn set_checked(
    page: &mut Page,
    target: &Target,
    wanted: bool,
) -> PageResult<Report> {
    let ready = page.actionable(target, Requirement::Click).await?;
    let without_click = match ready.checked {
        None => Some(refuse(Refusal::NotCheckable)),
        Some(checked) if checked == wanted => Some(Ok(Report::AlreadyChecked { checked })),
        Some(true) if ready.radio => Some(refuse(Refusal::RadioStaysChecked)),
        Some(_) => None,
    };
    if let Some(outcome) = without_click {
        // This ends the action in the page, and takes its click guard down.
        page.settle(Some(target.frame())).await?;
        return outcome;
    }
    click_guarded(page, target, &ready, Button::Left, 1).await?;
    let state = read_back(page, target.frame()).await?;
    match state.and_then(|state| state.checked) {
        Some(checked) if checked == wanted => Ok(Report::Checked { checked }),
        Some(checked) => refuse(Refusal::CheckIgnored { checked }),
        None => Ok(Report::CheckUnconfirmed),
    }
}

pub(super) async fn hover(page: &mut Page, target: &Target) -> PageResult<Report> {
    let point = page.actionable(target, Requirement::Point).await?.point;
    rest_pointer(page, point, target.frame()).await
}

pub(super) async fn hover_at(page: &mut Page, point: Point) -> PageResult<Report> {
    let point = in_view(page, point)?;
    page.begin_action().await?;
    rest_pointer(page, point, &page.driver.top_frame()).await
}

async fn rest_pointer(page: &mut Page, (x, y): Point, frame: &Frame) -> PageResult<Report> {
    // Two moves, so that there is one even if the pointer is there already.
    page.driver
        .send(&[Input::Move(x + 1.0, y), Input::Move(x, y)])
        .await?;
    page.settle(Some(frame)).await?;
    // The browser draws that tooltip itself, where no screenshot shows it.
    let tooltip = page
        .driver
        .probe(frame, "describeTooltip", Value::Null)
        .await;
    let tooltip: Option<String> = unless_interrupted(tooltip)?.flatten();
    Ok(tooltip.map_or(Report::Nothing, Report::Tooltip))
}

pub(super) async fn hold(
    page: &mut Page,
    target: &Target,
    time: Option<Duration>,
) -> PageResult<Report> {
    let asked = time.filter(|time| !time.is_zero()).unwrap_or(USUAL_HOLD);
    let (x, y) = page.actionable(target, Requirement::Click).await?.point;
    let driver = &page.driver;
    driver
        .send(&[Input::Move(x, y), Input::Down(Button::Left, 1)])
        .await?;
    let held = tokio::time::sleep(asked.min(LONGEST_HOLD)).map(Ok);
    unless_interrupted(driver.watched(held).await)?;
    driver.send(&[Input::Up(Button::Left, 1)]).await?;
    match page.settle(Some(target.frame())).await?.hit_test {
        Some(HitTest {
            landed: Some(false),
            cover,
        }) => refuse(Refusal::ClickIntercepted(cover)),
        _ if asked > LONGEST_HOLD => Ok(Report::HoldShortened {
            seconds: LONGEST_HOLD.as_secs(),
        }),
        _ => Ok(Report::Nothing),
    }
}

fn in_view(page: &Page, point: Point) -> PageResult<Point> {
    let view = page.last_snapshot().size;
    let within = |position, length: u32| (0.0..f64::from(length)).contains(&position);
    if within(point.0, view.0) && within(point.1, view.1) {
        return Ok(point);
    }
    refuse(Refusal::OutsideView { point, view })
}

pub(super) async fn click_at(page: &mut Page, point: Point) -> PageResult<Report> {
    let point = in_view(page, point)?;
    page.begin_action().await?;
    page.driver.send(&clicks(point, Button::Left, 1)).await?;
    page.settle(None).await?;
    Ok(Report::Nothing)
}

/// One end of a drag.
#[derive(Clone, Copy)]
pub(super) enum DragEnd<'a> {
    Control(&'a Target),
    Position(Point),
    Missing,
}

impl<'a> DragEnd<'a> {
    pub(super) fn new(control: Option<&'a Target>, position: Option<Point>) -> Self {
        control
            .map(Self::Control)
            .or(position.map(Self::Position))
            .unwrap_or(Self::Missing)
    }

    async fn point(self, page: &Page, requirement: Requirement) -> PageResult<Point> {
        match self {
            Self::Control(target) => Ok(page.actionable(target, requirement).await?.point),
            Self::Position(point) => in_view(page, point),
            Self::Missing => refuse(Refusal::DragLacksEnd),
        }
    }
}

pub(super) async fn drag(
    page: &mut Page,
    from: DragEnd<'_>,
    via: &[Point],
    to: DragEnd<'_>,
) -> PageResult<Report> {
    if via.len() > MOST_VIA {
        return refuse(Refusal::DragTooLong { most: MOST_VIA });
    }
    let mut end = to.point(page, Requirement::Point).await?;
    let start = from.point(page, Requirement::Grab).await?;
    let mut path = vec![start];
    for point in via {
        path.push(in_view(page, *point)?);
    }
    // A board leaves a card in the last column that it passed, and a heading is no part of its column.
    let is_diagonal = (end.0 - start.0).abs().min((end.1 - start.1).abs()) > LEAST_DIAGONAL_PIXELS;
    if via.is_empty()
        && is_diagonal
        && matches!((from, to), (DragEnd::Control(_), DragEnd::Control(_)))
    {
        path.push((end.0, start.1));
    }
    let last_turn = path[path.len() - 1];
    if matches!(to, DragEnd::Control(_)) {
        end = along(
            last_turn,
            end,
            1.0 + OVERSHOOT_PIXELS / distance(last_turn, end),
        );
    }
    path.push(end);

    page.begin_action().await?;
    page.driver
        .send(&[Input::Move(start.0, start.1), Input::Down(Button::Left, 1)])
        .await?;
    // Some libraries start only after the button was held for a moment.
    page.settle(None).await?;
    for (x, y) in waypoints(&path) {
        page.driver.send(&[Input::Move(x, y)]).await?;
        page.driver.next_frame().await?;
    }
    // Others look for the target on a timer, and only while the pointer moves.
    let just_short = along(last_turn, end, 1.0 - 1.0 / distance(last_turn, end));
    for (x, y) in [just_short, end] {
        page.settle(None).await?;
        page.driver.send(&[Input::Move(x, y)]).await?;
    }
    release(page, start, end).await
}

/// The pointer's positions along a path of at least two points.
fn waypoints(path: &[Point]) -> Vec<Point> {
    let first_share = (DRAG_START_PIXELS / distance(path[0], path[1])).min(0.1);
    let mut points = vec![along(path[0], path[1], first_share)];
    let steps = DRAG_STEPS.div_ceil(path.len() - 1);
    for leg in path.windows(2) {
        points.extend((1..=steps).map(|step| along(leg[0], leg[1], step as f64 / steps as f64)));
    }
    points
}

/// Lets go of the button, and has the page simulate the drop if the browser sent none.
async fn release(page: &mut Page, start: Point, end: Point) -> PageResult<Report> {
    unless_interrupted(page.begin_action().await)?;
    page.driver.send(&[Input::Up(Button::Left, 1)]).await?;
    page.settle(None).await?;
    let request = json!({ "from": start, "to": end });
    let simulated = page
        .driver
        .probe(&page.driver.top_frame(), "finishDrag", request)
        .await;
    if unless_interrupted(simulated)? != Some(true) {
        return Ok(Report::Nothing);
    }
    page.settle(None).await?;
    Ok(Report::DropSimulated)
}

/// At least 1, so that it can divide.
fn distance(from: Point, to: Point) -> f64 {
    (to.0 - from.0).hypot(to.1 - from.1).max(1.0)
}

fn along(from: Point, to: Point, share: f64) -> Point {
    (
        from.0 + (to.0 - from.0) * share,
        from.1 + (to.1 - from.1) * share,
    )
}
