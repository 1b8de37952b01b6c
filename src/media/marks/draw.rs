//! Drawing each mark's box, and the label with its number.

use std::sync::LazyLock;

use ab_glyph::FontRef;
use image::{GrayImage, Luma, Rgb, RgbImage};
use imageproc::drawing::{
    draw_filled_rect_mut, draw_hollow_rect_mut, draw_line_segment_mut, draw_text_mut,
};

use super::area::Area;
use super::canvas::Canvas;
use super::place::place_labels;
use crate::types::mark::{Mark, MarkSource};

const LARGEST_CELL: i32 = 24;
/// As many as a cell on a grid's edge has. Its corners, and a toolbar's buttons, have fewer.
const NEIGHBOURS_IN_A_GRID: usize = 5;
const FONT_SIZE: f32 = 13.5;
const DIGIT_WIDTH: u32 = 8;
const LABEL_HEIGHT: u32 = 13;
const LABEL_PADDING_LEFT: u32 = 1;
const LABEL_PADDING_RIGHT: u32 = 2;
const DASH_LENGTH: i32 = 6;
/// From the start of one dash to that of the next.
const DASH_PERIOD: usize = 10;
const DASH_THICKNESS: i32 = 2;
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
static DIGIT_MASKS: LazyLock<Vec<GrayImage>> = LazyLock::new(|| {
    let Ok(font) = FontRef::try_from_slice(dejavu::sans::bold()) else {
        return Vec::new();
    };
    let mask_of = |digit: u8| {
        let mut mask = GrayImage::new(DIGIT_WIDTH, LABEL_HEIGHT);
        let text = digit.to_string();
        draw_text_mut(&mut mask, Luma([255]), 0, 0, FONT_SIZE, &font, &text);
        mask
    };
    (0..10).map(mask_of).collect()
});

impl Canvas {
    pub(crate) fn draw_marks(&mut self, marks: &[Mark]) {
        let picture = &mut self.0;
        let (bare, marks): (Vec<&Mark>, Vec<&Mark>) =
            marks.iter().partition(|mark| is_in_tight_grid(mark, marks));
        // Labels are placed for the first boxes, and keep off them all.
        let boxes: Vec<Area> = marks
            .iter()
            .chain(&bare)
            .map(|mark| mark.bounds.into())
            .collect();
        let sizes: Vec<_> = marks.iter().map(|mark| label_size(mark)).collect();
        let labels = place_labels(picture, &boxes, &sizes);
        for mark in bare {
            draw_box(picture, mark);
        }
        for (mark, &label) in marks.iter().zip(&labels) {
            draw_box(picture, mark);
            draw_leader_line(picture, mark, label);
        }
        // Labels go on last, so that no box runs through one.
        for (mark, &label) in marks.iter().zip(&labels) {
            draw_label(picture, mark, label);
        }
    }
}

/// A small control with no name, among its like on all sides. Labels there would hide the controls
/// and what lies beside them, and the listing gives each one's position.
fn is_in_tight_grid(mark: &Mark, marks: &[Mark]) -> bool {
    let is_cell = |mark: &Mark| {
        let area = Area::from(mark.bounds);
        mark.name.is_empty()
            && mark.source == MarkSource::Dom
            && area.width.max(area.height) <= LARGEST_CELL
    };
    let reach = Area::from(mark.bounds).grown(LABEL_HEIGHT as i32 / 2);
    let neighbours = marks.iter().filter(|other| {
        other.id != mark.id && is_cell(other) && reach.intersects(other.bounds.into())
    });
    is_cell(mark) && neighbours.count() >= NEIGHBOURS_IN_A_GRID
}

fn colour(mark: &Mark) -> Rgb<u8> {
    Rgb(COLOURS[mark.id as usize % COLOURS.len()])
}

fn label_size(mark: &Mark) -> (i32, i32) {
    let digits = mark.id.max(1).ilog10() + 1;
    let width = LABEL_PADDING_LEFT + digits * DIGIT_WIDTH + LABEL_PADDING_RIGHT;
    (width as i32, LABEL_HEIGHT as i32)
}

