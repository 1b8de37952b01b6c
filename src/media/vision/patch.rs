//! Finding a small picture in a screenshot: template matching, first coarse and then exact.

use image::imageops::{grayscale, thumbnail};
use image::{GrayImage, RgbImage};
use imageproc::template_matching::{MatchTemplateMethod, match_template};

/// The coarse search is on pictures this many times smaller.
const DOWNSCALE: u32 = 6;
const COARSE_MATCHES_TRIED: usize = 12;
/// How far around a coarse match the exact search goes.
const REFINE_RADIUS: u32 = DOWNSCALE + 2;
/// No tile may differ by more on average, so one other word in a patch keeps it from matching, and
/// a caret does not.
const MOST_DIFFERENCE: u32 = 20;
const TILE_SIDE: u32 = 16;
const GREEN: usize = 1;

type Position = (u32, u32);

/// The top left corner of each place that shows the patch.
pub(crate) fn find_patch(picture: &RgbImage, patch: &RgbImage) -> Vec<Position> {
    if patch.width() > picture.width() || patch.height() > picture.height() {
        return Vec::new();
    }
    let mut found = Vec::new();
    for coarse in coarse_matches(picture, patch) {
        if let Some(exact) = refine(picture, patch, coarse)
            && is_apart(exact, &found, TILE_SIDE)
        {
            found.push(exact);
        }
    }
    found
}

/// The best first, and no two of them next to each other.
fn coarse_matches(picture: &RgbImage, patch: &RgbImage) -> Vec<Position> {
    let method = MatchTemplateMethod::SumOfSquaredErrors;
    let errors = match_template(&downscale(picture), &downscale(patch), method);
    let mut ranked: Vec<_> = errors
        .enumerate_pixels()
        .map(|(x, y, error)| (error[0], (x * DOWNSCALE, y * DOWNSCALE)))
        .collect();
    ranked.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let mut matches = Vec::new();
    for (_, position) in ranked {
        if matches.len() == COARSE_MATCHES_TRIED {
            break;
        }
        if is_apart(position, &matches, DOWNSCALE) {
            matches.push(position);
        }
    }
    matches
}

fn downscale(picture: &RgbImage) -> GrayImage {
    let width = (picture.width() / DOWNSCALE).max(1);
    let height = (picture.height() / DOWNSCALE).max(1);
    thumbnail(&grayscale(picture), width, height)
}

fn is_apart((x, y): Position, others: &[Position], distance: u32) -> bool {
    others
        .iter()
        .all(|(other_x, other_y)| other_x.abs_diff(x) > distance || other_y.abs_diff(y) > distance)
}

/// The best exact match near a coarse one.
fn refine(picture: &RgbImage, patch: &RgbImage, (x, y): Position) -> Option<Position> {
    let around = |at: u32| at.saturating_sub(REFINE_RADIUS)..=at + REFINE_RADIUS;
    let positions = around(y).flat_map(|y| around(x).map(move |x| (x, y)));
    let (_, best) = positions
        .filter_map(|position| Some((worst_tile(picture, patch, position)?, position)))
        .min()?;
    Some(best)
}

/// The mean difference in the tile that differs most. None if the patch does not match here.
fn worst_tile(picture: &RgbImage, patch: &RgbImage, position: Position) -> Option<u32> {
    let mut worst = 0;
    for y in (0..patch.height()).step_by(TILE_SIDE as usize) {
        for x in (0..patch.width()).step_by(TILE_SIDE as usize) {
            let difference = tile_difference(picture, patch, position, (x, y))?;
            if difference > MOST_DIFFERENCE {
                return None;
            }
            worst = worst.max(difference);
        }
    }
    Some(worst)
}

/// None if the tile reaches out of the picture.
fn tile_difference(
    picture: &RgbImage,
    patch: &RgbImage,
    (patch_left, patch_top): Position,
    (tile_left, tile_top): Position,
) -> Option<u32> {
    let mut sum = 0;
    for y in tile_top..patch.height().min(tile_top + TILE_SIDE) {
        for x in tile_left..patch.width().min(tile_left + TILE_SIDE) {
            let shown = picture.get_pixel_checked(patch_left + x, patch_top + y)?;
            let wanted = patch.get_pixel(x, y);
            sum += u32::from(shown[GREEN].abs_diff(wanted[GREEN]));
        }
    }
    Some(sum / (TILE_SIDE * TILE_SIDE))
}
