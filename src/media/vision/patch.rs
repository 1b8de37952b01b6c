//! Finding a small picture in a screenshot.

use image::RgbImage;
use image::imageops::{grayscale, thumbnail};
use imageproc::template_matching::{MatchTemplateMethod, match_template};

/// The first search is on pictures this many times smaller.
const SHRINK: u32 = 6;
const PLACES_TRIED: usize = 12;
/// No tile may differ by more on average, so one other word in a patch keeps it from matching, and a caret does not.
const TILE: u32 = 16;
const MOST_DIFFERENCE: u32 = 20;

/// The mean difference in the tile that differs most, once it is known to be below `limit`.
fn worst_tile(
    picture: &RgbImage,
    patch: &RgbImage,
    (left, top): (u32, u32),
    limit: u32,
) -> Option<u32> {
    let tiles = (0..patch.height()).step_by(TILE as usize).flat_map(|y| {
        (0..patch.width())
            .step_by(TILE as usize)
            .map(move |x| (x, y))
    });
    tiles.into_iter().try_fold(0, |worst, (x, y)| {
        let pixels = (y..patch.height().min(y + TILE))
            .flat_map(|y| (x..patch.width().min(x + TILE)).map(move |x| (x, y)));
        let differs = |(x, y)| {
            Some(u32::from(
                picture.get_pixel_checked(left + x, top + y)?[1].abs_diff(patch.get_pixel(x, y)[1]),
            ))
        };
        Some(worst.max(pixels.map(differs).sum::<Option<u32>>()? / (TILE * TILE)))
            .filter(|worst| *worst <= limit)
    })
}

/// The top left corner of each place that shows the patch.
pub(crate) fn find_patch(picture: &RgbImage, patch: &RgbImage) -> Vec<(u32, u32)> {
    if patch.width() > picture.width() || patch.height() > picture.height() {
        return Vec::new();
    }
    let small = |picture: &RgbImage| {
        thumbnail(
            &grayscale(picture),
            (picture.width() / SHRINK).max(1),
            (picture.height() / SHRINK).max(1),
        )
    };
    let errors = match_template(
        &small(picture),
        &small(patch),
        MatchTemplateMethod::SumOfSquaredErrors,
    );
    let mut ranked: Vec<_> = errors
        .enumerate_pixels()
        .map(|(x, y, error)| (error[0], (x * SHRINK, y * SHRINK)))
        .collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let apart = |known: &[(u32, u32)], (x, y): (u32, u32), gap| {
        known
            .iter()
            .all(|other| other.0.abs_diff(x) > gap || other.1.abs_diff(y) > gap)
    };
    let mut tried = Vec::new();
    let mut found = Vec::new();
    for (_, (x, y)) in ranked {
        if tried.len() < PLACES_TRIED && apart(&tried, (x, y), SHRINK) {
            tried.push((x, y));
            let around = |at: u32| at.saturating_sub(SHRINK + 2)..=at + SHRINK + 2;
            let places = around(y).flat_map(|y| around(x).map(move |x| (x, y)));
            let best = places
                .filter_map(|place| {
                    Some((worst_tile(picture, patch, place, MOST_DIFFERENCE)?, place))
                })
                .min();
            found.extend(
                best.map(|(_, place)| place)
                    .filter(|place| apart(&found, *place, TILE)),
            );
        }
    }
    found
}
