//! The checks before input, tried again until they pass or time is up.

use std::time::Duration;

use futures_util::future::join;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::Instant;

use super::Page;
use super::probe::{Carried, Point};
use super::view::{Place, Target};
use super::watch::{Fault, Outcome, told};

/// How long a control may stay covered, hidden, disabled or away.
const PATIENCE: Duration = Duration::from_millis(1200);
/// A control that moves for longer never stops. It is aimed at as it is, and the guard stops a miss.
const RESTLESS: Duration = Duration::from_millis(700);

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Need {
    Presence,
    Use,
    Edit,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Reply {
    Refused {
        refusal: Refusal,
        detail: Option<String>,
    },
    Ready(Aimed),
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Refusal {
    Gone,
    Changed,
    Hidden,
    Disabled,
    NotEditable,
    ReadOnly,
    Moving,
    Covered,
}

/// A control that passed the checks.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Aimed {
    /// Where the pointer reaches it, in the tab's viewport.
    #[serde(skip)]
    pub point: Point,
    points: Vec<Option<Point>>,
    size: Point,
    pub checked: Option<bool>,
    pub radio: bool,
    pub native_list: bool,
    pub file_input: Option<u64>,
    /// The form of a value that is set whole, such as a date.
    pub value_form: Option<String>,
    pub editable: bool,
    /// Of its own document.
    pub origin: String,
}

impl Refusal {
    fn explain(self, detail: &str) -> String {
        match self {
            Self::Gone => {
                "the control is no longer on the page; choose from the new listing".into()
            }
            Self::Changed => format!(
                "the control changed since you saw it: {detail}; choose it again if you still mean it"
            ),
            Self::Hidden => "the control is hidden now".into(),
            Self::Disabled => {
                "the control is disabled; something else on the page has to be done first".into()
            }
            Self::NotEditable => {
                "this is not a text field; use click, check or select on it".into()
            }
            Self::ReadOnly => "the field is read-only; click it, as it may open a picker".into(),
            Self::Moving => "the control does not stand still".into(),
            Self::Covered => format!("the control is covered by {detail}; deal with that first"),
        }
    }
}

impl Page {
    /// With `press`, the page stops the next click if it lands on anything else.
    pub(super) async fn aim(&self, target: &Target, need: Need, press: bool) -> Outcome<Aimed> {
        if let Some(spot) = &target.spot {
            return Ok(Aimed {
                point: self.aim_at_spot(spot).await?,
                ..Aimed::default()
            });
        }
        let began = Instant::now();
        let frame = &target.place.frame;
        let mut attempt = 0;
        loop {
            let request = json!({
                "id": target.element, "name": target.name, "need": need, "attempt": attempt, "press": press,
                "restless": began.elapsed() > RESTLESS,
            });
            let beside = async {
                if attempt == 0 {
                    self.begin_beside(frame).await
                }
            };
            let (refusal, detail) = match join(self.ask(frame, "aim", request), beside).await.0 {
                Err(Fault::Interrupted) if self.open_dialog().is_none() => {
                    return told(Refusal::Gone.explain(""));
                }
                Err(fault) => return Err(fault),
                Ok(Reply::Refused { refusal, detail }) => (refusal, detail.unwrap_or_default()),
                Ok(Reply::Ready(aimed)) => {
                    let Carried { points, cover, .. } = self
                        .carry_out(&target.place, aimed.points.clone(), aimed.size)
                        .await?;
                    match points.into_iter().flatten().next() {
                        Some(point) => return Ok(Aimed { point, ..aimed }),
                        None => (Refusal::Covered, cover),
                    }
                }
            };
            let lasting = matches!(
                refusal,
                Refusal::Changed | Refusal::NotEditable | Refusal::ReadOnly
            );
            // The first attempts scroll a covered control in different ways, so a slow connection must not cut them short.
            if lasting || (began.elapsed() > PATIENCE && attempt > 4) {
                return told(refusal.explain(&detail));
            }
            attempt += 1;
        }
    }

    /// Points of a document of this size, as they lie in the tab's viewport.
    pub(super) async fn carry_out(
        &self,
        place: &Place,
        points: Vec<Option<Point>>,
        size: Point,
    ) -> Outcome<Carried> {
        let mut carried = Carried {
            points,
            size,
            cover: String::new(),
        };
        for (owner, element) in place.owners.iter().rev() {
            carried = self
                .ask(
                    owner,
                    "throughFrame",
                    json!({ "id": element, "size": carried.size, "points": carried.points }),
                )
                .await?;
            if carried.points.iter().all(Option::is_none) {
                break;
            }
        }
        Ok(carried)
    }
}
