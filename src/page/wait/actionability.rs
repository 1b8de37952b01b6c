//! Playwright's actionability checks: a control gets input only once it is there, still, enabled
//! and not covered.
//!
//! The checks are tried again until they pass or time is up. `injected/actionability.js` makes
//! them.

use std::time::Duration;

use futures_util::future::join;
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use super::settle::{FileInput, begin_action, begin_beside};
use crate::media::marks::Canvas;
use crate::media::vision::edge_similarity;
use crate::page::driver::{ProbeReply, TabDriver};
use crate::page::error::{PageError, PageResult, refuse};
use crate::page::geometry::{Point, centre};
use crate::page::observe::PageSnapshot;
use crate::page::refusal::{ProbeRefusal, Refusal};
use crate::page::target::{DrawnControl, Target};

/// How long a control may stay covered, hidden, disabled or away.
const PATIENCE: Duration = Duration::from_millis(1200);
/// A control that moves for longer never stops. It is aimed at as it is, and the guard stops a
/// miss.
const RESTLESS: Duration = Duration::from_millis(700);
/// The first attempts scroll a covered control in different ways, so a slow connection must not cut
/// them short.
const LEAST_RETRIES: u32 = 5;
/// How like its picture in the snapshot a drawn control must still be.
const LEAST_SIMILARITY: f32 = 0.4;

/// What is about to be done to a control, which decides the checks.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::page) enum Requirement {
    /// The pointer only goes there, so it may be disabled.
    Point,
    /// A drag starts on it.
    Grab,
    /// The page stops the next click if that lands on anything else.
    Click,
    /// As `Click`, and it must take text.
    Edit,
}

/// A control that passed the checks.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::page) struct Actionable {
    /// Where the pointer reaches it, in the tab's viewport.
    #[serde(skip)]
    pub point: Point,
    /// The candidates for that in its own frame, and the size of that frame's viewport.
    points: Vec<Option<Point>>,
    size: Point,
    pub checked: Option<bool>,
    pub radio: bool,
    /// It is a `<select>`.
    pub native_list: bool,
    pub file_input: Option<FileInput>,
    /// It is an input with a `datalist`.
    pub suggests: bool,
    /// The form of a value that is set whole, such as a date.
    pub value_form: Option<String>,
    /// It has a field that is not read-only.
    pub typeable: bool,
    /// Of its own document.
    pub origin: String,
}

impl Requirement {
    fn need(self) -> &'static str {
        match self {
            Self::Point => "presence",
            Self::Grab | Self::Click => "use",
            Self::Edit => "edit",
        }
    }

    fn guards_click(self) -> bool {
        matches!(self, Self::Click | Self::Edit)
    }
}

/// It also tells the frames of the `last` snapshot that an action begins.
pub(in crate::page) async fn await_actionable(
    driver: &TabDriver,
    last: &PageSnapshot,
    target: &Target,
    requirement: Requirement,
) -> PageResult<Actionable> {
    if let Some(drawn) = &target.drawn {
        return check_drawn(driver, last, drawn).await;
    }
    let began = Instant::now();
    let mut attempt = 0;
    loop {
        let request = json!({
            "id": target.element,
            "name": target.name,
            "need": requirement.need(),
            "attempt": attempt,
            "press": requirement.guards_click(),
            "restless": began.elapsed() > RESTLESS,
        });
        // The probe begins the action in the target's own frame.
        let beside = async {
            if attempt == 0 {
                begin_beside(driver, last, target.frame()).await
            }
        };
        let (reply, ()) = join(driver.probe(target.frame(), "aim", request), beside).await;
        let refusal = match reply {
            Err(PageError::Interrupted) if driver.open_dialog().is_none() => {
                return Err(ProbeRefusal::OtherDocument.into());
            }
            Err(error) => return Err(error),
            Ok(ProbeReply::<Actionable>::Refused { refusal }) => refusal,
            Ok(ProbeReply::Answered(ready)) => {
                let projected = driver
                    .project(&target.path, ready.points.clone(), ready.size)
                    .await?;
                match projected.points.into_iter().flatten().next() {
                    Some(point) => return Ok(Actionable { point, ..ready }),
                    None => ProbeRefusal::Covered(projected.cover),
                }
            }
        };
        let lasting = matches!(
            refusal,
            ProbeRefusal::Changed { .. } | ProbeRefusal::NotEditable | ProbeRefusal::OtherDocument
        );
        let out_of_time = began.elapsed() > PATIENCE && attempt >= LEAST_RETRIES;
        if lasting || out_of_time {
            return Err(refusal.into());
        }
        attempt += 1;
    }
}

/// All that can be checked of a drawn control is that the screen still shows there what the model
/// saw.
async fn check_drawn(
    driver: &TabDriver,
    last: &PageSnapshot,
    drawn: &DrawnControl,
) -> PageResult<Actionable> {
    let screenshot = driver.watched(driver.screenshot_unwatched()).await?;
    let now = Canvas::decode(&screenshot, last.size)?;
    let both = drawn.cut_from(&drawn.picture).zip(drawn.cut_from(&now));
    if !both.is_some_and(|(was, is)| edge_similarity(&was.0, &is.0) >= LEAST_SIMILARITY) {
        return refuse(Refusal::PictureChanged);
    }
    begin_action(driver, last).await?;
    let (x, y) = centre(drawn.bounds);
    Ok(Actionable {
        point: (x.into(), y.into()),
        ..Actionable::default()
    })
}
