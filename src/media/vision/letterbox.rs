//! Letterboxing: a picture scaled and padded into the network's input, and the way back.

use std::borrow::Cow;

use image::RgbImage;
use image::imageops::{FilterType, resize};

use super::boxes::Corners;

/// The grey that YOLO is trained to see as padding.
const PADDING: f32 = 114.0 / 255.0;
const STRIDE: u32 = 32;
/// A picture is scaled down to this for a network that takes any size.
const LONGEST_SIDE: f32 = 2048.0;
const SHORTEST_BOX_SIDE: i32 = 5;
const CHANNELS: usize = 3;

pub(super) struct Letterbox {
    x: Axis,
    y: Axis,
}

/// The lengths along one side.
struct Axis {
    original: u32,
    scaled: u32,
    padded: u32,
}

impl Axis {
    fn new(original: u32, scale: f32, fixed: Option<u32>) -> Self {
        let scaled = ((original as f32 * scale).round() as u32).max(1);
        Self {
            original,
            scaled,
            padded: fixed.unwrap_or(scaled.next_multiple_of(STRIDE)),
        }
    }

    /// The padding before the picture.
    fn offset(&self) -> u32 {
        (self.padded - self.scaled) / 2
    }

    fn to_original(&self, position: f32) -> i32 {
        let original = self.original as f32;
        let unscaled = (position - self.offset() as f32) * original / self.scaled as f32;
        unscaled.clamp(0.0, original).round() as i32
    }
}

impl Letterbox {
    /// `input_size` is None for a network that takes any size. Both are width and height.
    pub(super) fn new((width, height): (u32, u32), input_size: Option<(u32, u32)>) -> Self {
        let scale = match input_size {
            Some((input_width, input_height)) => f32::min(
                input_width as f32 / width as f32,
                input_height as f32 / height as f32,
            ),
            None => (LONGEST_SIDE / width.max(height) as f32).min(1.0),
        };
        let (input_width, input_height) = input_size.unzip();
        Self {
            x: Axis::new(width, scale, input_width),
            y: Axis::new(height, scale, input_height),
        }
    }

    /// That of the input tensor, as NCHW.
    pub(super) fn shape(&self) -> [usize; 4] {
        [1, CHANNELS, self.y.padded as usize, self.x.padded as usize]
    }

    /// The red, green and blue planes, from 0 to 1.
    pub(super) fn planes(&self, picture: &RgbImage) -> Vec<f32> {
        let picture = self.scale(picture);
        let [_, _, height, width] = self.shape();
        let left = self.x.offset() as usize;
        let top = self.y.offset() as usize;
        let mut planes = vec![PADDING; CHANNELS * width * height];
        for (channel, plane) in planes.chunks_exact_mut(width * height).enumerate() {
            let plane_rows = plane.chunks_exact_mut(width).skip(top);
            let picture_rows = picture.chunks_exact(CHANNELS * self.x.scaled as usize);
            for (plane_row, picture_row) in plane_rows.zip(picture_rows) {
                let pixels = picture_row.chunks_exact(CHANNELS);
                for (value, pixel) in plane_row[left..].iter_mut().zip(pixels) {
                    *value = f32::from(pixel[channel]) / 255.0;
                }
            }
        }
        planes
    }

    fn scale<'a>(&self, picture: &'a RgbImage) -> Cow<'a, RgbImage> {
        let width = self.x.scaled;
        let height = self.y.scaled;
        if picture.dimensions() == (width, height) {
            Cow::Borrowed(picture)
        } else {
            Cow::Owned(resize(picture, width, height, FilterType::Triangle))
        }
    }

    /// `[x, y, width, height]` in the picture. None if next to nothing of it lies there.
    pub(super) fn to_original(&self, corners: Corners) -> Option<[i32; 4]> {
        let x = self.x.to_original(corners.left);
        let y = self.y.to_original(corners.top);
        let width = self.x.to_original(corners.right) - x;
        let height = self.y.to_original(corners.bottom) - y;
        (width.min(height) >= SHORTEST_BOX_SIDE).then_some([x, y, width, height])
    }
}
