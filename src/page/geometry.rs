//! Points and boxes, in CSS pixels of a viewport.

pub(super) type Point = (f64, f64);
/// `[x, y, width, height]`
pub(super) type Bounds = [f64; 4];
/// The same in whole pixels, as marks and pictures have them.
pub(super) type PixelBounds = [i32; 4];

pub(super) fn rounded(bounds: Bounds) -> PixelBounds {
    bounds.map(|length| length.round() as i32)
}

pub(super) fn centre([x, y, width, height]: PixelBounds) -> (i32, i32) {
    (x + width / 2, y + height / 2)
}

pub(super) fn contains([left, top, width, height]: PixelBounds, (x, y): (i32, i32)) -> bool {
    (left..left + width).contains(&x) && (top..top + height).contains(&y)
}
