//! Decodes a screenshot, draws the marks on it, and encodes it again.

use std::sync::LazyLock;

use ab_glyph::FontRef;
use image::codecs::png;
use image::codecs::png::{CompressionType, PngEncoder};
use image::imageops::FilterType;
use image::{GrayImage, Luma, Rgb, RgbImage};
use imageproc::drawing::{
    draw_filled_rect_mut, draw_hollow_rect_mut, draw_line_segment_mut, draw_text_mut,
};
use imageproc::rect::Rect;
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

use super::place::{Area, place_numbers};
use crate::types::mark::{Mark, MarkSource};

const DIGIT_WIDTH: u32 = 8;
const NUMBER_HEIGHT: u32 = 13;
/// Dark enough for white digits, and far apart in hue, so that neighbours differ.
const COLOURS: [[u8; 3]; 7] = [
    [205, 20, 20],
    [15, 80, 215],
    [0, 120, 50],
    [160, 20, 175],
    [175, 85, 0],
    [0, 115, 130],
    [55, 55, 55],
];

/// The coverage of each digit, drawn once.
static DIGITS: LazyLock<Vec<GrayImage>> = LazyLock::new(|| {
    let Ok(font) = FontRef::try_from_slice(dejavu::sans::bold()) else {
        return Vec::new();
    };
    let digit = |value: u8| {
        let mut mask = GrayImage::new(DIGIT_WIDTH, NUMBER_HEIGHT);
        draw_text_mut(
            &mut mask,
            Luma([255]),
            0,
            0,
            13.5,
            &font,
            &value.to_string(),
        );
        mask
    };
    (0..10).map(digit).collect()
});

