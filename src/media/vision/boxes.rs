//! What comes before and after the network: letterboxing, decoding and suppression.

use image::RgbImage;
use image::imageops::{FilterType, resize};

const GREY: f32 = 114.0 / 255.0;
const STRIDE: u32 = 32;
/// A picture is scaled down to this for a network that takes any size.
const LONGEST_SIDE: f32 = 2048.0;
const MOST_CANDIDATES: usize = 5_000;
const MOST_BOXES: usize = 200;
/// A box goes if a surer one shares this much of the smaller of the two. Controls do not overlap, so IoU would keep too many.
const SHARED: f32 = 0.3;

/// Left, top, right and bottom.
pub(super) type Corners = [f32; 4];

/// A picture fitted into the network's input, and the way back.
pub(super) struct Letterbox {
    pub size: (u32, u32),
    original: (u32, u32),
    scaled: (u32, u32),
    offset: (u32, u32),
}

impl Letterbox {
    pub(super) fn new((width, height): (u32, u32), fixed: Option<(u32, u32)>) -> Self {
        let across = width as f32;
        let down = height as f32;
        let scale = fixed.map_or((LONGEST_SIDE / across.max(down)).min(1.0), |(x, y)| {
            (x as f32 / across).min(y as f32 / down)
        });
        let scaled = (
            ((across * scale).round() as u32).max(1),
            ((down * scale).round() as u32).max(1),
        );
        let size = fixed.unwrap_or((
            scaled.0.next_multiple_of(STRIDE),
            scaled.1.next_multiple_of(STRIDE),
        ));
        Self {
            size,
            original: (width, height),
            scaled,
            offset: ((size.0 - scaled.0) / 2, (size.1 - scaled.1) / 2),
        }
    }

    /// The red, green and blue planes, from 0 to 1.
    pub(super) fn planes(&self, picture: &RgbImage) -> Vec<f32> {
        let resized = (self.scaled != self.original)
            .then(|| resize(picture, self.scaled.0, self.scaled.1, FilterType::Triangle));
        let [width, height, left, top] =
            [self.size.0, self.size.1, self.offset.0, self.offset.1].map(|length| length as usize);
        let mut planes = vec![GREY; 3 * width * height];
        for (channel, plane) in planes.chunks_exact_mut(width * height).enumerate() {
            let rows = resized
                .as_ref()
                .unwrap_or(picture)
                .chunks_exact(3 * self.scaled.0 as usize);
            for (line, row) in plane.chunks_exact_mut(width).skip(top).zip(rows) {
                line[left..]
                    .iter_mut()
                    .zip(row.chunks_exact(3))
                    .for_each(|(value, pixel)| *value = f32::from(pixel[channel]) / 255.0);
            }
        }
        planes
    }

    /// `[x, y, width, height]` in the picture. None if next to nothing of it lies there.
    pub(super) fn undo(&self, [left, top, right, bottom]: Corners) -> Option<[i32; 4]> {
        let back = |at: f32, offset: u32, scaled: u32, side: u32| {
            ((at - offset as f32) * side as f32 / scaled as f32)
                .clamp(0.0, side as f32)
                .round() as i32
        };
        let [left, right] =
            [left, right].map(|x| back(x, self.offset.0, self.scaled.0, self.original.0));
        let [top, bottom] =
            [top, bottom].map(|y| back(y, self.offset.1, self.scaled.1, self.original.1));
        (right - left >= 5 && bottom - top >= 5).then_some([left, top, right - left, bottom - top])
    }
}

/// The boxes that score enough, with their scores. None if the output has no layout of YOLO's.
pub(super) fn candidates(
    shape: &[i64],
    values: &[f32],
    threshold: f32,
) -> Option<Vec<(f32, Corners)>> {
    let &[1, rows, columns] = shape else {
        return None;
    };
    let rows = rows as usize;
    let columns = columns as usize;
    let count = rows.max(columns);
    let fields = rows.min(columns);
    let suppressed = columns == 6 && rows <= 1000;
    let value = |number: usize, field: usize| {
        values[if rows < columns {
            field * columns + number
        } else {
            number * columns + field
        }]
    };
    let candidate = |number| {
        // An export that suppresses by itself gives corners, a score and a class.
        let score = if suppressed {
            value(number, 4)
        } else {
            (4..fields)
                .map(|field| value(number, field))
                .fold(0.0, f32::max)
        };
        let [a, b, c, d] =
            (score >= threshold).then(|| [0, 1, 2, 3].map(|field| value(number, field)))?;
        Some((
            score,
            if suppressed {
                [a, b, c, d]
            } else {
                [a - c / 2.0, b - d / 2.0, a + c / 2.0, b + d / 2.0]
            },
        ))
    };
    (fields >= 5).then(|| (0..count).filter_map(candidate).collect())
}

/// One box for each control, the surest first.
pub(super) fn suppress(mut found: Vec<(f32, Corners)>) -> Vec<Corners> {
    let area =
        |[left, top, right, bottom]: Corners| (right - left).max(0.0) * (bottom - top).max(0.0);
    let clash = |a: Corners, b: Corners| {
        area([
            a[0].max(b[0]),
            a[1].max(b[1]),
            a[2].min(b[2]),
            a[3].min(b[3]),
        ]) > SHARED * area(a).min(area(b))
    };
    found.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let mut kept = Vec::new();
    for (_, corners) in found.into_iter().take(MOST_CANDIDATES) {
        if kept.len() < MOST_BOXES && !kept.iter().any(|surer| clash(*surer, corners)) {
            kept.push(corners);
        }
    }
    kept
}
