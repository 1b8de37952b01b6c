//! A screenshot's pixels: decoding, cropping, scaling and encoding them.

use std::io::Cursor;

use image::codecs::jpeg::JpegDecoder;
use image::codecs::png::{self, CompressionType, PngEncoder};
use image::imageops::{FilterType, crop_imm, resize};
use image::{DynamicImage, ImageDecoder, Rgb, RgbImage};
use imageproc::drawing::draw_filled_rect_mut;
use imageproc::rect::Rect;
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

use super::area::Area;

const WIDEST_SCROLL_BAR: u32 = 24;
/// A smaller viewport is taken as unknown.
const SMALLEST_VIEWPORT_SIDE: u32 = 100;
/// No provider scales a picture of this size down.
const LONGEST_ENLARGED_SIDE: u32 = 1024;
const LARGEST_ZOOM: u32 = 6;
const BLACKOUT_MARGIN: i32 = 3;
/// Keeps sums of a page's coordinates from overflowing.
const FARTHEST_COORDINATE: f64 = 1e6;
const JPEG_QUALITY: u8 = 85;
const USUAL_JPEG_BYTES: usize = 1 << 18;
const USUAL_PNG_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub(crate) enum PictureError {
    #[error("the screenshot cannot be processed: {0}")]
    Image(#[from] image::ImageError),
    #[error("the screenshot cannot be encoded: {0}")]
    Jpeg(#[from] jpeg_encoder::EncodingError),
}

/// A screenshot with one pixel for each CSS pixel, so that a position in it is one on the page.
#[derive(Clone)]
pub(crate) struct Canvas(pub RgbImage);

impl Canvas {
    /// Scales the picture to the viewport's size. With `(0, 0)`, it keeps its own.
    pub(crate) fn decode(
        screenshot: &[u8],
        (width, height): (u32, u32),
    ) -> Result<Self, PictureError> {
        let picture = image::load_from_memory(screenshot)?.into_rgb8();
        // Some browsers leave the scroll bars out, which changes the size but not the scale.
        let is_to_scale = picture.width().abs_diff(width) <= WIDEST_SCROLL_BAR;
        if is_to_scale || width.min(height) < SMALLEST_VIEWPORT_SIDE {
            return Ok(Self(picture));
        }
        Ok(Self(resize(&picture, width, height, FilterType::Triangle)))
    }

    /// The same JPEG at the size that `wanted` gives for its own. One that has it is not decoded.
    pub(crate) fn resize_jpeg(
        jpeg: Vec<u8>,
        wanted: impl Fn((u32, u32)) -> (u32, u32),
    ) -> Result<Vec<u8>, PictureError> {
        let decoder = JpegDecoder::new(Cursor::new(jpeg.as_slice()))?;
        let (width, height) = wanted(decoder.dimensions());
        if (width, height) == decoder.dimensions() {
            return Ok(jpeg);
        }
        let picture = DynamicImage::from_decoder(decoder)?;
        Self(
            picture
                .resize_exact(width, height, FilterType::CatmullRom)
                .into_rgb8(),
        )
        .jpeg()
    }

    /// Crops to `[x, y, width, height]`. None if that lies outside the picture.
    pub(crate) fn crop(&self, bounds: [i32; 4]) -> Option<Self> {
        let whole = Rect::at(0, 0).of_size(self.0.width(), self.0.height());
        let inside = Area::from(bounds).to_rect().intersect(whole)?;
        let x = inside.left() as u32;
        let y = inside.top() as u32;
        let cropped = crop_imm(&self.0, x, y, inside.width(), inside.height());
        Some(Self(cropped.to_image()))
    }

    /// As large as a model can be shown it, and how many times that is.
    pub(crate) fn enlarged(&self) -> (Self, u32) {
        let (width, height) = self.0.dimensions();
        let longest_side = width.max(height).max(1);
        let zoom = (LONGEST_ENLARGED_SIDE / longest_side).clamp(1, LARGEST_ZOOM);
        let picture = resize(&self.0, width * zoom, height * zoom, FilterType::CatmullRom);
        (Self(picture), zoom)
    }

    pub(crate) fn black_out(&mut self, boxes: &[[f64; 4]]) {
        let to_pixels = |at: f64| at.clamp(-FARTHEST_COORDINATE, FARTHEST_COORDINATE) as i32;
        for bounds in boxes {
            let area = Area::from(bounds.map(to_pixels)).grown(BLACKOUT_MARGIN);
            draw_filled_rect_mut(&mut self.0, area.to_rect(), Rgb([0; 3]));
        }
    }

    pub(crate) fn jpeg(&self) -> Result<Vec<u8>, PictureError> {
        let (width, height) = self.0.dimensions();
        let mut bytes = Vec::with_capacity(USUAL_JPEG_BYTES);
        let mut encoder = Encoder::new(&mut bytes, JPEG_QUALITY);
        encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
        encoder.encode(self.0.as_raw(), width as u16, height as u16, ColorType::Rgb)?;
        Ok(bytes)
    }

    pub(crate) fn png(&self) -> Result<Vec<u8>, PictureError> {
        let mut bytes = Vec::with_capacity(USUAL_PNG_BYTES);
        let encoder =
            PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, png::FilterType::Up);
        self.0.write_with_encoder(encoder)?;
        Ok(bytes)
    }
}
