//! Comparing two pictures of one size.

use image::RgbImage;

/// JPEG alone changes a channel by less.
const NOISE: u8 = 16;
const CHANNELS: usize = 3;

/// From 0 to 1: the cosine similarity of the pictures' edges.
///
/// Edges outlast a change of colour, as under the pointer.
pub(crate) fn edge_similarity(a: &RgbImage, b: &RgbImage) -> f32 {
    let a = edges(a);
    let b = edges(b);
    // With the 1, two pictures that have no edge are alike.
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>() + 1.0;
    dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()
}

/// How strongly each pixel differs from those to its right and below.
fn edges(picture: &RgbImage) -> Vec<f32> {
    let bytes = picture.as_raw();
    let stride = CHANNELS * picture.width() as usize;
    let strength = |pixel: usize| {
        let mut contrast = contrast_between(bytes, pixel, pixel + stride);
        let right = pixel + CHANNELS;
        if !right.is_multiple_of(stride) {
            contrast = contrast.max(contrast_between(bytes, pixel, right));
        }
        if contrast > NOISE {
            f32::from(contrast).sqrt()
        } else {
            0.0
        }
    };
    (0..bytes.len()).step_by(CHANNELS).map(strength).collect()
}

/// The largest difference in a channel of the pixels at two offsets. 0 if `other` is past the end.
fn contrast_between(bytes: &[u8], pixel: usize, other: usize) -> u8 {
    let Some(other) = bytes.get(other..other + CHANNELS) else {
        return 0;
    };
    let channels = bytes[pixel..].iter().zip(other);
    channels.map(|(a, b)| a.abs_diff(*b)).max().unwrap_or(0)
}

/// `[x, y, width, height]` around all that differs.
pub(crate) fn changed_area(a: &RgbImage, b: &RgbImage) -> Option<[u32; 4]> {
    let stride = CHANNELS * a.width() as usize;
    let rows = a.chunks_exact(stride).zip(b.chunks_exact(stride));
    let mut spans = (0..)
        .zip(rows)
        .filter_map(|(y, (a, b))| Some((y, changed_columns(a, b)?)));
    let (top, (mut left, mut right)) = spans.next()?;
    let mut bottom = top;
    for (y, (first, last)) in spans {
        left = left.min(first);
        right = right.max(last);
        bottom = y;
    }
    Some([left, top, right - left + 1, bottom - top + 1])
}

/// The first and the last column in which two rows differ.
fn changed_columns(a: &[u8], b: &[u8]) -> Option<(u32, u32)> {
    // Most rows are equal, and this finds that out far faster.
    if a == b {
        return None;
    }
    let differs = |at: &usize| a[*at].abs_diff(b[*at]) > NOISE;
    let first = (0..a.len()).find(differs)? / CHANNELS;
    let last = (0..a.len()).rfind(differs)? / CHANNELS;
    Some((first as u32, last as u32))
}