fn draw_box(picture: &mut RgbImage, mark: &Mark) {
    let area = Area::from(mark.bounds);
    match mark.source {
        MarkSource::Dom => {
            draw_hollow_rect_mut(picture, area.to_rect(), colour(mark));
            draw_hollow_rect_mut(picture, area.grown(1).to_rect(), colour(mark));
        }
        MarkSource::Vision => draw_dashed(picture, area.grown(DASH_THICKNESS), colour(mark)),
    }
}

fn draw_dashed(picture: &mut RgbImage, area: Area, colour: Rgb<u8>) {
    let mut draw_dash = |dash: Area| draw_filled_rect_mut(picture, dash.to_rect(), colour);
    for offset in (0..area.width).step_by(DASH_PERIOD) {
        let length = DASH_LENGTH.min(area.width - offset);
        for y in [area.y, area.bottom() - DASH_THICKNESS] {
            draw_dash(Area::new(area.x + offset, y, length, DASH_THICKNESS));
        }
    }
    for offset in (0..area.height).step_by(DASH_PERIOD) {
        let length = DASH_LENGTH.min(area.height - offset);
        for x in [area.x, area.right() - DASH_THICKNESS] {
            draw_dash(Area::new(x, area.y + offset, DASH_THICKNESS, length));
        }
    }
}

/// From the label's centre to the nearest point of its box.
fn draw_leader_line(picture: &mut RgbImage, mark: &Mark, label: Area) {
    let area = Area::from(mark.bounds);
    let centre_x = label.x + label.width / 2;
    let centre_y = label.y + label.height / 2;
    let nearest_x = centre_x.clamp(area.x, area.right());
    let nearest_y = centre_y.clamp(area.y, area.bottom());
    draw_line_segment_mut(
        picture,
        (centre_x as f32, centre_y as f32),
        (nearest_x as f32, nearest_y as f32),
        colour(mark),
    );
}

fn draw_label(picture: &mut RgbImage, mark: &Mark, label: Area) {
    draw_filled_rect_mut(picture, label.to_rect(), colour(mark));
    for (index, digit) in (0..).zip(mark.id.to_string().bytes()) {
        if let Some(mask) = DIGIT_MASKS.get(usize::from(digit - b'0')) {
            let left = label.x as u32 + LABEL_PADDING_LEFT + index * DIGIT_WIDTH;
            blend_white(picture, mask, left, label.y as u32);
        }
    }
}

fn blend_white(picture: &mut RgbImage, mask: &GrayImage, left: u32, top: u32) {
    for (x, y, Luma([coverage])) in mask.enumerate_pixels() {
        let Some(Rgb(channels)) = picture.get_pixel_mut_checked(left + x, top + y) else {
            continue;
        };
        for channel in channels {
            let to_white = u16::from(255 - *channel);
            *channel += (to_white * u16::from(*coverage) / 255) as u8;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many pixels are drawn for checkboxes in this many rows of 6.
    fn drawn_pixels(rows: u32, name: &str) -> usize {
        let mark = |id: u32| Mark {
            id: id + 1,
            role: "checkbox".into(),
            name: name.into(),
            state: String::new(),
            bounds: [
                100 + 17 * (id % 6) as i32,
                100 + 17 * (id / 6) as i32,
                13,
                13,
            ],
            source: MarkSource::Dom,
        };
        let white = Rgb([255; 3]);
        let mut canvas = Canvas(RgbImage::from_pixel(400, 400, white));
        canvas.draw_marks(&(0..rows * 6).map(mark).collect::<Vec<_>>());
        canvas.0.pixels().filter(|pixel| **pixel != white).count()
    }

    #[test]
    fn a_tight_grid_without_names_is_not_buried_in_labels() {
        assert!(drawn_pixels(6, "") * 2 < drawn_pixels(6, "Seat"));
        assert_eq!(drawn_pixels(1, ""), drawn_pixels(1, "Seat"));
    }
}