#[derive(Debug, thiserror::Error)]
pub(crate) enum PictureError {
    #[error("the screenshot cannot be processed: {0}")]
    Image(#[from] image::ImageError),
    #[error("the screenshot cannot be encoded: {0}")]
    Jpeg(#[from] jpeg_encoder::EncodingError),
}

/// A screenshot with one pixel for each CSS pixel, so that a position in it is a position on the page.
#[derive(Clone)]
pub(crate) struct Canvas(pub RgbImage);

fn rect(area: Area) -> Rect {
    Rect::at(area.x, area.y).of_size(area.width.max(1) as u32, area.height.max(1) as u32)
}

fn draw_dashed(
    picture: &mut RgbImage,
    Area {
        x,
        y,
        width,
        height,
    }: Area,
    colour: Rgb<u8>,
) {
    let across = (0..width).step_by(10).flat_map(|at| {
        [y, y + height - 2].map(|y| Area {
            x: x + at,
            y,
            width: 6.min(width - at),
            height: 2,
        })
    });
    let down = (0..height).step_by(10).flat_map(|at| {
        [x, x + width - 2].map(|x| Area {
            x,
            y: y + at,
            width: 2,
            height: 6.min(height - at),
        })
    });
    across
        .chain(down)
        .for_each(|dash| draw_filled_rect_mut(picture, rect(dash), colour));
}

impl Canvas {
    pub(crate) fn decode(
        screenshot: &[u8],
        (width, height): (u32, u32),
    ) -> Result<Self, PictureError> {
        let picture = image::load_from_memory(screenshot)?.into_rgb8();
        // Some browsers leave the scroll bars out of the picture, which changes its size but not its scale.
        if picture.width().abs_diff(width) <= 24 || width < 100 || height < 100 {
            return Ok(Self(picture));
        }
        Ok(Self(image::imageops::resize(
            &picture,
            width,
            height,
            FilterType::Triangle,
        )))
    }

    /// None if the box lies outside the picture.
    pub(crate) fn part(&self, [x, y, width, height]: [i32; 4]) -> Option<Self> {
        let inside = rect(Area {
            x,
            y,
            width,
            height,
        })
        .intersect(Rect::at(0, 0).of_size(self.0.width(), self.0.height()))?;
        Some(Self(
            image::imageops::crop_imm(
                &self.0,
                inside.left() as u32,
                inside.top() as u32,
                inside.width(),
                inside.height(),
            )
            .to_image(),
        ))
    }

    /// As large as fits a picture that no provider scales down, and how many times that is.
    pub(crate) fn enlarged(&self) -> (Self, u32) {
        let (width, height) = self.0.dimensions();
        let times = (1024 / width.max(height).max(1)).clamp(1, 6);
        (
            Self(image::imageops::resize(
                &self.0,
                width * times,
                height * times,
                FilterType::CatmullRom,
            )),
            times,
        )
    }

    pub(crate) fn black_out(&mut self, boxes: &[[f64; 4]]) {
        for [x, y, width, height] in boxes
            .iter()
            .map(|bounds| bounds.map(|length| length.clamp(-1e6, 1e6) as i32))
        {
            draw_filled_rect_mut(
                &mut self.0,
                rect(
                    Area {
                        x,
                        y,
                        width,
                        height,
                    }
                    .grown(3),
                ),
                Rgb([0; 3]),
            );
        }
    }

    pub(crate) fn draw_marks(&mut self, marks: &[Mark]) {
        let picture = &mut self.0;
        let boxes: Vec<_> = marks
            .iter()
            .map(|mark| mark.bounds)
            .map(|[x, y, width, height]| Area {
                x,
                y,
                width,
                height,
            })
            .collect();
        let sizes: Vec<_> = marks
            .iter()
            .map(|mark| {
                (
                    ((mark.id.max(1).ilog10() + 1) * DIGIT_WIDTH + 3) as i32,
                    NUMBER_HEIGHT as i32,
                )
            })
            .collect();
        let numbers = place_numbers(picture, &boxes, &sizes);
        let colour = |mark: &Mark| Rgb(COLOURS[mark.id as usize % COLOURS.len()]);
        for ((mark, &own), &number) in marks.iter().zip(&boxes).zip(&numbers) {
            if mark.source == MarkSource::Vision {
                draw_dashed(picture, own.grown(2), colour(mark));
            } else {
                draw_hollow_rect_mut(picture, rect(own), colour(mark));
                draw_hollow_rect_mut(picture, rect(own.grown(1)), colour(mark));
            }
            let from = (number.x + number.width / 2, number.y + number.height / 2);
            let to = (
                from.0.clamp(own.x, own.right()),
                from.1.clamp(own.y, own.bottom()),
            );
            draw_line_segment_mut(
                picture,
                (from.0 as f32, from.1 as f32),
                (to.0 as f32, to.1 as f32),
                colour(mark),
            );
        }
        // Numbers go on last, so that no box runs through one.
        for (mark, &number) in marks.iter().zip(&numbers) {
            draw_filled_rect_mut(picture, rect(number), colour(mark));
            for (place, digit) in (0..).zip(mark.id.to_string().bytes()) {
                let Some(mask) = DIGITS.get(usize::from(digit - b'0')) else {
                    continue;
                };
                for (x, y, Luma([cover])) in mask.enumerate_pixels() {
                    if let Some(pixel) = picture.get_pixel_mut_checked(
                        number.x as u32 + 1 + place * DIGIT_WIDTH + x,
                        number.y as u32 + y,
                    ) {
                        pixel.0 = pixel.0.map(|channel| {
                            channel + (u16::from(255 - channel) * u16::from(*cover) / 255) as u8
                        });
                    }
                }
            }
        }
    }

    pub(crate) fn jpeg(&self) -> Result<Vec<u8>, PictureError> {
        let mut bytes = Vec::with_capacity(1 << 18);
        let mut encoder = Encoder::new(&mut bytes, 85);
        encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
        encoder.encode(
            self.0.as_raw(),
            self.0.width() as u16,
            self.0.height() as u16,
            ColorType::Rgb,
        )?;
        Ok(bytes)
    }

    pub(crate) fn png(&self) -> Result<Vec<u8>, PictureError> {
        let mut bytes = Vec::with_capacity(1 << 20);
        self.0.write_with_encoder(PngEncoder::new_with_quality(
            &mut bytes,
            CompressionType::Fast,
            png::FilterType::Up,
        ))?;
        Ok(bytes)
    }
}
