//! Marks for controls that exist only as pixels, found by the detector.
//!
//! They are numbered after the DOM's marks, and never repeat one of those.

use std::sync::Arc;

use super::snapshot::{PageSnapshot, is_container};
use crate::media::vision::Detector;
use crate::page::driver::TabDriver;
use crate::page::geometry::{Bounds, PixelBounds, centre, contains, rounded};
use crate::page::target::DrawnControl;
use crate::types::mark::Mark;
use crate::types::notice::Notice;
use crate::types::vision::Vision;

/// A mark this many times larger than a box in it is the surface that the box is drawn on, as a map
/// is.
const SURFACE_RATIO: i64 = 25;
const LOWEST_SURFACE: i32 = 150;
/// Boxes are numbered from left to right within rows of this height.
const ROW_HEIGHT: i32 = 24;

pub(super) struct VisionMarker {
    detector: Arc<Detector>,
    /// The document and the address whose whole viewport is searched, because the run stalled
    /// there.
    widened: Option<(u64, String)>,
}

/// Where the detector's boxes count.
struct SearchArea {
    regions: Vec<PixelBounds>,
    /// Text of the document within those, which the detector would take for controls.
    text_over_drawn_areas: Vec<PixelBounds>,
}

impl VisionMarker {
    pub(super) fn new(detector: Arc<Detector>) -> Self {
        Self {
            detector,
            widened: None,
        }
    }

    pub(super) fn widen_for(&mut self, snapshot: &PageSnapshot) {
        self.widened = Some((snapshot.document, snapshot.url.clone()));
    }

    pub(super) fn wants_picture(&self, snapshot: &PageSnapshot) -> bool {
        match self.detector.mode {
            Vision::Always => true,
            Vision::Auto => snapshot.has_drawn_areas(),
            Vision::Off => false,
        }
    }

    fn search_area(&self, snapshot: &PageSnapshot) -> Option<SearchArea> {
        let widened = self
            .widened
            .as_ref()
            .is_some_and(|(document, url)| *document == snapshot.document && *url == snapshot.url);
        let all_rounded = |boxes: &[Bounds]| boxes.iter().copied().map(rounded).collect();
        match self.detector.mode {
            Vision::Off => None,
            Vision::Auto if !widened => Some(SearchArea {
                regions: all_rounded(&snapshot.drawn_areas),
                text_over_drawn_areas: all_rounded(&snapshot.text_over_drawn_areas),
            }),
            Vision::Auto | Vision::Always => Some(SearchArea {
                regions: vec![[0, 0, snapshot.size.0 as i32, snapshot.size.1 as i32]],
                text_over_drawn_areas: Vec::new(),
            }),
        }
    }

    /// Adds at most `room` marks. A snapshot without a screenshot gets none.
    pub(super) async fn add_marks(
        &self,
        driver: &TabDriver,
        snapshot: &mut PageSnapshot,
        room: usize,
    ) {
        let Some(area) = self.search_area(snapshot) else {
            return;
        };
        let Some(enclosing) = area.regions.iter().copied().reduce(union) else {
            return;
        };
        let Ok(Some(picture)) = snapshot.canvas() else {
            return;
        };
        let picture = Arc::new(picture);
        let mut boxes = match self.detector.detect(picture.clone(), enclosing).await {
            Ok(boxes) => boxes,
            Err(why) => {
                return driver.notices.add(Notice::DetectorFailed {
                    why: why.to_string(),
                });
            }
        };
        boxes.retain(|found| {
            area.admits(*found) && !snapshot.marks.iter().any(|mark| repeats(*found, mark))
        });
        boxes.truncate(room);
        boxes.sort_by_key(|found| (centre(*found).1 / ROW_HEIGHT, found[0]));
        for bounds in boxes {
            let drawn = DrawnControl {
                bounds,
                picture: picture.clone(),
            };
            snapshot.add_drawn_mark(drawn, driver.top_path());
        }
    }
}

impl SearchArea {
    fn admits(&self, found: PixelBounds) -> bool {
        let within =
            |boxes: &[PixelBounds]| boxes.iter().any(|bounds| contains(*bounds, centre(found)));
        within(&self.regions) && !within(&self.text_over_drawn_areas)
    }
}

/// The smallest box around both.
fn union(a: PixelBounds, b: PixelBounds) -> PixelBounds {
    let left = a[0].min(b[0]);
    let top = a[1].min(b[1]);
    let right = (a[0] + a[2]).max(b[0] + b[2]);
    let bottom = (a[1] + a[3]).max(b[1] + b[3]);
    [left, top, right - left, bottom - top]
}

/// Whether a detected box is the control that a mark has already.
fn repeats(found: PixelBounds, mark: &Mark) -> bool {
    let area = |[.., width, height]: PixelBounds| i64::from(width) * i64::from(height);
    let is_surface =
        mark.bounds[3] > LOWEST_SURFACE && area(mark.bounds) > SURFACE_RATIO * area(found);
    let overlaps = contains(mark.bounds, centre(found)) || contains(found, centre(mark.bounds));
    overlaps && !is_container(mark) && !is_surface
}
