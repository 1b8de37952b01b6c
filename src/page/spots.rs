//! Controls that exist only as pixels: marking them beside the DOM's, and checking one before it is used.

use std::sync::Arc;

use super::Page;
use super::probe::Point;
use super::view::{PageSnapshot, Place, Target};
use super::watch::{Outcome, told};
use crate::media::marks::Canvas;
use crate::media::vision::likeness;
use crate::types::mark::{Mark, MarkSource};
use crate::types::vision::Vision;

/// Marks of these roles hold controls, and are none themselves.
const HOLDERS: &[&str] = &["canvas", "scrollable", "video", "droptarget"];
/// A mark this many times larger than a box in it is the surface that the box is drawn on, as a map is.
const SURFACE: i64 = 25;
const STILL_ALIKE: f32 = 0.4;

/// A box in a screenshot.
#[derive(Clone)]
pub(super) struct Spot {
    pub bounds: [i32; 4],
    pub picture: Arc<Canvas>,
}

pub(super) fn centre([x, y, width, height]: [i32; 4]) -> (i32, i32) {
    (x + width / 2, y + height / 2)
}

pub(super) fn holds([left, top, width, height]: [i32; 4], (x, y): (i32, i32)) -> bool {
    (left..left + width).contains(&x) && (top..top + height).contains(&y)
}

pub(super) fn is_control(mark: &Mark) -> bool {
    !HOLDERS.contains(&mark.role.as_str())
}

fn repeats(found: [i32; 4], mark: &Mark) -> bool {
    let area = |[.., width, height]: [i32; 4]| i64::from(width) * i64::from(height);
    let surface =
        !is_control(mark) || (mark.bounds[3] > 150 && area(mark.bounds) > SURFACE * area(found));
    !surface && (holds(mark.bounds, centre(found)) || holds(found, centre(mark.bounds)))
}

impl Spot {
    /// What a picture has at this box, with its border.
    fn in_picture(&self, picture: &Canvas) -> Option<Canvas> {
        let [x, y, width, height] = self.bounds;
        picture.part([x - 3, y - 3, width + 6, height + 6])
    }

    /// Whether nothing is written in it.
    pub(super) fn is_blank(&self) -> bool {
        let [x, y, width, height] = self.bounds;
        let inside = self
            .picture
            .part([x + 7, y + height / 3, width - 14, height / 3]);
        inside.is_some_and(|Canvas(pixels)| {
            pixels
                .chunks_exact(3)
                .all(|pixel| pixel[1].abs_diff(pixels.as_raw()[1]) < 24)
        })
    }
}

impl Page {
    /// Has the detector look at the whole viewport for as long as this page lasts.
    pub(crate) fn look_harder(&mut self) {
        self.stalled_on = Some((self.view.document, self.view.url.clone()));
        self.forget_view();
    }

    /// Whether a screenshot of the last look could give further marks.
    pub(crate) fn wants_pictures(&self) -> bool {
        self.detector.mode == Vision::Always
            || (self.detector.mode == Vision::Auto && self.view.has_blind_parts())
    }

    pub(super) async fn add_vision_marks(&self, view: &mut PageSnapshot, room: usize) {
        let stalled = self
            .stalled_on
            .as_ref()
            .is_some_and(|(document, url)| (*document, url) == (view.document, &view.url));
        let rounded = |boxes: &[[f64; 4]]| {
            boxes
                .iter()
                .map(|bounds| bounds.map(|length| length.round() as i32))
                .collect::<Vec<_>>()
        };
        let (regions, captions) = match self.detector.mode {
            Vision::Off => return,
            Vision::Auto if !stalled => (rounded(&view.blind), rounded(&view.captions)),
            _ => (
                vec![[0, 0, view.size.0 as i32, view.size.1 as i32]],
                Vec::new(),
            ),
        };
        let corners = regions
            .iter()
            .map(|[x, y, width, height]| [*x, *y, x + width, y + height]);
        let Some([left, top, right, bottom]) = corners.reduce(|a, b| {
            [
                a[0].min(b[0]),
                a[1].min(b[1]),
                a[2].max(b[2]),
                a[3].max(b[3]),
            ]
        }) else {
            return;
        };
        let Some(Ok(picture)) = view.canvas().map(|canvas| canvas.map(Arc::new)) else {
            return;
        };
        let mut found = match self
            .detector
            .detect(picture.clone(), [left, top, right - left, bottom - top])
            .await
        {
            Ok(found) => found,
            Err(why) => {
                return self.notice(format!(
                    "controls that are only drawn get no marks, because {why}"
                ));
            }
        };
        found.retain(|found| {
            let within =
                |boxes: &[[i32; 4]]| boxes.iter().any(|bounds| holds(*bounds, centre(*found)));
            within(&regions)
                && !within(&captions)
                && !view.marks.iter().any(|mark| repeats(*found, mark))
        });
        found.truncate(room);
        found.sort_by_key(|found| (centre(*found).1 / 24, found[0]));
        for bounds in found {
            view.add_spot(
                Spot {
                    bounds,
                    picture: picture.clone(),
                },
                Place::top(self.top()),
            );
        }
    }

    /// Where to point, if the screen still shows there what the model saw.
    pub(super) async fn aim_at_spot(&self, spot: &Spot) -> Outcome<Point> {
        let now = Canvas::decode(&self.watched(self.screenshot()).await?, self.view.size)?;
        if !spot
            .in_picture(&spot.picture)
            .zip(spot.in_picture(&now))
            .is_some_and(|(was, is)| likeness(&was.0, &is.0) >= STILL_ALIKE)
        {
            return told("the picture has changed there since you saw it; choose from the new one");
        }
        self.begin().await?;
        let (x, y) = centre(spot.bounds);
        Ok((x.into(), y.into()))
    }
}

impl PageSnapshot {
    /// Returns the new mark's number.
    pub(super) fn add_spot(&mut self, spot: Spot, place: Place) -> u32 {
        let id = self.marks.len() as u32 + 1;
        let bounds @ [.., width, height] = spot.bounds;
        let (x, y) = centre(spot.bounds);
        let state = format!("at={x},{y} size={width}x{height} source: vision");
        self.marks.push(Mark {
            id,
            role: "control".into(),
            name: String::new(),
            state,
            bounds,
            source: MarkSource::Vision,
        });
        self.targets.push(Target {
            place: Arc::new(place),
            element: 0,
            name: String::new(),
            spot: Some(spot),
        });
        id
    }
}
