//! Comparing pictures.

use image::RgbImage;

/// JPEG alone changes a channel by less.
const NOISE: u8 = 16;

/// How strongly each pixel differs from those to its right and below. It outlasts a change of colour, as under the pointer.
pub(super) fn edges(picture: &RgbImage) -> Vec<f32> {
    let bytes = picture.as_raw();
    let row = 3 * picture.width() as usize;
    let step = |at: usize, other: usize| {
        (0..3)
            .map(|channel| {
                bytes
                    .get(other + channel)
                    .map_or(0, |next| next.abs_diff(bytes[at + channel]))
            })
            .max()
    };
    let edge = |at: usize| {
        step(at, at + row)
            .max(step(at, at + 3).filter(|_| !(at + 3).is_multiple_of(row)))
            .filter(|step| *step > NOISE)
    };
    (0..bytes.len())
        .step_by(3)
        .map(|at| f32::from(edge(at).unwrap_or(0)).sqrt())
        .collect()
}

/// From 0 to 1: how well the edges of two pictures of one size agree.
pub(crate) fn likeness(a: &RgbImage, b: &RgbImage) -> f32 {
    let a = edges(a);
    let b = edges(b);
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>() + 1.0;
    dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()
}

/// `[x, y, width, height]` around all that differs.
pub(crate) fn changed_area(a: &RgbImage, b: &RgbImage) -> Option<[u32; 4]> {
    let row = 3 * a.width() as usize;
    let rows = (0..)
        .zip(a.chunks_exact(row).zip(b.chunks_exact(row)))
        .filter(|(_, (a, b))| a != b);
    let spans = rows.filter_map(|(y, (a, b))| {
        let differs = |at: &usize| a[*at].abs_diff(b[*at]) > NOISE;
        Some([
            (0..row).find(differs)? as u32 / 3,
            y,
            (0..row).rfind(differs)? as u32 / 3,
            y,
        ])
    });
    let [left, top, right, bottom] =
        spans.reduce(|all, next| [all[0].min(next[0]), all[1], all[2].max(next[2]), next[3]])?;
    Some([left, top, right - left + 1, bottom - top + 1])
}
