//! A rectangle of pixels, which may be empty or lie outside the picture.

use imageproc::rect::Rect;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Area {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl From<[i32; 4]> for Area {
    fn from([x, y, width, height]: [i32; 4]) -> Self {
        Self::new(x, y, width, height)
    }
}

impl Area {
    pub(super) fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self {
            x,
            y,
            width,
            height,
        }
    }

    pub(super) fn right(self) -> i32 {
        self.x + self.width
    }

    pub(super) fn bottom(self) -> i32 {
        self.y + self.height
    }

    pub(super) fn pixels(self) -> i32 {
        self.width * self.height
    }

    /// With a margin on every side.
    pub(super) fn grown(self, margin: i32) -> Self {
        Self {
            x: self.x - margin,
            y: self.y - margin,
            width: self.width + 2 * margin,
            height: self.height + 2 * margin,
        }
    }

    /// The number of pixels in both.
    pub(super) fn overlap(self, other: Self) -> i32 {
        let width = self.right().min(other.right()) - self.x.max(other.x);
        let height = self.bottom().min(other.bottom()) - self.y.max(other.y);
        width.max(0) * height.max(0)
    }

    pub(super) fn intersects(self, other: Self) -> bool {
        self.overlap(other) > 0
    }

    /// At least one pixel, since a `Rect` cannot be empty.
    pub(super) fn to_rect(self) -> Rect {
        Rect::at(self.x, self.y).of_size(self.width.max(1) as u32, self.height.max(1) as u32)
    }
}
