//! A contact sheet: several pictures in one, since not every model takes more than one.

use ab_glyph::FontRef;
use image::imageops::{FilterType, replace, resize};
use image::{Rgb, RgbImage};
use imageproc::drawing::draw_text_mut;

use super::canvas::Canvas;

const LANDSCAPE_COLUMNS: u32 = 3;
const PORTRAIT_COLUMNS: u32 = 4;
const COLUMN_GAP: u32 = 4;
const CAPTION_HEIGHT: u32 = 24;
const CAPTION_LEFT: i32 = 2;
const CAPTION_TOP: i32 = 4;
const FONT_SIZE: f32 = 19.0;
const BLACK: Rgb<u8> = Rgb([0; 3]);
const WHITE: Rgb<u8> = Rgb([255; 3]);

impl Canvas {
    /// Each picture is fitted to a square of `side` pixels, in the shape of the first, and stands
    /// under its caption.
    pub(crate) fn sheet(pictures: &[(String, Self)], side: u32) -> Self {
        let shape = pictures
            .first()
            .map_or((1, 1), |(_, first)| first.0.dimensions());
        let (width, height) = fit_in_square(shape, side);
        let columns = if width > height {
            LANDSCAPE_COLUMNS
        } else {
            PORTRAIT_COLUMNS
        };
        let rows = (pictures.len() as u32).div_ceil(columns);
        let cell_width = width + COLUMN_GAP;
        let cell_height = height + CAPTION_HEIGHT;
        let mut sheet = RgbImage::from_pixel(columns * cell_width, rows * cell_height, WHITE);
        let font = FontRef::try_from_slice(dejavu::sans::bold()).ok();
        for (index, (caption, picture)) in (0..).zip(pictures) {
            let left = index % columns * cell_width;
            let top = index / columns * cell_height;
            let fitted = resize(&picture.0, width, height, FilterType::Triangle);
            let picture_top = top + CAPTION_HEIGHT;
            replace(&mut sheet, &fitted, left.into(), picture_top.into());
            if let Some(font) = &font {
                let x = left as i32 + CAPTION_LEFT;
                let y = top as i32 + CAPTION_TOP;
                draw_text_mut(&mut sheet, BLACK, x, y, FONT_SIZE, font, caption);
            }
        }
        Self(sheet)
    }
}

fn fit_in_square((width, height): (u32, u32), side: u32) -> (u32, u32) {
    let scale = |length: u32| (side * length / width.max(height)).max(1);
    (scale(width), scale(height))
}
