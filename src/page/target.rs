//! What a mark stands for: an element in some frame, or a box in a screenshot.

use std::sync::Arc;

use super::geometry::PixelBounds;
use crate::browser::Frame;
use crate::media::marks::Canvas;
use crate::types::control_state::ControlState;

/// A frame, and the way to it from the tab's own.
#[derive(Clone)]
pub(super) struct FramePath {
    pub frame: Frame,
    /// Each enclosing frame with the element that shows the next, outermost first.
    pub owners: Vec<(Frame, u64)>,
}

impl FramePath {
    pub(super) fn top(frame: Frame) -> Self {
        Self {
            frame,
            owners: Vec::new(),
        }
    }

    /// The path to the `frame` that `element` of this one shows.
    pub(super) fn child(&self, element: u64, frame: Frame) -> Self {
        let mut owners = self.owners.clone();
        owners.push((self.frame.clone(), element));
        Self { frame, owners }
    }

    /// 0 for the tab's own frame.
    pub(super) fn depth(&self) -> usize {
        self.owners.len()
    }
}

/// Something that an action can be done to.
#[derive(Clone)]
pub(super) struct Target {
    pub path: Arc<FramePath>,
    /// The probe's number for the element.
    pub element: u64,
    /// The name that it had when it was seen, secrets included. The probe checks it before input.
    pub name: String,
    pub state: ControlState,
    /// Equal for the same control in the same row, even after its page has loaded again.
    pub signature: Option<u32>,
    /// For a control that has no element.
    pub drawn: Option<DrawnControl>,
}

impl Target {
    pub(super) fn frame(&self) -> &Frame {
        &self.path.frame
    }
}

/// A control that exists only as pixels: its box, and the screenshot in which it was found.
#[derive(Clone)]
pub(super) struct DrawnControl {
    pub bounds: PixelBounds,
    pub picture: Arc<Canvas>,
}

impl DrawnControl {
    /// What a picture has at this box, with its border.
    pub(super) fn cut_from(&self, picture: &Canvas) -> Option<Canvas> {
        let [x, y, width, height] = self.bounds;
        picture.crop([x - 3, y - 3, width + 6, height + 6])
    }

    /// Whether nothing is written in it: its middle band is all of one shade.
    pub(super) fn is_blank(&self) -> bool {
        let [x, y, width, height] = self.bounds;
        let band = [x + 7, y + height / 3, width - 14, height / 3];
        let Some(Canvas(pixels)) = self.picture.crop(band) else {
            return false;
        };
        pixels
            .chunks_exact(3)
            .all(|pixel| pixel[1].abs_diff(pixels.as_raw()[1]) < 24)
    }
}
