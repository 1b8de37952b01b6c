//! Several pictures on one sheet, each under its caption, since not every model takes more than one.

use ab_glyph::FontRef;
use image::imageops::FilterType;
use image::{Rgb, RgbImage, imageops};
use imageproc::drawing::draw_text_mut;

use super::Canvas;

const CAPTION: u32 = 24;
const GAP: u32 = 4;

impl Canvas {
    /// The pictures are fitted to squares of `side` pixels, in the shape of the first.
    pub(crate) fn sheet(pictures: &[(String, Self)], side: u32) -> Self {
        let (across, down) = pictures
            .first()
            .map_or((1, 1), |(_, first)| first.0.dimensions());
        let (width, height) = [(across, down)]
            .map(|(x, y)| ((side * x / x.max(y)).max(1), (side * y / x.max(y)).max(1)))[0];
        let columns = if width > height { 3 } else { 4 };
        let rows = (pictures.len() as u32).div_ceil(columns);
        let mut sheet = RgbImage::from_pixel(
            columns * (width + GAP),
            rows * (height + CAPTION),
            Rgb([255; 3]),
        );
        let font = FontRef::try_from_slice(dejavu::sans::bold()).ok();
        for (at, (caption, picture)) in (0..).zip(pictures) {
            let x = at % columns * (width + GAP);
            let y = at / columns * (height + CAPTION);
            imageops::replace(
                &mut sheet,
                &imageops::resize(&picture.0, width, height, FilterType::Triangle),
                x.into(),
                (y + CAPTION).into(),
            );
            font.iter().for_each(|font| {
                draw_text_mut(
                    &mut sheet,
                    Rgb([0; 3]),
                    x as i32 + 2,
                    y as i32 + 4,
                    19.0,
                    font,
                    caption,
                )
            });
        }
        Self(sheet)
    }
}
