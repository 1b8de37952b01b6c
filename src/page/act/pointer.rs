//! Clicking, ticking, hovering and dragging.

use serde_json::{Value, json};

use crate::browser::{Button, Input};
use crate::page::Page;
use crate::page::aim::{Aimed, Need};
use crate::page::probe::Point;
use crate::page::settle::{Settled, Verdict};
use crate::page::view::Target;
use crate::page::watch::{Outcome, told, unless_interrupted};

const CLICK_TRIES: usize = 3;
/// Libraries start a drag after a few pixels, and follow it from frame to frame.
const DRAG_STEPS: usize = 8;
const MOST_VIA: usize = 200;

/// One end of a drag: a control, or else a position.
type End<'a> = (Option<&'a Target>, Option<Point>);

fn clicks((x, y): Point, button: Button, count: u8) -> Vec<Input> {
    std::iter::once(Input::Move(x, y))
        .chain((1..=count).flat_map(|nth| [Input::Down(button, nth), Input::Up(button, nth)]))
        .collect()
}

impl Page {
    /// Clicks a control that was just aimed at, and again if the page stopped the click because it would have missed.
    pub(super) async fn press(
        &mut self,
        target: &Target,
        aimed: &Aimed,
        button: Button,
        count: u8,
    ) -> Outcome<Settled> {
        let mut point = aimed.point;
        let mut in_the_way = String::new();
        for tries in 0..CLICK_TRIES {
            if tries > 0 {
                point = self.aim(target, Need::Use, true).await?.point;
            }
            self.send(&clicks(point, button, count)).await?;
            match self.settle(Some(&target.place.frame)).await? {
                Settled {
                    verdict:
                        Some(Verdict {
                            landed: Some(false),
                            cover,
                        }),
                    ..
                } => in_the_way = cover,
                settled => return Ok(settled),
            }
        }
        told(format!(
            "nothing was clicked: {in_the_way} got in the way each time"
        ))
    }

    pub(in crate::page) async fn click(
        &mut self,
        target: &Target,
        button: Button,
        count: u8,
    ) -> Outcome<String> {
        let aimed = self.aim(target, Need::Use, true).await?;
        // The browser draws that list itself, where no screenshot shows it.
        if aimed.native_list && button == Button::Left {
            self.settle(Some(&target.place.frame)).await?;
            return told("this list is not opened by a click; use select with the option you want");
        }
        let report = match self.press(target, &aimed, button, count).await? {
            Settled {
                chooser: Some(_), ..
            } => "this opens a file chooser; use upload on it",
            Settled {
                verdict: Some(Verdict { landed: None, .. }),
                ..
            } => "the control was not seen to receive the click",
            _ => "",
        };
        Ok(report.into())
    }

    pub(super) async fn set_checked(&mut self, target: &Target, wanted: bool) -> Outcome<String> {
        let word = |checked| if checked { "checked" } else { "unchecked" };
        let aimed = self.aim(target, Need::Use, true).await?;
        if aimed.checked != Some(!wanted) || (aimed.radio && !wanted) {
            self.settle(Some(&target.place.frame)).await?;
            return match aimed.checked {
                Some(checked) if checked == wanted => {
                    Ok(format!("it was {} already", word(wanted)))
                }
                Some(_) => told("a radio button cannot be unchecked; check another one"),
                None => told("this control has no checked state to read; use click"),
            };
        }
        self.press(target, &aimed, Button::Left, 1).await?;
        match self
            .read_back(&target.place.frame)
            .await?
            .and_then(|state| state.checked)
        {
            Some(checked) if checked == wanted => Ok(format!("it is now {}", word(wanted))),
            Some(checked) => told(format!("it was clicked, and is still {}", word(checked))),
            None => Ok("it was clicked, and its state could not be read afterwards".into()),
        }
    }

    pub(super) async fn hover(&mut self, target: &Target) -> Outcome<String> {
        let (x, y) = self.aim(target, Need::Presence, false).await?.point;
        self.send(&[Input::Move(x + 1.0, y), Input::Move(x, y)])
            .await?;
        self.settle(Some(&target.place.frame))
            .await
            .map(|_| String::new())
    }

    fn in_view(&self, (x, y): Point) -> Outcome<Point> {
        let (width, height) = self.view.size;
        if (0.0..f64::from(width)).contains(&x) && (0.0..f64::from(height)).contains(&y) {
            return Ok((x, y));
        }
        told(format!(
            "({x}, {y}) is outside the view, which is {width}x{height} pixels"
        ))
    }

    pub(super) async fn click_at(&mut self, point: Point) -> Outcome<String> {
        let point = self.in_view(point)?;
        self.begin().await?;
        self.send(&clicks(point, Button::Left, 1)).await?;
        self.settle(None).await.map(|_| String::new())
    }

    async fn point_of(&self, end: End<'_>, need: Need) -> Outcome<Point> {
        match end {
            (Some(target), _) => Ok(self.aim(target, need, false).await?.point),
            (None, Some(point)) => self.in_view(point),
            (None, None) => {
                told("drag needs a start (mark, or x and y) and an end (to, or to_x and to_y)")
            }
        }
    }

    pub(super) async fn drag(
        &mut self,
        from: End<'_>,
        via: &[Point],
        to: End<'_>,
    ) -> Outcome<String> {
        if via.len() > MOST_VIA {
            return told(format!("a drag can pass through at most {MOST_VIA} points"));
        }
        let mut end = self.point_of(to, Need::Presence).await?;
        let start = self.point_of(from, Need::Use).await?;
        let mut path = [Ok(start)]
            .into_iter()
            .chain(via.iter().map(|point| self.in_view(*point)))
            .collect::<Outcome<Vec<_>>>()?;
        let last = path[via.len()];
        if to.0.is_some() {
            // A sortable list makes room once the pointer is past the middle of a row.
            end = along(last, end, 1.0 + 3.0 / distance(last, end));
        }
        path.push(end);
        self.begin().await?;
        self.send(&[Input::Move(start.0, start.1), Input::Down(Button::Left, 1)])
            .await?;
        // Some libraries start only after the button was held for a moment.
        self.settle(None).await?;
        let first = along(start, path[1], (6.0 / distance(start, path[1])).min(0.1));
        let steps = DRAG_STEPS.div_ceil(via.len() + 1);
        let moves = path.windows(2).flat_map(|leg| {
            (1..=steps).map(|step| along(leg[0], leg[1], step as f64 / steps as f64))
        });
        for (x, y) in [first].into_iter().chain(moves).collect::<Vec<_>>() {
            self.send(&[Input::Move(x, y)]).await?;
            unless_interrupted(
                self.ask::<Value>(&self.top(), "nextFrame", Value::Null)
                    .await,
            )?;
        }
        // Others look for the target on a timer, and only while the pointer moves.
        for (x, y) in [along(last, end, 1.0 - 1.0 / distance(last, end)), end] {
            self.settle(None).await?;
            self.send(&[Input::Move(x, y)]).await?;
        }
        unless_interrupted(self.begin().await)?;
        self.send(&[Input::Up(Button::Left, 1)]).await?;
        self.settle(None).await?;
        if unless_interrupted(
            self.ask(
                &self.top(),
                "finishDrag",
                json!({ "from": start, "to": end }),
            )
            .await,
        )? != Some(true)
        {
            return Ok(String::new());
        }
        self.settle(None)
            .await
            .map(|_| "the browser sent no drop, so it was simulated".into())
    }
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
